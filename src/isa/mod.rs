//! The whole syntax of PTX as one index, and the one function that says which instruction a statement is.
//!
//! ```
//! let database = nvgen::Generator::new().families(["integer"]).load()?;
//! let module = nvgen::ptx::parse("add.s32.sat %r1, %r2, 1; add.s32 %r1;");
//! let mut outcomes = module.statements().map(|statement| database.isa().resolve(statement, &database.selection, &|_| None));
//! assert_eq!(outcomes.next().unwrap().unwrap().variant.opcode(), "add.sat.s32");
//! assert_eq!(outcomes.next().unwrap().unwrap_err().message, "`add.s32` takes 3 operands, not 1: result, a, b");
//! # nvgen::Result::<()>::Ok(())
//! ```

mod index;
mod opcode;
mod operands;
mod refusal;
mod resolve;
mod widths;

pub use index::{Isa, Spelt};
pub use operands::{Binding, Declared};
pub use refusal::{Fault, Refusal};
pub use resolve::Resolved;
