//! Checks that Clang has each builtin, with our prototype, and turns it into its instruction.

use minijinja::{Value, context};

use super::batch::{batches, bisect};
use super::prototype::Prototype;
use super::report::{Finding, Outcome};
use super::tool::{Tool, gist};
use super::trace::{self, Function};
use super::{Context, Job};
use crate::Diagnostic;
use crate::model::{Builtin, Choice, Level, Rule, Status};

/// A builtin with one of its choices, if it has any.
type Case<'a> = (&'a Builtin, Option<&'a Choice>);

pub fn jobs<'a>(context: &'a Context, clang: &'a Tool) -> Vec<Job<'a>> {
    let mut cases: Vec<Case> = Vec::new();
    for builtin in context.database.builtins().filter(|builtin| builtin.status == Status::Working) {
        cases.extend(builtin.choices.iter().map(|choice| (&**builtin, Some(&**choice))));
        cases.extend(builtin.choices.is_empty().then_some((&**builtin, None)));
    }
    let job = |(level, cases): (Option<Level>, Vec<Case<'a>>)| -> Job<'a> {
        Box::new(move || {
            let outcomes = match &level {
                Some(level) => check(context, clang, level, &cases)?,
                None => vec![Outcome::Unconfirmed("Clang has no architecture for the builtin".into()); cases.len()],
            };
            let finding = |(&(Builtin { family, name, location, .. }, _), outcome): (&Case, _)| Finding {
                family: family.clone(),
                name: name.clone(),
                location: location.clone(),
                outcome,
            };
            Ok(cases.iter().zip(outcomes).map(finding).collect())
        })
    };
    batches(cases.into_iter().map(|case| (level(case), case))).into_iter().map(job).collect()
}

/// The oldest level that has both the builtin and the instruction.
fn level((builtin, choice): Case) -> Option<Level> {
    let chosen = choice.map(|choice| choice.form.as_ref().map_or(&choice.instruction.targets, |form| &form.targets));
    builtin.targets.catalog.architectures.iter().filter(|it| it.clang).find_map(|architecture| {
        let (own, chosen) = (builtin.targets.first_on(architecture)?, chosen.unwrap_or(&builtin.targets));
        Some(Level { ptx: own.ptx.max(chosen.first_on(architecture)?.ptx), ..own })
    })
}

fn check(context: &Context, clang: &Tool, level: &Level, cases: &[Case]) -> Result<Vec<Outcome>, Diagnostic> {
    let flags = format!(
        "-cc1 -x c -triple nvptx64-nvidia-cuda -target-cpu {} -target-feature +ptx{} -S -O0 -Werror \
         -fnative-half-type -fnative-half-arguments-and-returns",
        level.architecture.name, level.ptx.0
    );
    let flags: Vec<_> = flags.split(' ').collect();
    let texts: Vec<_> =
        cases.iter().enumerate().map(|(index, &case)| source(context, index, case)).collect::<Result<_, _>>()?;
    let functions = bisect(&texts, &|texts| {
        let Some(module) = texts.iter().map(Option::as_deref).collect::<Option<String>>() else {
            return Ok(Err("its prototype cannot be read".into()));
        };
        let output = clang.compile(&flags, &module)?.map_err(|messages| gist(&messages));
        let functions = output.map(|ptx| trace::functions(&String::from_utf8_lossy(&ptx)));
        Ok(functions.and_then(|it| if it.len() == texts.len() { Ok(it) } else { Err("it gives no function".into()) }))
    })?;
    let outcome = |(&(builtin, choice), function): (&Case, Result<Function, String>)| match function
        .map(|function| choice.map_or(Ok(Outcome::Compiled), |choice| compare(&function, choice)))
    {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) if builtin.deviation.is_some() => {
            Outcome::Unconfirmed("Clang gives another instruction, as the builtin's `deviation` says".into())
        }
        Ok(Err(message)) | Err(message) => Outcome::Failed(format!("Clang on {level}: {message}")),
    };
    Ok(cases.iter().zip(functions).map(outcome).collect())
}

/// A function that makes the call, unless the prototype cannot be read.
fn source(context: &Context, index: usize, (builtin, choice): Case) -> Result<Option<String>, Diagnostic> {
    let Some(Prototype { result, parameters, is_variadic }) = Prototype::parse(&builtin.prototype) else {
        return Ok(None);
    };
    let mut key = choice.into_iter().flat_map(|choice| &choice.key).copied();
    let count = if builtin.rule == Rule::ByArgumentCount { key.next().unwrap_or_default() } else { 0 };
    let immediates = choice.into_iter().flat_map(|choice| choice.instruction.signature.immediates());
    let mut constants = key.chain(immediates.map(|immediate| immediate.sample()));
    let parameters = parameters.iter().map(|parameter| {
        let constant = parameter.is_constant.then(|| constants.next().unwrap_or_default());
        context! { type => &*parameter.ty, constant }
    });
    let parameters: Value = parameters.collect();
    let variables = context! { index, name => builtin.name.clone(), result, parameters, is_variadic, count, call => choice.is_some() };
    context.render("function.c", variables).map(Some)
}

fn compare(function: &Function, Choice { instruction, form, .. }: &Choice) -> Result<Outcome, String> {
    let signature = &instruction.signature;
    let mut problem = function.lacks(&instruction.opcode);
    // The check of llc proves the spellings of the instruction's forms, but not that of a builtin's own.
    let proven = instruction.forms.iter().map(|form| form.printed(instruction).0).chain([&*instruction.opcode]);
    let own = form.iter().map(|form| (form.printed(instruction).0, false));
    for (opcode, is_proven) in proven.map(|opcode| (opcode, true)).chain(own) {
        for position in function.find(opcode) {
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
