//! Expands an LLVM form: `llvm.nvvm.ldu.global.i[i32.p1](addr, i32 4) -> i32`.

use std::sync::Arc;

use super::condition::Condition;
use super::grid::Memo;
use super::pattern::{Pattern, split_outside_holes};
use super::releases::StatedReleases;
use super::requirement::Requirement;
use super::scope::Scope;
use super::signature::{Operands, SignaturePattern};
use super::statement;
use crate::error::{Diagnostic, Result};
use crate::model::{Argument, Call, Form, Operand, Operation, Source, Targets, Text, Variant};
use crate::names;
use crate::read::format::{FormKeys, InstructionTable};
use crate::read::{Or, Placed};

pub struct FormPattern<'a> {
    condition: Condition<'a>,
    operation: Pattern<'a>,
    call: Pattern<'a>,
    calls: Memo<Arc<Call>>,
    prints: Pattern<'a>,
    enumerator: Pattern<'a>,
    /// Only if llc needs more than the instruction does.
    requirement: Option<Requirement<'a>>,
    deviation: Pattern<'a>,
    memory: Pattern<'a>,
    avoid: Pattern<'a>,
    releases: StatedReleases<'a>,
    replacement: Pattern<'a>,
}

impl<'a> FormPattern<'a> {
    pub fn new(
        scope: &Scope<'a>,
        written: &Placed<Or<Text, FormKeys>>,
        signature: &SignaturePattern,
        table: &InstructionTable,
    ) -> Self {
        let keys = written.table(|form| FormKeys { form, ..FormKeys::default() });
        let operation = split_outside_holes(split_outside_holes(&keys.form, "(").0, " ->").0;
        let call = Pattern::part(scope, &keys.form[operation.len()..], &keys.form);
        let requirement = || Requirement::new(scope, &[&table.requires, &keys.requires], scope.locate(&keys.form.span));
        Self {
            condition: Condition::new(scope, keys.when.as_ref()),
            operation: Pattern::part(scope, operation, &keys.form),
            calls: Memo::new(call.mask() | signature.mask()),
            call,
            prints: Pattern::new(scope, &keys.prints),
            enumerator: Pattern::new(scope, &keys.enumerator),
            requirement: (!keys.requires.is_empty()).then(requirement),
            deviation: Pattern::new(scope, &keys.deviation),
            memory: Pattern::new(scope, &keys.memory),
            avoid: Pattern::new(scope, &keys.avoid),
            releases: StatedReleases::new(scope, &[&table.releases, &keys.releases]),
            replacement: Pattern::new(scope, &keys.replacement),
        }
    }

    /// The form, whichever releases have it.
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
            prints: self.prints.optional(variant, |text| printed(text, operands))?,
            enumerator: self.enumerator.optional(variant, |text| names::word("enumerator", text, b""))?,
            targets: self.requirement.as_ref().map_or(Ok(targets.clone()), |own| own.targets(variant))?,
            deviation: self.deviation.prose(variant)?,
            memory: self.memory.prose(variant)?,
            avoid: self.avoid.prose(variant)?,
            releases: self.releases.get(variant)?,
            replacement: self.replacement.prose(variant)?,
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
            let overloads =
                overloaded.map(|(_, overloads)| names::word("list of overloads", overloads, b".")).transpose()?;
            Operation::Intrinsic { name: intrinsic_name(overloaded.map_or(text, |(name, _)| name))?, overloads }
        }
    })
}

fn printed(text: &str, Operands { signature, absent }: &Operands) -> Result<Text, Diagnostic> {
    let Some((opcode, _)) = text.split_once(' ') else { return names::opcode(text) };
    let present: Vec<&str> = signature.operands().map(|operand| &*operand.name).collect();
    let operands = statement::with_operands(&text[opcode.len()..], &present, |name| {
        absent.iter().any(|other| *other.name == *name)
    })?;
    Ok(format!("{}{}", names::opcode(opcode)?, statement::terminated(operands)).into())
}

/// `(arguments) -> result`. The arguments default to the inputs, the results to the outputs.
fn call(text: &str, operands: &Operands) -> Result<Call, Diagnostic> {
    let (list, result) =
        text.split_once("->").map_or((text.trim(), None), |(list, result)| (list.trim(), Some(result.trim())));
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
        results.extend(pass(output, result.filter(|_| index == 0))?.into_iter().map(|passed| passed.ty));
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
    match (input, absent.iter().find(|other| *other.name == *name).map(|other| &other.operand)) {
        (Some(input), _) => pass(input, ty),
        (None, Some(Some(input))) if always => {
            Ok(pass(input, ty)?.into_iter().map(|passed| Argument { source: Source::Unused, ..passed }).collect())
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
