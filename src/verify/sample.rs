//! Picks the rare variants that `verify` tries: some of each line, and of a table every pair of spellings.

use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use super::context::Context;
use crate::expand::Table;
use crate::model::{Instruction, Line, Spelling, Variant};
use crate::{Result, parallel};

/// A table with no more variants than this is tried whole.
const SMALL_TABLE: usize = 400;

pub fn rare_instructions(context: &Context) -> Result<Vec<Arc<Instruction>>> {
    let database = &context.database;
    let of_table = |(table, lines): &(&Table, &[Line])| table.instructions(&sample(lines));
    let sampled: Vec<_> = parallel::map::<_, _, Result<Vec<_>>>(&context.tables(), of_table)?.concat();
    let is_new = |found: &Arc<Instruction>| database.instruction(&found.name).is_none();
    Ok(sampled.into_iter().filter(|found| is_new(found) && database.selection.admits(&found.targets)).collect())
}

fn sample(lines: &[Line]) -> Vec<Variant> {
    if lines.iter().map(Line::size).fold(0, usize::saturating_add) <= SMALL_TABLE {
        return lines.iter().flat_map(Line::variants).collect();
    }
    let (mut covered, mut variants) = (FxHashSet::default(), Vec::new());
    for line in lines {
        let all = line.positions.iter().enumerate();
        let all = all.flat_map(|(index, position)| position.spellings.iter().map(move |spelling| (index, spelling)));
        let seeds = all.clone().cartesian_product(all.collect_vec()).filter(|(first, second)| first.0 < second.0);
        for (number, (first, second)) in seeds.enumerate() {
            if number > 0 && covered.contains(&pair(first, second)) {
                continue;
            }
            // Each other position gets the spelling that makes the most new pairs.
            let mut chosen = vec![first, second];
            for (index, position) in
                line.positions.iter().enumerate().filter(|(index, _)| ![first.0, second.0].contains(index))
            {
                let known = |&choice: &AtPosition| {
                    chosen.iter().filter(|&&other| covered.contains(&pair(choice, other))).count()
                };
                let rotated = position.spellings.iter().cycle().skip(variants.len()).take(position.spellings.len());
                chosen.extend(rotated.map(|spelling| (index, spelling)).min_by_key(known));
            }
            covered.extend(chosen.iter().array_combinations().map(|[&first, &second]| pair(first, second)));
            chosen.sort_by_key(|(index, _)| *index);
            variants.push(line.variant(chosen.into_iter().map(|(_, spelling)| spelling)));
        }
        variants.extend((line.positions.len() == 1).then_some(line.first));
    }
    variants
}

/// A spelling, with the index of its position.
type AtPosition<'a> = (usize, &'a Spelling);

fn pair<'a>(first: AtPosition<'a>, second: AtPosition<'a>) -> [(usize, &'a str); 2] {
    let [first, second] = [first, second].map(|(index, spelling)| (index, &*spelling.text));
    [first.min(second), first.max(second)]
}
