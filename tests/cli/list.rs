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
    assert_eq!(["instructions", "builtins", "intrinsics"].map(|key| &nothing[key]), [&json!([]); 3]);
}

#[test]
fn json_has_targets_signatures_recipes_and_memory() {
    let list: Value = serde_json::from_str(&Sandbox::new().run("list --json --family atom,warp")).unwrap();
    let find =
        |key: &str, name: &str| list[key].as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap();
    let exchange = find("instructions", "atom_acq_rel_sys_exch_b32");
    let text = "atom.acq_rel.sys.exch.b32 $0, [$1], $2;";
    assert_eq!(exchange["assembly"], json!({ "text": text, "constraints": "=r,l,r,~{memory}" }));
    assert_eq!(exchange["recipe"]["inputs"][0], json!({ "operand": 0, "type": "ptr", "cast": "keep", "count": 1 }));

    let add = &find("instructions", "atom_global_add_u32")["forms"][0];
    assert_eq!(
        [&add["recipe"]["action"], &add["recipe"]["update"], &add["memory"]["data"]],
        ["atomic_rmw", "add", "i32"]
    );

    let shuffle = find("intrinsics", "llvm.nvvm.shfl.idx.f32p");
    assert_eq!([&shuffle["arguments"], &shuffle["result"]], [&json!(["float", "i32", "i32"]), &json!("{float, i1}")]);

    // Without `.sync` it ends at sm_70 with PTX 6.4.
    let targets =
        &list["target_sets"][find("builtins", "__nvvm_shfl_idx_f32")["choices"][0]["target_set"].as_str().unwrap()];
    assert_eq!(targets["ceiling"], json!({ "architecture": "sm_70", "ptx": 64 }));
    assert_eq!([&targets["ptx"]["sm_70"], &targets["ptx"]["sm_80"]], [&json!([60, 63]), &Value::Null]);
}

#[test]
fn show_prints_the_json_of_the_entries_found() {
    let sandbox = Sandbox::new();
    let json = |command: &str| serde_json::from_str::<Value>(&sandbox.run(command)).unwrap();
    let list = json("list --json --family atom,math,wgmma");
    for (spelling, counts) in [
        ("atom.relaxed.gpu.global.max.u32", [2, 0, 0, 0]),
        ("__nvvm_fma_rn_f", [1, 1, 0, 0]),
        ("__nvvm_atom_cta_max_gen_ui", [1, 1, 0, 0]),
        ("llvm.nvvm.add.rn.f", [1, 0, 1, 0]),
        ("WgmmaDescriptor", [0, 0, 0, 1]),
    ] {
        let found = json(&format!("show --json {spelling} --family atom,math,wgmma"));
        assert!(found.as_object().unwrap().keys().eq(list.as_object().unwrap().keys()));
        for (key, count) in ["instructions", "builtins", "intrinsics", "descriptors"].into_iter().zip(counts) {
            let entries = found[key].as_array().unwrap();
            assert_eq!(entries.len(), count, "{spelling}: {key}");
            // A variant with a guard may be rare, and so not in the list.
            let listed = list[key].as_array().unwrap();
            assert!(entries.first().is_none_or(|entry| listed.contains(entry)), "{spelling}: {entries:?}");
        }
        let mut named = found["instructions"].as_array().unwrap().iter().map(|entry| &entry["target_set"]);
        assert!(named.all(|key| found["target_sets"][key.as_str().unwrap()].is_object()));
    }
}

#[test]
fn json_names_the_generic_functions_that_the_crate_has() {
    let sandbox = Sandbox::new();
    let list: Value = serde_json::from_str(&sandbox.run("list --json --family warp")).unwrap();
    sandbox.run("rust --family warp --out out");
    let module = sandbox.read("out/src/generic/warp.rs");
    let has = |word: &str| module.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found| found == word);
    let instructions = list["instructions"].as_array().unwrap();
    for instruction in instructions {
        let function = instruction["generic"].as_str().map(|path| path.strip_prefix("generic::warp::").unwrap());
        assert_eq!(function.is_some_and(has), has(instruction["name"].as_str().unwrap()), "{}", instruction["name"]);
    }
    assert!(instructions.iter().any(|instruction| instruction["generic"] == "generic::warp::redux_sync_max"));
}

#[test]
fn the_schema_accepts_the_json_and_no_slip() {
    let sandbox = Sandbox::new();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:list", serde_json::from_str(&sandbox.run("schema list")).unwrap()).unwrap();
    let schema = compiler.compile("urn:list", &mut schemas).unwrap();
    let check =
        |text: &str| schemas.validate(&serde_json::from_str(text).unwrap(), schema).map_err(|error| error.to_string());
    assert_eq!(check(&sandbox.run("list --json")), Ok(()));

    let text = sandbox.run("list --json --family cp_async");
    for (from, to) in [
        (r#""keep""#, r#""kept""#),
        (r#""run":0,"#, ""),
        (r#""working""#, r#""retired""#),
        (r#""type":"i32""#, r#""type":32"#),
    ] {
        assert!(check(&text.replacen(from, to, 1)).is_err(), "{to}");
    }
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
