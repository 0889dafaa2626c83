//! What we call unsupported really fails, and what we call retired is really replaced. An upstream fix fails here.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::parallel;
use itertools::Itertools as _;
use nvgen::model::{Builtin, Intrinsic, Status};

use crate::tools::{DATABASE, attempt, checkout, cuda, generated, llvm, next_clang, nvgen, run, scratch};

/// A target that has all that the unsupported names would need.
const ARCHITECTURE: &str = "sm_90a";
const VERSION: &str = "+ptx83";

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
    llc.args(["-mtriple=nvptx64-nvidia-cuda", &format!("-mcpu={ARCHITECTURE}"), &format!("-mattr={VERSION}")]);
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
    static CALLS: LazyLock<String> =
        LazyLock::new(|| run(nvgen().arg("render").arg(checkout("tests/toolchain/fixtures/builtins.c.j2"))));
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
    let folder = scratch("retired");
    let retired = DATABASE.intrinsics().filter_map(|intrinsic| match &intrinsic.status {
        // A replacement with a comma is prose, for a name that LLVM does not rewrite.
        Status::Retired(replacement) if !replacement.contains(',') => Some((intrinsic, replacement)),
        _ => None,
    });
    let retired: Vec<_> = retired.collect();
    assert!(!retired.is_empty());
    parallel::map(&retired, |(intrinsic, replacement)| {
        let (name, result) = (&intrinsic.name, intrinsic.call.result());
        let types = || intrinsic.call.arguments.iter().map(|argument| &*argument.ty);
        let parameters = types().enumerate().map(|(index, ty)| format!("{ty} %old{index}")).join(", ");
        // An alignment has to be a constant.
        let arguments = parameters.replace("addrspace(1) %old0, i32 %old1", "addrspace(1) %old0, i32 4");
        // The name of an overloaded intrinsic goes on after a dot. The optimiser finds the minimum in a `select`.
        let upgrade = |suffix| {
            let (callee, source) = (format!("{result} @{name}{suffix}"), folder.join(format!("{name}.ll")));
            let call = format!("call {callee}({arguments})");
            let body =
                if &*result == "void" { call + "\nret void" } else { format!("%new = {call}\nret {result} %new") };
            let declaration = format!("declare {callee}({})", types().join(", "));
            fs::write(&source, format!("{declaration}\ndefine {result} @f({parameters}) {{\n{body}\n}}")).unwrap();
            let flags = ["-cc1", "-triple", "nvptx64-nvidia-cuda", "-emit-llvm", "-O1", "-o-"];
            run(llvm("clang").args(flags).arg(&source))
        };
        let stays = |ir: &String| ir.contains(&format!("@{name}(")) || ir.contains(&format!("@{name}.p0"));
        let upgraded =
            [".p0", ""].into_iter().map(upgrade).find(|ir| !stays(ir)).unwrap_or_else(|| panic!("{name} stays"));
        assert!(replacement.split(' ').all(|word| upgraded.contains(word)), "{name} becomes {upgraded}");
    });
}
