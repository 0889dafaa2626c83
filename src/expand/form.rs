//! Expands an LLVM form: `llvm.nvvm.ldu.global.i[i32.p1](addr, i32 4) -> i32`.

use std::sync::Arc;

use super::grid::{Memo, Variant};
use super::names;
use super::pattern::{Condition, Optional, Pattern, Scope, split_outside_holes};
use super::requirement::Requirement;
use super::signature::{self, Operands, SignaturePattern};
use crate::error::{Diagnostic, Result};
use crate::model::{Argument, Call, Form, Operand, Operation, Source, Targets, Text};
use crate::read::{Field, FormFields};

pub struct FormPattern<'a> {
    condition: Condition<'a>,
    operation: Pattern<'a>,
    call: Pattern<'a>,
    calls: Memo<Arc<Call>>,
    prints: Optional<'a>,
    enumerator: Optional<'a>,
    /// Only if llc needs more than the instruction does.
    requirement: Option<Requirement<'a>>,
    deviation: Optional<'a>,
    memory: Optional<'a>,
}

impl<'a> FormPattern<'a> {
    pub fn new(
        scope: &Scope<'a>,
        fields: &'a FormFields,
        signature: &SignaturePattern,
        requires: [&[Field]; 2],
    ) -> Self {
        let Field { text, location } = &fields.form;
        let operation = split_outside_holes(split_outside_holes(text, "(").0, " ->").0;
        let call = scope.part(&text[operation.len()..], location);
        let requires = [requires[0], requires[1], &fields.requires];
        Self {
            condition: scope.condition(&fields.when),
            operation: scope.part(operation, location),
            calls: Memo::new(call.mask() | signature.mask()),
            call,
            prints: scope.optional(&fields.prints),
            enumerator: scope.optional(&fields.enumerator),
            requirement: (!fields.requires.is_empty()).then(|| Requirement::new(scope, &requires, location)),
            deviation: scope.optional(&fields.deviation),
            memory: scope.optional(&fields.memory),
        }
    }

    pub fn get(
        &self,
        variant: Variant,
        operands: &Operands,
        targets: &Arc<Targets>,
    ) -> Result<Option<Arc<Form>>, Diagnostic> {
        if !self.condition.holds(variant)? {
            return Ok(None);
        }
        Ok(Some(Arc::new(Form {
            operation: self.operation.parse(variant, operation)?,
            call: self.calls.get(variant, || self.call.parse(variant, |text| call(text, operands)).map(Arc::new))?,
            prints: self.prints.parse(variant, |text| printed(text, operands))?,
            enumerator: self.enumerator.parse(variant, |text| names::word("enumerator", text, b""))?,
            targets: self.requirement.as_ref().map_or(Ok(targets.clone()), |it| it.targets(variant))?,
            deviation: self.deviation.prose(variant)?,
            memory: self.memory.prose(variant)?,
        })))
    }
}

pub fn intrinsic_name(text: &str) -> Result<Text, Diagnostic> {
    let foreign = || {
        Diagnostic::new(format!("`{text}` is not an LLVM form"))
            .help("name an `llvm.` intrinsic, `atomicrmw <operation>`, `cmpxchg` or `load invariant`")
    };
    text.starts_with("llvm.").then(|| names::word("intrinsic name", text, b".")).ok_or_else(foreign)?
}

fn operation(text: &str) -> Result<Operation, Diagnostic> {
    if let Some(operation) = text.strip_prefix("atomicrmw ") {
        return Ok(Operation::AtomicRmw(names::word("atomicrmw operation", operation, b"")?));
    }
    Ok(match text {
        "cmpxchg" => Operation::CmpXchg,
        "load invariant" => Operation::InvariantLoad,
        _ => {
            let overloaded = text.strip_suffix(']').and_then(|text| text.split_once('['));
            let overloads = overloaded.map(|(_, it)| names::word("list of overloads", it, b".")).transpose()?;
            Operation::Intrinsic { name: intrinsic_name(overloaded.map_or(text, |(name, _)| name))?, overloads }
        }
    })
}

fn printed(text: &str, Operands { signature, absent }: &Operands) -> Result<Text, Diagnostic> {
    let Some((opcode, _)) = text.split_once(' ') else { return names::opcode(text) };
    let present: Vec<&str> = signature.operands().map(|operand| &*operand.name).collect();
    Ok(format!("{}{}", names::opcode(opcode)?, signature::syntax(&text[opcode.len()..], &present, absent)?).into())
}

/// `(arguments) -> result`. The arguments default to the inputs, the results to the outputs.
fn call(text: &str, operands: &Operands) -> Result<Call, Diagnostic> {
    let (list, result) = text.split_once("->").map_or((text.trim(), None), |(list, it)| (list.trim(), Some(it.trim())));
    let mut arguments = Vec::new();
    if list.is_empty() {
        for input in &operands.signature.inputs {
            arguments.extend(pass(input, None)?);
        }
    } else {
        let list = list.strip_prefix('(').and_then(|list| list.strip_suffix(')'));
        for text in list.ok_or_else(|| Diagnostic::new("the arguments lack their `)`"))?.split(',') {
            arguments.extend(argument(text.trim(), operands)?);
        }
    }
    let mut results = Vec::new();
    for (index, output) in operands.signature.outputs.iter().enumerate() {
        results.extend(pass(output, result.filter(|_| index == 0))?.into_iter().map(|it| it.ty));
    }
    Ok(Call { arguments: arguments.into_iter().map(Arc::new).collect(), results })
}

/// `i32 4`, `value`, `value as i16`, `values as vector`, or `policy?` for one that LLVM takes in every variant.
fn argument(text: &str, Operands { signature, absent }: &Operands) -> Result<Vec<Argument>, Diagnostic> {
    if let Some((ty, value)) = text.rsplit_once(' ').and_then(|(ty, value)| Some((ty, value.parse().ok()?))) {
        return Ok(vec![Argument { ty: llvm_type(ty)?, source: Source::Constant(value) }]);
    }
    let (name, ty) = text.split_once(" as ").map_or((text, None), |(name, ty)| (name, Some(ty.trim())));
    let (name, always) = name.strip_suffix('?').map_or((name, false), |name| (name, true));
    let input = signature.inputs.iter().find(|input| *input.name == *name);
    match (input, absent.iter().find(|it| it.name == name).map(|it| &it.operand)) {
        (Some(input), _) => pass(input, ty),
        (None, Some(Some(input))) if always => {
            Ok(pass(input, ty)?.into_iter().map(|it| Argument { source: Source::Unused, ..it }).collect())
        }
        (None, Some(_)) => Ok(Vec::new()),
        (None, None) if name.is_empty() => Ok(Vec::new()),
        (None, None) => Err(Diagnostic::unknown("input", name, signature.inputs.iter().map(|input| &input.name))),
    }
}

/// The values that stand for an operand in IR: one for each element, or one vector of them all.
fn pass(operand: &Arc<Operand>, stated: Option<&str>) -> Result<Vec<Argument>, Diagnostic> {
    let argument = |ty: Text, element| Argument { ty, source: Source::Operand(operand.clone(), element) };
    let count = operand.elements();
    let ty = stated.filter(|&ty| ty != "vector").map_or_else(|| Ok(operand.llvm()), llvm_type)?;
    Ok(match stated {
        _ if count == 1 => vec![argument(ty, None)],
        Some("vector") => vec![argument(format!("<{count} x {ty}>").into(), None)],
        _ => (0..count).map(|element| argument(ty.clone(), Some(element))).collect(),
    })
}

pub fn llvm_type(text: &str) -> Result<Text, Diagnostic> {
    names::word("LLVM type", text, b" <>()")
}
