//! Descriptors, as templates and the JSON both have them.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Serde;
use serde::Serialize;

use super::object::ToValue;
use crate::{model, names};

/// An operand that is made of bit fields.
#[derive(Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Descriptor<'a> {
    /// The name of its builder in C++.
    name: &'a str,
    /// The name of its builder in Rust.
    rust: String,
    family: &'a str,
    doc: &'a str,
    bits: u32,
    /// The bits that are always set, in hexadecimal.
    fixed: String,
    /// The other bits, the lowest first.
    fields: Vec<Field<'a>>,
}

/// Some adjacent bits of a descriptor.
#[derive(Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
struct Field<'a> {
    name: &'a str,
    doc: &'a str,
    /// Its lowest bit.
    shift: u32,
    width: u32,
    /// The field holds its value divided by this.
    unit: u32,
    /// Whether a value may have more bits than the field keeps, as an address may.
    truncates: bool,
    /// `flag`, `number`, `address` or `enum`.
    kind: &'a str,
    r#enum: Option<Enum<'a>>,
}

/// Names for the values of a field.
#[derive(Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
struct Enum<'a> {
    name: &'a str,
    rust: String,
    doc: &'a str,
    members: Vec<EnumMember<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
struct EnumMember<'a> {
    name: &'a str,
    rust: String,
    number: u32,
}

impl<'a> Descriptor<'a> {
    pub fn new(descriptor: &'a model::Descriptor) -> Self {
        let model::Descriptor { name, family, doc, bits, fixed, fields, .. } = descriptor;
        let (rust, fields) = (names::of_rust_type(name), fields.iter().map(|field| Field::new(field)).collect());
        Self { name, rust, family, doc, bits: *bits, fixed: format!("{fixed:#x}"), fields }
    }
}

impl<'a> Field<'a> {
    fn new(field: &'a model::Field) -> Self {
        let &model::Field { ref name, ref doc, shift, width, unit, truncates, ref kind, .. } = field;
        Self {
            name,
            doc,
            shift,
            width,
            unit,
            truncates,
            kind: kind.into(),
            r#enum: field.as_enum().map(|named| Enum::new(named)),
        }
    }
}

impl<'a> Enum<'a> {
    fn new(model::Enum { name, doc, values, .. }: &'a model::Enum) -> Self {
        let members =
            values.iter().map(|(name, number)| EnumMember { name, rust: names::of_rust_type(name), number: *number });
        Self { name, rust: names::of_rust_type(name), doc, members: members.collect() }
    }
}

impl ToValue for Arc<model::Descriptor> {
    fn to_value(&self) -> Value {
        Serde(Descriptor::new(self)).into()
    }
}

impl ToValue for Arc<model::Enum> {
    fn to_value(&self) -> Value {
        Serde(Enum::new(self)).into()
    }
}
