//! Keeps what an object has computed.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::Value;
use minijinja::value::{Enumerator, Object};

/// Computes each value of an object once, because templates ask for lists of the whole database in loops.
pub struct Cached {
    object: Value,
    values: Vec<(Value, OnceLock<Option<Value>>)>,
}

impl Cached {
    pub fn of(object: Value) -> Value {
        let values = object.try_iter().into_iter().flatten().map(|key| (key, OnceLock::new())).collect();
        Value::from_object(Self { object, values })
    }
}

impl fmt::Debug for Cached {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.object, f)
    }
}

impl Object for Cached {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (_, value) = self.values.iter().find(|(known, _)| known.as_str() == key.as_str())?;
        value.get_or_init(|| self.object.get_item(key).ok()).clone()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.values.iter().map(|(key, _)| key.clone()).collect())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
