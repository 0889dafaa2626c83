//! Checks that llc turns each LLVM form into its instruction, with every operand in its place.

use std::sync::Arc;

use minijinja::context;

use super::batch::{Job, batches};
use super::boundary::Boundary;
use super::context::Context;
use super::ptxas::{Assemblers, Probe};
use super::report::{Finding, Outcome};
use super::spelling::is_same;
use super::tool::Tool;
use super::trace::{Binding, CompiledFunction, Content, Place};
use crate::Result;
use crate::model::{Argument, Form, Instruction, Level, Role, Source, Status, Use};
use crate::render::object::{ToValue as _, list};

pub fn jobs<'a>(context: &'a Context, llc: &'a Tool, assemblers: Option<&'a Assemblers>) -> Vec<Job<'a>> {
    let database = &context.database;
    let mut cases = Vec::new();
    let mut unchecked = Vec::new();
    for instruction in database.instructions() {
        for form in instruction.forms.iter().filter(|form| database.selection.admits(&form.targets)) {
            let levels = form.targets.lowest(|architecture| architecture.llvm);
            if levels.is_empty() {
                let outcome = Outcome::Unconfirmed("llc has no architecture for the form".into());
                unchecked.push(Finding::of_instruction(instruction, outcome));
            }
            let case = Use { instruction: instruction.clone(), form: form.clone() };
            cases.extend(levels.into_iter().map(|level| ((level, true), case.clone())));
            cases.extend(levels_without(instruction, form).into_iter().map(|level| ((level, false), case.clone())));
        }
    }
    unchecked.extend(
        database.intrinsics().filter(|intrinsic| intrinsic.status == Status::Working && intrinsic.uses.is_empty()).map(
            |intrinsic| {
                let outcome = Outcome::Unconfirmed("the intrinsic stands for no instruction".into());
                Finding {
                    family: intrinsic.family.clone(),
                    name: intrinsic.name.clone(),
                    location: intrinsic.location.clone(),
                    outcome,
                }
            },
        ),
    );

    let mut jobs: Vec<Job> = vec![Box::new(move || Ok(unchecked.clone()))];
    for ((level, has_form), cases) in batches(cases) {
        jobs.push(Box::new(move || Llc { context, tool: llc, assemblers, level: &level }.check(&cases, has_form)));
    }
    jobs
}

/// If a form requires more than its instruction, the levels at its edge that have only the instruction.
fn levels_without(instruction: &Instruction, form: &Form) -> Vec<Level> {
    if form.targets == instruction.targets {
        return Vec::new();
    }
    // llc ignores a version that it does not know, and then selects nothing that needs one.
    let catalog = &form.targets.catalog;
    let newest = catalog.llvm.newest_ptx().or(catalog.versions.last().copied()).expect("a catalog has versions");
    let mut levels = Boundary::new(&form.targets, |_| newest).outside;
    levels.retain(|level| level.architecture.llvm && instruction.targets.contains(level));
    levels
}

struct Llc<'a> {
    context: &'a Context,
    tool: &'a Tool,
    assemblers: Option<&'a Assemblers>,
    level: &'a Level,
}

impl Llc<'_> {
    fn check(&self, cases: &[Use], has_form: bool) -> Result<Vec<Finding>> {
        let finding = |(case, compared): (&Use, Result<(), String>)| {
            let Use { instruction, form } = case;
            let outcome = match compared {
                Ok(()) if has_form => self.check_spelling(case)?,
                Ok(()) => {
                    Outcome::Failed(format!("llc selects it on {}, which the form's `requires` rule out", self.level))
                }
                Err(_) if !has_form => Outcome::Selected,
                Err(message) => Outcome::Failed(format!("llc on {}, given {}: {message}", self.level, form.operation)),
            };
            Ok(Finding::of_instruction(instruction, outcome))
        };
        cases.iter().zip(self.examine(cases, &[], compare)?).map(finding).collect()
    }

    /// Compiles each case with further `flags`, and gives the error of llc or of `check`.
    fn examine(
        &self,
        cases: &[Use],
        flags: &[&str],
        check: impl Fn(&Use, &CompiledFunction) -> Result<(), String>,
    ) -> Result<Vec<Result<(), String>>> {
        let Level { architecture, ptx } = self.level;
        let (cpu, features) = (format!("-mcpu={}", architecture.name), format!("-mattr=+ptx{}", ptx.0));
        let flags = [&["-mtriple=nvptx64-nvidia-cuda", &cpu, &features], flags].concat();
        let render = |(index, Use { form, .. }): (usize, &Use)| {
            let parameters = list(form.call.parameters());
            self.context.render("function.ll", context! { index, form => form.to_value(), parameters })
        };
        let texts: Vec<String> = cases.iter().enumerate().map(render).collect::<Result<_, _>>()?;
        let cases: Vec<_> = cases.iter().zip(texts).collect();
        let checked = self.tool.examine(&flags, &cases, |case, function| check(case, function))?;
        Ok(checked.into_iter().map(Result::flatten).collect())
    }

    /// A form's `prints` must be the same instruction as the opcode, or it could hide a mistake.
    fn check_spelling(&self, case: &Use) -> Result<Outcome> {
        let Use { instruction, form } = case;
        let (printed, _) = form.printed(instruction);
        let is_the_instruction = |printed: &str| is_same(self.context.database.isa(), printed, &instruction.opcode);
        if is_the_instruction(printed) {
            return Ok(Outcome::Selected);
        }
        let assembler = self
            .assemblers
            .and_then(|assemblers| assemblers.at(self.context, self.level, instruction.directives.as_deref()));
        let Some(assembler) = assembler else {
            return Ok(Outcome::Unconfirmed(format!("no ptxas can compare what llc prints on {}", self.level)));
        };
        let cubin = |opcode| assembler.assemble(&[&Probe::new(self.context, instruction, opcode, true)?], true);
        if matches!((cubin(printed)?, cubin(&instruction.opcode)?), (Ok(theirs), Ok(ours)) if theirs == ours) {
            return Ok(Outcome::Selected);
        }
        // Definitions give an address in shared memory 32 bits. llc does so only when asked.
        let short = self.examine(std::slice::from_ref(case), &["--nvptx-short-ptr"], |_, function| {
            function.opcodes().any(is_the_instruction).then_some(()).ok_or_else(String::new)
        })?;
        Ok(match short[0] {
            Ok(()) => Outcome::Selected,
            Err(_) => Outcome::Failed(format!("llc prints `{printed}`, which is not `{}`", instruction.opcode)),
        })
    }
}

fn compare(Use { instruction, form }: &Use, function: &CompiledFunction) -> Result<(), String> {
    let (opcode, printed_syntax) = form.printed(instruction);
    let signature = &instruction.signature;
    let mut problem = function.lacks(opcode);
    for position in function.find(opcode) {
        let bindings = function.bind(position, signature, printed_syntax);
        let bindings = bindings.and_then(|_| function.bind(position, signature, &signature.syntax));
        match bindings.and_then(|bindings| compare_operands(&bindings, instruction, form)) {
            Ok(()) => return Ok(()),
            Err(message) => problem = message,
        }
    }
    Err(problem)
}

fn compare_operands(bindings: &[Binding], instruction: &Instruction, form: &Form) -> Result<(), String> {
    let signature = &instruction.signature;
    let parameters: Vec<&Arc<Argument>> = form.call.parameters().collect();
    for Binding { operand, element, from, .. } in
        bindings.iter().filter(|binding| signature.inputs.contains(&binding.operand))
    {
        let place = parameters.iter().enumerate().find_map(|(index, parameter)| match &parameter.source {
            Source::Operand(source, None) if source == operand => Some((index, element * operand.ty.bits as usize / 8)),
            Source::Operand(source, Some(passed)) if source == operand && passed == element => Some((index, 0)),
            _ => None,
        });
        let expected = match place {
            Some((index, offset)) => Content::Read(Place::Parameter(index, offset as i64)),
            None if operand.role == Role::Immediate => Content::Constant(operand.sample()),
            None => return Err(format!("the form does not pass `{}`", operand.name)),
        };
        if *from != expected {
            let found = match from {
                Content::Read(Place::Parameter(index, _)) => format!("`{}`", parameters[*index]),
                other => other.to_string(),
            };
            return Err(format!("it puts {found} where `ptx` has `{}`", operand.name));
        }
    }
    let mut last = None;
    for output in &signature.outputs {
        for binding in bindings.iter().filter(|binding| binding.operand == *output) {
            match binding.to {
                Some(Place::Returned(offset)) if Some(offset) > last => last = Some(offset),
                _ => return Err(format!("it returns something else where `outputs` has `{}`", output.name)),
            }
        }
    }
    Ok(())
}
