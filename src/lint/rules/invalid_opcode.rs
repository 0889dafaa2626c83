//! Opcodes that PTX does not have.

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use super::rule::{Problem, Rule};
use crate::error::{did_you_mean, nearest};
use crate::isa::{Fault, Isa, Spelt};
use crate::lint::body::Body;
use crate::ptx::{Opcode, Span};

pub const RULE: Rule = Rule {
    name: "invalid-opcode",
    reason: "No instruction has these modifiers. ptxas says so only once the function is called.",
    faulty: r#"asm volatile("membar.gpu;");"#,
    fixed: r#"asm volatile("membar.gl;");"#,
    check,
};

fn check(body: &Body) -> Vec<Problem> {
    let problems = body.steps.iter().filter_map(|step| {
        let refusal = step.outcome.as_ref().err().filter(|refusal| refusal.fault == Fault::Opcode)?;
        let (isa, opcode) = (body.database.isa(), &step.statement.opcode);
        // ptxas lets some modifiers be repeated, though none of those whose order matters.
        let mut seen = FxHashSet::default();
        let is_kept = |word: &&str| body.database.words.ordered_kind(word).is_some() || seen.insert(word.to_string());
        let written = opcode.to_string();
        let once = written.split('.').filter(is_kept).join(".");
        Some(match once != written && !isa.spelt(&once).is_empty() {
            true => Problem::warning(&refusal.span, "a modifier is repeated", did_you_mean(&once)),
            false => Problem::error(&refusal.span, &refusal.message, fix(isa, opcode, &refusal.span)),
        })
    });
    problems.collect()
}

/// Suggests a valid opcode that differs only in its order, or by a slip in the word at `fault`.
fn fix(isa: &Isa, opcode: &Opcode, fault: &Span) -> String {
    let words = || [&opcode.mnemonic].into_iter().chain(&opcode.modifiers);
    let known = match *fault == opcode.mnemonic.span {
        true => isa.lines().iter().map(|line| &*line.mnemonic).unique().collect(),
        false => isa.modifiers_of(opcode.mnemonic.text),
    };
    let guesses = words().filter(|word| word.span == *fault).flat_map(|word| nearest(word.text, known.iter().copied()));
    let mut mended =
        guesses.map(|guess| words().map(|word| if word.span == *fault { guess } else { word.text }).join("."));
    let reordered = isa.spelt(&opcode.to_string()).first().map(Spelt::opcode);
    let valid = reordered.or_else(|| mended.find(|opcode| !isa.spelt(opcode).is_empty()));
    valid.map_or_else(|| "`nvgen list` has the valid opcodes".into(), |opcode| did_you_mean(&opcode))
}
