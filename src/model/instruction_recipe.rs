//! How the operands of any instruction become IR: through its LLVM form, or as inline assembly.
//!
//! A front end has one value for each element of an operand. A count of 0 stands for the length of the
//! [run](Assembly::run), so that instructions share a recipe whatever that length is.

use std::sync::Arc;

use super::recipe::{action, allowed};
use super::{
    Action, Allowed, Assembly, Cast, Direction, Form, InlineAssembly, IrType, Operand, Operation, Register, Role,
    Scalar, Signature, Slot, Source, Text, Update,
};

/// A parameter or a result, as a front end has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct IrOperand {
    /// Its name in the instruction's signature.
    pub name: Text,
    /// The type of each value.
    #[cfg_attr(feature = "cli", serde(rename = "type"))]
    pub ty: IrType,
    /// How many values it has, or 0 for the length of the run.
    pub count: usize,
    /// If it must be an integer constant, the values that it may have.
    pub allowed: Option<Allowed>,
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
    /// What each value goes through.
    pub cast: Cast,
    /// How many values the IR has, or 0 for the length of the run. If the operand has another number, all its bits
    /// are regrouped, as by a `bitcast` between vectors.
    pub count: usize,
}

/// One way to emit an instruction, without what is the instruction's own: its opcode, intrinsic and constants.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstructionRecipe {
    /// What it emits.
    pub action: Action,
    /// In the order of the IR's operands.
    pub inputs: Vec<Move>,
    /// In the order of the IR's results.
    pub outputs: Vec<Move>,
    /// The types that choose the intrinsic's overload.
    pub overloads: Vec<IrType>,
    /// For a load or an atomic, the alignment of its address in bytes.
    pub alignment: Option<u32>,
    /// What an `atomicrmw` stores.
    pub update: Option<Update>,
}

/// What an instruction takes and gives in IR, and how it is emitted as inline assembly.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct IrSignature {
    /// The statement, with holes.
    pub assembly: InlineAssembly,
    /// The inputs.
    pub parameters: Vec<IrOperand>,
    /// The outputs, then the new values of the inputs that are updated.
    pub results: Vec<IrOperand>,
    /// How they reach the statement.
    pub recipe: Arc<InstructionRecipe>,
}

impl IrSignature {
    /// Every signature has one.
    pub fn new(signature: &Signature) -> Self {
        let assembly = Assembly::new(signature);
        let run = assembly.run.as_ref().map(|run| &run.operand);
        let updated = signature.inputs.iter().filter(|input| input.role == Role::Updated);
        let describe = |operand: &Arc<Operand>| IrOperand::new(operand, run == Some(operand));
        let parameters: Vec<_> = signature.inputs.iter().map(describe).collect();
        let results: Vec<_> = signature.outputs.iter().chain(updated).map(describe).collect();

        let (mut inputs, mut outputs, mut tied) = (Vec::new(), Vec::new(), Vec::new());
        let slots = assembly.slots.chunk_by(|a, b| a.operand.name == b.operand.name);
        for (slot, count) in assembly.run.iter().map(|run| (run, 0)).chain(slots.map(|slots| (&slots[0], slots.len())))
        {
            let ty = carrier(slot);
            let step = |operands: &[IrOperand], is_output| {
                let operand = operands.iter().position(|operand| operand.name == slot.operand.name)?;
                let step = Move::new(operand, &operands[operand], ty, count, slot.operand.ty.signed, is_output);
                step.or(Some(Move { operand, ty, cast: Cast::Bits, count }))
            };
            let read = if slot.direction == Direction::InOut { &mut tied } else { &mut inputs };
            read.extend(step(&parameters, false));
            outputs.extend(step(&results, true));
        }
        inputs.extend(tied);
        let (action, overloads) = (Action::Assembly, Vec::new());
        let recipe = Arc::new(InstructionRecipe { action, inputs, outputs, overloads, alignment: None, update: None });
        let assembly =
            InlineAssembly::new(&assembly, signature.effects.clobbers_memory(), |slot| slot.register.constraint());
        Self { assembly, parameters, results, recipe }
    }

    /// The recipe for one of the forms of an instruction with this `signature`. A form has none if it drops a result,
    /// takes an operand in a type that no cast gives, or has no room for a constant.
    pub fn form(&self, signature: &Signature, form: &Form) -> Option<InstructionRecipe> {
        let mut inputs = Vec::new();
        let mut constants = self.parameters.len()..;
        for argument in &form.call.arguments {
            let ty = argument.ty.parse().ok()?;
            match &argument.source {
                Source::Operand(_, Some(1..)) => {}
                Source::Operand(operand, element) => {
                    let index = self.parameters.iter().position(|parameter| parameter.name == operand.name)?;
                    let (parameter, is_signed) = (&self.parameters[index], operand.ty.signed);
                    if parameter.allowed.as_ref().is_some_and(|allowed| turns_negative(allowed, ty)) {
                        return None;
                    }
                    let count = element.map_or(1, |_| operand.length);
                    inputs.push(parameter.for_form(operand, |own| Move::new(index, own, ty, count, is_signed, false))?);
                }
                _ => inputs.push(Move { operand: constants.next()?, ty, cast: Cast::Keep, count: 1 }),
            }
        }

        // Only the first output can be one vector.
        let later: usize = signature.outputs.iter().skip(1).map(|output| output.elements()).sum();
        let mut types = form.call.results.iter();
        let mut outputs = Vec::new();
        for (index, result) in self.results.iter().enumerate() {
            let output = signature.outputs.get(index)?;
            let count = if index == 0 { types.len().checked_sub(later)? } else { output.elements() };
            let ty = types.nth(count.checked_sub(1)?)?.parse().ok()?;
            outputs.push(result.for_form(output, |own| Move::new(index, own, ty, count, output.ty.signed, true))?);
        }

        let (action, overloads) = action(&form.operation).ok()?;
        let address = signature.accessed().find_map(|input| input.pointer()).filter(|_| action != Action::Intrinsic);
        let update = match &form.operation {
            Operation::AtomicRmw(update) => Some(update.parse().ok().filter(|&update| update != Update::CmpXchg)?),
            _ => None,
        };
        let is_single = |step: &Move| step.count == 1;
        let fits = action.arity().is_none_or(|arity| {
            let has_address = address.is_some() && inputs.first().is_some_and(|input| input.ty.is_pointer());
            has_address && inputs.len() == arity && outputs.len() == 1 && inputs.iter().chain(&outputs).all(is_single)
        });
        let alignment = address.map(|address| address.alignment);
        fits.then_some(InstructionRecipe { action, inputs, outputs, overloads, alignment, update })
    }
}

impl IrOperand {
    /// An operand whose LLVM type does not fit its registers is described as those.
    fn new(operand: &Operand, is_run: bool) -> Self {
        let (register, fields) = (IrType::of_register(operand.ty.register), operand.ty.fields.len().max(1));
        let count = operand.elements();
        let fits = |&ty: &IrType| {
            let fits_one = Cast::of_operand(ty, register, false).and(Cast::of_operand(register, ty, false)).is_some();
            operand.pointer().is_some()
                || if fields == 1 { fits_one } else { regroups(ty, count, register, count * fields) }
        };
        let (ty, count) = operand.llvm().parse().ok().filter(fits).map_or((register, count * fields), |ty| (ty, count));
        let is_integer = matches!(ty.scalar, Scalar::Integer(_));
        let allowed = allowed(operand, ty, operand.ty.signed).filter(|_| is_integer);
        Self { name: operand.name.clone(), ty, count: if is_run { 0 } else { count }, allowed }
    }

    /// Makes a move for the true length, since a form is for one length only.
    fn for_form(&self, operand: &Operand, make: impl FnOnce(&Self) -> Option<Move>) -> Option<Move> {
        if self.count == 0 { make(&Self { count: operand.length, ..self.clone() }) } else { make(self) }
    }
}

impl Move {
    fn new(
        operand: usize,
        own: &IrOperand,
        ty: IrType,
        count: usize,
        is_signed: bool,
        is_output: bool,
    ) -> Option<Self> {
        let cast = match (own.count == count, is_output) {
            (true, true) => Cast::of_operand(ty, own.ty, is_signed),
            (true, false) => Cast::of_operand(own.ty, ty, is_signed),
            (false, _) => regroups(own.ty, own.count, ty, count).then_some(Cast::Bits),
        };
        Some(Self { operand, ty, cast: cast?, count })
    }
}

/// Whether a `bitcast` turns some values of one type into some of another, with a vector for each several.
fn regroups(from: IrType, from_count: usize, to: IrType, to_count: usize) -> bool {
    let packs = |ty: IrType, count| !matches!(ty.scalar, Scalar::Pointer(_)) && (count == 1 || ty.lanes == 1);
    packs(from, from_count) && packs(to, to_count) && from.times(from_count).bits() == to.times(to_count).bits()
}

/// Whether llc would print one of these constants as a negative number that ptxas refuses. It takes those of 32 bits.
fn turns_negative(allowed: &Allowed, ty: IrType) -> bool {
    (8..32).contains(&ty.bits()) && allowed.bounds().1 >= 1 << (ty.bits() - 1)
}

/// The type in which a statement takes or gives a slot.
fn carrier(slot: &Slot) -> IrType {
    let own = slot.operand.llvm().parse::<IrType>().ok();
    match (slot.operand.pointer(), own) {
        // The statement itself makes such an address generic.
        (Some(_), _) if slot.operand.temporary(slot.direction == Direction::Out).is_some() => Scalar::Pointer(0).into(),
        (Some(_), Some(pointer)) if slot.register == Register::Address => pointer,
        // LLVM prints a constant as signed, so an unsigned one needs room.
        (None, Some(IrType { scalar: Scalar::Integer(_), lanes: 1 })) if slot.direction == Direction::Const => {
            Scalar::Integer(64).into()
        }
        _ => IrType::of_register(slot.register),
    }
}

impl Form {
    /// The arguments that come from no operand. One that the instruction does not use is 0.
    pub fn constants(&self) -> impl Iterator<Item = i64> {
        self.call.arguments.iter().filter_map(|argument| match argument.source {
            Source::Operand(..) => None,
            Source::Constant(value) => Some(value),
            Source::Unused => Some(0),
        })
    }
}
