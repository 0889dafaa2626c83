//! Gives a tool many entries at once, and still blames a failure on the one that causes it.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::report::Finding;
use crate::Result;

/// The work on one batch of entries.
pub type Job<'a> = Box<dyn Fn() -> Result<Vec<Finding>> + Sync + 'a>;

/// Large enough to hide a tool's start, and small enough to share out among the cores.
const BATCH: usize = 500;

/// Batches of entries with equal keys, in the order of their first entries.
pub fn batches<K: Clone + Eq + Hash, T>(entries: impl IntoIterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut batches: Vec<(K, Vec<T>)> = Vec::new();
    let mut open: FxHashMap<K, usize> = FxHashMap::default();
    for (key, entry) in entries {
        match open.get(&key).map(|&index| &mut batches[index].1).filter(|batch| batch.len() < BATCH) {
            Some(batch) => batch.push(entry),
            None => {
                open.insert(key.clone(), batches.len());
                batches.push((key, vec![entry]));
            }
        }
    }
    batches
}

/// A result for each entry, or why the whole batch failed.
pub type Attempt<R> = Result<Result<Vec<R>, String>>;

/// A result for each entry. A batch that fails is halved until the failure belongs to one.
pub fn bisect<T, R>(entries: &[T], attempt: &impl Fn(&[T]) -> Attempt<R>) -> Result<Vec<Result<R, String>>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    Ok(match attempt(entries)? {
        Ok(results) => results.into_iter().map(Ok).collect(),
        Err(message) if entries.len() == 1 => vec![Err(message)],
        Err(_) => {
            let (first, second) = entries.split_at(entries.len() / 2);
            bisect(first, attempt)?.into_iter().chain(bisect(second, attempt)?).collect()
        }
    })
}
