//! Writes to an input.

use itertools::Itertools as _;

use super::rule::{Problem, Rule};
use crate::lint::body::Body;
use crate::model::Direction;

pub const RULE: Rule = Rule {
    name: "input-written",
    reason: "The compiler goes on using the register of an input.",
    faulty: r#"asm("not.b32 %1, %1; mov.b32 %0, %1;" : "=r"(y) : "r"(x));"#,
    fixed: r#"asm("not.b32 %0, %1;" : "=r"(y) : "r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let written = body.uses().filter(|used| used.is_written && used.operand.direction == Direction::In);
    let problems = written.unique_by(|used| used.index).map(|used| {
        let message = format!("operand {} is an input, but is written", used.index);
        Problem::warning(&used.span, message, "make it an output, or work in a `.reg` of your own")
    });
    problems.collect()
}
