//! Kernels on generic calls are no longer in machine code than their twins in hand-written asm.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use nvgen::Generator;

use super::compilers::{self, Compiler, level};
use crate::tools::{self, checkout, run, scratch};

/// A folder with only what `source` calls.
fn headers_for(source: &Path, folder: &Path) -> PathBuf {
    Generator::new().used_by(source).write("headers", folder.join("generated")).unwrap();
    folder.join("generated")
}

/// The PTX, and the number of machine instructions in each kernel.
fn compile(compiler: Compiler, source: &Path, architecture: &str, headers: &Path) -> (String, HashMap<String, usize>) {
    let (level, ptx) = (level(architecture, "8.7"), headers.with_extension(format!("{compiler:?}.ptx")));
    let mut command = compiler.command_with(&level, true, headers);
    if compiler == Compiler::Nvrtc {
        command.arg(format!("-I{}", tools::cuda_path("include").display()));
        // glibc then overwrites freed memory, so that NVRTC crashes whenever a call makes it read some.
        command.env("MALLOC_PERTURB_", "165");
    }
    run(command.arg(source).arg("-o").arg(&ptx));
    let text = fs::read_to_string(&ptx).unwrap();
    assert!(!text.contains("call.uni"), "{} has a call that is not inlined", ptx.display());
    (text, compilers::machine_code_lengths(&ptx, &level))
}

/// Its twin is the same source on a hand-written nvptx.hpp. `opcodes` are those that its template arguments decide.
fn check_example(name: &str, architecture: &str, opcodes: &[&str]) {
    let (source, folder) = (checkout(&format!("examples/kernels/{name}.cu")), scratch(&format!("twins-{name}")));
    let (generated, by_hand) = (headers_for(&source, &folder), folder.join("by_hand"));
    fs::create_dir(&by_hand).unwrap();
    fs::copy(checkout("tests/gpu/kernels/by_hand.hpp"), by_hand.join("nvptx.hpp")).unwrap();

    let (_, twins) = compile(Compiler::Nvcc, &source, architecture, &by_hand);
    for compiler in [Compiler::Nvcc, Compiler::ClangWithToolkit, Compiler::Nvrtc] {
        let (ptx, lengths) = compile(compiler, &source, architecture, &generated);
        opcodes.iter().for_each(|opcode| assert!(ptx.contains(opcode), "{compiler:?} gave no {opcode}"));
        if compiler == Compiler::Nvcc {
            assert!(twins.iter().all(|(kernel, twin)| lengths[kernel] <= *twin), "{lengths:?} against {twins:?}");
        }
    }
}

#[test]
fn the_hopper_gemm_is_no_longer_than_its_twin() {
    check_example(
        "gemm_sm90",
        "sm_90a",
        &["m64n256k16.f32.bf16.bf16", "m64n128k16.f32.f16.f16", "cvt.rn.bf16x2.f32", "cvt.rn.f16x2.f32"],
    );
}

#[test]
fn the_sm_80_gemm_is_no_longer_than_its_twin() {
    check_example("gemm_sm80", "sm_80", &["m16n8k16.row.col.f32.bf16.bf16.f32", "m16n8k16.row.col.f32.f16.f16.f32"]);
}

#[test]
fn the_relay_is_no_longer_than_its_twin() {
    check_example("relay", "sm_90", &["st.release.cta.", "ld.acquire.cluster.", "atom.relaxed.gpu."]);
}

#[test]
fn short_kernels_are_no_longer_than_their_twins() {
    let source = checkout("tests/toolchain/wrappers/twins.cu");
    let headers = headers_for(&source, &scratch("twins-short"));
    for compiler in [Compiler::Nvcc, Compiler::ClangWithToolkit] {
        let (_, lengths) = compile(compiler, &source, "sm_90a", &headers);
        assert_eq!(lengths.len(), fs::read_to_string(&source).unwrap().matches("\nKERNEL ").count());
        // The twin of `guarded_copy` is `copy_by_hand`.
        for (kernel, length) in lengths.iter().filter(|(kernel, _)| !kernel.ends_with("_by_hand")) {
            let twin = lengths[&format!("{}_by_hand", kernel.split_once('_').unwrap().1)];
            assert!(*length <= twin, "{compiler:?}: {kernel} has {length} instructions, and its twin {twin}");
        }
    }
}

/// The host's side of a launch has to spell the template arguments too.
#[test]
fn a_kernel_can_be_a_template_over_modifiers() {
    let folder = scratch("twins-launch");
    let source = folder.join("launch.cu");
    let text = "#include <nvptx.hpp>
        namespace mod = nvptx::mod;
        template <nvptx::modifier Scope, auto Type, auto Shape> __global__ void raise_flag(float *flag) {
          nvptx::st<mod::release, Scope, Type>(flag, 1.0f);
        }
        void launch(float *flag) { raise_flag<mod::gpu, mod::type<float>, mod::shape<16, 8, 8>><<<1, 1>>>(flag); }";
    fs::write(&source, text).unwrap();
    let mut nvcc = tools::cuda("nvcc");
    nvcc.args(["-c", "-arch=sm_80", "-Werror=all-warnings", "-I"]).arg(headers_for(&source, &folder));
    run(nvcc.arg(&source).arg("-o").arg(folder.join("launch.o")));
}
