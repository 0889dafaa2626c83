"""The two examples as they are written without nvptx."""

import cutlass
import triton
import triton.language as tl
from cutlass import Float16, Float32, Uint32, Uint64, cute
from cutlass._mlir.dialects import llvm


def asm(text, constraints="", *operands, result=None):
    constraints = ",".join(filter(None, [constraints, "~{memory}"]))
    return llvm.inline_asm(result, [operand.ir_value() for operand in operands], text, constraints, has_side_effects=True)


def copy_tile(source, rows, thread):
    tile = cute.arch.alloc_smem(Float16, rows * 64, alignment=128)
    place = thread // 64 * 512 + thread % 8 * 64 + thread // 8 % 8 * 8
    for start in range(0, rows * 64, 1024):
        addresses = (tile + place + start).toint(), (source + thread * 8 + start).toint()
        asm("cp.async.cg.shared.global [$0], [$1], 16;", "r,l", *addresses)
    return Uint64((Uint32(tile.toint()) & 0x3FFFF) >> 4) | Uint64(8 << 16 | 64 << 32)


def wgmma(sums, a_desc, b_desc):
    text = "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {$0, $1, $2, $3, $4, $5, $6, $7}, $8, $9, 1, 1, 1, 0, 0;"
    struct = llvm.StructType.get_literal([Float32.mlir_type] * 8)
    result = asm(text, "=f," * 8 + "l,l,0,1,2,3,4,5,6,7", a_desc, b_desc, *sums, result=struct)
    return [Float32(llvm.extractvalue(Float32.mlir_type, result, [index])) for index in range(8)]


def hold(sums):
    return [Float32(asm("", "=f,0", value, result=Float32.mlir_type)) for value in sums]


@cute.kernel
def product(a, b, d):
    thread = Uint32(cute.arch.thread_idx()[0])
    a_desc, b_desc = copy_tile(a, 64, thread), copy_tile(b, 16, thread)
    asm("cp.async.wait_all;")
    asm("fence.proxy.async.shared::cta;")
    cute.arch.sync_threads()
    sums = hold([Float32(0)] * 8)
    asm("wgmma.fence.sync.aligned;")
    for step in cutlass.range_constexpr(4):
        sums = wgmma(sums, a_desc + 16 * step, b_desc + 16 * step)
    asm("wgmma.commit_group.sync.aligned;")
    asm("wgmma.wait_group.sync.aligned 0;")
    sums = hold(sums)
    corner = d + (thread // 32 * 16 + thread % 32 // 4) * 16 + thread % 4 * 2
    for pair in cutlass.range_constexpr(4):
        address = (corner + (pair % 2 * 128 + pair // 2 * 8)).toint()
        asm("st.global.v2.f32 [$0], {$1, $2};", "l,f,f", address, sums[2 * pair], sums[2 * pair + 1])


@cute.jit
def launch(a, b, d):
    product(a, b, d).launch(grid=(1, 1, 1), block=(128, 1, 1))


@triton.jit
def load(address):
    text: tl.constexpr = "ld.global.nc.v4.s32 {$0, $1, $2, $3}, [$4];"
    return tl.inline_asm_elementwise(text, "=r,=r,=r,=r,l", [address], (tl.int32, tl.int32, tl.int32, tl.int32), False, 1)


@triton.jit
def score(vectors, query, scores, best, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    words, weights = load(vectors + 4 * index), load(query)
    sums = tl.zeros((BLOCK,), tl.int32)
    for word in tl.static_range(4):
        sums = tl.inline_asm_elementwise(
            "dp4a.s32.s32 $0, $1, $2, $3;", "=r,r,r,r", [words[word], weights[word], sums], tl.int32, True, 1
        )
    tl.store(scores + index, sums)
    tl.inline_asm_elementwise("red.relaxed.gpu.global.max.s32 [$1], $2;", "=r,l,r", [best, sums], tl.int32, False, 1)
