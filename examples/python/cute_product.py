"""One warpgroup multiplies 64 x 64 halves by 64 x 16 halves on Hopper's tensor cores, in the CuTe DSL.

`a` holds the rows of A, `b` the columns of B, and `d` gets the rows of the product. It needs sm_90a.
"""

import cutlass
from cutlass import Float16, Float32, Uint32, cute
from nvptx import cute as ptx
from nvptx.descriptor import WgmmaDescriptor
from nvptx.layout import WgmmaD

M, N, K = 64, 16, 64
THREADS = 128


def copy_tile(source: cute.Pointer, rows: int, thread: Uint32) -> WgmmaDescriptor:
    """Starts to copy rows into shared memory, as core matrices of 8 x 8 halves."""
    tile = cute.arch.alloc_smem(Float16, rows * K, alignment=128)
    place = thread // 64 * 512 + thread % 8 * 64 + thread // 8 % 8 * 8
    for start in range(0, rows * K, THREADS * 8):
        ptx.cp_async_cg_shared_global_16(tile + place + start, source + thread * 8 + start)
    return WgmmaDescriptor().leading_offset(128).stride_offset(1024).address(tile)


@cute.kernel
def product(a: cute.Pointer, b: cute.Pointer, d: cute.Pointer) -> None:
    thread = Uint32(cute.arch.thread_idx()[0])
    of_a, of_b = copy_tile(a, M, thread), copy_tile(b, N, thread)
    ptx.cp_async_wait_all()
    ptx.fence_proxy_async_shared_cta()
    cute.arch.sync_threads()

    sums = ptx.hold([Float32(0)] * (M * N // THREADS))
    ptx.wgmma_fence_sync_aligned()
    for step in cutlass.range_constexpr(K // 16):
        a_desc, b_desc = of_a.advance(256 * step).bits, of_b.advance(256 * step).bits
        sums = ptx.wgmma_mma_async_sync_aligned_m64n16k16_f32_f16_f16(
            sums, a_desc, b_desc, accumulate=True, scale_a=1, scale_b=1, transpose_a=0, transpose_b=0
        )
    ptx.wgmma_commit_group_sync_aligned()
    ptx.wgmma_wait_group_sync_aligned(0)
    sums = ptx.hold(sums)

    corner = d + WgmmaD.row(thread, 0) * N + WgmmaD.column(thread, 0)
    for element in cutlass.range_constexpr(0, len(sums), 2):
        offset = WgmmaD.row(0, element) * N + WgmmaD.column(0, element)
        ptx.st_global_v2_f32(corner + offset, sums[element : element + 2])


@cute.jit
def launch(a: cute.Pointer, b: cute.Pointer, d: cute.Pointer) -> None:
    product(a, b, d).launch(grid=(1, 1, 1), block=(THREADS, 1, 1))
