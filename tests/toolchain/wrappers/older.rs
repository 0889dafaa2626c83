//! Whole programs build with compilers other than the pinned ones. `scripts/test-compilers` names each in turn.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::compilers::WARNINGS;
use crate::tools::{self, checkout, refusal, run, scratch};

const DEFAULT: &str = "cuda-12.8";
/// It comes from NVIDIA's wheels, which lay a toolkit out differently.
const PINNED: &str = "cuda-13.5";
/// These have the flat wrappers only, since they cannot put the text of an `asm` statement together.
const WITHOUT_GENERIC_CALLS: [&str; 3] = ["cuda-12.4", "clang-19", "clang-20"];

fn name() -> String {
    env::var("NVGEN_TEST_COMPILER").unwrap_or(DEFAULT.into())
}

fn toolchain(path: &str) -> PathBuf {
    checkout(".toolchain").join(path)
}

/// The compiler, set up to build a program for sm_80 with warnings as errors. Clang takes CUDA 12.8 as its toolkit.
fn compiler(folder: &Path) -> Command {
    let name = name();
    let mut command;
    if name.starts_with("cuda") {
        command = Command::new(toolchain(&name).join("bin/nvcc"));
        if name == PINNED {
            command = tools::cuda("nvcc");
            command.arg("-L").arg(tools::cuda_path("lib"));
        }
        command.args(["-arch=sm_80", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]);
    } else {
        let from_conda = toolchain(&name).join("bin").join(&name);
        command = Command::new(if from_conda.exists() { from_conda } else { name.into() });
        let toolkit = toolchain(DEFAULT).join("targets/x86_64-linux");
        // Clang includes this header of cuRAND's, but needs nothing from it.
        fs::write(folder.join("curand_mtgp32_kernel.h"), "").unwrap();
        command.args(["--driver-mode=g++", "--cuda-gpu-arch=sm_80", "-O2", "-lcudart_static"]).args(WARNINGS);
        command.arg(format!("--cuda-path={}", toolkit.display())).arg("-L").arg(toolkit.join("lib"));
        command.arg("-B").arg(toolchain(DEFAULT).join("bin")).arg("-I").arg(folder);
    }
    command.arg("-std=c++17").arg("-I").arg(checkout("generated/headers")).arg("-o").arg(folder.join("program"));
    command
}

fn source(file: &str) -> PathBuf {
    checkout("tests/toolchain/wrappers/ordinary").join(file)
}

#[track_caller]
fn build_and_run(file: &str) {
    let folder = scratch(&format!("older-{file}"));
    run(compiler(&folder).arg(source(file)));
    run(&mut Command::new(folder.join("program")));
}

#[test]
fn flat_wrappers_beside_standard_headers() {
    build_and_run("standard_headers.cu");
}

#[test]
fn generic_calls_from_their_oldest_compiler_on() {
    if WITHOUT_GENERIC_CALLS.contains(&&*name()) {
        refusal(compiler(&scratch("older-generic")).arg(source("host_and_device.cu")));
    } else {
        build_and_run("host_and_device.cu");
    }
}

#[test]
fn only_a_helper_that_is_called_is_refused() {
    build_and_run("library.cu");
    let errors = refusal(compiler(&scratch("older-called")).arg("-DCALLED").arg(source("library.cu")));
    assert!(errors.lines().any(|line| line.contains("library.cu") && line.contains("sm_100")), "{errors}");
}
