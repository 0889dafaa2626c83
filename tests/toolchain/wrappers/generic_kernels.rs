//! Generic calls as people write them, each beside the wrapper that it must choose.

#![no_std]
#![feature(abi_ptx)]
#![allow(unsafe_op_in_unsafe_fn)]

use nvptx::generic::ld::LdGlobalScoped;
use nvptx::generic::st::StGlobalScoped;
use nvptx::generic::wgmma::WgmmaMmaAsyncSyncAligned;
use nvptx::generic::{self, AcqRel, Acquire, Cluster, Cta, E4m3, Gpu, Relaxed, Release, Shape, Sys, Tf32};
use nvptx::*;

macro_rules! pairs {
    ($($name:ident($($parameter:ident: $type:ty),*) $generic:block $flat:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("generic_", stringify!($name)))]
            unsafe extern "ptx-kernel" fn with_generic($($parameter: $type),*) $generic
            #[unsafe(export_name = concat!("flat_", stringify!($name)))]
            unsafe extern "ptx-kernel" fn with_flat($($parameter: $type),*) $flat
        };
    )*};
}

unsafe fn hand_over<T, S: Copy>(from: *const T, to: *mut T, scope: S)
where
    T: LdGlobalScoped<Acquire, S> + StGlobalScoped<Release, S>,
{
    generic::st::st_global_scoped(Release, scope, to, generic::ld::ld_global_scoped(Acquire, scope, from));
}

unsafe fn multiply<T, const N: u32, Sums>(sums: &mut Sums, a: u64, b: u64)
where
    Shape<64, N, 16>: WgmmaMmaAsyncSyncAligned<f32, T, T, 1, -1, 0, 1, D = Sums>,
{
    generic::wgmma::wgmma_mma_async_sync_aligned::<Shape<64, N, 16>, f32, T, T, 1, -1, 0, 1>(sums, a, b, true);
}

pairs! {
    type_from_the_pointer(p: *mut u64)
        { *p = generic::atom::atom_global_add_scoped(Relaxed, Gpu, p, 1) }
        { *p = atom::atom_relaxed_gpu_global_add_u64(p, 1) }
    signed(p: *mut i32)
        { *p = generic::atom::atom_max_scoped(AcqRel, Cluster, p, 1) }
        { *p = atom::atom_acq_rel_cluster_max_s32(p, 1) }
    unsigned(p: *mut u32)
        { *p = generic::atom::atom_cta_max(p, 1) }
        { *p = atom::atom_cta_max_u32(p, 1) }
    unsigned_before_bits(p: *mut [u32; 4])
        { *p = generic::ld::ld_global_v4(p.cast()) }
        { *p = ld::ld_global_v4_u32(p.cast()) }
    without_a_type()
        { generic::fence::fence_scoped(AcqRel, Sys) }
        { fence::fence_acq_rel_sys() }
    type_from_the_result(p: *mut Bf16x2, x: f32, y: f32)
        { *p = generic::cvt::cvt_rn_upper_lower(x, y) }
        { *p = cvt::cvt_rn_bf16x2_f32(x, y) }
    two_types(p: *mut i32, x: f64)
        { *p = generic::cvt::cvt_rzi(x) }
        { *p = cvt::cvt_rzi_s32_f64(x) }
    half_as_bits(p: *mut Bf16)
        { generic::st::st_global(p, generic::ld::ld_global(p.add(1))) }
        { st::st_global_u16(p.cast(), ld::ld_global_u16(p.add(1).cast())) }
    signed_as_bits(p: *mut i64)
        { *p = generic::atom::atom_or_scoped(Release, Cta, p, -2) }
        { *p = atom::atom_release_cta_or_b64(p.cast(), -2_i64 as u64) as i64 }
    guarded_as_bits(p: *mut F16x2, guard: u32)
        { let mut x = *p; generic::ld::ld_global_if(guard > 3, &mut x, p.add(1)); *p = x }
        { let mut x = *p; ld::ld_global_u32_if(guard > 3, &mut x.bits, p.add(1).cast()); *p = x }
    shuffled_as_bits(p: *mut f32, valid: *mut bool)
        { (*p, *valid) = generic::warp::shfl_sync_up_pred(*p, 1, 0, !0) }
        { (*p, *valid) = warp::shfl_sync_up_b32_f32_pred(*p, 1, 0, !0) }
    bound_on_the_scope(p: *mut f32)
        { hand_over(p, p.add(1), Sys) }
        { st::st_release_sys_global_f32(p.add(1), ld::ld_acquire_sys_global_f32(p)) }
    bound_on_the_shape(p: *mut [f32; 12], a: u64, b: u64)
        { multiply::<F16, 24, _>(&mut *p, a, b) }
        { wgmma::wgmma_mma_async_sync_aligned_m64n24k16_f32_f16_f16::<1, -1, 0, 1>(&mut *p, a, b, true) }
    without_some_immediates(p: *mut [f32; 4], a: u64)
        {
            generic::wgmma::wgmma_mma_async_sync_aligned::<Shape<64, 8, 8>, f32, Tf32, Tf32, -1, 1, 0, 0>(&mut *p, a, a, true)
        }
        { wgmma::wgmma_mma_async_sync_aligned_m64n8k8_f32_tf32_tf32::<-1, 1>(&mut *p, a, a, true) }
    marker_types(p: *mut [f32; 4], a: *const [u32; 4], b: *const [u32; 2])
        { *p = generic::mma::mma_sync_aligned_row_col::<Shape<16, 8, 32>, f32, E4m3, E4m3, f32>(*a, *b, *p) }
        { *p = mma::mma_sync_aligned_m16n8k32_row_col_f32_e4m3_e4m3_f32(*a, *b, *p) }
}
