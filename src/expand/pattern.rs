//! Strings with `{{ holes }}`, and lists of them that apply under conditions.

use std::cell::Cell;
use std::fmt::Write as _;
use std::rc::Rc;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::condition::Clause;
use super::expression::Expression;
use super::grid::{Mask, Memo};
use crate::error::{Diagnostic, Result};
use crate::model::{Text, Variant};
use crate::source::Location;
use crate::{limits, names};

/// One string, and when it applies.
pub struct Case<'a> {
    pub clause: Clause<'a>,
    /// Each hole, with the text before it.
    pub holes: Vec<(String, Rc<Expression<'a>>)>,
    pub tail: String,
    /// The number or boolean that was written in place of a string.
    pub plain: Option<Value>,
    pub location: Location,
    pub text_bytes: &'a Cell<usize>,
}

impl<'a> Case<'a> {
    /// The axes that its text depends on.
    pub fn text_mask(&self) -> Mask {
        self.holes.iter().fold(0, |mask, (_, hole)| mask | hole.mask())
    }

    pub fn mask(&self) -> Mask {
        self.text_mask() | self.clause.mask()
    }

    pub fn fill(&self, variant: Variant) -> Result<String, Diagnostic> {
        let mut text = String::with_capacity(128);
        // The offset at which an empty hole has removed a space.
        let mut gap = None;
        for (before, hole) in &self.holes {
            let value = hole.evaluate(variant).map_err(|diagnostic| diagnostic.at(&self.location))?;
            let is_empty = value.as_str() == Some("");
            text += if is_empty { without_separator(before) } else { before };
            match value.as_str() {
                Some(value) => text += value,
                None => write!(text, "{}", spelt(&value)).expect("a string takes any text"),
            }
            keep_words_apart(&mut text, &mut gap);
            if is_empty && before.ends_with(' ') {
                gap = Some(text.len());
            }
            if text.len() > limits::STRING_BYTES {
                let long = Diagnostic::new(format!("this gives more than {} bytes", limits::STRING_BYTES));
                return Err(long.at(&self.location));
            }
        }
        text += &self.tail;
        keep_words_apart(&mut text, &mut gap);
        self.text_bytes.set(self.text_bytes.get() + text.len());
        Ok(text)
    }

    /// The text, if the case applies and that does not turn out empty.
    pub fn applied(&self, variant: Variant) -> Result<Option<String>, Diagnostic> {
        Ok(self.clause.holds(variant)?.then(|| self.fill(variant)).transpose()?.filter(|text| !text.is_empty()))
    }
}

pub fn spelt(value: &Value) -> String {
    if value.kind() == ValueKind::Bool { u8::from(value.is_true()).to_string() } else { value.to_string() }
}

/// Splits before the first `separator` that is in no hole. The second half is empty if there is none.
pub fn split_outside_holes<'t>(text: &'t str, separator: &str) -> (&'t str, &'t str) {
    let is_outside = |at: &usize| text[..*at].rfind("{{") <= text[..*at].rfind("}}");
    text.split_at(text.match_indices(separator).map(|(at, _)| at).find(is_outside).unwrap_or(text.len()))
}

/// The parts of a string that are in no hole.
pub fn outside_holes(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").map(|part| part.rsplit("}}").next().unwrap_or_default())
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

/// The string of a key: the first of its cases that applies. It is empty if none does, which is as if left out.
pub struct Pattern<'a> {
    cases: Vec<Case<'a>>,
    memo: Memo<Text>,
}

impl<'a> Pattern<'a> {
    pub fn of(cases: Vec<Case<'a>>) -> Self {
        Self { memo: Memo::new(cases.iter().fold(0, |mask, case| mask | case.mask())), cases }
    }

    pub fn mask(&self) -> Mask {
        self.memo.mask
    }

    fn case(&self, variant: Variant) -> Result<Option<&Case<'a>>, Diagnostic> {
        self.cases
            .iter()
            .find_map(|case| case.clause.holds(variant).map(|holds| holds.then_some(case)).transpose())
            .transpose()
    }

    pub fn fill(&self, variant: Variant) -> Result<String, Diagnostic> {
        self.case(variant)?.map_or(Ok(String::new()), |case| case.fill(variant))
    }

    /// The text, shared with every variant that gives the same. For strings that vary little.
    pub fn text(&self, variant: Variant) -> Result<Text, Diagnostic> {
        self.memo.get(variant, || self.fill(variant).map(Text::from))
    }

    /// As an expression sees it, for which a number is not its digits.
    pub fn value(&self, variant: Variant) -> Result<Value, Diagnostic> {
        self.case(variant)?.and_then(|case| case.plain.clone()).map_or_else(|| self.text(variant).map(Value::from), Ok)
    }

    /// Puts an error at the case that applies.
    pub fn blame(&self, variant: Variant, diagnostic: Diagnostic) -> Diagnostic {
        match self.case(variant).ok().flatten().or(self.cases.last()) {
            Some(case) => diagnostic.at(&case.location),
            None => diagnostic,
        }
    }

    /// Fills the pattern and parses the text, blaming this string for what `parse` finds.
    pub fn parse<T>(
        &self,
        variant: Variant,
        parse: impl FnOnce(&str) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        parse(&self.fill(variant)?).map_err(|diagnostic| self.blame(variant, diagnostic))
    }

    /// Like `parse`, for a key that may be left out.
    pub fn optional<T>(
        &self,
        variant: Variant,
        parse: impl FnOnce(&str) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        if self.cases.is_empty() {
            return Ok(None);
        }
        let text = self.text(variant)?;
        (!text.is_empty()).then(|| parse(&text)).transpose().map_err(|diagnostic| self.blame(variant, diagnostic))
    }

    pub fn prose(&self, variant: Variant) -> Result<Option<Text>, Diagnostic> {
        Ok(self.optional(variant, |text| Ok(names::prose(text)))?.filter(|text| !text.is_empty()))
    }
}

/// The strings of a key for a list: all of its cases that apply.
pub struct List<'a>(pub Vec<Case<'a>>);

impl<'a> List<'a> {
    pub fn mask(&self) -> Mask {
        self.0.iter().fold(0, |mask, case| mask | case.mask())
    }

    pub fn parse<T, C: FromIterator<T>>(
        &self,
        variant: Variant,
        parse: impl Fn(&str) -> Result<T, Diagnostic>,
    ) -> Result<C, Diagnostic> {
        let entry = |case: &Case| {
            case.applied(variant)?
                .map(|text| parse(&text).map_err(|diagnostic| diagnostic.at(&case.location)))
                .transpose()
        };
        self.0.iter().map(entry).filter_map(Result::transpose).collect()
    }
}
