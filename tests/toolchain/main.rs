//! Puts what nvgen generates through real compilers. `scripts/test` installs them; a missing one fails the test.

mod cmake;
mod cuda_names;
mod cuda_ptx;
mod downstream;
mod gpu;
mod install;
mod lint;
mod lit;
mod lowering;
mod next_llvm;
mod page;
#[path = "../common/parallel.rs"]
mod parallel;
mod resolve;
#[path = "../common/sampling.rs"]
mod sampling;
#[path = "../common/snippets.rs"]
mod snippets;
mod status;
mod tools;
mod upstream;
mod verify;
mod wrappers;
