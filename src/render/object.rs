//! Shows model types to templates without copying them.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use minijinja::Value;
use minijinja::value::{Enumerator, Object, Serde, ValueKind};
use rustc_hash::FxHashMap;

use crate::model::{
    Access, Action, Atomic, Cast, Direction, Effect, InlineAssembly, Ordering, Origin, Reach, Register, Rule, Scope,
    Text, Update,
};

/// The keys that a template sees on a type.
pub trait Keys: Send + Sync + 'static {
    fn keys(&self) -> &'static [Key];
    fn get(&self, key: &str) -> Option<Value>;
}

pub struct Key {
    pub name: &'static str,
    /// Whether its value repeats or rearranges other data. `tojson` and loops leave such a key out, since entries share
    /// their parts, and all of `db` would otherwise take gigabytes.
    pub is_derived: bool,
}

/// Implements [`Keys`]. Each value is computed when a template asks for it, and a key may be marked `#[derived]`.
/// A `small` type is not kept in an `Arc`, so the template gets a copy.
macro_rules! object {
    (@is_derived) => { false };
    (@is_derived derived) => { true };
    (small $type:ty, $($keys:tt)*) => {
        object!($type, $($keys)*);

        impl $crate::render::object::ToValue for $type {
            fn to_value(&self) -> minijinja::Value {
                std::sync::Arc::new(<$type>::clone(self)).to_value()
            }
        }
    };
    ($type:ty, |$this:ident| { $($(#[$mark:ident])? $key:literal: $value:expr,)* }) => {
        impl $crate::render::object::Keys for $type {
            fn keys(&self) -> &'static [$crate::render::object::Key] {
                &[$($crate::render::object::Key { name: $key, is_derived: object!(@is_derived $($mark)?) }),*]
            }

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
struct View {
    object: Arc<dyn Keys>,
    /// The value of each key, or nothing unless the view is [`cached`].
    cache: Box<[OnceLock<Option<Value>>]>,
}

/// A view that computes each value once, because templates ask for lists of the whole database in loops.
pub fn cached(object: Arc<impl Keys>) -> Value {
    Value::from_object(View { cache: object.keys().iter().map(|_| OnceLock::new()).collect(), object })
}

/// The keys of a map, the derived ones included.
pub fn all_keys(map: &Value) -> Vec<Value> {
    match map.downcast_object_ref::<View>() {
        Some(view) => view.object.keys().iter().map(|key| key.name.into()).collect(),
        None => map.try_iter().into_iter().flatten().collect(),
    }
}

impl Object for View {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        if self.cache.is_empty() {
            return self.object.get(name);
        }
        let index = self.object.keys().iter().position(|key| key.name == name)?;
        self.cache[index].get_or_init(|| self.object.get(name)).clone()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.object.keys().iter().filter(|key| !key.is_derived).map(|key| key.name.into()).collect())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Prints all keys, but not the lists and objects that they hold.
impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut entries = f.debug_map();
        for Key { name, .. } in self.object.keys() {
            let (key, value) = (Value::from(*name), self.object.get(name).unwrap_or_default());
            match value.kind() {
                ValueKind::Map => entries.entry(&key, &format_args!("{{...}}")),
                ValueKind::Seq if value.is_true() => entries.entry(&key, &format_args!("[...]")),
                _ => entries.entry(&key, &value),
            };
        }
        entries.finish()
    }
}

pub trait ToValue {
    fn to_value(&self) -> Value;
}

/// Implements [`ToValue`] for some types by one conversion.
macro_rules! to_value {
    ($($type:ty),* => $convert:expr) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                Value::from($convert(self))
            }
        }
    )*};
}

to_value!(Value, Text, bool, u16, u32, i64, usize => Clone::clone);
to_value!(str, String => AsRef::<str>::as_ref);
to_value!(Action, Cast, Direction, Effect, Ordering, Origin, Reach, Register, Rule, Scope, Update => <&str>::from);
// Templates see these as the JSON has them.
to_value!(Access, Atomic, InlineAssembly => Serde);

impl<T: Keys> ToValue for Arc<T> {
    fn to_value(&self) -> Value {
        Value::from_object(View { object: self.clone(), cache: Box::default() })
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
