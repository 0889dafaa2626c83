//! Names for the parts of the generic calls. They come from content, so that an edit to a table changes only the parts
//! that it concerns.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;

use crate::names;

/// Names each distinct item after its `words`. Items with the same words are counted from the second on.
pub fn named<T: Ord>(items: impl Iterator<Item = T>, words: impl Fn(&T) -> Vec<&str>) -> BTreeMap<T, String> {
    let mut counts = BTreeMap::new();
    let name = |item: T| {
        let name = identifier(words(&item));
        let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (item, if count > 1 { format!("{name}no{count}_") } else { name })
    };
    BTreeSet::from_iter(items).into_iter().map(name).collect()
}

/// A C++ name that is not for users.
pub fn identifier<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    names::in_cpp(&(words.into_iter().filter(|word| !word.is_empty()).join("_") + "_"))
}
