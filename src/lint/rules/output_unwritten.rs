//! Outputs that nothing writes.

use super::rule::{Problem, Rule};
use crate::lint::asm::Language;
use crate::lint::body::Body;
use crate::model::Direction;

pub const RULE: Rule = Rule {
    name: "output-unwritten",
    reason: "The variable is left undefined.",
    faulty: r#"asm("mov.b32 %0, 1; mov.b32 %0, 2;" : "=r"(y), "=r"(x));"#,
    fixed: r#"asm("mov.b32 %0, 1; mov.b32 %1, 2;" : "=r"(y), "=r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let Some(first) = body.steps.first().filter(|_| body.is_understood()) else { return Vec::new() };
    // An output that is only read has its own rule.
    let mut is_used = vec![false; body.asm.operands.len()];
    body.uses().for_each(|used| is_used[used.index] = true);
    // Triton demands a result even of a statement that has none.
    if body.asm.language == Language::Triton && !body.uses().any(|used| used.is_written) {
        return Vec::new();
    }
    let is_forgotten = |index: &usize| {
        let operand = &body.asm.operands[*index];
        operand.direction == Direction::Out && !operand.is_scratch && !is_used[*index]
    };
    let problems = (0..is_used.len()).filter(is_forgotten).map(|index| {
        let message = format!("operand {index} is an output, but is never written");
        Problem::warning(&first.statement.opcode.span(), message, "check the operands' numbers, or remove the output")
    });
    problems.collect()
}
