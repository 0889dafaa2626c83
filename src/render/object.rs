//! Shows model types to templates without copying them.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Object, ValueKind};

use crate::model::Text;

/// Declares what a template sees of a type. Each value is computed when a template asks for it. A `small` type is not
/// kept in an `Arc`, so the template gets a copy.
macro_rules! object {
    (small $type:ty, $($keys:tt)*) => {
        object!($type, $($keys)*);

        impl $crate::render::object::ToValue for $type {
            fn to_value(&self) -> minijinja::Value {
                minijinja::Value::from_object(<$type>::clone(self))
            }
        }
    };
    ($type:ty, |$it:ident| { $($key:literal: $value:expr,)* }) => {
        impl minijinja::value::Object for $type {
            fn get_value(self: &std::sync::Arc<Self>, key: &minijinja::Value) -> Option<minijinja::Value> {
                self.get_value_by_str(key.as_str()?)
            }

            fn get_value_by_str(self: &std::sync::Arc<Self>, key: &str) -> Option<minijinja::Value> {
                use $crate::render::object::ToValue as _;
                $crate::render::reads::count(1);
                let $it = self;
                match key {
                    $($key => Some($value.to_value()),)*
                    _ => None,
                }
            }

            fn enumerate(self: &std::sync::Arc<Self>) -> minijinja::value::Enumerator {
                minijinja::value::Enumerator::Str(&[$($key),*])
            }

            fn render(self: &std::sync::Arc<Self>, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                $crate::render::object::outline(&minijinja::Value::from_dyn_object(self.clone()), f)
            }
        }
    };
}

pub(crate) use object;

/// Prints an object without the lists and objects in it, which would be gigabytes for `db`.
pub fn outline(object: &Value, f: &mut fmt::Formatter) -> fmt::Result {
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

impl<T: Object + 'static> ToValue for Arc<T> {
    fn to_value(&self) -> Value {
        Value::from_dyn_object(self.clone())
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
