//! What one family has of one mnemonic, with a name for each part. Names come from content, so that an edit to a table
//! changes only the parts that it concerns.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use minijinja::{Value, context};

use super::doc;
use super::form::{CallForm, CallFunction, CallOperand, Passing};
use super::missing::Required;
use super::row::{Choice, ModifierSlot, Row};
use super::statement::Frame;
use crate::model::{Allowed, Fact, Line, Text, Words};
use crate::names;
use crate::render::object::{ToValue as _, list};

/// Names each distinct item after its `words`. Items with the same words are counted from the second on.
fn named<'a, T: Ord>(items: impl Iterator<Item = &'a T>, words: impl Fn(&T) -> Vec<&str>) -> BTreeMap<&'a T, String> {
    let mut counts = BTreeMap::new();
    let name = |item: &'a T| {
        let name =
            words(item).into_iter().filter(|word| !word.is_empty()).join("_").replace("::", "_").replace(':', "_");
        let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let start = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        (item, if count > 1 { format!("{start}{name}_no{count}_") } else { format!("{start}{name}_") })
    };
    BTreeSet::from_iter(items).into_iter().map(name).collect()
}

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

fn frame_words(frame: &Frame) -> Vec<&str> {
    let operands = frame.operands.iter().map(|(name, ..)| name).chain(&frame.immediates);
    ["asm"].into_iter().chain(operands.map(|name| &**name)).collect()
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

/// The block for the `lines` of one mnemonic, as `templates/headers/_calls.j2` reads it.
pub fn block(lines: &[&Line], words: &Words) -> Value {
    let mnemonic = &lines[0].mnemonic;
    let mut by_form: BTreeMap<CallForm, (Vec<Row>, Vec<&Line>)> = BTreeMap::new();
    for &line in lines {
        let row = Row::new(line, words);
        for form in CallForm::all(line, &row, words) {
            let (rows, lines) = by_form.entry(form).or_default();
            rows.push(row.clone());
            lines.push(line);
        }
    }
    let lines_by_function = by_form
        .iter()
        .flat_map(|(form, (_, lines))| lines.iter().map(move |line| (&form.function, *line)))
        .into_group_map();
    let lines_by_frame = by_form
        .iter()
        .flat_map(|(form, (_, lines))| lines.iter().map(move |line| (&form.frame, *line)))
        .into_group_map();
    let mut groups: BTreeMap<Vec<Row>, Vec<&CallForm>> = BTreeMap::new();
    for (form, (rows, _)) in &by_form {
        groups.entry(Row::finished(rows.clone())).or_default().push(form);
    }

    let (rows, forms) = (|| groups.keys().flatten(), || by_form.keys());
    let slots = named(rows().flat_map(|row| &row.slots).chain(forms().flat_map(|form| &form.suffix)), slot_words);
    let operands = named(forms().flat_map(|form| &form.operands), operand_words);
    let functions = named(lines_by_function.keys().copied(), function_words);
    let frames = named(lines_by_frame.keys().copied(), frame_words);

    let required = Required::new(rows());
    let slot = |(slot, id): (&&ModifierSlot, &String)| {
        let missing = required.missing(mnemonic, slot, words).to_value();
        context! { id => id.clone(), open => slot.is_open, choices => list(slot.choices.iter().map(choice_value)), missing }
    };
    let slot_names = |all: &[ModifierSlot]| list(all.iter().map(|slot| &slots[slot]));
    let form = |form: &&CallForm| {
        let operands = list(form.operands.iter().map(|operand| &operands[operand]));
        let (function, statement) = (functions[&form.function].clone(), frames[&form.frame].clone());
        context! { function, statement, head => form.head.clone(), suffix => slot_names(&form.suffix), operands }
    };
    let group = |(rows, forms): (&Vec<Row>, &Vec<&CallForm>)| {
        let rows = rows.iter().map(|row| context! { need => row.need.clone(), slots => slot_names(&row.slots) });
        context! { lines => list(rows), forms => list(forms.iter().map(form)) }
    };
    let allowed = operands.keys().flat_map(|operand| &operand.allowed);
    let values = allowed.map(|allowed| if let Allowed::List(values) = allowed { values.len() } else { 3 });
    let items = rows().map(|row| row.slots.len()).chain(forms().map(|form| form.suffix.len() + form.operands.len()));
    let choices = || slots.keys().flat_map(|slot| &slot.choices);
    let needs = rows().map(|row| &row.need).chain(choices().flat_map(|choice| &choice.need));
    let suffixes =
        forms().map(|form| form.suffix.iter().flat_map(ModifierSlot::words).map(|word| names::in_cpp(word)).join(", "));
    context! {
        mnemonic => mnemonic.clone(),
        name => names::in_cpp(mnemonic),
        sizes => vec![choices().count(), slots.len(), operands.len(), rows().count(), by_form.len(), items.chain(values).sum()],
        slots => list(slots.iter().map(slot)),
        operands => list(operands.iter().map(operand_value)),
        groups => list(groups.iter().map(group)),
        suffixes => list(suffixes.filter(|words| !words.is_empty()).sorted().dedup()),
        needs => list(needs.sorted().dedup()),
        statements => list(frames.iter().map(|(frame, id)| frame.to_value(id, &lines_by_frame[frame]))),
        functions => list(functions.iter().map(|(function, id)| function_value(function, id, &lines_by_function[function]))),
    }
}
