//! Picks variants, by expressions and by selectors such as `{ vec = "v4", ty = ["b32", "f32"] }`.

use std::rc::Rc;

use super::expression::Expression;
use super::grid::{Axis, Mask};
use super::scope::{Origin, Scope};
use crate::error::{Diagnostic, Result};
use crate::model::Variant;
use crate::read::format::{self, Selector};
use crate::read::{Many, Or, Scalar};
use crate::source::Location;

/// One expression or selector.
#[derive(Clone)]
pub struct Clause<'a> {
    /// Each with whether the clause lists each of its values.
    pub axes: Vec<(&'a Axis, Vec<bool>)>,
    expression: Option<Rc<Expression<'a>>>,
    /// False if it is for other releases of LLVM.
    is_for_release: bool,
    pub location: Location,
}

impl<'a> Clause<'a> {
    pub fn always(location: Location) -> Self {
        Self { axes: Vec::new(), expression: None, is_for_release: true, location }
    }

    pub fn of_expression(scope: &Scope<'a>, source: &str, location: Location, origin: Origin) -> Self {
        Self { expression: Some(scope.expression(source, &location, origin)), ..Self::always(location) }
    }

    /// Also returns what the selector has under `extra`. An axis hides a key of the same name.
    pub fn of_selector<'s>(
        scope: &Scope<'a>,
        selector: &'s Selector,
        location: Location,
        origin: Origin,
        extra: Option<&str>,
    ) -> (Self, Option<&'s Many<Scalar>>) {
        let (mut clause, mut found) = (Self::always(location), None);
        for (key, items) in selector {
            let key_location = scope.locate(&key.span);
            match (scope.grid.axis(key), &*key.value, &items[..]) {
                (Some(axis), ..) => clause.axes.push((axis, listed(scope, axis, items, origin))),
                (None, "when", [only]) if let Some(source) = only.text() => {
                    clause.expression = Some(scope.expression(source, &scope.locate(&only.span), origin));
                }
                (None, "when", _) => scope.report(Diagnostic::new("`when` takes one expression").at(&key_location)),
                (None, "releases", [only]) => match scope.shared().catalog.llvm.is_in(&only.to_value().to_string()) {
                    Ok(is_in) => clause.is_for_release = is_in,
                    Err(fault) => scope.report(fault.at(&scope.locate(&only.span))),
                },
                (None, "releases", _) => scope.report(Diagnostic::new("`releases` takes one range").at(&key_location)),
                (None, name, _) if Some(name) == extra => found = Some(items),
                (None, name, _) => clause.expression = Some(scope.broken(scope.unknown_axis(name).at(&key_location))),
            }
        }
        (clause, found)
    }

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

fn listed(scope: &Scope, axis: &Axis, items: &Many<Scalar>, origin: Origin) -> Vec<bool> {
    let wanted: Vec<_> = items.iter().map(|item| item.to_value().to_string()).collect();
    for (item, value) in items.iter().zip(&wanted).filter(|(_, value)| *value != "*") {
        scope
            .check_value(axis, None, value, origin)
            .unwrap_or_else(|fault| scope.report(fault.at(&scope.locate(&item.span))));
    }
    let values = scope.read(axis, None).unwrap_or_default();
    values
        .iter()
        .map(ToString::to_string)
        .map(|value| wanted.iter().any(|wanted| wanted == "*" || *wanted == value))
        .collect()
}

/// Clauses of which one must hold. A key that is left out always holds.
pub struct Condition<'a>(pub Option<Vec<Clause<'a>>>);

impl<'a> Condition<'a> {
    pub fn new(scope: &Scope<'a>, written: Option<&format::Condition>) -> Self {
        Self(written.map(|written| clauses(scope, written, None).into_iter().map(|(clause, _)| clause).collect()))
    }

    pub fn mask(&self) -> Mask {
        self.0.iter().flatten().fold(0, |mask, clause| mask | clause.mask())
    }

    pub fn holds(&self, variant: Variant) -> Result<bool, Diagnostic> {
        let Some(clauses) = &self.0 else { return Ok(true) };
        clauses.iter().try_fold(false, |holds, clause| Ok(holds || clause.holds(variant)?))
    }
}

/// The clauses of a condition, each with whether it has the key `extra`.
pub fn clauses<'a>(scope: &Scope<'a>, written: &format::Condition, extra: Option<&str>) -> Vec<(Clause<'a>, bool)> {
    let mut clauses = Vec::new();
    for item in written.iter() {
        let location = scope.locate(&item.span);
        match &item.value {
            Or::Plain(Scalar::Text(source)) => {
                clauses.push((Clause::of_expression(scope, source, location, Origin::Table), false))
            }
            Or::Plain(Scalar::Boolean(holds)) => clauses.extend(holds.then_some((Clause::always(location), false))),
            Or::Plain(Scalar::Integer(_)) => scope.report(Diagnostic::new("a number is no condition").at(&location)),
            Or::Table(selector) => {
                let (clause, found) = Clause::of_selector(scope, selector, location, Origin::Table, extra);
                clauses.push((clause, found.is_some()));
            }
        }
    }
    clauses
}
