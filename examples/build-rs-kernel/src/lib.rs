//! A GPU kernel on wrappers that `build.rs` generates. `docs/build-rs.md` says how to build it.

#![cfg(target_arch = "nvptx64")]
#![no_std]
#![feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics, rustc_attrs)]
#![allow(internal_features)]

mod nvptx {
    include!(concat!(env!("OUT_DIR"), "/rust/include.rs"));
}

use nvptx::{atom, bitcount, sreg};

/// Finds the greatest Hamming distance between the words of two arrays, of which each thread compares one pair.
///
/// # Safety
/// `a` and `b` hold a word for each thread, and `greatest` points to global memory.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn greatest_distance(a: *const u32, b: *const u32, greatest: *mut u32) {
    let index = (sreg::sreg_ctaid_x() * sreg::sreg_ntid_x() + sreg::sreg_tid_x()) as usize;
    unsafe {
        let distance = bitcount::popc_b32_xor(*a.add(index), *b.add(index));
        atom::atom_relaxed_gpu_global_max_u32(greatest, distance);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
