//! The generic calls of `nvptx.hpp`: for each mnemonic of a family, its syntax, its statements and its functions.

mod block;
mod doc;
mod form;
mod missing;
mod row;
mod statement;

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::{Value, context};

use super::object::{ToValue as _, distinct, list, object};
use crate::model::{Assembly, Database, Family, Line, Type};
use crate::names;
use crate::names::GUARD_SUFFIX;

/// The lines that have calls. A mnemonic is whole, whatever the target, so that two sets of headers agree.
fn called_lines(database: &Database) -> impl Iterator<Item = &Line> {
    let usage = database.selection.usage.as_ref();
    let is_used = move |line: &Line| usage.is_none_or(|usage| usage.has(&names::in_cpp(&line.mnemonic)));
    database.isa().lines().iter().filter(move |line| line.has_wrappers && is_used(line))
}

/// A block for each mnemonic of a family.
pub fn of_family(database: &Database, family: &Family) -> Value {
    let by_mnemonic =
        called_lines(database).filter(|line| line.family == family.name).into_group_map_by(|line| &line.mnemonic);
    list(by_mnemonic.into_iter().sorted_by_key(|(mnemonic, _)| *mnemonic).map(|(mnemonic, lines)| {
        let mut extras = database.loaded.families.iter().flat_map(|family| &family.extras);
        let shares_name = extras.any(|(function, _)| function == mnemonic);
        context! { shares_name, ..block::block(&lines, &database.words) }
    }))
}

/// What the calls of all families draw on.
pub struct Calls(pub Arc<Database>);

impl Calls {
    fn lines(&self) -> impl Iterator<Item = &Line> {
        called_lines(&self.0)
    }

    /// A call gives a guard as an operand, and a number in a suffix as an immediate.
    fn modifiers(&self) -> impl Iterator<Item = Value> {
        let positions = self.0.isa().lines().iter().filter(|line| line.has_wrappers).flat_map(|line| &line.positions);
        let texts = positions.flat_map(|position| &position.spellings).unique_by(|spelling| &spelling.text);
        let words = texts.flat_map(|spelling| spelling.modifiers()).unique();
        let words = words.filter(|word| *word != GUARD_SUFFIX && word.parse::<u32>().is_err());
        let sorted = words.map(|text| (names::in_cpp(text), text)).sorted_by(|a, b| names::natural_order(&a.0, &b.0));
        sorted.map(|(name, text)| context! { name, text, kind => self.0.words.ordered_kind(text) })
    }

    /// The requirements of all lines, so that a cut defines the same `NVPTX_HAS_…` as the whole headers.
    fn needs(&self) -> Value {
        let lines = self.0.isa().lines().iter().filter(|line| line.has_wrappers);
        let of_spellings = lines.clone().flat_map(|line| &line.positions).flat_map(|position| &position.spellings);
        let all = lines.map(|line| &line.targets).chain(of_spellings.flat_map(|spelling| &spelling.targets));
        list(distinct(all, |targets| &*targets.key))
    }

    fn results(&self) -> Value {
        let outputs = self.lines().map(|line| &line.signatures[0].outputs).filter(|outputs| outputs.len() > 1);
        list(outputs.map(|outputs| outputs.iter().map(|output| output.name.clone()).collect_vec()).sorted().dedup())
    }

    fn long_lengths(&self) -> Value {
        let long = self.lines().flat_map(|line| &line.signatures).filter_map(|signature| Assembly::run(signature));
        list(long.map(|operand| operand.length).sorted().dedup())
    }

    fn type_value(&self, ty: &Arc<Type>) -> Value {
        context! { carrier => statement::carrier_of(ty), is_untyped => form::is_untyped(ty, &self.0.words), ..ty.to_value() }
    }
}

object!(Calls, |calls| {
    "modifiers": list(calls.modifiers()),
    "needs": calls.needs(),
    "results": calls.results(),
    "long_lengths": calls.long_lengths(),
    "types": list(calls.0.types.iter().map(|ty| calls.type_value(ty))),
});
