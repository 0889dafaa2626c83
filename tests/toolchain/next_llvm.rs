//! Compares the names of LLVM 23 with its libraries, in both directions. No headers are packaged for it yet.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools as _;
use nvgen::model::{Intrinsic, Status};
use nvgen::{Database, Generator};
use pretty_assertions::assert_eq;

use crate::tools::{checkout, default_llvm_path, run, scratch};

static NEXT: LazyLock<Database> = LazyLock::new(|| Generator::new().llvm(23).load().unwrap());

const LIBRARIES: &str = ".toolchain/clang-23/lib";

#[test]
fn intrinsics_have_the_same_names_and_signatures() {
    let (program, libraries) = (scratch("next-llvm").join("intrinsics"), checkout(LIBRARIES));
    // The C interface is stable, so an older release's headers serve.
    let mut clang = Command::new(default_llvm_path("bin/clang"));
    clang.arg(checkout("tests/toolchain/llvm-23/intrinsics.c")).arg("-I").arg(default_llvm_path("include"));
    run(clang.arg(libraries.join("libLLVM-23.so")).arg("-o").arg(&program));
    let listed = run(Command::new(program).env("LD_LIBRARY_PATH", libraries)).replace(' ', "");
    let theirs: BTreeMap<_, _> = listed.lines().map(|line| line.split_once('\t').unwrap()).collect();

    let ours = NEXT.intrinsics().filter(|intrinsic| !matches!(intrinsic.status, Status::Retired(_))).collect_vec();
    let names: BTreeSet<_> = ours.iter().map(|intrinsic| &*intrinsic.name).collect();
    assert_eq!(names, theirs.keys().copied().collect());
    for Intrinsic { name, call, uses, .. } in ours.into_iter().map(|intrinsic| &**intrinsic) {
        let calls = uses.iter().map(|usage| &usage.form.call).chain([call]);
        for call in calls.filter(|_| !theirs[&**name].is_empty()) {
            let ty = format!("{}({})", call.result(), call.arguments.iter().map(|argument| &argument.ty).join(","));
            assert_eq!(ty.replace(' ', ""), theirs[&**name], "{name}");
        }
    }
}

#[test]
fn builtins_have_the_same_names() {
    let library = fs::read(checkout(LIBRARIES).join("libclang-cpp.so.23.1")).unwrap();
    let ours: BTreeSet<_> = NEXT.builtins().map(|builtin| &*builtin.name).collect();
    // Among the library's strings, a builtin for NVPTX starts as one of ours does.
    let starts =
        ours.iter().map(|name| name.split_inclusive('_').take(3 + usize::from(name.starts_with("__builtin"))).join(""));
    let starts: BTreeSet<_> = starts.collect();
    let strings = library.split(|&byte| byte == 0).filter(|string| string.starts_with(b"__"));
    let is_name = |string: &&str| string.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let theirs = strings.flat_map(str::from_utf8).filter(is_name);
    assert_eq!(ours, theirs.filter(|name| starts.iter().any(|start| name.starts_with(start))).collect());
}
