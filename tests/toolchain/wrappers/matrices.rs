//! The builders of descriptors and the index functions of layouts, under each compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use itertools::{Itertools as _, iproduct};
use nvgen::Generator;
use nvgen::model::Fragment;

use super::compilers::{self, Compiler, level};
use crate::snippets::snippets;
use crate::tools::{self, DATABASE, checkout, refusal, run, scratch};

const KERNELS: &str = "tests/toolchain/wrappers/matrix_kernels.cpp";
const FAMILIES: [&str; 4] = ["matrix", "mma", "tcgen05_mma", "wgmma"];

/// Holds `headers`, `python` and `rust`. They have only what the kernels and this file name, which is quick to compile.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = scratch("matrices");
    let layouts = DATABASE.layouts().map(|layout| &layout.name).join(" ");
    fs::write(folder.join("names.cu"), layouts + " nvptx::mma").unwrap();
    let generator = Generator::new().used_by(checkout(KERNELS)).used_by(folder.join("names.cu"));
    for output in ["headers", "python", "rust"] {
        generator.write(output, folder.join(output)).unwrap();
    }
    folder
});

fn on_gpu(compiler: Compiler) -> Command {
    compiler.command_with(&level("sm_90a", "8.0"), true, &FOLDER.join("headers"))
}

fn on_host() -> Command {
    let mut command = Command::new("g++");
    command.args(["-xc++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-I"]).arg(FOLDER.join("headers"));
    command
}

/// A compiler for a program for the host, with the crate built for that.
fn host_rustc() -> Command {
    let rustc = || {
        let mut rustc = Command::new("rustc");
        rustc.current_dir(&*FOLDER).args(["--edition=2024", "-Dwarnings", "-L."]);
        rustc
    };
    static BUILT: std::sync::Once = std::sync::Once::new();
    BUILT.call_once(|| {
        let features = FAMILIES.map(|family| format!("--cfg=feature=\"{family}\""));
        run(rustc().args(features).args(["--crate-type=lib", "--crate-name=nvptx", "rust/src/lib.rs"]));
    });
    let mut rustc = rustc();
    rustc.arg("--extern=nvptx");
    rustc
}

/// Python without the DSLs, which descriptors and layouts must not need.
fn plain_python() -> Command {
    let mut python = Command::new("python3");
    python.env("PYTHONPATH", FOLDER.join("python")).args(["-B", "-S"]);
    python
}

fn saved(name: &str, source: &str) -> PathBuf {
    fs::write(FOLDER.join(name), source).unwrap();
    FOLDER.join(name)
}

#[test]
fn cpp_gives_the_manuals_values_at_no_cost() {
    run(on_host().arg("-fsyntax-only").arg(checkout(KERNELS)));
    for compiler in [Compiler::ClangCuda, Compiler::Nvcc, Compiler::Nvrtc] {
        let [ours, by_hand] = ["OURS", "BY_HAND"].map(|variant| {
            let ptx = FOLDER.join(format!("{compiler:?}_{variant}.ptx"));
            run(on_gpu(compiler).arg(format!("-D{variant}")).arg(checkout(KERNELS)).arg("-o").arg(&ptx));
            compilers::machine_code_lengths(&ptx, &level("sm_90a", "8.0"))["product"]
        });
        assert!(ours <= by_hand, "{compiler:?}: {ours} instructions, not {by_hand}");
    }
}

/// Each assertion about a descriptor among the kernels is translated, so that the values stand once.
#[test]
fn rust_gives_the_same_descriptors() {
    let kernels = fs::read_to_string(checkout(KERNELS)).unwrap();
    let statements = kernels.split_once("using namespace nvptx;").unwrap().1.split_once("template").unwrap().0;
    let translate = |statement: &str| {
        if let Some((builder, name)) = statement.strip_prefix("constexpr ").and_then(|rest| rest.split_once(' ')) {
            return Some(format!("const {name}: {0} = {0}::new();", in_rust(builder)));
        }
        let (built, expected) = statement.strip_prefix("static_assert(")?.split_once(" ==")?;
        let parts = built.split_inclusive(['(', ')']);
        let built = parts.map(|part| match part.strip_suffix(')').and_then(|value| value.split_once("::")) {
            Some((named, value)) => format!("{}::{})", in_rust(named), in_rust(value)),
            None => part.to_owned(),
        });
        Some(format!("const _: () = assert!({}.bits() == {});", { built }.join(""), expected.split([',', ')']).next()?))
    };
    let items = statements.split(';').filter_map(|statement| translate(statement.trim())).join("\n");
    assert_eq!(items.matches("assert!").count(), statements.matches("static_assert").count());
    let source = format!("use nvptx::{{tcgen05_mma::*, wgmma::*}};\n{items}\nfn main() {{}}");
    run(host_rustc().arg("--emit=metadata").arg(saved("descriptors.rs", &source)));
}

#[test]
fn python_gives_the_same_descriptors() {
    run(plain_python().arg(checkout("tests/toolchain/wrappers/python/descriptors.py")).arg(checkout(KERNELS)));
}

fn in_rust(name: &str) -> String {
    heck::AsUpperCamelCase(name).to_string()
}

#[test]
fn a_constant_that_does_not_fit_is_refused() {
    for call in ["stride_offset(1000)", "stride_offset(1 << 18)", "base_offset(8)", "address(8)", "advance(8)"] {
        let source = format!("#include <nvptx/wgmma.hpp>\nconstexpr auto BAD = nvptx::wgmma_descriptor().{call};");
        let source = saved("misfit.cpp", &source);
        let in_nvcc = (call == "base_offset(8)").then(|| on_gpu(Compiler::Nvcc));
        for mut compiler in [on_host(), on_gpu(Compiler::ClangCuda)].into_iter().chain(in_nvcc) {
            let errors = refusal(compiler.arg(&source).arg("-o").arg(FOLDER.join("misfit.out")));
            assert!(errors.contains("the_value_does_not_fit_its_field"), "{call}: {errors}");
        }
        let source = format!("const _: u64 = nvptx::wgmma::WgmmaDescriptor::new().{call}.bits(); fn main() {{}}");
        let errors = refusal(host_rustc().arg("--emit=metadata").arg(saved("misfit.rs", &source)));
        assert!(errors.contains("the value does not fit its field"), "{call}: {errors}");
    }
}

#[test]
fn a_step_back_draws_no_warning_whatever_its_type() {
    let source = "#include <nvptx/wgmma.hpp>
        static_assert(nvptx::wgmma_descriptor().address(0x400).advance(-16).advance(-16u).advance(-16ll) == 0x3d);";
    run(on_gpu(Compiler::Nvcc)
        .args(["-Werror=all-warnings", "-o"])
        .arg(FOLDER.join("back.ptx"))
        .arg(saved("back.cu", source)));
}

#[test]
fn macros_with_the_names_of_fields_do_no_harm() {
    let macros = ["n", "bytes128", "advance", "row", "layout"].map(|name| format!("#define {name} 1\n")).concat();
    let includes = FAMILIES.map(|family| format!("#include <nvptx/{family}.hpp>\n")).concat();
    run(on_host().arg("-fsyntax-only").arg(saved("macros.cpp", &(macros + &includes))));
}

/// The largest fragment for each layout and packing.
fn fragments() -> Vec<&'static Fragment> {
    let all = DATABASE.instructions().flat_map(|instruction| instruction.fragments.iter()).map(|fragment| &**fragment);
    let largest_first = all.sorted_by_key(|fragment| std::cmp::Reverse(fragment.elements));
    largest_first.unique_by(|fragment| (&fragment.layout.name, fragment.packed)).collect()
}

/// A program prints each coordinate of each element. They must be the model's, which the GPU tests hold to a card.
#[test]
fn index_functions_place_each_element_once() {
    let (mut cpp, mut rust, mut expected) = (String::new(), String::new(), String::new());
    let mut python = String::from("from nvptx import layout\n");
    let fragments = fragments();
    assert!(DATABASE.layouts().all(|layout| fragments.iter().any(|fragment| fragment.layout.name == layout.name)));
    for fragment @ Fragment { layout, packed, elements, .. } in fragments {
        let (name, threads) = (&layout.name, layout.threads);
        let places = iproduct!(0..threads, 0..*elements).map(|(thread, element)| fragment.place(thread, element));
        assert!(places.clone().all_unique(), "{fragment}");
        let argument = if layout.reads_packed() { format!("<{packed}>") } else { String::new() };
        for (function, _) in layout.formulas() {
            let axis = ["matrix", "row", "column"].iter().position(|known| *known == function).unwrap();
            expected.extend(places.clone().map(|place| format!("{}\n", place[axis])));
            cpp += &format!("print({threads}, {elements}, nvptx::layout::{name}{argument}::{function});\n");
            let path = format!("nvptx::{}::layout::{}", layout.family, in_rust(name));
            rust += &format!("print({threads}, {elements}, <{path}{argument}>::{function});\n");
            let packed = if layout.reads_packed() { format!(", {packed}") } else { String::new() };
            let call = format!("layout.{}.{function}(*divmod(at, {elements}){packed})", in_rust(name));
            python += &format!("for at in range({threads} * {elements}): print({call})\n");
        }
    }
    let cpp = format!(
        "#include <stdio.h>
        #include <nvptx.hpp>
        static void print(uint32_t threads, uint32_t elements, uint32_t index(uint32_t, uint32_t)) {{
            for (uint32_t at = 0; at < threads * elements; ++at) printf(\"%u\\n\", index(at / elements, at % elements));
        }}
        int main() {{ {cpp} }}"
    );
    let rust = format!(
        "fn print(threads: u32, elements: u32, index: fn(u32, u32) -> u32) {{
            (0..threads * elements).for_each(|at| println!(\"{{}}\", index(at / elements, at % elements)));
        }}
        fn main() {{ {rust} }}"
    );
    for (mut compiler, source) in [(on_host(), saved("in_cpp.cpp", &cpp)), (host_rustc(), saved("in_rust.rs", &rust))] {
        let program = source.with_extension("");
        run(compiler.arg(&source).arg("-o").arg(&program));
        assert!(run(&mut Command::new(&program)) == expected, "{} prints other places", program.display());
    }
    assert!(run(plain_python().arg(saved("in_python.py", &python))) == expected, "Python prints other places");
}

#[test]
fn the_docs_compile() {
    let compile =
        |command: &mut Command, source: &Path| run(command.arg(source).arg("-o").arg(FOLDER.join("docs.ptx")));
    compile(&mut on_gpu(Compiler::Nvcc), &saved("docs.cu", &snippets("docs/matrices.md", "cuda").concat()));

    let rustc = || {
        let mut rustc = tools::rustc("sm_90a");
        rustc.current_dir(&*FOLDER).args(["-O", "-Dwarnings", "--crate-type=lib", "-Lgpu"]);
        rustc
    };
    let features = FAMILIES.map(|family| format!("--cfg=feature=\"{family}\""));
    run(rustc().args(features).args(["--crate-name=nvptx", "--out-dir=gpu", "rust/src/lib.rs"]));
    let source = format!("#![no_std]\n{}", snippets("docs/matrices.md", "rust").concat());
    compile(rustc().args(["--extern=nvptx", "--emit=asm"]), &saved("docs.rs", &source));
}
