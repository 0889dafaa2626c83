//! The families together, and questions about them.

use std::sync::Arc;

use itertools::Itertools as _;

use super::{
    Builtin, Catalog, Descriptor, Enum, GenericFunction, Instruction, Intrinsic, Layout, Lexicon, Selection, Space,
    Table, Targets, Text, Type, Words,
};
use crate::names;

/// The entries of one definition file, or of several with the same name. Each list is sorted by name, and instructions
/// with the numbers in their names compared as numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Family {
    /// The file's name without `.toml`.
    pub name: Text,
    /// What its instructions have in common.
    pub doc: Text,
    /// Its common instructions, or those that the selection asks for.
    pub instructions: Vec<Arc<Instruction>>,
    /// Its intrinsics, unsupported and retired ones included.
    pub intrinsics: Vec<Arc<Intrinsic>>,
    /// Its builtins, unsupported ones included.
    pub builtins: Vec<Arc<Builtin>>,
    /// Its descriptors.
    pub descriptors: Vec<Arc<Descriptor>>,
    /// The layouts of its fragments.
    pub layouts: Vec<Arc<Layout>>,
    /// The instructions before the selection narrowed them, from which its generic Rust functions are made.
    pub(crate) unnarrowed: Vec<Arc<Instruction>>,
    pub(crate) tables: Vec<Arc<dyn Table>>,
    /// The hand-written functions of its templates, each with the instructions that it calls.
    pub(crate) extras: Vec<(Text, Vec<Text>)>,
    /// What the oldest instruction needs that the selected target lacks.
    pub(crate) unselected: Option<Arc<Targets>>,
}

impl Family {
    /// The enums that the fields of its descriptors take.
    pub fn enums(&self) -> impl Iterator<Item = &Arc<Enum>> {
        let fields = self.descriptors.iter().flat_map(|descriptor| &descriptor.fields);
        fields.filter_map(|field| field.as_enum()).unique_by(|named| (&named.name, named.location.file()))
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
    /// The state spaces, sorted by name.
    pub spaces: Vec<Arc<Space>>,
    /// What was asked for.
    pub selection: Selection,
    /// The headings of the PTX manual that have no table, each with the reason.
    pub(crate) omitted: Vec<(Text, Text)>,
    pub(crate) words: Words,
    /// The sets of targets that the sources test for by name.
    pub(crate) named_targets: Vec<Arc<Targets>>,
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

    /// Every descriptor, family by family.
    pub fn descriptors(&self) -> impl Iterator<Item = &Arc<Descriptor>> {
        self.families.iter().flat_map(|family| &family.descriptors)
    }

    /// Every layout, family by family.
    pub fn layouts(&self) -> impl Iterator<Item = &Arc<Layout>> {
        self.families.iter().flat_map(|family| &family.layouts)
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = &dyn Table> {
        self.families.iter().flat_map(|family| &family.tables).map(|table| &**table)
    }

    pub(crate) fn generics(&self, family: &Family) -> Vec<GenericFunction> {
        self.selection.generics(family, Lexicon { words: &self.words, types: &self.types })
    }

    /// The family with this name.
    pub fn family(&self, name: &str) -> Option<&Arc<Family>> {
        find(&self.families, name, |family| &family.name)
    }

    /// The instruction with this name, like `atom_relaxed_cta_max_u32`.
    pub fn instruction(&self, name: &str) -> Option<&Arc<Instruction>> {
        self.families.iter().map(|family| &family.instructions).find_map(|instructions| {
            Some(&instructions[instructions.binary_search_by(|entry| names::natural_order(&entry.name, name)).ok()?])
        })
    }

    /// The intrinsic with this dotted name, like `llvm.nvvm.add.rn.f`.
    pub fn intrinsic(&self, name: &str) -> Option<&Arc<Intrinsic>> {
        self.families.iter().find_map(|family| find(&family.intrinsics, name, |entry| &entry.name))
    }

    /// The builtin with this name, like `__nvvm_add_rn_f`.
    pub fn builtin(&self, name: &str) -> Option<&Arc<Builtin>> {
        self.families.iter().find_map(|family| find(&family.builtins, name, |entry| &entry.name))
    }
}

fn find<'a, T>(sorted: &'a [Arc<T>], name: &str, name_of: impl Fn(&T) -> &Text) -> Option<&'a Arc<T>> {
    sorted.binary_search_by(|entry| (**name_of(entry)).cmp(name)).ok().map(|index| &sorted[index])
}
