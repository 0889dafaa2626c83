//! `--used-by` gives the hand-written functions that a source names, with all that they call, and no others.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pretty_assertions::assert_eq;

use super::compilers::{Compiler, WARNINGS};
use crate::tools::{self, run, scratch};

/// A hand-written function, with a statement that uses it and the text by which its definition shows.
struct Extra {
    family: &'static str,
    call: &'static str,
    definition: &'static str,
}

const IN_C: [Extra; 7] = [
    Extra { family: "ldg", call: "*out = nvptx::ldg(from)", definition: " T_ ldg(" },
    Extra { family: "ldg", call: "*out = nvptx::ldu(from)", definition: " T_ ldu(" },
    Extra { family: "ldg", call: "*out = nvptx::load(from)", definition: " T_ load(" },
    Extra { family: "ldg", call: "nvptx::store(out, *from)", definition: " void store(" },
    Extra { family: "ldg", call: "*out = __ldg(from)", definition: " __ldg(" },
    Extra { family: "control", call: "nvptx::wait_for_grids(from, out)", definition: "void wait_for_grids(" },
    Extra { family: "control", call: "nvptx_wait_for_grids(from); *out = 0", definition: "nvptx_wait_for_grids(" },
];

/// The calls have no path, since the module `ldg` would name its function too.
const IN_RUST: [Extra; 5] = [
    Extra { family: "ldg", call: "*out = ldg(from)", definition: "fn ldg<" },
    Extra { family: "ldg", call: "*out = ldu(from)", definition: "fn ldu<" },
    Extra { family: "ldg", call: "*out = load(from)", definition: "fn load<" },
    Extra { family: "ldg", call: "store(out, *from)", definition: "fn store<" },
    Extra { family: "control", call: "*out = *wait_for_grids(from)", definition: "fn wait_for_grids<" },
];

/// Generates `output` for one source, into a folder beside it.
fn generate(output: &str, source: &Path, selection: &[&str]) -> PathBuf {
    let folder = source.with_extension("");
    let mut nvgen = Command::new(env!("CARGO_BIN_EXE_nvgen"));
    run(nvgen.args([output, "--used-by"]).arg(source).args(selection).arg("--out").arg(&folder));
    folder
}

fn assert_defines_only(extra: &Extra, all: &[Extra], file: &Path) {
    let text = fs::read_to_string(file).unwrap();
    let defined: Vec<_> = all.iter().map(|other| other.definition).filter(|other| text.contains(other)).collect();
    assert_eq!(defined, [extra.definition]);
}

fn compile_in_cpp(folder: &Path, name: &str, extra: &Extra, architecture: &str) {
    let Extra { family, call, .. } = extra;
    // The source has no `#include`, since the header `ldg.h` would name its function too.
    let source = format!("void use(const float *from, float *out) {{ {call}; }}");
    let source = Compiler::ClangC.save(folder, name, &source);
    let headers = generate("headers", &source, &["--target", architecture]);
    assert_defines_only(extra, &IN_C, &headers.join(format!("nvptx/{family}.h")));
    let mut clang = tools::llvm("clang");
    clang.args(["-xc++", "-std=c++11", "--target=nvptx64", "--cuda-feature=+ptx80", "-S", "-o-"]).args(WARNINGS);
    clang.args(["-include", &format!("nvptx/{family}.h")]);
    run(clang.arg(format!("-march={architecture}")).arg("-I").arg(headers).arg(source));
}

#[test]
fn in_c_and_cpp() {
    let folder = scratch("wrappers-extras-c");
    for (index, extra) in IN_C.iter().enumerate() {
        compile_in_cpp(&folder, &index.to_string(), extra, "sm_90");
        // There the loads through the read-only cache are not selected.
        if extra.call.contains("ldg(") {
            compile_in_cpp(&folder, &format!("old_{index}"), extra, "sm_30");
        }
    }
}

#[test]
fn in_rust() {
    let folder = scratch("wrappers-extras-rust");
    for (index, extra @ Extra { family, call, .. }) in IN_RUST.iter().enumerate() {
        let function = format!("pub unsafe fn run(from: *const f32, out: *mut f32) {{ unsafe {{ {call} }} }}");
        let root = generate("rust", &Compiler::Rustc.save(&folder, &index.to_string(), &function), &[]);
        assert_defines_only(extra, &IN_RUST, &root.join(format!("src/{family}.rs")));

        let library = root.join("libnvptx.rlib");
        let mut rustc = tools::rustc("sm_90");
        rustc.args(["--crate-type=rlib", "--crate-name=nvptx", "-Dwarnings", &format!("--cfg=feature=\"{family}\"")]);
        run(rustc.arg(root.join("src/lib.rs")).arg("-o").arg(&library));
        let user = Compiler::Rustc.save(&root, "user", &format!("#![no_std]\nuse nvptx::{family}::*;\n{function}"));
        let mut rustc = tools::rustc("sm_90");
        rustc.args(["--crate-type=lib", "--emit=asm", "-o-", &format!("--extern=nvptx={}", library.display())]);
        run(rustc.arg(user));
    }
}
