//! The syntax lines as data for the page's matcher. `templates/docs/page/_syntax.js.j2` describes it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use minijinja::{Value, context};

use crate::database::Database;
use crate::model::{Fact, FactKind, Line, Spelling, Text};
use crate::names::{self, PREDICATE};
use crate::render::object::{ToValue, distinct, list};

/// The operands that are predicates or vectors, by their names.
type Kinds = BTreeMap<Text, Written>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Written {
    Predicate,
    Vector(usize),
}

/// A spelling, or with no text what all variants of a line have.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Modifiers {
    text: Text,
    needs: Text,
    kinds: Kinds,
}

/// A line without its operands.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Opcodes {
    base: Modifiers,
    positions: Vec<BTreeSet<Modifiers>>,
}

/// The rest of a line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OperandList {
    suffix: String,
    name: Option<String>,
    operands: String,
    inputs: Vec<Text>,
    written: Vec<Text>,
    immediates: BTreeMap<Text, String>,
    adds_to_statement: bool,
    has_wrappers: bool,
}

pub fn syntax(database: &Database) -> Value {
    let lines = database.isa().lines().iter().filter(|line| database.family(&line.family).is_some()).collect_vec();
    let mut by_list: BTreeMap<_, BTreeSet<Opcodes>> = BTreeMap::new();
    for &line in &lines {
        by_list.entry((&line.family, &line.head, OperandList::of(line))).or_default().insert(Opcodes::of(line));
    }
    // Many operand lists go with just the same opcodes, such as those with and without a guard.
    let mut blocks: BTreeMap<_, Vec<OperandList>> = BTreeMap::new();
    for ((family, head, operands), opcodes) in by_list {
        blocks.entry((family, head, merged(opcodes))).or_default().push(operands);
    }
    let blocks = blocks.iter().sorted_by_key(|((family, head, _), lists)| (family, head, *lists));
    let blocks = blocks.map(|((family, head, opcodes), lists)| {
        context! { family => family.to_value(), head => head.to_value(), lists => list(lists), lines => list(opcodes) }
    });

    let spellings = || lines.iter().flat_map(|line| &line.positions).flat_map(|position| &position.spellings);
    let words = spellings().flat_map(Spelling::modifiers).chain(lines.iter().map(|line| &*line.mnemonic));
    let respelt = distinct(words, |word| *word).map(|word| (word, names::in_cpp(word)));
    let respelt = respelt.filter(|(word, name)| word != name && word.parse::<u32>().is_err());
    let of_lines = lines.iter().map(|line| &line.targets).chain(spellings().flat_map(|spelling| &spelling.targets));
    let sets = of_lines.chain(database.instructions().map(|instruction| &instruction.targets));
    let sets = distinct(sets, |targets| &targets.key).map(|targets| {
        let first_versions = database.catalog.architectures.iter().map(|architecture| targets.first_on(architecture));
        let versions = list(first_versions.map(|level| level.map_or(0, |level| level.ptx.0)));
        list([targets.to_value(), versions])
    });
    let registers = lines.iter().filter_map(|line| Some((line.special_register()?, OperandList::of(line).name?)));
    // Of two instructions that read one register, the one whose name has no further ending stands for it.
    let registers = distinct(registers.sorted(), |(register, _)| *register);
    let words = &database.words;
    context! {
        blocks => list(blocks),
        ordered => list([&words.types, &words.spaces, &words.layouts].map(|kind| list(kind.iter().unique()))),
        compounds => list(words.compounds.iter().unique()),
        optional_braces => list(words.optional_braces.iter().unique()),
        respelt => list(respelt.map(|(word, name)| list([word, &name]))),
        special_registers => list(registers.map(|(register, name)| list([&**register, &name]))),
        target_sets => list(sets),
    }
}

/// Joins lines that differ at one position only, for as long as there are such.
fn merged(mut lines: BTreeSet<Opcodes>) -> BTreeSet<Opcodes> {
    let count = lines.len();
    for index in (0..lines.iter().map(|line| line.positions.len()).max().unwrap_or(0)).rev() {
        let mut alike: BTreeMap<Opcodes, BTreeSet<Modifiers>> = BTreeMap::new();
        for mut line in lines {
            let own = line.positions.get_mut(index).map(std::mem::take).unwrap_or_default();
            alike.entry(line).or_default().extend(own);
        }
        let joined = alike.into_iter().map(|(mut line, all)| {
            if let Some(position) = line.positions.get_mut(index) {
                *position = all;
            }
            line
        });
        lines = joined.collect();
    }
    if lines.len() < count { merged(lines) } else { lines }
}

impl Opcodes {
    fn of(line: &Line) -> Self {
        let in_opcode = line.positions.iter().enumerate().filter(|(_, position)| !position.is_suffix);
        let positions = in_opcode.map(|(index, position)| {
            let modifiers = position.spellings.iter().map(|spelling| Modifiers {
                text: spelling.text.clone(),
                needs: spelling.targets.as_ref().map(|targets| targets.key.clone()).unwrap_or_default(),
                kinds: kinds(line, |fact, kind| {
                    (*fact == Fact::Chosen(index))
                        .then(|| spelling.value.as_deref().unwrap_or(kind.implied_by(&spelling.text)))
                }),
            });
            modifiers.collect()
        });
        let kinds = kinds(line, |fact, _| if let Fact::Fixed(value) = fact { Some(value) } else { None });
        Self {
            base: Modifiers { needs: line.targets.key.clone(), kinds, ..Modifiers::default() },
            positions: positions.collect(),
        }
    }
}

/// The kinds that follow from the facts for which `value` gives one.
fn kinds<'a>(line: &'a Line, value: impl Fn(&'a Fact, FactKind) -> Option<&'a str>) -> Kinds {
    let in_registers =
        line.signatures[0].operands().zip(&line.operands).filter(|(operand, _)| operand.pointer().is_none());
    let kinds = in_registers.filter_map(|(operand, facts)| {
        let fact = |kind: FactKind| value(&facts[kind as usize], kind);
        let length = fact(FactKind::Length).and_then(|length| length.parse().ok());
        let vector =
            length.filter(|&length| length > 1 || (operand.braced && operand.length == 1)).map(Written::Vector);
        Some((
            operand.name.clone(),
            vector.or((fact(FactKind::Type) == Some(PREDICATE)).then_some(Written::Predicate))?,
        ))
    });
    kinds.collect()
}

/// The page's names for a register that a wrapper declares itself: as the first operand, and as any other.
const TEMPORARIES: [&str; 2] = ["destination", "source"];

impl OperandList {
    fn of(line: &Line) -> Self {
        let signature = &line.signatures[0];
        let suffixes = line.positions.iter().filter(|position| position.is_suffix);
        let suffix = suffixes.map(|position| names::of_opcode(&position.spellings[0].text, None)).join("");
        let shapes = line.shapes.iter().enumerate();
        let operands =
            shapes.map(|(place, shape)| line.spelt_with(shape, "$", Some(TEMPORARIES[place.min(1)]))).join(", ");
        let written = signature.results().map(|operand| operand.name.clone());
        let own = operands.contains(&format!("${}", TEMPORARIES[0])).then(|| TEMPORARIES[0].into());
        let allowed = signature.literals().map(|literal| (literal.name.clone(), literal.allowed.iter().join("")));
        Self {
            name: (line.head != line.mnemonic).then(|| format!("{}{suffix}", line.mnemonic)),
            suffix,
            inputs: signature.inputs.iter().map(|input| input.name.clone()).collect(),
            written: written.chain(own).collect(),
            immediates: allowed.collect(),
            operands,
            adds_to_statement: line.adds_to_statement(),
            has_wrappers: line.has_wrappers,
        }
    }
}

fn kinds_value(kinds: &Kinds) -> Value {
    let value = |kind: &Written| {
        if let Written::Vector(length) = kind { Value::from(*length) } else { PREDICATE.into() }
    };
    Value::from(kinds.iter().map(|(name, kind)| (name.to_string(), value(kind))).collect::<BTreeMap<_, _>>())
}

impl ToValue for Modifiers {
    fn to_value(&self) -> Value {
        match (self.needs.is_empty(), self.kinds.is_empty()) {
            (true, true) => self.text.to_value(),
            (false, true) => list([&self.text, &self.needs]),
            _ => list([self.text.to_value(), self.needs.to_value(), kinds_value(&self.kinds)]),
        }
    }
}

impl ToValue for Opcodes {
    fn to_value(&self) -> Value {
        let positions =
            self.positions.iter().filter(|position| position.iter().any(|one| *one != Modifiers::default()));
        list([self.base.needs.to_value(), kinds_value(&self.base.kinds)].into_iter().chain(positions.map(list)))
    }
}

impl ToValue for OperandList {
    fn to_value(&self) -> Value {
        let immediates = self.immediates.iter().map(|(name, allowed)| (name.to_string(), Value::from(allowed)));
        let keys = [
            ("operands", self.operands.to_value()),
            ("inputs", self.inputs.to_value()),
            ("written", self.written.to_value()),
            ("immediates", Value::from(immediates.collect::<BTreeMap<_, _>>())),
            self.name.as_ref().map_or(("suffix", self.suffix.to_value()), |name| ("name", name.to_value())),
            ("addsToStatement", self.adds_to_statement.into()),
            ("hasNoWrapper", (!self.has_wrappers).into()),
        ];
        Value::from(keys.into_iter().filter(|(_, value)| value.is_true()).collect::<BTreeMap<_, _>>())
    }
}
