//! What to try in place of a spelling that stands for nothing.

use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use super::statements::Reason;
use crate::database::Database;
use crate::error::{Diagnostic, nearest};
use crate::isa::Spelt;
use crate::model::{Instruction, Text};

const MOST_SUGGESTIONS: usize = 8;

/// `name` is the spelling without what people copy along with it.
pub fn not_found(database: &Database, spelling: &str, name: &str, reason: Reason) -> Diagnostic {
    let scope = if database.selection.is_everything() { "" } else { " in this selection" };
    let because = reason.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
    let diagnostic = Diagnostic::new(format!("nothing{scope} is called `{spelling}`{because}"));
    let wrong = match (&reason.opcode, &reason.message) {
        (None, Some(_)) => return diagnostic,
        (Some(opcode), _) if name.contains([' ', '\t']) && opcode.contains('.') => opcode,
        _ => name,
    };
    let listed: String = similar(database, wrong).iter().map(|name| format!("\n  {name}")).collect();
    diagnostic.help(match listed.is_empty() {
        true => "`nvgen list` prints every common name".into(),
        false => format!("did you mean one of these?{listed}"),
    })
}

/// The words of a name or an opcode, in lower case.
fn words_of(text: &str) -> Vec<String> {
    crate::names::parts(text).map(str::to_ascii_lowercase).collect()
}

/// The variants that differ from an opcode or a name only in one misspelt modifier, or in their order.
fn repaired<'a>(database: &'a Database, spelling: &str) -> Vec<Spelt<'a>> {
    let (isa, separator) = (database.isa(), if spelling.contains('.') { '.' } else { '_' });
    let Some((mnemonic, mut rest)) = spelling.split_once(separator) else { return Vec::new() };
    let known = isa.modifiers_of(mnemonic);
    let mut given = Vec::new();
    while !rest.is_empty() {
        // In a name, one modifier may be several words.
        let after = |modifier: &str| {
            crate::names::strip_opcode(rest, modifier).filter(|after| after.is_empty() || after.starts_with('_'))
        };
        let longest = known
            .iter()
            .filter_map(|modifier| Some((*modifier, after(modifier)?)))
            .min_by_key(|(_, after)| after.len());
        let (modifier, after) =
            longest.filter(|_| separator == '_').or(rest.split_once(separator)).unwrap_or((rest, ""));
        given.push(modifier);
        rest = after.strip_prefix(separator).unwrap_or(after);
    }
    let mut found = isa.with_modifiers(mnemonic, &given);
    for (index, modifier) in given.iter().enumerate().filter(|(_, modifier)| !known.contains(modifier)) {
        for guess in nearest(modifier, known.iter().copied()) {
            let mut repaired = given.clone();
            repaired[index] = guess;
            found.extend(isa.with_modifiers(mnemonic, &repaired));
        }
    }
    found
}

/// Opcodes for an opcode, and names for a name.
pub fn similar(database: &Database, spelling: &str) -> Vec<String> {
    let is_opcode = spelling.contains('.');
    let selected =
        repaired(database, spelling).into_iter().filter(|variant| database.selection.admits(&variant.targets()));
    let repaired = selected.map(|variant| if is_opcode { variant.opcode() } else { variant.name() }).collect_vec();

    let enumerators = database.intrinsics().map(|intrinsic| intrinsic.enumerator()).collect_vec();
    let own =
        database.instructions().map(|instruction| if is_opcode { &instruction.opcode } else { &instruction.name });
    let upstream =
        database.builtins().map(|builtin| &builtin.name).chain(database.intrinsics().map(|intrinsic| &intrinsic.name));
    let known = own
        .chain(upstream)
        .chain(database.descriptors().map(|descriptor| &descriptor.name))
        .chain(&enumerators)
        .chain(database.cuda_calls().map(|call| &call.function))
        .map(|name| &**name)
        .collect_vec();
    let words = words_of(spelling);
    let has_every_word = |name: &&str| {
        let own = words_of(name);
        // `atomicAdd` has its words in one.
        words.iter().all(|word| own.contains(word)) || own == [words.concat()]
    };
    let completed =
        || known.iter().copied().filter(has_every_word).sorted_by_key(|name| (name.len(), *name)).collect_vec();
    let keeping = |names: Vec<&str>| {
        let kept = names.into_iter().unique().filter(|name| keeps_meaning(database, &words, name));
        Some(kept.take(MOST_SUGGESTIONS).map(String::from).collect_vec()).filter(|kept| !kept.is_empty())
    };
    let similar = keeping(repaired.iter().map(String::as_str).collect())
        .or_else(|| keeping(completed()))
        .or_else(|| keeping(described(database, spelling)))
        .or_else(|| keeping(nearest(spelling, known.iter().copied())));
    similar.unwrap_or_default()
}

/// For each mnemonic, the shortest name whose description, or else whose family's, has these plain words.
fn described<'a>(database: &'a Database, phrase: &str) -> Vec<&'a str> {
    let has_phrase = |doc: &&Text| crate::names::is_described(phrase, doc);
    let docs: FxHashSet<_> =
        database.instructions().map(|instruction| &instruction.doc).unique().filter(has_phrase).collect();
    let families = database.families.iter().filter(|family| has_phrase(&&family.doc));
    let found = database.instructions().filter(|instruction| docs.contains(&instruction.doc));
    let shortest = |instruction: &&Arc<Instruction>| instruction.name.len();
    let of_families = families.flat_map(|family| &family.instructions).sorted_by_key(shortest);
    found
        .sorted_by_key(shortest)
        .chain(of_families)
        .unique_by(|instruction| crate::names::mnemonic(&instruction.opcode))
        .map(|instruction| &*instruction.name)
        .collect()
}

/// Whether `candidate` has the orderings and scopes of the given words, and no other that is not just misspelt there.
fn keeps_meaning(database: &Database, given: &[String], candidate: &str) -> bool {
    let suggested = words_of(candidate);
    let changed = given.iter().filter(|word| !suggested.contains(word)).map(String::as_str).collect_vec();
    database.words.consistency.iter().flat_map(|modifier| words_of(modifier)).all(|word| {
        match (given.contains(&word), suggested.contains(&word)) {
            (false, true) => !nearest(&word, changed.iter().copied()).is_empty(),
            (is_given, is_suggested) => is_given == is_suggested,
        }
    })
}
