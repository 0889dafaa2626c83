//! Operands that do not fit their instruction.

use super::rule::{Problem, Rule};
use crate::isa::Fault;
use crate::lint::asm::operand_number;
use crate::lint::body::{Body, Step};

pub const RULE: Rule = Rule {
    name: "invalid-operand",
    reason: "The number, shape, width or value of operands is wrong.",
    faulty: r#"asm("not.b64 %0, %0;" : "+r"(x));"#,
    fixed: r#"asm("not.b32 %0, %0;" : "+r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    // A syntax error can make operands look wrong, and has its own rule.
    let steps = body.steps.iter().filter(|_| body.module.errors.is_empty());
    steps.filter_map(|step| beyond_the_list(body, step).or_else(|| unfitting(step))).collect()
}

fn unfitting(step: &Step) -> Option<Problem> {
    let refusal = step.outcome.as_ref().err()?;
    let new = match refusal.fault {
        Fault::Count | Fault::Shape | Fault::Type | Fault::Immediate => Problem::error,
        Fault::Lax => Problem::warning,
        _ => return None,
    };
    Some(new(&refusal.span, &refusal.message, format!("`nvgen show {}` describes its operands", step.statement.opcode)))
}

fn beyond_the_list(body: &Body, step: &Step) -> Option<Problem> {
    let last = body.asm.operands.len().checked_sub(1)?;
    let mut names = step.statement.operands.iter().flat_map(|operand| operand.names());
    let name = names.find(|name| operand_number(name.text).is_some_and(|number| number > last))?;
    Some(Problem::error(&name.span, "there is no operand with this number", format!("the operands are 0 to {last}")))
}
