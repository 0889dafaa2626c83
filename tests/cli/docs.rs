//! The docs say what the code does.

use std::collections::BTreeSet;
use std::fs;

use crate::sandbox::{OWN, Sandbox, assert_has, checkout, tree};
use crate::snippets::snippets;

#[test]
fn the_readme_quotes_a_table_and_what_it_becomes() {
    for (language, path) in [
        ("toml", "defs/integer.toml"),
        ("c", "generated/headers/nvptx/integer.h"),
        ("rust", "generated/rust/src/integer.rs"),
        ("llvm", "generated/tests/integer.ll"),
    ] {
        assert_has(&fs::read_to_string(checkout(path)).unwrap(), &snippets("README.md", language)[0]);
    }
}

#[test]
fn the_counts_are_fresh() {
    let read = |path: &str| fs::read_to_string(checkout(path)).unwrap();
    let reference = read("generated/docs/README.md");
    let totals: Vec<_> = reference.lines().find(|line| line.starts_with("| **All**")).unwrap().split(" | ").collect();
    let readme = read("README.md").replace(',', "");
    for (column, what) in [(1, "instructions"), (2, "of"), (4, "intrinsics"), (7, "builtins")] {
        assert_has(&readme, &format!(" {} {what}", totals[column]));
    }
    let texts = |folder: &str| tree(&checkout(folder)).into_values();
    let lines: usize = texts("defs").map(|text| text.lines().count()).sum();
    let bytes: usize = texts("generated").map(|text| text.len()).sum();
    let figures = read("docs/figures.md");
    assert_has(&figures, &format!("has {} thousand lines", (lines + 500) / 1000));
    assert_has(&figures, &format!("has {} MB", (bytes + 500_000) / 1_000_000));
}

#[test]
fn the_first_table_of_the_format_gives_six_instructions() {
    let sandbox = Sandbox::with(&[("defs/packed.toml", &snippets("docs/definitions.md", "toml")[0])]);
    let list = sandbox.run(&format!("list {OWN}"));
    let names: Vec<_> = list.lines().map(|line| line.split('\t').next().unwrap()).collect();
    assert_eq!((names.len(), names[0], names[5]), (6, "max_relu_s16x2", "min_u16x2"));
}

/// Whether `word` stands in some code span of a page.
fn mentions(page: &str, word: &str) -> bool {
    page.split('`').any(|span| span == word)
}

#[test]
fn every_key_of_the_format_is_documented() {
    fn keys(schema: &serde_json::Value, found: &mut BTreeSet<String>) {
        found.extend(schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().cloned()));
        schema
            .as_object()
            .into_iter()
            .flat_map(|named| named.values())
            .chain(schema.as_array().into_iter().flatten())
            .for_each(|inner| keys(inner, found));
    }
    let mut found = BTreeSet::new();
    keys(&serde_json::from_str(&Sandbox::new().run("schema")).unwrap(), &mut found);
    assert!(found.len() > 40);
    let page = fs::read_to_string(checkout("docs/definitions.md")).unwrap();
    found.retain(|key| !mentions(&page, key));
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn every_key_that_templates_see_is_documented() {
    let template = r#"
        {% set instruction = db.instructions | selectattr("forms") | selectattr("signature.accessed") | first %}
        {% set builtin = db.builtins | selectattr("choices") | first %}
        {% set group, form, operand = db.families[0].groups[0], instruction.forms[0], instruction.signature.accessed[0] %}
        {% set fragment, descriptor = (db.instructions | selectattr("fragments") | first).fragments[0], db.descriptors[0] %}
        {% set calls, block = db.families[0].calls, db.families[0].calls.blocks[0] %}
        {% for object in [
            db, db.families[0], db.architectures[0], db.versions[0], group, group.sections[0], group.assembly,
            group.assembly.slots[0], instruction, instruction.signature, instruction.targets, instruction.targets.floors[0], operand, operand.type, operand.space,
            db.ranges[0].immediate, form, form.call, form.call.arguments[0], db.intrinsics[0], db.intrinsics[0].uses[0],
            builtin, builtin.choices[0], fragment, fragment.grid, fragment.grid.cells[0][0][0], fragment.layout,
            db.calls, calls, calls.statements[0], block, block.slots[0], block.operands[0], block.groups[0], block.functions[0],
            descriptor, descriptor.fields[0], descriptor.fields[-1].enum, descriptor.fields[-1].enum.members[0],
        ] %}{{ object }} {% endfor %}"#;
    let printed = Sandbox::with(&[("keys.j2", template)]).run("render keys.j2 --family cp_async,tma,wgmma");
    let page = fs::read_to_string(checkout("docs/templates.md")).unwrap();
    let keys: BTreeSet<_> =
        printed.split([' ', '{']).filter_map(|word| word.strip_prefix('\'')?.strip_suffix("':")).collect();
    assert!(keys.len() > 150);
    let missing: Vec<_> = keys.into_iter().filter(|key| !mentions(&page, key)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn links_lead_somewhere() {
    let docs = tree(&checkout("docs")).into_iter().map(|(name, text)| (format!("docs/{name}"), text));
    for (page, text) in docs.chain([("README.md".into(), fs::read_to_string(checkout("README.md")).unwrap())]) {
        let prose: String = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for link in
            prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()).filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { checkout(&page) } else { checkout(&page).with_file_name(file) };
            assert!(path.exists(), "{page} links to {link}");
            let is_it =
                |heading: &str| heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-") == anchor;
            assert!(
                anchor.is_empty() || fs::read_to_string(path).unwrap().lines().any(is_it),
                "{page} links to {link}"
            );
        }
    }
}
