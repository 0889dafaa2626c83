//! Expands the `builtin` entries of an instruction.

use std::sync::Arc;

use super::atomic::{self, AtomicPattern};
use super::condition::Condition;
use super::form::{FormPattern, intrinsic_name};
use super::link::Entries;
use super::pattern::Pattern;
use super::releases::StatedReleases;
use super::requirement::StatedTargets;
use super::scope::Scope;
use super::signature::{Operands, SignaturePattern};
use crate::error::{Diagnostic, Result};
use crate::model::{
    Action, Builtin, Choice, Form, Instruction, Operand, Operation, Prototype, Recipe, Role, Rule, Signature, Status,
    Targets, Text, Update, Variant, passed,
};
use crate::names;
use crate::read::format::{BuiltinKeys, InstructionTable};
use crate::read::{Many, Or, Placed};

pub struct BuiltinPattern<'a> {
    condition: Condition<'a>,
    name: Pattern<'a>,
    doc: Pattern<'a>,
    prototype: Pattern<'a>,
    attributes: Pattern<'a>,
    rule: Pattern<'a>,
    key: Pattern<'a>,
    releases: StatedReleases<'a>,
    forms: Vec<FormPattern<'a>>,
    atomic: Option<AtomicPattern<'a>>,
    is_format_1: bool,
    requires: StatedTargets<'a>,
    declares: StatedTargets<'a>,
    deviation: Pattern<'a>,
    clang_calls: Pattern<'a>,
}

impl<'a> BuiltinPattern<'a> {
    pub fn new(
        scope: &Scope<'a>,
        written: &Placed<Or<Text, BuiltinKeys>>,
        signature: &SignaturePattern,
        table: &InstructionTable,
    ) -> Self {
        let keys = written.table(|Placed { value, span }| BuiltinKeys {
            name: Many(vec![Placed { value: Or::Plain(value), span }]),
            ..BuiltinKeys::default()
        });
        Self {
            condition: Condition::new(scope, keys.when.as_ref()),
            name: Pattern::new(scope, &keys.name),
            doc: Pattern::new(scope, &keys.doc),
            prototype: Pattern::new(scope, &keys.prototype),
            attributes: Pattern::new(scope, &keys.attributes),
            rule: Pattern::new(scope, &keys.rule),
            key: Pattern::new(scope, &keys.key),
            releases: StatedReleases::new(scope, &[&table.releases, &keys.releases]),
            forms: keys.llvm.iter().map(|form| FormPattern::new(scope, form, signature, table)).collect(),
            atomic: keys.atomic.as_ref().map(|keys| AtomicPattern::new(scope, keys)),
            is_format_1: scope.definitions.tables.format.as_ref().is_none_or(|version| version.value == 1),
            requires: StatedTargets::new(scope, &keys.requires),
            declares: StatedTargets::new(scope, &keys.declares),
            deviation: Pattern::new(scope, &keys.deviation),
            clang_calls: Pattern::new(scope, &keys.clang_calls),
        }
    }

    /// Adds the builtin with this one choice, if the variant has it. Those of one name are merged later.
    pub fn add(
        &self,
        variant: Variant,
        instruction: &Arc<Instruction>,
        operands: &Operands,
        status: &Status,
        entries: &mut Entries,
    ) -> Result<(), Diagnostic> {
        if !self.condition.holds(variant)? {
            return Ok(());
        }
        let (name, releases) = (self.name.parse(variant, name)?, self.releases.get(variant)?);
        if !releases.contains(instruction.targets.catalog.llvm.selected) {
            entries.of_other_releases.push((name, releases));
            return Ok(());
        }
        let own_forms = self.forms.iter().map(|form| form.get(variant, operands, &instruction.targets));
        let mut own_forms = own_forms.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        let own_form = own_forms.find(|form| form.releases.contains(instruction.targets.catalog.llvm.selected));
        let form = own_form.or_else(|| instruction.forms.first().cloned());
        let inherited = form.as_ref().map_or(&instruction.targets, |form| &form.targets);
        let targets = self.requires.get(variant)?.unwrap_or_else(|| inherited.clone());
        let rule =
            self.rule.optional(variant, |word| Diagnostic::keyword("lowering rule", word))?.unwrap_or(Rule::Call);
        let stated = self.prototype.optional(variant, prototype)?;
        let prototype = stated.unwrap_or_else(|| derived_prototype(&instruction.signature, form.as_deref()));
        let key = self.key.optional(variant, key)?.unwrap_or_default();
        let recipe = recipe(&prototype, rule, &key, instruction, form.as_deref()).map_err(|error| {
            let message = format!("`{name}`, with the prototype `{prototype}`, cannot be lowered: {}", error.message);
            Diagnostic { message, ..error }.at(&instruction.location)
        })?;
        let is_atomic = rule == Rule::Atomic || matches!(recipe.action, Action::AtomicRmw | Action::CmpXchg);
        let atomic = match &self.atomic {
            Some(atomic) => Some(atomic.get(variant)?),
            None if !is_atomic => None,
            None if self.is_format_1 => atomic::of_format_1(instruction, form.as_deref()),
            None => return Err(self.name.blame(variant, Diagnostic::new("an atomic builtin needs the key `atomic`"))),
        };
        let choice =
            Choice { key, instruction: instruction.clone(), recipe, atomic, targets: ended(&targets, inherited), form };
        entries.builtins.push(Builtin {
            name,
            family: instruction.family.clone(),
            doc: self.doc.prose(variant)?.unwrap_or_else(|| instruction.doc.clone()),
            prototype,
            attributes: self.attributes.optional(variant, encoding)?.unwrap_or_default(),
            status: status.clone(),
            releases,
            rule,
            choices: vec![Arc::new(choice)],
            intrinsic: None,
            declared: self.declares.get(variant)?.unwrap_or_else(|| targets.clone()),
            targets,
            deviation: self.deviation.prose(variant)?,
            clang_calls: self.clang_calls.optional(variant, intrinsic_name)?,
            location: instruction.location.clone(),
        });
        Ok(())
    }
}

pub fn name(text: &str) -> Result<Text, Diagnostic> {
    names::word("builtin name", text, b"")
}

pub fn encoding(text: &str) -> Result<Text, Diagnostic> {
    names::word("prototype or attribute string", text, b"*&.:")
}

fn key(text: &str) -> Result<Vec<i64>, Diagnostic> {
    let number = |part: &str| part.trim().parse().map_err(|_| Diagnostic::new(format!("`{part}` is not a number")));
    text.split(',').map(number).collect()
}

pub fn prototype(text: &str) -> Result<Text, Diagnostic> {
    Prototype::encode(text)
}

fn recipe(
    prototype: &str,
    rule: Rule,
    key: &[i64],
    instruction: &Instruction,
    form: Option<&Form>,
) -> Result<Arc<Recipe>, Diagnostic> {
    let prototype = Prototype::parse(prototype)?;
    let constants = prototype.parameters.iter().rev().take_while(|parameter| parameter.constant).count();
    if if rule == Rule::ByArgumentCount { key.len() != 1 } else { key.len() > constants } {
        return Err(Diagnostic::new(
            "its `key` must be the argument count, or the values of its last, constant parameters",
        ));
    }
    if let Some(Operation::AtomicRmw(update)) = form.map(|form| &form.operation)
        && Diagnostic::keyword::<Update>("atomic operation", update)? == Update::CmpXchg
    {
        return Err(Diagnostic::new("`cmpxchg` is no operation of `atomicrmw`"));
    }
    Recipe::new(&prototype, rule, instruction, form).map(Arc::new)
}

/// A builtin may start before its instruction does, but it cannot outlast it.
fn ended(stated: &Arc<Targets>, inherited: &Targets) -> Arc<Targets> {
    let ceiling = inherited.ceiling.as_ref().filter(|_| stated.ceiling.is_none());
    let ended = ceiling.and_then(|ceiling| Targets::new(&stated.catalog, stated.floors.clone(), Some(ceiling.clone())));
    ended.map_or_else(|| stated.clone(), Arc::new)
}

/// The first output, then the operands in the order in which the form takes them.
fn derived_prototype(signature: &Signature, form: Option<&Form>) -> Text {
    let parameters = form.map_or_else(|| signature.inputs.iter().collect(), |form| passed(&form.call));
    let result = signature.outputs.first().map_or("v".into(), |output| code(output));
    parameters.iter().fold(result, |text, parameter| text + &code(parameter)).into()
}

fn code(operand: &Operand) -> String {
    let base = &operand.ty.clang;
    match &operand.role {
        Role::Pointer(pointer) => {
            let space = Some(pointer.space.number).filter(|&number| number != 0).map(|number| number.to_string());
            format!("{base}{}*{}", if pointer.mutable { "" } else { "C" }, space.unwrap_or_default())
        }
        Role::Immediate => format!("I{base}"),
        _ if operand.length > 1 => format!("V{}{base}", operand.length),
        _ => base.to_string(),
    }
}
