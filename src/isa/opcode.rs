//! Finds the variants that have an opcode, with its modifiers in any order, or says why there is none.

use itertools::Itertools as _;

use super::index::{Isa, Spelt};
use super::refusal::{Fault, Refusal};
use crate::model::{Line, Position, Spelling};
use crate::ptx::Opcode;

/// A conflict among more modifiers than this is not looked for.
const LARGEST_CONFLICT: usize = 3;

impl Isa {
    /// The variants with this opcode, whatever their operands. There is at least one.
    pub fn with_opcode(&self, opcode: &Opcode) -> Result<Vec<Spelt<'_>>, Refusal> {
        let given = opcode.modifiers.iter().map(|modifier| modifier.text).collect_vec();
        let found = self.with_modifiers(opcode.mnemonic.text, &given);
        if found.is_empty() { Err(self.why_not(opcode, &given)) } else { Ok(found) }
    }

    /// The variants with an opcode that is given as plain text. There may be none.
    pub fn spelt(&self, opcode: &str) -> Vec<Spelt<'_>> {
        let words = opcode.split('.').collect_vec();
        self.with_modifiers(words[0], &words[1..])
    }

    /// ptxas takes modifiers in any order, except those of one kind, such as the two types of a conversion. Where two
    /// opcodes have the same words in another order, the one with the fewest exchanges is meant.
    pub(crate) fn with_modifiers(&self, mnemonic: &str, given: &[&str]) -> Vec<Spelt<'_>> {
        let mut found = Vec::new();
        for line in self.lines_of(mnemonic) {
            let mut order = Vec::new();
            if line.head.split('.').skip(1).all(|fixed| take(fixed, given, &mut order)) {
                choose(line, given, &mut Vec::new(), &mut order, &mut |spellings, order| {
                    let exchanged =
                        order.iter().array_combinations().filter(|[first, second]| first > second).collect_vec();
                    let kind = |index: usize| self.words.ordered_kind(given[index]);
                    if exchanged.iter().all(|&[&first, &second]| kind(first).is_none() || kind(first) != kind(second)) {
                        found.push((exchanged.len(), Spelt { line, spellings: spellings.to_vec() }));
                    }
                });
            }
        }
        found.into_iter().min_set_by_key(|(exchanges, _)| *exchanges).into_iter().map(|(_, spelt)| spelt).collect()
    }

    /// Each modifier that some variant of a mnemonic has.
    pub(crate) fn modifiers_of(&self, mnemonic: &str) -> Vec<&str> {
        let positions = self.lines_of(mnemonic).flat_map(in_opcode);
        let spellings = positions.flat_map(|position| &position.spellings).unique_by(|spelling| &spelling.text);
        spellings.flat_map(Spelling::modifiers).unique().collect()
    }

    fn why_not(&self, opcode: &Opcode, given: &[&str]) -> Refusal {
        let name = opcode.mnemonic.text;
        let lines = self.lines_of(name).filter(|line| line.head == line.mnemonic).collect_vec();
        if self.lines_of(name).next().is_none() {
            return Refusal::new(Fault::Opcode, &opcode.mnemonic.span, format!("there is no instruction `{name}`"));
        }
        let known = self.modifiers_of(name);
        if let Some(unknown) = opcode.modifiers.iter().find(|modifier| !known.contains(&modifier.text)) {
            return Refusal::new(Fault::Opcode, &unknown.span, format!("`{name}` has no modifier `.{}`", unknown.text));
        }
        // The fewest modifiers that no variant has together. No opcode has so many that this takes long.
        for indices in (2..=LARGEST_CONFLICT).flat_map(|count| (0..given.len().min(24)).combinations(count)) {
            let some = indices.iter().map(|&index| given[index]).collect_vec();
            if !lines.iter().any(|line| unfilled(in_opcode(line), &some).is_some()) {
                let spelt = some.iter().map(|modifier| format!("`.{modifier}`")).join(" and ");
                let last = &opcode.modifiers[indices[indices.len() - 1]];
                return Refusal::new(Fault::Opcode, &last.span, format!("{spelt} do not go together in `{name}`"));
            }
        }
        let fewest = lines.iter().filter_map(|line| unfilled(in_opcode(line), given)).min_set_by_key(Vec::len);
        let choices = fewest.iter().filter_map(|positions| positions.first()).flat_map(|position| &position.spellings);
        let message = match choices.map(|spelling| format!("`{}`", spelling.text)).unique().collect_vec() {
            _ if fewest.is_empty() => format!("no variant of `{name}` has all of these modifiers"),
            choices if choices.is_empty() => {
                format!("the types, spaces or layouts of `{opcode}` are in the wrong order")
            }
            choices if choices.len() == 1 => format!("`{opcode}` lacks {}", choices[0]),
            choices => format!("`{opcode}` lacks one of {}", choices.join(", ")),
        };
        Refusal::new(Fault::Opcode, &opcode.span(), message)
    }
}

/// A line's positions without the name's suffix, which comes last.
fn in_opcode(line: &Line) -> &[Position] {
    &line.positions[..line.positions.partition_point(|position| !position.is_suffix)]
}

/// Adds to `order` the index of a given modifier that is `wanted`, and that is not in `order` yet.
fn take(wanted: &str, given: &[&str], order: &mut Vec<usize>) -> bool {
    let index = (0..given.len()).find(|index| given[*index] == wanted && !order.contains(index));
    order.extend(index);
    index.is_some()
}

/// Calls `found` for each way to go on from the `chosen` spellings that uses up the given modifiers. `order` has the
/// index of each one that is used, in the order of the line.
fn choose<'a>(
    line: &'a Line,
    given: &[&str],
    chosen: &mut Vec<&'a Spelling>,
    order: &mut Vec<usize>,
    found: &mut impl FnMut(&[&'a Spelling], &[usize]),
) {
    let Some(position) = line.positions.get(chosen.len()) else {
        if order.len() == given.len() {
            found(chosen, order);
        }
        return;
    };
    let used = order.len();
    for spelling in &position.spellings {
        if position.is_suffix || spelling.modifiers().all(|wanted| take(wanted, given, order)) {
            chosen.push(spelling);
            choose(line, given, chosen, order, found);
            chosen.pop();
        }
        order.truncate(used);
    }
}

/// If the positions can take all of the `given` modifiers, the fewest positions that then still need one.
fn unfilled<'a>(positions: &'a [Position], given: &[&str]) -> Option<Vec<&'a Position>> {
    let Some((position, later)) = positions.split_first() else { return given.is_empty().then(Vec::new) };
    let outcomes = position.spellings.iter().map(|spelling| {
        let mut rest = given.to_vec();
        let mut take = |modifier: &str| rest.iter().position(|other| *other == modifier).map(|at| rest.remove(at));
        let untaken = spelling.modifiers().filter(|modifier| take(modifier).is_none()).count();
        (rest, untaken > 0)
    });
    // Of two spellings that take the same, the one that needs no more is the better.
    let attempts = outcomes.sorted().dedup_by(|a, b| a.0 == b.0).filter_map(|(rest, is_unfilled)| {
        Some(is_unfilled.then_some(position).into_iter().chain(unfilled(later, &rest)?).collect_vec())
    });
    attempts.min_by_key(Vec::len)
}
