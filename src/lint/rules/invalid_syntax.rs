//! Text that is not PTX.

use super::rule::{Problem, Rule};
use crate::lint::body::Body;

pub const RULE: Rule = Rule {
    name: "invalid-syntax",
    reason: "ptxas cannot parse the text.",
    faulty: r#"asm volatile("membar.gl");"#,
    fixed: r#"asm volatile("membar.gl;");"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let fix = "end each statement with `;`, and put `,` between operands";
    body.module.errors.iter().map(|error| Problem::error(&error.span, &error.message, fix)).collect()
}
