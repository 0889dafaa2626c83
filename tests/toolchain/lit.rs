//! The generated suite passes under lit, and its checks can fail.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::tools::{attempt, default_llvm_path, generated, llvm_path, run, scratch};

fn lit(suite: &Path) -> Command {
    let inherited = env::var_os("PATH").unwrap();
    let path =
        env::join_paths([llvm_path("bin"), default_llvm_path("bin")].into_iter().chain(env::split_paths(&inherited)))
            .unwrap();
    let mut command = Command::new(default_llvm_path("bin/lit"));
    command.env("PATH", path).args(["--succinct", "--verbose", "--no-progress-bar"]).arg(suite);
    command
}

#[test]
fn the_suite_passes() {
    let summary = run(&mut lit(&generated("tests")));
    assert!(summary.contains("Passed") && summary.contains("(100.00%)"), "{summary}");
}

#[test]
fn a_check_fails_on_a_part_of_the_opcode_and_on_swapped_operands() {
    let (suite, folder) = (generated("tests"), scratch("lit-damaged"));
    fs::copy(suite.join("lit.cfg.py"), folder.join("lit.cfg.py")).unwrap();
    let test = fs::read_to_string(suite.join("integer.ll")).unwrap();
    let damages = [
        ("CHECK: mul.hi.s32 ", "CHECK: hi.s32 "),
        ("CHECK: mul.hi.s32 ", "CHECK: mul.hi.u32 "),
        ("[[low]], [[high]], [[bits]];", "[[high]], [[low]], [[bits]];"),
    ];
    for (index, (right, wrong)) in damages.iter().enumerate() {
        assert!(test.contains(right), "{right}");
        fs::write(folder.join(format!("damaged-{index}.ll")), test.replacen(right, wrong, 1)).unwrap();
    }
    fs::write(folder.join("intact.ll"), test).unwrap();
    let (_, summary, _) = attempt(&mut lit(&folder));
    assert!(summary.contains("Passed: 1 ") && summary.contains("Failed: 3 "), "{summary}");
}
