//! Puts a call of [`keep`] after each `set` that can build a value, because minijinja has no hook for assignments.

use minijinja::value::ValueOrKwargs;
use minijinja::{Environment, State, Value, functions};

use super::append::append;
use super::draft::Edit;
use super::keep::keep;
use super::tags::{Tag, Token, statement};

const KEEP: &str = "_nvgen_keep";
const APPEND: &str = "_nvgen_append";
const LIST: &str = "_nvgen_list";
const MORE: &str = "_nvgen_more";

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

/// The edits for the tag at `index`. They add tags of their own, so that the user's code is parsed as it stands.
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
