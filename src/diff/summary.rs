//! Groups changes, so that one edit is one line however many variants it reaches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::change::{Aspect, Change, Difference, Kind};
use crate::Location;

/// A fact up to this long is shown whole.
const SHORT: usize = 48;
/// The words that are kept on each side of an edit within a longer fact.
const CONTEXT: usize = 2;

/// Changes that most likely come from one edit.
#[derive(serde::Serialize)]
pub struct Line<'a> {
    pub aspect: Aspect,
    pub breaking: bool,
    /// By kind and name.
    #[serde(rename = "entries")]
    pub changes: Vec<&'a Change>,
}

/// Changes to one aspect of one table make a line. Tables that changed alike, as through a shared value, share one.
/// What breaks callers comes first.
pub fn summarise(changes: &[Change]) -> Vec<Line<'_>> {
    let mut by_table: BTreeMap<_, Vec<&Change>> = BTreeMap::new();
    for change @ Change { entry, difference } in changes {
        let table = entry.location.as_ref().map(|location| (location.file(), location.line()));
        let key = (Reverse(difference.breaking), difference.aspect, &entry.family, table);
        by_table.entry(key).or_default().push(change);
    }
    let mut lines: Vec<Line> = Vec::new();
    let mut by_edit = BTreeMap::new();
    for ((Reverse(breaking), aspect, family, _), changes) in by_table {
        let family = matches!(aspect, Aspect::Added | Aspect::Removed).then_some(family);
        let edit = edits(&changes).swap_remove(0).0;
        let index = *by_edit.entry((breaking, aspect, family, edit)).or_insert(lines.len());
        if index == lines.len() {
            lines.push(Line { aspect, breaking, changes: Vec::new() });
        }
        lines[index].changes.extend(changes);
    }
    for line in &mut lines {
        line.changes.sort_by_key(|change| (change.entry.kind, &change.entry.name));
    }
    lines
}

impl Line<'_> {
    /// Each entry once.
    pub fn entries(&self) -> BTreeSet<(Kind, &str)> {
        self.changes.iter().map(|change| (change.entry.kind, &*change.entry.name)).collect()
    }

    pub fn families(&self) -> BTreeSet<&str> {
        self.changes.iter().map(|change| &*change.entry.family).collect()
    }

    /// The table of the first entry.
    pub fn location(&self) -> Option<&Location> {
        self.changes[0].entry.location.as_ref()
    }

    /// The old and the new text of each distinct edit, the most frequent first.
    pub fn excerpts(&self) -> Vec<[String; 2]> {
        let examples = edits(&self.changes).into_iter().map(|(_, example)| example);
        let excerpt = |example: &Difference| match example.old.len().max(example.new.len()) <= SHORT {
            true => [example.old.clone(), example.new.clone()],
            false => edited_words(example, CONTEXT),
        };
        examples.filter(|example| example.old != example.new).map(excerpt).collect()
    }
}

/// The distinct edits, each with an example, the most frequent first.
fn edits<'a>(changes: &[&'a Change]) -> Vec<([String; 2], &'a Difference)> {
    let mut counts = BTreeMap::new();
    for Change { difference, .. } in changes {
        counts.entry(edited_words(difference, 0)).or_insert((0, difference)).0 += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, (count, _))| Reverse(*count));
    counts.into_iter().map(|(edit, (_, example))| (edit, example)).collect()
}

/// The old and the new text without the words that both start and end with, except for `context` of them.
fn edited_words(Difference { old, new, .. }: &Difference, context: usize) -> [String; 2] {
    let [old, new] = [old, new].map(|text| text.split(' ').collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let (start, end) = (start.saturating_sub(context), end.saturating_sub(context));
    let gap = |left_out: usize| (context > 0 && left_out > 0).then_some("...");
    [old, new].map(|words| {
        let kept = words[start..words.len() - end].iter().copied();
        gap(start).into_iter().chain(kept).chain(gap(end)).collect::<Vec<_>>().join(" ")
    })
}
