//! What changed in meaning between two sets of definitions.

mod breaking;
mod compare;
mod git;
mod sides;
mod summary;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::sides::load;
pub use self::summary::{Line, summarise};
use crate::model::{Database, Text, keywords};
use crate::{Location, parallel};

keywords! {
    /// In what respect an entry changed.
    Aspect, "aspect" {
        /// It is gone.
        Removed = "removed",
        /// It is new.
        Added = "added",
        /// Whether it works, is unsupported or is retired.
        Status = "status",
        /// What a caller writes.
        Signature = "signature",
        /// What an optimiser must respect.
        Effects = "effects",
        /// Where it exists.
        Targets = "targets",
        /// The IR or PTX that it becomes.
        Lowering = "lowering",
        /// Its prose.
        Documentation = "documentation",
    }
}

keywords! {
    /// What sort of entry changed.
    Kind, "kind" {
        /// A family's own text.
        Family = "family",
        /// An instruction, with its wrappers.
        Instruction = "instruction",
        /// A builtin of Clang's.
        Builtin = "builtin",
        /// An intrinsic of LLVM's.
        Intrinsic = "intrinsic",
    }
}

/// An instruction, a builtin, an intrinsic or a family.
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
    /// Whether anything can call it, and so break when it goes.
    fn is_callable(&self) -> bool;
    fn compare(&self, new: &Self, differences: &mut compare::Differences);
}

/// Every change, by kind and name.
pub fn changes(old: &Database, new: &Database) -> Vec<Change> {
    let mut changes = of_one_kind(old.families.iter(), new.families.iter());
    // The entries of a family that came or went speak for it.
    changes.retain(|change| change.difference.aspect == Aspect::Documentation);
    changes.extend(of_one_kind(old.instructions(), new.instructions()));
    changes.extend(of_one_kind(old.builtins(), new.builtins()));
    changes.extend(of_one_kind(old.intrinsics(), new.intrinsics()));
    changes
}

fn of_one_kind<'a, T: Comparable + Sync + 'a>(
    old: impl Iterator<Item = &'a Arc<T>>,
    new: impl Iterator<Item = &'a Arc<T>>,
) -> Vec<Change> {
    let mut pairs: BTreeMap<Text, [Option<&T>; 2]> = BTreeMap::new();
    for (side, it) in old.map(|it| (0, it)).chain(new.map(|it| (1, it))) {
        pairs.entry(it.entry().name).or_default()[side] = Some(it);
    }
    let changes = parallel::map(&Vec::from_iter(pairs.into_values()), |&[old, new]| {
        let mut differences = compare::Differences::default();
        match (old, new) {
            (Some(old), Some(new)) => old.compare(new, &mut differences),
            (Some(old), None) => differences.whole(Aspect::Removed, old.is_callable()),
            (None, _) => differences.whole(Aspect::Added, false),
        }
        let entry = || new.or(old).expect("one side has it").entry();
        Vec::from_iter(differences.0.into_iter().map(|difference| Change { entry: entry(), difference }))
    });
    changes.into_iter().flatten().collect()
}
