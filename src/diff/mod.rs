//! What changed in meaning between two sets of definitions, or two releases of LLVM.

mod breaking;
mod change;
mod compare;
mod derived;
mod expand;
mod git;
mod matrices;
mod releases;
mod shared;
mod sides;
mod summary;

use std::mem::ManuallyDrop;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::change::{Aspect, Change};
use self::compare::of_one_kind;
use self::expand::{Families, Sources, both};
use self::shared::of_shared_tables;
use self::sides::Side;
pub use self::summary::{Line, summarise};
use crate::model::{Database, Instruction};
use crate::{Generator, Result, parallel};

/// Every change between two sides, and the new one. Without a name, that is the working tree.
pub fn changes(generator: &Generator, old: &str, new: Option<&str>) -> Result<(Vec<Change>, Database)> {
    if let Some(sides) = releases::named(generator, old, new)? {
        return releases::changes(&sides);
    }
    let [old, new] = both(&[Some(old), new], |name| Side::read(generator, *name))?;
    let sources = Sources::new(generator, [old.definitions, new.definitions])?;
    // Freeing them would take a good part of the time.
    let pairs = ManuallyDrop::new(sources.databases(Families::Changed)?);
    let mut changes = of_shared_tables(&pairs[0]);
    for pair in &*pairs {
        changes.extend(of_families(pair, &sources.replaced_instructions(pair)?)?);
        changes.extend(unreported(&changes, derived::lost_generic_calls(pair)));
        changes.extend(unreported(&changes, derived::lost_opcodes(pair)));
    }
    let lose_requirement = |pairs: &[[Database; 2]]| unreported(&changes, derived::lost_requirements(pairs));
    // An unchanged family may still have the requirement.
    if !lose_requirement(&pairs).is_empty() {
        changes.extend(lose_requirement(&sources.databases(Families::All)?));
    }
    let [old_llvm, new_llvm] = pairs[0].each_ref().map(|side| &side.catalog.llvm);
    let others = Vec::from_iter((old_llvm.all() & new_llvm.all()).iter().filter(|&other| other != new_llvm.selected));
    let breaks: Result<Vec<_>> = parallel::map(&others, |&release| breaks_in(&sources, release));
    changes.extend(unreported(&changes, breaks?.into_iter().flatten().collect()));
    if let Some((old, new)) = old.templates.zip(new.templates) {
        changes.extend(of_one_kind([old.iter(), new.iter()]));
    }
    Ok((changes, pairs[0][1].clone()))
}

/// Those of `breaks` whose entry has no breaking change yet, so that one edit is not reported twice.
fn unreported(changes: &[Change], mut breaks: Vec<Change>) -> Vec<Change> {
    let key = |change: &Change| (change.entry.kind, change.entry.name.clone());
    let mut broken: FxHashSet<_> = changes.iter().filter(|change| change.difference.breaking).map(key).collect();
    breaks.retain(|change| broken.insert(key(change)));
    breaks
}

/// What breaks in another release of LLVM than the selected one.
fn breaks_in(sources: &Sources, release: u32) -> Result<Vec<Change>> {
    let mut breaks = Vec::new();
    let Some(sources) = sources.for_release(release) else { return Ok(breaks) };
    for pair in sources.databases(Families::Changed)? {
        breaks.extend(of_one_kind(pair.each_ref().map(Database::instructions)));
        breaks.extend(of_one_kind(pair.each_ref().map(Database::builtins)));
        breaks.extend(of_one_kind(pair.each_ref().map(Database::intrinsics)));
        breaks.extend(derived::lost_opcodes(&pair));
    }
    breaks.retain(|change| change.difference.breaking);
    for Change { difference, .. } in breaks.iter_mut().filter(|change| change.difference.aspect != Aspect::Removed) {
        difference.new += &format!(" in LLVM {release}");
    }
    Ok(breaks)
}

fn of_families(pair: &[Database; 2], replaced: &[Vec<Arc<Instruction>>; 2]) -> Result<Vec<Change>> {
    // Freeing them would take a good part of the time.
    let rare = ManuallyDrop::new(expand::rare_instructions(pair)?);
    let instructions = |side: usize| replaced[side].iter().chain(&rare[side]).chain(pair[side].instructions());
    let mut changes = of_one_kind([0, 1].map(instructions));
    changes.extend(of_one_kind(pair.each_ref().map(Database::builtins)));
    changes.extend(of_one_kind(pair.each_ref().map(Database::intrinsics)));
    changes.extend(of_one_kind(pair.each_ref().map(Database::descriptors)));
    changes.extend(of_one_kind(pair.each_ref().map(Database::layouts)));

    // A family that came or went is reported only if none of its entries is.
    let mut families = of_one_kind(pair.each_ref().map(|side| side.families.iter()));
    families.retain(|Change { entry, difference }| {
        let is_same =
            |other: &Change| other.entry.family == entry.family && other.difference.aspect == difference.aspect;
        !matches!(difference.aspect, Aspect::Added | Aspect::Removed) || !changes.iter().any(is_same)
    });
    changes.extend(families);
    Ok(changes)
}
