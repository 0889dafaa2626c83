//! Strings with `{{ holes }}`, and list entries with an `if`.

use std::cell::{Cell, RefCell};
use std::fmt::Write as _;

use minijinja::Environment;
use minijinja::value::ValueKind;

use super::expression::Expression;
use super::grid::{Grid, Mask, Memo, Variant};
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::Text;
use crate::names;
use crate::read::{Field, Shared};
use crate::source::Location;

/// Compiles the strings of one table. A bad one is noted and fails when it is used, so the others are checked too.
pub struct Scope<'a> {
    pub shared: &'a Shared,
    pub grid: &'a Grid,
    environment: &'a Environment<'static>,
    text_bytes: &'a Cell<usize>,
    errors: RefCell<Error>,
}

impl<'a> Scope<'a> {
    /// The length of every string that is filled in is added to `text_bytes`.
    pub fn new(
        shared: &'a Shared,
        grid: &'a Grid,
        environment: &'a Environment<'static>,
        text_bytes: &'a Cell<usize>,
    ) -> Self {
        Self { shared, grid, environment, text_bytes, errors: RefCell::default() }
    }

    /// Fails if any string so far was bad.
    pub fn check(&self) -> Result<()> {
        self.errors.take().or(())
    }

    fn expression(&self, source: &str, location: &Location) -> Expression<'a> {
        Expression::new(source, self.grid, self.environment).unwrap_or_else(|fault| self.broken(fault.at(location)))
    }

    fn broken(&self, fault: Diagnostic) -> Expression<'a> {
        self.errors.borrow_mut().push(fault.clone());
        Expression::Broken(fault)
    }

    pub fn pattern(&self, field: &Field) -> Pattern<'a> {
        self.part(&field.text, &field.location)
    }

    pub fn optional(&self, field: &Option<Field>) -> Optional<'a> {
        Optional(field.as_ref().map(|field| self.pattern(field)))
    }

    /// Compiles `text`, which is all or a part of the string at `location`.
    pub fn part(&self, mut text: &str, location: &Location) -> Pattern<'a> {
        let mut holes = Vec::new();
        while let Some(open) = hole_start(text) {
            let Some((source, rest)) = text[open + 2..].split_once("}}") else {
                let unclosed = Diagnostic::new("this `{{` is never closed").help("for two braces write {{ '{' * 2 }}");
                holes.push((String::new(), self.broken(unclosed.at(location))));
                break;
            };
            holes.push((text[..open].to_owned(), self.expression(source, location)));
            text = rest;
        }
        let mask = holes.iter().fold(0, |mask, (_, hole)| mask | hole.mask());
        Pattern {
            holes,
            tail: text.to_owned(),
            location: location.clone(),
            memo: Memo::new(mask),
            text_bytes: self.text_bytes,
        }
    }

    pub fn condition(&self, field: &Option<Field>) -> Condition<'a> {
        let compile = |field: &Field| (self.expression(&field.text, &field.location), field.location.clone());
        Condition(field.as_ref().map(compile))
    }

    pub fn list<'f>(&self, fields: impl IntoIterator<Item = &'f Field>) -> List<'a> {
        let entry = |field: &Field| {
            let (text, condition) = split_outside_holes(&field.text, " if ");
            let condition = condition.strip_prefix(" if ").map(|text| Field { text: text.into(), ..field.clone() });
            (self.part(text, &field.location), self.condition(&condition))
        };
        List(fields.into_iter().map(entry).collect())
    }
}

/// Where the first hole opens. In `{{{ name }}}` the outer braces are text.
fn hole_start(text: &str) -> Option<usize> {
    let open = text.find("{{")?;
    Some(text.len() - text[open..].trim_start_matches('{').len() - 2)
}

/// Splits before the first `separator` that is in no hole. The second half is empty if there is none.
pub fn split_outside_holes<'t>(text: &'t str, separator: &str) -> (&'t str, &'t str) {
    let is_outside = |at: &usize| text[..*at].rfind("{{") <= text[..*at].rfind("}}");
    text.split_at(text.match_indices(separator).map(|(at, _)| at).find(is_outside).unwrap_or(text.len()))
}

/// Something that turns out empty takes the separator before it along.
pub fn without_separator(text: &str) -> &str {
    [", ", ".", "_", " ", "|"].iter().find_map(|separator| text.strip_suffix(separator)).unwrap_or(text)
}

/// Gives the space at `gap` back if a word has come to follow it.
fn keep_words_apart(text: &mut String, gap: &mut Option<usize>) {
    let followed = gap.take_if(|at| *at < text.len());
    if let Some(at) = followed.filter(|&at| at > 0 && text[at..].starts_with(|c: char| c.is_alphanumeric() || c == '`'))
    {
        text.insert(at, ' ');
    }
}

pub struct Pattern<'a> {
    /// Each with the text before it.
    holes: Vec<(String, Expression<'a>)>,
    tail: String,
    pub location: Location,
    memo: Memo<Text>,
    text_bytes: &'a Cell<usize>,
}

impl Pattern<'_> {
    pub fn mask(&self) -> Mask {
        self.memo.mask
    }

    /// The text for `variant`, shared with every variant that gives the same. For strings that vary little.
    pub fn shared(&self, variant: Variant) -> Result<Text, Diagnostic> {
        self.memo.get(variant, || self.fill(variant).map(Text::from))
    }

    pub fn fill(&self, variant: Variant) -> Result<String, Diagnostic> {
        let mut text = String::with_capacity(128);
        // Where an empty hole has taken a space along.
        let mut gap = None;
        for (before, hole) in &self.holes {
            let value = hole.evaluate(variant).map_err(|diagnostic| diagnostic.at(&self.location))?;
            let is_empty = value.as_str() == Some("");
            text += if is_empty { without_separator(before) } else { before };
            match value.as_str() {
                Some(value) => text += value,
                None if value.kind() == ValueKind::Bool => text.push(if value.is_true() { '1' } else { '0' }),
                None => write!(text, "{value}").expect("a string takes any text"),
            }
            keep_words_apart(&mut text, &mut gap);
            if is_empty && before.ends_with(' ') {
                gap = Some(text.len());
            }
            if text.len() > limits::STRING_BYTES {
                return Err(
                    Diagnostic::new(format!("this gives more than {} bytes", limits::STRING_BYTES)).at(&self.location)
                );
            }
        }
        text += &self.tail;
        keep_words_apart(&mut text, &mut gap);
        self.text_bytes.set(self.text_bytes.get() + text.len());
        Ok(text)
    }

    /// Fills the pattern and parses the text, blaming this string for what `parse` finds.
    pub fn parse<T>(
        &self,
        variant: Variant,
        parse: impl FnOnce(&str) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        parse(&self.fill(variant)?).map_err(|diagnostic| diagnostic.at(&self.location))
    }
}

/// The string of a key that may be left out. Turning out empty is the same.
pub struct Optional<'a>(pub Option<Pattern<'a>>);

impl Optional<'_> {
    pub fn mask(&self) -> Mask {
        self.0.as_ref().map_or(0, Pattern::mask)
    }

    pub fn get(&self, variant: Variant) -> Result<Option<Text>, Diagnostic> {
        Ok(self.0.as_ref().map(|pattern| pattern.shared(variant)).transpose()?.filter(|text| !text.is_empty()))
    }

    pub fn prose(&self, variant: Variant) -> Result<Option<Text>, Diagnostic> {
        Ok(self.get(variant)?.map(|text| names::prose(&text)).filter(|text| !text.is_empty()))
    }

    pub fn parse<T>(
        &self,
        variant: Variant,
        parse: impl FnOnce(&str) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let Some((text, pattern)) = self.get(variant)?.zip(self.0.as_ref()) else { return Ok(None) };
        parse(&text).map(Some).map_err(|diagnostic| diagnostic.at(&pattern.location))
    }
}

/// An expression that picks variants. Without one, all are picked.
pub struct Condition<'a>(Option<(Expression<'a>, Location)>);

impl Condition<'_> {
    pub fn mask(&self) -> Mask {
        self.0.as_ref().map_or(0, |(expression, _)| expression.mask())
    }

    pub fn holds(&self, variant: Variant) -> Result<bool, Diagnostic> {
        let Some((expression, location)) = &self.0 else { return Ok(true) };
        expression.evaluate(variant).map(|value| value.is_true()).map_err(|diagnostic| diagnostic.at(location))
    }
}

pub struct List<'a>(pub Vec<(Pattern<'a>, Condition<'a>)>);

impl List<'_> {
    pub fn mask(&self) -> Mask {
        self.0.iter().fold(0, |mask, (pattern, condition)| mask | pattern.mask() | condition.mask())
    }

    /// Parses the entries that `variant` has and that do not turn out empty.
    pub fn parse<T, C: FromIterator<T>>(
        &self,
        variant: Variant,
        parse: impl Fn(&str) -> Result<T, Diagnostic>,
    ) -> Result<C, Diagnostic> {
        let entry = |(pattern, condition): &(Pattern, Condition)| match condition.holds(variant)? {
            true => pattern.parse(variant, |text| (!text.is_empty()).then(|| parse(text)).transpose()),
            false => Ok(None),
        };
        self.0.iter().map(entry).filter_map(Result::transpose).collect()
    }
}
