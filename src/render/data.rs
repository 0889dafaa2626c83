//! What templates see of the model. `docs/templates.md` describes every key, and a test holds the two together.

use std::sync::Arc;

use minijinja::{Value, context};

use super::object::{ToValue, list, object};
use crate::model::{
    Allowed, Architecture, Argument, Assembly, Builtin, Call, Choice, Direction, Effect, Form, Instruction, Intrinsic,
    Level, Operand, Operation, Piece, Register, Role, Signature, Slot, Source, Space, Status, Targets, Type, Use,
    Version,
};

/// Up to this many allowed values are listed one by one.
const MOST_LISTED: usize = 256;

object!(Instruction, |it| {
    "name": it.name,
    "family": it.family,
    "opcode": it.opcode,
    "c": it.c_name(),
    "rust": it.rust_path(),
    "doc": it.doc,
    "statement": it.statement(),
    "outputs": it.signature.outputs,
    "inputs": it.signature.inputs,
    "signature": it.signature,
    "targets": it.targets,
    "forms": it.forms,
    "common": it.is_common,
    "run_length": Assembly::run(&it.signature).map(|run| run.length),
    "no_wrapper": it.no_wrapper,
    "directives": it.directives,
    "location": it.location.to_string(),
});

object!(Signature, |it| {
    "outputs": it.outputs,
    "inputs": it.inputs,
    "ranged": list(it.outputs.iter().filter(|output| output.allowed.is_some())),
    "immediates": list(it.immediates()),
    "accessed": list(it.accessed()),
    "literals": list(it.inputs.iter().filter(|input| input.is_literal())),
    "prefix": it.prefix,
    "named_prefix": it.named_prefix(),
    "several_statements": it.has_several_statements(),
    "syntax": it.syntax,
    "named": it.named,
    "effects": list(it.effects.iter()),
    "pure": it.effects.is_pure(),
    "clobbers_memory": it.effects.clobbers_memory(),
    "changes_memory": it.effects.changes_memory(),
    "diverges": it.effects.has(Effect::Diverges),
    "collective": it.effects.collective(),
    "safe": it.is_safe(),
    "safety": it.safety,
    "assembly": Arc::new(Assembly::new(it)),
});

object!(Operand, |it| {
    "name": it.name,
    "text": it.to_string(),
    "type": it.ty,
    "length": it.length,
    "braced": it.braced,
    "updated": it.role == Role::Updated,
    "space": it.pointer().map(|pointer| &pointer.space),
    "mutable": it.pointer().is_some_and(|pointer| pointer.mutable),
    "alignment": it.pointer().map(|pointer| pointer.alignment),
    "immediate": (it.role == Role::Immediate).then(|| it.allowed.as_ref().map_or_else(|| any(&it.ty), ToValue::to_value)),
    "literal": it.is_literal(),
    "allowed": it.allowed,
});

impl ToValue for Allowed {
    fn to_value(&self) -> Value {
        let (min, max) = self.bounds();
        let step = if let Self::Range { step, .. } = self { Some(*step) } else { None };
        let few = step.is_none() || self.values().nth(MOST_LISTED).is_none();
        let values = few.then(|| list(self.values()));
        context! { text => self.to_string(), min, max, step, values }
    }
}

/// The values of an immediate that states no range: those of its type.
fn any(ty: &Type) -> Value {
    let magnitude = 1_i128 << (ty.bits.min(64) - u32::from(ty.signed));
    let (min, max) = (if ty.signed { -magnitude } else { 0 }, magnitude - 1);
    context! { text => format!("{min}..={max}"), min, max, step => 1, values => () }
}

object!(Type, |it| {
    "name": it.name,
    "bits": it.bits,
    "signed": it.signed,
    "c": it.c,
    "rust": it.rust,
    "llvm": it.llvm,
    "clang": it.clang,
    "register": it.register,
    "fields": it.fields,
    "narrow": is_narrow(it),
    "constraint": it.register.constraint(),
    "carrier": it.carrier(),
    "kind": type_kind(it),
});

fn type_kind(ty: &Type) -> &'static str {
    let is_sized =
        |letter| ty.name.strip_prefix(letter).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    match ty.register {
        _ if ty.bits == 1 => "predicate",
        _ if is_sized('b') => "bits",
        _ if !ty.fields.is_empty() => "named",
        Register::F32 | Register::F64 => "float",
        _ if ty.signed => "signed",
        _ if is_sized('u') => "unsigned",
        _ => "bits",
    }
}

/// Whether a value is carried in a register of another width than its own.
fn is_narrow(ty: &Type) -> bool {
    ty.fields.is_empty() && (ty.bits < 16 || (ty.bits == 16 && ty.register != Register::B16))
}

object!(Space, |it| {
    "name": it.name,
    "number": it.number,
    "window": it.window,
    "llvm": it.llvm(),
    "to_generic": it.temporary.as_ref().map(|temporary| &temporary.store),
});

object!(Assembly, |it| {
    "text": it.text,
    "pieces": list(it.pieces()),
    "run": it.run,
    "slots": it.slots,
    "written": list(it.slots.iter().filter(|slot| slot.direction <= Direction::InOut)),
    "read": list(it.slots.iter().filter(|slot| slot.direction > Direction::InOut)),
    "widened": list(it.slots.iter().filter(|slot| slot.direction <= Direction::InOut && kind(slot) == "narrow")),
});

impl ToValue for Piece<'_> {
    fn to_value(&self) -> Value {
        match *self {
            Self::Text(text) => context! { kind => "text", text },
            Self::Opcode => context! { kind => "opcode" },
            Self::Run => context! { kind => "run" },
            Self::Slot(number) => context! { kind => "slot", number },
        }
    }
}

object!(Slot, |it| {
    "operand": it.operand,
    "element": it.element,
    "field": it.field,
    "direction": it.direction,
    "modifier": it.direction.modifier(),
    "register": it.register,
    "constraint": it.register.constraint(),
    "number": it.number,
    "name": it.operand.name,
    "path": path(it, ""),
    "path_in_struct": path(it, ".v"),
    "kind": kind(it),
});

/// What follows an operand's name to reach a slot's part of it, if its elements lie in `array`.
fn path(slot: &Slot, array: &str) -> String {
    let element = slot.element.map(|element| format!("{array}[{element}]")).unwrap_or_default();
    slot.field.iter().fold(element, |path, field| path + "." + field)
}

fn kind(slot: &Slot) -> &'static str {
    match slot.operand.role {
        Role::Immediate if slot.operand.is_literal() => "immediate",
        Role::Pointer(_) => "address",
        _ if is_narrow(&slot.operand.ty) => "narrow",
        _ => "plain",
    }
}

object!(Targets, |it| {
    "key": it.key,
    "text": it.text,
    "everywhere": it.is_everywhere(),
    "floors": it.floors,
    "ceiling": it.ceiling,
    "first_for_llvm": it.first(|architecture| architecture.llvm),
    "first_for_clang": it.first(|architecture| architecture.clang),
});

object!(small Level, |it| {
    "architecture": it.architecture,
    "ptx": it.ptx,
});

object!(small Version, |it| {
    "text": it.to_string(),
    "number": it.0,
});

object!(Architecture, |it| {
    "name": it.name,
    "number": it.number,
    "suffix": it.reach,
    "family": it.family,
    "ptx": it.ptx,
    "llvm": it.llvm,
    "clang": it.clang,
});

object!(Form, |it| {
    "text": it.to_string(),
    "kind": match it.operation {
        Operation::Intrinsic { .. } => "intrinsic",
        Operation::AtomicRmw(_) => "atomicrmw",
        Operation::CmpXchg => "cmpxchg",
        Operation::InvariantLoad => "invariant_load",
    },
    "operation": it.operation.to_string(),
    "intrinsic": it.intrinsic(),
    "call": it.call,
    "prints": it.prints,
    "targets": it.targets,
    "deviation": it.deviation,
    "memory": it.memory,
});

object!(Call, |it| {
    "arguments": it.arguments,
    "sample": it.sample(),
    "results": it.results,
    "result": it.result(),
});

object!(Argument, |it| {
    "text": it.to_string(),
    "type": it.ty,
    "operand": if let Source::Operand(operand, _) = &it.source { Some(operand) } else { None },
    "element": if let Source::Operand(_, element) = it.source { element } else { None },
    "constant": if let Source::Constant(value) = it.source { Some(value) } else { None },
    "immediate": it.is_immediate(),
});

object!(Use, |it| {
    "instruction": it.instruction,
    "form": it.form,
});

object!(Intrinsic, |it| {
    "name": it.name,
    "enumerator": it.enumerator(),
    "family": it.family,
    "doc": it.doc,
    "status": it.status.as_str(),
    "reason": reason(&it.status),
    "replacement": if let Status::Retired(replacement) = &it.status { Some(replacement) } else { None },
    "deviation": it.deviation(),
    "call": it.call,
    "uses": it.uses,
    "location": it.location.to_string(),
});

object!(Choice, |it| {
    "key": it.key,
    "instruction": it.instruction,
    "recipe": it.recipe,
    "targets": it.targets,
    "form": it.form,
});

object!(Builtin, |it| {
    "name": it.name,
    "family": it.family,
    "doc": it.doc,
    "prototype": it.prototype,
    "type": Arc::new(super::lowering::prototype(it)),
    "attributes": it.attributes,
    "status": it.status.as_str(),
    "reason": reason(&it.status),
    "deviation": it.deviation,
    "rule": it.rule,
    "choices": it.choices,
    "intrinsic": it.intrinsic,
    "targets": it.targets,
    "declared": it.declared,
    "location": it.location.to_string(),
});

fn reason(status: &Status) -> Option<&str> {
    if let Status::Unsupported(reason) = status { Some(reason) } else { None }
}
