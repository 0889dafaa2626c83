//! Shows model types to templates without copying them.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ValueKind};
use rustc_hash::FxHashMap;

use crate::model::{Action, Cast, Direction, Effect, Ordering, Origin, Reach, Register, Rule, Scope, Text, Update};

/// What a template sees of a type.
pub trait Keys: Send + Sync + 'static {
    const NAMES: &[&str];
    fn get(&self, key: &str) -> Option<Value>;
}

/// Implements [`Keys`]. Each value is computed when a template asks for it. A `small` type is not kept in an `Arc`, so
/// the template gets a copy.
macro_rules! object {
    (small $type:ty, $($keys:tt)*) => {
        object!($type, $($keys)*);

        impl $crate::render::object::ToValue for $type {
            fn to_value(&self) -> minijinja::Value {
                std::sync::Arc::new(<$type>::clone(self)).to_value()
            }
        }
    };
    ($type:ty, |$this:ident| { $($key:literal: $value:expr,)* }) => {
        impl $crate::render::object::Keys for $type {
            const NAMES: &[&str] = &[$($key),*];

            fn get(&self, key: &str) -> Option<minijinja::Value> {
                use $crate::render::object::ToValue as _;
                let $this = self;
                match key {
                    $($key => Some($value.to_value()),)*
                    _ => None,
                }
            }
        }
    };
}

pub(crate) use object;

/// Keeps minijinja's trait off the model's public types.
struct View<T>(Arc<T>);

impl<T: Keys> Object for View<T> {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.get(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.0.get(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(T::NAMES)
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl<T: Keys> fmt::Debug for View<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        outline(&self.0.to_value(), f)
    }
}

/// Prints an object without the lists and objects in it, which would be gigabytes for `db`.
fn outline(object: &Value, f: &mut fmt::Formatter) -> fmt::Result {
    let mut entries = f.debug_map();
    for key in object.try_iter().into_iter().flatten() {
        let value = object.get_item(&key).unwrap_or_default();
        match value.kind() {
            ValueKind::Map => entries.entry(&key, &format_args!("{{...}}")),
            ValueKind::Seq if value.is_true() => entries.entry(&key, &format_args!("[...]")),
            _ => entries.entry(&key, &value),
        };
    }
    entries.finish()
}

pub trait ToValue {
    fn to_value(&self) -> Value;
}

macro_rules! by_conversion {
    ($($type:ty),*) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                Value::from(<$type>::clone(self))
            }
        }
    )*};
}

by_conversion!(Value, Text, bool, u16, u32, i64, usize);

macro_rules! by_keyword {
    ($($type:ty),*) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                Value::from(<&str>::from(self))
            }
        }
    )*};
}

by_keyword!(Action, Cast, Direction, Effect, Ordering, Origin, Reach, Register, Rule, Scope, Update);

impl ToValue for str {
    fn to_value(&self) -> Value {
        Value::from(self)
    }
}

impl ToValue for String {
    fn to_value(&self) -> Value {
        Value::from(self)
    }
}

impl<T: Keys> ToValue for Arc<T> {
    fn to_value(&self) -> Value {
        Value::from_object(View(self.clone()))
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::from(()), T::to_value)
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        list(self)
    }
}

pub fn list(items: impl IntoIterator<Item = impl ToValue>) -> Value {
    items.into_iter().map(|item| item.to_value()).collect()
}

/// One item for each key, in the order of the keys.
pub fn distinct<T, K: Ord + Hash>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> impl Iterator<Item = T> {
    let mut by_key = FxHashMap::default();
    for item in items {
        by_key.entry(key(&item)).or_insert(item);
    }
    BTreeMap::from_iter(by_key).into_values()
}
