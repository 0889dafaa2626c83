//! Expands tables over their axes into the model.
//!
//! A string is compiled once for its table. What it gives is computed once for each combination of the axes that it
//! mentions, and shared between the variants: most of a variant costs a few look-ups.

mod atomic;
mod builtin;
mod condition;
mod cuda;
mod descriptor;
mod expression;
mod family;
mod form;
mod fragment;
mod grid;
mod instruction;
mod lines;
mod link;
#[cfg(feature = "cli")]
mod neighbours;
mod operand;
mod pattern;
mod releases;
mod requirement;
mod scope;
mod search;
mod signature;
mod slips;
mod statement;
mod table;
mod tokens;
mod upstream;
mod variants;

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use minijinja::{Environment, Value};

pub use self::family::{Expansion, Extent};
use self::grid::{Axis, Grid};
use self::link::Entries;
#[cfg(feature = "cli")]
pub use self::neighbours::Neighbour;
use self::scope::Scope;
pub use self::table::Table;
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::{Layout, Text, Variant};
use crate::read::format::{FamilyFile, Variants};
use crate::read::{self, AxisValue, Shared, Vocabulary};
use crate::source::SourceFile;

/// After this many failed variants a table has shown its faults, and the rest is not tried.
const FAILURES_PER_TABLE: usize = 32;

/// One file of a family, with all that its tables draw on.
struct Definitions {
    family: Text,
    file: Arc<SourceFile>,
    tables: FamilyFile,
    vocabulary: Vocabulary,
    /// The file's own.
    axes: Vec<read::Axis>,
    /// Those of the file, of its tables and of their rows.
    all_axes: Vec<read::Axis>,
    layouts: Vec<Arc<Layout>>,
    shared: Arc<Shared>,
    environment: Arc<Environment<'static>>,
}

impl Definitions {
    /// Sets up the scope of the table at `span`, which is also the place of each error that has no better one.
    fn compile<R>(
        &self,
        table: Variants,
        span: &Range<usize>,
        has_guard: bool,
        more: impl Fn(&Axis) -> Vec<AxisValue>,
        work: impl FnOnce(&Scope) -> Result<R>,
    ) -> Result<R> {
        let result = Grid::new(self, table, has_guard, more)
            .and_then(|grid| work(&Scope::new(self, &grid, table.shorthands, &Cell::new(0))));
        result.map_err(|error| error.at(&self.file.locate(span.clone())))
    }

    /// Whether an axis of this name has, anywhere in the file, a value or an `attribute` of one that is `wanted`.
    fn mentions(&self, axis: &str, attribute: Option<&str>, wanted: impl Fn(&Value) -> bool) -> bool {
        let mut values = self.all_axes.iter().filter(|known| *known.name.text == *axis).flat_map(|known| &known.values);
        values.any(|value| {
            attribute.map_or(Some(&value.value), |attribute| value.attribute(attribute)).is_some_and(&wanted)
        })
    }
}

/// Expands the variants of one table, and holds their family to its limits.
fn expand_each(
    grid: &Grid,
    variants: &[Variant],
    text_bytes: &Cell<usize>,
    entries: &mut Entries,
    expand: impl Fn(Variant, &mut Entries) -> Result<()>,
) -> Result<()> {
    entries.variants += variants.len();
    if entries.variants > limits::FAMILY_VARIANTS {
        let message = format!("with this table the family has more than {} variants", limits::FAMILY_VARIANTS);
        return Err(Diagnostic::new(message).into());
    }
    let (mut errors, mut failed) = (Error::default(), 0);
    for &variant in variants {
        let outcome = expand(variant, entries);
        entries.text_bytes += text_bytes.take();
        if entries.text_bytes > limits::FAMILY_TEXT_BYTES {
            return Err(Diagnostic::new(format!(
                "the family gives more than {} bytes of text",
                limits::FAMILY_TEXT_BYTES
            ))
            .into());
        }
        failed += usize::from(errors.keep(outcome.map_err(|error| grid.blame(variant, error))).is_none());
        if failed == FAILURES_PER_TABLE {
            break;
        }
    }
    errors.or(())
}
