//! A table of instructions, which expands its variants on demand. It is compiled anew for each question, which is cheap.

use std::sync::Arc;

use super::file::DefinitionFile;
use super::grid::{Axis, Product};
use super::instruction::InstructionPattern;
use super::lines;
use super::link::Entries;
use super::scope::{ReadAttributes, Scope};
use super::search::{Stems, Wanted};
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
    /// Its syntax lines, if they were worked out while loading. A search leaves them empty where it does not need them.
    pub(super) lines: Option<Vec<Line>>,
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.location.fmt(f)
    }
}

impl Table {
    pub(super) fn new(definitions: &Arc<DefinitionFile>, index: usize) -> Self {
        let location = definitions.file.locate(definitions.tables.instruction[index].span.clone());
        Self { definitions: definitions.clone(), index, location, is_expanded: false, lines: None }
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

    /// What a search for `spellings` needs of it. `called` are the instructions of the CUDA functions among them.
    pub(super) fn search(&self, spellings: &[String], called: &[&str]) -> Wanted {
        let DefinitionFile { file, tables, .. } = &*self.definitions;
        // A table's location is only its header.
        let text = file.text[self.location.span.end..].split("\n[[").next().unwrap_or_default();
        Stems::new(self.written()).wanted(spellings, called, text, tables.doc.as_deref().unwrap_or_default())
    }

    /// Adds the common variants to `entries`, or only those with an intrinsic or a builtin. Returns the attributes that
    /// the table reads.
    pub(super) fn expand_common(&self, only_upstream: bool, entries: &mut Entries) -> Result<ReadAttributes> {
        self.compiled(no_more, |pattern, rows, read, text_bytes| {
            let mut variants = pattern.validity.common(&rows)?;
            variants.retain(|&variant| !only_upstream || pattern.is_upstream(variant));
            expand_each(pattern.grid, &variants, text_bytes, entries, |variant, entries| {
                pattern.expand(variant, true, entries)
            })?;
            Ok(read)
        })
    }

    /// The instructions of some variants of the table's lines.
    pub fn instructions(&self, variants: &[Variant]) -> Result<Vec<Arc<Instruction>>> {
        self.expand(variants, true)
    }

    /// The same without the common ones.
    pub fn rare_instructions(&self, variants: &[Variant]) -> Result<Vec<Arc<Instruction>>> {
        self.expand(variants, false)
    }

    fn expand(&self, variants: &[Variant], with_common: bool) -> Result<Vec<Arc<Instruction>>> {
        if variants.is_empty() {
            return Ok(Vec::new());
        }
        self.compiled(no_more, |pattern, rows, _, _| {
            let (is_common, mut entries) = (pattern.validity.common_test(&rows), Entries::default());
            for &variant in variants {
                let is_common = is_common(variant)?;
                if with_common || !is_common {
                    pattern
                        .expand(variant, is_common, &mut entries)
                        .map_err(|error| pattern.grid.blame(variant, error))?;
                }
            }
            Ok(entries.instructions)
        })
    }

    /// Each working variant is in exactly one line.
    pub(super) fn work_out_lines(&self) -> Result<Vec<Line>> {
        let lines = self.compiled(no_more, |pattern, rows, _, _| lines::lines(pattern, rows))?;
        Ok(lines.into_iter().map(|(line, _)| line).collect())
    }

    /// The lines that loading needed: those of a user's table, and of one that the sources of a cut may name.
    pub fn loaded_lines(&self) -> &[Line] {
        self.lines.as_deref().unwrap_or_default()
    }

    pub fn lines(&self) -> Vec<Line> {
        self.lines.clone().unwrap_or_else(|| self.work_out_lines().expect("a built-in table has no errors"))
    }

    /// Whether it is in this family, and its opcodes may start with `mnemonic`.
    pub fn may_have(&self, family: &str, mnemonic: &str) -> bool {
        *self.definitions.family == *family && Stems::new(self.written()).may_start(mnemonic)
    }

    pub fn common_instructions(&self) -> Result<Vec<Arc<Instruction>>> {
        let mut entries = Entries::default();
        self.expand_common(false, &mut entries).map(|_| entries.instructions)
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
