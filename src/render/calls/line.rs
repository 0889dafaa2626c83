//! Spells a line for the compiler, as `templates/headers/nvptx/detail/syntax.hpp.j2` reads it, and for a person.

use std::sync::Arc;

use itertools::Itertools as _;

use crate::model::{Fact, GUARD_SUFFIX, Line, Position, Spelling, Targets, Words};

/// In bytes.
const LONG_POSITION: usize = 40;

/// A call gives a guard as an operand, and a number in a suffix as a number.
pub fn is_modifier(word: &str) -> bool {
    word != GUARD_SUFFIX && word.parse::<u32>().is_err()
}

/// Whether a modifier is numbers with a letter each, like `v4`, `2d` and `m64n8k16`.
fn is_size(word: &str) -> bool {
    let numbers = word.split(char::is_alphabetic).filter(|digits| !digits.is_empty()).collect_vec();
    numbers.len() == word.matches(char::is_alphabetic).count()
        && numbers.iter().all(|digits| digits.parse::<u32>().is_ok())
}

/// The modifiers of an alternative, as the header's `request_::filter_` has those of a call: a bit for each one's hash.
fn filter(alternative: &str) -> u64 {
    let modifiers = alternative.split(['(', '#']).take(1).flat_map(|text| text.split(['.', '+']).skip(1));
    let hash = |word: &str| word.bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(131).wrapping_add(byte.into()));
    modifiers.fold(0, |bits, word| bits | 1 << (hash(word) % 64))
}

#[derive(Clone, PartialEq)]
pub struct SpeltLine {
    need: usize,
    /// The alternatives of each position.
    positions: Vec<Vec<String>>,
    /// Whether the operands may decide each position.
    is_open: Vec<bool>,
    operands: String,
}

impl SpeltLine {
    pub fn new(line: &Line, needs: &[Arc<Targets>], words: &Words) -> Self {
        let number = |targets: &Targets| needs.iter().position(|need| need.key == targets.key).expect("all are listed");
        let is_named = |index: usize, kinds: usize| {
            line.operands.iter().any(|facts| facts[..kinds].contains(&Fact::Chosen(index)))
        };
        let is_empty = |position: &Position| position.spellings.iter().all(|spelling| spelling.text.is_empty());
        let kept = line.positions.iter().enumerate().filter(|(index, position)| {
            !position.is_suffix && (!is_empty(position) || position.spellings.len() > 1 || is_named(*index, 3))
        });
        let kept = kept.collect_vec();

        let alternative = |Spelling { text, value, targets, .. }: &Spelling| {
            let value = value.iter().map(|value| format!("({value})"));
            let need = targets.iter().map(|targets| format!("#{}", number(targets)));
            value
                .chain(need)
                .fold(if text.is_empty() { "-".to_owned() } else { text.to_string() }, |all, part| all + &part)
        };
        let is_type = |word: &str| words.ordered_kind(word) == Some("type");
        // Operands decide only types and sizes. Any other modifier has a meaning of its own, and must be written.
        let may_follow = |(index, position): &(usize, &Position)| {
            let mut spelt = position.spellings.iter().map(|spelling| spelling.text.trim_start_matches('.'));
            spelt.clone().all(is_type)
                || is_named(*index, 2) && spelt.all(|word| word.is_empty() || is_type(word) || is_size(word))
        };
        let mut positions =
            kept.iter().map(|(_, position)| position.spellings.iter().map(alternative).collect()).collect_vec();
        let mut is_open = kept.iter().map(may_follow).collect_vec();
        let suffixes = line
            .positions
            .iter()
            .filter(|position| position.is_suffix)
            .flat_map(|position| position.spellings[0].modifiers());
        positions.extend(suffixes.filter(|word| *word != GUARD_SUFFIX).map(|word| vec![format!("+{word}")]));
        is_open.resize(positions.len(), false);

        let fact = |fact: &Fact| match fact {
            Fact::Fixed(value) => value.to_string(),
            Fact::Chosen(index) => {
                format!("${}", kept.iter().position(|(other, _)| other == index).expect("it is named"))
            }
        };
        let run_time = line.signatures[0].operands().zip(&line.operands).filter(|(operand, _)| !operand.is_literal());
        let mut operands = run_time.map(|(_, facts)| {
            let [ty, length, window] = facts.each_ref().map(fact);
            let length = if length == "1" { String::new() } else { format!("*{length}") };
            if window.is_empty() { ty + &length } else { format!("{ty}{length}&{window}") }
        });
        Self { need: number(&line.targets), operands: operands.join(" "), positions, is_open }
    }

    /// Joins lines that differ at one position only, for as long as there are such.
    pub fn merged(lines: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut merged: Vec<Self> = Vec::new();
        for mut line in lines {
            let mut place = merged.len();
            while let Some((index, position)) =
                merged.iter().enumerate().find_map(|(index, other)| Some((index, other.only_difference(&line)?)))
            {
                let later = std::mem::replace(&mut line, merged.remove(index)).positions.swap_remove(position);
                line.positions[position] = line.positions[position].iter().cloned().chain(later).unique().collect();
                place = place.min(index);
            }
            merged.insert(place, line);
        }
        merged
    }

    fn only_difference(&self, other: &Self) -> Option<usize> {
        if (self.need, &self.is_open, &self.operands) != (other.need, &other.is_open, &other.operands) {
            return None;
        }
        let position =
            self.positions.iter().zip(&other.positions).positions(|(own, other)| own != other).exactly_one().ok()?;
        [self, other].iter().all(|line| !line.positions[position][0].starts_with('+')).then_some(position)
    }

    /// As the PTX manual writes it: `{.weak|.volatile}.global(.b32|.b64)`.
    pub fn for_reader(&self) -> String {
        let position = |alternatives: &Vec<String>| {
            let texts =
                alternatives.iter().filter_map(|alternative| alternative.split(['(', '#']).next()).collect_vec();
            let mut choices = texts.iter().filter(|text| **text != "-").join("|");
            if let Some(end) = choices.match_indices('|').map(|(at, _)| at).find(|&at| at > LONG_POSITION) {
                choices.replace_range(end.., "|...");
            }
            match texts.len() {
                _ if choices.is_empty() || choices.starts_with('+') => String::new(),
                _ if texts.contains(&"-") => format!("{{{choices}}}"),
                1 => choices,
                _ => format!("({choices})"),
            }
        };
        self.positions.iter().map(position).collect()
    }

    /// The positions that are worth writing once for all of a block's `lines`.
    pub fn repeated<'a>(lines: impl Iterator<Item = &'a Self>) -> Vec<String> {
        let long = lines.flat_map(|line| &line.positions).filter(|alternatives| alternatives.len() > 1);
        let long =
            long.map(|alternatives| alternatives.join("/")).filter(|text| text.len() > LONG_POSITION).collect_vec();
        let counts = long.iter().counts();
        long.iter().unique().filter(|text| counts[text] > 2).cloned().collect()
    }

    pub fn for_compiler(&self, repeated: &[String]) -> String {
        let positions = self.positions.iter().zip(&self.is_open).map(|(alternatives, &is_open)| {
            let text = alternatives.join("/");
            let text = repeated.iter().position(|known| *known == text).map_or(text, |index| format!("@{index}"));
            format!("{}{text} ", if is_open { "?" } else { "" })
        });
        format!("{}#{} {}", positions.collect::<String>(), self.need, self.operands).trim_end().to_owned()
    }

    /// The [`filter`] of the modifiers that a call of this line may have.
    pub fn known(&self) -> u64 {
        self.positions.iter().flatten().fold(0, |bits, alternative| bits | filter(alternative))
    }

    /// The [`filter`] of those that it must have.
    pub fn needed(&self) -> u64 {
        let named =
            self.positions.iter().zip(&self.is_open).filter(|(all, is_open)| !**is_open && !all[0].starts_with('+'));
        let in_all = |alternatives: &Vec<String>| alternatives.iter().fold(u64::MAX, |bits, one| bits & filter(one));
        named.fold(0, |bits, (alternatives, _)| bits | in_all(alternatives))
    }

    pub fn suffixes(&self) -> impl Iterator<Item = &str> {
        self.positions.iter().filter_map(|alternatives| alternatives[0].strip_prefix('+'))
    }
}
