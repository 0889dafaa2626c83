//! Reads PTX, as compilers print it and as people write it.
//!
//! The parser knows the shape of statements, but no opcode. Whether a statement is an instruction is for
//! the tables to say.
//!
//! ```
//! let module = nvgen::ptx::parse("{ .reg .pred p; @p ld.global.u32 %r1, [%rd1+8]; }");
//! let load = module.statements().next().unwrap();
//! assert_eq!((load.opcode.to_string().as_str(), load.operands.len()), ("ld.global.u32", 2));
//! assert!(module.errors.is_empty());
//! ```

mod operands;
mod parser;
mod tokens;
mod tree;

pub use parser::parse;
pub use tree::{
    Declaration, Directive, FunctionHeader, Guard, Item, Module, Opcode, Operand, OperandKind, Span, Statement,
    SyntaxError, Variable, Word,
};
