//! How the arguments of a builtin become IR, and how its results come back.

use std::sync::Arc;

use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

use super::{
    Allowed, CType, Call, Effects, Form, InlineAssembly, Instruction, IrType, Operand, Operation, Prototype, Role,
    Rule, Scalar, Source, inline,
};
use crate::Diagnostic;

/// What a recipe emits.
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
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "snake_case"))]
#[non_exhaustive]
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

impl Action {
    /// How many inputs it takes, if that is fixed. The first is then an address, and there is one output.
    pub(super) fn arity(self) -> Option<usize> {
        match self {
            Self::InvariantLoad => Some(1),
            Self::AtomicRmw => Some(2),
            Self::CmpXchg => Some(3),
            Self::Intrinsic | Self::Assembly => None,
        }
    }
}

/// How a value changes its type.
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
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Cast {
    /// It need not.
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

impl Cast {
    /// The cast for an operand of an instruction, in which an address may be an integer.
    pub(super) fn of_operand(from: IrType, to: IrType, signed: bool) -> Option<Self> {
        match (from.lanes == 1 && to.lanes == 1).then_some((from.scalar, to.scalar)) {
            // It would go through a generic address, which changes one in another block's shared memory.
            Some((Scalar::Pointer(1..), Scalar::Pointer(1..))) if from != to => None,
            Some((Scalar::Pointer(_), Scalar::Integer(_)) | (Scalar::Integer(_), Scalar::Pointer(_))) => {
                Some(Self::Bits)
            }
            _ => Self::between(from, to, signed).ok(),
        }
    }

    fn between(from: IrType, to: IrType, signed: bool) -> Result<Self, Diagnostic> {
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

/// Where an input of the IR comes from.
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
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "snake_case"))]
#[non_exhaustive]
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

/// One input of the IR, or several from an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Input {
    /// Where it comes from.
    pub origin: Origin,
    /// The index of the builtin's argument, or the constant.
    pub value: i64,
    /// What the argument goes through.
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
    /// What it emits.
    pub action: Action,
    /// The types that choose the intrinsic's overload.
    pub overloads: Vec<IrType>,
    /// The inputs, in the order of the IR.
    pub inputs: Vec<Input>,
    /// The types that the IR gives.
    pub outputs: Vec<IrType>,
    /// What the first output goes through to become the result.
    pub cast: Cast,
    /// The alignment of the first pointer that is accessed.
    pub alignment: Option<u32>,
    /// What an optimiser must respect.
    pub effects: Effects,
    /// The statement, if the action is inline assembly. It has no holes.
    pub assembly: Option<InlineAssembly>,
}

impl Recipe {
    /// Matches a builtin's parameters with the operands of `form`, or without one with those of inline assembly.
    pub(crate) fn new(
        prototype: &Prototype,
        rule: Rule,
        instruction: &Instruction,
        form: Option<&Form>,
    ) -> Result<Self, Diagnostic> {
        let signature = &instruction.signature;
        let mut recipe = match form {
            Some(form) => {
                let (action, overloads) = action(&form.operation)?;
                let passed = passed(&form.call);
                Self { action, overloads, ..Self::bind(prototype, rule, &form.call, &passed)? }
            }
            None => {
                let (call, assembly) = inline::for_builtin(instruction)?;
                let passed: Vec<_> = signature.inputs.iter().collect();
                let bound = Self::bind(prototype, rule, &call, &passed)?;
                Self { action: Action::Assembly, assembly: Some(assembly), ..bound }
            }
        };
        recipe.effects = signature.effects;
        recipe.alignment = signature.accessed().find_map(|input| input.pointer()).map(|pointer| pointer.alignment);
        recipe.check(rule)?;
        Ok(recipe)
    }

    /// The type of the result. An address keeps the space that the IR gives it, whatever the prototype says.
    pub fn result(&self, prototype: &Prototype) -> Option<IrType> {
        prototype.result.ir().map(|stated| if self.cast == Cast::Keep { self.outputs[0] } else { stated })
    }

    /// Holds the recipe to the shape that the tables and the emitter rely on.
    fn check(&self, rule: Rule) -> Result<(), Diagnostic> {
        let inputs = self.action.arity();
        let has_address = self.alignment.is_some() && self.inputs.first().is_some_and(|input| input.ty.is_pointer());
        if let Some(count) =
            inputs.filter(|&count| count != self.inputs.len() || self.outputs.len() != 1 || !has_address)
        {
            let message = format!("this IR has one result and {count} inputs, the first an address that it accesses");
            return Err(Diagnostic::new(message));
        }
        let arrays = if rule == Rule::Mma { 3 } else { usize::from(rule.takes_arrays()) };
        if arrays != self.inputs.iter().filter(|input| input.origin == Origin::Array).count() {
            return Err(Diagnostic::new(format!("the rule `{rule}` reads {arrays} of the operands from arrays")));
        }
        Ok(())
    }

    /// For an intrinsic that stands for no instruction, which takes the arguments as they are.
    pub(crate) fn direct(prototype: &Prototype) -> Self {
        let input = |(index, parameter): (i64, &CType)| {
            let is_string = parameter.space.is_some() && (parameter.qualifier, parameter.base) == ("const", "char");
            let origin = if is_string { Origin::String } else { Origin::Argument };
            Some(Input { origin, value: index, cast: Cast::Keep, ty: parameter.ir()?, count: 1, allowed: None })
        };
        let inputs = (0..).zip(&prototype.parameters).filter_map(input).collect();
        Self::call(inputs, prototype.result.ir().into_iter().collect(), Cast::Keep)
    }

    fn call(inputs: Vec<Input>, outputs: Vec<IrType>, cast: Cast) -> Self {
        let (overloads, effects) = (Vec::new(), Effects::default());
        Self { action: Action::Intrinsic, overloads, inputs, outputs, cast, alignment: None, effects, assembly: None }
    }

    /// `passed` are the operands in the order of the builtin's parameters.
    fn bind(prototype: &Prototype, rule: Rule, call: &Call, passed: &[&Arc<Operand>]) -> Result<Self, Diagnostic> {
        let first = usize::from(rule.fills_array());
        let mut inputs: Vec<Input> = Vec::new();
        for argument in &call.arguments {
            let ty: IrType = argument.ty.parse()?;
            let plain = |origin, value| Input { origin, value, cast: Cast::Keep, ty, count: 1, allowed: None };
            let (operand, element) = match &argument.source {
                Source::Operand(operand, element) => (operand, *element),
                source => {
                    inputs.push(plain(Origin::Constant, if let Source::Constant(value) = source { *value } else { 0 }));
                    continue;
                }
            };
            if element.is_some_and(|element| element > 0) {
                continue;
            }
            let index = first + passed.iter().position(|other| other.name == operand.name).unwrap_or_default();
            let parameter = prototype.parameters.get(index);
            let given = parameter.and_then(CType::ir).or(prototype.variadic.then_some(ty));
            let given = given.ok_or_else(|| Diagnostic::new(format!("it has no parameter for `{}`", operand.name)))?;
            inputs.push(if rule.takes_arrays() && given.is_pointer() && !ty.is_pointer() {
                Input { count: element.map_or(1, |_| operand.length), ..plain(Origin::Array, index as i64) }
            } else if element.is_none() {
                let is_signed = parameter.is_some_and(CType::is_signed);
                let (cast, allowed) = (Cast::between(given, ty, is_signed)?, allowed(operand, given, is_signed));
                Input { cast, allowed, ..plain(Origin::Argument, index as i64) }
            } else {
                return Err(Diagnostic::new(format!("the IR takes the elements of `{}` one by one", operand.name)));
            });
        }

        let outputs = call.results.iter().map(|ty| ty.parse()).collect::<Result<Vec<IrType>, _>>()?;
        let cast = match (prototype.result.ir(), outputs.first()) {
            (None, _) => Cast::Keep,
            // A cast would make the address name other memory.
            (Some(result), Some(output)) if result.is_pointer() && output.is_pointer() => Cast::Keep,
            (Some(result), Some(&output)) => Cast::between(output, result, prototype.result.is_signed())?,
            (Some(_), None) => return Err(Diagnostic::new("the instruction has no result")),
        };
        let (out, fits) = match rule {
            Rule::PredicateOut => (prototype.parameters.last(), outputs.len() == 2),
            _ if rule.fills_array() => (prototype.parameters.first(), !outputs.is_empty()),
            _ => return Ok(Self::call(inputs, outputs, cast)),
        };
        if !fits || out.is_none_or(|parameter| parameter.space.is_none()) {
            return Err(Diagnostic::new(format!("the rule `{rule}` needs a result to store, and a pointer for it")));
        }
        Ok(Self::call(inputs, outputs, cast))
    }
}

/// The operands of a call, each once.
pub(crate) fn passed(call: &Call) -> Vec<&Arc<Operand>> {
    let operands = call.arguments.iter().filter_map(|argument| match &argument.source {
        Source::Operand(operand, None | Some(0)) => Some(operand),
        _ => None,
    });
    operands.collect()
}

pub(super) fn action(operation: &Operation) -> Result<(Action, Vec<IrType>), Diagnostic> {
    Ok(match operation {
        Operation::Intrinsic { overloads, .. } => {
            let suffixes = overloads.iter().flat_map(|list| list.split('.'));
            (Action::Intrinsic, suffixes.map(IrType::demangle).collect::<Result<_, _>>()?)
        }
        Operation::AtomicRmw(_) => (Action::AtomicRmw, Vec::new()),
        Operation::CmpXchg => (Action::CmpXchg, Vec::new()),
        Operation::InvariantLoad => (Action::InvariantLoad, Vec::new()),
    })
}

/// An immediate that states no values may have any that its parameter can hold.
pub(super) fn allowed(operand: &Operand, given: IrType, is_signed: bool) -> Option<Allowed> {
    let any = || {
        let max = i64::MAX >> (64 - given.bits().clamp(1, 64)).saturating_sub(u32::from(!is_signed));
        Allowed::Range { min: if is_signed && operand.ty.signed { -max - 1 } else { 0 }, max, step: 1 }
    };
    (operand.role == Role::Immediate).then(|| operand.allowed.clone().unwrap_or_else(any))
}
