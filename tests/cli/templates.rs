//! What Jinja authors expect works on the whole database.

use pretty_assertions::assert_eq;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::sandbox::{DATABASE, Sandbox, assert_has, checkout, exits};

fn render(text: &str) -> String {
    Sandbox::with(&[("t.j2", text)]).run("render t.j2")
}

#[test]
fn a_table_of_instructions_and_architectures() {
    let table = render(
        "{% for instruction in db.instructions %}{% for sm in db.architectures %}\
         {{ 'x' if instruction.targets.floors[0].architecture.number <= sm.number else '-' }}{% endfor %}{% endfor %}",
    );
    assert_eq!(table.len(), DATABASE.instructions().count() * DATABASE.catalog.architectures.len());
}

#[test]
fn a_selection_for_each_set_of_targets() {
    let counts = render(
        "{% for set in db.target_sets %}\
         {{ db.instructions | selectattr('targets.key', 'eq', set.key) | list | length }} {% endfor %}",
    );
    let total: usize = counts.split_whitespace().map(|count| count.parse::<usize>().unwrap()).sum();
    assert_eq!(total, DATABASE.instructions().count());
}

#[test]
fn the_whole_database_can_be_gathered() {
    let map = "{% set all = namespace(by_name={}) %}{% for entry in db.intrinsics %}\
               {% set all.by_name = dict(all.by_name, **{entry.name: entry}) %}{% endfor %}{{ all.by_name | length }}";
    assert_eq!(render(map), DATABASE.intrinsics().count().to_string());
    let list = "{% set all = namespace(names=[]) %}{% for entry in db.instructions %}\
                {% set all.names = all.names + [entry.name] %}{% endfor %}{{ all.names | length }}";
    assert_eq!(render(list), DATABASE.instructions().count().to_string());
}

#[test]
fn entries_become_json() {
    let json: Value = serde_json::from_str(&render("{{ db.instructions[:50] | tojson }}")).unwrap();
    assert_eq!(json[7]["signature"]["named"], *DATABASE.instructions().nth(7).unwrap().signature.named);
}

#[test]
fn the_whole_database_becomes_json() {
    #[derive(serde::Deserialize)]
    struct Db {
        instructions: Vec<IgnoredAny>,
        builtins: Vec<IgnoredAny>,
    }
    let db: Db = serde_json::from_str(&render("{{ db | tojson }}")).unwrap();
    assert_eq!(db.instructions.len(), DATABASE.instructions().count());
    assert_eq!(db.builtins.len(), DATABASE.builtins().count());
}

#[test]
fn a_derived_key_is_not_listed_but_can_be_read_and_is_suggested() {
    let text = "{% set signature = db.instructions[0].signature %}\
                {{ signature | select('eq', 'assembly') | list | length }} {{ signature.assembly.text }}";
    let sandbox = Sandbox::with(&[("t.j2", text), ("slip.j2", "{{ db.instructions[0].signature.asembly }}")]);
    assert_eq!(sandbox.run("render t.j2 --family ldg"), "0 <opcode> <0>, [<1>];");
    assert_has(&sandbox.refusal("render slip.j2 --family ldg"), "`assembly`");
}

#[test]
fn loop_controls_and_python_methods_work() {
    let text = "{% for word in 'a.b.c'.split('.') %}{{ loop.previtem | default('') }}{{ word }} \
                {% if word == 'b' %}{% break %}{% endif %}{% endfor %}\
                {% for key, value in db.versions[0].items() %}{{ key }}={{ value }} {% endfor %}";
    assert_eq!(render(text), "a ab text=3.2 number=32 ");
}

#[test]
fn an_include_may_lie_beside_the_rendered_file() {
    let sandbox = Sandbox::with(&[
        ("own/t.j2", "{% include 'parts/a.j2' %}"),
        ("own/parts/a.j2", "{{ db.families[0].name }}"),
        ("own/up.j2", "{% include '../secret.j2' %}"),
        ("secret.j2", ""),
    ]);
    assert_eq!(sandbox.run("render own/t.j2 --family ldg"), "ldg");
    assert_has(&sandbox.refusal("render own/up.j2 --family ldg"), "unknown template");
    sandbox.write("own/parts/a.j2", "\n{{ db.famlies }}");
    assert_has(&sandbox.refusal("render own/t.j2 --family ldg"), "own/parts/a.j2:2");
}

#[test]
fn copies_of_the_built_in_templates_give_the_same_files() {
    let sandbox = Sandbox::new();
    sandbox.run("all --family ldg,mma --out out");
    exits(sandbox.command("all --family ldg,mma --out out --check --templates").arg(checkout("templates")), 0);
}

#[test]
fn an_entry_prints_without_what_it_holds() {
    let printed = Sandbox::with(&[("t.j2", "{{ db }}{{ db.instructions }}")]).run("render t.j2 --family ldg");
    assert_has(&printed, "{'families': [...], ");
    assert_has(&printed, "'opcode': 'ld.global.nc.f32', ");
    assert_has(&printed, "'inputs': [...], 'signature': {...}, ");
}
