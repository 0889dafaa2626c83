//! Picks variants, by expressions and by selectors such as `{ vec = "v4", ty = ["b32", "f32"] }`.

use std::rc::Rc;

use super::expression::Expression;
use super::grid::{Axis, Mask};
use crate::error::{Diagnostic, Result};
use crate::model::Variant;
use crate::source::Location;

/// One expression or selector.
#[derive(Clone)]
pub struct Clause<'a> {
    /// The axes of a selector, each with a flag for every value that says whether the selector lists it.
    pub axes: Vec<(&'a Axis, Vec<bool>)>,
    pub expression: Option<Rc<Expression<'a>>>,
    /// False if the selector's `releases` leave out the selected release of LLVM.
    pub is_for_release: bool,
    pub location: Location,
}

impl<'a> Clause<'a> {
    pub fn mask(&self) -> Mask {
        let of_expression = self.expression.as_ref().map_or(0, |expression| expression.mask());
        self.axes.iter().fold(of_expression, |mask, (axis, _)| mask | axis.mask)
    }

    pub fn holds(&self, variant: Variant) -> Result<bool, Diagnostic> {
        if !self.is_for_release || !self.axes.iter().all(|(axis, listed)| listed[axis.index(variant)]) {
            return Ok(false);
        }
        let Some(expression) = &self.expression else { return Ok(true) };
        expression.evaluate(variant).map(|value| value.is_true()).map_err(|diagnostic| diagnostic.at(&self.location))
    }
}

/// Clauses of which one must hold. A key that is left out always holds.
pub struct Condition<'a>(pub Option<Vec<Clause<'a>>>);

impl<'a> Condition<'a> {
    pub fn mask(&self) -> Mask {
        self.0.iter().flatten().fold(0, |mask, clause| mask | clause.mask())
    }

    pub fn holds(&self, variant: Variant) -> Result<bool, Diagnostic> {
        let Some(clauses) = &self.0 else { return Ok(true) };
        clauses.iter().try_fold(false, |holds, clause| Ok(holds || clause.holds(variant)?))
    }
}
