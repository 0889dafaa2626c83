// Kernels whose only accesses, beside those to `values`, are to shared memory.

use nvptx::barrier::bar_sync;
use nvptx::sreg::sreg_tid_x;
use nvptx::{Shared, shared};

shared!(static TILE: Shared<[u32; 1024]>);
shared!(extern static DYNAMIC: Shared<u32>);

mod other {
    use super::{Shared, shared};

    shared!(pub static TILE: Shared<[u32; 64]>);
}

fn thread() -> usize {
    sreg_tid_x() as usize
}

unsafe fn exchange(values: *mut u32, through: impl Fn() -> *mut u32) {
    unsafe {
        *through().add(thread()) = *values.add(thread());
        bar_sync(0);
        *values.add(thread()) = *through().add(thread() ^ 1) + *through();
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn of_fixed_size(values: *mut u32) {
    unsafe { exchange(values, || TILE.get().cast()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn of_dynamic_size(values: *mut u32) {
    unsafe { exchange(values, || DYNAMIC.get()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn one_of_two(values: *mut u32, is_other: bool) {
    let tile = if is_other { other::TILE.get().cast() } else { TILE.get().cast() };
    unsafe { exchange(values, || tile) }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn only_in_a_loop(values: *mut u32, rounds: usize) {
    for round in 0..rounds {
        unsafe { exchange(values.add(round * 1024), || TILE.get().cast()) }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn of_a_local_type(values: *mut u32) {
    #[repr(C, align(32))]
    struct Padded(u8, [u32; 100]);
    shared!(static TILE: Shared<Padded>);
    unsafe { exchange(values, || (&raw mut (*TILE.get()).1).cast()) }
}

macro_rules! kernels {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name(values: *mut u32) {
            shared!(static TILE: Shared<[u32; 32]>);
            unsafe { exchange(values, || TILE.get().cast()) }
        }
    )*};
}
kernels!(stamped_once stamped_twice);

fn tile<T, const LENGTH: usize, const COPY: u32>() -> *mut T {
    shared!(let tile: Shared<[T; LENGTH]>);
    tile.get().cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn of_generic_size(values: *mut u32) {
    unsafe {
        exchange(values, tile::<u32, 100, 0>);
        exchange(values, tile::<u32, 100, 1>);
        exchange(values, || tile::<u64, 7, 0>().cast());
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn with_empty_variables(values: *mut u32, empty: *mut [*mut u16; 2]) {
    shared!(static EMPTY: Shared<[u16; 0]>);
    unsafe {
        *empty = [EMPTY.get().cast(), tile::<u16, 0, 0>()];
        exchange(values, || TILE.get().cast());
    }
}

core::arch::global_asm!(".shared .align 4 .b8 by_hand[4096];");

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn declared_by_hand(values: *mut u32) {
    let address;
    unsafe { core::arch::asm!("mov.u32 {}, by_hand;", out(reg32) address, options(pure, nomem, nostack)) };
    unsafe { exchange(values, || nvptx::shared_pointer(address)) }
}
