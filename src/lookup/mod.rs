//! Finds entries by any of their spellings.

mod opcode;
mod suggest;

use std::sync::Arc;

use itertools::Itertools as _;

use self::opcode::{Mnemonic, Parts};
use crate::error::{Diagnostic, Result, did_you_mean};
use crate::model::{Builtin, Database, Form, Instruction, Intrinsic, Status};
use crate::names;

/// What people copy along with a name from C++, Rust, IR and TableGen.
const PREFIXES: [&str; 10] =
    ["@", "llvm::", "Intrinsic::", "int_", "clang::", "NVPTX::", "BI", "nvptx::", "crate::", names::C_PREFIX];

/// The entries that a spelling stands for.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found<'a> {
    /// The builtin that it names.
    pub builtin: Option<&'a Arc<Builtin>>,
    /// The intrinsic that it names.
    pub intrinsic: Option<&'a Arc<Intrinsic>>,
    /// The instructions that it names, or that the builtin or intrinsic can become. They may be rare ones.
    pub instructions: Vec<Arc<Instruction>>,
}

/// A spelling without what people copy along with it.
pub fn bare(spelling: &str) -> &str {
    let spelling = spelling.trim().trim_end_matches([';', '(', ')']);
    let unguarded = spelling
        .split_once(' ')
        .filter(|(guard, _)| guard.starts_with('@'))
        .map_or(spelling, |(_, rest)| rest.trim_start());
    PREFIXES.iter().fold(unguarded, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

impl Database {
    /// Looks up an instruction by its name, its C or Rust wrapper or its PTX (modifiers in any order), a builtin by its
    /// name, or an intrinsic by its dotted name or its enumerator. The error says why there is none, and suggests others.
    pub fn find(&self, spelling: &str) -> Result<Found<'_>> {
        match self.try_find(spelling)? {
            Some(found) => Ok(found),
            None => Err(suggest::not_found(self, spelling.trim(), bare(spelling))?.into()),
        }
    }

    pub(crate) fn try_find(&self, spelling: &str) -> Result<Option<Found<'_>>> {
        let bare = bare(spelling);
        if let Some(found) = self.find_name(spelling).or_else(|| self.find_name(bare)).or_else(|| self.find_in_ir(bare))
        {
            return Ok(Some(found));
        }
        let word = self.without_module(bare.split_whitespace().next().unwrap_or_default());
        let mut instructions = self.with_opcode(word)?;
        instructions.extend(if instructions.is_empty() { self.rare_instruction(word)? } else { None });
        instructions.retain(|instruction| self.selection.admits(&instruction.targets));
        // The database's own has the forms, and may be a user's in place of a built-in one.
        let instructions = instructions.iter().map(|found| self.instruction(&found.name).unwrap_or(found).clone());
        let instructions = instructions
            .sorted_by(|a, b| names::natural_order(&a.name, &b.name))
            .dedup_by(|a, b| a.name == b.name)
            .collect_vec();
        Ok((!instructions.is_empty()).then(|| Found { instructions, ..Found::default() }))
    }

    fn find_name(&self, name: &str) -> Option<Found<'_>> {
        if let Some(builtin) = self.builtin(name) {
            let instructions = builtin.choices.iter().map(|choice| &choice.instruction);
            let intrinsic = builtin.intrinsic.as_ref().and_then(|name| self.intrinsic(name));
            return Some(Found { builtin: Some(builtin), intrinsic, instructions: self.existing(instructions) });
        }
        if let Some(instruction) = self.instruction(self.without_module(name)) {
            return Some(Found { instructions: vec![instruction.clone()], ..Found::default() });
        }
        let intrinsic =
            self.intrinsic(name).or_else(|| self.intrinsics().find(|intrinsic| *intrinsic.enumerator() == *name))?;
        let instructions = match intrinsic.status {
            // The name may live on as an overload of another.
            Status::Retired(_) => self.find_in_ir(&intrinsic.name).unwrap_or_default().instructions,
            _ => self.existing(intrinsic.uses.iter().map(|usage| &usage.instruction)),
        };
        Some(Found { intrinsic: Some(intrinsic), instructions, builtin: None })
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

    /// Finds an overloaded or generic intrinsic, or a special register.
    fn find_in_ir(&self, code: &str) -> Option<Found<'_>> {
        let register = code.starts_with('%').then(|| format!(" {code};"));
        let is_whole = |form: &Form| form.operation.to_string() == code;
        let stands_for = |instruction: &&Arc<Instruction>| match &register {
            Some(operand) => instruction.signature.named.ends_with(operand),
            None => instruction
                .forms
                .iter()
                .any(|form| form.intrinsic().is_some_and(|name| **name == *code) || is_whole(form)),
        };
        let instructions = self.instructions().filter(stands_for).cloned().collect_vec();
        let mut forms = instructions.iter().flat_map(|instruction| &instruction.forms).filter(|form| is_whole(form));
        let intrinsic = forms.find_map(|form| self.intrinsic(form.intrinsic()?));
        (!instructions.is_empty()).then_some(Found { builtin: None, intrinsic, instructions })
    }

    pub(crate) fn with_opcode(&self, opcode: &str) -> Result<Vec<Arc<Instruction>>> {
        let (name, modifiers) = opcode.split_once('.').unwrap_or((opcode, ""));
        let found = Mnemonic::new(self, name)?.find(&Parts::Modifiers.of(modifiers), Parts::Modifiers)?;
        // A table that gives names of its own is not listed under its opcodes' mnemonic.
        let renamed = || self.instructions().filter(|instruction| *instruction.opcode == *opcode).cloned().collect();
        Ok(if found.is_empty() { renamed() } else { found })
    }

    fn rare_instruction(&self, name: &str) -> Result<Option<Arc<Instruction>>> {
        for table in self.tables().filter(|table| table.may_have(name)) {
            if let Some(variant) = table.lines()?.iter().find_map(|line| line.named(name)) {
                return Ok(table.instructions(&[variant])?.pop());
            }
        }
        Ok(None)
    }

    /// The error for a call of a wrapper that does not exist, unless `name` is like none and so is the project's own.
    pub(crate) fn misspelt_wrapper(&self, name: &str, prefix: &str) -> Result<Option<Diagnostic>> {
        if self.instruction(name).is_some() || self.rare_instruction(name)?.is_some() {
            return Ok(None);
        }
        let guess = suggest::similar(self, name)?
            .into_iter()
            .find(|guess| self.builtin(guess).is_none() && !guess.starts_with("nvvm_") && !guess.contains('.'));
        let has_mnemonic = name
            .split_once('_')
            .map_or(Ok(false), |(first, _)| Mnemonic::new(self, first).map(|found| found.exists()))?;
        let help = guess.map(|guess| did_you_mean(&format!("{prefix}{guess}")));
        let help = help.or(has_mnemonic.then(|| "`nvgen show` with its opcode says what is wrong".into()));
        Ok(help.map(|help| Diagnostic::new(format!("there is no wrapper `{prefix}{name}`")).help(help)))
    }
}
