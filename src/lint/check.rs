//! Applies the rules to the statements of one file.

use std::sync::Arc;

use super::asm::{Class, Language};
use super::body::{Body, Context};
use super::read;
use super::report::{Finding, Report};
use super::rules::{Problem, Rule};
use crate::model::Selection;
use crate::names::GUARD_SUFFIX;
use crate::source::SourceFile;
use crate::{Database, ptx};

pub struct Checker<'a> {
    pub database: &'a Database,
    pub targets: &'a [Selection],
    pub rules: Vec<&'static Rule>,
}

impl Checker<'_> {
    pub fn check(&self, file: &Arc<SourceFile>) -> Report {
        let (statements, silenced) = read::statements(file, self.targets);
        let is_gpu_source = [".cu", ".cuh", ".py"].iter().any(|ending| file.path.ends_with(ending))
            || ["__device__", "__global__", "__CUDA_ARCH__", "nvptx"].iter().any(|word| file.text.contains(word));
        let (mut report, mut context) = (Report::default(), Context::default());
        for asm in &statements {
            let Some(text) = &asm.text else {
                report.skipped.push(file.locate(asm.span.clone()));
                continue;
            };
            let module = ptx::parse(text.as_str());
            let body = Body::new(self.database, self.targets, asm, &module, context);
            context = body.after;
            // Only NVPTX has Rust's register classes `reg16`, `reg32` and `reg64`.
            let has_ptx_registers = asm.language == Language::Rust
                && asm.operands.iter().any(|operand| matches!(operand.class, Class::Register(_)));
            if !has_ptx_registers && !body.is_ptx(is_gpu_source) {
                continue;
            }
            report.checked += 1;
            for rule in self.rules.iter().filter(|rule| !silenced.has(rule.name, &asm.span)) {
                report.findings.extend((rule.check)(&body).into_iter().map(|Problem { level, span, message, fix }| {
                    let location = file.locate(text.locate(&span));
                    Finding { location, rule: rule.name, level, message, fix, replacement: replacement(&body) }
                }));
            }
        }
        report.findings.sort_by_key(|finding| finding.location.span.start);
        report
    }
}

/// The wrapper for a statement that is one instruction, perhaps after another that only sets its guard.
fn replacement(body: &Body) -> Option<String> {
    let step = match &body.steps[..] {
        [only] => only,
        [test, guarded] if guarded.statement.guard.is_some() && !test.uses.iter().any(|used| used.is_written) => {
            guarded
        }
        _ => return None,
    };
    let resolved = step.outcome.as_ref().ok().filter(|resolved| resolved.others.is_empty())?;
    let variant = match step.statement.guard {
        Some(_) => body.database.isa().named(&format!("{}_{GUARD_SUFFIX}", resolved.variant.name()))?,
        None => resolved.variant.clone(),
    };
    let instruction = body.database.instruction_of(&variant).ok()?;
    let name = match body.asm.language {
        Language::C => instruction.c_name()?,
        Language::Rust => instruction.rust_path()?,
        Language::Mlir | Language::Triton => instruction.c_name().map(|_| format!("ptx.{}", instruction.name))?,
    };
    let inputs: Vec<_> = instruction.signature.inputs.iter().map(|input| &*input.name).collect();
    Some(format!("{name}({})", inputs.join(", ")))
}
