//! Checks each instruction's targets against ptxas, from both sides.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::batch::{Job, batches};
use super::boundary::Boundary;
use super::context::Context;
use super::ptxas::{Answer, Assembler, Assemblers, Probe};
use super::report::{Finding, Outcome};
use crate::Result;
use crate::model::{Instruction, Level, Reach};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Expected {
    /// ptxas makes machine code. That costs a hundred times as much as a check of the text, so only one level is tried.
    Assembled,
    Accepted,
    Refused,
}

struct Subject<'a> {
    instruction: &'a Instruction,
    /// The probe without loads and stores, which serves many levels.
    bare: OnceLock<Result<Probe>>,
}

pub fn jobs<'a>(context: &'a Context, rare: &'a [Arc<Instruction>], assemblers: &'a Assemblers) -> Vec<Job<'a>> {
    let mut boundaries = FxHashMap::default();
    let (mut questions, mut implied) = (Vec::new(), Vec::new());
    for instruction in context.database.instructions().chain(rare) {
        let boundary = boundaries.entry(&instruction.targets.key).or_insert_with(|| {
            Boundary::new(&instruction.targets, |architecture| assemblers.newest(context, architecture))
        });
        let subject = Arc::new(Subject { instruction, bare: OnceLock::new() });
        let mut ask = |level: &Level, expected| {
            questions.push(((level.clone(), expected, instruction.directives.as_deref()), subject.clone()));
        };
        let first = boundary.inside.iter().find(|level| assemblers.at(context, level, None).is_some());
        for level in &boundary.inside {
            ask(level, if Some(level) == first { Expected::Assembled } else { Expected::Accepted });
        }
        boundary.outside.iter().for_each(|level| ask(level, Expected::Refused));
        implied.extend((0..boundary.implied).map(|_| Finding::of_instruction(instruction, Outcome::Implied)));
    }

    let mut batches = batches(questions);
    batches.sort_by_key(|((_, expected, _), _)| *expected != Expected::Assembled);
    let mut jobs: Vec<Job> = vec![Box::new(move || Ok(implied.clone()))];
    for ((level, expected, directives), subjects) in batches {
        jobs.push(Box::new(move || {
            let outcomes = match assemblers.at(context, &level, directives) {
                Some(assembler) => {
                    let answers = ask(context, &assembler, &subjects, expected)?.into_iter().zip(&subjects);
                    let outcome = |(answer, subject): (_, &Arc<Subject>)| {
                        outcome(subject.instruction, &level, expected, answer).unwrap_or_else(|message| {
                            assemblers.contradiction(context, &subject.instruction.location, message)
                        })
                    };
                    answers.map(outcome).collect()
                }
                None => vec![assemblers.lack(&level); subjects.len()],
            };
            Ok(subjects
                .iter()
                .zip(outcomes)
                .map(|(subject, outcome)| Finding::of_instruction(subject.instruction, outcome))
                .collect())
        }));
    }
    jobs
}

fn ask(context: &Context, assembler: &Assembler, subjects: &[Arc<Subject>], expected: Expected) -> Result<Vec<Answer>> {
    let probe = |subject: &Subject, live| Probe::new(context, subject.instruction, &subject.instruction.opcode, live);
    if expected == Expected::Assembled {
        let live: Vec<_> = subjects.iter().map(|subject| probe(subject, true)).collect::<Result<_, _>>()?;
        return assembler.judge(&live.iter().collect::<Vec<_>>(), true);
    }
    let bare = subjects
        .iter()
        .map(|subject| subject.bare.get_or_init(|| probe(subject, false)).as_ref().map_err(Clone::clone));
    assembler.judge(&bare.collect::<Result<Vec<_>, _>>()?, false)
}

/// The outcome, or how ptxas contradicts the definition.
fn outcome(instruction: &Instruction, level: &Level, expected: Expected, answer: Answer) -> Result<Outcome, String> {
    Ok(match (expected, answer) {
        (Expected::Refused, Answer::Refused(_)) => Outcome::Refused,
        (Expected::Refused, Answer::Broken(message)) => {
            Outcome::Unconfirmed(format!("on {level} ptxas objects to something else than the instruction: {message}"))
        }
        (Expected::Refused, Answer::Accepted) if is_excused(instruction, level) => {
            Outcome::Unconfirmed(format!("ptxas is laxer than the manual on {level}"))
        }
        (Expected::Refused, Answer::Accepted) => {
            return Err(format!("ptxas accepts it on {level}, which its `requires` rule out"));
        }
        (_, Answer::Accepted) => Outcome::Accepted,
        (_, Answer::Refused(message) | Answer::Broken(message)) => {
            return Err(format!("ptxas refuses it on {level}: {message}"));
        }
    })
}

/// `lax` covers only the very step that it names, so that it cannot hide a floor that is too high. Where only `a` and `f`
/// architectures have the instruction, that step is to all the others from there on.
fn is_excused(instruction: &Instruction, level: &Level) -> bool {
    let lacks_architecture = instruction.targets.first_on(&level.architecture).is_none();
    let is_specific = instruction.targets.floors.iter().all(|floor| floor.architecture.reach != Reach::Onward);
    instruction.lax.iter().flat_map(|lax| &lax.floors).any(|floor| {
        let is_the_step = floor.architecture == level.architecture && (lacks_architecture || floor.ptx == level.ptx);
        is_the_step || is_specific && lacks_architecture && level.architecture.provides(&floor.architecture)
    })
}
