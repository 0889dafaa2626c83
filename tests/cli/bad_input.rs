//! Each file under `bad/` is refused with the messages in the `.stderr` file beside it. `BLESS=1` rewrites those.

use std::fs;

use pretty_assertions::assert_eq;

use crate::sandbox::{OWN, Sandbox, TOY, assert_has, checkout, tree};

/// Puts each fixture of `folder` below `place`, beside a good family.
fn check_fixtures(folder: &str, place: &str) {
    let folder = checkout("tests/cli/bad").join(folder);
    let fixtures: Vec<_> = tree(&folder).into_iter().filter(|(name, _)| !name.ends_with(".stderr")).collect();
    assert!(!fixtures.is_empty());
    for (name, text) in fixtures {
        let sandbox =
            Sandbox::with(&[("defs/toy.toml", TOY), ("templates/_unused.j2", ""), (&format!("{place}/{name}"), &text)]);
        let errors = sandbox.refusal(&format!("all {OWN} --templates templates --out out"));
        assert!(!sandbox.path("out").exists(), "{name}");
        let expected = folder.join(&name).with_extension("stderr");
        if std::env::var_os("BLESS").is_some() {
            fs::write(&expected, &errors).unwrap();
        }
        assert_eq!(errors, fs::read_to_string(expected).unwrap(), "{name}");
    }
}

#[test]
fn bad_families() {
    check_fixtures("defs", "defs");
}

#[test]
fn bad_shared_tables() {
    check_fixtures("shared", "defs/shared");
}

#[test]
fn bad_templates() {
    check_fixtures("templates", "templates/own");
}

#[test]
fn one_run_reports_every_file() {
    let sandbox = Sandbox::with(&[("defs/a.toml", "[["), ("defs/b.toml", "dco = ''"), ("defs/C d.toml", "")]);
    let errors = sandbox.refusal(&format!("list {OWN}"));
    ["defs/a.toml:1", "defs/b.toml:1", "defs/C d.toml:1"].iter().for_each(|place| assert_has(&errors, place));
}

#[test]
fn each_failing_template_is_reported() {
    let sandbox =
        Sandbox::with(&[("defs/a.toml", ""), ("own/x/[family].j2", "{{ one }}"), ("own/x/b.j2", "{{ other }}")]);
    let error = sandbox.generator().templates(sandbox.path("own")).render(&["x"]).unwrap_err();
    let found = error.diagnostics().iter().map(|found| (&*found.message, found.variant.as_deref()));
    assert_eq!(Vec::from_iter(found), [("`one` is undefined", Some("family = 'a'")), ("`other` is undefined", None)]);
}

#[test]
fn a_character_that_looks_like_another_is_named() {
    for (odd, code) in [('\u{a0}', "space here, U+00A0"), ('“', "quote here, U+201C"), ('\u{200b}', "U+200B")] {
        let tables =
            ["doc ={odd}'x'", "doc{odd}= 'x'", "{odd}doc = 'x'", "doc = 'x'{odd}"].map(|text| ("defs/a.toml", text));
        for (path, text) in tables.into_iter().chain([("t.j2", "{{ 1 +{odd}1 }}"), ("t.j2", "{%{odd}if 1 %}")]) {
            let sandbox = Sandbox::with(&[("defs/a.toml", ""), ("t.j2", "")]);
            sandbox.write(path, &text.replace("{odd}", &odd.to_string()));
            assert_has(&sandbox.refusal(&format!("render t.j2 {OWN}")), code);
        }
    }
}

#[test]
fn missing_and_unreadable_sources_are_named() {
    let sandbox = Sandbox::with(&[("empty/notes.txt", ""), ("defs/toy.toml", "")]);
    fs::write(sandbox.path("defs/toy.toml"), b"doc = '\xff'").unwrap();
    let errors = sandbox.refusal("headers --defs nowhere --defs empty --defs defs --out out");
    for message in ["cannot read the folder nowhere", "empty holds no .toml file", "cannot read defs/toy.toml"] {
        assert_has(&errors, message);
    }
    assert_has(&sandbox.refusal("render nothing.j2"), "cannot read nothing.j2");
}
