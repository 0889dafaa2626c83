//! Uses nvgen as its users do, through the command line and the library. These tests need only Rust and git.

mod bad_input;
mod diff;
mod docs;
mod extending;
mod format;
mod fresh;
mod limits;
mod lint;
mod list;
mod matrices;
mod properties;
mod ptx;
mod ptx_properties;
mod public_names;
mod recipes;
mod releases;
#[path = "../common/sampling.rs"]
mod sampling;
mod sandbox;
mod schema;
mod selection;
mod show;
#[path = "../common/snippets.rs"]
mod snippets;
mod stability;
mod tables;
mod templates;
mod used_by;
mod write;
