//! Splits PTX into tokens, one at a time.

use super::tree::{Span, SyntaxError, Word};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// `ld`, `%r1` or `$L__BB0_1`.
    Name,
    /// A word after a dot: `.reg`, `.shared::cta` or `.2d`.
    Dotted,
    Number,
    /// A string in double quotes, or any other mark.
    Mark,
    End,
}

#[derive(Clone)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub span: Span,
}

pub struct Tokens<'t> {
    pub text: &'t str,
    /// The token that comes next.
    pub next: Token<'t>,
    /// The end of the last token that was taken.
    pub end: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, next: token_from(text, 0), end: 0 }
    }

    pub fn take(&mut self) -> Token<'t> {
        self.end = self.next.span.end;
        std::mem::replace(&mut self.next, token_from(self.text, self.end))
    }

    /// Takes the next token if it is `mark`.
    pub fn eat(&mut self, mark: &str) -> bool {
        (self.next.text == mark).then(|| self.take()).is_some()
    }

    pub fn expect(&mut self, mark: &str) -> Result<(), SyntaxError> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Takes the next token if it is of this kind.
    pub fn word(&mut self, kind: Kind) -> Option<Word<'t>> {
        let Token { text, span, .. } = (self.next.kind == kind).then(|| self.take())?;
        Some(Word { text: text.trim_start_matches('.'), span })
    }

    pub fn name(&mut self, what: &str) -> Result<Word<'t>, SyntaxError> {
        self.word(Kind::Name).ok_or_else(|| self.expected(what))
    }

    pub fn modifiers(&mut self) -> Vec<Word<'t>> {
        std::iter::from_fn(|| self.word(Kind::Dotted)).collect()
    }

    /// Takes tokens up to one of `marks`, or to the end.
    pub fn skip_to(&mut self, marks: &[&str]) {
        while self.next.kind != Kind::End && !marks.contains(&self.next.text) {
            self.take();
        }
    }

    /// Whether the next token is on the same line as the last one.
    pub fn is_on_line(&self) -> bool {
        self.next.kind != Kind::End && !self.text[self.end..self.next.span.start].contains('\n')
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        match self.next.kind {
            Kind::End => SyntaxError { message: format!("expected {what} at the end"), span: self.end..self.end },
            _ => SyntaxError {
                message: format!("expected {what}, found `{}`", self.next.text),
                span: self.next.span.clone(),
            },
        }
    }
}

/// The first token at or after `start`.
fn token_from(text: &str, start: usize) -> Token<'_> {
    let rest = without_leading_comments(&text[start..]);
    let word_end = |from: usize| rest.len() - rest[from..].trim_start_matches(is_in_word).len();
    let (kind, length) = match rest.as_bytes() {
        [] => (Kind::End, 0),
        [b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
        [b'%', second, ..] if is_in_word(char::from(*second)) => (Kind::Name, word_end(1)),
        [b'.', second, ..] if is_in_word(char::from(*second)) => {
            // Colons join the parts of a modifier, as in `.sp::2:4`.
            let word = rest[1..].split(|c| !is_in_word(c) && c != ':').next().unwrap_or_default();
            (Kind::Dotted, 1 + word.trim_end_matches(':').len())
        }
        [first, ..] if is_in_word(char::from(*first)) => (Kind::Name, word_end(0)),
        [b'"', ..] => (Kind::Mark, rest[1..].find(['"', '\n']).map_or(rest.len(), |end| end + 2)),
        [b'<', b'<' | b'=', ..] | [b'>', b'>' | b'=', ..] | [b'=' | b'!', b'=', ..] => (Kind::Mark, 2),
        [b'&', b'&', ..] | [b'|', b'|', ..] => (Kind::Mark, 2),
        _ => (Kind::Mark, rest.ceil_char_boundary(1)),
    };
    let start = text.len() - rest.len();
    Token { kind, text: &rest[..length], span: start..start + length }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn without_leading_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        text = match text.split_at_checked(2) {
            Some(("//", comment)) => comment.split_once('\n').map_or("", |(_, after)| after),
            Some(("/*", comment)) => comment.split_once("*/").map_or("", |(_, after)| after),
            _ => return text,
        };
    }
}

/// A sign belongs to a number only after the `e` of a decimal exponent.
fn number_length(text: &str) -> usize {
    let end = |from: usize| text.len() - text[from..].trim_start_matches(|c| is_in_word(c) || c == '.').len();
    let mantissa = text[..end(0)].strip_suffix(['e', 'E']);
    let is_decimal = mantissa.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    if is_decimal && text[end(0)..].starts_with(['+', '-']) { end(end(0) + 1) } else { end(0) }
}
