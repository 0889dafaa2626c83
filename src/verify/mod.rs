//! Puts the database through ptxas, llc and Clang.

mod opcode;
mod ptx;
pub mod trace;
