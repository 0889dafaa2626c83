//! The syntax lines of all tables, by their mnemonics.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{Fact, FactKind, Line, Spelling, Targets, Text, Type, Variant, Words};
use crate::names;

/// Every valid variant of the loaded tables, in syntax lines like those of the PTX manual.
#[derive(Debug, Default)]
pub struct Isa {
    /// In the order of the families and their tables.
    lines: Vec<Line>,
    by_mnemonic: FxHashMap<Text, Vec<usize>>,
    /// For each special register, like `%tid.x`, the line that reads it.
    special_registers: FxHashMap<Text, usize>,
    pub(super) words: Words,
    pub(super) types: FxHashMap<Text, Arc<Type>>,
}

impl Isa {
    pub(crate) fn new<'t>(lines: Vec<Line>, words: Words, types: impl Iterator<Item = &'t Arc<Type>>) -> Self {
        let types = types.map(|ty| (ty.name.clone(), ty.clone())).collect();
        let mut isa = Self { words, types, ..Self::default() };
        for (index, line) in lines.iter().enumerate() {
            isa.by_mnemonic.entry(names::mnemonic(&line.head).into()).or_default().push(index);
            if let Some(register) = line.special_register() {
                isa.special_registers.entry(register.clone()).or_insert(index);
            }
        }
        Self { lines, ..isa }
    }

    pub(crate) fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The lines whose opcodes start with this word.
    pub(crate) fn lines_of(&self, mnemonic: &str) -> impl Iterator<Item = &Line> + Clone + use<'_> {
        self.by_mnemonic.get(mnemonic).into_iter().flatten().map(|&index| &self.lines[index])
    }

    /// The instruction that reads a special register, like `%tid.x`.
    pub fn special_register(&self, name: &str) -> Option<Spelt<'_>> {
        let line = &self.lines[*self.special_registers.get(name)?];
        Some(Spelt { line, spellings: line.positions.iter().map(|position| &position.spellings[0]).collect() })
    }

    /// The variant whose instruction has this name, like `ld_local_u32`.
    pub fn named(&self, name: &str) -> Option<Spelt<'_>> {
        self.lines.iter().find_map(|line| Some(Spelt { line, spellings: line.spellings_of(name)? }))
    }
}

/// One variant of a syntax line, by its spelling at each position.
#[derive(Clone, Debug)]
pub struct Spelt<'a> {
    pub(crate) line: &'a Line,
    pub(crate) spellings: Vec<&'a Spelling>,
}

impl<'a> Spelt<'a> {
    /// The opcode with the modifiers in the manual's order, which is the same for every way to write it.
    pub fn opcode(&self) -> String {
        self.text(&self.line.head, false)
    }

    /// The name of its instruction.
    pub fn name(&self) -> String {
        names::of_opcode(&self.text(&self.line.mnemonic, true), None)
    }

    fn text(&self, start: &str, has_suffix: bool) -> String {
        let kept =
            self.line.positions.iter().zip(&self.spellings).filter(|(position, _)| has_suffix || !position.is_suffix);
        kept.fold(start.to_owned(), |text, (_, spelling)| text + &spelling.text)
    }

    /// The targets that have the variant.
    pub fn targets(&self) -> Arc<Targets> {
        let more = self.spellings.iter().flat_map(|spelling| &spelling.targets);
        // A variant that no target has is an error once it is expanded.
        more.fold(self.line.targets.clone(), |all, next| all.intersection(next).map_or(all, Arc::new))
    }

    /// Whether its opcode starts with one of these mnemonics.
    pub(super) fn is_among(&self, mnemonics: &[Text]) -> bool {
        mnemonics.iter().any(|word| **word == *names::mnemonic(&self.line.head))
    }

    pub(crate) fn variant(&self) -> Variant {
        self.line.variant(self.spellings.iter().copied())
    }

    /// The type, length or window of the operand with this index.
    pub(crate) fn fact(&self, operand: usize, kind: FactKind) -> &'a str {
        match &self.line.operands[operand][kind as usize] {
            Fact::Fixed(value) => value,
            &Fact::Chosen(position) => {
                let Spelling { value, text, .. } = self.spellings[position];
                value.as_deref().unwrap_or_else(|| kind.implied_by(text))
            }
        }
    }
}
