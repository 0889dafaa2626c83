//! The kernels in the docs compile.

use super::compilers::{self, Compiler, level};
use crate::snippets::snippets;
use crate::tools::scratch;

#[test]
fn the_kernels_become_cubins() {
    let folder = scratch("wrappers-docs");
    let (cuda, rust) = (snippets("docs/c.md", "cuda").concat(), snippets("docs/rust.md", "rust").concat());
    for (compiler, source, architecture) in
        [(Compiler::Nvcc, &cuda, "sm_75"), (Compiler::Nvcc, &cuda, "sm_80"), (Compiler::Rustc, &rust, "sm_80")]
    {
        let level = level(architecture, "7.0");
        compilers::assemble(&compiler.compile(&folder, architecture, source, &level, true), &level, true);
    }
}
