//! Outputs that are written only under a guard.

use itertools::Itertools as _;

use super::rule::{Problem, Rule};
use crate::lint::body::Body;
use crate::model::Direction;

pub const RULE: Rule = Rule {
    name: "guarded-output",
    reason: "Where the guard is false, the old value is lost.",
    faulty: r#"asm("{ .reg .pred q; setp.ne.s32 q, %1, 0; @q mov.b32 %0, 1; }" : "=r"(x) : "r"(y));"#,
    fixed: r#"asm("{ .reg .pred q; setp.ne.s32 q, %1, 0; @q mov.b32 %0, 1; }" : "+r"(x) : "r"(y));"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    if !body.is_understood() {
        return Vec::new();
    }
    let writes = body.steps.iter().enumerate().flat_map(|(place, step)| {
        let guard = step.statement.guard.as_ref().map(|guard| (guard.predicate.text, guard.is_negated));
        let outputs =
            step.uses.iter().filter(|used| used.operand.direction == Direction::Out && !used.operand.is_scratch);
        outputs.filter(|used| used.is_written).map(move |used| (used.index, (place, used, guard)))
    });
    // Writes under two different guards may cover every case between them.
    let guarded = writes
        .into_group_map()
        .into_values()
        .filter(|writes| writes[0].2.is_some() && writes.iter().map(|write| write.2).all_equal());
    let first_writes = guarded.map(|writes| writes[0]).sorted_by_key(|(_, used, _)| used.span.start);
    let problems = first_writes.unique_by(|(place, ..)| *place).map(|(_, used, _)| {
        let message = format!("operand {} is undefined where the guard is false", used.index);
        Problem::warning(&used.span, message, body.asm.language.how_to_update())
    });
    problems.collect()
}
