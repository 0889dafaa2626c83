//! What changed in meaning between two sets of definitions, or two releases of LLVM.

mod breaking;
mod compare;
mod derived;
mod expand;
mod git;
mod matrices;
mod releases;
mod shared;
mod sides;
mod summary;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;
use strum::Display;

use self::expand::{Families, both};
use self::sides::Side;
pub use self::summary::{Line, summarise};
use crate::files::Files;
use crate::model::{Database, Text};
use crate::{Generator, Location, Result, parallel};

/// In what respect an entry changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Aspect {
    /// It is gone.
    Removed,
    /// It is new.
    Added,
    /// Whether it works, is unsupported or is retired.
    Status,
    /// What a caller writes.
    Signature,
    /// What an optimiser must respect.
    Effects,
    /// Where it exists.
    Targets,
    /// The IR or PTX that it becomes.
    Lowering,
    /// Its prose.
    Documentation,
    /// A template's text, whose meaning is not compared.
    Templates,
}

/// What sort of entry changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// A family's own text.
    Family,
    /// An instruction, with its wrappers.
    Instruction,
    /// A builtin of Clang's.
    Builtin,
    /// An intrinsic of LLVM's.
    Intrinsic,
    Descriptor,
    Layout,
    Architecture,
    Version,
    Type,
    Space,
    Template,
}

/// What changed.
#[derive(Clone)]
pub struct Entry {
    pub kind: Kind,
    pub name: Text,
    pub family: Text,
    /// Its table. A family has none.
    pub location: Option<Location>,
}

/// One fact about an entry that differs.
pub struct Difference {
    pub aspect: Aspect,
    /// Whether code that used the old entry rightly may now fail to compile, or go wrong.
    pub breaking: bool,
    /// Empty, as is `new`, for an entry that was added or removed.
    pub old: String,
    pub new: String,
}

pub struct Change {
    pub entry: Entry,
    pub difference: Difference,
}

/// Something that can be compared with its other version.
trait Comparable {
    fn entry(&self) -> Entry;
    /// Whether generated code has a name for it, so that its removal breaks users of that name.
    fn is_named_in_code(&self) -> bool {
        true
    }
    fn compare(&self, new: &Self, differences: &mut compare::Differences);
}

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
        changes.extend(of_families(pair)?);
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
    let mut breaks = Vec::new();
    for release in (old.all() & new.all()).iter().filter(|&release| release != new.selected) {
        for pair in expand::databases(&generator.clone().llvm(release), definitions, Families::Changed)? {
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

fn of_shared_tables(pair: &[Database; 2]) -> Vec<Change> {
    let pair = pair.each_ref();
    let versions = pair.map(|side| Vec::from_iter(side.catalog.versions.iter().copied().map(Arc::new)));
    let mut changes = of_one_kind(pair.map(|side| side.catalog.architectures.iter()));
    changes.extend(of_one_kind(versions.each_ref().map(|versions| versions.iter())));
    changes.extend(of_one_kind(pair.map(|side| side.types.iter())));
    changes.extend(of_one_kind(pair.map(|side| side.spaces.iter())));
    changes
}

fn of_families(pair: &[Database; 2]) -> Result<Vec<Change>> {
    let rare = expand::rare_instructions(pair)?;
    let mut changes = of_one_kind([0, 1].map(|side| rare[side].iter().chain(pair[side].instructions())));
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

fn of_one_kind<'a, T: Comparable + Sync + 'a>(sides: [impl Iterator<Item = &'a Arc<T>>; 2]) -> Vec<Change> {
    let mut pairs: BTreeMap<Text, [Option<&T>; 2]> = BTreeMap::new();
    for (side, entries) in sides.into_iter().enumerate() {
        entries.for_each(|entry| pairs.entry(entry.entry().name).or_default()[side] = Some(entry));
    }
    let changes: Vec<_> = parallel::map(&Vec::from_iter(pairs.into_values()), |&[old, new]| {
        let mut differences = compare::Differences::default();
        match (old, new) {
            (Some(old), Some(new)) => old.compare(new, &mut differences),
            (Some(old), None) => differences.whole(Aspect::Removed, old.is_named_in_code()),
            (None, _) => differences.whole(Aspect::Added, false),
        }
        let entry = || new.or(old).expect("one side has it").entry();
        Vec::from_iter(differences.0.into_iter().map(|difference| Change { entry: entry(), difference }))
    });
    changes.into_iter().flatten().collect()
}
