//! The constraints of GCC's and LLVM's inline assembly, such as `=&r`.

use crate::lint::asm::{AsmOperand, Class, Language};
use crate::model::Direction;
use crate::names::PREDICATE;

/// `None` for a constraint that NVPTX does not have, which marks another processor's assembly.
pub fn operand(constraint: &str, language: Language, value: Option<i64>) -> Option<AsmOperand> {
    let letters = constraint.trim_start_matches(['=', '+', '&']);
    let tied_to = letters.parse().ok();
    let class = match letters {
        "b" if language != Language::C => Class::Register(PREDICATE),
        "c" if language != Language::C => Class::Register("b16"),
        "h" => Class::Register("b16"),
        "r" => Class::Register("b32"),
        "l" | "N" => Class::Register("b64"),
        "q" => Class::Register("b128"),
        "f" => Class::Register("f32"),
        "d" => Class::Register("f64"),
        "n" | "i" => Class::Constant(value),
        "C" => Class::Text,
        _ => tied_to.map(|_| Class::Other)?,
    };
    let direction = match (constraint.contains('='), constraint.contains('+')) {
        (true, _) => Direction::Out,
        (_, true) => Direction::InOut,
        _ => Direction::In,
    };
    Some(AsmOperand { direction, class, is_early_clobber: constraint.contains('&'), is_scratch: false, tied_to })
}

/// Marks each output that an input is tied to as one that has a value from the start.
pub fn apply_ties(operands: &mut [AsmOperand]) {
    let tied: Vec<_> = operands.iter().filter_map(|operand| operand.tied_to).collect();
    for index in tied {
        if let Some(output) = operands.get_mut(index).filter(|output| output.direction == Direction::Out) {
            output.direction = Direction::InOut;
        }
    }
}
