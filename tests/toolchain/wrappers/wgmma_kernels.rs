//! Kernels on wgmma's fence and wait with several operands. With `by_hand` they are the twins in plain asm.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch)]
#![allow(unsafe_op_in_unsafe_fn)]

use nvptx::sreg::sreg_tid_x;
use nvptx::wgmma::*;

/// An array that a loop indexes would live in memory.
macro_rules! unrolled {
    ($index:ident in $array:expr => $body:expr) => {
        unrolled!($index, $array, $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    ($index:ident, $array:expr, $body:expr; $($number:literal)*) => {
        $(if let Some($index) = Some($number).filter(|&number| number < $array.len()) { $body })*
    };
}

#[cfg(not(by_hand))]
macro_rules! step {
    (fence $($array:expr),*) => { wgmma_fence(($(&mut $array,)*)) };
    (wait $($array:expr),*) => { wgmma_wait::<0>(($(&mut $array,)*)) };
}

#[cfg(by_hand)]
macro_rules! step {
    (fence $($array:expr),*) => {
        step!(hold $($array),*);
        core::arch::asm!("wgmma.fence.sync.aligned;");
    };
    (wait $($array:expr),*) => {
        core::arch::asm!("wgmma.wait_group.sync.aligned 0;");
        step!(hold $($array),*);
    };
    (hold $($array:expr),*) => {
        $(unrolled!(index in $array => core::arch::asm!("/* {} */", inout(reg32) $array[index], options(nomem, nostack)));)*
    };
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn a_from_registers(input: *const u32, out: *mut [f32; 4], desc: u64, twice: u32) {
    let thread = sreg_tid_x() as usize;
    let unpack = |word: u32| [0, 4, 8, 12].map(|shift| (word >> shift & 0x000f_000f) | 0x6400_6400);
    let (mut d, mut a) = ([0.0; 4], [unpack(*input.add(thread)), unpack(*input.add(thread + 128))]);
    #[cfg(by_hand)]
    step!(fence d, a[0], a[1]);
    #[cfg(not(by_hand))]
    step!(fence d, a);
    wgmma_mma_async_sync_aligned_m64n8k16_f32_f16_f16_a_regs::<1, 1, 0>(&mut d, a[0], desc, true);
    if twice != 0 {
        wgmma_mma_async_sync_aligned_m64n8k16_f32_f16_f16_a_regs::<1, 1, 0>(&mut d, a[1], desc + 2, true);
    }
    wgmma_commit_group_sync_aligned();
    step!(wait d);
    *out.add(thread) = d;
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn two_accumulators(a: u64, b: u64, out: *mut f32, steps: u64) {
    let (mut x, mut y) = ([0.0; 32], [0.0; 32]);
    for step in 0..steps {
        core::arch::asm!(".pragma \"nounroll\";", options(nomem, nostack));
        step!(fence x, y);
        wgmma_mma_async_sync_aligned_m64n64k16_f32_f16_f16::<1, 1, 0, 0>(&mut x, a + step, b, true);
        wgmma_mma_async_sync_aligned_m64n64k16_f32_f16_f16::<1, 1, 0, 0>(&mut y, a + step + 64, b, true);
        wgmma_commit_group_sync_aligned();
        step!(wait x, y);
    }
    let out = out.add(sreg_tid_x() as usize);
    unrolled!(index in x => *out.add(index * 128) = x[index] + y[index]);
}
