//! How an instruction's operands are written, as a tree that statements are matched against.

use super::{Signature, Text};
use crate::ptx::{self, OperandKind};

/// Stands on both sides of an operand's name while the parser reads a signature. A table's own PTX cannot have it.
const MARK: char = '$';

/// The pattern for one operand of a statement, or for a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// One of the signature's operands, by its index. The selector is the parts of a suffix like `.b0`.
    Operand { index: usize, selector: Vec<Shape> },
    /// A register of this type, which the wrapper declares itself.
    Temporary(Text),
    /// Just this text: a special register, the sink `_`, or the letters of a selector.
    Fixed(Text),
    /// Just this integer, or the float with these bits.
    Constant(i64),
    /// Shapes within brackets or around an operator. An address may have a suffix.
    Group { grouping: Grouping, parts: Vec<Shape>, suffix: Text },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    Not,
    Negated,
    Pair,
    Offset,
    Vector,
    Address,
    /// Any other expression.
    Other,
}

impl Grouping {
    /// How an operand holds its parts, and its suffix. `None` for a name or a number.
    pub fn of<'t>(operand: &ptx::Operand<'t>) -> Option<(Self, &'t str)> {
        Some(match operand.kind {
            OperandKind::Name(..) | OperandKind::Integer(_) | OperandKind::Float { .. } => return None,
            OperandKind::Not(_) => (Self::Not, ""),
            OperandKind::Negated(_) => (Self::Negated, ""),
            OperandKind::Pair(_) => (Self::Pair, ""),
            OperandKind::Offset(_) => (Self::Offset, ""),
            OperandKind::Vector(_) => (Self::Vector, ""),
            OperandKind::Address(_, suffix) => (Self::Address, suffix),
            _ => (Self::Other, ""),
        })
    }
}

impl Shape {
    /// The operands of the instruction itself, without the statements that a wrapper has around it.
    pub fn of_operands(signature: &Signature) -> Vec<Self> {
        let marked = |text: &str| text.replace(['<', '>'], &MARK.to_string());
        let text = [&marked(&signature.prefix), "opcode", &marked(&signature.syntax)].concat();
        let module = ptx::parse(&text);
        let own = module.statements().find(|statement| statement.opcode.span().start == signature.prefix.len());
        let operands = own.iter().flat_map(|statement| &statement.operands);
        operands.map(|operand| Self::new(operand, signature, &module)).collect()
    }

    fn new(operand: &ptx::Operand, signature: &Signature, module: &ptx::Module) -> Self {
        let index = |name: &str| signature.operands().position(|operand| *operand.name == *name);
        let plain = |text: &str| match index(text) {
            Some(index) => Self::Operand { index, selector: Vec::new() },
            None => Self::Fixed(text.into()),
        };
        match operand.kind {
            OperandKind::Integer(value) => Self::Constant(value),
            OperandKind::Float { bits, .. } => Self::Constant(bits.cast_signed()),
            OperandKind::Name(name, suffix) => {
                match name.strip_prefix(MARK).and_then(|name| index(name.strip_suffix(MARK)?)) {
                    Some(index) => Self::Operand {
                        index,
                        selector: suffix.split(MARK).filter(|part| !part.is_empty()).map(plain).collect(),
                    },
                    None => declared_type(module, name)
                        .map_or_else(|| Self::Fixed([name, suffix].concat().into()), Self::Temporary),
                }
            }
            _ => {
                let (grouping, suffix) = Grouping::of(operand).expect("it is no name or number");
                let parts = operand.parts().iter().map(|part| Self::new(part, signature, module)).collect();
                Self::Group { grouping, parts, suffix: suffix.into() }
            }
        }
    }

    /// The shapes in it that are no groups, from left to right.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Group { parts, .. } => parts.iter().flat_map(Self::leaves).collect(),
            Self::Operand { selector, .. } => [self].into_iter().chain(selector).collect(),
            _ => vec![self],
        }
    }
}

fn declared_type(module: &ptx::Module, name: &str) -> Option<Text> {
    Some(module.declaration(name)?.modifiers.last()?.text.into())
}
