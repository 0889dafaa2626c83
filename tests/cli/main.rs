//! Uses nvgen as its users do, through the command line and the library. These tests need only Rust and git.

mod bad_input;
mod diff;
mod extending;
mod fresh;
mod limits;
mod list;
mod properties;
mod sandbox;
mod schema;
mod selection;
mod show;
mod stability;
mod write;
