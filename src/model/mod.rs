//! What nvgen knows once the tables are expanded: instructions, how LLVM asks for them, and Clang's builtins.

mod assembly;
mod atomic;
mod builtin;
mod database;
mod descriptor;
mod effects;
mod fragment;
mod generic;
mod inline;
mod instruction;
mod instruction_recipe;
mod ir_type;
mod llvm;
mod lowerings;
mod memory;
mod operand;
mod prototype;
mod recipe;
mod releases;
mod selection;
mod syntax;
mod targets;

pub use assembly::{Assembly, Direction, Piece, Slot};
pub use atomic::{Atomic, Ordering, Scope, Update};
pub use builtin::{Builtin, Choice, Rule};
pub use database::{Database, Family};
pub use descriptor::{Descriptor, Enum, Field, FieldKind};
pub use effects::{Effect, Effects};
pub use fragment::{Formula, Fragment, Layout};
pub(crate) use generic::{GenericFunction, Instance, Lexicon, ParameterKind, Typing};
pub use inline::InlineAssembly;
pub use instruction::{Instruction, Signature};
pub use instruction_recipe::{InstructionRecipe, IrOperand, IrSignature, Move};
pub use ir_type::{IrType, Scalar, ScalarKind};
pub use llvm::{Argument, Call, Form, Intrinsic, Operation, Source, Status, Use};
pub use lowerings::Lowerings;
pub use memory::{Access, Memory};
pub use operand::{Allowed, Operand, Pointer, Register, Role, Space, Temporary, Type};
pub use prototype::{CType, Prototype};
pub(crate) use recipe::passed;
pub use recipe::{Action, Cast, Input, Origin, Recipe};
pub use releases::{Llvm, Releases};
pub use selection::Selection;
#[cfg(feature = "cli")]
pub(crate) use syntax::Neighbour;
pub(crate) use syntax::{Fact, FactKind, GUARD_SUFFIX, Line, OperandFacts, Position, Spelling, Table, Variant, Words};
pub use targets::{Architecture, Catalog, Level, Reach, Targets, Version};

pub use crate::names::Text;
