//! Whole programs build with compilers other than the pinned ones. `scripts/test-compilers` names each in turn.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::compilers::WARNINGS;
use crate::tools::{checkout, refusal, run, scratch};

const DEFAULT: &str = "cuda-12.8";
/// These have the flat wrappers only, since they cannot put the text of an `asm` statement together.
const WITHOUT_GENERIC_CALLS: [&str; 3] = ["cuda-12.4", "clang-19", "clang-20"];

fn name() -> String {
    env::var("NVGEN_TEST_COMPILER").unwrap_or(DEFAULT.into())
}

/// The folder with the `bin` and `lib` of the CUDA toolkit. Clang takes the default one.
fn toolkit() -> PathBuf {
    let folder = checkout(".toolchain").join(if name().starts_with("cuda") { name() } else { DEFAULT.into() });
    let from_wheels = folder.join("nvidia/cu13");
    if from_wheels.exists() { from_wheels } else { folder.join("targets/x86_64-linux") }
}

/// The command that compiles a file's host and device code for sm_80 into `folder`, with warnings as errors.
fn compile(file: &str, folder: &Path) -> Command {
    let name = name();
    let mut command;
    if name.starts_with("cuda") {
        command = Command::new(toolkit().join("bin/nvcc").canonicalize().expect("run scripts/install-toolchain"));
        command.args(["-arch=sm_80", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]);
    } else {
        let from_conda = checkout(&format!(".toolchain/{name}/bin/{name}"));
        command = Command::new(if from_conda.exists() { from_conda } else { name.into() });
        // Clang includes this header of cuRAND's, but needs nothing from it.
        fs::write(folder.join("curand_mtgp32_kernel.h"), "").unwrap();
        command.args(["--cuda-gpu-arch=sm_80", "-O2"]).args(WARNINGS).arg("-I").arg(folder);
        command.arg(format!("--cuda-path={}", toolkit().display())).arg("-B").arg(toolkit().join("../../bin"));
    }
    command.args(["-std=c++17", "-c", "-I"]).arg(checkout("generated/headers"));
    command.arg(checkout("tests/toolchain/wrappers/ordinary").join(file)).arg("-o").arg(folder.join("program.o"));
    command
}

#[track_caller]
fn build_and_run(file: &str) {
    let folder = scratch(&format!("older-{file}"));
    run(&mut compile(file, &folder));
    let mut linker = Command::new("g++");
    run(linker.current_dir(&folder).arg("program.o").arg(toolkit().join("lib/libcudart_static.a")).arg("-oprogram"));
    run(&mut Command::new(folder.join("program")));
}

#[test]
fn flat_wrappers_beside_standard_headers() {
    build_and_run("standard_headers.cu");
}

#[test]
fn generic_calls_from_their_oldest_compiler_on() {
    if WITHOUT_GENERIC_CALLS.contains(&&*name()) {
        let errors = refusal(&mut compile("host_and_device.cu", &scratch("older-generic")));
        assert!(errors.lines().any(|line| line.contains(".hpp") && line.contains("error")), "{errors}");
    } else {
        build_and_run("host_and_device.cu");
    }
}

#[test]
fn only_a_helper_that_is_called_is_refused() {
    build_and_run("library.cu");
    let errors = refusal(compile("library.cu", &scratch("older-called")).arg("-DCALLED"));
    assert!(errors.lines().any(|line| line.contains("library.cu") && line.contains("sm_100")), "{errors}");
}
