//! The names and numbers among a statement's operands, as a flat list.

use crate::ptx::{Operand, OperandKind, Statement};

/// A register, a symbol or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Leaf<'t> {
    /// A number has none.
    pub name: Option<&'t str>,
    /// The value of an integer, the bits of a float, or the 8 in `[%rd1+8]`.
    pub number: i64,
    /// The `.x` in `%tid.x`.
    pub suffix: &'t str,
    /// Whether it stands in square brackets.
    pub is_address: bool,
    /// Whether it follows `!` or `-`.
    pub is_negated: bool,
}

impl<'t> Leaf<'t> {
    /// The guard, then the leaves of each operand.
    pub fn of_statement(Statement { guard, operands, .. }: &Statement<'t>) -> Vec<Self> {
        let guard = guard.iter().map(|guard| Self {
            name: Some(guard.predicate.text),
            is_negated: guard.is_negated,
            ..Self::default()
        });
        guard.chain(operands.iter().flat_map(Self::of_operand)).collect()
    }

    /// The leaves of one operand, from left to right.
    pub fn of_operand(operand: &Operand<'t>) -> Vec<Self> {
        let within = operand.parts().iter().flat_map(Self::of_operand);
        match operand.kind {
            OperandKind::Name(name, suffix) => vec![Self { name: Some(name), suffix, ..Self::default() }],
            OperandKind::Integer(number) => vec![Self { number, ..Self::default() }],
            OperandKind::Float { bits, .. } => vec![Self { number: bits.cast_signed(), ..Self::default() }],
            OperandKind::Address(..) => within.map(|leaf| Self { is_address: true, ..leaf }).collect(),
            OperandKind::Not(_) | OperandKind::Negated(_) => {
                within.map(|leaf| Self { is_negated: true, ..leaf }).collect()
            }
            OperandKind::Offset(_) => match within.collect::<Vec<_>>()[..] {
                [base, Self { name: None, number, .. }] => vec![Self { number, ..base }],
                ref leaves => leaves.to_vec(),
            },
            _ => within.collect(),
        }
    }
}
