//! An instruction as a call of inline assembly in LLVM IR, for a builtin that has no form.

use std::sync::Arc;

use super::{Argument, Assembly, Call, Direction, Instruction, Register, Slot, Source};
use crate::Diagnostic;

/// The call, with the statement's text and its constraints.
pub(super) fn inline(instruction: &Instruction) -> Result<(Call, (String, String)), Diagnostic> {
    let Assembly { text, run, slots } = Assembly::new(&instruction.signature);
    let is_simple = |slot: &Arc<Slot>| {
        let is_address_out = slot.direction == Direction::Out && slot.operand.temporary(true).is_some();
        let is_whole = slot.element.is_none() && slot.operand.ty.fields.len() < 2;
        slot.direction != Direction::InOut && slot.operand.pointer().map_or(is_whole, |_| !is_address_out)
    };
    if run.is_some() || !slots.iter().all(is_simple) {
        return Err(Diagnostic::new("without an `llvm` form, each operand must be one register that goes one way"));
    }
    let mut text = text.replace('$', "$$").replace("<opcode>", &instruction.opcode);
    let mut call = Call { arguments: Vec::new(), results: Vec::new() };
    let mut constraints = Vec::new();
    for (number, slot) in slots.iter().enumerate() {
        text = text.replace(&format!("<{number}>"), &format!("${number}"));
        let is_pointer = slot.operand.pointer().is_some();
        let letter = if is_pointer { Register::Address } else { slot.register }.constraint();
        let ty = match slot.register {
            _ if is_pointer => slot.operand.llvm(),
            Register::B16 => "i16".into(),
            Register::B32 => "i32".into(),
            Register::B64 | Register::Address => "i64".into(),
            Register::F32 => "float".into(),
            Register::F64 => "double".into(),
        };
        if slot.direction == Direction::Out {
            constraints.push(format!("={letter}"));
            call.results.push(ty);
        } else {
            constraints.push(if slot.direction == Direction::Const { "n" } else { letter }.into());
            call.arguments.push(Arc::new(Argument { ty, source: Source::Operand(slot.operand.clone(), None) }));
        }
    }
    constraints.extend(instruction.signature.effects.clobbers_memory().then(|| "~{memory}".into()));
    Ok((call, (text, constraints.join(","))))
}
