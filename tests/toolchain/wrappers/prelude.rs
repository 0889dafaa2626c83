//! What the generated test kernels are written with.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch)]
#![allow(unused, unsafe_op_in_unsafe_fn)]

use core::ffi::c_void;

use nvptx::*;

core::arch::global_asm!(".extern .shared .align 128 .b8 shared_bytes[];");

#[inline(always)]
unsafe fn shared(offset: *const u32) -> *mut u8 {
    let start: u32;
    core::arch::asm!("mov.u32 {}, shared_bytes;", out(reg32) start, options(pure, nomem, nostack));
    shared_pointer::<u8>(start).add(*offset as usize)
}

macro_rules! mark {
    ($marks:ident, $value:literal) => {
        $marks.write_volatile($value)
    };
}
