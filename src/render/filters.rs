//! nvgen's filters. Most keep a user's prose from becoming code or markup.

use minijinja::{Environment, Error, ErrorKind};

use crate::names;

/// The width to which prose is wrapped.
const WIDTH: usize = 116;

pub fn add_to(environment: &mut Environment) {
    environment.add_filter("checksum", names::checksum);
    environment.add_filter("comment", comment);
    environment.add_filter("doubled", doubled);
    environment.add_filter("markdown", markdown);
    environment.add_filter("quoted", quoted);
}

/// Wraps prose into lines that each start with `leader`.
fn comment(text: &str, leader: &str) -> Result<String, Error> {
    // Every word would get a line, and a copy of the leader.
    if leader.len() > WIDTH / 2 {
        return Err(Error::new(ErrorKind::InvalidOperation, format!("a leader may have {} bytes", WIDTH / 2)));
    }
    let mut lines = String::with_capacity(text.len() + 32);
    let mut start = 0;
    lines += leader;
    for word in text.split_ascii_whitespace() {
        if lines.len() - start + word.len() >= WIDTH && lines.len() - start > leader.len() {
            end_line(&mut lines);
            lines.push('\n');
            start = lines.len();
            lines += leader;
        }
        lines.push(' ');
        lines += word;
    }
    end_line(&mut lines);
    Ok(lines)
}

/// In C a backslash, or the trigraph for one, would pull the next line into the comment.
fn end_line(line: &mut String) {
    if line.ends_with('\\') || line.ends_with("??/") {
        *line += " //";
    }
}

/// Escapes what Markdown would take for markup, except `code spans`.
fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len() + 8);
    let spans = text.matches('`').count() / 2;
    for (index, part) in text.splitn(spans * 2 + 1, '`').enumerate() {
        if index % 2 == 1 && !part.is_empty() {
            escaped.extend(["`", part, "`"]);
            continue;
        }
        let mut rest = if index % 2 == 1 { "``" } else { part };
        while let Some(at) = rest.bytes().position(is_markup) {
            escaped.extend([&rest[..at], "\\", &rest[at..=at]]);
            rest = &rest[at + 1..];
        }
        escaped += rest;
    }
    escaped
}

fn is_markup(byte: u8) -> bool {
    matches!(byte, b'\\' | b'`' | b'*' | b'_' | b'[' | b']' | b'<' | b'>' | b'#' | b'|' | b'~' | b'&')
}

/// A string literal that C, C++ and Rust read alike.
fn quoted(text: &str) -> String {
    let mut literal = String::with_capacity(text.len() + 2);
    push_quoted(&mut literal, text);
    literal
}

pub fn push_quoted(code: &mut String, text: &str) {
    code.push('"');
    match text.contains('\\') || text.contains('"') {
        true => *code += &text.replace('\\', "\\\\").replace('"', "\\\""),
        false => *code += text,
    }
    code.push('"');
}

/// Writes each of `marks` twice, which is how the text of inline assembly escapes them.
fn doubled(text: &str, marks: &str) -> String {
    text.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(marks.contains(c)))).collect()
}
