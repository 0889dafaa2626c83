//! The wheel installs with pip alone, and its binary needs no checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::tools::{attempt, checkout, run, scratch};

#[test]
fn the_installed_wheel_writes_headers_and_lints() {
    // The dev profile reuses the tests' dependencies, which the profile `wheel` would compile again. The binary goes
    // into another folder, so that it does not replace the one that other tests are running.
    let (wheels, target) = (scratch("wheel"), Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    let mut maturin = Command::new(checkout(".toolchain/maturin/bin/maturin"));
    maturin
        .current_dir(checkout(""))
        .env("CARGO_BUILD_BUILD_DIR", target)
        .env("CARGO_TARGET_DIR", scratch("wheel-target"));
    run(maturin
        .args(["build", "--profile=dev", "--config=profile.dev.package.nvgen.opt-level=0", "--out"])
        .arg(&wheels));
    let wheel = fs::read_dir(&wheels).unwrap().next().unwrap().unwrap().path();

    let outside = tempfile::tempdir().unwrap();
    let mut pip = Command::new("python3");
    run(pip.args(["-m", "pip", "install", "--no-index", "--target"]).arg(outside.path().join("site")).arg(wheel));
    let nvgen = |arguments: &[&str]| {
        attempt(Command::new(outside.path().join("site/bin/nvgen")).current_dir(&outside).env_clear().args(arguments))
    };
    assert!(nvgen(&["headers", "--family=warp", "--out=include"]).0);
    assert!(fs::read_to_string(outside.path().join("include/nvptx/warp.h")).unwrap().contains("shfl.sync"));
    fs::write(outside.path().join("kernel.cu"), r#"void f() { asm("membar.gpu;"); }"#).unwrap();
    let (is_clean, report, _) = nvgen(&["lint", "kernel.cu"]);
    assert!(!is_clean && report.contains("error[invalid-opcode]"), "{report}");
}
