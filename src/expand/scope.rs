//! The axes and `let` names that one table's strings can read, and a record of those that they do read.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools as _;
use minijinja::{Environment, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::Expression;
use super::file::DefinitionFile;
use super::grid::{Axis, Grid, Mask};
use crate::error::{Diagnostic, Error, Result};
use crate::model::Text;
use crate::read::format::{Cases, Map, Variants};
use crate::read::{AxisValue, Shared};
use crate::source::Location;

/// Whose key a string is. A string of the file serves several tables, whose axes may have different values.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Table,
    File,
}

/// Each axis with an attribute of it that some expression reads.
pub type ReadAttributes = FxHashSet<(Text, Text)>;

/// A bad string is reported here and fails only when it is used, so that the other strings are checked too.
pub struct Scope<'a> {
    pub definitions: &'a DefinitionFile,
    pub grid: &'a Grid,
    /// The length of every string that is filled in is added to this.
    pub text_bytes: &'a Cell<usize>,
    /// The table's `let`.
    pub shorthands: &'a Map<Cases>,
    /// The meaning of each name of `let` so far. It is `None` while that name is being compiled.
    pub compiled: RefCell<FxHashMap<Text, Option<Rc<Expression<'a>>>>>,
    read_axes: Cell<Mask>,
    pub read_attributes: RefCell<ReadAttributes>,
    errors: RefCell<Error>,
}

impl<'a> Scope<'a> {
    /// Runs `work` in the scope of a table, which is also the place of each error that has no better one.
    /// `more` gives values of an axis that no row has.
    pub fn enter<R>(
        definitions: &DefinitionFile,
        table: Variants,
        has_guard: bool,
        more: impl Fn(&Axis) -> Vec<AxisValue>,
        work: impl FnOnce(&Scope) -> Result<R>,
    ) -> Result<R> {
        let result = Grid::new(definitions, table, has_guard, more).and_then(|grid| {
            let (grid, text_bytes, shorthands) = (&grid, &Cell::new(0), table.shorthands);
            let (compiled, read_axes, read_attributes, errors) = Default::default();
            work(&Scope { definitions, grid, text_bytes, shorthands, compiled, read_axes, read_attributes, errors })
        });
        result.map_err(|error| error.at(&definitions.file.locate(table.span.clone())))
    }

    pub fn shared(&self) -> &'a Shared {
        &self.definitions.shared
    }

    pub fn environment(&self) -> &'a Environment<'static> {
        &self.definitions.environment
    }

    pub fn locate(&self, span: &Range<usize>) -> Location {
        self.definitions.file.locate(span.clone())
    }

    pub fn report(&self, fault: Diagnostic) {
        self.errors.borrow_mut().push(fault);
    }

    /// For each value of the axis, itself or its `attribute`. An attribute is empty for the values that lack it.
    pub fn read(&self, axis: &Axis, attribute: Option<&str>) -> Result<Vec<Value>, Diagnostic> {
        self.read_axes.set(self.read_axes.get() | axis.mask);
        let Some(attribute) = attribute else {
            return Ok(axis.values.iter().map(|value| value.value.clone()).collect());
        };
        self.read_attributes.borrow_mut().insert((axis.name.clone(), attribute.into()));
        let described = || axis.values.iter().chain(self.definitions.vocabulary.values(&axis.name));
        if described().all(|value| value.attribute(attribute).is_none()) {
            let known = described().flat_map(|value| &value.attributes).map(|(key, _)| &key.text).sorted().dedup();
            return Err(Diagnostic::unknown(&format!("attribute of `{}`:", axis.name), attribute, known));
        }
        Ok(axis.values.iter().map(|value| value.attribute(attribute).cloned().unwrap_or("".into())).collect())
    }

    /// Refuses a `literal` that the axis, or that attribute of it, never is.
    pub fn check_value(
        &self,
        axis: &Axis,
        attribute: Option<&str>,
        literal: &str,
        owner: Owner,
    ) -> Result<(), Diagnostic> {
        let is_it = |value: &Value| value.as_str().map_or_else(|| value.to_string() == literal, |text| text == literal);
        let values = self.read(axis, attribute)?;
        let of_file = self.definitions.values(&axis.name).filter(|_| owner == Owner::File);
        let of_file = of_file.filter_map(|value| attribute.map_or(Some(&value.value), |name| value.attribute(name)));
        if values.iter().chain(of_file).any(is_it) {
            return Ok(());
        }
        let name = attribute.map_or(axis.name.to_string(), |attribute| format!("{}.{attribute}", axis.name));
        let known = values.iter().map(Value::to_string).filter(|value| !value.is_empty()).unique();
        Err(Diagnostic {
            message: format!("`{name}` has no value `{literal}`"),
            ..Diagnostic::unknown("value", literal, known)
        })
    }

    pub fn unknown_axis(&self, name: &str) -> Diagnostic {
        let shorthands = self.shorthands.keys().chain(self.definitions.tables.shorthands.keys()).map(|key| &key.value);
        Diagnostic::unknown("axis", name, self.grid.axes[1..].iter().map(|axis| &axis.name).chain(shorthands))
    }

    /// The axes that the strings so far depend on.
    pub fn read_axes(&self) -> Mask {
        self.read_axes.get()
    }

    /// Fails if any string was bad, or none reads one of the table's axes.
    pub fn finish(&self) -> Result<()> {
        let mut errors = self.errors.take().or(Error::default())?;
        let is_read =
            |name: &str| self.grid.axis(name).is_some_and(|axis| axis.mask == 0 || axis.mask & self.read_axes() != 0);
        let read = || self.grid.axes.iter().map(|axis| &*axis.name).filter(|name| is_read(name));
        for key in self.grid.keys.iter().filter(|key| !is_read(&key.text)) {
            errors.push(key.unread("key", read()));
        }
        errors.or(())
    }
}
