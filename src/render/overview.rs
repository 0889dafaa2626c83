//! What templates see of whole families and of the database: lists that no single entry could give.

use std::sync::Arc;

use minijinja::{Value, context};
use rustc_hash::FxHashSet;

use super::cached::Cached;
use super::calls::{Calls, FamilyCalls};
use super::group::Group;
use super::object::{ToValue as _, distinct, list, object};
use super::tables::Tables;
use crate::model::{Assembly, Database, Family, Operand, Role, Signature, Status, Targets};

fn counts(family: &Family) -> Value {
    let Family { instructions, intrinsics, builtins, .. } = family;
    let by_status = |statuses: Vec<&Status>| {
        let count = |word| statuses.iter().filter(|status| status.as_str() == word).count();
        context! { working => count("working"), unsupported => count("unsupported"), retired => count("retired") }
    };
    context! {
        instructions => instructions.len(),
        wrapped => instructions.iter().filter(|it| it.no_wrapper.is_none()).count(),
        with_forms => instructions.iter().filter(|it| !it.forms.is_empty()).count(),
        intrinsics => by_status(intrinsics.iter().map(|it| &it.status).collect()),
        builtins => by_status(builtins.iter().map(|it| &it.status).collect()),
    }
}

struct FamilyView {
    family: Arc<Family>,
    calls: Arc<FamilyCalls>,
}

object!(FamilyView, |view| {
    "name": view.family.name,
    "doc": view.family.doc,
    "instructions": view.family.instructions,
    "groups": Group::all(&view.family),
    "calls": list(view.calls.get()),
    "unwrapped": list(view.family.instructions.iter().filter(|instruction| instruction.no_wrapper.is_some())),
    "extras": Value::from_iter(view.family.extras.iter().map(|(function, _)| &**function)),
    "counts": counts(&view.family),
    "intrinsics": view.family.intrinsics,
    "builtins": view.family.builtins,
    "ir_modules": super::ir_tests::modules(&view.family),
});

pub struct DatabaseView {
    database: Arc<Database>,
    pub calls: Arc<Calls>,
}

impl DatabaseView {
    pub fn new(database: &Database) -> Arc<Self> {
        let database = Arc::new(database.clone());
        Arc::new(Self { calls: Arc::new(Calls::new(&database)), database })
    }

    fn families(&self) -> impl Iterator<Item = Value> {
        let view = |(family, calls): (&Arc<Family>, &Arc<FamilyCalls>)| FamilyView {
            family: family.clone(),
            calls: calls.clone(),
        };
        self.database
            .families
            .iter()
            .zip(&self.calls.families)
            .map(view)
            .map(|view| Cached::of(Arc::new(view).to_value()))
    }

    fn signatures(&self) -> impl Iterator<Item = &Arc<Signature>> {
        let wrapped = self.database.instructions().filter(|it| it.no_wrapper.is_none());
        let mut seen = FxHashSet::default();
        wrapped.map(|it| &it.signature).filter(move |it| seen.insert(Arc::as_ptr(it)))
    }

    fn operands(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.signatures().flat_map(|signature| signature.operands())
    }

    fn target_sets(&self) -> impl Iterator<Item = &Arc<Targets>> {
        let builtins = self.database.builtins().map(|builtin| &builtin.targets);
        let instructions = self.database.instructions().map(|instruction| &instruction.targets);
        distinct(instructions.chain(builtins).chain(&self.database.named_targets), |targets| &*targets.key)
    }

    fn omitted(&self) -> impl Iterator<Item = Value> {
        let omissions = self.database.omitted.iter();
        omissions.map(|(heading, reason)| context! { heading => &**heading, reason => &**reason })
    }

    /// One operand for each type and length that a wrapper passes as an array.
    fn arrays(&self) -> impl Iterator<Item = &Arc<Operand>> {
        distinct(self.operands().filter(|operand| operand.elements() > 1), |it| (&it.ty.name, it.length))
    }

    /// The lengths of the operands that statements leave to a macro.
    fn run_lengths(&self) -> impl Iterator<Item = usize> {
        distinct(self.signatures().filter_map(|it| Assembly::run(it)).map(|it| it.length), |length| *length)
    }

    /// One signature for each list of several outputs.
    fn results(&self) -> impl Iterator<Item = &Arc<Signature>> {
        let outputs = |it: &&Arc<Signature>| {
            it.outputs.iter().map(|it| (it.name.clone(), it.ty.name.clone(), it.length)).collect::<Vec<_>>()
        };
        distinct(self.signatures().filter(|signature| signature.outputs.len() > 1), outputs)
    }

    /// One immediate for each type and set of allowed values.
    fn ranges(&self) -> impl Iterator<Item = &Arc<Operand>> {
        let limited = self.operands().filter(|operand| operand.role == Role::Immediate && operand.allowed.is_some());
        distinct(limited, |it| (&it.ty.name, it.allowed.clone()))
    }
}

object!(DatabaseView, |it| {
    "families": list(it.families()),
    "instructions": list(it.database.instructions()),
    "intrinsics": list(it.database.intrinsics()),
    "builtins": list(it.database.builtins()),
    "types": it.database.types,
    "omitted": Value::from_iter(it.omitted()),
    "calls": Cached::of(it.calls.to_value()),
    "tables": Tables::view(&it.database),
    "architectures": it.database.catalog.architectures,
    "versions": it.database.catalog.versions,
    "target": it.database.selection.architecture,
    "ptx": it.database.selection.ptx,
    "everything": it.database.selection.is_everything(),
    "whole_families": it.database.selection.has_whole_families(),
    "spaces": it.database.spaces,
    "target_sets": list(it.target_sets()),
    "arrays": list(it.arrays()),
    "run_lengths": list(it.run_lengths()),
    "results": list(it.results()),
    "ranges": list(it.ranges()),
});
