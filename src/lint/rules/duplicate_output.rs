//! A register that one instruction writes twice.

use itertools::Itertools as _;

use super::rule::{Problem, Rule};
use crate::lint::body::Body;
use crate::ptx::OperandKind;

pub const RULE: Rule = Rule {
    name: "duplicate-output",
    reason: "One of two results is lost.",
    faulty: r#"asm("mov.b64 {%0, %0}, 7;" : "=r"(x));"#,
    fixed: r#"asm("mov.b64 {%0, _}, 7;" : "=r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let repeated = body.resolved().filter_map(|(_, resolved)| {
        let written = resolved.bindings.iter().filter(|binding| binding.is_written);
        let registers = written.filter_map(|binding| match binding.written.kind {
            OperandKind::Name(name, element) if name != "_" => Some((name, element, &binding.written.span)),
            _ => None,
        });
        registers.duplicates_by(|&(name, element, _)| (name, element)).next()
    });
    let fix = "give each element a register of its own, or `_`";
    repeated.map(|(.., span)| Problem::warning(span, "the instruction writes this register twice", fix)).collect()
}
