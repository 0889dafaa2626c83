//! Seeded property tests of expansion and of the small parsers.

use std::collections::BTreeSet;

use nvgen::model::{Level, Version};
use nvgen::{Database, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;

use crate::sandbox::{DATABASE, Sandbox, TOY};

const VALUES: [&str; 4] = ["", "p", "q", "r"];

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn load(text: &str) -> Result<Database> {
    Sandbox::with(&[("defs/toy.toml", text)]).generator().load()
}

fn values() -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(VALUES.to_vec(), 1..=4).prop_shuffle()
}

/// An operand as definitions write it, with nothing left to defaults.
fn operand() -> impl Strategy<Value = String> {
    let ty = || select(&["u8", "s32", "f64", "f16x2", "b128", "pred"][..]);
    let elements = || (ty(), 1..=256).prop_map(|(ty, n)| if n == 1 { ty.into() } else { format!("[{ty}; {n}]") });
    let pointer = (select(&["const", "mut"][..]), select(&["generic", "shared::cluster"][..]), elements(), 0..12);
    prop_oneof![
        elements(),
        elements().prop_map(|element| format!("&mut {element}")),
        pointer.prop_map(|(access, space, element, power)| format!("*{access} {space} {element} align {}", 1 << power)),
        (-99..99, 0..99, 2..9).prop_map(|(min, span, step)| format!("const s32 in {min}..={} step {step}", min + span)),
        (-99..99, 1..99).prop_map(|(first, gap)| format!("const s64 in {first} | {}", first + gap)),
    ]
}

/// A piece of one of the small languages, or something that trips parsers up.
fn token() -> impl Strategy<Value = &'static str> {
    const TOKENS: &str = "{{~}}~{~}~[~]~(~)~;~:~,~.~|~ ~ if ~ in ~ or ~..=~ step ~ align ~ as ~->~*mut ~const ~until ~ptx~sm_90a~\
        ty~way~value~u8~void~0~-1~256~99999999999999999999~'~\\\\~é~\\n~\\u0000~?~%~types[~*~/0";
    select(TOKENS.split('~').collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_table_is_the_product_of_its_axes_less_its_exclusions(
        (a, b, c) in (values(), values(), values()),
        (out_a, out_b) in any::<(Index, Index)>(),
    ) {
        let (out_a, out_b) = (out_a.get(&a), out_b.get(&b));
        let loaded = load(&format!(
            "[[instruction]]\ndoc = 'x'\nptx = 'op.{{{{ a }}}}.x.{{{{ b }}}}.y.{{{{ c }}}};'\neffects = 'volatile'\n\
             axes = {{ a = {a:?}, b = {b:?} }}\nrows = [{}]\nexclude = {{ a = {out_a:?}, b = {out_b:?} }}\nwhen = 'a != c'",
            c.iter().map(|value| format!("{{ c = {value:?} }},")).collect::<String>(),
        ));
        let mut expected = BTreeSet::new();
        for (a, b) in a.iter().flat_map(|a| b.iter().map(move |b| (a, b))).filter(|pair| *pair != (out_a, out_b)) {
            for c in c.iter().filter(|c| a != *c) {
                expected.insert(["op", a, "x", b, "y", c].into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("."));
            }
        }
        match loaded {
            Ok(database) => prop_assert_eq!(BTreeSet::from_iter(database.instructions().map(|instruction| instruction.opcode.to_string())), expected),
            Err(error) => prop_assert!(expected.is_empty() && error.to_string().contains("no variant"), "{}", error),
        }
    }

    #[test]
    fn an_operand_prints_as_it_was_written(operand in operand()) {
        let operand = format!("x: {operand}");
        let database = load(&format!("[[instruction]]\ndoc = 'x'\nptx = 'op {{x}};'\neffects = 'volatile'\ninputs = '{operand}'"));
        prop_assert_eq!(database.unwrap().instruction("op").unwrap().signature.inputs[0].to_string(), operand);
    }

    #[test]
    fn targets_are_those_that_meet_every_requirement(needs in vec(vec(any::<(Index, Index)>(), 1..4), 1..4)) {
        let catalog = &DATABASE.catalog;
        let level = |(a, v): &(Index, Index)| Level::new(a.get(&catalog.architectures), *v.get(&catalog.versions));
        let needs: Vec<Vec<Level>> = needs.iter().map(|need| need.iter().map(level).collect()).collect();
        let spell = |need: &Vec<Level>| need.iter().map(|floor| format!("{}, ptx{}", floor.architecture.name, floor.ptx)).collect::<Vec<_>>().join(" or ");
        let loaded = load(&TOY.replace("\"sm_70\"", &format!("{:?}", needs.iter().map(spell).collect::<Vec<_>>())));
        let targets = loaded.ok().map(|database| database.families[0].instructions[0].targets.clone());
        for architecture in &catalog.architectures {
            for &ptx in catalog.versions.iter().filter(|&&ptx| ptx >= architecture.ptx) {
                let level = Level::new(architecture, ptx);
                let meets_all = needs.iter().all(|need| need.iter().any(|floor| level.provides(floor)));
                prop_assert_eq!(targets.as_ref().is_some_and(|targets| targets.contains(&level)), meets_all, "{}", level);
            }
        }
    }

    #[test]
    fn an_empty_hole_never_joins_words(first in "([a-z]{1,3} )?", second in "( [a-z]{1,3})?") {
        let database = load(&TOY.replace("Spins `value`.", &format!("Spins {{{{ '{first}' }}}}{{{{ 'tops' }}}}{{{{ '{second}' }}}} {{{{ '' }}}}.")));
        prop_assert_eq!(&*database.unwrap().families[0].instructions[0].doc, format!("Spins {first}tops{second}."));
    }

    #[test]
    fn a_version_prints_as_it_was_written(text in "[0-9.+]{0,5}") {
        if let Ok(version) = text.parse::<Version>() {
            prop_assert_eq!(version.to_string().parse::<f32>(), text.parse::<f32>());
        }
    }

    #[test]
    fn a_damaged_table_renders_or_gets_an_error_with_its_place(edits in vec((any::<Index>(), 0..4_usize, token()), 1..4)) {
        let mut text: Vec<String> = TOY.chars().map(String::from).collect();
        for (at, length, token) in edits {
            let at = at.index(text.len() - length);
            text.splice(at..at + length, [token.into()]);
        }
        // With templates of the user's, what is left of a bad table is rendered too.
        let sandbox = Sandbox::with(&[("defs/toy.toml", &text.concat()), ("templates/_unused.j2", "")]);
        if let Err(error) = sandbox.generator().templates(sandbox.path("templates")).render(&["headers", "rust", "tables", "tests"]) {
            prop_assert!(error.diagnostics().iter().all(|diagnostic| diagnostic.location.as_ref().is_some_and(|at| at.file().ends_with("toy.toml"))), "{}", error);
            prop_assert!(error.to_string().contains("toy.toml:"));
        }
    }
}
