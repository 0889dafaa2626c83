//! One change to one entry.

use serde::{Serialize, Serializer};
use strum::Display;

use crate::model::Text;
use crate::source::Location;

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
#[derive(Clone, Serialize)]
pub struct Entry {
    pub kind: Kind,
    pub name: Text,
    pub family: Text,
    /// Its table. A family has none.
    #[serde(serialize_with = "place")]
    pub location: Option<Location>,
}

impl Entry {
    pub fn of_table(kind: Kind, name: &Text, family: &Text, location: &Location) -> Self {
        Self { kind, name: name.clone(), family: family.clone(), location: Some(location.clone()) }
    }
}

/// One fact about an entry that differs.
#[derive(Serialize)]
pub struct Difference {
    #[serde(skip)]
    pub aspect: Aspect,
    /// Whether code that used the old entry rightly may now fail to compile, or go wrong.
    #[serde(skip)]
    pub breaking: bool,
    /// Empty, as is `new`, for an entry that was added or removed.
    #[serde(serialize_with = "unless_empty")]
    pub old: String,
    #[serde(serialize_with = "unless_empty")]
    pub new: String,
}

#[derive(Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub entry: Entry,
    #[serde(flatten)]
    pub difference: Difference,
}

fn place<S: Serializer>(location: &Option<Location>, serializer: S) -> Result<S::Ok, S::Error> {
    location.as_ref().map(ToString::to_string).serialize(serializer)
}

fn unless_empty<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    Some(text).filter(|text| !text.is_empty()).serialize(serializer)
}
