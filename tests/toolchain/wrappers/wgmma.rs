//! wgmma's fence and wait with several operands, against twins in hand-written asm.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools as _;
use nvgen::Generator;
use nvgen::ptx::Operand;
use nvgen::trace::{CompiledFunction, Leaf};

use super::compilers::{self, Compiler, level};
use crate::tools::{self, checkout, run, scratch};

const C_KERNELS: &str = "tests/toolchain/wrappers/wgmma_kernels.c";
const RUST_KERNELS: &str = "tests/toolchain/wrappers/wgmma_kernels.rs";

/// A folder with only the wrappers that the kernels name, which is quick to compile.
fn generate(name: &str, output: &str, kernels: &str) -> PathBuf {
    let folder = scratch(name);
    Generator::new().used_by(checkout(kernels)).write(output, folder.join(output)).unwrap();
    folder
}

/// The statements between the fence and the wait, other than products, that name a register of D or A.
fn touched_in_flight(kernel: &CompiledFunction) -> Vec<String> {
    let only = |start: &str| {
        let found = kernel.opcodes().positions(|opcode| opcode.starts_with(start)).exactly_one();
        found.unwrap_or_else(|_| panic!("{} has not exactly one {start}", kernel.name))
    };
    let in_flight = &kernel.statements[only("wgmma.fence")..only("wgmma.wait_group")];
    let (products, others): (Vec<_>, Vec<_>) =
        in_flight.iter().partition(|statement| statement.opcode.to_string().starts_with("wgmma.mma_async"));
    assert!(products.len() >= 2, "{} has too few products", kernel.name);
    let elements = products.iter().flat_map(|product| &product.operands[..2]).flat_map(Operand::parts);
    let registers = elements.filter_map(Operand::name).collect_vec();
    let is_held = |leaf: &Leaf| leaf.name.is_some_and(|name| registers.contains(&name));
    let touching = others.into_iter().filter(|other| Leaf::of_statement(other).iter().any(is_held));
    touching.map(|statement| kernel.text(statement)).collect()
}

fn assert_like_twins(ours: &Path, by_hand: &Path, kernel_count: usize) {
    let level = level("sm_90a", "8.0");
    let [lengths, twin_lengths] = [ours, by_hand].map(|ptx| compilers::machine_code_lengths(ptx, &level));
    assert_eq!(lengths.len(), kernel_count, "{}", ours.display());
    for ptx in [ours, by_hand] {
        assert!(!fs::read_to_string(ptx).unwrap().contains(".local"), "{} has an array in memory", ptx.display());
        for (name, kernel) in compilers::functions(ptx).iter().filter(|(name, _)| lengths.contains_key(*name)) {
            assert_eq!(touched_in_flight(kernel), [""; 0], "{name} in {}", ptx.display());
        }
    }
    for (name, length) in lengths {
        assert!(length <= twin_lengths[&name], "{name} in {}: {length}, not {}", ours.display(), twin_lengths[&name]);
    }
}

#[test]
fn c_holds_every_operand_at_no_cost() {
    let folder = generate("wgmma-c", "headers", C_KERNELS);
    let compile = |compiler: Compiler, variant: &str| {
        let ptx = folder.join(format!("{compiler:?}_{variant}.ptx"));
        let mut command = compiler.command_with(&level("sm_90a", "8.0"), true, &folder.join("headers"));
        // The twins need no header of CUDA's, which take most of the time.
        if variant == "OURS" && matches!(compiler, Compiler::Nvcc | Compiler::Nvrtc | Compiler::ClangWithToolkit) {
            command.arg("-DWITH_TOOLKIT");
        }
        if compiler == Compiler::Nvrtc {
            command.args(["include", "include/cccl"].map(|path| format!("-I{}", tools::cuda_path(path).display())));
        }
        run(command.arg(format!("-D{variant}")).arg(checkout(C_KERNELS)).arg("-o").arg(&ptx));
        ptx
    };
    for (compiler, twin_compiler, kernel_count) in [
        (Compiler::ClangC, Compiler::ClangC, 2),
        (Compiler::ClangCuda, Compiler::ClangCuda, 3),
        (Compiler::ClangWithToolkit, Compiler::ClangCuda, 3),
        (Compiler::Nvcc, Compiler::Nvcc, 3),
        (Compiler::Nvrtc, Compiler::Nvrtc, 3),
    ] {
        assert_like_twins(&compile(compiler, "OURS"), &compile(twin_compiler, "BY_HAND"), kernel_count);
    }

    // A fence that is not given A does let it slip.
    let kernels = compilers::functions(&compile(Compiler::ClangCuda, "WITHOUT_A"));
    assert_ne!(touched_in_flight(&kernels["a_from_registers"]), [""; 0]);
}

#[test]
fn cpp_refuses_what_it_cannot_hold() {
    let folder = generate("wgmma-errors", "headers", C_KERNELS);
    for (compiler, architecture, body, error) in [
        (Compiler::ClangCuda, "sm_90a", "float d[4], *p = d; nvptx::wgmma_fence(p);", "no pointer to one"),
        (Compiler::ClangCuda, "sm_90a", "const uint32_t a[4] = {}; nvptx::wgmma_fence(a);", "is const"),
        (Compiler::ClangCuda, "sm_80", "float d[4]; nvptx::wgmma_wait<0>(d);", "needs sm_90a"),
        (Compiler::ClangC, "sm_90a", "float d[4], *p = d; nvptx_wgmma_hold(p);", "not compatible with any generic"),
    ] {
        let source = format!("#include <nvptx/wgmma.h>\nNVPTX_DEVICE void misuse(void) {{ {body} }}");
        let mut command = compiler.command_with(&level(architecture, "8.0"), true, &folder.join("headers"));
        let refusal = tools::refusal(command.arg(compiler.save(&folder, "misuse", &source)).args(["-o", "-"]));
        assert!(refusal.contains(error), "{body}: {refusal}");
    }
}

#[test]
fn a_pass_for_the_host_takes_a_local_type() {
    let folder = generate("wgmma-host", "headers", C_KERNELS);
    let source = "#include <nvptx/wgmma.h>
        __attribute__((device)) void step() { struct { float v[4]; } d = {}; nvptx::wgmma_fence(d); nvptx::wgmma_wait<0>(d); }";
    let mut clang = tools::llvm("clang");
    clang.args(["-xcuda", "-nocudainc", "-nocudalib", "--cuda-host-only", "-fsyntax-only"]).args(compilers::WARNINGS);
    run(clang.arg("-I").arg(folder.join("headers")).arg(Compiler::ClangCuda.save(&folder, "host", source)));
}

#[test]
fn rust_holds_every_operand_at_no_cost() {
    let folder = generate("wgmma-rust", "rust", RUST_KERNELS);
    let rustc = || {
        let mut rustc = tools::rustc("sm_90a");
        rustc.current_dir(&folder).args(["-Copt-level=2", "-Dwarnings", "--crate-type=lib", "-L."]);
        rustc
    };
    run(rustc().args(["--cfg=feature=\"sreg\"", "--cfg=feature=\"wgmma\"", "--crate-name=nvptx", "rust/src/lib.rs"]));
    let [ours, by_hand] = ["ours", "by_hand"].map(|variant| {
        let arguments = [format!("--cfg={variant}"), format!("--emit=asm={variant}.ptx")];
        run(rustc().args(["--extern=nvptx", "-Ccodegen-units=1"]).args(arguments).arg(checkout(RUST_KERNELS)));
        folder.join(format!("{variant}.ptx"))
    });
    assert_like_twins(&ours, &by_hand, 2);
}
