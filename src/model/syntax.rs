//! The whole syntax of a table, rare variants included, in lines like those of the PTX manual.

use std::fmt::Debug;
use std::sync::Arc;

use itertools::Itertools as _;

use super::{Instruction, Signature, Targets, Text};
use crate::error::Result;
use crate::names;
use crate::source::Location;

/// Ends the name of a variant with a guard.
pub const GUARD_SUFFIX: &str = "if";

/// One value for each axis of a table, each in a bit field of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variant(pub u128);

/// A table of instructions, which expands its variants on demand.
pub trait Table: Debug + Send + Sync {
    fn location(&self) -> &Location;
    /// False if no name or opcode of the table can start as `spelling` does. It is much cheaper than the lines.
    fn may_have(&self, spelling: &str) -> bool;
    /// Whether its file has a hand-written function of this name.
    fn has_extra(&self, name: &str) -> bool;
    /// Each working variant is in exactly one line.
    fn lines(&self) -> Result<&[Line]>;
    fn instructions(&self, variants: &[Variant]) -> Result<Vec<Arc<Instruction>>>;
    /// Variants that the table lacks, each one step away from one that it has.
    #[cfg(feature = "cli")]
    fn neighbours(&self) -> Result<Vec<Neighbour>>;
    /// Differs if the table, or anything that it draws on but a set of targets, was edited.
    #[cfg(feature = "cli")]
    fn digest(&self) -> Result<u64>;
}

/// A variant that its table lacks.
#[cfg(feature = "cli")]
pub struct Neighbour {
    /// What it would be, with the targets of the variant beside it.
    pub instruction: Instruction,
    /// The entry of `exclude` that leaves it out, if one does.
    pub exclusion: Option<Location>,
    /// Whether that entry says why, although ptxas may accept it.
    pub is_explained: bool,
}

/// The variants that take any one spelling from each position. They have the same operands but for their types.
#[derive(Clone, Debug)]
pub struct Line {
    /// The first word of its names.
    pub mnemonic: Text,
    /// How its opcodes start: the mnemonic, or all of the opcode if the table gives names of its own.
    pub head: Text,
    pub positions: Vec<Position>,
    /// The variant with the first spelling of each position.
    pub first: Variant,
    /// That of the first variant, then any other that one spelling gives.
    pub docs: Vec<Text>,
    /// That of the first variant, then one for each other way in which the operands lie in registers.
    pub signatures: Vec<Arc<Signature>>,
    /// One for each of the signature's operands.
    pub operands: Vec<OperandFacts>,
    /// What all variants need. A spelling may need more.
    pub targets: Arc<Targets>,
    pub has_wrappers: bool,
}

/// A place in a name where there is a choice, perhaps of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    /// Whether it is a part of the name's suffix, and not of the opcode.
    pub is_suffix: bool,
    /// The bits of a [`Variant`] that choose the spelling.
    pub mask: u128,
    pub spellings: Vec<Spelling>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spelling {
    /// Any number of modifiers, each after a dot.
    pub text: Text,
    /// What it makes a [`Fact`], unless its text [implies](FactKind::implied_by) that.
    pub value: Option<Text>,
    pub targets: Option<Arc<Targets>>,
    pub bits: u128,
}

impl Spelling {
    pub fn modifiers(&self) -> impl Iterator<Item = &str> + Clone {
        self.text.split('.').filter(|modifier| !modifier.is_empty())
    }
}

/// An operand's type, length and window, in the order of [`FactKind`].
pub type OperandFacts = [Fact; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum FactKind {
    Type,
    Length,
    /// The space that an address is converted to. It is empty for any other operand.
    Window,
}

impl FactKind {
    /// What a spelling says by itself: `.v4` a length of 4, and `.shared::cta` the window `shared`.
    pub fn implied_by(self, spelling: &str) -> &str {
        let word = spelling.trim_start_matches('.');
        match self {
            Self::Type => word,
            Self::Length => word.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or("1"),
            Self::Window => word.split(':').next().filter(|space| !space.is_empty()).unwrap_or("generic"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fact {
    Fixed(Text),
    /// It follows from the spelling at the position with this index.
    Chosen(usize),
}

impl Line {
    /// The variant with these spellings, one for each position.
    pub fn variant<'a>(&self, spellings: impl IntoIterator<Item = &'a Spelling>) -> Variant {
        let set = |bits: u128, (position, spelling): (&Position, &Spelling)| bits & !position.mask | spelling.bits;
        Variant(self.positions.iter().zip(spellings).fold(self.first.0, set))
    }

    pub fn size(&self) -> usize {
        self.positions.iter().map(|position| position.spellings.len()).fold(1, usize::saturating_mul)
    }

    pub fn variants(&self) -> impl Iterator<Item = Variant> {
        let combinations = self.positions.iter().map(|position| &position.spellings).multi_cartesian_product();
        combinations.map(|spellings| self.variant(spellings))
    }

    /// The variant whose instruction has this name.
    pub fn named(&self, name: &str) -> Option<Variant> {
        fn choose<'a>(positions: &'a [Position], rest: &str) -> Option<Vec<&'a Spelling>> {
            let Some((position, later)) = positions.split_first() else { return rest.is_empty().then(Vec::new) };
            position.spellings.iter().find_map(|spelling| {
                let later = choose(later, names::strip_opcode(rest, &spelling.text)?)?;
                Some([spelling].into_iter().chain(later).collect())
            })
        }
        choose(&self.positions, names::strip_opcode(name, &self.mnemonic)?).map(|spellings| self.variant(spellings))
    }
}

/// What PTX's words mean in any instruction. `docs/definitions.md` describes the lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words {
    pub types: Vec<Text>,
    pub spaces: Vec<Text>,
    pub layouts: Vec<Text>,
    pub consistency: Vec<Text>,
    pub collective: Vec<Text>,
    pub changing: Vec<Text>,
}

impl Words {
    /// The kind of a modifier whose order among those of its kind has meaning, as that of a conversion's types has.
    pub fn ordered_kind(&self, modifier: &str) -> Option<&'static str> {
        let kinds = [("type", &self.types), ("space", &self.spaces), ("layout", &self.layouts)];
        kinds.into_iter().find(|(_, words)| words.iter().any(|word| **word == *modifier)).map(|(kind, _)| kind)
    }
}
