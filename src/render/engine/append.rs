//! `list = list + more` in the time that `more` takes. minijinja's own sum takes time by the length of `list`, and
//! counts little of it as work.

use std::sync::{Arc, Mutex, MutexGuard};

use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use minijinja::{Error, State, Value};

/// The first `length` of some shared items. A longer list may have added others behind them.
#[derive(Debug)]
pub struct Prefix {
    items: Arc<Mutex<Vec<Value>>>,
    length: usize,
}

impl Prefix {
    fn items(&self) -> MutexGuard<'_, Vec<Value>> {
        self.items.lock().expect("nothing panics while it holds the lock")
    }
}

impl Object for Prefix {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.items()[..self.length].get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.length)
    }
}

/// The sum of two lists, or none for other values.
pub fn append(state: &State, list: &Value, more: &Value) -> Result<Option<Value>, Error> {
    if [list, more].iter().any(|it| it.kind() != ValueKind::Seq || it.is_tuple()) {
        return Ok(None);
    }
    let copy = |from: &Value| -> Result<Vec<Value>, Error> {
        from.try_iter()?.map(|item| state.consume_fuel(1).map(|()| item)).collect()
    };
    let items = match list.downcast_object_ref::<Prefix>().filter(|it| it.length == it.items().len()) {
        Some(longest) => longest.items.clone(),
        None => Arc::new(Mutex::new(copy(list)?)),
    };
    let (more, mut sum) = (copy(more)?, Prefix { items, length: list.len().unwrap_or_default() });
    sum.length += more.len();
    sum.items().extend(more);
    Ok(Some(Value::from_object(sum)))
}
