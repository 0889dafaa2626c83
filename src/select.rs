//! Narrows the loaded families to a selection.

use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use crate::database::Database;
use crate::expand::Table;
use crate::model::{Family, GenericFunction, Selection, Status, Text};
use crate::names;
use crate::usage::Usage;

/// The module of the Rust crate that has its generic functions. No source can reach one without this word.
const GENERIC_MODULE: &str = "generic";

/// What the database's selection leaves of its loaded families.
pub fn families(database: &Database) -> Vec<Arc<Family>> {
    let selected = database.loaded.families.iter().filter(|family| database.selection.has_family(&family.name));
    selected.filter_map(|family| narrowed(database, family.clone())).collect()
}

/// The same selection without `--used-by`. A cut takes its types and target macros from there, so that it has them all.
pub fn uncut(database: &Database) -> Database {
    let mut uncut = Database { selection: Selection { usage: None, ..database.selection.clone() }, ..database.clone() };
    if database.selection.usage.is_some() {
        uncut.families = families(&uncut);
    }
    uncut
}

/// Whether the sources name a generic Rust function or its trait.
pub fn names_generic(usage: &Usage, function: &GenericFunction) -> bool {
    usage.has(GENERIC_MODULE) && (usage.has(&function.name) || usage.has(&function.trait_name()))
}

/// `None` if the sources do not use the family at all.
fn narrowed(database: &Database, mut family: Arc<Family>) -> Option<Arc<Family>> {
    let selection = &database.selection;
    if let Some(usage) = &selection.usage {
        let mut generics = if usage.has(GENERIC_MODULE) { database.generics(&family) } else { Vec::new() };
        let names_marker =
            generics.iter().flat_map(GenericFunction::type_markers).any(|marker| usage.has(&marker.rust));
        generics.retain(|function| names_generic(usage, function));
        keep_used(Arc::make_mut(&mut family), usage, &generics);
        let is_empty = family.instructions.is_empty() && family.builtins.is_empty() && generics.is_empty();
        if is_empty && !names_marker && !is_named(database, &family, usage) {
            return None;
        }
    }
    if selection.architecture.is_some() || selection.ptx.is_some() {
        keep_available(Arc::make_mut(&mut family), selection);
    }
    Some(family)
}

fn keep_available(family: &mut Family, selection: &Selection) {
    let had_instructions = !family.instructions.is_empty();
    family.instructions.retain(|instruction| selection.admits(&instruction.targets));
    if had_instructions && family.instructions.is_empty() {
        family.descriptors.clear();
        family.layouts.clear();
    }
    family.builtins.retain(|builtin| builtin.status == Status::Working && selection.admits(&builtin.targets));
    for builtin in &mut family.builtins {
        Arc::make_mut(builtin).choices.retain(|choice| selection.admits(&choice.targets));
    }
    family.intrinsics.retain_mut(|intrinsic| {
        let needs_no_instruction = intrinsic.uses.is_empty();
        Arc::make_mut(intrinsic).uses.retain(|usage| selection.admits(&usage.form.targets));
        intrinsic.status == Status::Working && (needs_no_instruction || !intrinsic.uses.is_empty())
    });
}

fn keep_used(family: &mut Family, usage: &Usage, generics: &[GenericFunction]) {
    // No call can reach an instance without naming its markers.
    let instances = generics.iter().flat_map(|function| &function.instances);
    let reachable: FxHashSet<_> = instances
        .filter(|instance| instance.arguments.iter().all(|argument| !argument.is_marker || usage.has(&argument.rust)))
        .map(|instance| &instance.instruction.name)
        .collect();
    family.extras.retain(|(function, _)| usage.has(function));
    family.builtins.retain(|builtin| usage.has(&builtin.name));
    let has_type = |name: &str| usage.has(name) || usage.has(&names::of_rust_type(name));
    family.descriptors.retain(|descriptor| {
        has_type(&descriptor.name)
            || descriptor.fields.iter().flat_map(|field| field.as_enum()).any(|named| has_type(&named.name))
    });
    family.layouts.retain(|layout| has_type(&layout.name));
    let Family { instructions, intrinsics, builtins, extras, .. } = family;
    let chosen = || builtins.iter().flat_map(|builtin| &builtin.choices).map(|choice| &choice.instruction.name);
    let is_used = |name: &Text| {
        usage.has(name)
            || reachable.contains(name)
            || extras.iter().flat_map(|(_, calls)| calls).chain(chosen()).any(|called| called == name)
    };
    instructions.retain(|instruction| is_used(&instruction.name));
    intrinsics.retain_mut(|intrinsic| {
        Arc::make_mut(intrinsic).uses.retain(|form| is_used(&form.instruction.name));
        !intrinsic.uses.is_empty() || builtins.iter().any(|builtin| builtin.intrinsic.as_ref() == Some(&intrinsic.name))
    });
}

/// Whether the sources name a family's header or module, one of its extras, descriptors or layouts, or a generic call of it.
fn is_named(database: &Database, family: &Family, usage: &Usage) -> bool {
    let lines = database.loaded.tables.iter().flat_map(Table::loaded_lines);
    let mut mnemonics = lines.filter(|line| line.family == family.name).map(|line| &line.mnemonic).dedup();
    mnemonics.any(|mnemonic| usage.has(&names::in_cpp(mnemonic)))
        || usage.has(&family.name)
        || !(family.extras.is_empty() && family.descriptors.is_empty() && family.layouts.is_empty())
}

/// For each family that was named and of which the target has nothing, what it needs.
pub fn empty_families(database: &Database) -> Vec<String> {
    let Selection { families, architecture, ptx, .. } = &database.selection;
    let architecture = architecture.iter().map(|architecture| architecture.name.to_string());
    let asked = architecture.chain(ptx.map(|ptx| format!("PTX {ptx}"))).join(" and ");
    let explain = |family: &Arc<Family>| {
        let needs = family.instructions.iter().map(|instruction| &instruction.targets);
        let least =
            needs.clone().min_by_key(|targets| (targets.floors[0].architecture.number, targets.floors[0].ptx))?;
        let is_empty = !needs.into_iter().any(|targets| database.selection.admits(targets));
        is_empty
            .then(|| format!("the family `{}` has no instruction for {asked}: its oldest needs {least}", family.name))
    };
    database.loaded.families.iter().filter(|family| families.contains(&family.name)).filter_map(explain).collect()
}
