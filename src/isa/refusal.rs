//! Why a statement is no instruction.

use crate::ptx::Span;

/// Why a statement is no instruction of the tables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refusal {
    /// The kind of mistake.
    pub fault: Fault,
    /// The word or operand that is wrong.
    pub span: Span,
    /// The reason in words.
    pub message: String,
    /// The constant that the variant has at `span`, if the statement has another.
    pub(super) constant: Option<i64>,
}

/// The part of a statement that is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Nothing may be wrong, but the tables have no branches, calls or returns.
    ControlFlow,
    /// The mnemonic or the modifiers.
    Opcode,
    /// The number of operands.
    Count,
    /// The brackets of an operand, or its length.
    Shape,
    /// The type of a register.
    Type,
    /// An operand that must be a constant, or one of some constants.
    Immediate,
    /// An operand that the manual forbids, but that ptxas may let pass.
    Lax,
    /// The target lacks the instruction.
    Target,
}

impl Refusal {
    pub(super) fn new(fault: Fault, span: &Span, message: impl Into<String>) -> Self {
        Self { fault, span: span.clone(), message: message.into(), constant: None }
    }
}
