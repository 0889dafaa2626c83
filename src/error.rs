//! Errors that say where they are, collected so that one run reports them all.

use std::cmp::Reverse;
use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use rustc_hash::FxHashSet;
use strum::VariantArray;

use crate::source::Location;

/// A result whose error reads well when printed, or when returned from `main`.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One thing that is wrong.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// Where, if a file is at fault.
    pub location: Option<Location>,
    /// The axis values of the first variant that failed.
    pub variant: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// "unknown `what` `name`", with the nearest of the `known` names as a suggestion.
    pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        const SHORT_LIST: usize = 24;
        let known: Vec<S> = known.into_iter().collect();
        let known = || known.iter().map(S::as_ref);
        let help = match nearest(name, known()).first() {
            Some(guess) => Some(did_you_mean(guess)),
            None => (1..=SHORT_LIST)
                .contains(&known().len())
                .then(|| format!("expected one of: {}", known().collect::<Vec<_>>().join(", "))),
        };
        Self { help, ..Self::new(format!("unknown {what} `{name}`")) }
    }

    /// The keyword that is spelt as `word`.
    pub(crate) fn keyword<K: VariantArray + Copy + Into<&'static str>>(what: &str, word: &str) -> Result<K, Self> {
        let found = K::VARIANTS.iter().copied().find(|&keyword| keyword.into() == word);
        found.ok_or_else(|| Self::unknown(what, word, K::VARIANTS.iter().map(|&keyword| keyword.into())))
    }

    pub(crate) fn io(action: &str, path: &Path, error: &std::io::Error) -> Self {
        Self::new(format!("cannot {action} {}: {error}", path.display()))
    }

    /// An error of syntax. It names a character there that only looks like ASCII, as in text pasted from a page.
    pub(crate) fn syntax(message: impl Into<String>, location: &Location) -> Self {
        let Location { file, span } = location;
        let mut near = file.text[span.clone()].chars().chain(file.text[span.end..].chars().take(1));
        let help = near.find_map(|c| {
            let (what, remedy) = match c {
                '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => ("an invisible character", "delete it"),
                '\u{2018}'..='\u{201f}' => ("a typographic quote", "use `\"` or `'`"),
                _ if c.is_whitespace() && !c.is_ascii() => ("a no-break or other special space", "use a plain space"),
                _ => return None,
            };
            Some(format!("there is {what} here, U+{:04X}; {remedy}", u32::from(c)))
        });
        Self { help, ..Self::new(message).at(location) }
    }

    /// Sets the place, unless a more exact one is set already.
    pub(crate) fn at(mut self, location: &Location) -> Self {
        self.location.get_or_insert_with(|| location.clone());
        self
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let excerpt = self.location.as_ref().map(|location @ Location { file, span }| {
            // Only the lines in question, because the renderer indexes all that it is given.
            let (lines, start) = file.lines_around(span);
            let span = span.start - start..span.end - start;
            let snippet = Snippet::source(lines).line_start(location.line()).path(&*file.path);
            snippet.annotation(AnnotationKind::Primary.span(span))
        });
        let group = Group::with_title(Level::ERROR.primary_title(&self.message))
            .elements(excerpt)
            .elements(self.variant.iter().map(|variant| Level::NOTE.message(format!("in the variant {variant}"))))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

pub(crate) fn did_you_mean(guess: &str) -> String {
    format!("did you mean `{guess}`?")
}

/// The names that `name` may be a slip for, the likeliest first.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const LONGEST_NAME: usize = 256;
    let allowed = (name.len() / 3).clamp(1, 6);
    let mut near: Vec<_> = known
        .into_iter()
        .filter(|candidate| name.len() <= LONGEST_NAME && candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .collect();
    let common_start = |candidate: &str| candidate.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
    near.sort_unstable_by_key(|&(distance, candidate)| (distance, Reverse(common_start(candidate)), candidate));
    near.dedup();
    near.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Everything that one run found wrong.
#[derive(Clone, Default)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// The single problems, in the order of their files and lines.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Keeps a failure for the report, and lets the caller go on without the value.
    pub(crate) fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn push(&mut self, error: impl Into<Self>) {
        self.0.extend(error.into().0);
    }

    /// Sets the place of each problem that has none.
    pub(crate) fn at(self, location: &Location) -> Self {
        self.0.into_iter().map(|diagnostic| diagnostic.at(location)).collect()
    }

    /// `value`, if nothing went wrong.
    pub(crate) fn or<T>(self, value: T) -> Result<T> {
        if self.is_empty() { Ok(value) } else { Err(self.tidied()) }
    }

    /// In the order of the files, and with nothing said twice.
    pub(crate) fn tidied(mut self) -> Self {
        self.0.sort_by_key(|diagnostic| diagnostic.location.as_ref().map(|at| (at.file.path.clone(), at.span.start)));
        // Many variants of one table fail alike; the first speaks for them.
        let (mut seen, mut kinds) = (FxHashSet::default(), FxHashSet::default());
        self.0.retain(|Diagnostic { message, location, variant, .. }| {
            let place = location.as_ref().map(|at| (at.file.path.clone(), at.span.clone()));
            let without_names: String = message.split('`').step_by(2).collect();
            let (is_new_kind, is_new) =
                (kinds.insert((place.clone(), without_names)), seen.insert((place, message.clone())));
            if variant.is_some() { is_new_kind } else { is_new }
        });
        self
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl FromIterator<Diagnostic> for Error {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(Vec::from_iter(diagnostics))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MOST_PRINTED: usize = 500;
        let mut reports: Vec<_> = self.0.iter().take(MOST_PRINTED).map(Diagnostic::to_string).collect();
        if self.0.len() > MOST_PRINTED {
            reports.push(format!("... and {} more errors", self.0.len() - MOST_PRINTED));
        }
        f.write_str(&reports.join("\n\n"))
    }
}

/// The same as `Display`, because `?` in a build script's `main` and `unwrap` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
