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

object!(Instruction, |instruction| {
    "name": instruction.name,
    "family": instruction.family,
    "opcode": instruction.opcode,
    "c": instruction.c_name(),
    "cpp": instruction.cpp_call(|immediate| immediate.name.to_string()),
    "rust": instruction.rust_path(),
    "doc": instruction.doc,
    "statement": instruction.statement(),
    #[derived] "outputs": instruction.signature.outputs,
    #[derived] "inputs": instruction.signature.inputs,
    "signature": instruction.signature,
    "fragments": list(instruction.fragments.iter()),
    "targets": instruction.targets,
    "forms": instruction.forms,
    "common": instruction.is_common,
    "run_length": Assembly::run(&instruction.signature).map(|run| run.length),
    "no_wrapper": instruction.no_wrapper,
    "directives": instruction.directives,
    "location": instruction.location.to_string(),
});

object!(Signature, |signature| {
    "outputs": signature.outputs,
    "inputs": signature.inputs,
    #[derived] "ranged": list(signature.outputs.iter().filter(|output| output.allowed.is_some())),
    #[derived] "immediates": list(signature.immediates()),
    #[derived] "accessed": list(signature.accessed()),
    #[derived] "literals": list(signature.literals()),
    "prefix": signature.prefix,
    "named_prefix": signature.named_prefix(),
    "several_statements": signature.has_several_statements(),
    "syntax": signature.syntax,
    "named": signature.named,
    "effects": list(signature.effects.iter()),
    "pure": signature.effects.is_pure(),
    "clobbers_memory": signature.effects.clobbers_memory(),
    "changes_memory": signature.effects.changes_memory(),
    "diverges": signature.effects.has(Effect::Diverges),
    "collective": signature.effects.collective(),
    "safe": signature.is_safe(),
    "safety": signature.safety,
    #[derived] "assembly": Arc::new(Assembly::new(signature)),
});

object!(Operand, |operand| {
    "name": operand.name,
    "text": operand.to_string(),
    "type": operand.ty,
    "length": operand.length,
    "braced": operand.braced,
    "updated": operand.role == Role::Updated,
    "space": operand.pointer().map(|pointer| &pointer.space),
    "mutable": operand.pointer().is_some_and(|pointer| pointer.mutable),
    "alignment": operand.pointer().map(|pointer| pointer.alignment),
    "immediate": (operand.role == Role::Immediate).then(|| operand.allowed.as_ref().map_or_else(|| any(&operand.ty), ToValue::to_value)),
    "literal": operand.is_literal(),
    "allowed": operand.allowed,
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

object!(Type, |ty| {
    "name": ty.name,
    "bits": ty.bits,
    "signed": ty.signed,
    "c": ty.c,
    "rust": ty.rust,
    "llvm": ty.llvm,
    "clang": ty.clang,
    "register": ty.register,
    "fields": ty.fields,
    "narrow": is_narrow(ty),
    "constraint": ty.register.constraint(),
    "carrier": ty.carrier(),
    "kind": type_kind(ty),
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

object!(Space, |space| {
    "name": space.name,
    "number": space.number,
    "window": space.window,
    "llvm": space.llvm(),
    "to_generic": space.temporary.as_ref().map(|temporary| &temporary.store),
});

object!(Assembly, |assembly| {
    "text": assembly.text,
    "pieces": list(assembly.pieces()),
    "run": assembly.run,
    "slots": assembly.slots,
    "written": list(assembly.slots.iter().filter(|slot| slot.direction <= Direction::InOut)),
    "read": list(assembly.slots.iter().filter(|slot| slot.direction > Direction::InOut)),
    "widened": list(assembly.slots.iter().filter(|slot| slot.direction <= Direction::InOut && kind(slot) == "narrow")),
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

object!(Slot, |slot| {
    "operand": slot.operand,
    "element": slot.element,
    "field": slot.field,
    "direction": slot.direction,
    "modifier": slot.direction.modifier(),
    "register": slot.register,
    "constraint": slot.register.constraint(),
    "number": slot.number,
    "name": slot.operand.name,
    "path": path(slot, ""),
    "path_in_struct": path(slot, ".v"),
    "kind": kind(slot),
});

/// The member access from an operand to a slot, like `.v[2].bits`. `array` is the member that holds the elements.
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

object!(Targets, |targets| {
    "key": targets.key,
    "text": targets.text,
    "everywhere": targets.is_everywhere(),
    "floors": targets.floors,
    "ceiling": targets.ceiling,
    #[derived] "architectures": list(targets.first_on_each(|_| true).map(|level| level.architecture.name.clone())),
    #[derived] "first_for_llvm": targets.first(|architecture| architecture.llvm),
    #[derived] "first_for_clang": targets.first(Architecture::suits_builtins),
});

object!(small Level, |level| {
    "architecture": level.architecture,
    "ptx": level.ptx,
});

object!(small Version, |version| {
    "text": version.to_string(),
    "number": version.0,
});

object!(Architecture, |architecture| {
    "name": architecture.name,
    "number": architecture.number,
    "suffix": architecture.reach,
    "family": architecture.family,
    "ptx": architecture.ptx,
    "llvm": architecture.llvm,
    "clang": architecture.clang,
});

object!(Form, |form| {
    "text": form.to_string(),
    "kind": match form.operation {
        Operation::Intrinsic { .. } => "intrinsic",
        Operation::AtomicRmw(_) => "atomicrmw",
        Operation::CmpXchg => "cmpxchg",
        Operation::InvariantLoad => "invariant_load",
    },
    "operation": form.operation.to_string(),
    "intrinsic": form.intrinsic(),
    "call": form.call,
    "prints": form.prints,
    "targets": form.targets,
    "deviation": form.deviation,
    "memory": form.memory,
    "avoid": form.avoid,
});

object!(Call, |call| {
    "arguments": call.arguments,
    "sample": call.sample(),
    "results": call.results,
    "result": call.result(),
});

object!(Argument, |argument| {
    "text": argument.to_string(),
    "type": argument.ty,
    #[derived] "operand": if let Source::Operand(operand, _) = &argument.source { Some(operand) } else { None },
    "element": if let Source::Operand(_, element) = argument.source { element } else { None },
    "constant": if let Source::Constant(value) = argument.source { Some(value) } else { None },
    "immediate": argument.is_immediate(),
});

object!(Use, |usage| {
    "instruction": usage.instruction,
    "form": usage.form,
});

object!(Intrinsic, |intrinsic| {
    "name": intrinsic.name,
    "enumerator": intrinsic.enumerator(),
    "family": intrinsic.family,
    "doc": intrinsic.doc,
    "status": intrinsic.status.as_str(),
    "reason": reason(&intrinsic.status),
    "releases": list(intrinsic.releases.iter()),
    "replacement": if let Status::Retired(replacement) = &intrinsic.status { Some(replacement) } else { None },
    "successor": intrinsic.replacement,
    "deviation": intrinsic.deviation(),
    "call": intrinsic.call,
    #[derived] "uses": intrinsic.uses,
    "location": intrinsic.location.to_string(),
});

object!(Choice, |choice| {
    "key": choice.key,
    "instruction": choice.instruction,
    "recipe": choice.recipe,
    "targets": choice.targets,
    "form": choice.form,
});

object!(Builtin, |builtin| {
    "name": builtin.name,
    "family": builtin.family,
    "doc": builtin.doc,
    "prototype": builtin.prototype,
    "type": Arc::new(builtin.ty()),
    "attributes": builtin.attributes,
    "status": builtin.status.as_str(),
    "reason": reason(&builtin.status),
    "releases": list(builtin.releases.iter()),
    "deviation": builtin.deviation,
    "clang_calls": builtin.clang_calls,
    "rule": builtin.rule,
    "choices": builtin.choices,
    "intrinsic": builtin.intrinsic,
    "targets": builtin.targets,
    "declared": builtin.declared,
    "location": builtin.location.to_string(),
});

fn reason(status: &Status) -> Option<&str> {
    if let Status::Unsupported(reason) = status { Some(reason) } else { None }
}
