//! Adds all words of `count` packets to `*total`, as fast as memory delivers them.
//!
//! Launch enough blocks of whole warps to fill the GPU. It needs sm_80.
#![no_std]
#![feature(abi_ptx)]

use nvptx::ldg::ldg;
use nvptx::red::red_relaxed_gpu_global_add_u32;
use nvptx::sreg::{sreg_ctaid_x, sreg_nctaid_x, sreg_ntid_x, sreg_tid_x};
use nvptx::warp::redux_sync_add_u32;

/// `ldg` loads as widely as a type is aligned: this is two loads of 16 bytes.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Packet([u32; 8]);

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn checksum(packets: *const Packet, count: usize, total: *mut u32) {
    let threads = sreg_nctaid_x() as usize * sreg_ntid_x() as usize;
    let mut index = sreg_ctaid_x() as usize * sreg_ntid_x() as usize + sreg_tid_x() as usize;
    let mut sum = 0;
    while index < count {
        let Packet(words) = unsafe { ldg(packets.add(index)) };
        sum = words.into_iter().fold(sum, u32::wrapping_add);
        index += threads;
    }

    // One update of memory for each warp.
    let sum = unsafe { redux_sync_add_u32(sum, u32::MAX) };
    if sreg_tid_x() % 32 == 0 {
        unsafe { red_relaxed_gpu_global_add_u32(total, sum) };
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    nvptx::control::trap()
}
