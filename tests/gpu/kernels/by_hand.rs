//! Stands in for the generated crate: what the timed examples call, as one would write it without that.
#![no_std]
#![feature(asm_experimental_arch, stdarch_nvptx)]
#![allow(unsafe_op_in_unsafe_fn)]

use core::arch::{asm, nvptx};
use core::ffi::c_void;

pub use crate::{self as barrier, self as control, self as cvt, self as fence, self as generic, self as mbarrier};
pub use crate::{self as mov, self as red, self as sreg, self as tma, self as warp, self as wgmma};

pub type Bf16 = u16;
pub type Bf16x2 = u32;
pub struct Shape<const M: u32, const N: u32, const K: u32>;

pub mod ldg {
    #[inline(always)]
    pub unsafe fn ldg<Packet>(packet: *const Packet) -> Packet {
        let mut w = [0_u32; 8];
        core::arch::asm!(
            "ld.global.nc.v4.u32 {{{0}, {1}, {2}, {3}}}, [{8}];",
            "ld.global.nc.v4.u32 {{{4}, {5}, {6}, {7}}}, [{8} + 16];",
            out(reg32) w[0], out(reg32) w[1], out(reg32) w[2], out(reg32) w[3],
            out(reg32) w[4], out(reg32) w[5], out(reg32) w[6], out(reg32) w[7],
            in(reg64) packet, options(pure, readonly, nostack),
        );
        core::mem::transmute_copy(&w)
    }
}

core::arch::global_asm!(".extern .shared .align 1024 .b8 dynamic[];");

pub struct Shared<T>(pub core::marker::PhantomData<T>);

impl<T> Shared<T> {
    /// Only instructions use these pointers, so they stay shared addresses and need no conversion.
    #[inline(always)]
    pub fn get(&self) -> *mut T {
        let address: u32;
        unsafe { asm!("mov.u32 {}, dynamic;", out(reg32) address, options(pure, nomem, nostack)) };
        address as usize as *mut T
    }
}

#[macro_export]
macro_rules! shared {
    (extern static $name:ident: $type:ty) => {
        const $name: $type = Shared(core::marker::PhantomData);
    };
}

macro_rules! inline {
    ($($function:item)*) => { $(#[inline(always)] $function)* };
}

/// A statement whose first 128 operands are the elements of `$d`.
macro_rules! with_sums {
    ($d:ident, $($rest:tt)*) => {
        with_sums!([
            1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38
            39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73
            74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106
            107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127
        ] $d, $($rest)*)
    };
    ([$($index:tt)*] $d:ident, $before:literal, $after:literal $(, $($operands:tt)*)?) => {
        asm!(
            concat!($before, "{0}", $(", {", $index, "}",)* $after),
            inout(reg32) $d[0], $(inout(reg32) $d[$index],)* $($($operands)*)?
        )
    };
}

inline! {
    pub fn sreg_tid_x() -> u32 { unsafe { nvptx::_thread_idx_x() as u32 } }
    pub fn sreg_ntid_x() -> u32 { unsafe { nvptx::_block_dim_x() as u32 } }
    pub fn sreg_ctaid_x() -> u32 { unsafe { nvptx::_block_idx_x() as u32 } }
    pub fn sreg_nctaid_x() -> u32 { unsafe { nvptx::_grid_dim_x() as u32 } }
    pub fn trap() -> ! { unsafe { nvptx::trap() } }
    pub unsafe fn bar_sync(id: u32) { asm!("bar.sync {};", in(reg32) id) }
    pub unsafe fn fence_proxy_async_shared_cta() { asm!("fence.proxy.async.shared::cta;") }

    pub unsafe fn redux_sync_add_u32(mut value: u32, members: u32) -> u32 {
        asm!("redux.sync.add.u32 {0}, {0}, {1};", inout(reg32) value, in(reg32) members);
        value
    }

    pub unsafe fn shfl_sync_idx(mut value: u32, lane: u32, bounds: u32, members: u32) -> u32 {
        asm!(
            "shfl.sync.idx.b32 {0}, {0}, {1}, {2}, {3};",
            inout(reg32) value, in(reg32) lane, in(reg32) bounds, in(reg32) members,
        );
        value
    }

    pub unsafe fn red_relaxed_gpu_global_add_u32(total: *mut u32, value: u32) {
        asm!("red.relaxed.gpu.global.add.u32 [{}], {};", in(reg64) total, in(reg32) value)
    }

    pub fn cvta_to_shared_u64(pointer: *const c_void) -> u64 { pointer as u64 }
    fn shared<T>(pointer: *mut T) -> u32 { pointer as u32 }

    pub fn cvt_rn_upper_lower(upper: f32, lower: f32) -> Bf16x2 {
        let pair;
        unsafe {
            asm!(
                "cvt.rn.bf16x2.f32 {}, {}, {};",
                out(reg32) pair, in(reg32) upper, in(reg32) lower, options(pure, nomem),
            )
        };
        pair
    }

    pub unsafe fn mbarrier_init_shared_b64(barrier: *mut u64, count: u32) {
        asm!("mbarrier.init.shared.b64 [{}], {};", in(reg32) shared(barrier), in(reg32) count)
    }

    pub unsafe fn mbarrier_arrive_shared_b64(barrier: *mut u64) {
        asm!("mbarrier.arrive.shared.b64 _, [{}];", in(reg32) shared(barrier))
    }

    pub unsafe fn mbarrier_arrive_expect_tx_release_cta_shared_cta_b64(barrier: *mut u64, bytes: u32) {
        asm!("mbarrier.arrive.expect_tx.shared.b64 _, [{}], {};", in(reg32) shared(barrier), in(reg32) bytes)
    }

    /// The loop is within the statement, where it needs no register for the answer.
    #[allow(named_asm_labels)]
    pub unsafe fn mbarrier_try_wait_parity_shared_cta_b64(barrier: *mut u64, parity: u32) -> bool {
        asm!(
            "{{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [{}], {}; @!p bra again; }}",
            in(reg32) shared(barrier), in(reg32) parity,
        );
        true
    }

    pub unsafe fn cp_async_bulk_tensor_2d_shared_cta_global_tile_mbarrier_complete_tx_bytes(
        to: *mut c_void, map: *const c_void, [x, y]: [i32; 2], barrier: *mut u64,
    ) {
        asm!(
            "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [{}], [{}, {{{}, {}}}], [{}];",
            in(reg32) shared(to), in(reg64) map, in(reg32) x, in(reg32) y, in(reg32) shared(barrier),
        )
    }

    pub unsafe fn wgmma_commit_group_sync_aligned() { asm!("wgmma.commit_group.sync.aligned;") }

    pub unsafe fn wgmma_fence_sync_aligned_f32x128(d: &mut [f32; 128]) {
        with_sums!(d, "wgmma.fence.sync.aligned; /* ", " */")
    }

    pub unsafe fn wgmma_wait_group_sync_aligned_f32x128<const PENDING: u32>(d: &mut [f32; 128]) {
        with_sums!(d, "wgmma.wait_group.sync.aligned {128}; /* ", " */", const PENDING)
    }

    pub unsafe fn wgmma_mma_async_sync_aligned<
        Mnk, D, A, B, const SCALE_A: i32, const SCALE_B: i32, const TRANSPOSE_A: i32, const TRANSPOSE_B: i32,
    >(d: &mut [f32; 128], a: u64, b: u64, accumulate: bool) {
        with_sums!(
            d,
            "{{ .reg .pred p; setp.ne.b32 p, {130}, 0; wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {{",
            "}}, {128}, {129}, p, {131}, {132}, {133}, {134}; }}",
            in(reg64) a, in(reg64) b, in(reg32) u32::from(accumulate),
            const SCALE_A, const SCALE_B, const TRANSPOSE_A, const TRANSPOSE_B
        )
    }
}
