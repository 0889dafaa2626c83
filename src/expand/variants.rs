//! Which combinations of a table's axes exist, and which of those are common.

use itertools::Itertools as _;

use super::compile;
use super::condition::{Clause, Condition};
use super::grid::{Axis, GUARDED, Grid, Mask, Product};
use super::link::Entries;
use super::scope::Scope;
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::Variant;
use crate::read::format::{self, Variants};

/// After this many failed variants a table has shown its faults, and the rest is not tried.
const FAILURES_PER_TABLE: usize = 32;

/// Something about a variant that depends only on some axes.
pub type Test<'t, T> = (Mask, Box<dyn Fn(Variant) -> Result<T, Diagnostic> + 't>);

pub struct Validity<'a> {
    pub grid: &'a Grid,
    /// Each exclusion, with whether it says `why`.
    pub exclusions: Vec<(Clause<'a>, bool)>,
    when: Condition<'a>,
    guard: Option<(&'a Axis, Condition<'a>)>,
    common: Condition<'a>,
}

impl<'a> Validity<'a> {
    pub fn new(
        scope: &Scope<'a>,
        table: Variants,
        guard: Option<&format::Condition>,
        common: Option<&format::Condition>,
    ) -> Self {
        let guarded = scope.grid.axis(GUARDED).filter(|axis| guard.is_some() && scope.read(axis, None).is_ok());
        Self {
            grid: scope.grid,
            exclusions: compile::clauses(scope, table.exclude, Some("why")),
            when: Condition::new(scope, table.when.as_ref()),
            guard: guarded.map(|axis| (axis, Condition::new(scope, guard))),
            common: Condition::new(scope, common),
        }
    }

    /// The axis that says whether a variant has a guard, if the table has the key.
    pub fn guard_axis(&self) -> Option<&'a Axis> {
        self.guard.as_ref().map(|(axis, _)| *axis)
    }

    /// A combination of a row's values exists if it passes all of these.
    pub fn tests(&self) -> Vec<Test<'_, bool>> {
        let mut tests: Vec<Test<bool>> = Vec::new();
        for (clause, _) in &self.exclusions {
            tests.push((clause.mask(), Box::new(|variant| Ok(!clause.holds(variant)?))));
        }
        tests.push((self.when.mask(), Box::new(|variant| self.when.holds(variant))));
        if let Some((axis, guard)) = &self.guard {
            tests.push((
                axis.mask | guard.mask(),
                Box::new(|variant| Ok(axis.index(variant) == 0 || guard.holds(variant)?)),
            ));
        }
        tests
    }

    /// The table's rows, once all of its strings are compiled. An exclusion that leaves nothing out of them is a slip,
    /// unless it is there to say `why`.
    pub fn rows(&self, scope: &Scope) -> Result<Vec<Product>> {
        scope.finish()?;
        let rows = self.grid.rows(scope.read_axes());
        let idle = self
            .exclusions
            .iter()
            .filter(|(clause, says_why)| !says_why && rows.iter().all(|row| self.narrowed(row, clause).is_none()));
        let error =
            |(clause, _): &(Clause, bool)| Diagnostic::new("this exclusion matches no variant").at(&clause.location);
        Error::from_iter(idle.map(error)).or(rows)
    }

    /// The part of `row` that has the values which `clause` lists.
    fn narrowed(&self, row: &Product, clause: &Clause) -> Option<Product> {
        let mut product = row.clone();
        for (axis, listed) in &clause.axes {
            let position = self.grid.axes.iter().position(|known| known.name == axis.name)?;
            product[position].retain(|&index| listed[index]);
        }
        product.iter().all(|indices| !indices.is_empty()).then_some(product)
    }

    /// The part of `row` that an entry of `common` picks. A modifier that the entry does not mention is left out if it can be.
    fn common_part(&self, row: &Product, clause: &Clause) -> Option<Product> {
        let mut product = self.narrowed(row, clause)?;
        for (axis, indices) in self.grid.axes.iter().zip(&mut product).skip(1) {
            let is_empty = |index: &usize| axis.values[*index].value.as_str() == Some("");
            if axis.mask & clause.mask() == 0 && indices.iter().any(is_empty) {
                indices.retain(is_empty);
            }
        }
        Some(product)
    }

    /// The common variants, in a stable order.
    pub fn common(&self, rows: &[Product]) -> Result<Vec<Variant>> {
        let Some(clauses) = &self.common.0 else {
            let variants = self.existing(rows.to_vec(), None)?;
            let none = || Diagnostic::new("no variant of this table is left").into();
            return if variants.is_empty() { Err(none()) } else { Ok(variants) };
        };
        let (mut variants, mut errors) = (Vec::new(), Error::default());
        for clause in clauses {
            let picked =
                self.existing(rows.iter().filter_map(|row| self.common_part(row, clause)).collect(), Some(clause))?;
            if picked.is_empty() {
                errors.push(Diagnostic::new("this matches no variant").at(&clause.location));
            }
            variants.extend(picked);
        }
        errors.or(variants.into_iter().sorted_unstable().dedup().collect())
    }

    fn existing(&self, products: Vec<Product>, clause: Option<&Clause>) -> Result<Vec<Variant>> {
        let count = products.iter().map(|product| self.grid.count(product, Mask::MAX)).fold(0, usize::saturating_add);
        if count > limits::TABLE_VARIANTS {
            let many = Diagnostic::new(format!("this table has more than {} variants", limits::TABLE_VARIANTS));
            return Err(many.help("say in `common` which of them the default output needs").into());
        }
        let (tests, mut existing) = (self.tests(), Vec::new());
        for variant in products.iter().flat_map(|product| self.grid.variants(product, Mask::MAX)) {
            let picked = clause.map_or(Ok(true), |clause| clause.holds(variant));
            let passes = tests.iter().fold(picked, |passes, (_, test)| Ok(passes? && test(variant)?));
            existing.extend(passes.map_err(|fault| self.grid.blame(variant, fault))?.then_some(variant));
        }
        Ok(existing)
    }

    /// Tells whether a variant that exists is common.
    pub fn common_test(&self, rows: &[Product]) -> impl Fn(Variant) -> Result<bool, Diagnostic> {
        let clauses = self.common.0.iter().flatten().cartesian_product(rows);
        let parts = clauses.filter_map(|(clause, row)| Some((clause, self.common_part(row, clause)?))).collect_vec();
        move |variant| {
            let mut candidates = parts.iter().filter(|(_, part)| self.grid.contains(part, variant));
            candidates.try_fold(self.common.0.is_none(), |holds, (clause, _)| Ok(holds || clause.holds(variant)?))
        }
    }
}

/// Expands the variants of one table, and holds their family to its limits.
pub fn expand_each(
    scope: &Scope,
    variants: &[Variant],
    entries: &mut Entries,
    expand: impl Fn(Variant, &mut Entries) -> Result<()>,
) -> Result<()> {
    entries.read_attributes.extend(scope.read_attributes.take());
    entries.variants += variants.len();
    if entries.variants > limits::FAMILY_VARIANTS {
        let message = format!("with this table the family has more than {} variants", limits::FAMILY_VARIANTS);
        return Err(Diagnostic::new(message).into());
    }
    let (mut errors, mut failed) = (Error::default(), 0);
    for &variant in variants {
        let outcome = expand(variant, entries);
        entries.text_bytes += scope.text_bytes.take();
        if entries.text_bytes > limits::FAMILY_TEXT_BYTES {
            let message = format!("the family gives more than {} bytes of text", limits::FAMILY_TEXT_BYTES);
            return Err(Diagnostic::new(message).into());
        }
        failed += usize::from(errors.keep(outcome.map_err(|error| scope.grid.blame(variant, error))).is_none());
        if failed == FAILURES_PER_TABLE {
            break;
        }
    }
    errors.or(())
}
