//! Reads TOML into tables whose every string knows its place. Nothing is expanded yet.

mod axes;
mod family;
mod node;
mod shared;

pub use axes::{Axes, AxisValue, Exclusion, Row};
pub use family::{BuiltinFields, FamilyFile, FormFields, InstructionTable, LoneBuiltin, LoneIntrinsic, Table};
pub use node::Field;
pub use shared::Shared;
