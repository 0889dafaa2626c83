//! A guarded wrapper is as short in machine code as hand-written asm, where an `if` around the plain one is longer.

use super::compilers::{self, Compiler, level};
use super::kernel::Language;
use crate::tools::scratch;

/// The loop in which a matrix product fetches a tile whose last rows may lie outside the matrix.
const TILE_LOOP: &str = r#"
#define TILE_LOOP(name, copy) \
  KERNEL void name(const int4 *matrix, int stride, int rows, int tiles) { \
    __shared__ int4 tile[8][128]; \
    matrix += threadIdx.x; \
    _Pragma("unroll 1") for (int step = 0; step < tiles; step++, matrix += 128) { \
      _Pragma("unroll") for (int part = 0; part < 8; part++) { \
        bool inside = (int)threadIdx.x / 8 + part * 16 < rows; \
        int4 *dst = &tile[part][threadIdx.x]; \
        const int4 *src = matrix + (size_t)part * stride; \
        copy; \
      } \
      ptx_cp_async_wait_all(); \
      __syncthreads(); \
    } \
  }
TILE_LOOP(by_hand, asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }"
                                :: "r"((int)inside), "r"((unsigned)__cvta_generic_to_shared(dst)), "l"(src) : "memory"))
TILE_LOOP(guarded, ptx_cp_async_cg_shared_global_16_if(inside, dst, src))
TILE_LOOP(branching, if (inside) ptx_cp_async_cg_shared_global_16(dst, src))
"#;

#[test]
fn a_guarded_copy_is_as_short_as_asm() {
    let (folder, level) = (scratch("wrappers-guards"), level("sm_80", "7.0"));
    let source = Language::C.prelude_for(["cp_async"]) + TILE_LOOP;
    for compiler in [Compiler::Nvcc, Compiler::ClangWithToolkit] {
        let ptx = compiler.compile(&folder, "tiles", &source, &level, true);
        let lengths = compilers::machine_code_lengths(&ptx, &level);
        assert!(lengths["guarded"] <= lengths["by_hand"], "{compiler:?}: {lengths:?}");
        assert!(lengths["guarded"] < lengths["branching"], "{compiler:?}: {lengths:?}");
    }
}
