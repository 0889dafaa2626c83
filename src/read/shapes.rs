//! The shapes of value that the format is built from. serde's `untagged` would lose the places within them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::model::Text;

/// A value with its place in the file. Comparisons ignore the place.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Spanned<T>")]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(transparent, !from, inline))]
pub struct Placed<T> {
    pub value: T,
    #[serde(skip)]
    pub span: Range<usize>,
}

impl<T> From<Spanned<T>> for Placed<T> {
    fn from(spanned: Spanned<T>) -> Self {
        Self { span: spanned.span(), value: spanned.into_inner() }
    }
}

impl<T> Deref for Placed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Hash> Hash for Placed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl<T: Ord> Ord for Placed<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value.cmp(&other.value)
    }
}

impl<T: Ord> PartialOrd for Placed<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Ord> PartialEq for Placed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Ord> Eq for Placed<T> {}

#[derive(Clone, Debug, Hash, Deserialize)]
#[serde(untagged, expecting = "expected a string, an integer or a boolean")]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub enum Scalar {
    Text(Text),
    Integer(i64),
    Boolean(bool),
}

impl Scalar {
    pub fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The value that expressions see.
    pub fn to_value(&self) -> minijinja::Value {
        match self {
            Self::Text(text) => text.clone().into(),
            Self::Integer(number) => (*number).into(),
            Self::Boolean(truth) => (*truth).into(),
        }
    }
}

/// A plain value, or a table.
#[derive(Clone, Debug, Hash)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(untagged, inline))]
pub enum Or<Plain, Table> {
    Plain(Plain),
    Table(Table),
}

impl<Table: Clone> Placed<Or<Text, Table>> {
    /// The table, or the one that `expand` makes of the string which is short for it.
    pub fn table(&self, expand: impl FnOnce(Placed<Text>) -> Table) -> Cow<'_, Table> {
        match &self.value {
            Or::Plain(text) => Cow::Owned(expand(Placed { value: text.clone(), span: self.span.clone() })),
            Or::Table(table) => Cow::Borrowed(table),
        }
    }
}

/// A list, for which a single item may stand alone.
#[derive(Clone, Debug, Hash)]
pub struct Many<T>(pub Vec<Placed<T>>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Many<T> {
    type Target = [Placed<T>];

    fn deref(&self) -> &[Placed<T>] {
        &self.0
    }
}

#[cfg(feature = "cli")]
impl<T: schemars::JsonSchema> schemars::JsonSchema for Many<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Many_{}", T::schema_id()).into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Or::<T, Vec<T>>::json_schema(generator)
    }
}

impl<'de, Plain: Deserialize<'de>, Table: Deserialize<'de>> Deserialize<'de> for Or<Plain, Table> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Shape::<Plain, Table, Plain>::deserialize(deserializer)? {
            Shape::Plain(plain) | Shape::List(plain) => Self::Plain(plain),
            Shape::Table(table) => Self::Table(table),
        })
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Placed { value, span } = Placed::<Shape<T, T, Vec<Placed<T>>>>::deserialize(deserializer)?;
        Ok(Self(match value {
            Shape::Plain(value) | Shape::Table(value) => vec![Placed { value, span }],
            Shape::List(items) => items,
        }))
    }
}

/// Reads a value as one of three types, by what TOML says that it is.
enum Shape<Plain, Table, List> {
    Plain(Plain),
    Table(Table),
    List(List),
}

impl<'de, P: Deserialize<'de>, T: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for Shape<P, T, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PhantomVisitor(PhantomData))
    }
}

struct PhantomVisitor<T>(PhantomData<T>);

impl<'de, P: Deserialize<'de>, T: Deserialize<'de>, L: Deserialize<'de>> Visitor<'de>
    for PhantomVisitor<Shape<P, T, L>>
{
    type Value = Shape<P, T, L>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string, an integer, a boolean, a list or a table")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        P::deserialize(text.into_deserializer()).map(Shape::Plain)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Self::Value, E> {
        P::deserialize(number.into_deserializer()).map(Shape::Plain)
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Self::Value, E> {
        P::deserialize(truth.into_deserializer()).map(Shape::Plain)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries)).map(Shape::Table)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        L::deserialize(SeqAccessDeserializer::new(items)).map(Shape::List)
    }
}
