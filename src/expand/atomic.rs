//! Expands what an atomic builtin does.

use super::pattern::Pattern;
use super::scope::Scope;
use crate::error::{Diagnostic, Result};
use crate::model::{Atomic, Form, Instruction, Operation, Ordering, Scope as AtomicScope, Update, Variant};
use crate::read::format::AtomicKeys;

pub struct AtomicPattern<'a> {
    update: Pattern<'a>,
    ordering: Pattern<'a>,
    scope: Pattern<'a>,
}

impl<'a> AtomicPattern<'a> {
    pub fn new(scope: &Scope<'a>, keys: &AtomicKeys) -> Self {
        let [update, ordering, scope] =
            [&keys.update, &keys.ordering, &keys.scope].map(|cases| Pattern::new(scope, cases));
        Self { update, ordering, scope }
    }

    pub fn get(&self, variant: Variant) -> Result<Atomic, Diagnostic> {
        let update = self.update.parse(variant, |word| Diagnostic::keyword("atomic operation", word))?;
        let ordering = self.ordering.optional(variant, |word| Diagnostic::keyword("ordering", word))?;
        let scope = self.scope.optional(variant, |word| Diagnostic::keyword("scope", word))?;
        Ok(Atomic { update, ordering: ordering.unwrap_or_default(), scope: scope.unwrap_or_default() })
    }
}

/// Migrates a builtin of format 1, which had no key `atomic` and left all of it to the opcode.
pub fn of_format_1(instruction: &Instruction, form: Option<&Form>) -> Option<Atomic> {
    let modifiers = || instruction.opcode.split('.').skip(1);
    let ty = &instruction.signature.accessed().next()?.ty;
    let update = match form.map(|form| &form.operation) {
        Some(Operation::AtomicRmw(operation)) => operation.parse().ok()?,
        _ => modifiers().find_map(|modifier| match modifier {
            "exch" => Some(Update::Xchg),
            "cas" => Some(Update::CmpXchg),
            "inc" => Some(Update::UIncWrap),
            "dec" => Some(Update::UDecWrap),
            "add" if !ty.llvm.starts_with('i') => Some(Update::FAdd),
            "max" if !ty.signed => Some(Update::UMax),
            "min" if !ty.signed => Some(Update::UMin),
            _ => modifier.parse().ok(),
        })?,
    };
    let ordering = modifiers().find_map(|modifier| modifier.parse::<Ordering>().ok()).unwrap_or_default();
    let scope = modifiers().find_map(|modifier| modifier.parse::<AtomicScope>().ok()).unwrap_or_default();
    Some(Atomic { update, ordering, scope })
}
