//! What a call does to memory, in the terms that a back end asks in.

use std::sync::Arc;

use super::{Argument, Effect, Effects, IrType, Operand, Role, Source, Use};

/// The most bytes that one thread accesses at once.
const WIDEST_ACCESS: u32 = 16;

/// A pointer argument through which a call reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Access {
    /// Its index among the call's arguments.
    pub argument: usize,
    /// Whether the call may write through it.
    pub writes: bool,
    /// The alignment that it must have, in bytes.
    pub alignment: Option<u32>,
}

/// How one use of an intrinsic touches memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Memory {
    /// Whether it reads or writes, and what else an optimiser must respect.
    pub effects: Effects,
    /// The type that one thread moves, where that is fixed.
    pub data: Option<IrType>,
    /// The pointers. A texture or a surface has none.
    pub accesses: Vec<Access>,
}

impl Memory {
    /// Reads the instruction's effects and pointers.
    pub fn of(usage: &Use) -> Self {
        let effects = usage.instruction.signature.effects;
        let (reads, writes) = (effects.has(Effect::Read), effects.has(Effect::Write));
        if !(reads || writes) {
            return Self { effects, data: None, accesses: Vec::new() };
        }
        let access = |(argument, passed): (usize, &Argument)| {
            let Source::Operand(operand, _) = &passed.source else { return None };
            // An address in tensor memory is a pointer only to LLVM. The first one is the destination.
            let (mutable, alignment) =
                operand.pointer().map_or((argument == 0, None), |pointer| (pointer.mutable, Some(pointer.alignment)));
            passed.ty.starts_with("ptr").then_some(Access { argument, writes: writes && mutable, alignment })
        };
        let accesses = usage.form.call.arguments.iter().map(Arc::as_ref).enumerate().filter_map(access).collect();
        Self { effects, data: data(usage, reads, writes), accesses }
    }

    /// The alignment of [`data`](Self::data) in a memory operand: its size, up to that of the widest access.
    pub fn alignment(&self) -> Option<u32> {
        let own = 1 << (self.data?.bits().div_ceil(8) | WIDEST_ACCESS).trailing_zeros();
        Some(self.accesses.first().and_then(|access| access.alignment).map_or(own, |pointer| pointer.min(own)))
    }
}

/// The type at the address. Without an address, or with one that the threads share, the type that is loaded or stored.
fn data(Use { instruction, form }: &Use, reads: bool, writes: bool) -> Option<IrType> {
    let signature = &instruction.signature;
    let whole = |operand: &Operand, passed_as: Option<&str>| {
        let own = operand.ty.llvm.parse::<IrType>().ok()?.times(operand.length);
        // A fragment's words are vectors to LLVM.
        let lane = passed_as.and_then(|ty| ty.parse::<IrType>().ok()).filter(|ty| ty.bits() == operand.ty.bits);
        Some(lane.map_or(own, |ty| ty.times(operand.length)))
    };
    let pointee =
        signature.accessed().next().filter(|pointee| pointee.ty.bits > 0 && signature.effects.collective().is_none());
    if let Some(pointee) = pointee {
        return whole(pointee, None);
    }
    match (reads, writes) {
        (true, false) => whole(signature.outputs.first()?, form.call.results.first().map(|ty| &**ty)),
        (false, true) => form.call.arguments.iter().rev().find_map(|argument| match &argument.source {
            Source::Operand(input, _) if input.braced && input.role == Role::Value => whole(input, Some(&argument.ty)),
            _ => None,
        }),
        _ => None,
    }
}
