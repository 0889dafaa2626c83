//! The whole syntax of a table, rare variants included, in lines like those of the PTX manual.

use std::sync::Arc;

use itertools::Itertools as _;

use super::{Grouping, Operand, Shape, Signature, Targets, Text};
use crate::names;

/// One value for each axis of a table, each in a bit field of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variant(pub u128);

/// The variants that take any one spelling from each position. They have the same operands but for their types.
#[derive(Clone, Debug)]
pub struct Line {
    pub family: Text,
    /// The index of its table among all that are loaded.
    pub table: usize,
    /// The first word of its names.
    pub mnemonic: Text,
    /// How its opcodes start: the mnemonic, or all of the opcode if the table gives names of its own.
    pub head: Text,
    pub positions: Vec<Position>,
    /// The variant with the first spelling of each position.
    pub first: Variant,
    /// The distinct descriptions, the first variant's first.
    pub docs: Vec<Text>,
    /// The first variant's signature, then one for each other way in which the operands lie in registers.
    pub signatures: Vec<Arc<Signature>>,
    /// One for each of the signature's operands.
    pub operands: Vec<OperandFacts>,
    /// How the operands are written in the instruction's own statement.
    pub shapes: Vec<Shape>,
    /// The requirement of all variants. A spelling may add to it.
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
    /// The value of each [`Fact`] that its position chooses, unless its text [implies](FactKind::implied_by) the value.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FactKind {
    Type,
    Length,
    /// The space that an address is converted to. It is empty for any other operand.
    Window,
}

impl FactKind {
    pub const ALL: [Self; 3] = [Self::Type, Self::Length, Self::Window];

    /// The fact that a spelling gives by itself: `.v4` a length of 4, and `.shared::cta` the window `shared`.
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
    /// The fact follows from the spelling at the position with this index.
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

    /// The spellings of the variant whose instruction has this name.
    pub fn spellings_of(&self, name: &str) -> Option<Vec<&Spelling>> {
        fn choose<'a>(positions: &'a [Position], rest: &str) -> Option<Vec<&'a Spelling>> {
            let Some((position, later)) = positions.split_first() else { return rest.is_empty().then(Vec::new) };
            position.spellings.iter().find_map(|spelling| {
                let later = choose(later, names::strip_opcode(rest, &spelling.text)?)?;
                Some([spelling].into_iter().chain(later).collect())
            })
        }
        choose(&self.positions, names::strip_opcode(name, &self.mnemonic)?)
    }

    /// The operand with this index in the first variant. Outputs come before inputs.
    pub fn operand(&self, index: usize) -> &Operand {
        self.signatures[0].operands().nth(index).expect("shapes and facts index the line's own operands")
    }

    /// The special register that it reads, like `%tid.x`.
    pub fn special_register(&self) -> Option<&Text> {
        if let [Shape::Operand { .. }, Shape::Fixed(register)] = &self.shapes[..] { Some(register) } else { None }
    }

    pub fn has_suffix(&self) -> bool {
        self.positions.iter().any(|position| position.is_suffix && !position.spellings[0].text.is_empty())
    }

    /// Whether its wrappers have more than the instruction: a guard, other statements, or an operand in a comment.
    pub fn adds_to_statement(&self) -> bool {
        let signature = &self.signatures[0];
        !signature.prefix.is_empty() || signature.has_several_statements() || signature.syntax.contains("/*")
    }

    /// The operands that have one fixed value.
    pub fn constants(&self) -> Vec<&Shape> {
        self.shapes.iter().flat_map(Shape::leaves).filter(|leaf| matches!(leaf, Shape::Constant(_))).collect()
    }

    /// One of its shapes for a reader: `[texture, {x, y}]`.
    pub fn spelt(&self, shape: &Shape) -> String {
        self.spelt_with(shape, "", None)
    }

    /// A shape with `mark` before the name of each register. A temporary one is called `temporary`, or else by its type.
    pub fn spelt_with(&self, shape: &Shape, mark: &str, temporary: Option<&str>) -> String {
        let all = |shapes: &[Shape], separator| {
            shapes.iter().map(|part| self.spelt_with(part, mark, temporary)).join(separator)
        };
        match shape {
            Shape::Operand { index, selector } => format!("{mark}{}{}", self.operand(*index).name, all(selector, "")),
            Shape::Temporary(ty) => format!("{mark}{}", temporary.unwrap_or(ty)),
            Shape::Fixed(text) => text.to_string(),
            Shape::Constant(value) => value.to_string(),
            Shape::Group { grouping, parts, suffix } => match grouping {
                Grouping::Not => format!("!{}", all(parts, "")),
                Grouping::Negated => format!("-{}", all(parts, "")),
                Grouping::Pair => all(parts, "|"),
                Grouping::Offset => all(parts, "+"),
                Grouping::Vector => format!("{{{}}}", all(parts, ", ")),
                Grouping::Address => format!("[{}]{suffix}", all(parts, ", ")),
                Grouping::Other => format!("({})", all(parts, ", ")),
            },
        }
    }
}

/// Lists of mnemonics and modifiers whose meaning is the same in every instruction. `docs/definitions.md` describes the lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Words {
    pub types: Vec<Text>,
    pub spaces: Vec<Text>,
    pub layouts: Vec<Text>,
    pub consistency: Vec<Text>,
    pub collective: Vec<Text>,
    pub changing: Vec<Text>,
    pub widening: Vec<Text>,
    pub optional_braces: Vec<Text>,
    pub registers_only: Vec<Text>,
    pub compounds: Vec<Text>,
    pub sets_carry: Vec<Text>,
    pub reads_carry: Vec<Text>,
}

impl Words {
    /// The kind of a modifier whose order among those of its kind has meaning, as that of a conversion's types has.
    pub fn ordered_kind(&self, modifier: &str) -> Option<&'static str> {
        let kinds = [("type", &self.types), ("space", &self.spaces), ("layout", &self.layouts)];
        kinds.into_iter().find(|(_, words)| words.iter().any(|word| **word == *modifier)).map(|(kind, _)| kind)
    }
}
