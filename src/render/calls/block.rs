//! The syntax and the functions of a block, with a name for each part.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools as _;
use minijinja::{Value, context};

use super::doc;
use super::form::{CallForm, CallFunction, CallOperand, Passing};
use super::missing::Required;
use super::naming::{identifier, named};
use super::row::{Choice, ModifierSlot, Row};
use super::split::Block;
use super::statement::Frame;
use crate::model::{Allowed, Fact, Line, Text, Words};
use crate::names;
use crate::render::object::{ToValue as _, list};

fn slot_words(slot: &ModifierSlot) -> Vec<&str> {
    let mut words = slot.words().map(|word| &**word).collect_vec();
    if words.len() > 3 {
        words.splice(1..words.len() - 1, ["to"]);
    }
    words.extend(slot.choices[0].words.is_empty().then_some(if words.is_empty() { "none" } else { "or_none" }));
    words
}

fn operand_words(operand: &CallOperand) -> Vec<&str> {
    let fixed = operand.facts.iter().filter_map(|fact| match fact {
        Fact::Fixed(text) if !["1", "void"].contains(&&**text) => Some(&**text),
        _ => None,
    });
    [operand.role.into(), &*operand.name].into_iter().chain(fixed).collect()
}

fn function_words(function: &CallFunction) -> Vec<&str> {
    ["with"].into_iter().chain(function.parameters.iter().map(|(name, _)| &**name)).collect()
}

fn choice_value(choice: &Choice) -> Value {
    let [ty, length, window] = choice.facts.each_ref().map(|fact| fact.to_value());
    context! { text => choice.words.concat(), need => choice.need.to_value(), type => ty, length, window }
}

fn operand_value((operand, id): (&&CallOperand, &String)) -> Value {
    let [ty, length, window] = operand.facts.each_ref().map(|fact| match fact {
        Fact::Fixed(text) => text.to_value(),
        Fact::Chosen(ordinal) => ordinal.to_value(),
    });
    let (is_range, values) = match &operand.allowed {
        Some(Allowed::Range { min, max, step }) => (true, vec![*min, *max, *step]),
        Some(Allowed::List(values)) => (false, values.clone()),
        None => (false, Vec::new()),
    };
    let (name, role) = (operand.name.clone(), <&str>::from(operand.role));
    context! { id => id.clone(), name, role, type => ty, length, window, packs => operand.packs, is_range, values }
}

fn function_value(function: &CallFunction, id: &str, lines: &[&Line]) -> Value {
    let parameter =
        |(name, passing): &(Text, Passing)| context! { name => name.clone(), passing => <&str>::from(passing) };
    let docs = lines.iter().flat_map(|line| &line.docs).map(|doc| &**doc).sorted().dedup().collect_vec();
    let signatures = || lines.iter().map(|line| &line.signatures[0]);
    let immediates = signatures().map(|signature| signature.literals().map(|literal| &literal.name).join("`, `"));
    context! {
        id,
        parameters => list(function.parameters.iter().map(parameter)),
        results => function.results.to_value(),
        doc => doc::summary(&docs),
        safety => signatures().filter_map(|signature| signature.safety.clone()).min().to_value(),
        immediates => list(immediates.filter(|names| !names.is_empty()).sorted().dedup()),
    }
}

/// One function serves the forms that have its parameters, and either its several results or a single one.
fn share_functions(forms: &mut [(CallForm, Row, &Line)]) {
    let functions = forms.iter().map(|(form, ..)| form.function.clone());
    let with_results = functions.filter(|function| !function.results.is_empty()).sorted().collect_vec();
    for (CallForm { function, .. }, ..) in forms.iter_mut().filter(|(form, ..)| form.function.results.is_empty()) {
        if let Some(wider) = with_results.iter().find(|wider| wider.parameters == function.parameters) {
            function.clone_from(wider);
        }
    }
}

/// The syntax lines of a block as C++ takes them.
pub struct Syntax<'a> {
    block: &'a Block<'a>,
    /// The forms that go with each list of rows.
    groups: BTreeMap<Vec<Row>, Vec<CallForm>>,
    lines_by_function: HashMap<CallFunction, Vec<&'a Line>>,
}

impl<'a> Syntax<'a> {
    pub fn new(block: &'a Block<'a>, words: &Words) -> Self {
        let mut all = Vec::new();
        for &line in &block.lines {
            let row = Row::new(line, words);
            all.extend(CallForm::all(line, &row, words).into_iter().map(|form| (form, row.clone(), line)));
        }
        share_functions(&mut all);
        let lines_by_function = all.iter().map(|(form, _, line)| (form.function.clone(), *line)).into_group_map();
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (form, rows) in BTreeMap::from_iter(all.into_iter().map(|(form, row, _)| (form, row)).into_group_map()) {
            groups.entry(Row::finished(rows)).or_default().push(form);
        }
        Self { block, groups, lines_by_function }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.groups.keys().flatten()
    }
}

/// A block as `templates/headers/nvptx/[family].hpp.j2` reads it. `frames` has the names of its family's statements.
pub fn to_value(syntax: &Syntax, required: &Required, frames: &BTreeMap<&Frame, String>, words: &Words) -> Value {
    let Syntax { block, groups, lines_by_function } = syntax;
    let mnemonic = &block.lines[0].mnemonic;
    let (rows, forms) = (|| syntax.rows(), || groups.values().flatten());
    let suffixes = || forms().flat_map(|form| &form.suffix);
    let slots = named(rows().flat_map(|row| &row.slots).chain(suffixes()), |slot| slot_words(slot));
    let operands = named(forms().flat_map(|form| &form.operands), |operand| operand_words(operand));
    let functions = named(lines_by_function.keys(), |function| function_words(function));

    let slot = |(slot, id): (&&ModifierSlot, &String)| {
        let missing = required.missing(mnemonic, slot, words).to_value();
        context! { id => id.clone(), open => slot.is_open, choices => list(slot.choices.iter().map(choice_value)), missing }
    };
    let form = |form: &CallForm| {
        let operands = list(form.operands.iter().map(|operand| &operands[operand]));
        let (function, statement) = (functions[&form.function].clone(), frames[&form.frame].clone());
        let suffix = form.suffix.as_ref().map(|suffix| &slots[suffix]).to_value();
        context! { function, statement, head => form.head.clone(), suffix, operands }
    };
    let group = |(rows, forms): (&Vec<Row>, &Vec<CallForm>)| {
        let row =
            |row: &Row| context! { need => row.need.clone(), slots => list(row.slots.iter().map(|slot| &slots[slot])) };
        context! { lines => list(rows.iter().map(row)), forms => list(forms.iter().map(form)) }
    };
    let allowed = operands.keys().flat_map(|operand| &operand.allowed);
    let values = allowed.map(|allowed| if let Allowed::List(values) = allowed { values.len() } else { 3 });
    let choices = slots.keys().map(|slot| slot.choices.len()).sum();
    let suffixes = suffixes().map(|suffix| suffix.words().map(|word| names::in_cpp(word)).join(", "));
    context! {
        id => identifier(["of", mnemonic].into_iter().chain(block.modifiers.iter().copied())),
        mnemonic => mnemonic.clone(),
        name => names::in_cpp(mnemonic),
        modifiers => list(&block.modifiers),
        sizes => vec![choices, slots.len(), operands.len(), values.sum(), rows().count(), forms().count()],
        slots => list(slots.iter().map(slot)),
        operands => list(operands.iter().map(operand_value)),
        groups => list(groups.iter().map(group)),
        suffixes => list(suffixes.sorted().dedup()),
        functions => list(functions.iter().map(|(function, id)| function_value(function, id, &lines_by_function[*function]))),
    }
}
