//! The families together, and questions about them.

use std::sync::Arc;

use super::{Architecture, Builtin, Catalog, Instruction, Intrinsic, Level, Status, Targets, Text, Type, Version};

/// The entries of one definition file, or of several with the same name. Each list is sorted by name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Family {
    /// The file's name without `.toml`.
    pub name: Text,
    /// What its instructions have in common.
    pub doc: Text,
    /// Its instructions.
    pub instructions: Vec<Arc<Instruction>>,
    /// Its intrinsics, unsupported and retired ones included.
    pub intrinsics: Vec<Arc<Intrinsic>>,
    /// Its builtins, unsupported ones included.
    pub builtins: Vec<Arc<Builtin>>,
}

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
}

impl Selection {
    /// Whether some target that fits the selection is in `targets`.
    pub fn admits(&self, targets: &Targets) -> bool {
        let admits = |architecture: &Arc<Architecture>| match self.ptx {
            Some(ptx) => {
                ptx >= architecture.ptx && targets.contains(&Level { architecture: architecture.clone(), ptx })
            }
            None => targets.first_on(architecture).is_some(),
        };
        self.architecture.as_ref().map_or_else(|| targets.catalog.architectures.iter().any(admits), admits)
    }

    /// Leaves in `family` only what can be used on the selected target.
    pub(crate) fn narrow(&self, family: &mut Family) {
        if self.architecture.is_none() && self.ptx.is_none() {
            return;
        }
        family.instructions.retain(|instruction| self.admits(&instruction.targets));
        family.builtins.retain(|builtin| builtin.status == Status::Working && self.admits(&builtin.targets));
        for builtin in &mut family.builtins {
            Arc::make_mut(builtin).choices.retain(|choice| self.admits(&choice.targets));
        }
        family.intrinsics.retain_mut(|intrinsic| {
            let needs_no_instruction = intrinsic.uses.is_empty();
            Arc::make_mut(intrinsic).uses.retain(|it| self.admits(&it.form.targets));
            intrinsic.status == Status::Working && (needs_no_instruction || !intrinsic.uses.is_empty())
        });
    }
}

/// Expanded and checked definitions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Database {
    /// The families, sorted by name.
    pub families: Vec<Arc<Family>>,
    /// The architectures and PTX versions.
    pub catalog: Arc<Catalog>,
    /// The types, sorted by name.
    pub types: Vec<Arc<Type>>,
    /// What was asked for.
    pub selection: Selection,
}

impl Database {
    /// Every instruction, family by family.
    pub fn instructions(&self) -> impl Iterator<Item = &Arc<Instruction>> {
        self.families.iter().flat_map(|family| &family.instructions)
    }

    /// Every intrinsic, family by family.
    pub fn intrinsics(&self) -> impl Iterator<Item = &Arc<Intrinsic>> {
        self.families.iter().flat_map(|family| &family.intrinsics)
    }

    /// Every builtin, family by family.
    pub fn builtins(&self) -> impl Iterator<Item = &Arc<Builtin>> {
        self.families.iter().flat_map(|family| &family.builtins)
    }

    /// The family with this name.
    pub fn family(&self, name: &str) -> Option<&Arc<Family>> {
        find(&self.families, name, |family| &family.name)
    }

    /// The instruction with this name, like `atom_relaxed_cta_max_u32`.
    pub fn instruction(&self, name: &str) -> Option<&Arc<Instruction>> {
        self.families.iter().find_map(|family| find(&family.instructions, name, |it| &it.name))
    }

    /// The intrinsic with this dotted name, like `llvm.nvvm.add.rn.f`.
    pub fn intrinsic(&self, name: &str) -> Option<&Arc<Intrinsic>> {
        self.families.iter().find_map(|family| find(&family.intrinsics, name, |it| &it.name))
    }

    /// The builtin with this name, like `__nvvm_add_rn_f`.
    pub fn builtin(&self, name: &str) -> Option<&Arc<Builtin>> {
        self.families.iter().find_map(|family| find(&family.builtins, name, |it| &it.name))
    }
}

fn find<'a, T>(sorted: &'a [Arc<T>], name: &str, name_of: impl Fn(&T) -> &Text) -> Option<&'a Arc<T>> {
    sorted.binary_search_by(|entry| (**name_of(entry)).cmp(name)).ok().map(|index| &sorted[index])
}
