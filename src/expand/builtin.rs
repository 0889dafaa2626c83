//! Expands the `builtin` entries of an instruction.

use std::sync::Arc;

use super::form::FormPattern;
use super::grid::Variant;
use super::names;
use super::pattern::{Condition, Optional, Pattern, Scope};
use super::requirement::StatedTargets;
use super::signature::{Operands, SignaturePattern};
use crate::error::{Diagnostic, Result};
use crate::model::{
    Builtin, Choice, Form, Instruction, Operand, Operation, Prototype, Recipe, Role, Rule, Signature, Status, Targets,
    Text, Update, passed,
};
use crate::read::{BuiltinFields, Field};

pub struct BuiltinPattern<'a> {
    condition: Condition<'a>,
    name: Pattern<'a>,
    doc: Optional<'a>,
    prototype: Optional<'a>,
    attributes: Optional<'a>,
    rule: Optional<'a>,
    key: Optional<'a>,
    form: Option<FormPattern<'a>>,
    requires: StatedTargets<'a>,
    declares: StatedTargets<'a>,
    deviation: Optional<'a>,
}

impl<'a> BuiltinPattern<'a> {
    pub fn new(
        scope: &Scope<'a>,
        fields: &'a BuiltinFields,
        signature: &SignaturePattern,
        requires: [&[Field]; 2],
    ) -> Self {
        Self {
            condition: scope.condition(&fields.when),
            name: scope.pattern(&fields.name),
            doc: scope.optional(&fields.doc),
            prototype: scope.optional(&fields.prototype),
            attributes: scope.optional(&fields.attributes),
            rule: scope.optional(&fields.rule),
            key: scope.optional(&fields.key),
            form: fields.form.as_ref().map(|form| FormPattern::new(scope, form, signature, requires)),
            requires: StatedTargets::new(scope, &fields.requires),
            declares: StatedTargets::new(scope, &fields.declares),
            deviation: scope.optional(&fields.deviation),
        }
    }

    /// The builtin with this one choice. Those of one name are merged later.
    pub fn get(
        &self,
        variant: Variant,
        instruction: &Arc<Instruction>,
        operands: &Operands,
        status: &Status,
    ) -> Result<Option<Builtin>, Diagnostic> {
        if !self.condition.holds(variant)? {
            return Ok(None);
        }
        let own_form = self.form.as_ref().map(|form| form.get(variant, operands, &instruction.targets)).transpose()?;
        let form = own_form.flatten().or_else(|| instruction.forms.first().cloned());
        let inherited = form.as_ref().map_or(&instruction.targets, |form| &form.targets);
        let targets = self.requires.get(variant)?.unwrap_or_else(|| inherited.clone());
        let name = self.name.parse(variant, name)?;
        let rule = self.rule.parse(variant, |word| Diagnostic::keyword("lowering rule", word))?.unwrap_or(Rule::Call);
        let stated = self.prototype.parse(variant, prototype)?;
        let prototype = stated.unwrap_or_else(|| derived_prototype(&instruction.signature, form.as_deref()));
        let key = self.key.parse(variant, key)?.unwrap_or_default();
        let recipe = recipe(&prototype, rule, &key, instruction, form.as_deref()).map_err(|error| {
            let message = format!("`{name}`, with the prototype `{prototype}`, cannot be lowered: {}", error.message);
            Diagnostic { message, ..error }.at(&instruction.location)
        })?;
        let choice =
            Choice { key, instruction: instruction.clone(), recipe, targets: ended(&targets, inherited), form };
        Ok(Some(Builtin {
            name,
            family: instruction.family.clone(),
            doc: self.doc.prose(variant)?.unwrap_or_else(|| instruction.doc.clone()),
            prototype,
            attributes: self.attributes.parse(variant, encoding)?.unwrap_or_default(),
            status: status.clone(),
            rule,
            choices: vec![Arc::new(choice)],
            intrinsic: None,
            declared: self.declares.get(variant)?.unwrap_or_else(|| targets.clone()),
            targets,
            deviation: self.deviation.prose(variant)?,
            location: instruction.location.clone(),
        }))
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
    let ended = ceiling.and_then(|it| Targets::new(&stated.catalog, stated.floors.clone(), Some(it.clone())));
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
