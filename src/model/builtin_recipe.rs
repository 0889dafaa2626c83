//! Adapts an instruction's recipe to a builtin: which argument each input comes from, and where the outputs go.

use std::iter;

use super::ir_signature::allowed;
use super::keywords::keywords;
use super::recipe::alignment;
use super::{
    Action, Allowed, Assembly, CType, Cast, Direction, Effects, Form, InlineAssembly, Instruction, InstructionRecipe,
    IrType, Move, Operand, Prototype, Scalar, Slot, passed,
};
use crate::Diagnostic;

keywords! {
    case = "snake_case";

    /// How a front end turns a call of a builtin into IR.
    pub enum Rule {
        /// The arguments go to an intrinsic, cast to its types.
        Call,
        /// An atomic operation on the first argument.
        Atomic,
        /// A load through a read-only cache.
        CachedLoad,
        /// Loads a matrix fragment into an array; a constant chooses the layout.
        FragmentLoad,
        /// Stores a matrix fragment from an array; a constant chooses the layout.
        FragmentStore,
        /// Multiplies fragments held in arrays; constants choose the layouts and saturation.
        Mma,
        /// As `call`, with the second result stored through the last argument.
        PredicateOut,
        /// As `call`, with the number of arguments choosing the instruction.
        ByArgumentCount,
    }

    /// Where an input of the IR comes from.
    pub enum Origin {
        /// An argument of the builtin.
        Argument,
        /// The array that an argument points to.
        Array,
        /// An argument that must point to a constant string.
        String,
        /// A constant.
        Constant,
    }
}

impl Rule {
    /// Whether the results go into the array that the first argument points to.
    pub fn fills_array(self) -> bool {
        matches!(self, Self::FragmentLoad | Self::Mma)
    }

    /// Whether the operands that the instruction takes in registers come from arrays.
    pub fn takes_arrays(self) -> bool {
        matches!(self, Self::FragmentStore | Self::Mma)
    }
}

/// One input of the IR, or several from an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Input {
    /// Where it comes from.
    pub origin: Origin,
    /// The index of the builtin's argument, or the constant.
    pub value: i64,
    /// The cast of the argument.
    pub cast: Cast,
    /// The type that the IR takes.
    #[cfg_attr(feature = "cli", serde(rename = "type"))]
    pub ty: IrType,
    /// How many values it stands for.
    pub count: usize,
    /// If the argument must be a constant, the values that it may have.
    pub allowed: Option<Allowed>,
}

/// All that a front end must do for one choice, except to name its intrinsic. Many choices have equal recipes.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Recipe {
    /// The kind of IR to emit.
    pub action: Action,
    /// The types that choose the intrinsic's overload.
    pub overloads: Vec<IrType>,
    /// The inputs, in the order of the IR.
    pub inputs: Vec<Input>,
    /// The types that the IR gives.
    pub outputs: Vec<IrType>,
    /// The cast from the first output to the result.
    pub cast: Cast,
    /// The alignment of the first pointer that is accessed.
    pub alignment: Option<u32>,
    /// The effects that an optimiser must respect.
    pub effects: Effects,
    /// The statement, if the action is inline assembly. It has no holes.
    pub assembly: Option<InlineAssembly>,
}

impl Input {
    fn plain(origin: Origin, value: i64, ty: IrType) -> Self {
        Self { origin, value, cast: Cast::Keep, ty, count: 1, allowed: None }
    }

    /// Takes `operand`, which `step` brings into the IR, from the builtin's argument at `index`.
    fn new(
        step: &Move,
        operand: &Operand,
        index: usize,
        prototype: &Prototype,
        rule: Rule,
    ) -> Result<Self, Diagnostic> {
        let parameter = prototype.parameters.get(index);
        let given = parameter.and_then(CType::ir).or(prototype.variadic.then_some(step.ty));
        let given = given.ok_or_else(|| Diagnostic::new(format!("it has no parameter for `{}`", operand.name)))?;
        if rule.takes_arrays() && given.is_pointer() && !step.ty.is_pointer() {
            return Ok(Self { count: step.count, ..Self::plain(Origin::Array, index as i64, step.ty) });
        }
        if step.count != 1 {
            return Err(Diagnostic::new(format!("the IR takes the elements of `{}` one by one", operand.name)));
        }
        let is_signed = parameter.is_some_and(CType::is_signed);
        let (cast, allowed) = (Cast::between(given, step.ty, is_signed)?, allowed(operand, given, is_signed));
        Ok(Self { cast, allowed, ..Self::plain(Origin::Argument, index as i64, step.ty) })
    }
}

impl Recipe {
    /// Adapts the recipe of `form`, or without one that of inline assembly.
    pub(crate) fn new(
        prototype: &Prototype,
        rule: Rule,
        instruction: &Instruction,
        form: Option<&Form>,
    ) -> Result<Self, Diagnostic> {
        let signature = &instruction.signature;
        let (recipe, assembly) = match form {
            Some(form) => (InstructionRecipe::of_form(signature, form)?, None),
            None => inline_assembly(instruction).map(|(recipe, assembly)| (recipe, Some(assembly)))?,
        };
        // The builtin takes the operands in the order of the IR, after the array for its results.
        let order = form.map_or_else(|| signature.inputs.iter().collect(), |form| passed(&form.call));
        let mut constants = form.into_iter().flat_map(Form::constants);
        let inputs = recipe.inputs.iter().map(|step| match signature.inputs.get(step.operand) {
            Some(operand) => {
                let position = order.iter().position(|other| other.name == operand.name).unwrap_or_default();
                Input::new(step, operand, usize::from(rule.fills_array()) + position, prototype, rule)
            }
            None => Ok(Input::plain(Origin::Constant, constants.next().unwrap_or_default(), step.ty)),
        });
        let inputs = inputs.collect::<Result<_, _>>()?;
        let outputs: Vec<_> = recipe.outputs.iter().flat_map(|step| iter::repeat_n(step.ty, step.count)).collect();
        let cast = match (prototype.result.ir(), outputs.first()) {
            (None, _) => Cast::Keep,
            // A cast would make the address name other memory.
            (Some(result), Some(output)) if result.is_pointer() && output.is_pointer() => Cast::Keep,
            (Some(result), Some(&output)) => Cast::between(output, result, prototype.result.is_signed())?,
            (Some(_), None) => return Err(Diagnostic::new("the instruction has no result")),
        };
        let InstructionRecipe { action, overloads, .. } = recipe;
        let (alignment, effects) = (alignment(signature), signature.effects);
        let adapted = Self { action, overloads, inputs, outputs, cast, alignment, effects, assembly };
        adapted.check(prototype, rule).map(|()| adapted)
    }

    /// The recipe for an intrinsic that stands for no instruction, which takes the arguments as they are.
    pub(crate) fn direct(prototype: &Prototype) -> Self {
        let input = |(index, parameter): (i64, &CType)| {
            let is_string = parameter.space.is_some() && (parameter.qualifier, parameter.base) == ("const", "char");
            Some(Input::plain(if is_string { Origin::String } else { Origin::Argument }, index, parameter.ir()?))
        };
        Self {
            action: Action::Intrinsic,
            overloads: Vec::new(),
            inputs: (0..).zip(&prototype.parameters).filter_map(input).collect(),
            outputs: prototype.result.ir().into_iter().collect(),
            cast: Cast::Keep,
            alignment: None,
            effects: Effects::default(),
            assembly: None,
        }
    }

    /// The type of the result. An address keeps the space that the IR gives it, whatever the prototype says.
    pub fn result(&self, prototype: &Prototype) -> Option<IrType> {
        prototype.result.ir().map(|stated| if self.cast == Cast::Keep { self.outputs[0] } else { stated })
    }

    /// Checks that the arrays and pointers are there which the emitter relies on under `rule`.
    fn check(&self, prototype: &Prototype, rule: Rule) -> Result<(), Diagnostic> {
        let is_pointer = |parameter: Option<&CType>| parameter.is_some_and(|parameter| parameter.space.is_some());
        let can_store = match rule {
            Rule::PredicateOut => is_pointer(prototype.parameters.last()) && self.outputs.len() == 2,
            _ if rule.fills_array() => is_pointer(prototype.parameters.first()) && !self.outputs.is_empty(),
            _ => true,
        };
        if !can_store {
            return Err(Diagnostic::new(format!("the rule `{rule}` needs a result to store, and a pointer for it")));
        }
        let arrays = if rule == Rule::Mma { 3 } else { usize::from(rule.takes_arrays()) };
        if arrays != self.inputs.iter().filter(|input| input.origin == Origin::Array).count() {
            return Err(Diagnostic::new(format!("the rule `{rule}` reads {arrays} of the operands from arrays")));
        }
        Ok(())
    }
}

/// The statement for a builtin that has no form. Its addresses stay pointers, since an input has only one cast.
fn inline_assembly(instruction: &Instruction) -> Result<(InstructionRecipe, InlineAssembly), Diagnostic> {
    let signature = &instruction.signature;
    let assembly = Assembly::new(signature);
    let is_simple = |slot: &Slot| match slot.operand.pointer() {
        Some(_) => slot.operand.temporary(slot.direction == Direction::Out).is_none(),
        None => slot.direction != Direction::InOut && slot.operand.ty.fields.len() < 2,
    };
    if assembly.run.is_some() || !assembly.slots.iter().all(|slot| is_simple(slot)) {
        return Err(Diagnostic::new("without an `llvm` form, each value must be one register that goes one way"));
    }
    let carrier = |slot: &Slot| match slot.operand.pointer() {
        Some(pointer) => Scalar::Pointer(pointer.space.number).into(),
        None => IrType::of_register(slot.register),
    };
    let letter = |slot: &Slot| if slot.operand.pointer().is_some() { "l" } else { slot.register.constraint() };
    let statement = InlineAssembly::new(&assembly, signature.effects.clobbers_memory(), letter);
    Ok((InstructionRecipe::of_assembly(signature, &assembly, carrier), statement.filled(instruction)))
}
