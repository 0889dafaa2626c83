//! Turns minijinja's errors into diagnostics with a place and a suggestion.

use minijinja::{Error, ErrorKind};

use super::suggest::{Keys, Unknown};
use super::{Engine, Run, tags};
use crate::error::{Diagnostic, Location, did_you_mean};
use crate::limits;

/// One thing that is wrong with a template.
pub struct Mistake {
    pub diagnostic: Diagnostic,
    /// Whether it would be one whichever entries the template is given.
    pub is_certain: bool,
    pub(super) place: Location,
    pub(super) unknown: Option<String>,
    /// The name that was probably meant.
    pub(super) guess: Option<String>,
}

impl Mistake {
    /// Whether the unknown name was found in the file.
    pub(super) fn is_correctable(&self) -> bool {
        self.unknown.as_deref() == self.place.file.text.get(self.place.span.clone())
    }

    /// For a guess that proved to be unknown too.
    pub(super) fn retract_guess(&mut self) {
        (self.diagnostic.help, self.is_certain) = (Some(NO_GUESS.into()), false);
    }
}

const NO_GUESS: &str = "docs/templates.md lists the data; `{{ value }}` prints a value, which may be none";

/// Points to the innermost place that `error` names.
pub fn explain(error: &Error, engine: &Engine, run: &Run, keys: &Keys) -> Mistake {
    let error = causes(error).filter(|error| error.name().is_some()).last().unwrap_or(error);
    let draft = &engine.drafts[error.name().unwrap_or(run.template)];
    let on_line = || error.line().map(|line| draft.file.line_span(line));
    let used = draft.file.locate(error.range().map(|it| draft.source_of(it)).or_else(on_line).unwrap_or(0..0));
    let (kind, detail) = (error.kind(), error.detail().unwrap_or_default());
    let unknown = Unknown::of(kind, detail).or_else(|| match kind {
        ErrorKind::UndefinedError | ErrorKind::InvalidOperation => Unknown::undeclared(&used, engine, run),
        _ => None,
    });
    let written = |it: &Unknown| find_name(it.name, &origin(detail, &used, engine).unwrap_or_else(|| used.clone()));
    let place = unknown.as_ref().and_then(written).unwrap_or_else(|| used.clone());
    let guess = unknown.as_ref().and_then(|it| it.guess(engine, &place.file, keys));
    let diagnostic = match (kind, &unknown) {
        (ErrorKind::OutOfFuel, _) => Diagnostic::new("this template takes more steps than the limit").help(format!(
            "a file may take {} steps and {} more for each entry, and read the data once for every {} of those",
            limits::TEMPLATE_STEPS,
            limits::TEMPLATE_STEPS_PER_ENTRY,
            limits::STEPS_PER_READ
        )),
        (ErrorKind::WriteFailure, _) => {
            Diagnostic::new(format!("this template gives more than {} bytes", limits::OUTPUT_BYTES))
        }
        (_, Some(unknown)) => {
            let otherwise = || unknown.is_data().then(|| NO_GUESS.into());
            let help = guess.as_deref().map(did_you_mean).or_else(otherwise);
            Diagnostic { help, ..Diagnostic::new(unknown.to_string()) }
        }
        (ErrorKind::SyntaxError, _) => Diagnostic::syntax(format!("{kind}: {detail}"), &place),
        _ if detail.is_empty() => Diagnostic::new(kind.to_string()),
        _ => Diagnostic::new(format!("{kind}: {detail}")),
    };
    let is_syntax = kind == ErrorKind::SyntaxError;
    let variant = run.family.filter(|_| !is_syntax).map(|name| format!("family = '{name}'"));
    Mistake {
        is_certain: is_syntax || guess.is_some() || unknown.as_ref().is_some_and(|it| it.is_nowhere(&place.file)),
        diagnostic: Diagnostic { variant, ..diagnostic.at(&place) },
        place,
        unknown: unknown.map(|it| it.name.into()),
        guess,
    }
}

/// The line on which an undefined value arose, if that is not where it was used.
fn origin(detail: &str, used: &Location, engine: &Engine) -> Option<Location> {
    let origin = detail.strip_suffix(')')?.rsplit_once("from ")?.1;
    let (file, line) = match origin.rsplit_once(':') {
        Some((name, line)) => (&engine.drafts.get(name)?.file, line),
        None => (&used.file, origin.strip_prefix("line ")?),
    };
    Some(file.locate(file.line_span(line.parse().ok()?)))
}

/// The word or string `name` in the tags at `place`. minijinja's places are not exact, so one beside it will do.
fn find_name(name: &str, place: &Location) -> Option<Location> {
    let tags =
        tags::find(&place.file.text).into_iter().filter(|tag| place.overlaps(&place.file.locate(tag.span.clone())));
    let candidates = tags.flat_map(|tag| tag.tokens).filter(|it| it.unquoted() == name);
    let found = candidates.max_by_key(|it| place.span.contains(&it.start))?;
    let start = found.start + usize::from(found.literal().is_some());
    Some(place.file.locate(start..start + name.len()))
}

/// Whether a template cannot go on past `error`: its work is at a limit, or it is not known where its statements end.
pub fn is_final(error: &Error) -> bool {
    causes(error).any(|it| matches!(it.kind(), ErrorKind::OutOfFuel | ErrorKind::WriteFailure | ErrorKind::SyntaxError))
}

fn causes(error: &Error) -> impl Iterator<Item = &Error> {
    std::iter::successors(Some(error), |&error| std::error::Error::source(error)?.downcast_ref())
}
