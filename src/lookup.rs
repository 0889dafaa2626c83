//! Finds entries by any of their spellings.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::error::{Diagnostic, Result, nearest};
use crate::model::{Builtin, Database, Instruction, Intrinsic};

/// What people copy along with a name from C++, Rust, IR and TableGen.
const PREFIXES: [&str; 10] =
    ["@", "llvm::", "Intrinsic::", "int_", "clang::", "NVPTX::", "BI", "nvptx::", "crate::", "ptx_"];
const SUGGESTIONS: usize = 8;

/// The entries that a spelling stands for.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found<'a> {
    /// The builtin that it names.
    pub builtin: Option<&'a Arc<Builtin>>,
    /// The intrinsic that it names.
    pub intrinsic: Option<&'a Arc<Intrinsic>>,
    /// The instructions that it names, or that the builtin or intrinsic can become.
    pub instructions: Vec<&'a Arc<Instruction>>,
}

impl Database {
    /// Looks up an instruction by its name, its C or Rust wrapper or its PTX (modifiers in any order), a builtin by its
    /// name, or an intrinsic by its dotted name or its enumerator. The error suggests similar names.
    pub fn find(&self, spelling: &str) -> Result<Found<'_>> {
        let spelling = spelling.trim().trim_end_matches([';', '(', ')']);
        let bare = PREFIXES.iter().fold(spelling, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        let found = self.find_name(spelling).or_else(|| self.find_name(bare)).or_else(|| self.find_code(bare));
        found.ok_or_else(|| self.not_found(spelling, bare).into())
    }

    fn find_name(&self, name: &str) -> Option<Found<'_>> {
        if let Some(builtin) = self.builtin(name) {
            let instructions = builtin.choices.iter().map(|choice| &choice.instruction);
            let intrinsic = builtin.intrinsic.as_ref().and_then(|name| self.intrinsic(name));
            return Some(Found { builtin: Some(builtin), intrinsic, instructions: self.existing(instructions) });
        }
        if let Some(intrinsic) = self.intrinsic(name).or_else(|| self.intrinsics().find(|it| *it.enumerator() == *name))
        {
            let instructions = self.existing(intrinsic.uses.iter().map(|it| &it.instruction));
            return Some(Found { intrinsic: Some(intrinsic), instructions, builtin: None });
        }
        let in_module = name.split_once("::").filter(|(module, _)| self.family(module).is_some());
        let instruction = self.instruction(in_module.map_or(name, |(_, name)| name))?;
        Some(Found { instructions: vec![instruction], ..Found::default() })
    }

    /// Each once. An unsupported name can point to an instruction that does not exist.
    fn existing<'a>(&self, instructions: impl Iterator<Item = &'a Arc<Instruction>>) -> Vec<&Arc<Instruction>> {
        let names: BTreeSet<_> = instructions.map(|it| &it.name).collect();
        names.into_iter().filter_map(|name| self.instruction(name)).collect()
    }

    /// Finds what stands in IR or PTX: an overloaded or generic intrinsic, a special register, or an opcode.
    fn find_code(&self, code: &str) -> Option<Found<'_>> {
        let first_word = code.split_whitespace().next()?;
        let special = first_word.starts_with('%').then(|| format!(" {first_word};"));
        let stands_for = |it: &&Arc<Instruction>| match &special {
            Some(operand) => it.signature.named.ends_with(operand),
            None => it
                .forms
                .iter()
                .any(|form| form.intrinsic().is_some_and(|name| **name == *code) || form.operation.to_string() == code),
        };
        let mut instructions: Vec<_> = self.instructions().filter(stands_for).collect();
        let forms = instructions.iter().flat_map(|it| &it.forms).filter(|form| form.operation.to_string() == code);
        let intrinsic = forms.filter_map(|form| self.intrinsic(form.intrinsic()?)).next();
        if instructions.is_empty() {
            instructions = self.with_opcode(first_word);
        }
        (!instructions.is_empty()).then_some(Found { builtin: None, intrinsic, instructions })
    }

    /// ptxas takes modifiers in any order, except those of one kind, such as the two types of a conversion. So the
    /// types must be in order, and of the opcodes that are left, those in the most similar order win.
    fn with_opcode(&self, opcode: &str) -> Vec<&Arc<Instruction>> {
        let opcode = opcode.to_ascii_lowercase();
        let wanted: Vec<_> = opcode.split('.').collect();
        let is_type = |part: &&&str| self.types.iter().any(|ty| *ty.name == ***part);
        let distance = |candidate: &str| {
            let candidate = (candidate.len() == opcode.len()).then(|| candidate.to_ascii_lowercase())?;
            let mut parts: Vec<_> = candidate.split('.').collect();
            if parts[0] != wanted[0] || parts.iter().filter(is_type).ne(wanted.iter().filter(is_type)) {
                return None;
            }
            // The number of swaps of neighbours that turn one order into the other.
            let swaps = |part| parts.iter().position(|it| it == part).inspect(|&index| _ = parts.remove(index));
            wanted.iter().map(swaps).sum::<Option<usize>>().filter(|_| parts.is_empty())
        };
        let candidates: Vec<_> = self.instructions().filter_map(|it| Some((distance(&it.opcode)?, it))).collect();
        let least = candidates.iter().map(|(distance, _)| *distance).min();
        candidates.into_iter().filter(|(distance, _)| Some(*distance) == least).map(|(_, it)| it).collect()
    }

    fn not_found(&self, spelling: &str, bare: &str) -> Diagnostic {
        let enumerators: Vec<_> = self.intrinsics().map(|it| it.enumerator()).collect();
        let own = self.instructions().map(|it| if bare.contains('.') { &it.opcode } else { &it.name });
        let upstream = self.builtins().map(|it| &it.name).chain(self.intrinsics().map(|it| &it.name));
        let known: Vec<&str> = own.chain(upstream).chain(&enumerators).map(|name| &**name).collect();

        // A name that is only incomplete is likelier than one that is misspelt.
        let has_every_word = |name: &&str| words(bare).all(|word| words(name).any(|it| it.eq_ignore_ascii_case(word)));
        let mut similar: Vec<_> =
            known.iter().copied().filter(|_| words(bare).next().is_some()).filter(has_every_word).collect();
        similar.sort_unstable_by_key(|name| (name.len(), *name));
        similar.dedup();
        if similar.is_empty() {
            similar = nearest(bare, known);
        }
        let listed: Vec<_> = similar.iter().take(SUGGESTIONS).map(|name| format!("\n  {name}")).collect();
        let help = if listed.is_empty() {
            "`nvgen list` prints every name".into()
        } else {
            format!("did you mean one of these?{}", listed.concat())
        };
        let is_narrowed = self.selection.architecture.is_some()
            || self.selection.ptx.is_some()
            || !self.selection.families.is_empty();
        let scope = if is_narrowed { " in this selection" } else { "" };
        Diagnostic::new(format!("nothing{scope} is called `{spelling}`")).help(help)
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
