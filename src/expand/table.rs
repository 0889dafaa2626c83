//! A table of instructions, which expands its variants on demand. It is compiled anew for each question, which is cheap.

use std::sync::Arc;

use super::file::DefinitionFile;
use super::grid::{Axis, Product};
use super::instruction::InstructionPattern;
use super::lines;
use super::link::Entries;
use super::scope::{ReadAttributes, Scope};
use super::search::Stems;
use super::variants::expand_each;
use crate::error::Result;
use crate::model::{Instruction, Line, Variant};
use crate::read::format::InstructionTable;
use crate::read::{AxisValue, Placed};
use crate::source::Location;

pub struct Table {
    definitions: Arc<DefinitionFile>,
    index: usize,
    pub location: Location,
    /// Whether its common variants are among the loaded entries.
    pub is_expanded: bool,
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.location.fmt(f)
    }
}

impl Table {
    pub(super) fn new(definitions: &Arc<DefinitionFile>, index: usize) -> Self {
        let location = definitions.file.locate(definitions.tables.instruction[index].span.clone());
        Self { definitions: definitions.clone(), index, location, is_expanded: false }
    }

    pub(super) fn written(&self) -> &Placed<InstructionTable> {
        &self.definitions.tables.instruction[self.index]
    }

    /// `more` gives values of an axis that no row has.
    fn compiled<R>(
        &self,
        more: impl Fn(&Axis) -> Vec<AxisValue>,
        work: impl FnOnce(&InstructionPattern, Vec<Product>, ReadAttributes, &std::cell::Cell<usize>) -> Result<R>,
    ) -> Result<R> {
        let table = self.written();
        Scope::enter(&self.definitions, (table.variants(), &table.span), table.guard.is_some(), more, |scope| {
            let pattern = InstructionPattern::new(scope, table);
            let read = scope.finish()?;
            let rows = scope.grid.rows(scope.read_axes());
            pattern.validity.check_exclusions(&rows)?;
            work(&pattern, rows, read, scope.text_bytes)
        })
    }

    /// Adds the common variants to `entries`, and returns the attributes that the table reads.
    pub(super) fn expand_common(&self, entries: &mut Entries) -> Result<ReadAttributes> {
        self.compiled(no_more, |pattern, rows, read, text_bytes| {
            let variants = pattern.validity.common(&rows)?;
            expand_each(pattern.grid, &variants, text_bytes, entries, |variant, entries| {
                pattern.expand(variant, true, entries)
            })?;
            Ok(read)
        })
    }

    /// Adds some variants of the table's lines to `entries`, but not the common ones if it `has_common` already.
    pub(super) fn expand(&self, variants: &[Variant], has_common: bool, entries: &mut Entries) -> Result<()> {
        if variants.is_empty() {
            return Ok(());
        }
        self.compiled(no_more, |pattern, rows, _, _| {
            variants.iter().try_for_each(|&variant| {
                let is_common = pattern.validity.is_common(&rows, variant)?;
                if is_common && has_common {
                    return Ok(());
                }
                pattern.expand(variant, is_common, entries).map_err(|error| pattern.grid.blame(variant, error))
            })
        })
    }

    /// Each working variant is in exactly one line.
    pub(super) fn lines(&self) -> Result<Vec<Line>> {
        let lines = self.compiled(no_more, |pattern, rows, _, _| lines::lines(pattern, rows))?;
        Ok(lines.into_iter().map(|(line, _)| line).collect())
    }

    /// Whether it is in this family, and its opcodes may start with `mnemonic`.
    pub fn may_have(&self, family: &str, mnemonic: &str) -> bool {
        *self.definitions.family == *family && Stems::new(self.written()).may_start(mnemonic)
    }

    pub fn common_instructions(&self) -> Result<Vec<Arc<Instruction>>> {
        let mut entries = Entries::default();
        self.expand_common(&mut entries).map(|_| entries.instructions)
    }

    pub fn instructions(&self, variants: &[Variant]) -> Result<Vec<Arc<Instruction>>> {
        let mut entries = Entries::default();
        self.expand(variants, false, &mut entries).map(|()| entries.instructions)
    }

    /// Variants that the table lacks, each one step away from one that it has.
    #[cfg(feature = "cli")]
    pub fn neighbours(&self) -> Result<Vec<super::neighbours::Neighbour>> {
        use super::neighbours::{neighbours, unlisted_values};
        self.compiled(
            |axis| unlisted_values(&self.definitions, axis),
            |pattern, rows, _, _| {
                let products: Vec<_> = lines::lines(pattern, rows)?.into_iter().map(|(_, product)| product).collect();
                Ok(neighbours(pattern, &products))
            },
        )
    }

    /// Differs if the table, or anything that it draws on but a set of targets, was edited. `lines` are its own.
    #[cfg(feature = "cli")]
    pub fn digest(&self, lines: &[Line]) -> Result<u64> {
        use std::hash::{DefaultHasher, Hash as _, Hasher as _};
        let (file, mut hasher) = (&self.definitions.tables, DefaultHasher::new());
        (&self.definitions.family, self.written(), &file.requires, &file.shorthands).hash(&mut hasher);
        lines.iter().for_each(|line| line.signatures.hash(&mut hasher));
        self.compiled(no_more, |pattern, _, _, _| {
            for AxisValue { value, attributes, requires, unsupported } in
                pattern.grid.axes.iter().flat_map(|axis| &axis.values)
            {
                value.hash(&mut hasher);
                attributes.iter().for_each(|(key, value)| (&key.text, value).hash(&mut hasher));
                requires.iter().chain(unsupported).for_each(|field| field.text.hash(&mut hasher));
            }
            Ok(hasher.finish())
        })
    }
}

fn no_more(_: &Axis) -> Vec<AxisValue> {
    Vec::new()
}
