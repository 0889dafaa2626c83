//! The values of string literals.

use super::tokens::{Kind, Token};
use crate::lint::asm::{Language, SourceText};

/// The joined values of `tokens`, if all are string literals.
pub fn joined(tokens: &[Token], language: Language) -> Option<SourceText> {
    let mut text = SourceText::default();
    tokens.iter().try_for_each(|token| append(&mut text, token, language))?;
    (!tokens.is_empty()).then_some(text)
}

/// Appends the value of a string literal. `None` if it is something else, or its value depends on other code.
pub fn append(text: &mut SourceText, token: &Token, language: Language) -> Option<()> {
    let opening = token.text.find(['"', '\'']).filter(|_| token.kind == Kind::String)?;
    let (prefix, quoted) = token.text.split_at(opening);
    let (is_raw, is_format) = (prefix.contains(['r', 'R']), prefix.contains(['f', 'F']));
    // The length of what stands before the value, and of what must stand after it.
    let (before, after) = match language {
        Language::C if is_raw => quoted.find('(').map(|parenthesis| (parenthesis + 1, parenthesis + 1))?,
        Language::Rust => (1, 1 + prefix.matches('#').count()),
        _ if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") => (3, 3),
        _ => (1, 1),
    };
    let mut rest = quoted.get(before..quoted.len().checked_sub(after)?)?;
    let end = token.span().end - after;
    while let Some(special) = rest.find(|c| c == '\\' && !is_raw || matches!(c, '{' | '}') && is_format) {
        text.push_verbatim(&rest[..special], end - rest.len());
        let (value, later) = unescape(&rest[special..], language)?;
        text.push_replacement(value, end - rest.len() + special..end - later.len());
        rest = later;
    }
    text.push_verbatim(rest, end - rest.len());
    Some(())
}

/// The value of the escape that `text` starts with, and the text after it.
fn unescape(text: &str, language: Language) -> Option<(&'static str, &str)> {
    const ESCAPES: [(&str, &str); 10] = [
        ("\\n", "\n"),
        ("\\t", "\t"),
        ("\\r", "\r"),
        ("\\\\", "\\"),
        ("\\\"", "\""),
        ("\\'", "'"),
        ("\\\n", ""),
        ("\\\r\n", ""),
        ("{{", "{"),
        ("}}", "}"),
    ];
    let (value, rest) = ESCAPES.iter().find_map(|(escape, value)| Some((*value, text.strip_prefix(escape)?)))?;
    Some((value, if value.is_empty() && language == Language::Rust { rest.trim_start() } else { rest }))
}
