//! Expands as much of two sides as can differ.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use crate::error::{Error, Result};
use crate::expand::Table;
use crate::files::{DEFINITIONS, Files};
use crate::load::{self, Request, family_of};
use crate::model::{Instruction, Line, Variant};
use crate::read::Shared;
use crate::source::SourceFile;
use crate::usage::Usage;
use crate::{Database, Generator, parallel};

/// Which families to expand.
#[derive(Clone, Copy, PartialEq)]
pub enum Families {
    Changed,
    All,
}

/// The sides' own families that differ. If only shared files of theirs lie over the built-in ones, and those differ,
/// then also the built-in families under each.
pub fn databases(generator: &Generator, sides: [&Files; 2], families: Families) -> Result<Vec<[Database; 2]>> {
    let (shared, built_in) = beneath(generator, sides);
    let [old_texts, new_texts] = sides.map(texts_by_family);
    let differs = |family: Option<&str>| families == Families::All || old_texts.get(&family) != new_texts.get(&family);
    let own = old_texts.keys().chain(new_texts.keys()).flatten().copied();
    let known: BTreeSet<_> = own.chain(built_in.iter().filter_map(|file| family_of(file))).collect();
    let selected = &generator.request.families;
    load::check_families(selected, &Vec::from_iter(known))?;

    let is_needed = |file: &&Arc<SourceFile>| {
        let is_selected = |name| selected.is_empty() || selected.iter().any(|selected| selected == name);
        family_of(file).is_some_and(|name| is_selected(name) && (differs(None) || differs(Some(name))))
    };
    let request = Request { families: Vec::new(), ..generator.request()? };
    let load = |families: [&Files; 2]| {
        both(&[0, 1], |&side| {
            load::load(shared[side].iter().chain(families[side].iter().filter(is_needed)).cloned().collect(), &request)
        })
    };
    [sides].into_iter().chain((!built_in.is_empty() && differs(None)).then_some([&built_in; 2])).map(load).collect()
}

/// What the sides' families lie on: each side's shared files, over the built-in ones unless they are whole, and the
/// built-in families if both sides only add to them.
fn beneath(generator: &Generator, sides: [&Files; 2]) -> ([Files; 2], Files) {
    let (built_in_shared, built_in): (Files, Files) =
        DEFINITIONS.built_in().into_iter().partition(|file| family_of(file).is_none());
    let shared = sides.map(|files| files.iter().filter(|file| family_of(file).is_none()).cloned().collect_vec());
    let is_whole = shared.each_ref().map(|shared| Shared::read(shared, None).is_ok_and(|shared| shared.is_whole()));
    let has_built_in = !generator.no_default_defs && is_whole == [false; 2];
    let shared = [0, 1]
        .map(|side| if is_whole[side] { shared[side].clone() } else { [&built_in_shared[..], &shared[side]].concat() });
    (shared, if has_built_in { built_in } else { Files::new() })
}

/// Each side's built-in instructions that the other side replaces with its own.
pub fn replaced_instructions(
    generator: &Generator,
    sides: [&Files; 2],
    pair: &[Database; 2],
) -> Result<[Vec<Arc<Instruction>>; 2]> {
    let (shared, built_in) = beneath(generator, sides);
    // An instruction replaces the built-in one even on a target that lacks it.
    let own = pair.each_ref().map(|side| {
        let instructions = side.loaded.families.iter().flat_map(|family| &family.instructions);
        BTreeSet::from_iter(instructions.map(|instruction| Box::from(&*instruction.name)))
    });
    both(&[0, 1], |&side| {
        let names = &own[1 - side] - &own[side];
        if built_in.is_empty() || names.is_empty() {
            return Ok(Vec::new());
        }
        // A cut to these names has the rare variants among them too.
        let usage = Some(Arc::new(Usage::of_words(&names)));
        let request = Request { families: Vec::new(), usage, skips_syntax: true, ..generator.request()? };
        let database = load::load([&shared[side][..], &built_in].concat(), &request)?;
        Ok(database.instructions().filter(|instruction| names.contains(&*instruction.name)).cloned().collect())
    })
}

/// Each side's rare instructions that the other does not have just so.
pub fn rare_instructions(pair: &[Database; 2]) -> Result<[Vec<Arc<Instruction>>; 2]> {
    if pair[0].selection.rare || pair[0].selection.usage.is_some() {
        return Ok(Default::default());
    }
    let tables = pair.each_ref().map(|side| side.tables().collect_vec());
    let digests: [Vec<_>; 2] =
        both(&tables, |tables| parallel::map(tables, |(table, lines)| variant_digests(table, lines)))?;
    both(&[0, 1], |&side| {
        let known: FxHashSet<_> = digests[1 - side].iter().flatten().map(|(_, digest)| digest).collect();
        let of_table = |((table, _), variants): &(&(&Table, _), &Vec<(Variant, u64)>)| {
            let changed = variants.iter().filter(|(_, digest)| !known.contains(digest));
            table.instructions(&changed.map(|(variant, _)| *variant).collect_vec())
        };
        let all: Result<Vec<_>> = parallel::map(&tables[side].iter().zip(&digests[side]).collect_vec(), of_table);
        let is_rare = |instruction: &Arc<Instruction>| {
            !instruction.is_common && pair[side].selection.admits(&instruction.targets)
        };
        Ok(all?.into_iter().flatten().filter(is_rare).collect())
    })
}

/// Each variant with a digest of all that its instruction follows from. An edit to a set of targets reaches many
/// tables, but few of their variants.
fn variant_digests(table: &Table, lines: &[Line]) -> Result<Vec<(Variant, u64)>> {
    let (of_table, mut digests) = (table.digest(lines)?, Vec::new());
    for line in lines {
        for spellings in line.positions.iter().map(|position| &position.spellings).multi_cartesian_product() {
            let mut hasher = DefaultHasher::new();
            let needs = spellings.iter().flat_map(|spelling| &spelling.targets).chain([&line.targets]);
            needs.for_each(|targets| targets.key.hash(&mut hasher));
            let variant = line.variant(spellings);
            (of_table, variant).hash(&mut hasher);
            digests.push((variant, hasher.finish()));
        }
    }
    Ok(digests)
}

/// Works on both sides at once, and reports the errors of both.
pub fn both<T: Sync, R: Send>(sides: &[T; 2], work: impl Fn(&T) -> Result<R> + Send + Sync) -> Result<[R; 2]> {
    let mut errors = Error::default();
    let results = parallel::map::<_, _, Vec<_>>(sides, work).into_iter().filter_map(|result| errors.keep(result));
    results.collect_vec().try_into().map_err(|_| errors)
}

/// The shared tables are under `None`.
fn texts_by_family(files: &Files) -> BTreeMap<Option<&str>, Vec<&str>> {
    let mut texts: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    files.iter().for_each(|file| texts.entry(family_of(file)).or_default().push(&file.text));
    texts
}
