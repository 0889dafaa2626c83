//! `--family`, `--target` and `--ptx` give exactly what is available.

use std::collections::BTreeSet;

use nvgen::Generator;
use nvgen::model::{Level, Status, Targets};
use pretty_assertions::assert_eq;

use crate::sandbox::{DATABASE, OWN, Sandbox, assert_has};

const NEEDS: &str = r#"
[[instruction]]
doc = "Waits."
ptx = "wait.{{ kind }};"
effects = "volatile"
rows = [
    { kind = "always" },
    { kind = "ampere", requires = "sm_80, ptx7.4" },
    { kind = "hopper", requires = "sm_90a" },
    { kind = "family", requires = "sm_100f" },
    { kind = "old", requires = "until sm_70, ptx6.4" },
]
"#;

#[test]
fn floors_suffixes_and_ceilings_select() {
    let sandbox = Sandbox::with(&[("defs/wait.toml", NEEDS)]);
    for (selection, expected) in [
        ("", "always ampere family hopper old"),
        ("--target sm_60", "always old"),
        ("--target sm_70", "always old"),
        ("--target sm_70 --ptx 6.3", "always old"),
        ("--target sm_70 --ptx 6.4", "always"),
        ("--target sm_80 --ptx 7.3", "always"),
        ("--target sm_80", "always ampere"),
        ("--target sm_90", "always ampere"),
        ("--target sm_90a", "always ampere hopper"),
        ("--target sm_100", "always ampere"),
        ("--target sm_103a", "always ampere family"),
        ("--target sm_120f", "always ampere"),
        ("--ptx 7.8", "always ampere old"),
        ("--ptx 8.0", "always ampere hopper old"),
    ] {
        let list = sandbox.run(&format!("list {OWN} {selection}"));
        let kinds: Vec<_> = list.lines().map(|line| line.split(['_', '\t']).nth(1).unwrap()).collect();
        assert_eq!(kinds.join(" "), expected, "{selection}");
    }
}

#[test]
fn a_selection_of_the_built_in_tables_is_what_that_target_has() {
    for (target, ptx) in [("sm_60", "5.0"), ("sm_90a", "8.0"), ("sm_120f", "8.8")] {
        let level = Level::new(DATABASE.catalog.architecture(target).unwrap(), ptx.parse().unwrap());
        let has = |targets: &Targets| targets.contains(&level);
        let selected = Generator::new().target(target).ptx(ptx).load().unwrap();
        let instructions = DATABASE.instructions().filter(|instruction| has(&instruction.targets));
        assert!(
            selected
                .instructions()
                .map(|instruction| &instruction.name)
                .eq(instructions.map(|instruction| &instruction.name))
        );
        let builtins = DATABASE.builtins().filter(|builtin| builtin.status == Status::Working && has(&builtin.targets));
        assert!(selected.builtins().map(|builtin| &builtin.name).eq(builtins.map(|builtin| &builtin.name)));
        assert!(selected.intrinsics().flat_map(|intrinsic| &intrinsic.uses).all(|usage| has(&usage.form.targets)));
    }
}

#[test]
fn outputs_hold_the_selected_wrappers_and_no_other() {
    let sandbox = Sandbox::with(&[("defs/wait.toml", NEEDS)]);
    sandbox.run(&format!("all {OWN} --target sm_90 --out out"));
    for output in ["headers", "rust", "docs"] {
        let text: String = sandbox.tree(&format!("out/{output}")).into_values().collect();
        let kinds = ["always", "ampere", "family", "hopper", "old"].map(|kind| text.contains(&format!("wait_{kind}")));
        assert_eq!(kinds, [true, true, false, false, false], "{output}");
    }
}

#[test]
fn other_families_are_not_even_read() {
    let list = Sandbox::with(&[("defs/broken.toml", "[[")]).run("list --defs defs --family cache,control");
    let families: BTreeSet<_> = list.lines().map(|line| line.split('\t').nth(2).unwrap()).collect();
    assert_eq!(Vec::from_iter(families), ["cache", "control"]);
}

#[test]
fn a_bad_selection_gets_suggestions() {
    let errors = Sandbox::new().refusal("list --family atmo --target sm_90b --ptx new");
    for part in ["did you mean `atom`?", "did you mean `sm_90", "write it like 7.8"] {
        assert_has(&errors, part);
    }
    assert_has(&Sandbox::new().refusal("list --target sm_90 --ptx 7.0"), "sm_90 needs PTX 7.8");
}

#[test]
fn targets_and_versions_are_taken_as_people_type_them() {
    let list =
        |target: &str, ptx: &str| Sandbox::new().run(&format!("list --family wgmma --target {target} --ptx {ptx}"));
    let expected = list("sm_90a", "8.0");
    assert_has(&expected, "wgmma_fence_sync_aligned");
    for (target, ptx) in [("SM_90A", "80"), ("90a", "ptx80"), ("compute_90a", "ptx8.0"), ("sm90a", "8")] {
        assert_eq!(list(target, ptx), expected, "{target} {ptx}");
    }
}

#[test]
fn a_named_family_that_is_left_empty_says_why() {
    let output = Sandbox::new().command("headers --family wgmma --target sm_90 --out include").output().unwrap();
    assert!(output.status.success());
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        "`wgmma` has no instruction for sm_90: its oldest needs sm_90a",
    );
}

#[test]
fn a_dash_is_standard_output() {
    let sandbox = Sandbox::with(&[("name.j2", "{{ db.families[0].name }}")]);
    assert_eq!(sandbox.run("render name.j2 --family cache --out -"), "cache");
    assert!(!sandbox.path("-").exists());
}
