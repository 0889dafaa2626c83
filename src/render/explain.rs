//! Turns minijinja's errors into diagnostics with a place and a suggestion.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};

use crate::error::{Diagnostic, nearest};
use crate::limits;
use crate::model::Text;
use crate::source::SourceFile;

/// How many items of each list are searched for keys, and how deep.
const SAMPLE: usize = 2;
const DEPTH: usize = 12;

/// Points to the innermost place that `error` names. `variables` are those that `template` was given.
pub fn explain(
    error: &Error,
    template: &str,
    files: &BTreeMap<Text, Arc<SourceFile>>,
    variables: &Value,
) -> Diagnostic {
    let error = causes(error).filter(|error| error.name().is_some()).last().unwrap_or(error);
    let file = files.get(error.name().unwrap_or(template));
    let diagnostic = match (error.kind(), error.detail()) {
        (ErrorKind::OutOfFuel, _) => Diagnostic::new("this template takes more steps than the limit").help(format!(
            "a file may take {} steps, and {} more for each entry",
            limits::TEMPLATE_STEPS,
            limits::TEMPLATE_STEPS_PER_ENTRY
        )),
        (ErrorKind::WriteFailure, _) => {
            Diagnostic::new(format!("this template gives more than {} bytes", limits::OUTPUT_BYTES))
        }
        (kind, None) => Diagnostic::new(kind.to_string()),
        (kind, Some(detail)) => {
            let undefined = detail.split_once("` is undefined").and_then(|(before, _)| before.rsplit('`').next());
            let help = undefined.zip(file).map(|(path, file)| suggest(path, &file.text, variables));
            Diagnostic { help, ..Diagnostic::new(format!("{kind}: {detail}")) }
        }
    };
    Diagnostic { location: file.map(|file| file.locate(error.range().unwrap_or(0..0))), ..diagnostic }
}

/// Whether a template ran into a limit on its work, as opposed to a mistake.
pub fn is_exhausted(error: &Error) -> bool {
    causes(error).any(|error| matches!(error.kind(), ErrorKind::OutOfFuel | ErrorKind::WriteFailure))
}

fn causes(error: &Error) -> impl Iterator<Item = &Error> {
    std::iter::successors(Some(error), |&error| std::error::Error::source(error)?.downcast_ref())
}

/// Help for an undefined `path`, such as `famly` or `it.opcod`.
fn suggest(path: &str, source: &str, variables: &Value) -> String {
    let mut known = BTreeSet::new();
    let name = path.rsplit('.').next().unwrap_or(path);
    if name == path {
        gather_keys(variables, 1, &mut known);
        // A template's own variables are among the words of its statements.
        let statements = source.split("{%").skip(1).filter_map(|rest| rest.split("%}").next());
        known.extend(statements.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_')).map(String::from));
    } else {
        gather_keys(variables, DEPTH, &mut known);
    }
    match nearest(name, known.iter().map(String::as_str).filter(|it| *it != name && !it.is_empty())).first() {
        Some(guess) => format!("did you mean `{guess}`?"),
        None => "docs/templates.md lists the data; `{{ value | list }}` prints the keys of a value".into(),
    }
}

fn gather_keys(value: &Value, depth: usize, keys: &mut BTreeSet<String>) {
    let Some(items) = value.try_iter().ok().filter(|_| depth > 0) else { return };
    match value.kind() {
        ValueKind::Seq => items.take(SAMPLE).for_each(|item| gather_keys(&item, depth - 1, keys)),
        ValueKind::Map => items.for_each(|key| {
            keys.insert(key.to_string());
            gather_keys(&value.get_item(&key).unwrap_or_default(), depth - 1, keys);
        }),
        _ => {}
    }
}
