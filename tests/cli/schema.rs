//! The JSON Schema describes exactly what the reader takes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pretty_assertions::assert_eq;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::sandbox::{Sandbox, TOY, checkout, tree};

static SCHEMA: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(&Sandbox::new().run("schema")).unwrap());

/// Knows only the keywords that the schema uses. A complete validator would be the largest dependency of all.
fn accepts(schema: &Value, value: &DeValue) -> bool {
    let Some(keywords) = schema.as_object() else { return schema == true };
    let entries = || value.as_table().into_iter().flatten().map(|(key, it)| (&**key.get_ref(), it.get_ref()));
    let list = |it: &Value| it.as_array().cloned().unwrap_or_else(|| vec![it.clone()]);
    keywords.iter().all(|(keyword, it)| match &**keyword {
        "$schema" | "$defs" | "title" | "description" => true,
        "$ref" => accepts(SCHEMA.pointer(&it.as_str().unwrap()[1..]).unwrap(), value),
        "anyOf" => list(it).iter().any(|schema| accepts(schema, value)),
        "type" => list(it).contains(&value.type_str().replace("table", "object").into()),
        "enum" => value.as_str().is_some_and(|text| list(it).contains(&text.into())),
        "const" => value.as_integer().is_some_and(|number| it.as_i64() == number.as_str().parse().ok()),
        "items" => value.as_array().into_iter().flatten().all(|item| accepts(it, item.get_ref())),
        "required" => !value.is_table() || list(it).iter().all(|wanted| entries().any(|(key, _)| wanted == key)),
        "properties" => entries().all(|(key, value)| it.get(key).is_none_or(|schema| accepts(schema, value))),
        "additionalProperties" => {
            entries().all(|(key, value)| schema["properties"].get(key).is_some() || accepts(it, value))
        }
        unknown => panic!("teach this test the keyword {unknown}"),
    })
}

fn accepts_file(text: &str) -> bool {
    accepts(&SCHEMA, &DeValue::Table(DeTable::parse(text).unwrap().into_inner()))
}

#[test]
fn it_accepts_every_table_and_no_slip() {
    for (name, text) in tree(&checkout("defs")).into_iter().chain(tree(&checkout("examples/own-table"))) {
        assert!(accepts_file(&text), "{name}");
    }
    assert!(accepts_file(&format!("format = 1\n{TOY}")));
    for (from, to) in [("effects", "efects"), ("\"sm_70\"", "70"), ("ptx =", "name ="), ("\"left\"", "1.5")] {
        assert!(!accepts_file(&TOY.replace(from, to)), "{to}");
    }
}

/// The reader lists a table's keys when it meets one that is like none of them.
#[test]
fn it_has_exactly_the_readers_keys() {
    let probes = [
        ("family", "toy.toml", ""),
        ("instruction", "toy.toml", "[[instruction]]"),
        ("form", "toy.toml", "[instruction.llvm]"),
        ("builtin", "toy.toml", "[instruction.builtin]"),
        ("loneIntrinsic", "toy.toml", "[[intrinsic]]"),
        ("loneBuiltin", "toy.toml", "[[builtin]]"),
        ("shared", "shared/toy.toml", ""),
        ("architecture", "shared/toy.toml", "[architectures.sm_1]"),
        ("type", "shared/toy.toml", "[types.toy]"),
        ("space", "shared/toy.toml", "[spaces.toy]"),
        ("temporary", "shared/toy.toml", "[types.toy.temporary]"),
    ];
    let definitions = SCHEMA["$defs"].as_object().unwrap();
    let closed = definitions.iter().filter(|(_, it)| it["additionalProperties"] == false).map(|(name, _)| &**name);
    assert_eq!(BTreeSet::from_iter(closed), probes.map(|probe| probe.0).into());
    for (name, file, header) in probes {
        let sandbox = Sandbox::with(&[(&format!("defs/{file}"), &format!("{header}\nzzzzzz = 0"))]);
        let error = sandbox.generator().load().unwrap_err();
        let listed = error.diagnostics().iter().find_map(|it| it.help.as_ref()?.strip_prefix("expected one of: "));
        let properties = definitions[name]["properties"].as_object().unwrap();
        let described = properties.iter().filter(|(_, it)| it["description"].is_string()).map(|(key, _)| &**key);
        assert_eq!(BTreeSet::from_iter(described), listed.unwrap().split(", ").collect(), "{name}");
    }
}
