//! Whether a register or a number has a type that an operand takes.

use super::index::{Isa, Spelt};
use super::operands::Binding;
use super::refusal::Fault;
use crate::model::Register;
use crate::ptx::{Operand, OperandKind};

/// The kind of number that a type holds.
#[derive(Clone, Copy, PartialEq)]
enum NumberKind {
    Integer,
    Float,
    /// A 16-bit float or a pair of them, which lie in registers of untyped bits.
    Half,
    Untyped,
}

fn kind(ty: &str) -> NumberKind {
    match ty {
        "f32" | "f64" => NumberKind::Float,
        "f16" | "f16x2" | "bf16" | "bf16x2" => NumberKind::Half,
        _ if ty.starts_with(['u', 's']) => NumberKind::Integer,
        _ => NumberKind::Untyped,
    }
}

impl Isa {
    pub(super) fn bits(&self, ty: &str) -> Option<u32> {
        self.types.get(ty).map(|ty| ty.bits)
    }

    /// Why an operand cannot be what is written. `register` is its declared type, if it is a register, and
    /// `address` the square brackets that it is in.
    pub(super) fn misfit(
        &self,
        variant: &Spelt,
        binding: &Binding,
        register: Option<&str>,
        address: Option<&Operand>,
    ) -> Option<(Fault, String)> {
        let refuse = |problem: &str| Some((Fault::Type, problem.to_owned()));
        let (wanted, written) = (self.types.get(binding.ty)?, &binding.written.kind);
        let is_number = matches!(written, OperandKind::Integer(_) | OperandKind::Float { .. });
        let is_float = matches!(written, OperandKind::Float { .. }) || register.map(kind) == Some(NumberKind::Float);
        let is_base = address.is_some_and(|address| address.parts().first() == Some(binding.written));
        if is_base && is_number && binding.window != Some("local") {
            return Some((Fault::Lax, "is an address, so it cannot be a number".into()));
        }
        if binding.window.is_some() {
            return is_float.then(|| refuse("is an address, so it cannot be a float"))?;
        }
        if let Some(bits) = register.and_then(|register| self.bits(register)) {
            // Inline assembly has no 8-bit registers.
            let is_byte = wanted.bits == 8 && wanted.register == Register::B16 && wanted.temporary.is_none();
            let may_be_wider = address.is_none() && variant.is_among(&self.words.widening);
            if bits != wanted.bits && !(bits > wanted.bits && (may_be_wider || is_byte && bits == 16)) {
                return refuse(&format!("has {} bits, but this register has {bits}", wanted.bits));
            }
        }
        // The kinds of the types that the opcode names.
        let named = || {
            let modifiers = variant.spellings.iter().flat_map(|spelling| spelling.modifiers());
            modifiers.filter(|modifier| self.words.ordered_kind(modifier) == Some("type")).map(kind)
        };
        let is_integer = matches!(written, OperandKind::Integer(_)) || register.map(kind) == Some(NumberKind::Integer);
        let is_immediate = || variant.line.signatures[0].immediates().any(|operand| *operand.name == *binding.name);
        match kind(binding.ty) {
            _ if is_number && variant.is_among(&self.words.registers_only) && !is_immediate() => {
                refuse("must be a register")
            }
            NumberKind::Half if is_number || is_float => {
                refuse(&format!("needs a register of `.{}` or untyped bits", binding.ty))
            }
            NumberKind::Float if is_integer => refuse("must be a float, not an integer"),
            NumberKind::Integer if is_float => {
                let fault = if named().any(|kind| kind == NumberKind::Integer) { Fault::Type } else { Fault::Lax };
                Some((fault, "must be an integer, not a float".into()))
            }
            NumberKind::Untyped
                if is_float && named().next().is_some() && named().all(|kind| kind == NumberKind::Integer) =>
            {
                refuse("holds integers, so it cannot be a float")
            }
            _ => None,
        }
    }
}
