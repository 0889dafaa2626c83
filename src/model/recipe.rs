//! The IR that stands for an instruction: its LLVM form, or inline assembly.
//!
//! A recipe starts without casts, as if a front end had each value in the type that the IR takes. `ir_signature.rs` adds
//! the casts for an instruction's own parameters, and `builtin_recipe.rs` adapts the recipe to a builtin's prototype.

use std::sync::Arc;

use super::keywords::keywords;
use super::{Assembly, Direction, Form, IrType, Operand, Operation, Scalar, Signature, Slot, Source, Update};
use crate::Diagnostic;

keywords! {
    case = "snake_case";

    /// The kind of IR that a recipe emits.
    pub enum Action {
        /// A call of the intrinsic.
        Intrinsic,
        /// An `atomicrmw`.
        AtomicRmw,
        /// A `cmpxchg`, of which the old value is kept.
        CmpXchg,
        /// A `load` marked `!invariant.load`.
        InvariantLoad,
        /// Inline assembly.
        Assembly,
    }

    /// How a value changes its type.
    pub enum Cast {
        /// No cast is needed.
        Keep,
        /// By `bitcast`; for an instruction, also by `ptrtoint` or `inttoptr`.
        Bits,
        /// By `addrspacecast`.
        AddressSpace,
        /// By `zext`.
        ZeroExtend,
        /// By `sext`.
        SignExtend,
        /// By `trunc`.
        Truncate,
        /// By a comparison with zero.
        NonZero,
    }
}

impl Cast {
    /// The cast for an operand of an instruction, in which an address may be an integer.
    pub(super) fn of_operand(from: IrType, to: IrType, signed: bool) -> Option<Self> {
        match (from.lanes == 1 && to.lanes == 1).then_some((from.scalar, to.scalar)) {
            // Such a cast goes through a generic address, which loses the block of an address in a cluster's memory.
            Some((Scalar::Pointer(1..), Scalar::Pointer(1..))) if from != to => None,
            Some((Scalar::Pointer(_), Scalar::Integer(_)) | (Scalar::Integer(_), Scalar::Pointer(_))) => {
                Some(Self::Bits)
            }
            _ => Self::between(from, to, signed).ok(),
        }
    }

    pub(super) fn between(from: IrType, to: IrType, signed: bool) -> Result<Self, Diagnostic> {
        let scalars = (from.lanes == 1 && to.lanes == 1).then_some((from.scalar, to.scalar));
        Ok(match scalars {
            _ if from == to => Self::Keep,
            Some((Scalar::Pointer(_), Scalar::Pointer(_))) => Self::AddressSpace,
            Some((Scalar::Integer(_), Scalar::Integer(1))) => Self::NonZero,
            Some((Scalar::Integer(from), Scalar::Integer(to))) if from > to => Self::Truncate,
            Some((Scalar::Integer(2..), Scalar::Integer(_))) if signed => Self::SignExtend,
            Some((Scalar::Integer(_), Scalar::Integer(_))) => Self::ZeroExtend,
            _ if from.bits() == to.bits() && !from.is_pointer() && !to.is_pointer() => Self::Bits,
            _ => return Err(Diagnostic::new(format!("no cast turns {from} into {to}"))),
        })
    }
}

/// Brings an operand into the IR, or a result out of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Move {
    /// The index of the parameter or the result. The form's constants follow the parameters.
    pub operand: usize,
    /// The type of each value in the IR.
    #[cfg_attr(feature = "cli", serde(rename = "type"))]
    pub ty: IrType,
    /// The cast of each value.
    pub cast: Cast,
    /// How many values the IR has, or 0 for the length of the long operand. If the operand has another number, all its
    /// bits are regrouped, as by a `bitcast` between vectors.
    pub count: usize,
}

/// One way to emit an instruction, apart from its opcode, intrinsic and constants.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstructionRecipe {
    /// The kind of IR to emit.
    pub action: Action,
    /// In the order of the IR's operands.
    pub inputs: Vec<Move>,
    /// In the order of the IR's results.
    pub outputs: Vec<Move>,
    /// The types that choose the intrinsic's overload.
    pub overloads: Vec<IrType>,
    /// For a load or an atomic, the alignment of its address in bytes.
    pub alignment: Option<u32>,
    /// The operation of an `atomicrmw`.
    pub update: Option<Update>,
}

impl InstructionRecipe {
    /// The recipe for one of the forms of an instruction with this `signature`.
    pub(super) fn of_form(signature: &Signature, form: &Form) -> Result<Self, Diagnostic> {
        let step = |operand, ty: &str, count| Ok(Move { operand, ty: ty.parse()?, cast: Cast::Keep, count });
        let mut constants = signature.inputs.len()..;
        let inputs = form.call.arguments.iter().filter_map(|argument| match &argument.source {
            Source::Operand(_, Some(1..)) => None,
            Source::Operand(operand, element) => {
                let index = signature.inputs.iter().position(|input| input.name == operand.name)?;
                Some(step(index, &argument.ty, element.map_or(1, |_| operand.length)))
            }
            Source::Constant(_) | Source::Unused => Some(step(constants.next()?, &argument.ty, 1)),
        });
        let inputs = inputs.collect::<Result<Vec<_>, Diagnostic>>()?;

        // Only the first output can be one vector.
        let later: usize = signature.outputs.iter().skip(1).map(|output| output.elements()).sum();
        let mut types = form.call.results.iter();
        let outputs = signature.outputs.iter().enumerate().filter_map(|(index, output)| {
            let count = if index == 0 { types.len() - later } else { output.elements() };
            Some(step(index, types.nth(count - 1)?, count))
        });
        let outputs = outputs.collect::<Result<_, Diagnostic>>()?;

        let call = Self { inputs, outputs, ..Self::empty(Action::Intrinsic) };
        match &form.operation {
            Operation::Intrinsic { overloads, .. } => {
                let suffixes = overloads.iter().flat_map(|list| list.split('.'));
                Ok(Self { overloads: suffixes.map(IrType::demangle).collect::<Result<_, _>>()?, ..call })
            }
            Operation::AtomicRmw(update) => match Diagnostic::keyword("atomic operation", update)? {
                Update::CmpXchg => Err(Diagnostic::new("`cmpxchg` is no operation of `atomicrmw`")),
                update => Self { update: Some(update), ..call }.into_access(Action::AtomicRmw, 2, signature),
            },
            Operation::CmpXchg => call.into_access(Action::CmpXchg, 3, signature),
            Operation::InvariantLoad => call.into_access(Action::InvariantLoad, 1, signature),
        }
    }

    /// The recipe for inline assembly. `carrier` gives the type in which the statement takes or gives a slot.
    pub(super) fn of_assembly(signature: &Signature, assembly: &Assembly, carrier: impl Fn(&Slot) -> IrType) -> Self {
        let (mut recipe, mut tied) = (Self::empty(Action::Assembly), Vec::new());
        let by_operand = assembly.slots.chunk_by(|a, b| a.operand.name == b.operand.name);
        let counted = by_operand.map(|slots| (&slots[0], slots.len()));
        for (slot, count) in assembly.run.iter().map(|long| (long, 0)).chain(counted) {
            let step = |operand| Move { operand, ty: carrier(slot), cast: Cast::Keep, count };
            let is_own = |operand: &Arc<Operand>| operand.name == slot.operand.name;
            let read = if slot.direction == Direction::InOut { &mut tied } else { &mut recipe.inputs };
            read.extend(signature.inputs.iter().position(is_own).map(step));
            recipe.outputs.extend(signature.results().position(is_own).map(step));
        }
        recipe.inputs.extend(tied);
        recipe
    }

    fn empty(action: Action) -> Self {
        Self { action, inputs: Vec::new(), outputs: Vec::new(), overloads: Vec::new(), alignment: None, update: None }
    }

    /// Makes it a load or an atomic, which takes `arity` values and gives one.
    fn into_access(self, action: Action, arity: usize, signature: &Signature) -> Result<Self, Diagnostic> {
        let alignment = alignment(signature);
        let has_address = alignment.is_some() && self.inputs.first().is_some_and(|input| input.ty.is_pointer());
        let has_no_lists = self.inputs.iter().chain(&self.outputs).all(|step| step.count == 1);
        if !(has_address && has_no_lists && self.inputs.len() == arity && self.outputs.len() == 1) {
            let message = format!("this IR has one result and {arity} inputs, the first an address that it accesses");
            return Err(Diagnostic::new(message));
        }
        Ok(Self { action, alignment, ..self })
    }
}

/// The alignment of the first address that an instruction accesses.
pub(super) fn alignment(signature: &Signature) -> Option<u32> {
    signature.accessed().find_map(|input| input.pointer()).map(|pointer| pointer.alignment)
}
