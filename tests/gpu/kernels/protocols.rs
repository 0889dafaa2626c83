//! The kernels of `protocols.cu`.
#![no_std]
#![feature(abi_ptx)]
#![allow(unsafe_op_in_unsafe_fn)]

use nvptx::{B128, Shared, shared};
use nvptx::{barrier::*, bulk::*, cluster::*, cp_async::*, fence::*, ldg::*, mbarrier::*, sreg::*, st::*};

const THREADS: usize = 128;
const WORDS: usize = 8 * THREADS * 4;

shared!(extern static DYNAMIC: Shared<B128>);

/// The words in shared memory, and the barrier after them.
unsafe fn shared() -> (*mut u32, *mut u64) {
    let words = DYNAMIC.get().cast::<u32>();
    (words, words.add(WORDS).cast())
}

fn thread() -> usize {
    sreg_tid_x() as usize
}

unsafe fn load_both_ways<T: Copy>(input: *const u8, out: *mut u8) -> *mut u8 {
    let (input, out) = (input.cast::<T>(), out.cast::<T>());
    *out.add(thread()) = ldg(input.add(thread() * 3));
    *out.add(THREADS + thread()) = ldu(input.add(thread() / 32));
    out.add(2 * THREADS).cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn load_structs(input: *const u8, mut out: *mut u8) {
    out = load_both_ways::<[u8; 3]>(input, out);
    out = load_both_ways::<[u16; 3]>(input, out);
    out = load_both_ways::<[f32; 5]>(input, out);
    out = load_both_ways::<[f64; 3]>(input, out);
    out = load_both_ways::<[B128; 2]>(input, out);
    load_both_ways::<[B128; 6]>(input, out);
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn store_across_cluster(input: *const [u32; 3], out: *mut [u32; 5]) {
    let (rank, own) = (sreg_cluster_ctarank(), shared().0.add(3 * thread()));
    let index = rank as usize * THREADS + thread();
    let [first, second, third] = *input.add(index);
    barrier_cluster_arrive_relaxed();
    barrier_cluster_wait();
    let next = mapa_u64(own.cast(), (rank + 1) % 4);
    let opposite = mapa_shared_cluster_u32(own.add(1).cast(), (rank + 2) % 4);
    let previous = mapa_shared_cluster_u32(own.add(2).cast(), (rank + 3) % 4);
    *next.cast() = first;
    *opposite.cast() = second;
    st_shared_cluster_b32(previous.cast(), third);
    barrier_cluster_arrive_release_aligned();
    barrier_cluster_wait_acquire_aligned();
    *out.add(index) = [*own, *own.add(1), *own.add(2), getctarank_u64(next), getctarank_shared_cluster_u32(previous)];
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn copy_small(input: *const u32, out: *mut u32) {
    let ((words, barrier), first) = (shared(), thread() * 32);
    let to = |index| words.add(first + index).cast();
    let from = |index| input.add(first + index).cast();
    let read =
        |start: usize, end: usize| (first + start..first + end).for_each(|index| *out.add(index) = *words.add(index));
    (0..32).for_each(|index| *words.add(first + index) = !0);
    if thread() == 0 {
        mbarrier_init_shared_b64(barrier, THREADS as u32);
    }
    bar_sync(0);

    cp_async_ca_shared_global_4(to(0), from(0));
    cp_async_ca_shared_global_8(to(4), from(4));
    cp_async_commit_group();
    cp_async_ca_shared_global_16(to(8), from(8));
    cp_async_commit_group();
    cp_async_wait_group::<1>();
    read(0, 8);
    cp_async_cg_shared_global_16(to(12), from(12));
    cp_async_wait_all();
    read(8, 16);
    cp_async_ca_shared_global_4_partial(to(16), from(16), sreg_tid_x() % 5);
    cp_async_ca_shared_global_8_partial(to(20), from(20), sreg_tid_x() % 9);
    cp_async_ca_shared_global_16_partial(to(24), from(24), sreg_tid_x() % 17);
    cp_async_cg_shared_global_16_partial(to(28), from(28), sreg_tid_x() % 17);
    cp_async_mbarrier_arrive_noinc_shared_b64(barrier);
    while !mbarrier_test_wait_parity_shared_b64(barrier, 0) {}
    read(16, 32);
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn copy_bulk(input: *const u32, out: *mut u32) {
    let ((words, barrier), bytes) = (shared(), WORDS as u32 * 4);
    if thread() == 0 {
        let (to, from) = (|half| words.add(half * WORDS / 2).cast(), |half| input.add(half * WORDS / 2).cast());
        mbarrier_init_shared_b64(barrier, 1);
        fence_proxy_async();
        mbarrier_arrive_expect_tx_release_cta_shared_cta_b64(barrier, bytes);
        cp_async_bulk_shared_cluster_global_mbarrier_complete_tx_bytes(to(0), from(1), bytes / 2, barrier);
        cp_async_bulk_shared_cta_global_mbarrier_complete_tx_bytes(to(1), from(0), bytes / 2, barrier);
    }
    bar_sync(0);
    while !mbarrier_try_wait_parity_shared_cta_b64(barrier, 0) {}
    (thread()..WORDS).step_by(THREADS).for_each(|index| *words.add(index) ^= !0);
    fence_proxy_async();
    bar_sync(0);
    if thread() == 0 {
        cp_async_bulk_global_shared_cta_bulk_group(out.cast(), words.cast(), bytes);
        cp_async_bulk_commit_group();
        cp_async_bulk_wait_group::<0>();
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    nvptx::control::trap()
}
