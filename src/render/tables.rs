//! The rows of the lowering tables, with equal arms merged. C++ and Rust are both printed from them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use minijinja::{Value, context};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cached::Cached;
use super::lowering::{Condition, Convention};
use super::object::{ToValue, distinct, list, object};
use crate::model::{
    Action, Atomic, Builtin, Choice, Database, Intrinsic, IrType, Memory, Recipe, Rule, Status, Targets, Text, Use,
};

/// The keys that share each value, in the order of the values, so that no arm moves when a key comes or goes.
type Arms<T> = Vec<(Vec<Text>, T)>;

fn merge<T: Hash + Ord>(rows: impl Iterator<Item = (Text, T)>) -> Arms<T> {
    let mut arms: FxHashMap<T, Vec<Text>> = FxHashMap::default();
    for (key, value) in rows {
        arms.entry(value).or_default().push(key);
    }
    let mut arms: Arms<T> = arms.into_iter().map(|(value, keys)| (keys, value)).collect();
    arms.sort_by(|a, b| a.1.cmp(&b.1));
    arms
}

fn show<T: ToValue>(arms: &Arms<T>) -> Value {
    list(arms.iter().map(|(keys, value)| context! { keys => keys.to_value(), value => value.to_value() }))
}

#[derive(Debug)]
pub struct Tables {
    /// Sorted by name across families, for a binary search.
    builtins: Vec<Arc<Builtin>>,
    /// Likewise.
    intrinsics: Vec<Arc<Intrinsic>>,
    /// Each working intrinsic that stands for instructions, with its enumerator.
    selecting: Vec<(Text, Arc<Intrinsic>)>,
    conventions: OnceLock<Arms<Arc<Convention>>>,
    memory: OnceLock<Arms<Vec<Arc<Memory>>>>,
}

impl Tables {
    pub fn view(database: &Database) -> Value {
        let mut builtins: Vec<_> = database.builtins().cloned().collect();
        builtins.sort_by(|a, b| a.name.cmp(&b.name));
        let mut intrinsics: Vec<_> = database.intrinsics().cloned().collect();
        intrinsics.sort_by(|a, b| a.name.cmp(&b.name));
        let selecting = intrinsics.iter().filter(|it| it.status == Status::Working && !it.uses.is_empty());
        let selecting = selecting.map(|it| (it.enumerator(), it.clone())).collect();
        let (conventions, memory) = Default::default();
        Cached::of(Arc::new(Self { builtins, intrinsics, selecting, conventions, memory }).to_value())
    }

    fn working(&self) -> impl Iterator<Item = &Arc<Builtin>> {
        self.builtins.iter().filter(|builtin| builtin.status == Status::Working)
    }

    fn conventions(&self) -> &Arms<Arc<Convention>> {
        self.conventions.get_or_init(|| merge(self.working().map(|it| (it.name.clone(), Arc::new(Convention::of(it))))))
    }

    fn atomics(&self) -> Arms<Arc<Atomic>> {
        merge(self.working().filter_map(|builtin| {
            let choice = builtin.choices.first()?;
            let is_atomic =
                builtin.rule == Rule::Atomic || matches!(choice.recipe.action, Action::AtomicRmw | Action::CmpXchg);
            Some((builtin.name.clone(), Arc::new(is_atomic.then(|| Atomic::of(choice))??)))
        }))
    }

    fn unsupported(&self) -> Arms<Text> {
        merge(self.builtins.iter().filter_map(|builtin| match &builtin.status {
            Status::Unsupported(reason) => Some((builtin.name.clone(), reason.clone())),
            _ => None,
        }))
    }

    /// One value for each use of an intrinsic, or one for them all.
    fn memory(&self) -> &Arms<Vec<Arc<Memory>>> {
        self.memory.get_or_init(|| {
            merge(self.selecting.iter().filter_map(|(enumerator, intrinsic)| {
                let mut each: Vec<_> = intrinsic.uses.iter().map(|it| Memory::of(it)).collect();
                if each.iter().all(|it| *it == each[0]) {
                    each.truncate(1);
                }
                let is_pure = each.iter().all(|it| it.effects.is_pure());
                (!is_pure).then(|| (enumerator.clone(), each.into_iter().map(Arc::new).collect()))
            }))
        })
    }

    fn conditions(&self) -> Arms<Vec<Arc<Condition>>> {
        merge(self.selecting.iter().filter_map(|(enumerator, intrinsic)| {
            let each: Vec<_> = intrinsic.uses.iter().map(|it| Condition::of(&it.form)).collect();
            let is_needed = each.iter().any(|it| *it != Condition::default());
            is_needed.then(|| (enumerator.clone(), each.into_iter().map(Arc::new).collect()))
        }))
    }

    /// Each intrinsic that LLVM has, or that a builtin calls: its enumerator, its name and its instructions. Then the
    /// cached loads that no intrinsic becomes. An instruction is its name and, where it first comes, its opcode.
    fn selections(&self) -> Value {
        let declared = self.intrinsics.iter().filter(|it| !matches!(it.status, Status::Retired(_)));
        let mut by_name: BTreeMap<&Text, (Text, &[Arc<Use>])> = BTreeMap::new();
        for it in declared {
            by_name.insert(&it.name, (it.enumerator(), if it.status == Status::Working { &it.uses } else { &[] }));
        }
        for builtin in self.working() {
            let forms = builtin.choices.iter().filter_map(|choice| choice.form.as_ref());
            let called = forms.filter_map(|form| Some((form.intrinsic()?, form.enumerator.as_ref())));
            for (name, stated) in called.chain(builtin.intrinsic.iter().map(|name| (name, None))) {
                by_name.entry(name).or_insert_with(|| (Intrinsic::enumerator_of(name, stated), &[]));
            }
        }
        let mut seen = FxHashSet::default();
        let intrinsics = list(by_name.into_iter().map(|(name, (enumerator, uses))| {
            let instructions = list(
                uses.iter()
                    .map(|it| &it.instruction)
                    .map(|it| list([Some(&it.name), seen.insert(&it.name).then_some(&it.opcode)])),
            );
            list([enumerator.to_value(), name.to_value(), instructions])
        }));
        let loads = self.loads().map(|it| &it.instruction).filter(|it| seen.insert(&it.name));
        context! { intrinsics, others => list(loads.map(|it| list([&it.name, &it.opcode]))) }
    }

    /// One cached load for each cache, element width and length. An unsigned one stands for the others.
    fn loads(&self) -> impl Iterator<Item = &Arc<Choice>> {
        let mut loads = BTreeMap::new();
        for choice in self.working().filter(|it| it.rule == Rule::CachedLoad).flat_map(|it| &it.choices) {
            let Some(value) = choice.instruction.signature.outputs.first() else { continue };
            if !value.ty.signed && value.ty.llvm.starts_with('i') && choice.recipe.alignment.is_some() {
                loads.entry((choice.recipe.action, value.ty.bits, value.length)).or_insert(choice);
            }
        }
        loads.into_values()
    }

    fn types(&self) -> BTreeSet<IrType> {
        let mut types = BTreeSet::new();
        for (_, convention) in self.conventions() {
            types.extend(convention.result.iter().chain(&convention.parameters));
            for Recipe { overloads, inputs, outputs, .. } in convention.recipes.iter().map(|it| &**it) {
                types.extend(overloads.iter().chain(outputs).chain(inputs.iter().map(|input| &input.ty)));
            }
        }
        types.extend(self.memory().iter().flat_map(|(_, each)| each).filter_map(|it| it.data));
        types
    }

    fn needs(&self) -> Value {
        let of_choices = self.working().flat_map(|it| &it.choices).map(|choice| &choice.targets);
        let needs = distinct(self.working().map(|it| &it.targets).chain(of_choices), |it| &it.key);
        list(needs.map(|targets| context! { targets => targets.to_value(), spans => spans(targets) }))
    }
}

/// For each PTX version among the floors, the architectures that provide one with that version.
fn declared(targets: &Arc<Targets>) -> Value {
    let alternatives = targets.floors.chunk_by(|a, b| a.ptx == b.ptx).map(|floors| {
        let all = targets.catalog.architectures.iter();
        let providers = all.filter(|it| floors.iter().any(|floor| it.provides(&floor.architecture)));
        list([floors[0].ptx.0.to_value(), list(providers.map(|it| &it.name))])
    });
    let first = targets.floors[0].architecture.name.to_value();
    context! { key => targets.key.to_value(), first, alternatives => list(alternatives) }
}

/// The architectures in a set, gathered by the first and the last PTX version with which they are in it.
fn spans(targets: &Targets) -> Value {
    let mut spans: BTreeMap<_, Vec<Text>> = BTreeMap::new();
    for level in targets.first_on_each(|_| true) {
        let ceiling = targets.ceiling.as_ref().filter(|it| level.architecture.provides(&it.architecture));
        spans.entry((level.ptx.0, ceiling.map(|it| it.ptx.0))).or_default().push(level.architecture.name.clone());
    }
    list(spans.into_iter().map(|((first, end), names)| context! { first, end, architectures => names.to_value() }))
}

object!(Tables, |it| {
    "builtins": it.builtins,
    "declared": list(distinct(it.builtins.iter().map(|builtin| &builtin.declared), |it| &it.key).map(declared)),
    "needs": it.needs(),
    "types": list(it.types()),
    "conventions": show(it.conventions()),
    "choices": list(it.working().map(|builtin| list([builtin.to_value(), Convention::choices(builtin)]))),
    "atomics": show(&it.atomics()),
    "unsupported": show(&it.unsupported()),
    "loads": list(it.loads()),
    "selections": it.selections(),
    "conditions": show(&it.conditions()),
    "memory": show(it.memory()),
    "retired": list(it.intrinsics.iter().filter(|it| matches!(it.status, Status::Retired(_)))),
});
