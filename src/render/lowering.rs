//! The values in the lowering tables, as templates see them. `templates/tables/_schema.j2` describes them.

use std::sync::Arc;

use minijinja::Value;

use super::object::{ToValue, list, object};
use crate::model::{
    Access, Atomic, Builtin, CType, Cast, Effects, Form, Input, Intrinsic, IrType, Memory, Operation, Prototype,
    Recipe, Rule, Scalar, Source, Text,
};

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
        let prototype = prototype(builtin);
        let mut recipes = recipes(builtin);
        if recipes.is_empty() {
            recipes.push(Arc::new(Recipe::direct(&prototype)));
        }
        let Recipe { cast, outputs, .. } = &*recipes[0];
        Self {
            rule: builtin.rule,
            need: builtin.targets.key.clone(),
            result: prototype.result.ir().map(|stated| if *cast == Cast::Keep { outputs[0] } else { stated }),
            parameters: prototype.parameters.iter().filter_map(CType::ir).collect(),
            recipes,
        }
    }

    /// The key, need, intrinsic and index of the recipe of each choice.
    pub fn choices(builtin: &Builtin) -> Value {
        let row = |key: Value, need: &Text, intrinsic: Option<Text>, recipe: Option<usize>| {
            list([key, need.to_value(), intrinsic.to_value(), recipe.unwrap_or_default().to_value()])
        };
        if let Some(name) = &builtin.intrinsic {
            return list([row(
                Vec::<i64>::new().to_value(),
                &builtin.targets.key,
                Some(Intrinsic::enumerator_of(name, None)),
                None,
            )]);
        }
        let recipes = recipes(builtin);
        list(builtin.choices.iter().map(|choice| {
            let recipe = recipes.iter().position(|it| *it == choice.recipe);
            row(choice.key.to_value(), &choice.targets.key, choice.form.as_deref().and_then(called), recipe)
        }))
    }
}

pub fn prototype(builtin: &Builtin) -> Prototype {
    Prototype::parse(&builtin.prototype).expect("expansion checks prototypes")
}

/// The recipes of a builtin's choices, each once.
fn recipes(builtin: &Builtin) -> Vec<Arc<Recipe>> {
    let mut recipes = Vec::new();
    for choice in &builtin.choices {
        if !recipes.contains(&choice.recipe) {
            recipes.push(choice.recipe.clone());
        }
    }
    recipes
}

fn called(form: &Form) -> Option<Text> {
    Some(Intrinsic::enumerator_of(form.intrinsic()?, form.enumerator.as_ref()))
}

/// What a call of an intrinsic must have, to become one of its instructions.
#[derive(Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Condition {
    overloads: Option<Text>,
    /// The index and value of each constant argument.
    flags: Vec<(usize, i64)>,
}

impl Condition {
    pub fn of(form: &Form) -> Self {
        let overloads =
            if let Operation::Intrinsic { overloads, .. } = &form.operation { overloads.clone() } else { None };
        let flags = form.call.arguments.iter().enumerate().filter_map(|(index, argument)| match argument.source {
            Source::Constant(value) => Some((index, value)),
            _ => None,
        });
        Self { overloads, flags: flags.collect() }
    }
}

object!(Condition, |it| {
    "overloads": it.overloads,
    "flags": list(it.flags.iter().map(|(index, value)| list([index.to_value(), value.to_value()]))),
});

object!(Convention, |it| {
    "rule": it.rule,
    "need": it.need,
    "result": it.result,
    "parameters": it.parameters,
    "recipes": it.recipes,
});

object!(Recipe, |it| {
    "action": it.action,
    "overloads": it.overloads,
    "inputs": it.inputs,
    "outputs": it.outputs,
    "cast": it.cast,
    "alignment": it.alignment,
    "effects": it.effects,
    "assembly": it.assembly.as_ref().map(|(text, constraints)| list([text, constraints])),
});

object!(Memory, |it| {
    "effects": it.effects,
    "data": it.data,
    "alignment": it.alignment(),
    "accesses": it.accesses,
});

object!(Atomic, |it| {
    "update": it.update,
    "ordering": it.ordering,
    "scope": it.scope,
});

object!(Prototype, |it| {
    "result": it.result,
    "parameters": it.parameters,
    "variadic": it.variadic,
});

object!(small Input, |it| {
    "origin": it.origin,
    "value": it.value,
    "cast": it.cast,
    "type": it.ty,
    "count": it.count,
    "allowed": it.allowed,
});

object!(small Access, |it| {
    "argument": it.argument,
    "writes": it.writes,
    "alignment": it.alignment,
});

impl ToValue for Effects {
    fn to_value(&self) -> Value {
        list(self.iter())
    }
}

object!(small IrType, |it| {
    "name": it.to_string(),
    "scalar": match it.scalar {
        Scalar::Integer(_) => "Integer",
        Scalar::Float(_) => "Float",
        Scalar::BFloat => "BFloat",
        Scalar::Pointer(_) => "Pointer",
    },
    "bits": it.scalar.bits(),
    "lanes": it.lanes,
    "space": if let Scalar::Pointer(space) = it.scalar { space } else { 0 },
});

object!(small CType, |it| {
    "base": it.base,
    "sign": it.sign,
    "qualifier": it.qualifier,
    "value": it.value,
    "extended": it.extended,
    "space": it.space,
    "constant": it.constant,
});
