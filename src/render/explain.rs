//! Turns minijinja's errors into diagnostics with a place and a suggestion.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};

use super::object::all_keys;
use crate::error::{Diagnostic, did_you_mean, nearest};
use crate::source::SourceFile;
use crate::{limits, names};

/// `file` gives a template by its name, or without one the template that was rendered.
pub fn explain<'a>(
    error: &Error,
    file: impl Fn(Option<&str>) -> Option<Arc<SourceFile>>,
    variables: &Value,
    templates: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    // An error in a macro or an include is wrapped in one for each caller.
    let causes = std::iter::successors(Some(error), |&error| std::error::Error::source(error)?.downcast_ref());
    let error = causes.filter(|error| error.name().is_some()).last().unwrap_or(error);
    let (kind, detail) = (error.kind(), error.detail().unwrap_or_default());
    let message = if detail.is_empty() { kind.to_string() } else { format!("{kind}: {detail}") };
    let Some(file) = file(error.name()) else { return Diagnostic::new(message) };
    let place = file.locate(error.range().or(error.line().map(|line| file.line_span(line))).unwrap_or(0..0));

    let diagnostic = match (kind, undefined_path(detail)) {
        (ErrorKind::SyntaxError, _) => Diagnostic::syntax(message, &place),
        (ErrorKind::OutOfFuel, _) => {
            Diagnostic::new(format!("this template takes more than {} steps", limits::TEMPLATE_STEPS))
        }
        (ErrorKind::WriteFailure, _) => {
            Diagnostic::new(format!("this template gives more than {} bytes", limits::OUTPUT_BYTES))
        }
        (ErrorKind::TemplateNotFound, _) => {
            Diagnostic::unknown("template", detail.split(['\'', '"']).nth(1).unwrap_or_default(), templates)
        }
        (_, Some(path)) => Diagnostic::new(detail).help(suggest(path, &file.text, variables)),
        _ => Diagnostic::new(message),
    };
    diagnostic.at(&place)
}

/// The `entry.inputs[0].nmae` that an error says is undefined.
fn undefined_path(detail: &str) -> Option<&str> {
    detail.split_once("` is undefined")?.0.rsplit('`').next()
}

/// A key is compared with the keys of the data, and a variable with the other words of its template.
fn suggest(path: &str, template: &str, variables: &Value) -> String {
    const DEEPEST_KEY: usize = 10;
    let (name, known) = match path.rsplit_once(['.', '[']) {
        Some((_, key)) => (key.trim_matches(['\'', ']']), keys(variables, DEEPEST_KEY)),
        None => (path, names::words(template).map(String::from).chain(keys(variables, 1)).collect()),
    };
    match nearest(name, known.iter().map(String::as_str).filter(|known| *known != name)).first() {
        // One letter is near to any other, and to an index.
        Some(guess) if name.len() > 1 => did_you_mean(guess),
        _ => "docs/templates.md lists the data; `{{ value }}` prints a value, which may be none".into(),
    }
}

/// The keys within `value`, down to `depth`. The first items of a list have the keys of all.
fn keys(value: &Value, depth: usize) -> BTreeSet<String> {
    let with_inner =
        |key: Value| keys(&value.get_item(&key).unwrap_or_default(), depth - 1).into_iter().chain([key.to_string()]);
    match value.kind() {
        _ if depth == 0 => BTreeSet::new(),
        ValueKind::Seq => {
            value.try_iter().into_iter().flatten().take(2).flat_map(|item| keys(&item, depth - 1)).collect()
        }
        ValueKind::Map => all_keys(value).into_iter().flat_map(with_inner).collect(),
        _ => BTreeSet::new(),
    }
}
