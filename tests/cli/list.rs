//! `list`, `completions`, and what all commands share.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::sandbox::{DATABASE, OWN, Sandbox, TOY, assert_has};

#[test]
fn json_has_every_entry() {
    let list: Value = serde_json::from_str(&Sandbox::new().run("list --json")).unwrap();
    assert_eq!(list["format"], 1);
    let names = |key: &str| list[key].as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap());
    assert!(names("instructions").eq(DATABASE.instructions().map(|entry| &*entry.name)));
    assert!(names("builtins").eq(DATABASE.builtins().map(|entry| &*entry.name)));
    assert!(names("intrinsics").eq(DATABASE.intrinsics().map(|entry| &*entry.name)));
}

#[test]
fn json_describes_an_instruction() {
    let sandbox = Sandbox::with(&[("defs/toy.toml", &TOY.replace("Spins", r#"\"Spins\" \\"#))]);
    let list: Value = serde_json::from_str(&sandbox.run(&format!("list --json {OWN}"))).unwrap();
    let first = &list["instructions"][0];
    let values = ["name", "family", "opcode", "c", "rust", "doc"].map(|key| first[key].as_str().unwrap());
    let doc = r#""Spins" \ `value`."#;
    assert_eq!(values, ["spin_left_s32", "toy", "spin.left.s32", "ptx_spin_left_s32", "toy::spin_left_s32", doc]);
    let immediates = first["inputs"].as_array().unwrap().iter().map(|input| input.get("immediate").unwrap().clone());
    assert_eq!(Value::from_iter(immediates), json!([null, null, { "min": 0, "max": 7, "text": "0..=7" }]));

    let nothing: Value = serde_json::from_str(&sandbox.run(&format!("list --json --target sm_50 {OWN}"))).unwrap();
    assert_eq!(nothing, json!({ "format": 1, "instructions": [], "builtins": [], "intrinsics": [] }));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = Sandbox::new();
    for arguments in ["list --family atom", "show ld.global.nc.u32 --family ldg", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8(output.stderr).unwrap()), (Some(0), String::new()));
    }
}

#[test]
fn completions_know_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().run(&format!("completions {shell}"));
        ["headers", "no-default-defs", "breaking"].iter().for_each(|word| assert_has(&script, word));
    }
}
