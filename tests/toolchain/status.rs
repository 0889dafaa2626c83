//! What we call unsupported really fails, and what we call retired is really replaced. An upstream fix fails here.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::parallel;
use nvgen::model::{Builtin, Intrinsic, Status};

use crate::tools::{DATABASE, attempt, checkout, cuda, generated, llvm, next_clang, run, scratch};

/// A target that has all that the unsupported names would need.
const ARCHITECTURE: &str = "sm_100a";
const VERSION: &str = "+ptx90";

/// The messages of the first tool that fails, from `compiler` to ptxas.
fn failure(compiler: &mut Command, source: &Path, text: &str) -> Option<String> {
    let ptx = source.with_extension("ptx");
    fs::write(source, text).unwrap();
    let failed = |(succeeded, _, messages): (bool, String, String)| (!succeeded).then_some(messages);
    failed(attempt(compiler.arg(source).arg("-o").arg(&ptx))).or_else(|| {
        failed(attempt(cuda("ptxas").args(["-arch", ARCHITECTURE, "-o"]).arg(ptx.with_extension("cubin")).arg(&ptx)))
    })
}

fn call_fails(folder: &Path, intrinsic: &Intrinsic) -> Option<String> {
    let callee = intrinsic.uses.first().map_or(intrinsic.name.to_string(), |first| first.form.operation.to_string());
    let parameters: Vec<_> = intrinsic.call.parameters().map(ToString::to_string).collect();
    let result = intrinsic.call.result();
    let call = format!("call {result} @{callee}({})", intrinsic.call.sample());
    let body = if &*result == "void" { call } else { format!("%.result = {call}\nstore {result} %.result, ptr null") };
    let text = format!("define ptx_kernel void @probe({}) {{\n{body}\nret void\n}}\n", parameters.join(", "));
    let mut llc = llvm("llc");
    llc.args(["-mtriple=nvptx64-nvidia-cuda", "-mcpu", ARCHITECTURE, "-mattr", VERSION]);
    failure(&mut llc, &folder.join(format!("{}.ll", intrinsic.name)), &text)
}

#[test]
fn unsupported_intrinsics_fail() {
    let folder = scratch("unsupported-intrinsics");
    assert_eq!(call_fails(&folder, DATABASE.intrinsic("llvm.nvvm.lg2.approx.f").unwrap()), None);

    let unsupported: Vec<_> =
        DATABASE.intrinsics().filter(|intrinsic| matches!(intrinsic.status, Status::Unsupported(_))).collect();
    assert!(!unsupported.is_empty());
    for (intrinsic, messages) in
        unsupported.iter().zip(parallel::map(&unsupported, |intrinsic| call_fails(&folder, intrinsic)))
    {
        let messages = messages.unwrap_or_else(|| panic!("{} works", intrinsic.name));
        assert!(messages.contains("Cannot select") || messages.contains("ptxas"), "{}: {messages}", intrinsic.name);
        assert!(intrinsic.uses.iter().all(|usage| DATABASE.instruction(&usage.instruction.name).is_none()));
    }
}

fn builtin_fails(folder: &Path, name: &str) -> Option<String> {
    static CALLS: LazyLock<String> = LazyLock::new(|| {
        run(Command::new(env!("CARGO_BIN_EXE_nvgen"))
            .arg("render")
            .arg(checkout("tests/toolchain/fixtures/builtins.c.j2")))
    });
    let mut clang = llvm("clang");
    clang.args(["-cc1", "-triple", "nvptx64-nvidia-cuda", "-S", &format!("-DTRY{name}")]);
    clang.args(["-target-cpu", ARCHITECTURE, "-target-feature", VERSION]);
    failure(&mut clang, &folder.join(format!("{name}.c")), &CALLS)
}

#[test]
fn unsupported_builtins_fail() {
    let folder = scratch("unsupported-builtins");
    assert_eq!(builtin_fails(&folder, "__nvvm_lg2_approx_f"), None);

    let unsupported: Vec<_> =
        DATABASE.builtins().filter(|builtin| matches!(builtin.status, Status::Unsupported(_))).collect();
    assert!(!unsupported.is_empty());
    for (builtin, messages) in
        unsupported.iter().zip(parallel::map(&unsupported, |builtin| builtin_fails(&folder, &builtin.name)))
    {
        let messages = messages.unwrap_or_else(|| panic!("{} works", builtin.name));
        let reasons = ["cannot compile this builtin", "Cannot select", "ptxas"];
        assert!(reasons.iter().any(|reason| messages.contains(reason)), "{}: {messages}", builtin.name);
    }
}

/// Whether a builtin's deviation says that Clang 22 gives it a stronger ordering.
pub fn is_seq_cst_in_clang(builtin: &Builtin) -> bool {
    builtin.deviation.as_ref().is_some_and(|deviation| deviation.contains("sequentially consistent"))
}

/// The atomic builtins that a Clang makes `seq_cst`. llc drops the ordering of an `atomicrmw`, so only the IR shows it.
fn seq_cst_builtins(mut clang: Command) -> BTreeSet<String> {
    clang.args(["-cc1", "-triple", "nvptx64-nvidia-cuda", "-emit-llvm", "-o-"]);
    clang.args(["-target-cpu", ARCHITECTURE, "-target-feature", VERSION]);
    let atomics = &DATABASE.family("atom").unwrap().builtins;
    clang.args(atomics.iter().map(|builtin| format!("-D{}", builtin.targets.key)));
    let ir = run(clang.arg(generated("tests").join("clang/atom.c")));
    let functions: Vec<_> = ir.split("@test").skip(1).map(|text| text.split_once('(').unwrap()).collect();
    assert_eq!(functions.len(), atomics.len());
    functions.into_iter().filter(|(_, body)| body.contains(" seq_cst")).map(|(name, _)| name.into()).collect()
}

#[test]
fn unscoped_atomics_are_sequentially_consistent_until_clang_23() {
    let recorded = DATABASE.builtins().filter(|builtin| is_seq_cst_in_clang(builtin));
    let recorded: BTreeSet<_> = recorded.map(|builtin| builtin.name.to_string()).collect();
    assert_eq!(recorded.len(), 38);
    assert_eq!(seq_cst_builtins(llvm("clang")), recorded);
    assert_eq!(seq_cst_builtins(next_clang()), BTreeSet::new());
}

/// LLVM still reads a retired name in old IR, and puts its replacement there.
#[test]
fn retired_intrinsics_become_their_replacements() {
    let source = scratch("retired").join("old.ll");
    let mut count = 0;
    for intrinsic in DATABASE.intrinsics() {
        let Status::Retired(replacement) = &intrinsic.status else { continue };
        let (name, result) = (&intrinsic.name, intrinsic.call.result());
        let types: Vec<_> = intrinsic.call.arguments.iter().map(|argument| &*argument.ty).collect();
        // The second argument may be an alignment, which has to be a constant.
        let second = types.get(1).map(|ty| format!(", {ty} {}", if ty.starts_with('i') { "4" } else { "4.0" }));
        let (first, second, types) = (types[0], second.unwrap_or_default(), types.join(", "));
        // The name of an overloaded intrinsic goes on after a dot. The optimiser finds the minimum in a `select`.
        let upgraded = ["", ".p0"].map(|suffix| {
            let callee = format!("{result} @{name}{suffix}");
            let body = format!("%new = call {callee}({first} %old{second})\nret {result} %new");
            fs::write(&source, format!("declare {callee}({types})\ndefine {result} @f({first} %old) {{\n{body}\n}}"))
                .unwrap();
            run(llvm("opt").args(["-S", "-passes=instcombine"]).arg(&source))
        });
        let upgraded = upgraded.iter().find(|ir| !ir.contains(&**name)).unwrap_or_else(|| panic!("{name} stays"));
        assert!(replacement.split(' ').all(|word| upgraded.contains(word)), "{name} becomes {upgraded}");
        count += 1;
    }
    assert_ne!(count, 0);
}
