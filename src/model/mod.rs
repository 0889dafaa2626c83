//! What nvgen knows once the tables are expanded: instructions, how LLVM asks for them, and Clang's builtins.

mod assembly;
mod atomic;
mod builtin;
mod builtin_recipe;
mod database;
mod descriptor;
mod effects;
mod form;
mod fragment;
mod generic;
mod inline;
mod instruction;
mod intrinsic;
mod ir_signature;
mod ir_type;
mod keywords;
mod lowerings;
mod memory;
mod operand;
mod prototype;
mod recipe;
mod releases;
mod selection;
mod syntax;
mod targets;
mod version;

pub use assembly::{Assembly, Direction, Piece, Slot};
pub use atomic::{Atomic, Ordering, Scope, Update};
pub use builtin::{Builtin, Choice};
pub use builtin_recipe::{Input, Origin, Recipe, Rule};
pub use database::{Database, Family};
pub use descriptor::{Descriptor, Enum, Field, FieldKind};
pub use effects::{Effect, Effects};
pub use form::{Argument, Call, Form, Operation, Source};
pub(crate) use form::{enumerator, passed};
pub use fragment::{Formula, Fragment, Layout};
pub(crate) use generic::{GenericFunction, Instance, Lexicon, ParameterKind, Typing};
pub use inline::InlineAssembly;
pub use instruction::{Instruction, Signature};
pub use intrinsic::{Intrinsic, Status, Use};
pub use ir_signature::{IrOperand, IrSignature};
pub use ir_type::{IrType, Scalar, ScalarKind};
pub use lowerings::Lowerings;
pub use memory::{Access, Memory};
pub use operand::{Allowed, Operand, Pointer, Register, Role, Space, Temporary, Type};
pub use prototype::{CType, Prototype};
pub use recipe::{Action, Cast, InstructionRecipe, Move};
pub use releases::{Llvm, Releases};
pub use selection::Selection;
#[cfg(feature = "cli")]
pub(crate) use syntax::Neighbour;
pub(crate) use syntax::{Fact, FactKind, GUARD_SUFFIX, Line, OperandFacts, Position, Spelling, Table, Variant, Words};
pub use targets::{Architecture, Catalog, Level, Reach, Targets};
pub use version::Version;

pub use crate::names::Text;
