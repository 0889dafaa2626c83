//! Clang's builtins.

use std::sync::Arc;

use super::{Atomic, Form, Instruction, Prototype, Recipe, Releases, Rule, Status, Targets, Text};
use crate::Location;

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
    /// The instructions that it can become, by rising key.
    pub choices: Vec<Arc<Choice>>,
    /// The intrinsic that it calls, if it stands for no instruction.
    pub intrinsic: Option<Text>,
    /// Where it works: unless stated, the targets of its first choice.
    pub targets: Arc<Targets>,
    /// The targets that its declaration asks for. Clang leaves out a requirement that all its architectures meet.
    pub declared: Arc<Targets>,
    /// How and why we differ from Clang.
    pub deviation: Option<Text>,
    /// The intrinsic that Clang calls in place of our form, if that is the deviation.
    pub clang_calls: Option<Text>,
    /// The table that defines it.
    pub location: Location,
}

impl Builtin {
    /// Its [`prototype`](Self::prototype), parsed.
    pub fn ty(&self) -> Prototype {
        Prototype::parse(&self.prototype).expect("expansion checks prototypes")
    }
}
