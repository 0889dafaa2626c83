//! The rows of the lowering tables. C++ and Rust are both printed from them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use itertools::Itertools as _;
use minijinja::{Value, context};
use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction_tables::FamilyRows;
use super::lowering::{self, Behaviour, Convention, Selected};
use super::object::{ToValue, cached, list, object};
use super::target_tables;
use crate::model::{
    self, Atomic, Builtin, Catalog, Choice, Database, Family, Intrinsic, IrType, Memory, Recipe, Rule, Status, Targets,
    Text, Use,
};
use crate::names::natural_order;
use crate::parallel;

/// An arm of a switch.
#[derive(Debug)]
struct Arm<T> {
    keys: Vec<Text>,
    value: T,
}

impl<T> Arm<T> {
    fn of(key: &Text, value: T) -> Self {
        Self { keys: vec![key.clone()], value }
    }
}

impl<T: ToValue> ToValue for Arm<T> {
    fn to_value(&self) -> Value {
        context! { keys => self.keys.to_value(), value => self.value.to_value() }
    }
}

/// One arm for each value. They are in the order of the values, so that no arm moves when a key comes or goes.
fn merge<T: Hash + Ord>(arms: impl Iterator<Item = Arm<T>>) -> Vec<Arm<T>> {
    let mut by_value: FxHashMap<T, Vec<Text>> = FxHashMap::default();
    for Arm { keys, value } in arms {
        by_value.entry(value).or_default().extend(keys);
    }
    by_value.into_iter().map(|(value, keys)| Arm { keys, value }).sorted_by(|a, b| a.value.cmp(&b.value)).collect()
}

#[derive(Debug)]
pub struct Tables {
    catalog: Arc<Catalog>,
    families: Vec<Arc<Family>>,
    /// Sorted by name across families.
    builtins: Vec<Arc<Builtin>>,
    /// Sorted by name across families.
    intrinsics: Vec<Arc<Intrinsic>>,
    instructions: OnceLock<Vec<Arc<FamilyRows>>>,
    conventions: OnceLock<Vec<Arm<Arc<Convention>>>>,
    memory: OnceLock<Vec<Arm<Vec<Arc<Behaviour>>>>>,
}

impl Tables {
    pub fn view(database: &Database) -> Value {
        let tables = Self {
            catalog: database.catalog.clone(),
            builtins: database.builtins().cloned().sorted_by(|a, b| natural_order(&a.name, &b.name)).collect(),
            intrinsics: database.intrinsics().cloned().sorted_by(|a, b| natural_order(&a.name, &b.name)).collect(),
            families: database.families.clone(),
            instructions: OnceLock::new(),
            conventions: OnceLock::new(),
            memory: OnceLock::new(),
        };
        cached(Arc::new(tables))
    }

    fn working(&self) -> impl Iterator<Item = &Arc<Builtin>> {
        self.builtins.iter().filter(|builtin| builtin.status == Status::Working)
    }

    /// An arm for each working builtin for which there is a `row`.
    fn arms<T>(&self, row: impl Fn(&Builtin) -> Option<T>) -> impl Iterator<Item = Arm<T>> {
        self.working().filter_map(move |builtin| Some(Arm::of(&builtin.name, row(builtin)?)))
    }

    fn instructions(&self) -> &Vec<Arc<FamilyRows>> {
        self.instructions
            .get_or_init(|| parallel::map_under_lock(&self.families, |family| Arc::new(FamilyRows::new(family))))
    }

    fn conventions(&self) -> &Vec<Arm<Arc<Convention>>> {
        self.conventions.get_or_init(|| merge(self.arms(|builtin| Some(Arc::new(Convention::of(builtin))))))
    }

    fn atomics(&self) -> Vec<Arm<Atomic>> {
        merge(self.arms(|builtin| builtin.choices.first()?.atomic))
    }

    fn unsupported(&self) -> Value {
        let reasons = merge(self.builtins.iter().filter_map(|builtin| match &builtin.status {
            Status::Unsupported(reason) => Some(Arm::of(&builtin.name, reason.clone())),
            _ => None,
        }));
        list(reasons.into_iter().map(|Arm { keys, value }| Arm { keys, value: context! { reason => value } }))
    }

    /// One row for all uses of an intrinsic, or else one for each, with its instruction.
    fn memory(&self) -> &Vec<Arm<Vec<Arc<Behaviour>>>> {
        let arm = |intrinsic: &Arc<Intrinsic>| {
            let each = intrinsic.uses.iter().map(|usage| Memory::of(usage)).collect_vec();
            let is_uniform = each.iter().all_equal();
            let is_pure = each.iter().all(|memory| memory.effects.is_pure());
            let rows = each.into_iter().zip(&intrinsic.uses).map(|(memory, usage)| {
                Arc::new(Behaviour { memory, instruction: (!is_uniform).then(|| usage.instruction.name.clone()) })
            });
            let rows = rows.take(if is_uniform { 1 } else { usize::MAX });
            (intrinsic.status == Status::Working && !is_pure).then(|| Arm::of(&intrinsic.enumerator(), rows.collect()))
        };
        self.memory.get_or_init(|| merge(self.intrinsics.iter().filter_map(arm)))
    }

    /// Each intrinsic that LLVM has, or that is called, with its instructions.
    fn selections(&self) -> Value {
        let mut by_name: FxHashMap<&Text, (Text, &[Arc<Use>])> = FxHashMap::default();
        for intrinsic in self.intrinsics.iter().filter(|intrinsic| !matches!(intrinsic.status, Status::Retired(_))) {
            let uses = if intrinsic.status == Status::Working { &intrinsic.uses[..] } else { &[] };
            by_name.insert(&intrinsic.name, (intrinsic.enumerator(), uses));
        }
        let of_choices = self.working().flat_map(|builtin| &builtin.choices).flat_map(|choice| &choice.form);
        let instructions = self.families.iter().flat_map(|family| &family.instructions);
        let forms = of_choices.chain(instructions.flat_map(|instruction| &instruction.forms));
        for (name, form) in forms.filter_map(|form| Some((form.intrinsic()?, form))) {
            by_name.entry(name).or_insert_with(|| (form.called().unwrap_or_default(), &[]));
        }
        for name in self.working().flat_map(|builtin| &builtin.intrinsic) {
            by_name.entry(name).or_insert_with(|| (model::enumerator(name), &[]));
        }
        let mut seen = FxHashSet::default();
        list(by_name.into_iter().sorted_by(|a, b| natural_order(a.0, b.0)).map(|(name, (enumerator, uses))| {
            let has_conditions = uses.iter().any(|usage| lowering::has_condition(&usage.form));
            let instructions = list(uses.iter().map(|usage| {
                Arc::new(Selected { usage: usage.clone(), is_first: seen.insert(&usage.instruction.name) })
            }));
            context! { name => name.to_value(), enumerator, has_conditions, instructions }
        }))
    }

    /// The cached loads that no intrinsic becomes.
    fn unselected(&self) -> Value {
        let working = self.intrinsics.iter().filter(|intrinsic| intrinsic.status == Status::Working);
        let uses = working.flat_map(|intrinsic| &intrinsic.uses);
        let mut seen: FxHashSet<_> = uses.map(|usage| &usage.instruction.name).collect();
        list(self.loads().map(|choice| &choice.instruction).filter(|load| seen.insert(&load.name)))
    }

    /// One cached load for each cache, element width and length. An unsigned one serves for the other types too.
    fn loads(&self) -> impl Iterator<Item = &Arc<Choice>> {
        let mut loads = BTreeMap::new();
        let builtins = self.working().filter(|builtin| builtin.rule == Rule::CachedLoad);
        for choice in builtins.flat_map(|builtin| &builtin.choices) {
            let Some(value) = choice.instruction.signature.outputs.first() else { continue };
            if !value.ty.signed && value.ty.llvm.starts_with('i') && choice.recipe.alignment.is_some() {
                loads.entry((choice.recipe.action, value.ty.bits, value.length)).or_insert(choice);
            }
        }
        loads.into_values()
    }

    fn types(&self) -> BTreeSet<IrType> {
        let mut types = BTreeSet::new();
        for Arm { value: convention, .. } in self.conventions() {
            types.extend(convention.result.iter().chain(&convention.parameters));
            for Recipe { overloads, inputs, outputs, .. } in convention.recipes.iter().map(Arc::as_ref) {
                types.extend(overloads.iter().chain(outputs).chain(inputs.iter().map(|input| &input.ty)));
            }
        }
        types.extend(self.memory().iter().flat_map(|arm| &arm.value).filter_map(|row| row.memory.data));
        types.extend(self.instructions().iter().flat_map(|family| family.types()));
        types
    }

    fn needs(&self) -> impl Iterator<Item = &Arc<Targets>> {
        let of_choices = self.working().flat_map(|builtin| &builtin.choices).map(|choice| &choice.targets);
        let of_instructions = self.instructions().iter().flat_map(|family| &family.needs);
        in_order(self.working().map(|builtin| &builtin.targets).chain(of_choices).chain(of_instructions))
    }

    fn features(&self) -> Value {
        let declared = in_order(self.builtins.iter().map(|builtin| &builtin.declared));
        target_tables::features(&self.catalog, declared)
    }

    fn retired(&self) -> Value {
        list(self.intrinsics.iter().filter(|intrinsic| matches!(intrinsic.status, Status::Retired(_))))
    }
}

/// Each set once, by its key.
fn in_order<'a>(sets: impl Iterator<Item = &'a Arc<Targets>>) -> impl Iterator<Item = &'a Arc<Targets>> {
    sets.unique_by(|targets| &targets.key).sorted_by(|a, b| natural_order(&a.key, &b.key))
}

fn requirement(targets: &Arc<Targets>) -> Arm<Value> {
    Arm::of(&targets.key, context! { text => targets.text.to_value(), spans => target_tables::spans(targets) })
}

object!(Tables, |tables| {
    "builtins": list(tables.builtins.iter().sorted_by_key(|builtin| &builtin.name)),
    "features": tables.features(),
    "architecture_lists": target_tables::architecture_lists(&tables.catalog),
    "enums": lowering::enums(),
    "effects": lowering::effect_flags(),
    "selections": tables.selections(),
    "unselected": tables.unselected(),
    "instructions": tables.instructions(),
    "layout": list(tables.types().into_iter().map(|ty| Arm::of(&lowering::enumerator(ty).into(), ty))),
    "requirement": list(tables.needs().map(requirement)),
    "convention": tables.conventions(),
    "choices": list(tables.arms(lowering::choices)),
    "unsupported": tables.unsupported(),
    "atomic": tables.atomics(),
    "fragment": list(tables.arms(lowering::fragment)),
    "product": list(tables.arms(lowering::product)),
    "loads": list(tables.loads().map(|choice| lowering::load(choice))),
    "memory": tables.memory(),
    "retired": tables.retired(),
});
