//! Applies the rules to the statements of one file.

use std::sync::Arc;

use super::asm::{Class, Language};
use super::body::{Body, OpenState};
use super::report::{Finding, Report};
use super::rules::{Problem, Rule};
use super::{read, replacement};
use crate::model::Selection;
use crate::render::Templates;
use crate::source::SourceFile;
use crate::{Database, Result, ptx};

pub struct Checker<'a> {
    pub database: &'a Database,
    pub templates: &'a Templates,
    pub targets: &'a [Selection],
    pub rules: Vec<&'static Rule>,
}

impl Checker<'_> {
    pub fn check(&self, file: &Arc<SourceFile>) -> Result<Report> {
        let (statements, silenced) = read::statements(file, self.targets);
        let is_gpu_source = [".cu", ".cuh", ".py"].iter().any(|ending| file.path.ends_with(ending))
            || ["__device__", "__global__", "__CUDA_ARCH__", "nvptx"].iter().any(|word| file.text.contains(word));
        let (mut report, mut state) = (Report::default(), OpenState::default());
        for asm in &statements {
            let Some(text) = &asm.text else {
                report.skipped.push(file.locate(asm.span.clone()));
                continue;
            };
            let module = ptx::parse(text.as_str());
            let body = Body::new(self.database, self.targets, asm, &module, state);
            state = body.after;
            // Only NVPTX has Rust's register classes `reg16`, `reg32` and `reg64`.
            let has_ptx_registers = asm.language == Language::Rust
                && asm.operands.iter().any(|operand| matches!(operand.class, Class::Register(_)));
            if !has_ptx_registers && !body.is_ptx(is_gpu_source) {
                continue;
            }
            report.checked += 1;
            let rules = self.rules.iter().filter(|rule| !silenced.has(rule.name, &asm.span));
            let problems: Vec<_> =
                rules.flat_map(|rule| (rule.check)(&body).into_iter().map(|problem| (rule.name, problem))).collect();
            let replacement = if problems.is_empty() { None } else { replacement::find(&body, self.templates)? };
            report.findings.extend(problems.into_iter().map(|(rule, Problem { level, span, message, fix })| {
                let location = file.locate(text.locate(&span));
                Finding { location, rule, level, message, fix, replacement: replacement.clone() }
            }));
        }
        report.findings.sort_by_key(|finding| finding.location.span.start);
        Ok(report)
    }
}
