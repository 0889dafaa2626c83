//! Registers and labels outside braces.

use super::rule::{Problem, Rule};
use crate::lint::asm::UNIQUE;
use crate::lint::body::Body;

pub const RULE: Rule = Rule {
    name: "unscoped-name",
    reason: "Inlining or unrolling declares a register or label twice.",
    faulty: r#"asm(".reg .b32 t; not.b32 t, %0; mov.b32 %0, t;" : "+r"(x));"#,
    fixed: r#"asm("{ .reg .b32 t; not.b32 t, %0; mov.b32 %0, t; }" : "+r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let problem = body.unscoped.iter().find(|name| !name.text.contains(UNIQUE)).map(|name| {
        let message = format!("`{}` is declared outside braces, so a second copy of the statement clashes", name.text);
        Problem::warning(&name.span, message, "put `{` before the declaration, and `}` after its last use")
    });
    problem.into_iter().collect()
}
