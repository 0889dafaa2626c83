//! Makes an unknown key an error in `map(attribute="key")` and its like, where minijinja takes it for an empty value.

use minijinja::{Environment, Error, ErrorKind, Value};

use super::draft::Edit;
use super::tags::{Tag, expects_undefined};

const CHECK: &str = "_nvgen_with_key";

pub fn add_to(environment: &mut Environment) {
    environment.add_filter(CHECK, with_key);
}

/// Puts [`with_key`] before each filter of `tag` that is given a key.
pub fn edits(tag: &Tag) -> impl Iterator<Item = Edit> {
    (0..tag.tokens.len()).filter_map(|at| {
        let [bar, filter, open, rest @ ..] = &tag.tokens[at..] else { return None };
        if (bar.text, open.text) != ("|", "(") {
            return None;
        }
        let inside = rest.iter().take_while(|it| it.depth > open.depth);
        let arguments: Vec<_> = inside.filter(|it| it.depth == open.depth + 1).collect();
        if arguments.iter().any(|it| expects_undefined(it.unquoted())) {
            return None;
        }
        let is_first_a_key = matches!(filter.text, "selectattr" | "rejectattr" | "groupby" | "sum");
        let key = arguments.split(|it| it.text == ",").enumerate().find_map(|(index, argument)| match argument {
            [name, _, key] if name.text == "attribute" => Some(key),
            [key] if index == 0 && is_first_a_key => Some(key),
            _ => None,
        });
        let key = key.filter(|it| it.literal().is_some_and(|text| !text.contains('\n')))?;
        Some(Edit { span: bar.start..bar.start, text: format!("|{CHECK}({})", key.text), blame: key.span() })
    })
}

/// `items`, if they have the keys on `paths`, like `signature.pure, name`. Only nvgen's own objects are held to
/// that, and since they all have the keys of their kind, the first speaks for all.
fn with_key(items: &Value, paths: &str) -> Result<Value, Error> {
    let first = items.try_iter().ok().and_then(|mut items| items.next()).unwrap_or_default();
    for path in paths.split(',') {
        let mut value = first.clone();
        for key in path.trim().split('.') {
            let is_ours = super::is_ours(&value);
            value = value.get_attr(key).unwrap_or_default();
            if is_ours && value.is_undefined() {
                return Err(Error::new(ErrorKind::UndefinedError, format!("`item.{key}` is undefined")));
            }
        }
    }
    Ok(items.clone())
}
