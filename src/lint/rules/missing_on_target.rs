//! Instructions that a target lacks.

use itertools::Itertools as _;

use super::rule::{Problem, Rule};
use crate::lint::body::{Body, Step};
use crate::model::Selection;

pub const RULE: Rule = Rule {
    name: "missing-on-target",
    reason: "A `--target` or `--ptx` lacks the instruction; here, sm_75.",
    faulty: r#"asm volatile("cp.async.wait_all;");"#,
    fixed: r#"#if __CUDA_ARCH__ >= 800
asm volatile("cp.async.wait_all;");
#endif"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    body.steps.iter().filter_map(|step| problem(body, step)).collect()
}

fn problem(body: &Body, step: &Step) -> Option<Problem> {
    let (_, refusal) = step.lacking.first()?;
    let targets = step.lacking.iter().map(|(target, _)| describe(target)).join(", ");
    let message = format!("{}, but is compiled for {targets}", refusal.message);
    let lax = body.database.instruction_of(&step.outcome.as_ref().ok()?.variant).ok()?.lax.clone();
    let is_only_in_manual = lax.is_some_and(|lax| step.lacking.iter().all(|(target, _)| target.admits(&lax)));
    let new = if is_only_in_manual { Problem::warning } else { Problem::error };
    Some(new(&refusal.span, message, "put it under a condition that admits only the targets that have it"))
}

fn describe(target: &Selection) -> String {
    let architecture = target.architecture.iter().map(|architecture| architecture.name.to_string());
    architecture.chain(target.ptx.map(|ptx| format!("PTX {ptx}"))).join(" with ")
}
