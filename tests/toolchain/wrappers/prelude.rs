//! What the generated test kernels are written with.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch)]
#![allow(unused, unsafe_op_in_unsafe_fn)]

use core::ffi::c_void;

use nvptx::*;

#[repr(align(128))]
struct Line(u8);

shared!(extern static SHARED: Shared<Line>);

#[inline(always)]
unsafe fn shared(offset: *const u32) -> *mut u8 {
    SHARED.get().cast::<u8>().add(*offset as usize)
}

macro_rules! mark {
    ($marks:ident, $value:literal) => {
        $marks.write_volatile($value)
    };
}
