//! Warns of words in a project's sources that are nearly the name of a C wrapper.

use rustc_hash::FxHashSet;

use super::suggest;
use crate::database::Database;
use crate::error::{did_you_mean, nearest};
use crate::names::{C_PREFIX, first_word};

/// Each suggestion searches all names, and a project may have hundreds of its own functions with the prefix.
const MOST_SEARCHES: usize = 20;

/// These are only warnings, since such a word may be the project's own function or stand in a comment.
pub fn misspelt_wrappers(database: &Database) -> Vec<String> {
    // With `--family`, the word may be a wrapper of a family that was not read.
    let Some(usage) = database.selection.usage.as_ref().filter(|_| database.selection.families.is_empty()) else {
        return Vec::new();
    };
    let whole = Database { families: database.loaded.families.clone(), ..database.clone() };
    let first_words: FxHashSet<_> = whole.instructions().map(|instruction| first_word(&instruction.name)).collect();
    let is_suspect = |(name, _): &(&str, &str)| {
        whole.instruction(name).is_none() && !nearest(first_word(name), first_words.iter().copied()).is_empty()
    };
    let warning = |(name, place): (&str, &str)| {
        let exists = |guess: &String| whole.instruction(guess).is_some() || whole.isa().named(guess).is_some();
        let guess = suggest::similar(&whole, name).into_iter().find(exists)?;
        Some(format!(
            "{place}: there is no wrapper `{C_PREFIX}{name}`; {}",
            did_you_mean(&format!("{C_PREFIX}{guess}"))
        ))
    };
    usage.wrapper_names().filter(is_suspect).take(MOST_SEARCHES).filter_map(warning).collect()
}
