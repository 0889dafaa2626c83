//! A user's template gets checks put into it. They must not change what it gives.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, context};
use nvgen::{File, Generator, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::seeded;
use crate::sandbox::{Sandbox, assert_has, checkout};

fn by_nvgen(text: &str) -> Result<String> {
    let sandbox = Sandbox::with(&[("own/t.j2", text)]);
    let files = Generator::new().no_default_defs().templates(sandbox.path("")).render(&["own"])?;
    Ok(files.into_iter().map(|File { text, .. }| text).collect())
}

fn by_minijinja(text: &str) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.render_str(text, context! {})
}

const START: &str = "{% set a = [1] %}{% set b = [2, 3] %}{% set n = namespace(v=[4], k=0, s='') %}x";
const FINISH: &str = "{{ a | list }}{{ b | list }}{{ n.v | list }}{{ n.k }}{{ n.s }}";

/// Pieces of a template that follow [`START`] in any order.
const SOUND: &[&str] = &[
    "\n  ",
    " { ",
    "}} %} ' \"",
    "{# {% set a = [a] %} ' #}",
    "{% raw %}{% set a = [a] %}{{ b | map(attribute='c') }}{% endraw x %}{%- endraw -%}",
    "{{ '{% set a = [a] %}' ~ \"\\\" }}\" }}",
    "{{ {'a': {'b': 1}} }}",
    "{%- set a = [a | list, '%}'] -%}",
    "{%+ set b = b + [5] +%}",
    "{%set a=a+b%}",
    "{% set a = a + [6] if n.k else [7] %}",
    "{% set a = b %}",
    "{% set a, b = b, a %}",
    "{% set b = b[1:] | reverse %}",
    "{% set n.v = n.v\n  + [a | length] %}",
    "{% set n.v = n.v + b | list %}",
    "{% set n.v = a %}",
    "{% set n.k = n.k + n.v | length %}",
    "{% set n.k = n.k + (1) * 2 %}",
    "{% set n.s = n.s + (n.k | string) %}",
    "{% set n.s | replace('1', 'one') %}{{ n.k }}{% endset %}",
    "{% set t = (1, b | list) %}{% set t = t + (2,) %}{{ t }}",
    "{% set g = [{'k': 1}, {'k': 1}] | groupby('k') %}{{ g[0].grouper }}{{ g[0].list | length }}",
    "{% set nothing = (1 if false) %}{{ nothing }}",
    "{{ [{'k': 1}, {}] | selectattr('j') | list }}",
    "{% for i in b %}{% set a = a + [i] %}{% set n.v = n.v + [loop.index] %}{{ a | length }}{% endfor %}",
    "{% macro m(c) %}{% set n.k = n.k + 1 %}{% set c = c + [8] %}{{ c | length }}{% endmacro %}\
     {% set n.k = n.k + m(a) | int %}",
];

/// Parts of tags, most rows of which are no template.
const PARTS: &str = "{{ }} {% %} {# #} - + set a n.v = [ ] ( ) , . | ' if else endif for in endfor raw endraw endset \
                     macro endmacro map(attribute='x') lenght nope 1 é \n";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_sound_template_gives_what_minijinja_gives(pieces in vec(select(SOUND), 1..12)) {
        let text = format!("{START}{}{FINISH}", pieces.concat());
        prop_assert_eq!(by_nvgen(&text).unwrap(), by_minijinja(&text).unwrap());
    }

    #[test]
    fn a_damaged_template_fails_when_minijinja_does_and_with_its_place(
        pieces in vec(select(SOUND), 1..6),
        damage in vec((any::<prop::sample::Index>(), select(Vec::from_iter(PARTS.split(' ')))), 1..3),
    ) {
        let mut words: Vec<_> = pieces.iter().flat_map(|piece| piece.split(' ')).collect();
        for (at, part) in damage {
            *at.get_mut(&mut words) = part;
        }
        let text = format!("{START}{}{FINISH}", words.join(" "));
        match (by_nvgen(&text), by_minijinja(&text)) {
            (Ok(ours), Ok(theirs)) => prop_assert_eq!(ours, theirs),
            (Err(error), Err(_)) => prop_assert!(error.to_string().contains("t.j2:"), "{}", error),
            (ours, theirs) => prop_assert!(false, "{:?} against {:?}", ours, theirs),
        }
    }
}

#[test]
fn copies_of_the_built_in_templates_give_the_same_files() {
    let (templates, generated) = (checkout("templates"), checkout("generated"));
    let mut command = Sandbox::new().command("all --check --templates");
    crate::sandbox::exits(command.arg(templates).arg("--out").arg(generated).current_dir(checkout("")), 0);
}

#[test]
fn a_list_of_the_whole_database_can_be_gathered() {
    let text = "{% set all = namespace(names=[]) %}{% for it in db.instructions %}\
                {% set all.names = all.names + [it.name] %}{% endfor %}\
                {{ all.names == db.instructions | map(attribute='name') | list }}";
    assert_eq!(Sandbox::with(&[("t.j2", text)]).run("render t.j2"), "True");
}

#[test]
fn an_entry_prints_without_what_it_holds() {
    let printed = Sandbox::with(&[("t.j2", "{{ db }}{{ db.instructions }}")]).run("render t.j2 --family ldg");
    assert_has(&printed, "{'families': [...], ");
    assert_has(&printed, "'opcode': 'ld.global.nc.f32', ");
    assert_has(&printed, "'inputs': [...], 'signature': {...}, ");
}
