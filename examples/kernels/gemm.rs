//! C = A × Bᵀ in bfloat16, summed in single precision. A is m×k, B is n×k and C is m×n, all by rows, and each size is a
//! multiple of the tile's. One warp keeps a ring of stages filled by TMA; two warpgroups multiply them with wgmma.
//!
//! Launch a block of 288 threads for each multiprocessor, with shared memory for a `Ring`. The tensor maps lie in
//! global memory, and have boxes of TILE_K × TILE_M and TILE_K × TILE_N with the 128-byte swizzle. It needs sm_90a,
//! and `--maxrregcount=168` for ptxas, since Rust cannot state how many threads must fit.
#![no_std]
#![feature(abi_ptx)]
#![allow(unsafe_op_in_unsafe_fn)]

use core::ffi::c_void;

use nvptx::generic::cvt::cvt_rn_upper_lower;
use nvptx::generic::wgmma::wgmma_mma_async_sync_aligned as multiply;
use nvptx::generic::{Shape, warp};
use nvptx::sreg::{sreg_ctaid_x, sreg_nctaid_x, sreg_tid_x};
use nvptx::tma::cp_async_bulk_tensor_2d_shared_cta_global_tile_mbarrier_complete_tx_bytes as load_tile;
use nvptx::{Bf16, Bf16x2, Shared, barrier, fence, mbarrier, mov, shared, wgmma};

const TILE_M: u32 = 128;
const TILE_N: u32 = 256;
const TILE_K: u32 = 64;
const STAGES: u32 = 4;
const CONSUMER_WARPS: u32 = 8;

/// With `F16` and `F16x2` the kernel multiplies halves.
type Element = Bf16;
type Pair = Bf16x2;
/// What one `wgmma` multiplies.
type Product = Shape<64, TILE_N, 16>;
type Row = [Element; TILE_K as usize];

#[repr(C)]
struct Stage {
    a: [Row; TILE_M as usize],
    b: [Row; TILE_N as usize],
}

#[repr(C, align(1024))]
struct Ring {
    stages: [Stage; STAGES as usize],
    full: [u64; STAGES as usize],
    empty: [u64; STAGES as usize],
}

shared!(extern static RING: Shared<Ring>);

unsafe fn stage(step: u32) -> *mut Stage {
    &raw mut (*RING.get()).stages[(step % STAGES) as usize]
}

unsafe fn full(step: u32) -> *mut u64 {
    &raw mut (*RING.get()).full[(step % STAGES) as usize]
}

unsafe fn empty(step: u32) -> *mut u64 {
    &raw mut (*RING.get()).empty[(step % STAGES) as usize]
}

/// The first row and column of each of this block's tiles. Tiles are numbered down bands of 16 rows, so that those in
/// progress share their inputs in L2.
fn corners(m: u32, n: u32) -> impl Iterator<Item = (u32, u32)> {
    let tiles = (sreg_ctaid_x()..m / TILE_M * (n / TILE_N)).step_by(sreg_nctaid_x() as usize);
    tiles.map(move |tile| {
        let band = 16 * (n / TILE_N);
        let top = tile / band * 16;
        let height = (m / TILE_M - top).min(16);
        ((top + tile % band % height) * TILE_M, tile % band / height * TILE_N)
    })
}

unsafe fn wait(barrier: *mut u64, round: u32) {
    while !mbarrier::mbarrier_try_wait_parity_shared_cta_b64(barrier, round % 2) {}
}

/// Rows of 128 swizzled bytes, in groups of eight that lie 1024 bytes apart. A descriptor counts in units of 16 bytes.
fn descriptor(start: *const Row) -> u64 {
    mov::cvta_to_shared_u64(start.cast()) / 16 % (1 << 14) | (1024 / 16) << 32 | 1 << 62
}

unsafe fn produce(a_map: *const c_void, b_map: *const c_void, m: u32, n: u32, k: u32) {
    let mut step = 0;
    for (row, column) in corners(m, n) {
        for depth in (0..k).step_by(TILE_K as usize) {
            let (stage, full) = (stage(step), full(step));
            // A new barrier counts as having ended the round before its first.
            wait(empty(step), step / STAGES + 1);
            mbarrier::mbarrier_arrive_expect_tx_release_cta_shared_cta_b64(full, size_of::<Stage>() as u32);
            load_tile((&raw mut (*stage).a).cast(), a_map, [depth as i32, row as i32], full);
            load_tile((&raw mut (*stage).b).cast(), b_map, [depth as i32, column as i32], full);
            step += 1;
        }
    }
}

/// Each warpgroup computes 64 rows of the tile.
unsafe fn consume(c: *mut Pair, m: u32, n: u32, k: u32) {
    // The shuffle shows the compiler that a warp's descriptors are the same in all lanes.
    let (warp, lane) = (warp::shfl_sync_idx(sreg_tid_x() / 32, 0, 31, u32::MAX), sreg_tid_x() % 32);
    let first = stage(0);
    let (a, b) = (descriptor(&raw const (*first).a[warp as usize / 4 * 64]), descriptor(&raw const (*first).b[0]));
    let release = |step| {
        if lane == 0 {
            mbarrier::mbarrier_arrive_shared_b64(empty(step));
        }
    };
    // rustc 1.96 fills `[0.0; 128]` in a loop, which would keep it out of registers.
    let mut sums: [f32; 128] = core::mem::zeroed();
    let mut step = 0;
    for (row, column) in corners(m, n) {
        for depth in (0..k).step_by(TILE_K as usize) {
            wait(full(step), step / STAGES);
            wgmma::wgmma_fence_sync_aligned_f32x128(&mut sums);
            for part in 0..TILE_K / 16 {
                let offset = u64::from(step % STAGES * size_of::<Stage>() as u32 / 16 + part * 2);
                let accumulate = depth > 0 || part > 0;
                multiply::<Product, f32, Element, Element, 1, 1, 0, 0>(&mut sums, a + offset, b + offset, accumulate);
            }
            // This step's products go on while the stage of the one before is handed back.
            wgmma::wgmma_commit_group_sync_aligned();
            wgmma::wgmma_wait_group_sync_aligned_f32x128::<1>(&mut sums);
            if depth > 0 {
                release(step - 1);
            }
            step += 1;
        }
        wgmma::wgmma_wait_group_sync_aligned_f32x128::<0>(&mut sums);
        release(step - 1);

        // Of every eight columns a thread holds one pair, in each of two rows that are eight apart.
        let (row, n) = ((row + warp * 16 + lane / 4) as usize, n as usize);
        let first = c.add((row * n + column as usize) / 2 + lane as usize % 4);
        // `sums` stays in registers only if every loop over it is unrolled, and LLVM unrolls only short ones.
        macro_rules! store_eight_pairs_from {
            ($($start:literal)*) => {$(
                for pair in $start..$start + 8 {
                    let (lower, upper) = (sums[2 * pair], sums[2 * pair + 1]);
                    *first.add(pair % 2 * n * 4 + pair / 2 * 4) = cvt_rn_upper_lower(upper, lower);
                }
            )*};
        }
        store_eight_pairs_from!(0 8 16 24 32 40 48 56);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn gemm(
    a_map: *const c_void,
    b_map: *const c_void,
    c: *mut Pair,
    m: u32,
    n: u32,
    k: u32,
) {
    let thread = sreg_tid_x();
    if thread < STAGES {
        mbarrier::mbarrier_init_shared_b64(full(thread), 1);
        mbarrier::mbarrier_init_shared_b64(empty(thread), CONSUMER_WARPS);
        fence::fence_proxy_async_shared_cta();
    }
    barrier::bar_sync(0);
    if thread < CONSUMER_WARPS * 32 {
        consume(c, m, n, k);
    } else if thread == CONSUMER_WARPS * 32 {
        produce(a_map, b_map, m, n, k);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    nvptx::control::trap()
}
