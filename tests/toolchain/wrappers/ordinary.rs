//! CUDA as people write it compiles alike under nvcc, NVRTC and Clang.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools as _;
use nvgen::Generator;

use super::compilers::{Compiler, WARNINGS, level};
use super::wrapped;
use crate::sampling::pairs;
use crate::tools::{self, refusal, run, scratch};

const CUDA_COMPILERS: [Compiler; 3] = [Compiler::Nvcc, Compiler::Nvrtc, Compiler::ClangCuda];

fn compile_under_each(name: &str, source: &str) {
    let (folder, level) = (scratch(&format!("ordinary-{name}")), level("sm_90a", "9.0"));
    crate::parallel::map(&CUDA_COMPILERS, |compiler| compiler.compile(&folder, name, source, &level, true));
}

fn nvcc() -> Command {
    let mut nvcc = tools::cuda("nvcc");
    nvcc.args(["-x=cu", "-Werror=all-warnings"]).arg("-I").arg(tools::generated("headers"));
    nvcc
}

#[test]
fn pointers_and_constants() {
    compile_under_each("arguments", include_str!("ordinary/arguments.cu"));
}

#[test]
fn own_integer_types_under_nvrtc() {
    let source = include_str!("ordinary/own_integers.cu");
    Compiler::Nvrtc.compile(&scratch("ordinary-integers"), "integers", source, &level("sm_90a", "9.0"), true);
}

#[test]
fn a_library_may_have_helpers_for_newer_targets() {
    let (folder, level) = (scratch("ordinary-library"), level("sm_80", "9.0"));
    let source = include_str!("ordinary/library.cu");
    crate::parallel::map(&CUDA_COMPILERS, |compiler| {
        compiler.compile(&folder, "uncalled", source, &level, true);
        compiler.compile(&folder, "early", &format!("#define NVPTX_EARLY_ERRORS\n{source}"), &level, true);
    });
    // The other compilers refuse a call themselves.
    let called = Compiler::Nvrtc.compile(&folder, "called", &format!("#define CALLED\n{source}"), &level, true);
    let errors = refusal(tools::cuda("ptxas").arg("-arch=compute_80").arg(called));
    assert!(errors.contains("needs sm_100 and PTX 8.6"), "{errors}");
}

/// Each operand's name, each letter, and the words that generic code is fond of. The fields of nvgen's types cannot be macros.
#[test]
fn own_macros() {
    const FIELDS: [&str; 4] = ["v", "bits", "lo", "hi"];
    // What the calls below are written with, and what CUDA's vector types have.
    const IN_USE: [&str; 7] = ["x", "y", "z", "w", "add", "address", "type"];
    let operands = wrapped().flat_map(|instruction| instruction.signature.operands());
    let letters = ('a'..='z').chain('A'..='Z').map(String::from);
    let words = "min max count size word words layout index value zero hold Type Bytes BLOCK TILE".split(' ');
    let names = operands.map(|operand| operand.name.to_string()).chain(letters).chain(words.map(String::from));
    let names = names.unique().filter(|name| !FIELDS.contains(&&**name) && !IN_USE.contains(&&**name));
    let macros: String = names.map(|name| format!("#define {name} 1024\n")).collect();
    let kernel = r#"
        #include <nvptx.h>
        #include <nvptx.hpp>
        extern "C" __attribute__((global)) void kernel(const float *from_, float *to_) {
          nvptx::wait_for_grids(from_);
          float sums_[4] = {nvptx::ldg(from_ + N)};
          nvptx::wgmma_wait<0>(sums_);
          nvptx::store(to_, sums_[0] + ptx_lop3_b32(1, 2, 3, 0xe8));
          nvptx::red<nvptx::mod::add>(to_, 1.0f);
        }"#;
    compile_under_each("macros", &format!("#include <nvptx/detail/integers.h>\n{macros}{kernel}"));
}

#[test]
fn the_host_takes_its_own_branches() {
    let folder = scratch("ordinary-host");
    let source = tools::checkout("tests/toolchain/wrappers/ordinary/host_and_device.cu");
    let program = folder.join("program");
    run(nvcc().arg("-arch=sm_90").arg("-L").arg(tools::cuda_path("lib")).arg(&source).arg("-o").arg(&program));
    run(&mut Command::new(program));
    let mut clang = tools::llvm("clang++");
    clang.args(["-fsyntax-only", "--cuda-gpu-arch=sm_90"]).args(WARNINGS).args(tools::toolkit_for_clang());
    run(clang.arg("-I").arg(tools::generated("headers")).arg(source));
}

/// `-arch=sm_90a` also compiles for plain sm_90.
#[test]
fn the_error_for_a_specific_architecture_leads_to_gencode() {
    let folder = scratch("ordinary-gencode");
    let gencode = "-gencode arch=compute_90a,code=sm_90a";
    for (header, call) in [
        ("wgmma.h", "ptx_wgmma_commit_group_sync_aligned()"),
        ("wgmma.h", "ptx_wgmma_wait_group_sync_aligned(0)"),
        ("wgmma.hpp", "using namespace nvptx::mod; nvptx::wgmma<commit_group, nvptx::mod::sync, aligned>()"),
    ] {
        let source = format!("#include <nvptx/{header}>\n__global__ void kernel() {{ {call}; }}");
        let source = Compiler::Nvcc.save(&folder, "gencode", &source);
        let compile = |target: &str| {
            let mut nvcc = nvcc();
            nvcc.args(target.split(' ')).arg("-fatbin").arg(&source).arg("-o").arg(folder.join("fatbin"));
            nvcc
        };
        let errors = refusal(&mut compile("-arch=sm_90a"));
        assert!(errors.contains("gencode"), "{errors}");
        let errors = refusal(compile("-arch=sm_90a").arg("-DNVPTX_EARLY_ERRORS"));
        assert!(errors.contains(gencode), "{errors}");
        run(&mut compile(gencode));
    }
}

/// There is no MSVC here, so this reads what the headers would give it, and has nvcc compile that.
#[test]
fn no_gnu_extension_is_left_for_msvc() {
    let folder = scratch("ordinary-msvc");
    fs::write(folder.join("stdint.h"), "").unwrap();
    let kernel = "#include <nvptx.hpp>\n#include <nvptx.h>\n__global__ void kernel(uint32_t *word) {
        *word = ptx_lop3_b32(word[0], word[1], nvptx::atom<nvptx::mod::add>(word, 1), 0xe8);
        ptx_cp_async_wait_group(0);
    }";
    let mut preprocessor = tools::llvm("clang");
    preprocessor.args(["-xc++", "-E", "-P", "-undef", "-nostdinc", "-D_MSC_VER=1940", "-D_MSVC_LANG=201703L"]);
    preprocessor.args(["-D__NVCC__", "-D__CUDACC__", "-D__CUDA_ARCH__=800"]);
    preprocessor.args(["-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0"]);
    preprocessor.arg("-I").arg(&folder).arg("-I").arg(tools::generated("headers"));
    let text = run(preprocessor.arg(Compiler::Nvcc.save(&folder, "kernel", kernel)));
    for extension in ["__attribute__", "__extension__", "__typeof__", "__asm__", "__builtin_"] {
        assert_eq!(text.lines().find(|line| line.contains(extension)), None);
    }
    let stand_ins = "#include <stdint.h>\n#define __declspec(what)\n#define __FUNCSIG__ __PRETTY_FUNCTION__\n#define __assume __builtin_assume\n";
    let source = Compiler::Nvcc.save(&folder, "preprocessed", &(stand_ins.to_owned() + &text));
    assert!(run(nvcc().args(["-ptx", "-arch=sm_80", "-o", "-"]).arg(source)).contains("lop3.b32"));
}

/// Generates the cut for a library's header, and returns the line that includes that header.
fn library(folder: &Path, name: &str, body: &str) -> String {
    let includes = format!("#include \"{name}/nvptx.h\"\n#include \"{name}/nvptx.hpp\"\n");
    let function = format!("__attribute__((device)) inline void {name}(uint32_t *word) {{ {body} }}\n");
    let header = folder.join(format!("{name}.h"));
    fs::write(&header, includes + &function).unwrap();
    Generator::new().used_by(&header).write("headers", folder.join(name)).unwrap();
    format!("#include \"{}\"\n", header.display())
}

#[test]
fn the_cuts_of_two_libraries_and_the_whole_headers_go_together() {
    let folder = scratch("ordinary-cuts-headers");
    let shared = "nvptx::wait_for_grids(word); nvptx::store(word, ptx_lop3_b32(nvptx::ldg(word), 2, 3, 0xe8));
        ptx_atom_relaxed_gpu_add_u32(word, 1); nvptx::atom<nvptx::mod::max>(word, 1);";
    let first = library(&folder, "first", &format!("{shared} nvptx::st<>(word, ptx_popc_b32(nvptx::ldu(word)));"));
    let rare = "ptx_ld_relaxed_sys_global_l1_evict_last_l2_256b_v2_u32(word).v[1]";
    let second = library(&folder, "second", &format!("{shared} *word = nvptx::ld<>(word) + {rare};"));
    let whole = "#include <nvptx.h>\n#include <nvptx.hpp>\n".to_owned();
    let kernel = "extern \"C\" __attribute__((global)) void kernel(uint32_t *word) { first(word); second(word); }\n";
    let orders = [[&first, &second, &whole], [&whole, &second, &first]];
    crate::parallel::map(&pairs(&CUDA_COMPILERS, &[0, 1]), |&(compiler, order)| {
        let source = orders[order].iter().join("") + kernel;
        compiler.compile(&folder, &format!("order{order}"), &source, &level("sm_90a", "9.0"), true);
    });
}
