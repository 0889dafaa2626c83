//! `wait_for_grids` keeps each load through its pointers after the wait, in the machine code.

use std::path::Path;

use nvgen::model::Level;
use pretty_assertions::assert_eq;

use super::compilers::{self, Compiler, level};
use crate::sampling::pairs;
use crate::tools::{cuda, run, scratch};

/// Each kernel loads one weight that needs no wait, and then two values that do.
const IN_C: &str = r#"
#include <nvptx/ldg.h>
#include <nvptx/sreg.h>
#define DEPENDENT(name, restrict, load, wait) \
  KERNEL void name(const float *weights, const float *restrict a, const int *restrict b, float *restrict out) { \
    uint32_t thread = ptx_sreg_tid_x(); \
    float weight = ptx_ld_global_nc_f32(weights + thread); \
    out[thread + 32] = weight; \
    wait; \
    out[thread] = weight * load(a + thread) * (float)load(b + thread); \
  }
#ifdef __cplusplus
#define CACHED nvptx::ldg
#define WAIT nvptx::wait_for_grids(a, b, out)
#else
#define CACHED __ldg
#define WAIT nvptx_wait_for_grids(a); nvptx_wait_for_grids(b)
#endif
DEPENDENT(cached, , CACHED, WAIT)
DEPENDENT(plain, __restrict__, *, WAIT)
DEPENDENT(bare, , CACHED, ptx_griddepcontrol_wait())
"#;

const IN_RUST: &str = r#"
macro_rules! dependent { ($name:ident, $load:path, $wait:expr) => {
    #[unsafe(no_mangle)]
    pub unsafe extern "ptx-kernel" fn $name(weights: *const f32, a: *const f32, b: *const i32, out: *mut f32) {
        let thread = sreg::sreg_tid_x() as usize;
        let weight = ldg::ldg(weights.add(thread));
        *out.add(thread + 32) = weight;
        let (a, b, out) = $wait((a, b, out));
        *out.add(thread) = weight * $load(a.add(thread)) * $load(b.add(thread)) as f32;
    }
}}
dependent!(cached, ldg::ldg, control::wait_for_grids);
dependent!(plain, core::ptr::read, control::wait_for_grids);
dependent!(bare, ldg::ldg, |pointers| { control::griddepcontrol_wait(); pointers });
"#;

/// How many global loads follow the first wait in a kernel's machine code.
fn loads_after_the_wait(cubin: &Path, kernel: &str) -> usize {
    let mut cuobjdump = cuda("cuobjdump");
    let code = run(cuobjdump.args(["-sass", "-fun", kernel]).arg(cubin));
    let (_, after) = code.split_once("ACQBULK").unwrap_or_else(|| panic!("{kernel} does not wait:\n{code}"));
    after.matches(" LDG.").count() + after.matches(" LD.").count()
}

fn check(compiler: Compiler, folder: &Path, level: &Level) {
    let prelude = compiler.language().prelude_for(["control"]);
    let source = prelude + compiler.language().pick(IN_C, IN_RUST);
    let ptx = compiler.compile(folder, &level.architecture.name, &source, level, true);
    let cubin = compilers::assemble(&ptx, level, true);
    for kernel in ["cached", "plain"] {
        assert_eq!(loads_after_the_wait(&cubin, kernel), 2, "{kernel} under {compiler:?} on {level}");
    }
    // If this fails, ptxas respects the bare wait, and the read of the clock can go.
    assert!(loads_after_the_wait(&cubin, "bare") < 2, "{compiler:?} on {level}");
}

#[test]
fn no_load_moves_above_the_wait() {
    let folder = scratch("wrappers-dependent-launch");
    let compilers = [Compiler::ClangC, Compiler::ClangCuda, Compiler::Nvcc, Compiler::Nvrtc, Compiler::Rustc];
    let levels = [level("sm_90", "8.7"), level("sm_100", "8.7")];
    crate::parallel::map(&pairs(&compilers, &levels), |(compiler, level)| check(*compiler, &folder, level));
}
