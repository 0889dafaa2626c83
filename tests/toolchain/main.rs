//! Puts what nvgen generates through real compilers. `scripts/test` installs them; a missing one fails the test.

mod cuda_ptx;
mod downstream;
mod gpu;
mod lit;
mod lowering;
#[path = "../common/snippets.rs"]
mod snippets;
mod status;
mod tools;
mod upstream;
mod verify;
mod wrappers;
