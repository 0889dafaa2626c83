//! Keeps what an object has computed.

use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::Value;
use minijinja::value::{Enumerator, Object};

use super::object::outline;

/// Computes each value of an object once. A list of the whole database counts as one step of a template, so building
/// it anew in a loop would get around the limit on work.
#[derive(Debug)]
pub struct Remembered {
    object: Value,
    values: Vec<(Value, OnceLock<Option<Value>>)>,
}

impl Remembered {
    pub fn of(object: Value) -> Value {
        let values = object.try_iter().into_iter().flatten().map(|key| (key, OnceLock::new())).collect();
        Value::from_object(Self { object, values })
    }
}

impl Object for Remembered {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (_, value) = self.values.iter().find(|(known, _)| known.as_str() == key.as_str())?;
        value.get_or_init(|| self.object.get_item(key).ok()).clone()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.values.iter().map(|(key, _)| key.clone()).collect())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter) -> fmt::Result {
        outline(&Value::from_dyn_object(self.clone()), f)
    }
}
