//! The part of the database that was asked for.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Architecture, Family, GenericFunction, Level, Lexicon, Status, Targets, Text, Version};
use crate::error::Result;
use crate::names;
use crate::usage::Usage;

/// The part of the database that was asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The families, sorted; empty for all.
    pub families: Vec<Text>,
    /// Only what this architecture has.
    pub architecture: Option<Arc<Architecture>>,
    /// Only what this PTX version has.
    pub ptx: Option<Version>,
    /// Whether the rare variants are in it too.
    pub rare: bool,
    /// Only what these sources name.
    pub(crate) usage: Option<Arc<Usage>>,
}

impl Selection {
    /// Whether some target that fits the selection is in `targets`.
    pub fn admits(&self, targets: &Targets) -> bool {
        let admits = |architecture: &Arc<Architecture>| match self.ptx {
            Some(ptx) => ptx >= architecture.ptx && targets.contains(&Level::new(architecture, ptx)),
            None => targets.first_on(architecture).is_some(),
        };
        self.architecture.as_ref().map_or_else(|| targets.catalog.architectures.iter().any(admits), admits)
    }

    pub(crate) fn has_family(&self, name: &str) -> bool {
        self.families.is_empty() || self.families.iter().any(|family| **family == *name)
    }

    /// Whether each family in it has just its common variants.
    pub(crate) fn has_whole_families(&self) -> bool {
        self.architecture.is_none() && self.ptx.is_none() && self.usage.is_none() && !self.rare
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.families.is_empty() && self.has_whole_families()
    }

    /// What is left of a family, unless the sources do not use it at all.
    pub(crate) fn narrow(&self, mut family: Family, lexicon: Lexicon) -> Result<Option<Family>> {
        family.unnarrowed = family.instructions.clone();
        if let Some(usage) = &self.usage {
            let generics = self.generics(&family, lexicon);
            keep_used(&mut family, usage, &generics);
            let is_empty = family.instructions.is_empty() && family.builtins.is_empty() && generics.is_empty();
            if is_empty && !is_named(&family, usage)? {
                return Ok(None);
            }
        }
        if self.architecture.is_some() || self.ptx.is_some() {
            self.keep_available(&mut family);
        }
        Ok(Some(family))
    }

    /// A family's generic Rust functions, or those that the sources name. Each is whole, whatever the target.
    pub(crate) fn generics(&self, family: &Family, lexicon: Lexicon) -> Vec<GenericFunction> {
        let mut functions = GenericFunction::all(&family.unnarrowed, lexicon);
        functions.retain(|function| self.usage.as_ref().is_none_or(|usage| usage.has_generic(&function.name)));
        functions
    }

    fn keep_available(&self, family: &mut Family) {
        let lacking = family.instructions.extract_if(.., |instruction| !self.admits(&instruction.targets));
        let needs = lacking.map(|instruction| instruction.targets.clone());
        family.unselected = needs.min_by_key(|targets| (targets.floors[0].architecture.number, targets.floors[0].ptx));
        if family.instructions.is_empty() && family.unselected.is_some() {
            family.descriptors.clear();
            family.layouts.clear();
        }
        family.builtins.retain(|builtin| builtin.status == Status::Working && self.admits(&builtin.targets));
        for builtin in &mut family.builtins {
            Arc::make_mut(builtin).choices.retain(|choice| self.admits(&choice.targets));
        }
        family.intrinsics.retain_mut(|intrinsic| {
            let needs_no_instruction = intrinsic.uses.is_empty();
            Arc::make_mut(intrinsic).uses.retain(|usage| self.admits(&usage.form.targets));
            intrinsic.status == Status::Working && (needs_no_instruction || !intrinsic.uses.is_empty())
        });
    }
}

fn keep_used(family: &mut Family, usage: &Usage, generics: &[GenericFunction]) {
    // No call can reach an instance without naming its markers.
    let instances = generics.iter().flat_map(|function| &function.instances);
    let reachable: FxHashSet<_> = instances
        .filter(|instance| instance.arguments.iter().all(|argument| !argument.is_marker || usage.has(&argument.rust)))
        .map(|instance| &instance.instruction.name)
        .collect();
    family.extras.retain(|(function, _)| usage.has_function(function));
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
        usage.has_instruction(name)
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
fn is_named(family: &Family, usage: &Usage) -> Result<bool> {
    for table in &family.tables {
        for function in
            usage.functions().map(|function| function.trim_end_matches('_')).filter(|function| table.may_have(function))
        {
            if table.lines()?.iter().any(|line| *line.mnemonic == *function) {
                return Ok(true);
            }
        }
    }
    Ok(usage.has(&family.name)
        || !(family.extras.is_empty() && family.descriptors.is_empty() && family.layouts.is_empty()))
}
