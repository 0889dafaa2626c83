//! One database of NVPTX builtins, and what is generated from it.
//!
//! Data flows one way: `read` (TOML with places) → `expand` (axes) → `check` → [`model`] → `render` → `write`.

#![warn(missing_docs)]

mod check;
mod clashes;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod database;
#[cfg(feature = "cli")]
mod diff;
mod error;
mod expand;
mod files;
mod generator;
pub mod isa;
mod limits;
#[cfg(feature = "cli")]
mod lint;
mod load;
mod lookup;
pub mod model;
mod names;
mod parallel;
pub mod ptx;
mod read;
mod render;
mod select;
mod source;
mod usage;
mod user_sources;
#[cfg(feature = "cli")]
mod verify;
mod write;

pub use database::Database;
pub use error::{Diagnostic, Error, Result};
pub use generator::Generator;
pub use lookup::Found;
pub use render::File;
pub use source::Location;
/// Public only for nvgen's own tests.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use verify::trace;
