//! Splits minijinja's code, in definitions and in templates, into tokens.

pub fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The word, string literal or single character with which `code` starts, and the rest.
pub fn split_first(code: &str) -> Option<(&str, &str)> {
    let length = match code.chars().next()? {
        '\'' | '"' => literal_length(code.as_bytes()),
        first if is_word(first) => code.len() - code.trim_start_matches(is_word).len(),
        first => first.len_utf8(),
    };
    Some(code.split_at(length))
}

fn literal_length(code: &[u8]) -> usize {
    let mut at = 1;
    while at < code.len() && code[at] != code[0] {
        at += if code[at] == b'\\' { 2 } else { 1 };
    }
    code.len().min(at + 1)
}
