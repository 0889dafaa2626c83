//! Finds entries by any of their spellings.

mod generics;
mod misspelt;
mod statements;
mod suggest;

use std::sync::Arc;

use itertools::Itertools as _;

pub use self::misspelt::misspelt_wrappers;
use crate::database::Database;
use crate::error::Result;
use crate::model::{Builtin, Descriptor, Form, Instruction, Intrinsic, Status};
use crate::names;

/// What people copy along with a name from C++, Rust, Python, IR and TableGen.
const PREFIXES: [&str; 11] =
    ["@", "llvm::", "Intrinsic::", "int_", "clang::", "NVPTX::", "BI", "nvptx::", "crate::", "ptx.", names::C_PREFIX];

/// The entries that a spelling stands for.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found<'a> {
    /// The builtin that it names.
    pub builtin: Option<&'a Arc<Builtin>>,
    /// The intrinsic that it names.
    pub intrinsic: Option<&'a Arc<Intrinsic>>,
    /// The descriptor that it names.
    pub descriptor: Option<&'a Arc<Descriptor>>,
    /// The instructions that it names, or that the builtin, intrinsic or generic Rust function can become.
    /// They may be rare ones.
    pub instructions: Vec<Arc<Instruction>>,
}

/// A name without what people copy along with it, such as the arguments of a call.
pub fn bare(spelling: &str) -> &str {
    let spelling = spelling.trim().trim_end_matches(';');
    let callee = spelling.split_once('(').map(|(callee, _)| callee.trim_end());
    let spelling = callee.filter(|callee| !callee.contains(char::is_whitespace)).unwrap_or(spelling);
    // An `asm` string doubles the `%` of a special register.
    let spelling = spelling.strip_prefix('%').filter(|rest| rest.starts_with('%')).unwrap_or(spelling);
    PREFIXES.iter().fold(spelling, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

/// The names and opcodes by which the tables that `spelling` needs can be found.
#[cfg(feature = "cli")]
pub fn keys(spelling: &str) -> Vec<String> {
    let text = statements::without_quoting(spelling);
    let opcodes = crate::ptx::parse(&text).statements().map(|statement| statement.opcode.to_string()).collect_vec();
    let in_module =
        bare(spelling).rsplit_once("::").filter(|(path, _)| path.chars().all(|c| names::is_word(c) || c == ':'));
    [in_module.map_or(bare(spelling), |(_, name)| name).to_owned()].into_iter().chain(opcodes).unique().collect()
}

impl Database {
    /// Looks up an instruction by its name, its C or Rust wrapper, its CUDA function or its PTX (modifiers in any
    /// order), a builtin by its name, or an intrinsic by its dotted name or its enumerator. An opcode gives the
    /// instructions with any operands, and a statement the one that fits. The error says why there is none, and
    /// suggests others.
    pub fn find(&self, spelling: &str) -> Result<Found<'_>> {
        let (spelling, bare) = (spelling.trim(), bare(spelling));
        let by_name = self.find_name(spelling).or_else(|| self.find_name(bare)).or_else(|| self.find_in_ir(bare));
        if let Some(found) = by_name {
            return Ok(found);
        }
        let name = self.without_module(bare);
        let of_cuda = self.cuda_calls().filter(|call| *call.function == *name).map(|call| &*call.instruction);
        let named = of_cuda.chain([name]).unique().filter_map(|name| self.isa().named(name));
        let outcome = match named.chain(self.isa().special_register(name)).collect_vec() {
            variants if variants.is_empty() => statements::variants(self, spelling),
            variants => statements::available(self, variants),
        };
        if outcome.is_err() && name.chars().all(|c| names::is_word(c) || c == ':') {
            let instructions = self.instances(name)?;
            if !instructions.is_empty() {
                return Ok(Found { instructions, ..Found::default() });
            }
        }
        let variants = outcome.map_err(|reason| suggest::not_found(self, spelling, name, reason))?;
        let instructions = variants.iter().map(|variant| self.instruction_of(variant));
        Ok(Found { instructions: instructions.try_collect()?, ..Found::default() })
    }

    fn find_name(&self, name: &str) -> Option<Found<'_>> {
        if let Some(builtin) = self.builtin(name) {
            let instructions = builtin.choices.iter().map(|choice| &choice.instruction);
            let intrinsic = builtin.intrinsic.as_ref().and_then(|name| self.intrinsic(name));
            let instructions = self.existing(instructions);
            return Some(Found { builtin: Some(builtin), intrinsic, instructions, descriptor: None });
        }
        let own = self.without_module(name);
        let is_named = |entry: &&Arc<Descriptor>| *entry.name == *own || names::of_rust_type(&entry.name) == own;
        if let Some(descriptor) = self.descriptors().find(is_named) {
            return Some(Found { descriptor: Some(descriptor), ..Found::default() });
        }
        if let Some(instruction) = self.instruction(own) {
            return Some(Found { instructions: vec![instruction.clone()], ..Found::default() });
        }
        let intrinsic =
            self.intrinsic(name).or_else(|| self.intrinsics().find(|intrinsic| *intrinsic.enumerator() == *name))?;
        let instructions = match intrinsic.status {
            // The name may live on as an overload of another.
            Status::Retired(_) => self.find_in_ir(&intrinsic.name).unwrap_or_default().instructions,
            _ => self.existing(intrinsic.uses.iter().map(|usage| &usage.instruction)),
        };
        Some(Found { intrinsic: Some(intrinsic), instructions, ..Found::default() })
    }

    fn without_module<'n>(&self, name: &'n str) -> &'n str {
        name.split_once("::").filter(|(module, _)| self.family(module).is_some()).map_or(name, |(_, name)| name)
    }

    /// Each once. An unsupported name can point to an instruction that does not exist.
    fn existing<'a>(&self, instructions: impl Iterator<Item = &'a Arc<Instruction>>) -> Vec<Arc<Instruction>> {
        instructions
            .map(|instruction| &instruction.name)
            .sorted()
            .dedup()
            .filter_map(|name| self.instruction(name))
            .cloned()
            .collect()
    }

    /// Finds an overloaded or generic intrinsic.
    fn find_in_ir(&self, code: &str) -> Option<Found<'_>> {
        let is_whole = |form: &Form| form.operation.to_string() == code;
        let stands_for = |instruction: &&Arc<Instruction>| {
            instruction.forms.iter().any(|form| form.intrinsic().is_some_and(|name| **name == *code) || is_whole(form))
        };
        let instructions = self.instructions().filter(stands_for).cloned().collect_vec();
        let mut forms = instructions.iter().flat_map(|instruction| &instruction.forms).filter(|form| is_whole(form));
        let intrinsic = forms.find_map(|form| self.intrinsic(form.intrinsic()?));
        (!instructions.is_empty()).then_some(Found { intrinsic, instructions, ..Found::default() })
    }
}
