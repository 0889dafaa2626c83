//! The generic calls of `nvptx.hpp`: the statements of a family, and the syntax and functions of each of its blocks.

mod block;
mod doc;
mod form;
mod missing;
mod naming;
mod row;
mod split;
mod statement;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;

use self::block::Syntax;
use self::missing::Required;
use self::naming::named;
use self::split::Block;
use self::statement::Frame;
use super::object::{ToValue as _, distinct, list, object};
use crate::model::{Assembly, Database, Family, Line, Targets, Type};
use crate::names;
use crate::names::GUARD_SUFFIX;

/// The lines that have calls. They do not depend on the target, so that two sets of headers agree.
fn called_lines(database: &Database) -> impl Iterator<Item = &Line> {
    database.isa().lines().iter().filter(|line| line.has_wrappers)
}

/// Whether the sources of a cut have a mnemonic or a modifier.
fn is_named(database: &Database, word: &str) -> bool {
    database.selection.usage.as_ref().is_none_or(|usage| usage.has(&names::in_cpp(word)))
}

/// The blocks of a family, and the statements that they share.
pub fn of_family(database: &Database, family: &Family) -> Value {
    let lines = called_lines(database).filter(|line| line.family == family.name).collect_vec();
    let mut by_mnemonic = lines.iter().copied().into_group_map_by(|line| &line.mnemonic);
    by_mnemonic.retain(|mnemonic, _| is_named(database, mnemonic));
    let kept_blocks = |lines| {
        let all = Block::all(lines, &database.words).into_iter();
        all.filter(|block| block.modifiers.iter().all(|word| is_named(database, word))).collect_vec()
    };
    let mnemonics = BTreeMap::from_iter(by_mnemonic).into_values().map(kept_blocks).collect_vec();
    let blocks = || mnemonics.iter().flatten();

    // A cut names its statements as the whole headers do.
    let lines = if blocks().next().is_some() { lines } else { Vec::new() };
    let lines_by_frame = lines.iter().copied().into_group_map_by(|line| Frame::new(line));
    let frames = named(lines_by_frame.keys(), |frame| frame.words());
    let used: FxHashSet<_> = blocks().flat_map(|block| &block.lines).map(|line| Frame::new(line)).collect();
    let statements = frames.iter().filter(|(frame, _)| used.contains(frame));

    let of_mnemonic = |blocks: &Vec<Block>| {
        let all = blocks.iter().map(|block| Syntax::new(block, &database.words)).collect_vec();
        let required = Required::new(all.iter().flat_map(Syntax::rows));
        let mut extras = database.loaded.families.iter().flat_map(|family| &family.extras);
        let shares_name = extras.any(|(name, _)| blocks.iter().any(|block| block.lines[0].mnemonic == *name));
        let value = |syntax| context! { shares_name, ..block::to_value(syntax, &required, &frames, &database.words) };
        all.iter().map(value).collect_vec()
    };
    context! {
        blocks => list(mnemonics.iter().flat_map(of_mnemonic)),
        statement_ids => list(frames.values()),
        statements => list(statements.map(|(frame, id)| frame.to_value(id, &lines_by_frame[frame]))),
        needs => list(requirements(lines.into_iter()).map(|targets| &targets.key)),
    }
}

/// The distinct requirements of some lines and of their modifiers.
fn requirements<'a>(lines: impl Iterator<Item = &'a Line>) -> impl Iterator<Item = &'a Arc<Targets>> {
    let of_line = |line: &'a Line| {
        let spellings = line.positions.iter().flat_map(|position| &position.spellings);
        spellings.flat_map(|spelling| &spelling.targets).chain([&line.targets])
    };
    distinct(lines.flat_map(of_line), |targets| &*targets.key)
}

/// What the calls of all families draw on.
pub struct Calls(pub Arc<Database>);

impl Calls {
    fn named_lines(&self) -> impl Iterator<Item = &Line> {
        called_lines(&self.0).filter(|line| is_named(&self.0, &line.mnemonic))
    }

    /// A call gives a guard as an operand, and a number in a suffix as an immediate.
    fn modifiers(&self) -> impl Iterator<Item = Value> {
        let positions = called_lines(&self.0).flat_map(|line| &line.positions);
        let texts = positions.flat_map(|position| &position.spellings).unique_by(|spelling| &spelling.text);
        let words = texts.flat_map(|spelling| spelling.modifiers()).unique();
        let words = words.filter(|word| *word != GUARD_SUFFIX && word.parse::<u32>().is_err());
        let sorted = words.map(|text| (names::in_cpp(text), text)).sorted_by(|a, b| names::natural_order(&a.0, &b.0));
        sorted.map(|(name, text)| context! { name, text, kind => self.0.words.ordered_kind(text) })
    }

    /// The requirements of all lines, so that a cut defines the same `NVPTX_HAS_…` as the whole headers.
    fn needs(&self) -> Value {
        list(requirements(called_lines(&self.0)))
    }

    fn results(&self) -> Value {
        let outputs = self.named_lines().map(|line| &line.signatures[0].outputs).filter(|outputs| outputs.len() > 1);
        list(outputs.map(|outputs| outputs.iter().map(|output| output.name.clone()).collect_vec()).sorted().dedup())
    }

    fn long_lengths(&self) -> Value {
        let families: FxHashSet<_> = self.named_lines().map(|line| &line.family).collect();
        let lines = called_lines(&self.0).filter(|line| families.contains(&line.family));
        let long = lines.flat_map(|line| &line.signatures).filter_map(|signature| Assembly::run(signature));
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
