//! Kernels that tempt an optimiser to copy or merge a collective. Each name ends in the number of copies that is right.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch)]
#![allow(unsafe_op_in_unsafe_fn, unused_unsafe)]

use library::{Group, Warp};
use nvptx::generic::warp::{ShflSyncIdx, shfl_sync_idx};
use nvptx::sreg::sreg_tid_x;
use nvptx::warp::activemask_b32;
use nvptx::{barrier, cluster, convergent};

#[inline(always)]
fn always_inlined() -> u32 {
    unsafe { activemask_b32() }
}

fn ordinary() -> u32 {
    always_inlined()
}

#[inline(never)]
fn never_inlined() -> u32 {
    ordinary()
}

fn through_trait(group: impl Group) -> u32 {
    group.mask()
}

fn broadcast<T: ShflSyncIdx>(value: T) -> T {
    unsafe { shfl_sync_idx(value, 0, 31, u32::MAX) }
}

fn own_asm() -> u32 {
    convergent(|| {
        let mask;
        unsafe { core::arch::asm!("activemask.b32 {};", out(reg32) mask, options(nomem, nostack)) };
        mask
    })
}

macro_rules! kernel {
    ($way:ident, $name:literal, |$out:ident, $thread:ident, $group:ident| $body:block) => {
        const _: () = {
            #[unsafe(export_name = concat!(stringify!($way), "_", $name))]
            unsafe extern "ptx-kernel" fn kernel($out: *mut u32, $group: *const &dyn Group) {
                let ($thread, _) = (sreg_tid_x(), $group);
                $body
            }
        };
    };
}

/// Every temptation, for each way to reach the collective.
macro_rules! kernels {
    (|$group:ident| $($way:ident: $collective:expr;)*) => {$(
        kernel!($way, "between_branches_1", |out, thread, $group| {
            let is_first = thread == 0;
            if is_first { out.write_volatile(1) }
            let mask = $collective;
            if is_first { out.write_volatile(mask) }
        });
        kernel!($way, "between_matches_1", |out, thread, $group| {
            let value = if thread < 7 { Some(out.read_volatile()) } else { None };
            let _ = $collective;
            if let Some(value) = value { out.write_volatile(value) }
        });
        kernel!($way, "between_branches_of_a_library_1", |out, thread, $group| {
            library::lead(thread == 0, |value| out.write_volatile(value), || $collective);
        });
        kernel!($way, "starting_both_arms_2", |out, thread, $group| {
            if thread % 2 == 0 { out.write_volatile($collective) } else { out.write($collective / 3) }
        });
        kernel!($way, "ending_both_arms_2", |out, thread, $group| {
            let mask = if thread % 2 == 0 { out.write_volatile(1); $collective } else { out.add(9).write(2); $collective };
            out.add(1).write(mask);
        });
        kernel!($way, "before_a_jump_table_1", |out, thread, $group| {
            let choice = if thread % 2 == 0 { out.read_volatile() } else { out.write_volatile(2); thread };
            let _ = $collective;
            match choice % 8 {
                0 => out.write_volatile(3),
                1 => out.cast::<u8>().write_volatile(4),
                2 => out.cast::<u16>().write_volatile(5),
                3 => out.cast::<u64>().write_volatile(6),
                4 => _ = out.read_volatile(),
                5 => _ = out.cast::<u8>().read_volatile(),
                6 => _ = out.cast::<u16>().read_volatile(),
                _ => _ = out.cast::<u64>().read_volatile(),
            }
        });
        kernel!($way, "in_a_loop_of_uneven_length_1", |out, thread, $group| {
            for _ in 0..thread { out.write_volatile($collective) }
        });
        kernel!($way, "in_a_fold_of_uneven_length_1", |out, thread, $group| {
            out.write((0..thread).map(|_| $collective).fold(0, u32::wrapping_add));
        });
        kernel!($way, "in_a_loop_with_a_fixed_branch_1", |out, thread, $group| {
            while out.read_volatile() != 0 {
                if thread == 0 { out.write_volatile(1) }
                let mask = $collective;
                if thread == 0 { out.write_volatile(mask) }
            }
        });
    )*};
}

kernels! { |group|
    direct: activemask_b32();
    inlined_helper: always_inlined();
    helper: ordinary();
    called_helper: never_inlined();
    other_crate: library::mask();
    trait_method: through_trait(Warp);
    closure: [()].map(|()| ordinary())[0];
    trait_object: convergent(|| (*group).mask());
    own_asm: own_asm();
    generic: shfl_sync_idx(1_u32, 0, 31, u32::MAX);
    generic_helper: broadcast(1.0_f32).to_bits();
}

#[inline(always)]
unsafe fn sum_of_256(values: *mut u32) -> u32 {
    let thread = sreg_tid_x() as usize;
    let mut half = 128;
    while half > 0 {
        if thread < half {
            *values.add(thread) += *values.add(thread + half);
        }
        barrier::bar_sync(0);
        half /= 2;
    }
    *values
}

/// LLVM unrolls the eight rounds, which is harmless: all threads take the same path through them.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn block_sum_8(values: *mut u32, sum: *mut u32) {
    let is_first = sreg_tid_x() == 0;
    if is_first {
        *values = 1;
    }
    let total = sum_of_256(values);
    if is_first {
        *sum = total;
    }
}

/// The first arrival has no operands, and so is all that its block holds.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn alone_in_a_block_3(even: *mut u32, odd: *mut u32, has_work: u32) {
    if has_work != 0 {
        if sreg_tid_x() % 2 == 0 {
            even.write_volatile(1);
        } else {
            odd.write_volatile(2);
            odd.write_volatile(3);
        }
        cluster::barrier_cluster_arrive_aligned();
    } else {
        even.add(1).write_volatile(5);
        cluster::barrier_cluster_arrive_relaxed_aligned();
    }
    cluster::barrier_cluster_wait_aligned();
}
