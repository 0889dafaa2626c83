//! A table of instructions, which expands its variants on demand. It is compiled anew for each question, which is cheap.

use std::sync::Arc;

use super::file::DefinitionFile;
use super::grid::{Axis, Product};
use super::instruction::InstructionPattern;
use super::lines;
use super::link::Entries;
use super::scope::Scope;
use super::search::{Stems, Wanted};
use super::variants::expand_each;
use crate::error::Result;
use crate::model::{Instruction, Line, Variant};
use crate::read::AxisValue;
use crate::source::Location;

pub struct Table {
    definitions: Arc<DefinitionFile>,
    index: usize,
    pub location: Location,
    pub(super) wanted: Wanted,
    /// Its syntax lines, if they were worked out while loading.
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
        Self { definitions: definitions.clone(), index, location, wanted: Wanted::Syntax, lines: None }
    }

    pub(super) fn stems(&self) -> Stems<'_> {
        Stems::new(&self.definitions, &self.definitions.tables.instruction[self.index])
    }

    /// `more` gives values of an axis that no row has.
    fn compiled<R>(
        &self,
        more: impl Fn(&Axis) -> Vec<AxisValue>,
        work: impl FnOnce(&Scope, &InstructionPattern, Vec<Product>) -> Result<R>,
    ) -> Result<R> {
        let table = &self.definitions.tables.instruction[self.index];
        Scope::enter(&self.definitions, table.variants(), table.guard.is_some(), more, |scope| {
            let pattern = InstructionPattern::new(scope, table);
            work(scope, &pattern, pattern.validity.rows(scope)?)
        })
    }

    /// Adds the common variants to `entries`.
    pub(super) fn expand_common(&self, entries: &mut Entries) -> Result<()> {
        self.compiled(no_more_values, |scope, pattern, rows| {
            let variants = pattern.validity.common(&rows)?;
            expand_each(scope, &variants, entries, |variant, entries| pattern.expand(variant, true, entries))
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
        self.compiled(no_more_values, |_, pattern, rows| {
            let (is_common, mut entries) = (pattern.validity.common_test(&rows), Entries::default());
            for &variant in variants {
                let is_common = is_common(variant)?;
                if with_common || !is_common {
                    let blame = |error| pattern.grid.blame(variant, error);
                    pattern.expand(variant, is_common, &mut entries).map_err(blame)?;
                }
            }
            Ok(entries.instructions)
        })
    }

    /// Each working variant is in exactly one line. There are none if a search did not want them.
    pub(super) fn work_out_lines(&self) -> Result<Vec<Line>> {
        if self.wanted != Wanted::Syntax {
            return Ok(Vec::new());
        }
        let lines = self.compiled(no_more_values, |_, pattern, rows| lines::lines(pattern, rows))?;
        Ok(lines.into_iter().map(|(line, _)| line).collect())
    }

    /// The lines that loading needed: those of a user's table, and of one that the sources of a cut may name.
    pub fn loaded_lines(&self) -> &[Line] {
        self.lines.as_deref().unwrap_or_default()
    }

    pub fn lines(&self) -> Result<Vec<Line>> {
        self.lines.clone().map_or_else(|| self.work_out_lines(), Ok)
    }

    /// Its common instructions, if a search left them out though they may be of this family and mnemonic.
    pub fn left_out(&self, family: &str, mnemonic: &str) -> Result<Vec<Arc<Instruction>>> {
        let mut entries = Entries::default();
        if self.wanted == Wanted::Nothing && *self.definitions.family == *family && self.stems().may_start(mnemonic) {
            self.expand_common(&mut entries)?;
        }
        Ok(entries.instructions)
    }

    /// Variants that the table lacks, each one step away from one that it has.
    #[cfg(feature = "cli")]
    pub fn neighbours(&self) -> Result<Vec<super::neighbours::Neighbour>> {
        use super::neighbours::{neighbours, unlisted_values};
        let unlisted = |axis: &Axis| unlisted_values(&self.definitions, axis);
        self.compiled(unlisted, |_, pattern, rows| {
            let products: Vec<_> = lines::lines(pattern, rows)?.into_iter().map(|(_, product)| product).collect();
            Ok(neighbours(pattern, &products))
        })
    }

    /// Differs if the table, or anything that it draws on but a set of targets, was edited. `lines` are its own.
    #[cfg(feature = "cli")]
    pub fn digest(&self, lines: &[Line]) -> Result<u64> {
        use std::hash::{DefaultHasher, Hash as _, Hasher as _};
        let (file, mut hasher) = (&self.definitions.tables, DefaultHasher::new());
        (&self.definitions.family, &file.instruction[self.index], &file.requires, &file.shorthands).hash(&mut hasher);
        lines.iter().for_each(|line| line.signatures.hash(&mut hasher));
        self.compiled(no_more_values, |_, pattern, _| {
            let values = pattern.grid.axes.iter().flat_map(|axis| &axis.values);
            for AxisValue { value, attributes, requires, unsupported } in values {
                value.hash(&mut hasher);
                attributes.iter().for_each(|(key, value)| (&key.text, value).hash(&mut hasher));
                requires.iter().chain(unsupported).for_each(|field| field.text.hash(&mut hasher));
            }
            Ok(hasher.finish())
        })
    }
}

pub fn no_more_values(_: &Axis) -> Vec<AxisValue> {
    Vec::new()
}
