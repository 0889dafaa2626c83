//! A carry flag that crosses from one statement to another.

use super::rule::{Problem, Rule};
use crate::lint::body::Body;

pub const RULE: Rule = Rule {
    name: "split-carry",
    reason: "The compiler does not see the carry flag, and may drop or move a pure statement.",
    faulty: r#"asm("add.cc.u32 %0, %0, 1;" : "+r"(y));
asm("addc.u32 %0, %0, 0;" : "+r"(x));"#,
    fixed: r#"asm("add.cc.u32 %0, %0, 1; addc.u32 %1, %1, 0;" : "+r"(y), "+r"(x));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let words = &body.database.words;
    let first = body.steps.iter().find(|step| step.has_word(&words.reads_carry) || step.has_word(&words.sets_carry));
    let is_at_risk = body.asm.promises.is_pure || body.before.is_carry_from_pure;
    let problem = first.filter(|step| is_at_risk && step.has_word(&words.reads_carry)).map(|step| {
        let opcode = &step.statement.opcode;
        let message = format!("`{opcode}` takes the carry of another `asm` statement, and one of the two is pure");
        let fix = format!("put the whole chain into one statement, or in each {}", body.asm.language.how_to_keep());
        Problem::warning(&opcode.span(), message, fix)
    });
    problem.into_iter().collect()
}
