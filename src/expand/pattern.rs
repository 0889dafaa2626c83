//! Strings with `{{ holes }}`, and list entries with an `if`.

use std::cell::RefCell;
use std::fmt::Write as _;

use minijinja::Environment;
use minijinja::value::ValueKind;

use super::expression::Expression;
use super::grid::{Grid, Mask, Memo, Variant};
use crate::error::{Diagnostic, Error, Location, Result};
use crate::model::Text;
use crate::read::{Field, Shared};

/// Compiles the strings of one table. A bad one is noted and compiles to nothing, so that the others are checked too.
pub struct Scope<'a> {
    pub shared: &'a Shared,
    pub grid: &'a Grid,
    environment: &'a Environment<'static>,
    errors: RefCell<Error>,
}

impl<'a> Scope<'a> {
    pub fn new(shared: &'a Shared, grid: &'a Grid, environment: &'a Environment<'static>) -> Self {
        Self { shared, grid, environment, errors: RefCell::default() }
    }

    /// Fails if any string so far was bad.
    pub fn check(&self) -> Result<()> {
        self.errors.take().or(())
    }

    fn expression(&self, source: &str, location: &Location) -> Option<Expression<'a>> {
        let compiled = Expression::new(source, self.grid, self.environment);
        self.errors.borrow_mut().keep(compiled.map_err(|diagnostic| diagnostic.at(location)))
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
                self.errors.borrow_mut().push(unclosed.at(location));
                break;
            };
            holes.extend(self.expression(source, location).map(|hole| (text[..open].to_owned(), hole)));
            text = rest;
        }
        let mask = holes.iter().fold(0, |mask, (_, hole)| mask | hole.mask());
        Pattern { holes, tail: text.to_owned(), location: location.clone(), memo: Memo::new(mask) }
    }

    pub fn condition(&self, field: &Option<Field>) -> Condition<'a> {
        let compile = |field: &Field| Some((self.expression(&field.text, &field.location)?, field.location.clone()));
        Condition(field.as_ref().and_then(compile))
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

pub struct Pattern<'a> {
    /// Each with the text before it.
    holes: Vec<(String, Expression<'a>)>,
    tail: String,
    pub location: Location,
    memo: Memo<Text>,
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
        for (before, hole) in &self.holes {
            let value = hole.evaluate(variant).map_err(|diagnostic| diagnostic.at(&self.location))?;
            text += if value.as_str() == Some("") { without_separator(before) } else { before };
            match value.as_str() {
                Some(value) => text += value,
                None if value.kind() == ValueKind::Bool => text.push(if value.is_true() { '1' } else { '0' }),
                None => write!(text, "{value}").expect("a string takes any text"),
            }
        }
        Ok(text + &self.tail)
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
        Ok(self.get(variant)?.map(|text| super::names::prose(&text)).filter(|text| !text.is_empty()))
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
