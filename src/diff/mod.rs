//! What changed in meaning between two sets of definitions.

mod breaking;
mod compare;
mod git;
mod sides;
mod summary;

use std::collections::BTreeMap;
use std::sync::Arc;

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

pub use self::sides::load;
pub use self::summary::{Line, summarise};
use crate::model::{Database, Text};
use crate::{Location, parallel};

/// In what respect an entry changed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr, VariantArray,
)]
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
}

/// What sort of entry changed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr, VariantArray,
)]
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
    let changes: Vec<_> = parallel::map(&Vec::from_iter(pairs.into_values()), |&[old, new]| {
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
