//! Checks that Clang has each builtin, with our prototype, and turns it into its instruction.

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::context;

use super::batch::{Job, batches};
use super::context::Context;
use super::report::{Finding, Outcome};
use super::spelling::is_same;
use super::tool::Tool;
use super::trace::CompiledFunction;
use crate::Result;
use crate::isa::Isa;
use crate::model::{Architecture, Builtin, Choice, Level, Status};
use crate::render::object::ToValue as _;

/// A builtin with one of its choices, if it has any.
type Case<'a> = (&'a Arc<Builtin>, Option<&'a Arc<Choice>>);

pub fn jobs<'a>(context: &'a Context, clang: &'a Tool) -> Vec<Job<'a>> {
    let mut cases: Vec<Case> = Vec::new();
    for builtin in context.database.builtins().filter(|builtin| builtin.status == Status::Working) {
        cases.extend(builtin.choices.iter().map(|choice| (builtin, Some(choice))));
        cases.extend(builtin.choices.is_empty().then_some((builtin, None)));
    }
    let job = |(level, cases): (Option<Level>, Vec<Case<'a>>)| -> Job<'a> {
        Box::new(move || {
            let outcomes = match &level {
                Some(level) => check(context, clang, level, &cases)?,
                None => vec![Outcome::Unconfirmed("Clang has no architecture for the builtin".into()); cases.len()],
            };
            let finding = |(&(builtin, _), outcome): (&Case, _)| {
                let Builtin { family, name, location, .. } = &**builtin;
                Finding { family: family.clone(), name: name.clone(), location: location.clone(), outcome }
            };
            Ok(cases.iter().zip(outcomes).map(finding).collect())
        })
    };
    batches(cases.into_iter().map(|case| (level(case), case))).into_iter().map(job).collect()
}

/// The oldest level that has both the builtin and the instruction.
fn level((builtin, choice): Case) -> Option<Level> {
    let chosen = choice.map(|choice| choice.form.as_ref().map_or(&choice.instruction.targets, |form| &form.targets));
    let chosen = chosen.unwrap_or(&builtin.targets);
    let mut own = builtin.targets.first_on_each(Architecture::suits_builtins);
    own.find_map(|own| Some(Level { ptx: own.ptx.max(chosen.first_on(&own.architecture)?.ptx), ..own }))
}

fn check(context: &Context, clang: &Tool, level: &Level, cases: &[Case]) -> Result<Vec<Outcome>> {
    let flags = format!(
        "-cc1 -x c -triple nvptx64-nvidia-cuda -target-cpu {} -target-feature +ptx{} -S -O0 -Werror \
         -fnative-half-type -fnative-half-arguments-and-returns",
        level.architecture.name, level.ptx.0
    );
    let flags: Vec<_> = flags.split(' ').collect();
    let render = |(index, (builtin, choice)): (usize, &Case)| {
        context.render("function.c", context! { index, builtin => builtin.to_value(), choice => choice.to_value() })
    };
    let texts: Vec<String> = cases.iter().enumerate().map(render).collect::<Result<_, _>>()?;
    let choices: Vec<_> = cases.iter().map(|&(_, choice)| choice).zip(texts).collect();
    let compared = clang.examine(&flags, &choices, |choice, function| {
        choice.map_or(Ok(Outcome::Compiled), |choice| compare(context.database.isa(), function, choice))
    })?;
    let outcome = |(&(builtin, _), compared): (&Case, Result<Result<Outcome, String>, String>)| match compared {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) if builtin.deviation.is_some() => {
            Outcome::Unconfirmed("Clang gives another instruction, as the builtin's `deviation` says".into())
        }
        Err(message) if builtin.clang_calls.as_ref().is_some_and(|called| message.contains(&**called)) => {
            Outcome::Unconfirmed("Clang fails on an intrinsic of its own, as the builtin's `deviation` says".into())
        }
        Ok(Err(message)) | Err(message) => Outcome::Failed(format!("Clang on {level}: {message}")),
    };
    Ok(cases.iter().zip(compared).map(outcome).collect())
}

fn compare(
    isa: &Isa,
    function: &CompiledFunction,
    Choice { instruction, form, .. }: &Choice,
) -> Result<Outcome, String> {
    let signature = &instruction.signature;
    let mut problem = function.lacks(&instruction.opcode);
    // The check of llc proves the spellings of the instruction's forms, but not that of a builtin's own.
    let proven = instruction.forms.iter().map(|form| form.printed(instruction).0).chain([&*instruction.opcode]);
    let own = form.iter().map(|form| (form.printed(instruction).0, false));
    for (opcode, is_proven) in proven.map(|opcode| (opcode, true)).chain(own) {
        for position in function.opcodes().positions(|found| is_same(isa, found, opcode)) {
            match function.bind(position, signature, &signature.syntax) {
                _ if !is_proven => {
                    return Ok(Outcome::Unconfirmed("Clang gives another instruction, as `prints` says".into()));
                }
                Ok(_) => return Ok(Outcome::Compiled),
                Err(message) => problem = message,
            }
        }
    }
    Err(problem)
}
