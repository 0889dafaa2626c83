//! What to try in place of a spelling that stands for nothing.

use itertools::Itertools as _;

use super::opcode::{Mnemonic, Parts};
use crate::error::{Diagnostic, Result, nearest};
use crate::model::Database;

const MOST_SUGGESTIONS: usize = 8;

/// `bare` is the spelling without what people copy along with it.
pub fn not_found(database: &Database, spelling: &str, bare: &str) -> Result<Diagnostic> {
    let opcode = bare.split_whitespace().next().unwrap_or_default();
    let (name, modifiers) = opcode.split_once('.').unwrap_or((opcode, ""));
    let mnemonic = Mnemonic::new(database, name)?;
    let scope = if database.selection.is_everything() { "" } else { " in this selection" };
    let mut message = format!("nothing{scope} is called `{spelling}`");
    if let Some(unselected) = mnemonic.find(&Parts::Modifiers.of(modifiers), Parts::Modifiers)?.first() {
        message += &format!(": it needs {}", unselected.targets);
    } else if mnemonic.exists() {
        message += &format!(": {}", mnemonic.why_not(&modifiers.split_terminator('.').collect_vec()));
    }
    let listed: String = similar(database, opcode)?.iter().map(|name| format!("\n  {name}")).collect();
    let help = if listed.is_empty() {
        "`nvgen list` prints every common name".into()
    } else {
        format!("did you mean one of these?{listed}")
    };
    Ok(Diagnostic::new(message).help(help))
}

/// Opcodes for an opcode, and names for a name.
pub fn similar(database: &Database, spelling: &str) -> Result<Vec<String>> {
    let is_opcode = spelling.contains('.');
    let parts = if is_opcode { Parts::Modifiers } else { Parts::Words };
    let given = parts.of(spelling);
    let Some((name, modifiers)) = given.split_first() else { return Ok(Vec::new()) };
    let repaired = Mnemonic::new(database, name)?.repaired(modifiers, parts)?;
    let selected = repaired.iter().filter(|instruction| database.selection.admits(&instruction.targets));
    let repaired =
        selected.map(|instruction| if is_opcode { &*instruction.opcode } else { &*instruction.name }).collect_vec();

    let enumerators = database.intrinsics().map(|intrinsic| intrinsic.enumerator()).collect_vec();
    let own =
        database.instructions().map(|instruction| if is_opcode { &instruction.opcode } else { &instruction.name });
    let upstream =
        database.builtins().map(|builtin| &builtin.name).chain(database.intrinsics().map(|intrinsic| &intrinsic.name));
    let known = own.chain(upstream).chain(&enumerators).map(|name| &**name).collect_vec();
    let words = Parts::Words.of(spelling);
    let has_every_word = |name: &&str| {
        let own = Parts::Words.of(name);
        words.iter().all(|word| own.contains(word))
    };
    let completed =
        || known.iter().copied().filter(has_every_word).sorted_by_key(|name| (name.len(), *name)).collect_vec();
    let keeping = |names: Vec<&str>| {
        let kept = names.into_iter().unique().filter(|name| keeps_meaning(database, &words, name));
        Some(kept.take(MOST_SUGGESTIONS).map(String::from).collect_vec()).filter(|kept| !kept.is_empty())
    };
    let similar = keeping(repaired)
        .or_else(|| keeping(completed()))
        .or_else(|| keeping(nearest(spelling, known.iter().copied())));
    Ok(similar.unwrap_or_default())
}

/// Whether `candidate` has the orderings and scopes of the given words, and no other that is not just misspelt there.
fn keeps_meaning(database: &Database, given: &[String], candidate: &str) -> bool {
    let suggested = Parts::Words.of(candidate);
    let changed = given.iter().filter(|word| !suggested.contains(word)).map(String::as_str).collect_vec();
    database.words.consistency.iter().flat_map(|modifier| Parts::Words.of(modifier)).all(|word| {
        match (given.contains(&word), suggested.contains(&word)) {
            (false, true) => !nearest(&word, changed.iter().copied()).is_empty(),
            (is_given, is_suggested) => is_given == is_suggested,
        }
    })
}
