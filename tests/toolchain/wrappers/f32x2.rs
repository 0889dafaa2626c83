//! Wrappers that take an `f32x2` as two floats are as short as asm that keeps it in a 64-bit register.

use super::compilers::{self, Compiler};
use crate::tools::scratch;

const C: &str = r#"
KERNEL void wrapped(const float *in, float *out, uint32_t count) {
  nvptx_f32x2 sum = ptx_ld_global_nc_v2_f32(in), factor = ptx_ld_global_nc_v2_f32(in + 2);
  _Pragma("unroll 1") for (uint32_t index = 0; index < count; index++) {
    nvptx_f32x2 term = ptx_ld_global_nc_v2_f32(in + 2 * (uint64_t)index);
    sum = ptx_fma_rn_f32x2(sum, factor, ptx_mul_rn_f32x2(term, term));
  }
  ptx_st_v2_f32(out, sum);
}

KERNEL void by_hand(const uint64_t *in, uint64_t *out, uint32_t count) {
  uint64_t sum = ptx_ld_global_nc_u64(in), factor = ptx_ld_global_nc_u64(in + 1);
  _Pragma("unroll 1") for (uint32_t index = 0; index < count; index++) {
    uint64_t term = ptx_ld_global_nc_u64(in + index);
    asm("mul.rn.f32x2 %0, %0, %0;" : "+l"(term));
    asm("fma.rn.f32x2 %0, %0, %1, %2;" : "+l"(sum) : "l"(factor), "l"(term));
  }
  ptx_st_b64(out, sum);
}
"#;

const RUST: &str = r#"
/// Rust has no pragma against unrolling, which would treat the two kernels differently. This loop is not unrolled.
#[inline(always)]
fn halves(count: usize) -> impl Iterator<Item = usize> {
    core::iter::successors(Some(count), |&index| (index > 1).then_some(index / 2))
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn wrapped(input: *const f32, out: *mut f32, count: usize) {
    let (mut sum, factor) = (ldg::ld_global_nc_v2_f32(input), ldg::ld_global_nc_v2_f32(input.add(2)));
    for index in halves(count) {
        let term = ldg::ld_global_nc_v2_f32(input.add(2 * index));
        sum = math::fma_rn_f32x2(sum, factor, math::mul_rn_f32x2(term, term));
    }
    st::st_v2_f32(out, sum);
}

#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn by_hand(input: *const u64, out: *mut u64, count: usize) {
    let (mut sum, factor) = (ldg::ld_global_nc_u64(input), ldg::ld_global_nc_u64(input.add(1)));
    for index in halves(count) {
        let mut term = ldg::ld_global_nc_u64(input.add(index));
        core::arch::asm!("mul.rn.f32x2 {0}, {0}, {0};", inout(reg64) term, options(pure, nomem, nostack));
        core::arch::asm!(
            "fma.rn.f32x2 {0}, {0}, {1}, {2};",
            inout(reg64) sum, in(reg64) factor, in(reg64) term, options(pure, nomem, nostack),
        );
    }
    st::st_b64(out, sum);
}
"#;

#[test]
fn a_pair_of_floats_is_packed_at_no_cost() {
    let (folder, level) = (scratch("wrappers-f32x2"), compilers::level("sm_100", "8.7"));
    for compiler in [Compiler::Nvcc, Compiler::ClangCuda, Compiler::Rustc] {
        let source = [compiler.language().prelude(), compiler.language().pick(C, RUST)].concat();
        let lengths =
            compilers::machine_code_lengths(&compiler.compile(&folder, "loop", &source, &level, true), &level);
        assert_eq!(lengths["wrapped"], lengths["by_hand"], "{compiler:?}");
    }
}
