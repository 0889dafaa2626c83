//! Reads axes, and gives each value its attributes and requirements from `[values.<axis>]` or from its own table.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;

use super::document::Reader;
use super::format::{Description, Map, Values};
use super::shapes::{Many, Or, Placed, Scalar};
use crate::error::{Diagnostic, did_you_mean, nearest};
use crate::limits;
use crate::model::Text;
use crate::source::{Location, SourceFile};

/// The keys of a row or a value that are no axis or attribute.
const REQUIRES: &str = "requires";
const UNSUPPORTED: &str = "unsupported";

/// A string from a definition file.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub text: Text,
    pub location: Location,
}

impl Field {
    pub fn new(file: &Arc<SourceFile>, placed: &Placed<Text>) -> Self {
        Self { text: placed.value.clone(), location: file.locate(placed.span.clone()) }
    }

    /// The error for a key that nothing reads. It may be a misspelling of a fixed key, or of one in `read`.
    pub fn unread<'a>(&self, what: &str, read: impl Iterator<Item = &'a str>) -> Diagnostic {
        let guess = nearest(&self.text, read.chain([REQUIRES, UNSUPPORTED])).first().map(|guess| did_you_mean(guess));
        let unread = Diagnostic::new(format!("nothing reads the {what} `{}`", self.text));
        unread.help(guess.unwrap_or("use it or delete it".into())).at(&self.location)
    }
}

/// One value of an axis, with its attributes and requirements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AxisValue {
    pub value: Value,
    pub attributes: Vec<(Field, Value)>,
    pub requires: Vec<Field>,
    pub unsupported: Option<Field>,
}

impl AxisValue {
    pub fn plain(value: impl Into<Value>) -> Self {
        Self { value: value.into(), ..Self::default() }
    }

    pub fn attribute(&self, name: &str) -> Option<&Value> {
        self.attributes.iter().find(|(key, _)| *key.text == *name).map(|(_, value)| value)
    }
}

/// The descriptions in `[values.<axis>]`, which apply to every axis with that name.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary(Vec<(Text, Arc<[AxisValue]>)>);

impl Vocabulary {
    pub fn values(&self, axis: &str) -> &[AxisValue] {
        self.0.iter().rfind(|(name, _)| **name == *axis).map_or(&[], |(_, values)| values)
    }

    /// The value with its description, if it has one.
    pub fn describe(&self, axis: &str, value: Value) -> AxisValue {
        let name = value.to_string();
        let described = self.values(axis).iter().find(|known| known.value.as_str() == Some(&name));
        AxisValue { value, ..described.cloned().unwrap_or_default() }
    }
}

#[derive(Debug)]
pub struct Axis {
    pub name: Field,
    pub values: Vec<AxisValue>,
}

/// Axes that vary together. They replace the table's axes of the same names.
#[derive(Debug, Default)]
pub struct Row {
    /// The row's own `requires` and `unsupported`.
    pub conditions: AxisValue,
    pub axes: Vec<Axis>,
}

impl Reader<'_> {
    /// Adds a file's `values`, which hide earlier ones for the same axis. One key may name several axes.
    pub fn extend(&mut self, vocabulary: &mut Vocabulary, values: &Map<Map<Description>>) {
        let mut described = BTreeSet::new();
        for (axes, values) in values {
            // With two descriptions of one axis, their order in the file would matter.
            for axis in axes.split_whitespace().filter(|axis| !described.insert(*axis)) {
                self.report(Diagnostic::new(format!("this file describes `{axis}` twice")), &axes.span);
            }
            let values =
                values.iter().map(|(name, keys)| self.describe(AxisValue::plain(name.value.clone()), keys.iter()));
            let values: Arc<[AxisValue]> = values.collect();
            vocabulary.0.extend(axes.split_whitespace().map(|axis| (axis.into(), values.clone())));
        }
    }

    pub fn axes<'k>(
        &mut self,
        axes: impl IntoIterator<Item = (&'k Placed<Text>, &'k Values)>,
        vocabulary: &Vocabulary,
    ) -> Vec<Axis> {
        axes.into_iter().filter_map(|(name, values)| self.axis(name, values, vocabulary)).collect()
    }

    pub fn row(&mut self, keys: &Map<Values>, vocabulary: &Vocabulary) -> Row {
        let mut conditions = AxisValue::default();
        let (fixed, axes): (Vec<_>, _) =
            keys.iter().partition(|(key, _)| [REQUIRES, UNSUPPORTED].contains(&&*key.value));
        for (key, items) in fixed {
            for Placed { value, span } in items.iter() {
                self.add_condition(
                    &mut conditions,
                    key,
                    if let Or::Plain(plain) = value { plain.text() } else { None },
                    span,
                );
            }
        }
        Row { conditions, axes: self.axes(axes, vocabulary) }
    }

    fn axis(&mut self, name: &Placed<Text>, items: &Values, vocabulary: &Vocabulary) -> Option<Axis> {
        if name.is_empty() {
            self.report(Diagnostic::new("an axis needs a name"), &name.span);
            return None;
        }
        let mut values = Vec::new();
        for Placed { value, span } in items.iter() {
            match value {
                Or::Plain(Scalar::Text(all)) if &**all == "*" => values.extend_from_slice(vocabulary.values(name)),
                Or::Plain(plain) => values.push(vocabulary.describe(name, plain.to_value())),
                Or::Table(keys) => match keys.iter().find(|(key, _)| &*key.value == "name") {
                    Some((key, plain)) => {
                        let described = vocabulary.describe(name, self.single(key, plain)?);
                        values.push(self.describe(described, keys.iter().filter(|(other, _)| *other != key)));
                    }
                    None => {
                        values.extend(self.range(keys, span)?.map(|number| vocabulary.describe(name, number.into())))
                    }
                },
            }
        }
        if values.is_empty() {
            let help = format!("list them, or describe them in [values.{}] and write \"*\"", name.value);
            self.report(Diagnostic::new(format!("the axis `{}` has no values", name.value)).help(help), &name.span);
        }
        Some(Axis { name: Field::new(self.file, name), values })
    }

    /// `{ from = 8, to = 256, step = 8 }`.
    fn range(&mut self, keys: &Description, span: &Range<usize>) -> Option<impl Iterator<Item = i64> + use<>> {
        let number = |wanted: &str| match &keys.iter().find(|(key, _)| *key.value == *wanted)?.1[..] {
            [Placed { value: Scalar::Integer(number), .. }] => Some(*number),
            _ => None,
        };
        let step = if keys.len() == 2 { Some(1) } else { number("step").filter(|&step| step > 0 && keys.len() == 3) };
        let problem = match (number("from"), number("to"), step) {
            (Some(from), Some(to), Some(step)) if to.saturating_sub(from) / step < limits::LIST_ITEMS as i64 => {
                return Some((from..=to).step_by(step as usize));
            }
            (Some(_), Some(_), Some(_)) => format!("this has more than {} items", limits::LIST_ITEMS),
            _ => "a value needs a `name`, and a range the numbers `from`, `to` and perhaps `step`".into(),
        };
        self.report(Diagnostic::new(problem), span);
        None
    }

    fn describe<'k>(
        &mut self,
        mut value: AxisValue,
        keys: impl Iterator<Item = (&'k Placed<Text>, &'k Many<Scalar>)>,
    ) -> AxisValue {
        for (key, items) in keys {
            if [REQUIRES, UNSUPPORTED].contains(&&*key.value) {
                items.iter().for_each(|item| self.add_condition(&mut value, key, item.text(), &item.span));
            } else if let Some(attribute) = self.single(key, items) {
                value.attributes.retain(|(known, _)| known.text != key.value);
                value.attributes.push((Field::new(self.file, key), attribute));
            }
        }
        value
    }

    fn add_condition(&mut self, value: &mut AxisValue, key: &str, text: Option<&Text>, span: &Range<usize>) {
        match text.map(|text| Field { text: text.clone(), location: self.file.locate(span.clone()) }) {
            Some(field) if key == REQUIRES => value.requires.push(field),
            Some(field) => value.unsupported = Some(field),
            None => self.report(Diagnostic::new(format!("`{key}` takes a string")), span),
        }
    }

    fn single(&mut self, key: &Placed<Text>, items: &Many<Scalar>) -> Option<Value> {
        if items.len() != 1 {
            self.report(Diagnostic::new("this takes one string, integer or boolean"), &key.span);
        }
        items.first().map(|item| item.to_value())
    }
}
