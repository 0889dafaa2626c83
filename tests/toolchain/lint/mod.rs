//! `nvgen lint` agrees with the compilers.

mod mutations;
mod rules;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::tools::{attempt, cuda_path, generated, llvm, nvgen, run, scratch};

/// The report on `path` as JSON.
fn lint(path: &Path, options: &[&str]) -> Value {
    let (_, report, errors) = attempt(nvgen().args(["lint", "--format=json"]).args(options).arg(path));
    serde_json::from_str(&report).expect(&errors)
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

#[test]
fn cuda_ptx_has_no_errors() {
    let report = lint(&cuda_path("include/cccl/cuda/__ptx"), &[]);
    let errors: Vec<_> = findings(&report).iter().filter(|finding| finding["level"] == "error").collect();
    assert!(errors.is_empty(), "{errors:#?}");
    assert!(report["checked"].as_u64().unwrap() > 1000, "{}", report["checked"]);
}

/// The headers make their statements with macros, so the preprocessor must spell them out first.
#[test]
fn our_own_wrappers_have_no_findings() {
    let path = scratch("lint-wrappers").join("wrappers.c");
    let mut clang = llvm("clang");
    clang.args(["--target=nvptx64-nvidia-cuda", "-march=sm_100a", "-ffreestanding", "-E", "-P", "-xc"]);
    fs::write(&path, run(clang.arg(generated("headers").join("nvptx.h")))).unwrap();
    let report = lint(&path, &[]);
    assert!(findings(&report).is_empty(), "{:#?}", &findings(&report)[..findings(&report).len().min(20)]);
    assert!(report["checked"].as_u64().unwrap() > 5000, "{}", report["checked"]);
}
