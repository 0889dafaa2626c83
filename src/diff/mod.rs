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

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::change::{Aspect, Change, Kind};
use self::compare::of_one_kind;
use self::expand::{Families, both};
use self::shared::of_shared_tables;
use self::sides::Side;
pub use self::summary::{Line, summarise};
use crate::files::Files;
use crate::model::{Database, Instruction};
use crate::source::SourceFile;
use crate::{Generator, Result};

/// Every change between two sides, and the new one. Without a name, that is the working tree.
pub fn changes(generator: &Generator, old: &str, new: Option<&str>) -> Result<(Vec<Change>, Database)> {
    if let Some(sides) = releases::named(generator, old, new)? {
        return releases::changes(&sides);
    }
    let [old, new] = both(&[Some(old), new], |name| Side::read(generator, *name))?;
    let definitions = [&old.definitions, &new.definitions];
    // Freeing them would take a good part of the time.
    let pairs = expand::databases(generator, definitions, Families::Changed)?.leak();
    let mut changes = of_shared_tables(&pairs[0]);
    for pair in &*pairs {
        changes.extend(of_families(pair, &expand::replaced_instructions(generator, definitions, pair)?)?);
        changes.extend(unreported(&changes, derived::lost_generic_calls(pair)));
        changes.extend(unreported(&changes, derived::lost_opcodes(pair)));
    }
    let lose_requirement = |pairs: &[[Database; 2]]| unreported(&changes, derived::lost_requirements(pairs));
    // An unchanged family may still have the requirement.
    if !lose_requirement(pairs).is_empty() {
        changes.extend(lose_requirement(&expand::databases(generator, definitions, Families::All)?));
    }
    changes.extend(unreported(&changes, in_other_releases(generator, definitions, &pairs[0])?));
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

/// What breaks in the releases of LLVM that `pair` is not for, unless the user selected one.
fn in_other_releases(generator: &Generator, definitions: [&Files; 2], pair: &[Database; 2]) -> Result<Vec<Change>> {
    let depends_on_release = definitions.into_iter().flatten().any(|file| file.text.contains("releases"));
    if generator.request.llvm.is_some() || !depends_on_release {
        return Ok(Vec::new());
    }
    let [old, new] = pair.each_ref().map(|side| &side.catalog.llvm);
    // The files have been checked whole. As built-in ones, they are expanded only as far as their entries need.
    let as_built_in = |file: &Arc<SourceFile>| SourceFile::built_in(&file.name, &file.path, file.text.clone());
    let definitions = definitions.map(|files| Files::from_iter(files.iter().map(as_built_in)));
    let mut generator = generator.clone();
    generator.request.skips_syntax = true;
    let mut breaks = Vec::new();
    for release in (old.all() & new.all()).iter().filter(|&release| release != new.selected) {
        for pair in expand::databases(&generator.clone().llvm(release), definitions.each_ref(), Families::Changed)? {
            let mut changes = of_one_kind(pair.each_ref().map(Database::builtins));
            changes.extend(of_one_kind(pair.each_ref().map(Database::intrinsics)));
            changes.extend(derived::lost_opcodes(&pair));
            for mut change in changes.into_iter().filter(|change| change.difference.breaking) {
                if change.difference.aspect != Aspect::Removed {
                    change.difference.new += &format!(" in LLVM {release}");
                }
                breaks.push(change);
            }
        }
    }
    Ok(breaks)
}

fn of_families(pair: &[Database; 2], replaced: &[Vec<Arc<Instruction>>; 2]) -> Result<Vec<Change>> {
    let rare = expand::rare_instructions(pair)?;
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
