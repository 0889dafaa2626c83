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
mod names;
mod operand;
mod pattern;
mod requirement;
mod signature;

use minijinja::Environment;

use self::grid::Grid;
use self::instruction::InstructionPattern;
use self::link::Entries;
use self::lone::Expander;
use self::pattern::Scope;
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::Family;
use crate::read::{FamilyFile, Shared, Table};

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
        let mut run = Run { expansion: self, entries: Entries::new(name.into()), variants: 0 };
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

struct Run<'a> {
    expansion: &'a Expansion<'a>,
    entries: Entries,
    variants: usize,
}

impl Run<'_> {
    fn table<T>(
        &mut self,
        table: &Table<T>,
        compile: impl for<'t> Fn(&Scope<'t>, &'t Table<T>) -> Expander<'t>,
    ) -> Result<()> {
        if self.variants > limits::FAMILY_VARIANTS {
            return Ok(());
        }
        let grid = Grid::new(&table.axes, &table.location)?;
        self.variants += table.axes.size();
        if self.variants > limits::FAMILY_VARIANTS {
            let message = format!("with this table the family has more than {} variants", limits::FAMILY_VARIANTS);
            return Err(Diagnostic::new(message).at(&table.location).into());
        }
        let scope = Scope::new(self.expansion.shared, &grid, &self.expansion.environment);
        let (condition, expand) = (scope.condition(&table.axes.when), compile(&scope, table));
        scope.check()?;

        let mut errors = Error::default();
        let (mut picked, mut failed) = (0, 0);
        for &variant in &grid.variants {
            let outcome = condition.holds(variant).map_err(Error::from).and_then(|holds| {
                picked += usize::from(holds);
                if holds { expand(variant, &mut self.entries) } else { Ok(()) }
            });
            let Err(error) = outcome else { continue };
            error.diagnostics().iter().for_each(|diagnostic| errors.push(grid.blame(variant, diagnostic.clone())));
            failed += 1;
            if failed == FAILURES_PER_TABLE {
                break;
            }
        }
        if picked + failed == 0 {
            errors.push(Diagnostic::new("no variant of this table is left").at(&table.location));
        }
        errors.or(())
    }
}
