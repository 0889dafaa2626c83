//! A syntax line as the C++ matcher takes it: slots of single modifiers, which say what they decide of the operands.

use itertools::Itertools as _;

use crate::model::{Fact, FactKind, Line, Position, Spelling, Text, Words};

#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Choice {
    /// Empty for no modifier.
    pub words: Vec<Text>,
    /// The type, length and window that it gives to operands. Every type of an opcode gives one, if only `void`.
    pub facts: [Option<Text>; 3],
    /// The key of the targets that it needs beyond those of its row.
    pub need: Option<Text>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModifierSlot {
    pub choices: Vec<Choice>,
    /// Whether the operands may decide it. That holds for types and sizes; any other modifier must be written.
    pub is_open: bool,
}

/// `Line_` in C++. Several syntax lines may join in one row.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Row {
    pub slots: Vec<ModifierSlot>,
    pub need: Text,
}

/// Whether a modifier is numbers with a letter each, like `v4`, `2d` and `m64n8k16`.
pub fn is_size(word: &str) -> bool {
    let numbers = word.split(char::is_alphabetic).filter(|digits| !digits.is_empty()).collect_vec();
    numbers.len() == word.matches(char::is_alphabetic).count()
        && numbers.iter().all(|digits| digits.parse::<u32>().is_ok())
}

impl ModifierSlot {
    fn new(line: &Line, index: usize, position: &Position, words: &Words) -> Self {
        let mut texts = position.spellings.iter().map(|spelling| spelling.text.trim_start_matches('.'));
        let is_type = |word: &str| words.ordered_kind(word) == Some("type");
        let has_types = texts.clone().all(is_type);
        let gives = |kind: FactKind| line.operands.iter().any(|facts| facts[kind as usize] == Fact::Chosen(index));
        let choice = |spelling: &Spelling| Choice {
            words: spelling.modifiers().map(Text::from).collect(),
            facts: FactKind::ALL.map(|kind| match gives(kind) {
                true => spelling.value.clone().or(Some(kind.implied_by(&spelling.text).into())),
                false => (kind == FactKind::Type && has_types).then(|| "void".into()),
            }),
            need: spelling.targets.as_ref().map(|targets| targets.key.clone()),
        };
        Self {
            choices: position.spellings.iter().map(choice).sorted().collect(),
            is_open: has_types || gives(FactKind::Length) && texts.all(|word| word.is_empty() || is_size(word)),
        }
    }

    /// A slot with a choice for each of these modifiers, which says nothing of the operands.
    pub fn of_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let choice = |word: &str| Choice { words: vec![word.into()], ..Choice::default() };
        Self { choices: words.into_iter().map(choice).collect(), is_open: false }
    }

    pub fn gives(&self, kind: FactKind) -> bool {
        self.choices[0].facts[kind as usize].is_some()
    }

    pub fn has_types(&self) -> bool {
        self.is_open && self.gives(FactKind::Type)
    }

    pub fn words(&self) -> impl Iterator<Item = &Text> {
        self.choices.iter().flat_map(|choice| &choice.words)
    }

    /// Whether a call must write one of its modifiers.
    pub fn is_required(&self) -> bool {
        !self.is_open && !self.choices[0].words.is_empty()
    }

    /// The ways to write it with one modifier a slot. A choice like `.xorsign.abs` becomes slots of its own.
    fn in_single_words(&self) -> Vec<Vec<Self>> {
        let (single, several): (Vec<_>, _) = self.choices.iter().cloned().partition(|choice| choice.words.len() < 2);
        let apart = |mut choice: Choice| {
            let rest = choice.words.split_off(1);
            let first = Self { choices: vec![choice], is_open: false };
            [first].into_iter().chain(rest.iter().map(|word| Self::of_words([&**word]))).collect()
        };
        let says_nothing = single == [Choice::default()];
        let together = (!single.is_empty()).then_some(Self { choices: single, is_open: self.is_open });
        let together = together.map(|slot| if says_nothing { Vec::new() } else { vec![slot] });
        together.into_iter().chain(several.into_iter().map(apart)).collect()
    }
}

impl Row {
    /// It has a slot for each position of the opcode, until it is [`finished`](Self::finished).
    pub fn new(line: &Line, words: &Words) -> Self {
        let in_opcode = line.positions.iter().take_while(|position| !position.is_suffix).enumerate();
        let slots = in_opcode.map(|(index, position)| ModifierSlot::new(line, index, position, words));
        Self { slots: slots.collect(), need: line.targets.key.clone() }
    }

    /// Joins rows that differ in one slot only, for as long as there are such, and gives each slot single modifiers.
    pub fn finished(rows: Vec<Self>) -> Vec<Self> {
        let mut joined: Vec<Self> = Vec::new();
        for mut row in rows.into_iter().sorted() {
            while let Some((index, slot)) =
                joined.iter().enumerate().find_map(|(index, other)| Some((index, other.only_difference(&row)?)))
            {
                let other = joined.remove(index).slots.swap_remove(slot).choices;
                row.slots[slot].choices = other.iter().merge(&row.slots[slot].choices).dedup().cloned().collect();
            }
            joined.push(row);
        }
        let in_single_words = |Self { slots, need }| {
            let ways = slots.iter().map(ModifierSlot::in_single_words).collect_vec().into_iter();
            ways.multi_cartesian_product().map(move |slots| Self { slots: slots.concat(), need: need.clone() })
        };
        joined.into_iter().flat_map(in_single_words).sorted().collect()
    }

    fn only_difference(&self, other: &Self) -> Option<usize> {
        let pairs = || self.slots.iter().zip(&other.slots);
        let purpose = |slot: &ModifierSlot| (slot.is_open, FactKind::ALL.map(|kind| slot.gives(kind)));
        let are_alike = self.need == other.need
            && self.slots.len() == other.slots.len()
            && pairs().all(|(own, other)| purpose(own) == purpose(other));
        pairs().positions(|(own, other)| own != other).exactly_one().ok().filter(|_| are_alike)
    }
}
