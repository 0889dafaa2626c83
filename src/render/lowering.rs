//! The values in the lowering tables, as templates see them. Their keys are the fields in `templates/tables/_schema.j2`.

use std::sync::Arc;

use heck::ToUpperCamelCase as _;
use itertools::Itertools as _;
use minijinja::{Value, context};
use strum::{EnumMessage, IntoDiscriminant as _, VariantArray};

use super::object::{ToValue, list, object};
use crate::model::{
    self, Action, Allowed, Builtin, CType, Cast, Choice, Effect, Effects, Form, Input, IrType, Memory, Operation,
    Ordering, Origin, Prototype, Recipe, Rule, Scalar, ScalarKind, Scope, Source, Text, Update, Use,
};

/// The variants of the model's enums that the tables declare too.
pub fn enums() -> Value {
    fn variants<E: VariantArray + EnumMessage + Copy + Into<&'static str>>() -> Value {
        list(E::VARIANTS.iter().map(|&variant| {
            context! { name => variant.into().to_upper_camel_case(), doc => variant.get_documentation() }
        }))
    }
    context! {
        Scalar => variants::<ScalarKind>(),
        Rule => variants::<Rule>(),
        Action => variants::<Action>(),
        Origin => variants::<Origin>(),
        Cast => variants::<Cast>(),
        Update => variants::<Update>(),
        Ordering => variants::<Ordering>(),
        Scope => variants::<Scope>(),
    }
}

/// The flag for an effect. To a compiler all groups of threads are the same.
fn flag(effect: Effect) -> String {
    match effect {
        Effect::Read => "READS".into(),
        Effect::Write => "WRITES".into(),
        _ if Effects::from_iter([effect]).collective().is_some() => "CONVERGENT".into(),
        _ => effect.to_string().to_uppercase(),
    }
}

/// Each flag, with the documentation of the effects that set it.
pub fn effect_flags() -> Value {
    list(Effect::VARIANTS.chunk_by(|&a, &b| flag(a) == flag(b)).map(|effects| {
        context! { name => flag(effects[0]), docs => list(effects.iter().map(EnumMessage::get_documentation)) }
    }))
}

/// The flags, as both C++ and Rust write them.
impl ToValue for Effects {
    fn to_value(&self) -> Value {
        if self.is_pure() { "PURE".into() } else { self.iter().map(flag).dedup().join(" | ").into() }
    }
}

/// All of a builtin's lowering but the names of its intrinsics. Many builtins have equal ones.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Convention {
    rule: Rule,
    need: Text,
    pub result: Option<IrType>,
    pub parameters: Vec<IrType>,
    pub recipes: Vec<Arc<Recipe>>,
}

impl Convention {
    pub fn of(builtin: &Builtin) -> Self {
        let prototype = builtin.ty();
        let mut recipes = recipes(builtin).cloned().collect_vec();
        if recipes.is_empty() {
            recipes.push(Arc::new(Recipe::direct(&prototype)));
        }
        Self {
            rule: builtin.rule,
            need: builtin.targets.key.clone(),
            result: recipes[0].result(&prototype),
            parameters: prototype.parameters.iter().filter_map(CType::ir).collect(),
            recipes,
        }
    }
}

/// The recipes of a builtin's choices, each once.
fn recipes(builtin: &Builtin) -> impl Iterator<Item = &Arc<Recipe>> {
    builtin.choices.iter().map(|choice| &choice.recipe).unique()
}

pub fn choices(builtin: &Builtin) -> Option<Value> {
    if let Some(name) = &builtin.intrinsic {
        let (need, intrinsic) = (builtin.targets.key.clone(), model::enumerator(name));
        return Some(list([context! { key => list([0_i64; 0]), need, intrinsic, recipe => 0, instruction => () }]));
    }
    let recipes = recipes(builtin).collect_vec();
    let rows = builtin.choices.iter().map(|choice| {
        context! {
            key => choice.key.to_value(),
            need => choice.targets.key.clone(),
            intrinsic => choice.form.as_deref().and_then(Form::called),
            recipe => recipes.iter().position(|&recipe| *recipe == choice.recipe),
            instruction => choice.instruction.name.clone(),
        }
    });
    (!recipes.is_empty()).then(|| list(rows))
}

/// The intrinsic that a matrix builtin calls with these constants. One that cannot saturate has only the first.
fn chosen(builtin: &Builtin, layout: i64, satfinite: i64) -> Option<Text> {
    let matches = |key: &[i64]| key == [layout, satfinite] || (key == [layout] && satfinite == 0);
    builtin.choices.iter().find(|choice| matches(&choice.key))?.form.as_ref()?.called()
}

/// The lengths of the arrays that a recipe reads, and then of the one that it fills.
fn lengths(recipe: &Recipe) -> impl Iterator<Item = usize> {
    let arrays = recipe.inputs.iter().filter(|input| input.origin == Origin::Array);
    arrays.map(|input| input.count).chain([recipe.outputs.len()])
}

pub fn fragment(builtin: &Builtin) -> Option<Value> {
    let choice =
        builtin.choices.first().filter(|_| matches!(builtin.rule, Rule::FragmentLoad | Rule::FragmentStore))?;
    let length = lengths(&choice.recipe).next();
    Some(context! { length, row => chosen(builtin, 0, 0), column => chosen(builtin, 1, 0) })
}

pub fn product(builtin: &Builtin) -> Option<Value> {
    let choice = builtin.choices.first().filter(|_| builtin.rule == Rule::Mma)?;
    let [a, b, c, d] = lengths(&choice.recipe).collect_array()?;
    Some(context! { a, b, c, d, intrinsics => list((0..8).map(|index| chosen(builtin, index / 2, index % 2))) })
}

pub fn load(Choice { instruction, recipe, .. }: &Choice) -> Value {
    let value = &instruction.signature.outputs[0];
    context! {
        cache => if recipe.action == Action::InvariantLoad { "non_coherent" } else { "uniform" },
        bits => value.ty.bits,
        lanes => value.length,
        alignment => recipe.alignment,
        register_bits => IrType::of_register(value.ty.register).bits(),
        opcode => instruction.name.clone(),
    }
}

/// An instruction that an intrinsic can become.
#[derive(Debug)]
pub struct Selected {
    pub usage: Arc<Use>,
    /// Whether no intrinsic before this one has it.
    pub is_first: bool,
}

fn overloads(form: &Form) -> &str {
    if let Operation::Intrinsic { overloads: Some(overloads), .. } = &form.operation { overloads } else { "" }
}

/// The index and the value of each constant argument.
fn flags(form: &Form) -> impl Iterator<Item = (usize, i64)> {
    form.call.arguments.iter().enumerate().filter_map(|(index, argument)| match argument.source {
        Source::Constant(value) => Some((index, value)),
        _ => None,
    })
}

/// Whether only some calls of its intrinsic have this form.
pub fn has_condition(form: &Form) -> bool {
    !overloads(form).is_empty() || flags(form).next().is_some()
}

object!(Selected, |selected| {
    "name": selected.usage.instruction.name,
    "opcode": selected.is_first.then_some(&selected.usage.instruction.opcode),
    "overloads": overloads(&selected.usage.form),
    "flags": list(flags(&selected.usage.form).map(|(argument, value)| context! { argument, value })),
});

/// A row of the memory table.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Behaviour {
    pub memory: Memory,
    /// The one instruction that it is for, unless it is for all of an intrinsic's.
    pub instruction: Option<Text>,
}

object!(Behaviour, |row| {
    "effects": row.memory.effects,
    "data": row.memory.data,
    "alignment": row.memory.alignment(),
    "accesses": row.memory.accesses,
    "instruction": row.instruction,
});

object!(Convention, |convention| {
    "rule": convention.rule,
    "need": convention.need,
    "result": convention.result,
    "parameters": convention.parameters,
    "recipes": convention.recipes,
});

object!(Recipe, |recipe| {
    "action": recipe.action,
    "overloads": recipe.overloads,
    "inputs": recipe.inputs,
    "outputs": recipe.outputs,
    "cast": recipe.cast,
    "alignment": recipe.alignment,
    "effects": recipe.effects,
    "assembly": recipe.assembly,
});

object!(Prototype, |prototype| {
    "text": prototype.to_string(),
    "result": prototype.result,
    "parameters": prototype.parameters,
    "variadic": prototype.variadic,
});

/// The allowed values as rows of `Range`. A list gives one range for each value.
pub fn ranges(allowed: Option<&Allowed>) -> Value {
    match allowed {
        Some(&Allowed::Range { min, max, step }) => list([context! { min, max, step }]),
        listed => list(listed.into_iter().flat_map(Allowed::values).map(|min| context! { min, max => min, step => 1 })),
    }
}

object!(small Input, |input| {
    "origin": input.origin,
    "value": input.value,
    "cast": input.cast,
    "ty": input.ty,
    "count": input.count,
    "allowed": ranges(input.allowed.as_ref()),
});

/// The name of a type in the tables: `V2F16`.
pub fn enumerator(ty: IrType) -> String {
    ty.to_string().to_ascii_uppercase()
}

object!(small IrType, |ty| {
    "name": ty.to_string(),
    "enumerator": enumerator(*ty),
    "scalar": <&str>::from(ty.scalar.discriminant()),
    "bits": ty.scalar.bits(),
    "lanes": ty.lanes,
    "address_space": if let Scalar::Pointer(space) = ty.scalar { space } else { 0 },
});

object!(small CType, |ty| {
    "base": ty.base,
    "sign": ty.sign,
    "qualifier": ty.qualifier,
    "value": ty.value,
    "extended": ty.extended,
    "space": ty.space,
    "constant": ty.constant,
});
