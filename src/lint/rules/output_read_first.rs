//! Reads of an output that has no value yet.

use itertools::Itertools as _;

use super::rule::{Problem, Rule};
use crate::lint::body::Body;
use crate::model::Direction;

pub const RULE: Rule = Rule {
    name: "output-read-first",
    reason: "An output has no value until it is written.",
    faulty: r#"asm("not.b32 %0, %0;" : "=r"(x));"#,
    fixed: r#"asm("not.b32 %0, %0;" : "+r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    // A statement reads before it writes. An accumulator counts as written, since an operand may turn its read off.
    let uses = body.straight_start().flat_map(|step| step.uses.iter().sorted_by_key(|used| used.is_written));
    let first_uses = uses.unique_by(|used| used.index);
    let problems = first_uses.filter(|used| used.operand.direction == Direction::Out && !used.is_written).map(|used| {
        let message = format!("operand {} is only an output, but is read before it is written", used.index);
        let fix = format!("check the operand's number, or {}", body.asm.language.how_to_update());
        Problem::warning(&used.span, message, fix)
    });
    problems.collect()
}
