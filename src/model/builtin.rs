//! Clang's builtins and the rules that lower them.

use std::sync::Arc;

use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

use super::{Atomic, Form, Instruction, Recipe, Releases, Status, Targets, Text};
use crate::Location;

/// How a front end turns a call of a builtin into IR.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Rule {
    /// The arguments go to an intrinsic, cast to its types.
    Call,
    /// An atomic operation on the first argument.
    Atomic,
    /// A load through a read-only cache.
    CachedLoad,
    /// Loads a matrix fragment into an array; a constant chooses the layout.
    FragmentLoad,
    /// Stores a matrix fragment from an array; a constant chooses the layout.
    FragmentStore,
    /// Multiplies fragments held in arrays; constants choose the layouts and saturation.
    Mma,
    /// As `call`, with the second result stored through the last argument.
    PredicateOut,
    /// As `call`, with the number of arguments choosing the instruction.
    ByArgumentCount,
}

impl Rule {
    /// Whether the results go into the array that the first argument points to.
    pub fn fills_array(self) -> bool {
        matches!(self, Self::FragmentLoad | Self::Mma)
    }

    /// Whether the operands that the instruction takes in registers come from arrays.
    pub fn takes_arrays(self) -> bool {
        matches!(self, Self::FragmentStore | Self::Mma)
    }
}

/// One instruction that a builtin can become.
#[derive(Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The values of the constant arguments, or the argument count, that choose it. Empty if it is the only one.
    pub key: Vec<i64>,
    /// The instruction.
    pub instruction: Arc<Instruction>,
    /// The IR to emit. Without one, the instruction is emitted as inline assembly.
    pub form: Option<Arc<Form>>,
    /// How the arguments get there.
    pub recipe: Arc<Recipe>,
    /// The update that it makes, if it is an atomic.
    pub atomic: Option<Atomic>,
    /// Where it can be chosen.
    pub targets: Arc<Targets>,
}

/// A builtin of Clang's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Builtin {
    /// `__nvvm_add_rn_f`.
    pub name: Text,
    /// The name of its family.
    pub family: Text,
    /// A sentence that says what it does.
    pub doc: Text,
    /// Its type in Clang's encoding.
    pub prototype: Text,
    /// Its attributes in Clang's encoding.
    pub attributes: Text,
    /// Whether it can be used.
    pub status: Status,
    /// The releases of Clang that declare it.
    pub releases: Releases,
    /// How it is lowered.
    pub rule: Rule,
    /// What it can become, by rising key.
    pub choices: Vec<Arc<Choice>>,
    /// The intrinsic that it calls, if it stands for no instruction.
    pub intrinsic: Option<Text>,
    /// Where it works: unless stated, the targets of its first choice.
    pub targets: Arc<Targets>,
    /// What its declaration asks for. Clang leaves out needs that all the architectures it serves meet.
    pub declared: Arc<Targets>,
    /// How and why we differ from Clang.
    pub deviation: Option<Text>,
    /// The intrinsic that Clang calls in place of our form, if that is the deviation.
    pub clang_calls: Option<Text>,
    /// The table that defines it.
    pub location: Location,
}
