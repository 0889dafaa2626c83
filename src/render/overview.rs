//! What templates see of whole families and of the database: lists that no single entry could give.

use std::sync::Arc;

use minijinja::{Value, context};
use rustc_hash::FxHashSet;

use super::calls::{self, Calls};
use super::group::Group;
use super::object::{cached, distinct, list, object};
use super::tables::Tables;
use crate::model::{Assembly, Database, Family, Operand, Role, Signature, Status, Targets};
use crate::select;

fn counts(family: &Family) -> Value {
    let Family { instructions, intrinsics, builtins, .. } = family;
    let by_status = |statuses: Vec<&Status>| {
        let count = |word| statuses.iter().filter(|status| status.as_str() == word).count();
        context! { working => count("working"), unsupported => count("unsupported"), retired => count("retired") }
    };
    context! {
        instructions => instructions.len(),
        wrapped => instructions.iter().filter(|instruction| instruction.no_wrapper.is_none()).count(),
        with_forms => instructions.iter().filter(|instruction| !instruction.forms.is_empty()).count(),
        intrinsics => by_status(intrinsics.iter().map(|intrinsic| &intrinsic.status).collect()),
        builtins => by_status(builtins.iter().map(|builtin| &builtin.status).collect()),
    }
}

struct FamilyView {
    database: Arc<Database>,
    family: Arc<Family>,
}

object!(FamilyView, |view| {
    "name": view.family.name,
    "doc": view.family.doc,
    #[derived] "instructions": view.family.instructions,
    #[derived] "groups": Group::all(&view.family),
    #[derived] "calls": calls::of_family(&view.database, &view.family),
    #[derived] "generics": super::generics::of_family(&view.database, &view.family),
    #[derived] "unwrapped": list(view.family.instructions.iter().filter(|instruction| instruction.no_wrapper.is_some())),
    "extras": Value::from_iter(view.family.extras.iter().map(|(function, _)| &**function)),
    "descriptors": view.family.descriptors,
    "enums": list(view.family.enums()),
    "layouts": view.family.layouts,
    "counts": counts(&view.family),
    #[derived] "intrinsics": view.family.intrinsics,
    #[derived] "builtins": view.family.builtins,
    #[derived] "page": super::page::entries(&view.family),
    #[derived] "ir_modules": super::ir_tests::modules(&view.family),
});

pub struct DatabaseView {
    database: Arc<Database>,
    uncut: Arc<Database>,
}

impl DatabaseView {
    pub fn new(database: &Database) -> Arc<Self> {
        Arc::new(Self { uncut: Arc::new(select::uncut(database)), database: Arc::new(database.clone()) })
    }

    fn families(&self) -> impl Iterator<Item = Value> {
        let view = |family: &Arc<Family>| FamilyView { database: self.database.clone(), family: family.clone() };
        self.database.families.iter().map(view).map(|view| cached(Arc::new(view)))
    }

    fn signatures(&self) -> impl Iterator<Item = &Arc<Signature>> {
        let wrapped = self.uncut.instructions().filter(|instruction| instruction.no_wrapper.is_none());
        let mut seen = FxHashSet::default();
        wrapped.map(|instruction| &instruction.signature).filter(move |signature| seen.insert(Arc::as_ptr(signature)))
    }

    fn operands(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.signatures().flat_map(|signature| signature.operands())
    }

    fn target_sets(&self) -> impl Iterator<Item = &Arc<Targets>> {
        let builtins = self.uncut.builtins().map(|builtin| &builtin.targets);
        let instructions = self.uncut.instructions().map(|instruction| &instruction.targets);
        distinct(instructions.chain(builtins), |targets| &*targets.key)
    }

    fn omitted(&self) -> impl Iterator<Item = Value> {
        let omissions = self.database.omitted.iter();
        omissions.map(|(heading, reason)| context! { heading => &**heading, reason => &**reason })
    }

    /// One operand for each type and length that a wrapper passes as an array.
    fn arrays(&self) -> impl Iterator<Item = &Arc<Operand>> {
        distinct(self.operands().filter(|operand| operand.elements() > 1), |operand| (&operand.ty.name, operand.length))
    }

    /// The lengths of the operands that statements leave to a macro.
    fn run_lengths(&self) -> impl Iterator<Item = usize> {
        distinct(self.signatures().filter_map(|signature| Assembly::run(signature)).map(|run| run.length), |length| {
            *length
        })
    }

    /// One signature for each list of several outputs.
    fn results(&self) -> impl Iterator<Item = &Arc<Signature>> {
        let outputs = |signature: &&Arc<Signature>| {
            signature
                .outputs
                .iter()
                .map(|output| (output.name.clone(), output.ty.name.clone(), output.length))
                .collect::<Vec<_>>()
        };
        distinct(self.signatures().filter(|signature| signature.outputs.len() > 1), outputs)
    }

    /// One immediate for each type and set of allowed values.
    fn ranges(&self) -> impl Iterator<Item = &Arc<Operand>> {
        let limited = self.operands().filter(|operand| operand.role == Role::Immediate && operand.allowed.is_some());
        distinct(limited, |operand| (&operand.ty.name, operand.allowed.clone()))
    }
}

object!(DatabaseView, |view| {
    "families": list(view.families()),
    "family_names": list(view.uncut.families.iter().map(|family| &*family.name)),
    "instructions": list(view.database.instructions()),
    "intrinsics": list(view.database.intrinsics()),
    "builtins": list(view.database.builtins()),
    "descriptors": list(view.database.descriptors()),
    "layouts": list(view.database.layouts()),
    "types": view.database.types,
    "omitted": Value::from_iter(view.omitted()),
    #[derived] "calls": cached(Arc::new(Calls(view.database.clone()))),
    #[derived] "page": super::page::syntax(&view.database),
    #[derived] "tables": Tables::view(&view.database),
    "architectures": view.database.catalog.architectures,
    "versions": view.database.catalog.versions,
    "target": view.database.selection.architecture,
    "ptx": view.database.selection.ptx,
    "llvm": view.database.catalog.llvm.selected,
    "is_default_llvm": view.database.catalog.llvm.selected == crate::model::Llvm::DEFAULT,
    "releases": list(view.database.catalog.llvm.all().iter()),
    "everything": view.database.selection.is_everything(),
    "whole_families": view.database.selection.has_whole_families(),
    "used_by": view.database.selection.usage.is_some(),
    "consistency": list(view.database.words.consistency.iter().map(super::generics::marker)),
    "spaces": view.database.spaces,
    "target_sets": list(view.target_sets()),
    #[derived] "arrays": list(view.arrays()),
    "run_lengths": list(view.run_lengths()),
    #[derived] "results": list(view.results()),
    #[derived] "ranges": list(view.ranges()),
});
