//! Asks ptxas about variants that a table lacks.

use itertools::Itertools as _;

use super::batch::{Job, batches};
use super::context::Context;
use super::ptxas::{Answer, Assemblers, Probe};
use super::report::{Finding, Outcome};
use crate::expand::{Neighbour, Table};
use crate::model::{Level, Reach, Targets};
use crate::{Result, parallel};

pub fn jobs<'a>(context: &'a Context, assemblers: &'a Assemblers) -> Result<Vec<Job<'a>>> {
    let database = &context.database;
    let of_table = |(table, _): &(&Table, _)| {
        let mut lacking = Vec::new();
        for neighbour in table.neighbours()?.into_iter().filter(|neighbour| !neighbour.is_explained) {
            // Another table may have it, even in a family that is not selected.
            if database.isa().spelt(&neighbour.instruction.opcode).is_empty() {
                lacking.push(neighbour);
            }
        }
        Ok(lacking)
    };
    let neighbours = parallel::map::<_, _, Result<Vec<_>>>(&context.tables(), of_table)?.into_iter().flatten();
    let keyed =
        neighbours.filter(|neighbour| database.selection.admits(&neighbour.instruction.targets)).map(|neighbour| {
            (
                (
                    richest(context, assemblers, &neighbour.instruction.targets),
                    neighbour.instruction.directives.clone(),
                ),
                neighbour,
            )
        });
    let job = |((levels, directives), neighbours): ((Vec<Level>, _), Vec<Neighbour>)| -> Job<'a> {
        Box::new(move || {
            let probe = |Neighbour { instruction, .. }: &Neighbour, live| {
                Probe::new(context, instruction, &instruction.opcode, live)
            };
            let probes: Vec<_> = neighbours.iter().map(|neighbour| probe(neighbour, false)).collect::<Result<_>>()?;
            let mut accepted: Vec<Option<&Level>> = vec![None; neighbours.len()];
            for level in &levels {
                let Some(assembler) = assemblers.at(context, level, Option::as_deref(&directives)) else { continue };
                let is_accepted = |(index, answer)| matches!(answer, Answer::Accepted).then_some(index);
                let open = accepted.iter().positions(Option::is_none).collect_vec();
                let answers = assembler.judge(&open.iter().map(|&index| &probes[index]).collect_vec(), false)?;
                // ptxas finds some faults only when it makes machine code.
                let open = open.into_iter().zip(answers).filter_map(is_accepted).collect_vec();
                let live: Vec<_> = open.iter().map(|&index| probe(&neighbours[index], true)).collect::<Result<_>>()?;
                let answers = assembler.judge(&live.iter().collect_vec(), true)?;
                open.into_iter().zip(answers).filter_map(is_accepted).for_each(|index| accepted[index] = Some(level));
            }
            Ok(neighbours
                .iter()
                .zip(accepted)
                .map(|(neighbour, level)| finding(context, assemblers, neighbour, level, levels.is_empty()))
                .collect())
        })
    };
    Ok(batches(keyed).into_iter().map(job).collect())
}

/// The levels in a set that have the most instructions: the newest version on each architecture with features of its
/// own, or else the oldest level, since the set ends before those.
fn richest(context: &Context, assemblers: &Assemblers, targets: &Targets) -> Vec<Level> {
    let specific = targets.catalog.architectures.iter().filter(|architecture| architecture.reach == Reach::Alone);
    let newest = specific.map(|architecture| Level::new(architecture, assemblers.newest(context, architecture)));
    let is_usable = |level: &Level| targets.contains(level) && assemblers.at(context, level, None).is_some();
    let levels = newest.filter(is_usable).collect_vec();
    if levels.is_empty() { targets.lowest(|_| true).into_iter().filter(is_usable).take(1).collect() } else { levels }
}

fn finding(
    context: &Context,
    assemblers: &Assemblers,
    Neighbour { instruction, exclusion, .. }: &Neighbour,
    accepted: Option<&Level>,
    is_untried: bool,
) -> Finding {
    let outcome = match (accepted, exclusion) {
        _ if is_untried => assemblers.lack(&instruction.targets.floors[0]),
        (None, _) => Outcome::Refused,
        (Some(level), Some(exclusion)) => assemblers.contradiction(context, exclusion, format!(
            "ptxas accepts it on {level}, so this exclusion makes the table too narrow; if it must stay, give it a `why`"
        )),
        (Some(_), None) => Outcome::Narrower,
    };
    let location = exclusion.clone().unwrap_or_else(|| instruction.location.clone());
    Finding { name: instruction.opcode.clone(), location, ..Finding::of_instruction(instruction, outcome) }
}
