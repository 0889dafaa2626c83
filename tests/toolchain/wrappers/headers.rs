//! The headers compile without warnings, however they are included.

use std::collections::BTreeMap;
use std::process::Command;

use itertools::Itertools as _;
use nvgen::model::Instruction;

use super::compilers::{self, Compiler, WARNINGS, level};
use super::kernel::{Addresses, Kernel, Language};
use super::wrapped;
use crate::sampling::{is_exhaustive, pairs, sample_each};
use crate::tools::{self, run, scratch};

const C_COMPILERS: [Compiler; 5] =
    [Compiler::ClangC, Compiler::ClangCuda, Compiler::ClangWithToolkit, Compiler::Nvcc, Compiler::Nvrtc];

fn call(instruction: &Instruction) -> String {
    Kernel { language: Language::C, instruction, addresses: Addresses::Real }.plain()
}

/// One wrapper for each operand syntax and kind of register: the ways in which a wrapper is built. Other tests call every wrapper.
fn one_of_each_kind() -> impl Iterator<Item = &'static Instruction> {
    let kinds = |instruction: &'static Instruction| {
        (
            &instruction.signature.syntax,
            instruction
                .signature
                .operands()
                .map(|operand| (operand.ty.register, operand.ty.bits, operand.length.min(9)))
                .max(),
        )
    };
    wrapped().map(|instruction| (kinds(instruction), instruction)).collect::<BTreeMap<_, _>>().into_values()
}

#[test]
fn each_header_works_alone() {
    let folder = scratch("wrappers-alone");
    let firsts = wrapped().unique_by(|instruction| &instruction.family).collect_vec();
    let builds = pairs(&firsts, &[Compiler::ClangC, Compiler::ClangCuda, Compiler::Nvrtc]);
    crate::parallel::map(&builds, |&(instruction, compiler)| {
        let (family, batch) = (&instruction.family, compilers::batches([instruction].into_iter()).remove(0));
        let source = Language::C.prelude_for([&**family]) + &call(instruction);
        compiler.compile(&folder, family, &source, &batch.level, true);
    });
}

#[test]
fn all_work_together_with_and_without_optimisation() {
    let folder = scratch("wrappers-together");
    let levels = [level("sm_90a", "9.0"), level("sm_100a", "9.0")];
    let usable =
        one_of_each_kind().filter(|instruction| levels.iter().any(|level| instruction.targets.contains(level)));
    let batches = compilers::batches(sample_each(usable, 1, |instruction| &instruction.family).into_iter());
    // Other tests optimise a larger sample, so the first batch, which is the largest, is paired with no optimisation.
    let builds = pairs(&batches.iter().collect_vec(), &[false, true]);
    crate::parallel::map(&C_COMPILERS, |&compiler| {
        for &(batch, optimise) in &builds {
            let source = Language::C.prelude().to_owned() + &batch.instructions.iter().copied().map(call).join("");
            let functions =
                compilers::functions(&compiler.compile(&folder, &batch.name, &source, &batch.level, optimise));
            let is_there = |instruction: &&Instruction| functions.contains_key(&format!("call_{}", instruction.name));
            assert!(batch.instructions.iter().all(is_there));
        }
    });
}

/// A kernel as users write one: beside the toolkit's headers, and guarded for each architecture.
const BESIDE_THE_TOOLKIT: &str = r#"
#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <cuda/ptx>
#include <nvptx.h>
namespace ptx = cuda::ptx;

__global__ void kernel(const float4 *in, __half2 *halves, uint32_t *out) {
  float4 sum = __ldg(in), more = nvptx::ldg(in + 1);
  auto pair = nvptx::bit_cast<nvptx_f16x2>(*halves);
  *halves = nvptx::bit_cast<__half2>(ptx_fma_rn_f16x2(pair, pair, pair));
  out[ptx::get_sreg_tid_x()] = ptx_lop3_b32(ptx_sreg_tid_x(), sum.x, more.y, 0x80);
#if NVPTX_HAS_SM90_PTX78
  out[1] = ptx_sreg_cluster_ctarank();
#endif
#if NVPTX_HAS_SM90A_PTX80
  ptx_wgmma_wait_group_sync_aligned(0);
#endif
}

void launch() { kernel<<<1, 32>>>(nullptr, nullptr, nullptr); }
"#;

#[test]
fn host_passes_and_several_architectures_beside_the_toolkit() {
    let folder = scratch("wrappers-host");
    let include = format!("-I{}", tools::generated("headers").display());
    let source = Compiler::Nvcc.save(&folder, "beside", BESIDE_THE_TOOLKIT);
    let object = folder.join("beside.o");

    let mut nvcc = tools::cuda("nvcc");
    nvcc.args(["-x=cu", "-c", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", &include]);
    let architectures = ["75", "90a"].into_iter().chain(is_exhaustive().then_some("100f"));
    nvcc.args(architectures.map(|number| format!("-gencode=arch=compute_{number},code=sm_{number}")));
    run(nvcc.arg(&source).arg("-o").arg(&object));

    let mut clang = tools::llvm("clang++");
    clang.args(["-xcuda", "-fsyntax-only", "--cuda-gpu-arch=sm_75", "--cuda-gpu-arch=sm_90a", &include]);
    run(clang.args(WARNINGS).args(tools::toolkit_for_clang()).arg(&source));
}

#[test]
fn including_never_fails() {
    let folder = scratch("wrappers-including");
    let include = format!("-I{}", tools::generated("headers").display());
    let source = Compiler::ClangC.save(&folder, "including", "#include <nvptx.h>\nnvptx_f32x4 fragment;\n");
    for (mut compiler, mode) in [
        (Command::new("gcc"), &["-xc", "-std=c11"][..]),
        (Command::new("g++"), &["-xc++", "-std=c++11"]),
        // As nvcc calls it for a file that is no CUDA.
        (Command::new("g++"), &["-xc++", "-D__NVCC__"]),
        (tools::llvm("clang"), &["-xc++", "-std=c++11", "--target=nvptx64", "-march=sm_20"]),
        (tools::llvm("clang"), &["-xcuda", "-nocudainc", "-nocudalib", "--cuda-host-only"]),
    ] {
        run(compiler.args(mode).args(["-Wall", "-Wextra", "-Werror", "-fsyntax-only", &include]).arg(&source));
    }
    // What a selection leaves out must not be missed by what it leaves in.
    for (architecture, ptx) in [("sm_20", "3.2"), ("sm_80", "7.0")] {
        nvgen::Generator::new().target(architecture).ptx(ptx).write("headers", folder.join(architecture)).unwrap();
        let header = format!("#include \"{architecture}/nvptx.h\"\n");
        Compiler::ClangCuda.compile(&folder, architecture, &header, &level(architecture, "7.0"), true);
    }
}
