//! Outputs that are written while an input is still needed.

use super::rule::{Problem, Rule};
use crate::lint::asm::Language;
use crate::lint::body::{Body, OperandUse, Step};
use crate::model::Direction;

pub const RULE: Rule = Rule {
    name: "missing-early-clobber",
    reason: "Without `&`, an output may share its register with an input that is read later.",
    faulty: r#"asm("not.b32 %0, %0; add.s32 %0, %0, %1;" : "+r"(x) : "r"(x));"#,
    fixed: r#"asm("not.b32 %0, %0; add.s32 %0, %0, %1;" : "+&r"(x) : "r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    // The first write of an output in each class of registers. Only registers of one class can be shared.
    let mut written: Vec<(&Step, &OperandUse)> = Vec::new();
    for step in body.straight_start() {
        for input in step.uses.iter().filter(|used| used.is_read && used.operand.direction == Direction::In) {
            let is_at_risk = |(writer, output): &&(&Step, &OperandUse)| {
                output.operand.class == input.operand.class && !are_exclusive(writer, step)
            };
            if let Some((_, output)) = written.iter().find(is_at_risk) {
                return vec![problem(body.asm.language, output, input)];
            }
        }
        let is_shareable =
            |used: &&OperandUse| used.operand.direction != Direction::In && !used.operand.is_early_clobber;
        for output in step.uses.iter().filter(|used| used.is_written).filter(is_shareable) {
            if written.iter().all(|(_, earlier)| earlier.operand.class != output.operand.class) {
                written.push((step, output));
            }
        }
    }
    Vec::new()
}

/// Whether one has the guard `@p`, and the other `@!p`.
fn are_exclusive(a: &Step, b: &Step) -> bool {
    let guards = a.statement.guard.as_ref().zip(b.statement.guard.as_ref());
    guards.is_some_and(|(a, b)| a.predicate.text == b.predicate.text && a.is_negated != b.is_negated)
}

fn problem(language: Language, output: &OperandUse, input: &OperandUse) -> Problem {
    let (output_index, input_index) = (output.index, input.index);
    let message =
        format!("operand {output_index} is written before operand {input_index} is read, and may share its register");
    let fix = match language {
        Language::Rust => "use `out` or `inout` for each output that is written so early",
        _ => "put `&` into the constraint of each output that is written so early, as in `=&r`",
    };
    Problem::warning(&output.span, message, fix)
}
