"""Compiles the kernels of docs/python.md with a package that was cut for them."""

import kernels
from cutlass import Uint32
from dsls import cute_ptx, triton_ptx
from nvptx import cute as ptx

assert "redux.sync.max.u32" in cute_ptx(kernels.launch, Uint32, Uint32)
assert "ld.relaxed.sys.global.L2::256B.v2.f32" in triton_ptx(kernels.powers, "*fp32", "*fp32", BLOCK=128)
assert not hasattr(ptx, "popc_b32")
