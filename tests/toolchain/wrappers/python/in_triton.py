"""What calls in Triton become, and which are refused."""

import re
import unittest
from pathlib import Path

import nvptx
import triton
import triton.language as tl
from dsls import triton_ptx
from nvptx import descriptor
from nvptx import triton as ptx


@triton.jit
def effects(start):
    p = start + tl.arange(0, 128)
    tl.store(p, ptx.ld_global_cg_s32(p) + 1)
    tl.store(p + 128, ptx.ld_global_cg_s32(p))
    ptx.popc_b32(tl.load(p))
    ptx.atom_relaxed_cta_max_u32(p, 1)
    ptx.fence_acq_rel_gpu()


@triton.jit
def updated(start, KEPT: tl.constexpr):
    index = tl.arange(0, 128)
    _, second = ptx.ld_global_v2_s32_if(index < 9, value=(1, KEPT), addr=start + 2 * index)
    tl.store(start + index, second)


@triton.jit
def placed(p):
    tl.store(p, ptx.layout.MmaA.column(tl.full((), 6, tl.int32), 9, packed=4))


@triton.jit
def described(p):
    ptx.st_global_b64(p, descriptor.WgmmaDescriptor().swizzle(descriptor.WgmmaSwizzle.BYTES128).address(32).bits)


@triton.jit
def mistaken(p, CASE: tl.constexpr):
    x = tl.load(p + tl.arange(0, 32))
    if CASE == 0:
        ptx.max_u32(x, 1)
    elif CASE == 1:
        ptx.ex2_approx_f32(x.to(tl.float64))
    elif CASE == 2:
        ptx.add_s32(x, 2147483648)
    elif CASE == 3:
        ptx.st_global_v4_s32(p, (x, x))
    elif CASE == 4:
        ptx.lop3_b32(x, x, x, 256)
    elif CASE == 5:
        ptx.lop3_b32(x, x, x, x)
    elif CASE == 6:
        ptx.ld_global_f32(p)
    elif CASE == 7:
        ptx.atom_max_s32(p, x)
    elif CASE == 8:
        ptx.tanh_approx_f32(1.0)
        ptx.cvt_rn_satfinite_e4m3x2_f32(1.0, 2.0)
    else:
        ptx.shfl_sync_idx_b32(x, 0, 31, 1)


class InTriton(unittest.TestCase):
    def test_effects_hold(self):
        text = " ".join(triton_ptx(effects, "*i32").split())
        self.assertRegex(text, r"ld.global.cg.*st.global.*ld.global.cg.*atom.relaxed.cta.max.u32.*fence.acq_rel.gpu")
        self.assertNotIn("popc.b32", text)

    def test_an_updated_operand_starts_with_its_value(self):
        text = " ".join(triton_ptx(updated, "*i32", KEPT=77).split())
        self.assertRegex(text, r"mov.b32 (%r\d+), 77;.*@guard_ ld.global.v2.s32 {%r\d+, \1}.*st.global.b32 [^;]*\1\b")

    def test_a_layout_works_on_tensors(self):
        self.assertRegex(triton_ptx(placed, "*i32"), r"%r\d+, 25;")

    def test_a_descriptor_is_built_from_constants(self):
        self.assertIn(f"{2**62 + 2};", triton_ptx(described, "*u64"))

    def test_a_mistake_says_what_would_be_right(self):
        messages = [
            "`a` must be tl.uint32, not tl.int32",
            "must be tl.float32, not tl.float64",
            "from -2147483648 to 2147483647, not 2147483648",
            "must be a tuple of 4, not a tuple of 2",
            "from 0 to 255, not 256",
            "a Python int (from 0 to 255), not tl.int32",
            "a pointer to tl.float32, not a pointer to tl.int32",
            "an element for each of the 128 threads, not 32",
            "needs sm_89",
            "not in nvptx.triton: threads execute it together",
        ]
        for case, message in enumerate(messages):
            with self.subTest(message), self.assertRaisesRegex(triton.CompilationError, re.escape(message)):
                triton_ptx(mistaken, "*i32", capability=80, CASE=case)

    def test_an_absent_wrapper_says_why(self):
        for name, reason in {
            "red_global_add_f32": "each would update memory",
            "ld_shared_u32": "Triton has no pointers",
            "tcgen05_shift_cta_group_1_down": "Triton has no pointers",
            "mbarrier_init_b64": "Triton has no pointers",
            "mbarrier_arrive_b64": "Triton has no pointers",
            "exit": "ends a thread",
            "mapa_u64": "returns a pointer",
        }.items():
            with self.subTest(name), self.assertRaisesRegex(AttributeError, reason):
                getattr(ptx, name)

    def test_the_stubs_declare_what_is_there(self):
        stubs = "".join(path.read_text() for path in Path(nvptx.__file__).parent.glob("detail/triton_stubs/*.pyi"))
        self.assertEqual(set(re.findall(r"^(?:def )?(\w+)(?:\(| =)", stubs, re.MULTILINE)), set(dir(ptx)) - {"layout"})


unittest.main()
