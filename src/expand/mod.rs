//! Expands tables over their axes into the model.
//!
//! A string is compiled once for its table. What it gives is computed once for each combination of the axes that it
//! mentions, and shared between the variants: most of a variant costs a few look-ups.

mod builtin;
mod expression;
mod form;
mod grid;
mod instruction;
mod link;
mod lone;
mod operand;
mod pattern;
mod requirement;
mod signature;

use std::cell::Cell;

use minijinja::Environment;

use self::grid::Grid;
use self::instruction::InstructionPattern;
use self::link::Entries;
use self::lone::Expander;
use self::pattern::Scope;
use crate::error::{Diagnostic, Error, Result};
use crate::model::Family;
use crate::read::{FamilyFile, Shared, Table};
use crate::{limits, names};

/// After this many failed variants a table has shown its faults, and the rest is not tried.
const FAILURES_PER_TABLE: usize = 32;

pub struct Expansion<'a> {
    shared: &'a Shared,
    environment: Environment<'static>,
}

impl<'a> Expansion<'a> {
    pub fn new(shared: &'a Shared) -> Self {
        Self { shared, environment: expression::environment(shared) }
    }

    /// Expands what it can of a family's files, and adds the rest to `errors`.
    pub fn family(&self, name: &str, files: &[FamilyFile], errors: &mut Error) -> Family {
        let mut run = Run { expansion: self, entries: Entries::new(name.into()), text_bytes: Cell::new(0) };
        let files = if errors.keep(check_size(files)).is_some() { files } else { &[] };
        for file in files {
            for table in &file.instructions {
                errors.keep(run.table(table, |scope, table| {
                    let pattern = InstructionPattern::new(scope, table, &file.requires);
                    Box::new(move |variant, entries| pattern.expand(variant, entries))
                }));
            }
            for table in &file.intrinsics {
                errors.keep(run.table(table, lone::intrinsic));
            }
            for table in &file.builtins {
                errors.keep(run.table(table, lone::builtin));
            }
        }
        let doc = files.iter().find_map(|file| file.doc.as_ref());
        run.entries.into_family(doc.map_or_else(|| format!("The `{name}` family.").into(), |it| names::prose(&it.text)))
    }
}

/// Checks that a file's name is fit to be that of a header and a module.
pub fn family_name(name: &str) -> Result<(), Diagnostic> {
    /// Files and modules that the outputs have beside the families'.
    const TAKEN: [&str; 5] = ["core", "index", "lib", "support", "target"];
    if TAKEN.contains(&name) {
        return Err(Diagnostic::new(format!("`{name}` cannot be the name of this family")).help("the outputs use it"));
    }
    names::identifier("family", name).map(drop)
}

/// Refuses too large a family before any work on it. A table that is too large by itself is reported in its turn.
fn check_size(files: &[FamilyFile]) -> Result<(), Diagnostic> {
    let mut variants = 0;
    for (axes, location) in files.iter().flat_map(FamilyFile::all_axes) {
        variants += Grid::size(axes, location).unwrap_or(0);
        if variants > limits::FAMILY_VARIANTS {
            let message = format!("with this table the family has more than {} variants", limits::FAMILY_VARIANTS);
            return Err(Diagnostic::new(message).at(location));
        }
    }
    Ok(())
}

struct Run<'a> {
    expansion: &'a Expansion<'a>,
    entries: Entries,
    /// How much text the family's strings have given.
    text_bytes: Cell<usize>,
}

impl Run<'_> {
    fn table<T>(
        &mut self,
        table: &Table<T>,
        compile: impl for<'t> Fn(&Scope<'t>, &'t Table<T>) -> Expander<'t>,
    ) -> Result<()> {
        let is_spent = || self.text_bytes.get() > limits::FAMILY_TEXT_BYTES;
        if is_spent() {
            return Ok(());
        }
        Grid::size(&table.axes, &table.location)?;
        let mut errors = Error::default();
        let grid = Grid::new(&table.axes, &table.location, &mut errors)?;
        let scope = Scope::new(self.expansion.shared, &grid, &self.expansion.environment, &self.text_bytes);
        let (condition, expand) = (scope.condition(&table.axes.when), compile(&scope, table));
        errors.keep(scope.check());

        let (mut picked, mut failed) = (0, 0);
        for &variant in &grid.variants {
            let outcome = condition.holds(variant).map_err(Error::from).and_then(|holds| {
                picked += usize::from(holds);
                if holds { expand(variant, &mut self.entries) } else { Ok(()) }
            });
            if is_spent() {
                let message = format!("the family gives more than {} bytes of text", limits::FAMILY_TEXT_BYTES);
                return Err(Diagnostic::new(message).at(&table.location).into());
            }
            let Err(error) = outcome else { continue };
            error.diagnostics().iter().for_each(|diagnostic| errors.push(grid.blame(variant, diagnostic.clone())));
            failed += 1;
            if failed == FAILURES_PER_TABLE {
                break;
            }
        }
        // An axis without values has its error already.
        if picked == 0 && errors.is_empty() && table.axes.size() > 0 {
            errors.push(Diagnostic::new("no variant of this table is left").at(&table.location));
        }
        errors.or(())
    }
}
