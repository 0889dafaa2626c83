//! One database of NVPTX builtins, and what is generated from it.
//!
//! Data flows one way: `read` (TOML with places) → `expand` (axes) → `check` → [`model`] → `render` → `write`.

#![warn(missing_docs)]

mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod diff;
mod error;
mod expand;
mod generator;
mod limits;
mod load;
mod lookup;
pub mod model;
mod names;
#[doc(hidden)]
pub mod parallel;
mod read;
mod render;
mod source;
mod tokens;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod verify;
mod write;

pub use error::{Diagnostic, Error, Location, Result};
pub use generator::Generator;
pub use lookup::Found;
pub use model::Database;
pub use render::File;
