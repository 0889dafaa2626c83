//! `nvgen verify` passes the database, and catches damage to a definition.

use std::fs;
use std::process::Command;

use itertools::Itertools as _;

use crate::sampling::{is_exhaustive, sample_each};
use crate::tools::{DATABASE, checkout, cuda_path, llvm_path, nvgen, old_ptxas_path, scratch, table_of};

/// The exit status, and all that was printed.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn verify() -> Command {
    let mut command = nvgen();
    command.arg("verify");
    command
}

fn with_tools() -> Command {
    let mut command = verify();
    command.arg("--ptxas").arg(cuda_path("bin/ptxas")).arg("--ptxas").arg(old_ptxas_path());
    command.arg("--llc").arg(llvm_path("bin/llc")).arg("--clang").arg(llvm_path("bin/clang"));
    command
}

/// A family with more common variants than this is sampled.
const SMALL_FAMILY: usize = 120;

/// The flags for runs that together try each small family whole, and a few instructions of each table of the others.
fn selections(name: &str) -> Vec<Option<String>> {
    if is_exhaustive() {
        return vec![None];
    }
    let (small, large): (Vec<_>, Vec<_>) =
        DATABASE.families.iter().partition(|family| family.instructions.len() <= SMALL_FAMILY);
    let instructions = large.iter().flat_map(|family| &family.instructions);
    let drawn = sample_each(instructions, 8, |instruction| table_of(instruction));
    let source = scratch(name).join("sample.c");
    fs::write(&source, drawn.iter().filter_map(|instruction| instruction.c_name()).join("\n")).unwrap();
    let families = small.iter().map(|family| &family.name).join(",");
    vec![Some(format!("--family={families}")), Some(format!("--used-by={}", source.display()))]
}

/// The row of totals. Its count in `column` must show that the selection was not empty.
fn totals(report: &str, column: usize) -> &str {
    let totals = report.lines().find(|line| line.starts_with("total ")).expect(report);
    assert!(totals.split_whitespace().nth(column).unwrap().parse::<usize>().unwrap() > 100, "{totals}");
    totals
}

const ACCEPTED: usize = 1;
const LLC: usize = 4;

#[test]
fn the_database_passes() {
    for selection in selections("verify-sample") {
        let (status, report) = outcome(with_tools().args(selection));
        println!("{report}");
        assert_eq!(status, 0);
        assert!(!report.contains("no ptxas") && !report.contains("objects to something else"));
        let totals = totals(&report, ACCEPTED);
        let page = fs::read_to_string(checkout("docs/verify.md")).unwrap();
        assert!(!is_exhaustive() || page.contains(totals), "docs/verify.md lacks the totals");
    }
}

/// What `scripts/test-llvm` runs, since what ptxas says does not depend on the release.
#[test]
#[ignore = "a part of `the_database_passes`"]
fn llc_and_clang_pass() {
    for selection in selections("verify-sample-llvm") {
        let mut command = verify();
        command.arg("--llc").arg(llvm_path("bin/llc")).arg("--clang").arg(llvm_path("bin/clang"));
        let (_, report) = outcome(command.args(selection));
        println!("{report}");
        totals(&report, LLC);
        assert!(!report.lines().any(|line| line.contains("error") && !line.starts_with("error: ptxas is not on PATH")));
    }
}

/// ptxas 12.8 refuses `compute_90a`, lacks the newest PTX, and differs from the manual about `fence`.
#[test]
fn an_older_ptxas_blames_only_own_tables() {
    let with_old_ptxas = || {
        let mut command = verify();
        command.arg("--ptxas").arg(checkout(".toolchain/cuda-12.8/bin/ptxas"));
        command.arg("--llc").arg(llvm_path("bin/llc")).arg("--clang").arg(llvm_path("bin/clang"));
        command
    };
    let families = if is_exhaustive() { None } else { Some("--family=cluster,control,fence") };
    let (status, report) = outcome(with_old_ptxas().args(families));
    assert_eq!(status, 0, "{report}");
    assert!(report.contains("follows a newer ptxas") && !report.contains("Unsupported gpu"), "{report}");

    let folder = scratch("verify-old-ptxas");
    fs::write(folder.join("own.toml"), SOUND.replace("sm_80", "sm_90a")).unwrap();
    let (status, report) = outcome(with_old_ptxas().arg("--no-default-defs").arg("--defs").arg(folder));
    assert!(status == 1 && report.contains("ptxas accepts it on sm_100 "), "{report}");
}

/// Its tables start on these lines.
const SOUND: &str = include_str!("fixtures/sound.toml");
const MAXIMUM: usize = 3;
const MASK: usize = 13;
const SHUFFLE: usize = 21;
const SLEEP: usize = 30;

/// Verifies the fixture with each edit made.
fn edited(name: &str, edits: &[(&str, &str)]) -> (i32, String) {
    let folder = scratch(&format!("verify-{name}"));
    let edit = |text: String, (right, wrong): &(&str, &str)| {
        assert_eq!(text.matches(right).count(), 1, "{right}");
        text.replace(right, wrong)
    };
    fs::write(folder.join("own.toml"), edits.iter().fold(SOUND.into(), edit)).unwrap();
    outcome(with_tools().arg("--no-default-defs").arg("--defs").arg(folder))
}

/// The damage must fail with `message`, at `line` and nowhere else.
#[track_caller]
fn assert_caught(name: &str, edits: &[(&str, &str)], line: usize, message: &str) {
    let (status, report) = edited(name, edits);
    assert_eq!(status, 1, "{report}");
    assert!(report.contains(message), "{report}");
    let mut errors = report.lines().filter(|line| line.contains("error: "));
    assert!(errors.all(|error| error.contains(&format!("own.toml:{line}: error: "))), "{report}");
}

#[test]
fn the_undamaged_fixture_passes() {
    let (status, report) = edited("sound", &[]);
    assert_eq!(status, 0, "{report}");
    assert!(report.contains("unconfirmed (1): ptxas is laxer than the manual on sm_70 and PTX 6.2"), "{report}");
}

#[test]
fn a_signedness_is_caught() {
    assert_caught("sign", &[("max.u32", "max.s32")], MAXIMUM, "not `redux.sync.max.s32`");
}

#[test]
fn prints_cannot_hide_a_signedness() {
    let hidden = r#"{ form = "llvm.nvvm.redux.sync.umax", prints = "redux.sync.max.u32" }"#;
    let edits = [("max.u32", "max.s32"), (r#""llvm.nvvm.redux.sync.umax""#, hidden)];
    assert_caught("prints", &edits, MAXIMUM, "llc prints `redux.sync.max.u32`, which is not `redux.sync.max.s32`");
}

#[test]
fn swapped_operands_are_caught() {
    assert_caught("swap", &[("{start}, {width}", "{width}, {start}")], MASK, "`i32 %start` where `ptx` has `width`");
}

#[test]
fn a_raised_floor_is_caught() {
    assert_caught("later-architecture", &[("sm_80", "sm_86")], MAXIMUM, "ptxas accepts it on sm_80");
    assert_caught("later-version", &[("ptx7.6", "ptx7.7")], MASK, "ptxas accepts it on sm_70 and PTX 7.6");
    assert_caught("specific", &[("sm_80", "sm_90a")], MAXIMUM, "ptxas accepts it on sm_100 ");
}

#[test]
fn a_raised_floor_of_a_form_is_caught() {
    let raised = r#"{ form = "llvm.nvvm.bmsk.wrap", requires = "sm_75" }"#;
    assert_caught("form", &[(r#""llvm.nvvm.bmsk.wrap""#, raised)], MASK, "llc selects it on sm_72");
}

#[test]
fn lax_cannot_hide_a_raised_floor() {
    assert_caught("lax", &[("ptx6.3", "ptx6.4")], SLEEP, "ptxas accepts it on sm_70 and PTX 6.3");
}

#[test]
fn lax_covers_the_architectures_beside_a_specific_one() {
    let (status, report) = edited("lax-specific", &[(r#""sm_80""#, "'sm_90a'\nlax = 'sm_80'")]);
    assert_eq!(status, 0, "{report}");
    assert!(report.contains("ptxas is laxer than the manual on sm_100 "), "{report}");
}

#[test]
fn a_lowered_floor_is_caught() {
    assert_caught("earlier-architecture", &[("sm_80", "sm_75")], MAXIMUM, "ptxas refuses it on sm_75");
    assert_caught("earlier-version", &[("ptx7.6", "ptx7.5")], MASK, "ptxas refuses it on sm_70 and PTX 7.5");
}

#[test]
fn a_wrong_ceiling_is_caught() {
    assert_caught("no-ceiling", &[(r#", "until sm_70, ptx6.4""#, "")], SHUFFLE, "ptxas refuses it on sm_121");
    assert_caught("low-ceiling", &[("ptx6.4", "ptx6.1")], SHUFFLE, "ptxas accepts it on sm_70 and PTX 6.1");
}

#[test]
fn a_misspelt_intrinsic_is_caught() {
    assert_caught("intrinsic", &[("nvvm.bmsk", "nvvm.bmask")], MASK, "unknown intrinsic 'llvm.nvvm.bmask.wrap'");
}

#[test]
fn a_misspelt_builtin_and_a_wrong_prototype_are_caught() {
    assert_caught("builtin", &[("__nvvm_redux", "__nvvm_reduce")], MAXIMUM, "it has no such builtin");
    assert_caught("prototype", &[("UiUii", "Uiii")], MAXIMUM, "conflicting types");
}

#[test]
fn text_that_stops_ptxas_hides_no_other_failure() {
    let (status, report) = edited(
        "two",
        &[("{start}, {width}", "{start},, {width}"), ("{nanoseconds};", "{nanoseconds}, 1;"), ("ptx6.3", "ptx7.6")],
    );
    assert_eq!(status, 1, "{report}");
    for line in [MASK, SLEEP] {
        let place = format!("own.toml:{line}: ");
        assert!(report.lines().any(|line| line.contains(&place) && line.contains("ptxas refuses")), "{report}");
    }
}

#[test]
fn a_missing_tool_is_no_pass() {
    let (status, report) = outcome(verify().env("PATH", scratch("verify-no-tools")).args(["--family", "barrier"]));
    assert_eq!(status, 2, "{report}");
    for tool in ["ptxas", "llc", "clang"] {
        assert!(report.contains(&format!("{tool} is not on PATH")), "{report}");
    }
    let (status, report) = outcome(verify().arg("--llc").arg(scratch("verify-no-llc").join("llc")));
    assert_eq!(status, 2, "{report}");
    assert!(report.contains("cannot run"), "{report}");
}
