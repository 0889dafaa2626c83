//! Reads what spans a table's variants: `axes`, `rows`, `exclude`, `when`, `let`, and the `values` that axes draw on.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Value;

use super::node::{Field, Keys, Node};
use crate::error::Diagnostic;
use crate::model::Text;
use crate::source::Location;

/// One value of an axis, with what comes with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AxisValue {
    pub value: Value,
    pub attributes: Vec<(Text, Value)>,
    pub requires: Vec<Field>,
    pub unsupported: Option<Field>,
}

impl AxisValue {
    pub fn plain(value: Value) -> Self {
        Self { value, ..Self::default() }
    }

    /// Adds the keys that a row has too.
    fn read_conditions(&mut self, keys: &mut Keys) {
        self.requires.extend(keys.fields("requires"));
        self.unsupported = keys.field("unsupported").or(self.unsupported.take());
    }

    fn read(mut self, keys: &mut Keys) -> Self {
        self.read_conditions(keys);
        for (name, node) in keys.rest() {
            self.attributes.retain(|(known, _)| *known != name.text);
            self.attributes.extend(node.scalar().map(|value| (name.text, value)));
        }
        self
    }
}

/// What `[values.<axis>]` says of the values of every axis with that name.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary(Vec<(Text, Arc<[AxisValue]>)>);

impl Vocabulary {
    /// Adds a file's `values`. They hide earlier ones for the same axis. One key may name several axes.
    pub fn read(&mut self, keys: &mut Keys) {
        let mut described = BTreeSet::new();
        for (axes, values) in keys.entries("values") {
            // Otherwise the order of the two would matter.
            for axis in axes.text.split_whitespace().filter(|axis| !described.insert(axis.to_string())) {
                values.report(Diagnostic::new(format!("this file describes `{axis}` twice")).at(&axes.location));
            }
            let read = |(name, node): (Field, Node)| node.table(|keys| AxisValue::plain(name.text.into()).read(keys));
            let values: Arc<[AxisValue]> = values.entries().into_iter().filter_map(read).collect();
            self.0.extend(axes.text.split_whitespace().map(|axis| (axis.into(), values.clone())));
        }
    }

    pub fn values(&self, axis: &str) -> &[AxisValue] {
        self.0.iter().rfind(|(name, _)| **name == *axis).map_or(&[], |(_, values)| values)
    }

    fn value(&self, axis: &str, value: Value) -> AxisValue {
        let name = value.to_string();
        let described = self.values(axis).iter().find(|known| known.value.as_str() == Some(&name));
        AxisValue { value, ..described.cloned().unwrap_or_default() }
    }
}

#[derive(Debug)]
pub struct Axis {
    pub name: Field,
    pub values: Vec<AxisValue>,
    /// The attributes that the vocabulary knows, though perhaps none of these values has them.
    pub attributes: Vec<Text>,
}

impl Axis {
    fn read(name: Field, node: Node, vocabulary: &Vocabulary) -> Self {
        let described = vocabulary.values(&name.text);
        let value = |item: Node| match item.is_table() {
            true => {
                item.table(|keys| Some(vocabulary.value(&name.text, keys.require("name")?.scalar()?).read(keys)))?
            }
            false => item.scalar().map(|value| vocabulary.value(&name.text, value)),
        };
        let values =
            if node.is("*") { described.to_vec() } else { node.items().into_iter().filter_map(value).collect() };
        if node.is_empty_list() || (node.is("*") && described.is_empty()) {
            let help = format!("list them, or describe them in [values.{}] and write \"*\"", name.text);
            node.report(Diagnostic::new(format!("the axis `{}` has no values", name.text)).help(help));
        }
        let attributes = described.iter().flat_map(|value| &value.attributes).map(|(name, _)| name.clone()).collect();
        Self { name, values, attributes }
    }
}

/// Axes that vary together. They replace the table's axes of the same names.
#[derive(Debug, Default)]
pub struct Row {
    pub conditions: AxisValue,
    pub axes: Vec<Axis>,
}

/// Leaves out each variant that has one of the listed values on every listed axis.
#[derive(Debug)]
pub struct Exclusion {
    pub location: Location,
    pub values: Vec<(Field, Vec<(Value, Location)>)>,
}

#[derive(Debug)]
pub struct Axes {
    pub common: Vec<Axis>,
    pub rows: Vec<Row>,
    pub exclusions: Vec<Exclusion>,
    pub when: Option<Field>,
    /// `let`: names for expressions.
    pub shorthands: Vec<(Text, Text)>,
}

impl Axes {
    pub fn read(keys: &mut Keys, vocabulary: &Vocabulary) -> Self {
        let axes = |entries: Vec<(Field, Node)>| -> Vec<Axis> {
            entries.into_iter().map(|(name, node)| Axis::read(name, node, vocabulary)).collect()
        };
        let row = |keys: &mut Keys| {
            let mut conditions = AxisValue::default();
            conditions.read_conditions(keys);
            Row { conditions, axes: axes(keys.rest()) }
        };
        let exclusion = |node: Node| {
            let values =
                |node: Node| node.items().into_iter().filter_map(|it| Some((it.scalar()?, it.location()))).collect();
            let values = node.entries().into_iter().map(|(axis, node)| (axis, values(node))).collect();
            Exclusion { location: node.location(), values }
        };
        let mut rows: Vec<Row> = keys.items("rows").into_iter().filter_map(|node| node.table(row)).collect();
        if rows.is_empty() {
            rows.push(Row::default());
        }
        let exclusions = keys.items("exclude").into_iter().map(exclusion).collect();
        let shorthands =
            keys.entries("let").into_iter().filter_map(|(name, it)| Some((name.text, it.text()?))).collect();
        Self { common: axes(keys.entries("axes")), rows, exclusions, when: keys.field("when"), shorthands }
    }

    /// The number of axes, those of all rows included.
    pub fn count(&self) -> usize {
        let all = self.rows.iter().flat_map(|row| &row.axes).chain(&self.common);
        all.map(|axis| &axis.name.text).collect::<BTreeSet<_>>().len()
    }

    /// The axes that span the variants of `row`.
    pub fn of<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a Axis> {
        let replaced = |axis: &Axis| row.axes.iter().any(|own| own.name.text == axis.name.text);
        row.axes.iter().chain(self.common.iter().filter(move |axis| !replaced(axis)))
    }

    /// The number of variants before exclusions.
    pub fn size(&self) -> usize {
        let product = |row| self.of(row).map(|axis| axis.values.len()).fold(1, usize::saturating_mul);
        self.rows.iter().map(product).fold(0, usize::saturating_add)
    }
}
