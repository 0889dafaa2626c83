//! Splits an expression into tokens, to find the axes in it and what they are compared with.

use crate::names::is_word;

/// An expression's words, string literals and other single characters.
pub fn split(mut code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let length = match first {
            '\'' | '"' => literal_length(code.as_bytes()),
            _ if is_word(first) => code.len() - code.trim_start_matches(is_word).len(),
            _ => first.len_utf8(),
        };
        tokens.push(&code[..length]);
        code = &code[length..];
    }
    tokens
}

fn literal_length(code: &[u8]) -> usize {
    let mut at = 1;
    while at < code.len() && code[at] != code[0] {
        at += if code[at] == b'\\' { 2 } else { 1 };
    }
    code.len().min(at + 1)
}

/// The literals with which the variable between two runs of tokens is compared, by `==`, `!=` or `in`.
pub fn compared<'a>(before: &[&'a str], after: &[&'a str]) -> Vec<&'a str> {
    let is_code = |token: &&str| !token.trim().is_empty();
    let before: Vec<_> = before.iter().rev().copied().filter(is_code).take(4).collect();
    let after: Vec<_> = after.iter().copied().filter(is_code).collect();
    // These bind more tightly than a comparison, so that its operand is more than the one token.
    let is_whole = |beyond: &[&str]| beyond.first().is_none_or(|next| !"~+-*/%|[.".contains(next));
    let candidates = match (&before[..], &after[..]) {
        (_, ["=" | "!", "=", other, beyond @ ..]) if is_whole(&before) && is_whole(beyond) => vec![*other],
        (["=", "=" | "!", other, beyond @ ..], _) if is_whole(&after) && is_whole(beyond) => vec![*other],
        (_, ["in", "[" | "(", items @ ..] | ["not", "in", "[" | "(", items @ ..]) if is_whole(&before) => {
            let list = items.split(|token| matches!(*token, "]" | ")")).next().unwrap_or_default();
            list.split(|token| *token == ",").filter(|item| item.len() == 1).map(|item| item[0]).collect()
        }
        _ => Vec::new(),
    };
    let literal = |token: &'a str| match token.parse::<u64>() {
        Ok(_) => Some(token),
        Err(_) => token.strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"']),
    };
    candidates.into_iter().filter_map(literal).collect()
}
