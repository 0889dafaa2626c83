//! Seeded samples for the checks that could try every case. `scripts/test --exhaustive` makes each sample the whole.

// Each test program uses only some of these functions.
#![allow(dead_code)]

use std::hash::Hash;

use fastrand::Rng;
use itertools::Itertools as _;

/// Whether this run tries every case.
pub fn is_exhaustive() -> bool {
    std::env::var_os("NVGEN_EXHAUSTIVE").is_some_and(|value| value == "1")
}

/// Up to `count` of the items, in their order. Panics if there are none, since a test would then check nothing.
#[track_caller]
pub fn sample<T>(items: impl IntoIterator<Item = T>, count: usize) -> Vec<T> {
    sample_each(items, count, |_| ())
}

/// Like [`sample`], with up to `count` items for each distinct key, so that no kind of item is left out.
#[track_caller]
pub fn sample_each<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, count: usize, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut items = items.into_iter().enumerate().collect_vec();
    assert!(!items.is_empty() && count > 0, "the selection is empty");
    if !is_exhaustive() {
        Rng::with_seed(1).shuffle(&mut items);
        let groups = items.into_iter().into_group_map_by(|(_, item)| key(item));
        items = groups.into_values().flat_map(|group| group.into_iter().take(count)).collect();
        items.sort_by_key(|&(index, _)| index);
    }
    items.into_iter().map(|(_, item)| item).collect()
}

/// Each item of `first` with each of `second`. A run that is not exhaustive gets only enough pairs to have every item.
#[track_caller]
pub fn pairs<A: Clone, B: Clone>(first: &[A], second: &[B]) -> Vec<(A, B)> {
    assert!(!first.is_empty() && !second.is_empty(), "the selection is empty");
    let (a, b) = (first.iter().cloned(), second.iter().cloned());
    if is_exhaustive() {
        a.cartesian_product(b).collect()
    } else {
        a.cycle().zip(b.cycle()).take(first.len().max(second.len())).collect()
    }
}
