//! Finds the best weighted dot product between a block's 16 queries and all keys. Each is a vector of 16 bytes.
//!
//! Launch a block of whole warps for each tile of 16 queries, with `best` zeroed. It needs sm_80.
#![no_std]
#![feature(abi_ptx)]

use nvptx::atom::atom_relaxed_cta_global_max_u32;
use nvptx::ldg::ldg;
use nvptx::sreg::{sreg_ctaid_x, sreg_ntid_x, sreg_tid_x};
use nvptx::wmma::*;

#[repr(C, align(32))]
pub struct Tile([u8; 16 * 16]);

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn best_match(
    queries: *const Tile,
    keys: *const Tile,
    weights: *const u32,
    key_tiles: u32,
    best: *mut u32,
) {
    let block = sreg_ctaid_x() as usize;
    let mut score = 0;
    unsafe {
        let a = wmma_load_a_sync_aligned_row_m16n16k16_global_u8(queries.add(block).cast());
        let mut tile = sreg_tid_x() / 32;
        while tile < key_tiles {
            let b = wmma_load_b_sync_aligned_col_m16n16k16_global_u8(keys.add(tile as usize).cast());
            let products = wmma_mma_sync_aligned_row_col_m16n16k16_s32_u8_u8_s32(a, b, [0; 8]);
            let weight = ldg(weights.add(tile as usize));
            score = products.into_iter().map(|product| product as u32 * weight).fold(score, u32::max);
            tile += sreg_ntid_x() / 32;
        }
        // Only this block touches its result, so the narrowest scope will do.
        atom_relaxed_cta_global_max_u32(best.add(block), score);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    nvptx::control::trap()
}
