//! `--llvm`, and what `show` and `diff` say of the releases.

use nvgen::Generator;
use nvgen::model::Status;

use crate::sandbox::{OWN, Sandbox, assert_has};
use crate::snippets::snippets;

/// The table of the format's page that has forms for several releases.
fn magnitude() -> String {
    snippets("docs/definitions.md", "toml").into_iter().find(|table| table.contains("releases")).unwrap()
}

#[test]
fn a_form_that_ends_is_retired_in_favour_of_the_next() {
    let sandbox = Sandbox::with(&[("defs/magnitude.toml", &magnitude())]);
    let intrinsics = |release: u32| {
        let list = sandbox.run(&format!("list --llvm {release} {OWN}"));
        list.lines().filter(|line| line.starts_with("llvm.")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(intrinsics(20), "llvm.nvvm.fabs.f\tintrinsic\tmagnitude\tworking");
    assert_eq!(
        intrinsics(21),
        "llvm.nvvm.fabs\tintrinsic\tmagnitude\tworking\nllvm.nvvm.fabs.f\tintrinsic\tmagnitude\tretired"
    );
    let show = |arguments: &str| sandbox.run(&format!("show {arguments} {OWN}"));
    assert_has(&show("llvm.nvvm.fabs.f"), "retired\n  releases   19, 20\n  use        llvm.nvvm.fabs.f32\n");
    assert_has(&show("llvm.nvvm.fabs.f --llvm 19"), "working\n  releases   19, 20\n  later use  llvm.nvvm.fabs.f32\n");
    assert_has(&show("llvm.nvvm.fabs --llvm 19"), "LLVM 19 does not have this name. In LLVM 21:\n");
    assert_has(&show("abs_f16 --llvm 19"), "LLVM       inline assembly\n");
}

#[test]
fn every_dropped_intrinsic_has_a_replacement() {
    let [old, default, next] = [19, 22, 23].map(|release| Generator::new().llvm(release).load().unwrap());
    for (before, after, count) in [(&old, &default, 44), (&default, &next, 31)] {
        let declared = before.intrinsics().filter(|intrinsic| !matches!(intrinsic.status, Status::Retired(_)));
        let later: Vec<_> = declared.map(|intrinsic| after.intrinsic(&intrinsic.name).unwrap()).collect();
        assert_eq!(later.iter().filter(|intrinsic| matches!(intrinsic.status, Status::Retired(_))).count(), count);
    }
    // One release alone knows which others have a name.
    for intrinsic in default.intrinsics() {
        for (release, other) in [(19, &old), (23, &next)] {
            let declared = other.intrinsic(&intrinsic.name).filter(|found| !matches!(found.status, Status::Retired(_)));
            assert_eq!(intrinsic.releases.contains(release), declared.is_some(), "{}", intrinsic.name);
        }
    }
}

#[test]
fn diff_says_what_an_upgrade_breaks() {
    let sandbox = Sandbox::new();
    let report = sandbox.difference("diff llvm:19 llvm:22 --family mov,cluster,ldg --deny breaking");
    assert_has(&report, "removed (breaking): 4 builtins in mov (__nvvm_bitcast_d2ll, ");
    assert_has(&report, "working => retired: use load invariant");
    assert_has(&report, "signature (breaking): 1 intrinsic in cluster (llvm.nvvm.mapa.shared.cluster)");
    assert_has(&report, "lowering (breaking): 1 type, 1 space in shared (tmem, shared::cluster)");
    assert_eq!(sandbox.run("diff llvm:22 --family mov"), "No change in meaning.\n");

    let json = sandbox.run("diff llvm:20 llvm:19 --family warp --format json");
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(report["changes"][0]["aspect"], "removed");
    assert_eq!(report["changes"][0]["entries"][0]["name"], "llvm.nvvm.elect.sync");
    assert_has(&sandbox.refusal("diff llvm:19 HEAD"), "a release can be compared only with a release");
}

#[test]
fn outputs_name_their_release() {
    let sandbox = Sandbox::new();
    sandbox.run("tables --llvm 19 --family cluster --out old");
    assert_has(&sandbox.read("old/NVPTXTables.h"), "run `nvgen tables --llvm 19`");
    let list: serde_json::Value = serde_json::from_str(&sandbox.run("list --json --llvm 19 --family cluster")).unwrap();
    assert_eq!(list["llvm"], 19);
    assert!(!list.to_string().contains("addrspace(7)"));
}

#[test]
fn bad_releases_are_refused() {
    assert_has(&Sandbox::new().refusal("list --llvm 18"), "the releases are: 19, 20, 21, 22, 23");
    for (range, complaint) in
        [("12..", "unknown LLVM release `12`"), ("19..21", "is no range of releases"), ("22..=20", "is no range")]
    {
        let sandbox = Sandbox::with(&[("defs/magnitude.toml", &magnitude().replace("21..", range))]);
        let error = sandbox.refusal(&format!("list {OWN}"));
        assert_has(&error, complaint);
        assert_has(&error, "magnitude.toml:8");
    }
    let ended = "[[intrinsic]]\nname = \"llvm.nvvm.old\"\ndoc = \"Ends.\"\nreleases = \"19\"\n";
    let error = Sandbox::with(&[("defs/old.toml", ended)]).refusal(&format!("list {OWN}"));
    assert_has(&error, "LLVM 20 drops this intrinsic, so it needs `replacement`");
}
