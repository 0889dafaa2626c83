//! One change to one entry.

use serde::Serialize;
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
