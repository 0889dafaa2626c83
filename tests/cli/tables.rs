//! The lowering tables as text, and the data behind them. `tests/toolchain/lowering` compiles them.

use std::collections::BTreeSet;
use std::fs;

use nvgen::Generator;
use similar::{ChangeTag, TextDiff};

use crate::sandbox::{Sandbox, checkout, tree};

#[test]
fn a_new_architecture_and_ptx_version_change_a_few_lines() {
    let sandbox = Sandbox::new();
    for (path, text) in tree(&checkout("defs")) {
        let more = "[architectures]\nsm_200 = { ptx = '20.0' }\nsm_200a = { ptx = '20.0' }\nsm_109f = { ptx = '20.0' }";
        let text = match &*path {
            "shared/targets.toml" => text.replace("[architectures]", more).replacen("ptx = [", "ptx = ['20.0',", 1),
            _ => text,
        };
        sandbox.write(&format!("defs/{path}"), &text);
    }
    let [old, new] = [Generator::new(), sandbox.generator()].map(|generator| generator.render(&["tables"]).unwrap());
    let added = old.iter().zip(&new).filter(|(old, new)| old != new).flat_map(|(old, new)| {
        let diff = TextDiff::from_lines(&old.text, &new.text);
        let changes = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Insert);
        changes.map(|change| change.to_string()).collect::<Vec<_>>()
    });
    let added: String = added.collect();
    assert!(added.contains("sm_200a") && added.len() < 5000, "{added}");
}

#[test]
fn every_key_of_the_tables_and_of_the_ir_modules_is_documented() {
    let template = r#"
        {% set tables, module = db.tables, db.families[0].ir_modules[0] %}
        {% set function, prototype = module.functions | selectattr("inputs") | first, tables.builtins[0].type %}
        {% set intrinsic = tables.selections | selectattr("instructions") | first %}
        {% for object in [
            tables, tables.layout[0], tables.layout[0].value, tables.convention[0].value, tables.choices[0].value[0],
            tables.memory[0].value[0], intrinsic, intrinsic.instructions[0], tables.features[0],
            tables.features[0].pieces[0], tables.architecture_lists[0], tables.enums, tables.enums.Rule[0],
            tables.effects[0], prototype, prototype.result, module, function, function.tests[0], function.inputs[0],
            function.pieces[0], tables.instructions[0], tables.instructions[0].signatures[0],
        ] %}{{ object | join(" ") }} {% endfor %}"#;
    let printed = Sandbox::with(&[("keys.j2", template)]).run("render keys.j2 --family cp_async");
    assert!(printed.split_whitespace().count() > 90);
    let [page, schema] =
        ["docs/templates.md", "templates/tables/_schema.j2"].map(|path| fs::read_to_string(checkout(path)).unwrap());
    let is_documented =
        |key: &&str| page.contains(&format!("`{key}`")) || schema.contains(&format!(r#""name": "{key}""#));
    let missing: BTreeSet<_> = printed.split_whitespace().filter(|key| !is_documented(key)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
