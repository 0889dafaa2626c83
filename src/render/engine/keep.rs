//! Bounds the values that a user's template keeps in variables.
//!
//! minijinja prints, compares and frees values by recursion, and counts none of that as work. A loop that wraps a
//! variable in a list, or a namespace that holds itself, would overflow the stack.

use minijinja::value::{Tuple, ValueKind};
use minijinja::{Error, ErrorKind, State, Value};

use crate::limits;

// The prices, in steps that take about as long as minijinja's. An item that is only looked at costs half a step.
const STEPS_PER_LIST: u64 = 4;
const STEPS_PER_COPY: u64 = 4;
const BYTES_PER_STEP: usize = 64;

/// `value`, once it is paid for by its size, and with plain lists and maps in place of views.
pub fn keep(state: &State, value: &Value, in_namespace: bool) -> Result<Value, Error> {
    let has_views = inspect(state, value, in_namespace, 0)?;
    Ok(if has_views { plain(value) } else { value.clone() })
}

/// minijinja's own types are private, and known only by their names.
fn is_one_of(value: &Value, types: &[&str]) -> bool {
    value.as_object().and_then(|it| it.type_name().rsplit("::").next()).is_some_and(|name| types.contains(&name))
}

/// A slice, a sum of lists or the like. It hides the chain of values that it was made from.
fn is_view(value: &Value) -> bool {
    value.kind() == ValueKind::Iterable || is_one_of(value, &["MergeSeq", "MergeDict", "Prefix"])
}

/// Checks a value that is `depth` deep in another, and tells whether it has views.
fn inspect(state: &State, value: &Value, in_namespace: bool, depth: usize) -> Result<bool, Error> {
    let refuse = |message: String| Err(Error::new(ErrorKind::InvalidOperation, message));
    let Some(object) = value.as_object().filter(|_| !super::is_ours(value)) else {
        return state.consume_fuel((value.as_str().map_or(0, str::len) / BYTES_PER_STEP) as u64).map(|()| false);
    };
    // These two can be changed later, to hold what holds them.
    if is_one_of(value, &["Namespace", "Loop"]) {
        return if in_namespace { refuse("a namespace cannot hold a namespace or `loop`".into()) } else { Ok(false) };
    } else if depth == limits::VALUE_DEPTH {
        return refuse(format!("this value is nested more than {} deep", limits::VALUE_DEPTH));
    }
    state.consume_fuel(STEPS_PER_LIST)?;
    let mut has_views = is_view(value);
    for (index, (key, item)) in object.try_iter_pairs().into_iter().flatten().enumerate() {
        has_views |= inspect(state, &key, in_namespace, depth + 1)? | inspect(state, &item, in_namespace, depth + 1)?;
        state.consume_fuel(if has_views { STEPS_PER_COPY } else { u64::from(index % 2 == 0) })?;
    }
    Ok(has_views)
}

fn plain(value: &Value) -> Value {
    // There is more to these than their items.
    let is_special = is_one_of(value, &["Namespace", "Loop", "GroupTuple", "Macro", "Module", "StaticKeyMap"]);
    let copied = value.as_object().filter(|_| !is_special && !super::is_ours(value));
    match copied.and_then(|object| object.try_iter_pairs()) {
        None => value.clone(),
        Some(pairs) if value.kind() == ValueKind::Map => {
            Value::from_pairs(pairs.map(|(key, item)| (plain(&key), plain(&item))))
        }
        Some(pairs) if value.is_tuple() => Tuple::new(pairs.map(|(_, item)| plain(&item)).collect()).into(),
        Some(pairs) => pairs.map(|(_, item)| plain(&item)).collect(),
    }
}
