//! Instructions: one PTX opcode with one operand list.

use std::sync::Arc;

use itertools::Itertools as _;

use super::{Effects, Form, Fragment, Operand, Role, Targets, Text};
use crate::names::GUARD_SUFFIX;
use crate::{Location, names};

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
    /// The operands that hold a part of a matrix.
    pub fragments: Arc<[Arc<Fragment>]>,
    /// Where it exists.
    pub targets: Arc<Targets>,
    /// Floors just outside `targets` at which ptxas accepts it, though the manual does not.
    pub lax: Option<Arc<Targets>>,
    /// The ways in which IR can ask for it, the preferred one first.
    pub forms: Vec<Arc<Form>>,
    /// Whether it is in the default output. A rare instruction has no forms.
    pub is_common: bool,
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
        self.no_wrapper.is_none().then(|| [names::C_PREFIX, &self.name].concat())
    }

    /// The path of its Rust wrapper within the crate.
    pub fn rust_path(&self) -> Option<String> {
        self.no_wrapper.is_none().then(|| [&self.family, "::", &self.name].concat())
    }

    /// Its generic call in C++, without the operands: `nvptx::brev<nvptx::mod::b32>`. `immediate` gives the
    /// text for each immediate, which follow the modifiers.
    pub fn cpp_call(&self, immediate: impl Fn(&Operand) -> String) -> Option<String> {
        let words = self.call_words();
        let modifiers = words[1..].iter().filter(|word| **word != GUARD_SUFFIX).map(|word| match word.parse::<u32>() {
            Ok(_) => word.to_string(),
            Err(_) => format!("nvptx::mod::{}", names::in_cpp(word)),
        });
        let arguments = modifiers.chain(self.signature.literals().map(|literal| immediate(literal))).join(", ");
        self.no_wrapper.is_none().then(|| format!("nvptx::{}<{arguments}>", names::in_cpp(words[0])))
    }

    /// The mnemonic and the modifiers of its generic call, as PTX spells them.
    pub(crate) fn call_words(&self) -> Vec<&str> {
        match names::strip_opcode(&self.name, &self.opcode) {
            Some(suffix) => self.opcode.split('.').chain(suffix.split('_').skip(1)).collect(),
            None => self.name.splitn(2, '_').collect(),
        }
    }

    /// The whole statement with its operands' names: `atom.max.u32 old, [addr], value;`.
    pub fn statement(&self) -> String {
        [&*self.signature.named_prefix(), &self.opcode, &self.signature.named].concat()
    }
}

impl Form {
    /// The opcode and the operands that llc prints for `instruction`.
    pub fn printed<'a>(&'a self, instruction: &'a Instruction) -> (&'a str, &'a str) {
        let prints = self.prints.as_ref().unwrap_or(&instruction.opcode);
        prints.find(' ').map_or((prints, &instruction.signature.syntax), |space| prints.split_at(space))
    }
}

/// All that a wrapper's code depends on, except the opcode. Many instructions share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Signature {
    /// The results.
    pub outputs: Vec<Arc<Operand>>,
    /// The parameters of a wrapper.
    pub inputs: Vec<Arc<Operand>>,
    /// The text before the opcode, written as `syntax` is: a guard like `@<guard> `, labels, or other statements.
    pub prefix: Text,
    /// The text after the opcode, with each operand as `<name>`: ` <old>, [<addr>], <value>;`.
    pub syntax: Text,
    /// `syntax` without the angle brackets: ` old, [addr], value;`.
    pub named: Text,
    /// The effects that an optimiser must respect.
    pub effects: Effects,
    /// What a caller must ensure, beyond what follows from the operands and effects.
    pub safety: Option<Text>,
}

impl Signature {
    /// The outputs, then the inputs.
    pub fn operands(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.outputs.iter().chain(&self.inputs)
    }

    /// The outputs, then the inputs that are updated.
    pub fn results(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.outputs.iter().chain(self.inputs.iter().filter(|input| input.role == Role::Updated))
    }

    /// The inputs that must be constants.
    pub fn immediates(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.inputs.iter().filter(|input| input.role == Role::Immediate)
    }

    /// The immediates that stand in the instruction's text.
    pub(crate) fn literals(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.inputs.iter().filter(|input| input.is_literal())
    }

    /// The inputs through which the instruction reads or writes.
    pub fn accessed(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.inputs.iter().filter(|input| self.effects.accesses_memory() && input.pointer().is_some())
    }

    /// Whether no call, with any arguments and from any thread, has undefined behaviour.
    pub fn is_safe(&self) -> bool {
        self.safety.is_none() && self.accessed().next().is_none() && self.effects.collective().is_none()
    }

    /// The [`prefix`](Self::prefix) without the angle brackets.
    pub fn named_prefix(&self) -> String {
        self.prefix.replace(['<', '>'], "")
    }

    /// Whether there is more than the one instruction: a declaration, a label or another statement.
    pub fn has_several_statements(&self) -> bool {
        let code = self.syntax.split("/*").map(|part| part.rsplit("*/").next().unwrap_or_default());
        self.prefix.contains([';', ':']) || code.map(|part| part.matches(';').count()).sum::<usize>() > 1
    }

    /// The prefix, `opcode` and the syntax, with `spell`'s text for each operand.
    pub fn fill(&self, opcode: &str, mut spell: impl FnMut(&Arc<Operand>) -> String) -> String {
        let mut fill = |text: &str| {
            let pieces = text.split(['<', '>']).enumerate().map(|(index, piece)| {
                let operand = self.operands().find(|operand| index % 2 == 1 && *operand.name == *piece);
                operand.map_or_else(|| piece.to_owned(), &mut spell)
            });
            pieces.collect::<String>()
        };
        fill(&self.prefix) + opcode + &fill(&self.syntax)
    }
}
