//! The families together, and questions about them.

use std::sync::{Arc, OnceLock};

use crate::error::Result;
use crate::expand::Table;
use crate::isa::{Isa, Spelt};
use crate::model::{
    Builtin, Catalog, CudaCall, Descriptor, Family, GenericFunction, Instruction, Intrinsic, Layout, Lexicon, Line,
    Selection, Space, Text, Type, Words,
};
use crate::{names, parallel};

/// The definitions as they were loaded, before any selection narrowed them.
#[derive(Debug)]
pub(crate) struct Loaded {
    pub families: Vec<Arc<Family>>,
    /// The tables expand rare variants on demand. A syntax line has the index of its table.
    pub tables: Vec<Table>,
    /// Its lines take longer to work out than the entries, and many outputs do not read them.
    pub isa: OnceLock<Result<Isa>>,
}

/// A selection from expanded and checked definitions.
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
    pub(crate) loaded: Arc<Loaded>,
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

    /// Every call of a CUDA function, family by family.
    pub fn cuda_calls(&self) -> impl Iterator<Item = &Arc<CudaCall>> {
        self.families.iter().flat_map(|family| &family.cuda_calls)
    }

    /// Every descriptor, family by family.
    pub fn descriptors(&self) -> impl Iterator<Item = &Arc<Descriptor>> {
        self.families.iter().flat_map(|family| &family.descriptors)
    }

    /// Every layout, family by family.
    pub fn layouts(&self) -> impl Iterator<Item = &Arc<Layout>> {
        self.families.iter().flat_map(|family| &family.layouts)
    }

    /// The whole syntax of the loaded families, rare variants included, for any target. The first call works it out.
    pub fn isa(&self) -> &Isa {
        self.checked_isa().expect("loading checks a user's tables, and `nvgen all` the built-in ones")
    }

    /// The same, or the errors that only the rare variants of built-in tables have.
    pub(crate) fn checked_isa(&self) -> Result<&Isa> {
        let isa = self.loaded.isa.get_or_init(|| {
            let by_table: Result<Vec<_>> =
                parallel::map_under_lock(&self.loaded.tables, Table::lines).into_iter().collect();
            let numbered =
                |(table, lines): (usize, Vec<Line>)| lines.into_iter().map(move |line| Line { table, ..line });
            let lines = by_table?.into_iter().enumerate().flat_map(numbered);
            Ok(Isa::new(lines.collect(), self.words.clone(), self.types.iter()))
        });
        isa.as_ref().map_err(Clone::clone)
    }

    /// The instruction that a variant of the [syntax](Self::isa) is. A rare one is expanded for this.
    pub fn instruction_of(&self, variant: &Spelt) -> Result<Arc<Instruction>> {
        // The database's own may be a user's in place of a built-in one.
        let expand = || Ok(self.loaded.tables[variant.line.table].instructions(&[variant.variant()])?.remove(0));
        self.instruction(&variant.name()).cloned().map_or_else(expand, Ok)
    }

    /// Each table of instructions, with its syntax lines.
    #[cfg(feature = "cli")]
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&Table, &[Line])> {
        let by_table = self.isa().lines().chunk_by(|a, b| a.table == b.table);
        by_table.map(|lines| (&self.loaded.tables[lines[0].table], lines))
    }

    /// All of a family's generic Rust functions. Each is whole, whatever the selection.
    pub(crate) fn generics(&self, family: &Family) -> Vec<GenericFunction> {
        let whole =
            find(&self.loaded.families, &family.name, |family| &family.name).expect("it is a selection of them");
        GenericFunction::all(&whole.instructions, Lexicon { words: &self.words, types: &self.types })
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
