//! Generic and global addresses of 32 bits.

use super::rule::{Problem, Rule};
use crate::lint::body::Body;

pub const RULE: Rule = Rule {
    name: "narrow-address",
    reason: "Without `.shared`, a 32-bit shared address is taken for a generic one.",
    faulty: r#"asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(x) : "r"(y));"#,
    fixed: r#"asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(x) : "r"(y));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let problems = body.resolved().flat_map(|(step, resolved)| {
        resolved.bindings.iter().filter(|binding| binding.bits.is_some_and(|bits| bits < 64)).filter_map(|binding| {
            let (window, fix) = match binding.window? {
                window @ "generic" => (window, "add `.shared` to the opcode, or pass a 64-bit pointer"),
                window @ "global" => (window, "pass a 64-bit pointer"),
                _ => return None,
            };
            let message =
                format!("`{}` takes a {window} address, but this one has fewer than 64 bits", step.statement.opcode);
            Some(Problem::warning(&binding.written.span, message, fix))
        })
    });
    problems.collect()
}
