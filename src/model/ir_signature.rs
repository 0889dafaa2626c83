//! The parameters and results of an instruction as a front end has them, and the casts between those and its recipes.
//!
//! A front end has one value for each element of an operand. A count of 0 stands for the length of the
//! [long operand](Assembly::run), so that instructions share a recipe whatever that length is.

use std::sync::Arc;

use super::{
    Allowed, Assembly, Cast, Direction, Form, InlineAssembly, InstructionRecipe, IrType, Move, Operand, Register, Role,
    Scalar, Signature, Slot, Text,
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
    /// How many values it has, or 0 for the length of the long operand.
    pub count: usize,
    /// If it must be an integer constant, the values that it may have.
    pub allowed: Option<Allowed>,
}

/// An instruction's parameters and results in IR, and its inline assembly.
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
        let long = assembly.run.as_ref().map(|slot| &slot.operand);
        let describe = |operand: &Arc<Operand>| IrOperand::new(operand, long == Some(operand));
        let parameters: Vec<_> = signature.inputs.iter().map(describe).collect();
        let written: Vec<_> = signature.results().collect();
        let results: Vec<_> = written.iter().copied().map(describe).collect();

        let mut recipe = InstructionRecipe::of_assembly(signature, &assembly, carrier);
        for step in &mut recipe.inputs {
            let is_signed = signature.inputs[step.operand].ty.signed;
            step.cast = cast(parameters[step.operand].values(), step.values(), is_signed).unwrap_or(Cast::Bits);
        }
        for step in &mut recipe.outputs {
            let is_signed = written[step.operand].ty.signed;
            step.cast = cast(step.values(), results[step.operand].values(), is_signed).unwrap_or(Cast::Bits);
        }
        let assembly =
            InlineAssembly::new(&assembly, signature.effects.clobbers_memory(), |slot| slot.register.constraint());
        Self { assembly, parameters, results, recipe: Arc::new(recipe) }
    }

    /// The recipe for one of the forms of an instruction with this `signature`. A form has none if it drops a result,
    /// takes an operand in a type that no cast gives, or has no room for a constant.
    pub fn form(&self, signature: &Signature, form: &Form) -> Option<InstructionRecipe> {
        let mut recipe = InstructionRecipe::of_form(signature, form).ok()?;
        for step in recipe.inputs.iter_mut().filter(|step| step.operand < self.parameters.len()) {
            let (parameter, input) = (&self.parameters[step.operand], &signature.inputs[step.operand]);
            if parameter.allowed.as_ref().is_some_and(|allowed| turns_negative(allowed, step.ty)) {
                return None;
            }
            step.cast = cast(parameter.values_of(input), step.values(), input.ty.signed)?;
        }
        for step in &mut recipe.outputs {
            let (result, output) = (&self.results[step.operand], &signature.outputs[step.operand]);
            step.cast = cast(step.values(), result.values_of(output), output.ty.signed)?;
        }
        (recipe.outputs.len() == self.results.len()).then_some(recipe)
    }
}

/// A number of values of one type.
type Values = (IrType, usize);

impl IrOperand {
    /// An operand whose LLVM type does not fit its registers gets the type of the registers.
    fn new(operand: &Operand, is_long: bool) -> Self {
        let (register, fields) = (IrType::of_register(operand.ty.register), operand.ty.fields.len().max(1));
        let count = operand.elements();
        let fits = |&ty: &IrType| {
            let (own, registers) = ((ty, count), (register, count * fields));
            operand.pointer().is_some() || cast(own, registers, false).and(cast(registers, own, false)).is_some()
        };
        let (ty, count) = operand.llvm().parse().ok().filter(fits).map_or((register, count * fields), |ty| (ty, count));
        let is_integer = matches!(ty.scalar, Scalar::Integer(_));
        let allowed = allowed(operand, ty, operand.ty.signed).filter(|_| is_integer);
        Self { name: operand.name.clone(), ty, count: if is_long { 0 } else { count }, allowed }
    }

    fn values(&self) -> Values {
        (self.ty, self.count)
    }

    /// Its values with the true length of a long `operand`, since a form is for one length only.
    fn values_of(&self, operand: &Operand) -> Values {
        (self.ty, if self.count == 0 { operand.length } else { self.count })
    }
}

impl Move {
    fn values(&self) -> Values {
        (self.ty, self.count)
    }
}

/// The cast of each value. If the numbers of values differ, one `bitcast` between vectors must regroup their bits.
fn cast((from, from_count): Values, (to, to_count): Values, is_signed: bool) -> Option<Cast> {
    if from_count == to_count {
        return Cast::of_operand(from, to, is_signed);
    }
    let packs = |ty: IrType, count| !matches!(ty.scalar, Scalar::Pointer(_)) && (count == 1 || ty.lanes == 1);
    let has_same_bits = from.times(from_count).bits() == to.times(to_count).bits();
    (packs(from, from_count) && packs(to, to_count) && has_same_bits).then_some(Cast::Bits)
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

/// An immediate that states no values may have any that its parameter can hold.
pub(super) fn allowed(operand: &Operand, given: IrType, is_signed: bool) -> Option<Allowed> {
    let any = || {
        let max = i64::MAX >> (64 - given.bits().clamp(1, 64)).saturating_sub(u32::from(!is_signed));
        Allowed::Range { min: if is_signed && operand.ty.signed { -max - 1 } else { 0 }, max, step: 1 }
    };
    (operand.role == Role::Immediate).then(|| operand.allowed.clone().unwrap_or_else(any))
}
