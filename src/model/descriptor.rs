//! Descriptors: operands that are made of bit fields.

use std::fmt;
use std::sync::Arc;

use super::Text;
use crate::Location;

/// A word of bit fields, for which C++ and Rust get a builder.
#[derive(Debug)]
#[non_exhaustive]
pub struct Descriptor {
    /// `wgmma_descriptor`.
    pub name: Text,
    /// The name of its family.
    pub family: Text,
    /// Which operands it is for.
    pub doc: Text,
    /// Its width: 32 or 64.
    pub bits: u32,
    /// The bits that are always set.
    pub fixed: u64,
    /// The fields that a user sets, the lowest first.
    pub fields: Vec<Arc<Field>>,
    /// The table that defines it.
    pub location: Location,
}

/// Some adjacent bits of a descriptor.
#[derive(Debug)]
#[non_exhaustive]
pub struct Field {
    /// The name of the method that sets it.
    pub name: Text,
    /// A sentence that describes it.
    pub doc: Text,
    /// Its lowest bit.
    pub shift: u32,
    /// The number of its bits.
    pub width: u32,
    /// The field holds its value divided by this.
    pub unit: u32,
    /// Whether a value may have more bits than it keeps, as an address may.
    pub truncates: bool,
    /// The type of its method's argument.
    pub kind: FieldKind,
}

/// The type of the argument of a field's method.
#[derive(Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FieldKind {
    /// A boolean.
    Flag,
    /// An unsigned integer.
    Number,
    /// An address in shared memory, of which the field keeps the low bits.
    Address,
    /// One of some named values.
    Enum(Arc<Enum>),
}

/// Names for the values of a field.
#[derive(Debug)]
#[non_exhaustive]
pub struct Enum {
    /// `wgmma_swizzle`.
    pub name: Text,
    /// A sentence that says what its values choose.
    pub doc: Text,
    /// Each name with its number, sorted by name. Several may have one number.
    pub values: Vec<(Text, u32)>,
    /// Where it is defined.
    pub location: Location,
}

impl Field {
    /// Its named values, if it has some.
    pub fn as_enum(&self) -> Option<&Arc<Enum>> {
        if let FieldKind::Enum(named) = &self.kind { Some(named) } else { None }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, shift, width, unit, kind, .. } = self;
        write!(f, "{name}: {} in bits {shift}..={}", <&str>::from(kind), shift + width - 1)?;
        if *unit > 1 {
            write!(f, ", divided by {unit}")?;
        }
        let mut values = self.as_enum().into_iter().flat_map(|named| &named.values);
        values.try_for_each(|(name, number)| write!(f, ", {name} = {number}"))
    }
}
