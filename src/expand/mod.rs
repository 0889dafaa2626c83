//! Expands tables over their axes into the model.
//!
//! A string is compiled once for its table. What it gives is computed once for each combination of the axes that it
//! mentions, and shared between the variants: most of a variant costs a few look-ups.

mod atomic;
mod builtin;
mod compile;
mod condition;
mod cuda;
mod descriptor;
mod expression;
mod family;
mod file;
mod form;
mod fragment;
mod grid;
mod instruction;
mod lines;
mod link;
#[cfg(feature = "cli")]
mod neighbours;
mod operand;
mod pattern;
mod releases;
mod requirement;
mod scope;
mod search;
mod signature;
mod slips;
mod statement;
mod table;
mod tokens;
mod upstream;
mod variants;

pub use self::family::{Expansion, Extent};
#[cfg(feature = "cli")]
pub use self::neighbours::Neighbour;
pub use self::table::Table;
