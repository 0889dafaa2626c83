//! What a message says of a modifier that a call lacks.

use itertools::Itertools as _;
use minijinja::{Value, context};

use super::row::{ModifierSlot, Row};
use crate::model::{Text, Words};
use crate::render::object::list;

/// For each row of a mnemonic, the words of each slot that a call must fill.
pub struct Required<'a>(Vec<Vec<Vec<&'a Text>>>);

impl<'a> Required<'a> {
    pub fn new(rows: impl Iterator<Item = &'a Row>) -> Self {
        let required =
            |row: &'a Row| row.slots.iter().filter(|slot| slot.is_required()).map(|slot| slot.words().collect());
        Self(rows.map(|row| required(row).collect()).unique().collect())
    }

    /// How the opcodes start that need the `slot`, and the words that would do in its place in the shortest.
    pub fn missing(&self, mnemonic: &str, slot: &ModifierSlot, words: &Words) -> Option<Value> {
        let own = slot.words().collect_vec();
        let places = self.0.iter().filter_map(|row| Some((row, row.iter().position(|other| *other == own)?)));
        let places = places.filter(|_| slot.is_required()).collect_vec();
        let alternatives = |&(row, place): &(&Vec<Vec<&Text>>, usize)| {
            let is_alike = |other: &&Vec<_>| {
                other.len() == row.len() && other[..place] == row[..place] && other[place + 1..] == row[place + 1..]
            };
            self.0.iter().filter(is_alike).flat_map(|other| other[place].clone()).unique().collect_vec()
        };
        let shortest = places.iter().min_set_by_key(|(row, _)| row.len());
        let in_each = shortest
            .into_iter()
            .map(alternatives)
            .reduce(|all, next| all.into_iter().filter(|word| next.contains(word)).collect())?;
        // Scopes read best from the narrowest on.
        let sorted = in_each
            .into_iter()
            .sorted_by_key(|word| (words.consistency.iter().position(|known| known == *word), *word));

        let mut subjects = vec![mnemonic.to_owned()];
        for index in 0..places.iter().map(|(_, place)| *place).min()? {
            let before = places.iter().flat_map(|(row, _)| &row[index]).unique().sorted().collect_vec();
            if subjects.len() > 1 || before.len() > 2 {
                break;
            }
            subjects = before.iter().map(|word| format!("{}.{word}", subjects[0])).collect();
        }
        Some(context! { subjects, words => list(sorted), kind => words.ordered_kind(own[0]) })
    }
}
