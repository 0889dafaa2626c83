//! The wrapper that does what an `asm` statement is meant to. `templates/_cli/lint.j2` spells its call.

use std::sync::Arc;

use minijinja::context;

use super::body::{Body, Step};
use crate::Result;
use crate::model::Instruction;
use crate::names::GUARD_SUFFIX;
use crate::ptx::OperandKind;
use crate::render::Templates;
use crate::render::object::ToValue as _;

#[derive(Clone)]
pub struct Replacement {
    /// The call, with the names of the wrapper's parameters as arguments.
    pub call: String,
    /// Whether the default output lacks the wrapper.
    pub is_rare: bool,
}

pub fn find(body: &Body, templates: &Templates) -> Result<Option<Replacement>> {
    let Some(instruction) = instruction(body).filter(|instruction| instruction.no_wrapper.is_none()) else {
        return Ok(None);
    };
    let variables = context! { instruction => instruction.to_value(), language => <&str>::from(body.asm.language) };
    let call = templates.render_one(body.database, "_cli/lint.j2", variables)?.trim().to_owned();
    Ok((!call.is_empty()).then_some(Replacement { call, is_rare: !instruction.is_common }))
}

/// The instruction that is all there is to a statement, apart from a test that sets its guard.
fn instruction(body: &Body) -> Option<Arc<Instruction>> {
    let step = match &body.steps[..] {
        [only] => only,
        [test, guarded] if only_sets_guard(test, guarded) => guarded,
        _ => return None,
    };
    let resolved = step.outcome.as_ref().ok().filter(|resolved| resolved.others.is_empty())?;
    let has_offset = resolved.bindings.iter().any(|binding| matches!(binding.written.kind, OperandKind::Offset(_)));
    // A later statement may use a name that is declared outside braces.
    if has_offset || !step.lacking.is_empty() || !body.module.errors.is_empty() || !body.unscoped.is_empty() {
        return None;
    }
    let variant = match step.statement.guard {
        Some(_) => body.database.isa().named(&format!("{}_{GUARD_SUFFIX}", resolved.variant.name()))?,
        None => resolved.variant.clone(),
    };
    body.database.instruction_of(&variant).ok()
}

fn only_sets_guard(test: &Step, guarded: &Step) -> bool {
    let (Ok(resolved), Some(guard)) = (&test.outcome, &guarded.statement.guard) else { return false };
    let mut written = resolved.bindings.iter().filter(|binding| binding.is_written);
    resolved.effects.is_pure() && written.all(|binding| binding.written.name() == Some(guard.predicate.text))
}
