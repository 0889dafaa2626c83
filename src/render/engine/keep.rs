//! Bounds the values that a user's template keeps in variables.
//!
//! minijinja prints, compares and frees values by recursion, and counts none of that as work. A loop that wraps a
//! variable in a list, or a namespace that holds itself, would overflow the stack. There is no hook for assignments,
//! so each `set` that can build a value gets a call of [`keep`].

use minijinja::value::{Tuple, ValueKind, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value, functions};

use super::append::append;
use super::draft::Edit;
use super::tags::{Tag, Token, statement};
use crate::limits;

const KEEP: &str = "_nvgen_keep";
const APPEND: &str = "_nvgen_append";
const LIST: &str = "_nvgen_list";
const MORE: &str = "_nvgen_more";

// The prices, in steps that take about as long as minijinja's. An item that is only looked at costs half a step.
const STEPS_PER_LIST: u64 = 4;
const STEPS_PER_COPY: u64 = 4;
const BYTES_PER_STEP: usize = 64;

pub fn add_to(environment: &mut Environment) {
    // In a list, because minijinja would count the length of the result as work once more.
    environment.add_function(KEEP, |state: &State, value: &Value, in_namespace: bool| {
        keep(state, value, in_namespace).map(|kept| vec![kept])
    });
    environment.add_function(APPEND, append);
    environment.add_function("namespace", |state: &State, defaults: Option<ValueOrKwargs>| {
        let kept = defaults.map(|it| keep(state, &it.into_value(), true)).transpose()?;
        functions::namespace(kept.map(ValueOrKwargs::from))
    });
}

/// The calls of [`keep`] for the tag at `index`.
pub fn edits(tags: &[Tag], index: usize) -> Vec<Edit> {
    let tag = &tags[index];
    let Some((target, value)) = tag.assignment() else { return Vec::new() };
    let edit = |span, text| Edit { span, text, blame: tag.span.clone() };
    let in_namespace = target.iter().any(|it| it.text == ".");
    let builds = |token: &Token| token.opens() || matches!(token.text, "," | "|" | "+" | "*");
    let kept = |name: &str| format!("{KEEP}(({name}), {in_namespace})[0]");
    let name = target.iter().map(|it| it.text).collect::<Vec<_>>().join(" ");
    let end = statement(tags, index).last().unwrap_or(tag).code_end;
    let then = |name: &str, value: String| edit(end..end, format!(" %}}{{% set {name} = {value} "));
    if let Some(plus) = value.and_then(|value| sign_of_appending(target, value)) {
        // Only the new items are looked at, or gathering a list would take time by the square of its length.
        let operands = edit(plus.span(), format!(" %}}{{% set {LIST}, {MORE} = {name}, "));
        let sum = format!("{APPEND}({LIST}, {MORE}) or {LIST} + {MORE}");
        vec![operands, then(MORE, kept(MORE)), then(&name, sum)]
    } else if in_namespace || tag.tokens.iter().any(builds) {
        vec![then(&name, kept(&name))]
    } else {
        Vec::new()
    }
}

/// The `+` of `target = target + more`, where `more` is one operand.
fn sign_of_appending<'t, 'a>(target: &[Token], value: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
    let (first, [plus, more @ ..]) = value.split_at_checked(target.len())? else { return None };
    let is_target = first.iter().map(|it| it.text).eq(target.iter().map(|it| it.text));
    let is_one_name = target.len() % 2 == 1 && target.iter().all(|it| it.is_word() || it.text == ".");
    let outer: Vec<_> = more.iter().filter(|it| it.depth == 0).collect();
    let joins = |token: &Token| matches!(token.text, "." | "|");
    let continues = |pair: &[&Token]| joins(pair[0]) || joins(pair[1]) || pair[1].opens() || pair[1].closes();
    let starts = outer.first().is_some_and(|it| it.opens() || (it.is_word() && it.text != "not"));
    (is_target && is_one_name && plus.text == "+" && starts && outer.windows(2).all(continues)).then_some(plus)
}

/// `value`, once it is paid for by its size, and with plain lists and maps in place of views.
fn keep(state: &State, value: &Value, in_namespace: bool) -> Result<Value, Error> {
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
