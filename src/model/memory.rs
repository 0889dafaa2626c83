//! What a call does to memory, in the terms that a back end asks in.

use std::sync::Arc;

use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

use super::{Argument, Choice, Effect, Effects, IrType, Operand, Operation, Role, Source, Use};

/// In bytes.
const WIDEST_ACCESS: u32 = 16;

/// A pointer argument through which a call reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
#[non_exhaustive]
pub struct Memory {
    /// Whether it reads or writes, and what else an optimiser must respect.
    pub effects: Effects,
    /// What one thread moves, where that is fixed.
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

/// What lies at the address. Where there is none, or the threads share it, what a load gives or a store takes.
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

/// What an atomic stores, in the words of `atomicrmw`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Update {
    /// The value.
    Xchg,
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The bitwise and.
    And,
    /// The bitwise or.
    Or,
    /// The bitwise exclusive or.
    Xor,
    /// The signed maximum.
    Max,
    /// The signed minimum.
    Min,
    /// The unsigned maximum.
    UMax,
    /// The unsigned minimum.
    UMin,
    /// The sum of floats.
    FAdd,
    /// One more, or 0 at the limit.
    #[strum(serialize = "uinc_wrap")]
    UIncWrap,
    /// One less, or the limit at 0.
    #[strum(serialize = "udec_wrap")]
    UDecWrap,
    /// The value, if memory holds the expected one.
    CmpXchg,
}

/// An atomic update, whichever IR stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Atomic {
    /// What it stores.
    pub update: Update,
    /// PTX's word for its ordering.
    pub ordering: &'static str,
    /// PTX's word for its scope.
    pub scope: &'static str,
}

impl Atomic {
    /// Reads the form and the opcode's modifiers. `None` if they name no update.
    pub fn of(Choice { instruction, form, .. }: &Choice) -> Option<Self> {
        let modifiers = || instruction.opcode.split('.').skip(1);
        let among = |words: &[&'static str]| words.iter().copied().find(|&word| modifiers().any(|it| it == word));
        let ty = &instruction.signature.accessed().next()?.ty;
        let update = match form.as_ref().map(|form| &form.operation) {
            Some(Operation::AtomicRmw(operation)) => operation.parse().ok()?,
            _ => modifiers().find_map(|modifier| match modifier {
                "exch" => Some(Update::Xchg),
                "cas" => Some(Update::CmpXchg),
                "inc" => Some(Update::UIncWrap),
                "dec" => Some(Update::UDecWrap),
                "add" if !ty.llvm.starts_with('i') => Some(Update::FAdd),
                "max" if !ty.signed => Some(Update::UMax),
                "min" if !ty.signed => Some(Update::UMin),
                _ => Update::VARIANTS.iter().copied().find(|update| update.to_string() == modifier),
            })?,
        };
        let ordering = among(&["acquire", "release", "acq_rel"]).unwrap_or("relaxed");
        Some(Self { update, ordering, scope: among(&["cta", "cluster", "sys"]).unwrap_or("gpu") })
    }
}
