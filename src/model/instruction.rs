//! Instructions: one PTX opcode with one operand list.

use std::sync::Arc;

use super::{Effect, Effects, Form, Operand, Role, Targets, Text};
use crate::Location;

/// One PTX opcode with one operand list.
#[derive(Debug)]
#[non_exhaustive]
pub struct Instruction {
    /// `atom_relaxed_cta_max_u32`.
    pub name: Text,
    /// The name of its family.
    pub family: Text,
    /// `atom.relaxed.cta.max.u32`.
    pub opcode: Text,
    /// A sentence that says what it does.
    pub doc: Text,
    /// Its operands and effects.
    pub signature: Arc<Signature>,
    /// Where it exists.
    pub targets: Arc<Targets>,
    /// Floors just outside `targets` at which ptxas accepts it, though the manual does not.
    pub lax: Option<Arc<Targets>>,
    /// The ways in which IR can ask for it, the preferred one first.
    pub forms: Vec<Arc<Form>>,
    /// Why it has no wrapper, if it has none.
    pub no_wrapper: Option<Text>,
    /// Module-level PTX directives without which ptxas refuses it.
    pub directives: Option<Text>,
    /// The table that defines it.
    pub location: Location,
}

impl Instruction {
    /// The name of its C wrapper.
    pub fn c_name(&self) -> Option<String> {
        self.no_wrapper.is_none().then(|| ["ptx_", &self.name].concat())
    }

    /// The path of its Rust wrapper within the crate.
    pub fn rust_path(&self) -> Option<String> {
        self.no_wrapper.is_none().then(|| [&self.family, "::", &self.name].concat())
    }

    /// The whole statement with its operands' names: `atom.max.u32 old, [addr], value;`.
    pub fn statement(&self) -> String {
        [&*self.opcode, &self.signature.named].concat()
    }
}

/// All that a wrapper's code depends on, except the opcode. Many instructions share one.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Signature {
    /// The results.
    pub outputs: Vec<Arc<Operand>>,
    /// The parameters of a wrapper.
    pub inputs: Vec<Arc<Operand>>,
    /// What follows the opcode, with each operand as `<name>`: ` <old>, [<addr>], <value>;`.
    pub syntax: Text,
    /// The same for a reader: ` old, [addr], value;`.
    pub named: Text,
    /// What an optimiser must respect.
    pub effects: Effects,
    /// What a caller must ensure, beyond what follows from the operands and effects.
    pub safety: Option<Text>,
}

impl Signature {
    /// The outputs, then the inputs.
    pub fn operands(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.outputs.iter().chain(&self.inputs)
    }

    /// The inputs that must be constants.
    pub fn immediates(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.inputs.iter().filter(|input| input.role == Role::Immediate)
    }

    /// The inputs through which the instruction reads or writes.
    pub fn accessed(&self) -> impl Iterator<Item = &Arc<Operand>> {
        let touches_memory = self.effects.has(Effect::Read) || self.effects.has(Effect::Write);
        self.inputs.iter().filter(move |input| touches_memory && input.pointer().is_some())
    }

    /// Whether no call, with any arguments and from any thread, has undefined behaviour.
    pub fn is_safe(&self) -> bool {
        self.safety.is_none() && self.accessed().next().is_none() && self.effects.collective().is_none()
    }

    /// Rewrites [`syntax`](Self::syntax) with `spell`'s text for each operand.
    pub fn fill(&self, mut spell: impl FnMut(&Arc<Operand>) -> String) -> String {
        let mut parts = self.syntax.split('<');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for (name, rest) in parts.filter_map(|part| part.split_once('>')) {
            let operand = self.operands().find(|operand| &*operand.name == name);
            text += &spell(operand.expect("expansion checks the names in the syntax"));
            text += rest;
        }
        text
    }
}
