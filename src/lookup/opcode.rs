//! Finds an opcode among the whole syntax, with its modifiers in any order, or says why there is none.

use std::sync::Arc;

use itertools::Itertools as _;

use crate::error::{Result, nearest};
use crate::model::{Database, Instruction, Line, Position, Spelling, Table, Words};

/// The lines of one mnemonic.
pub struct Mnemonic<'a> {
    pub name: &'a str,
    lines: Vec<(&'a dyn Table, &'a Line)>,
    words: &'a Words,
}

/// What parts a spelling has: modifiers as in an opcode, or words as in a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    Modifiers,
    Words,
}

impl Parts {
    pub fn of(self, text: &str) -> Vec<String> {
        let separators: &[char] = if self == Self::Words { &['.', '_', ':'] } else { &['.'] };
        text.split(separators).filter(|part| !part.is_empty()).map(str::to_ascii_lowercase).collect()
    }
}

/// A way to take the given parts for a line's positions.
#[derive(Clone, Default)]
struct Attempt<'a> {
    spellings: Vec<&'a Spelling>,
    /// The index of each given part, in the order of the line.
    order: Vec<usize>,
}

impl<'a> Mnemonic<'a> {
    pub fn new(database: &'a Database, name: &'a str) -> Result<Self> {
        let mut lines = Vec::new();
        for table in database.tables().filter(|table| table.may_have(name)) {
            lines.extend(
                table.lines()?.iter().filter(|line| line.mnemonic.eq_ignore_ascii_case(name)).map(|line| (table, line)),
            );
        }
        Ok(Self { name, lines, words: &database.words })
    }

    pub fn exists(&self) -> bool {
        !self.lines.is_empty()
    }

    /// ptxas takes modifiers in any order, except those of one kind, such as the two types of a conversion. Of the
    /// variants that are left, those in the most similar order win.
    pub fn find(&self, given: &[String], parts: Parts) -> Result<Vec<Arc<Instruction>>> {
        let mut found = Vec::new();
        for &(table, line) in self.lines.iter().filter(|(_, line)| parts == Parts::Words || line.head == line.mnemonic)
        {
            let attempts = line.positions.iter().fold(vec![Attempt::default()], |attempts, position| {
                attempts.iter().flat_map(|attempt| attempt.continued(position, given, parts)).collect()
            });
            for Attempt { spellings, order } in
                attempts.into_iter().filter(|attempt| attempt.order.len() == given.len())
            {
                let swapped = order.iter().array_combinations().filter(|[first, second]| first > second).collect_vec();
                let kind = |index: usize| self.words.ordered_kind(&given[index]);
                if swapped.iter().all(|&[&first, &second]| kind(first).is_none() || kind(first) != kind(second)) {
                    found.push((swapped.len(), table, line.variant(spellings)));
                }
            }
        }
        let closest = found.into_iter().min_set_by_key(|(swaps, ..)| *swaps).into_iter();
        closest.map(|(_, table, variant)| table.instructions(&[variant])).flatten_ok().collect()
    }

    /// Each part that some variant has.
    fn vocabulary(&self, parts: Parts) -> Vec<String> {
        let spellings =
            self.lines.iter().flat_map(|(_, line)| &line.positions).flat_map(|position| &position.spellings);
        spellings.map(|spelling| &spelling.text).unique().flat_map(|text| parts.of(text)).unique().collect()
    }

    /// The variants that differ only in one misspelt part, or in the order.
    pub fn repaired(&self, given: &[String], parts: Parts) -> Result<Vec<Arc<Instruction>>> {
        let vocabulary = self.vocabulary(parts);
        let mut found = self.find(given, parts)?;
        for (index, part) in given.iter().enumerate().filter(|(_, part)| !vocabulary.contains(part)) {
            for guess in nearest(part, vocabulary.iter().map(String::as_str)) {
                let mut repaired = given.to_vec();
                repaired[index] = guess.into();
                found.extend(self.find(&repaired, parts)?);
            }
        }
        Ok(found)
    }

    /// Why no variant has these modifiers, which are `written` so.
    pub fn why_not(&self, written: &[&str]) -> String {
        let name = self.name;
        let spelt = |indices: &[usize]| indices.iter().map(|&index| format!("`.{}`", written[index])).join(" and ");
        let given = written.iter().map(|modifier| modifier.to_ascii_lowercase()).collect_vec();
        let lines = self.lines.iter().map(|(_, line)| *line).filter(|line| line.head == line.mnemonic).collect_vec();
        let some = |indices: &[usize]| indices.iter().map(|&index| given[index].clone()).collect_vec();

        // The fewest modifiers that no variant has together.
        for indices in (1..=given.len().min(3)).flat_map(|count| (0..given.len()).combinations(count)) {
            if !lines.iter().any(|line| lacking(&line.positions, &some(&indices)).is_some()) {
                return match indices.len() {
                    1 => format!("`{name}` has no modifier {}", spelt(&indices)),
                    _ => format!("{} do not go together in `{name}`", spelt(&indices)),
                };
            }
        }
        let fewest = lines.iter().filter_map(|line| lacking(&line.positions, &given)).min_set_by_key(Vec::len);
        let choices = fewest.iter().filter_map(|positions| positions.first()).flat_map(|position| &position.spellings);
        match choices.map(|spelling| format!("`{}`", spelling.text)).unique().collect_vec() {
            _ if fewest.is_empty() => format!("no variant of `{name}` has all of these modifiers"),
            choices if choices.is_empty() => "its types, spaces or layouts are in the wrong order".into(),
            choices if choices.len() == 1 => format!("it lacks {}", choices[0]),
            choices => format!("it lacks one of {}", choices.join(", ")),
        }
    }
}

impl<'a> Attempt<'a> {
    fn continued(&self, position: &'a Position, given: &[String], parts: Parts) -> Vec<Self> {
        let with = |spelling: &'a Spelling| {
            let mut attempt = self.clone();
            // An opcode has no suffix, and stands for the variants with any.
            for part in parts.of(&spelling.text).iter().filter(|_| !position.is_suffix || parts == Parts::Words) {
                attempt
                    .order
                    .push((0..given.len()).find(|index| given[*index] == *part && !attempt.order.contains(index))?);
            }
            attempt.spellings.push(spelling);
            Some(attempt)
        };
        position.spellings.iter().filter_map(with).collect()
    }
}

/// If the positions can take all of the `given` modifiers, the fewest of them that then still need one.
fn lacking<'a>(positions: &'a [Position], given: &[String]) -> Option<Vec<&'a Position>> {
    let Some((position, later)) = positions.split_first().filter(|(position, _)| !position.is_suffix) else {
        return given.is_empty().then(Vec::new);
    };
    let outcomes = position.spellings.iter().map(|spelling| {
        let mut rest = given.to_vec();
        let mut take = |modifier: &str| {
            rest.iter().position(|other| other.eq_ignore_ascii_case(modifier)).map(|at| rest.remove(at))
        };
        let untaken = spelling.modifiers().filter(|modifier| take(modifier).is_none()).count();
        (rest, untaken > 0)
    });
    let attempts = outcomes.unique().filter_map(|(rest, is_lacking)| {
        Some(is_lacking.then_some(position).into_iter().chain(lacking(later, &rest)?).collect_vec())
    });
    attempts.min_by_key(Vec::len)
}
