//! Takes the key `ptx` apart, and puts operands into its text.

use super::pattern::{split_outside_holes, without_separator};
use crate::error::{Diagnostic, Result};
use crate::{names, ptx};

/// The parts of `ptx`, with their holes still in them.
pub struct PtxParts<'t> {
    /// Declarations, labels and a guard.
    pub prefix: &'t str,
    pub opcode: &'t str,
    /// The operands, and any further statements.
    pub rest: &'t str,
}

impl<'t> PtxParts<'t> {
    pub fn split(ptx: &'t str) -> Self {
        // Several statements get braces of their own anyway.
        let ptx = ptx.strip_prefix("{ ").and_then(|inner| inner.strip_suffix('}')).unwrap_or(ptx).trim_matches(' ');
        let masked = with_holes_as_names(ptx);
        let start = ptx::parse(&masked).statements().next().map_or(0, |statement| statement.opcode.span().start);
        let end = masked[start..].find([' ', ';']).map_or(ptx.len(), |length| start + length);
        Self { prefix: &ptx[..start], opcode: &ptx[start..end], rest: &ptx[end..] }
    }

    /// The opcode, split before each dot.
    pub fn segments(&self) -> Vec<&'t str> {
        let (mut segments, mut rest) = (Vec::new(), self.opcode);
        loop {
            let dot = usize::from(rest.starts_with('.'));
            let (segment, later) = rest.split_at(dot + split_outside_holes(&rest[dot..], ".").0.len());
            segments.push(segment);
            rest = later;
            if rest.is_empty() {
                return segments;
            }
        }
    }
}

/// Overwrites each `{{ hole }}` and `{operand}` with a name of the same length, so that the parser can read the text.
fn with_holes_as_names(text: &str) -> String {
    let (mut masked, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(open) = rest.find('{') {
        let after = &rest[open + 1..];
        let length = match after.strip_prefix('{') {
            Some(hole) => hole.find("}}").map(|end| end + 4),
            None => after.find('}').filter(|&end| after[..end].chars().all(names::is_word)).map(|end| end + 2),
        };
        masked += &rest[..open];
        masked += &length.map_or("{".into(), |length| "x".repeat(length));
        rest = &rest[open + length.unwrap_or(1)..];
    }
    masked + rest
}

/// Rewrites `{name}` as `<name>`, drops the operands that this variant lacks, and closes up `{ a, b }`.
pub fn with_operands(text: &str, present: &[&str], is_absent: impl Fn(&str) -> bool) -> Result<String, Diagnostic> {
    names::ptx(text)?;
    let mut parts = text.split('{');
    let mut syntax = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        match part.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) if present.contains(&name) => syntax.extend(["<", name, ">", rest]),
            Some((name, rest)) if is_absent(name) => syntax = without_operand(&syntax, rest),
            Some((name, _)) => return Err(Diagnostic::unknown("operand", name, present)),
            None => syntax.extend(["{", part]),
        }
    }
    Ok(syntax.replace("{ ", "{").replace(" }", "}"))
}

/// Joins the text around an operand. A guard goes with its `@`, an address with its brackets, and any with a comma.
fn without_operand(before: &str, after: &str) -> String {
    if let Some(before) = before.trim_end_matches('!').strip_suffix('@') {
        return [before, after.trim_start()].concat();
    }
    let (before, after) = before.strip_suffix('[').zip(after.strip_prefix(']')).unwrap_or((before, after));
    match after.strip_prefix(", ").filter(|_| !before.ends_with(", ") && !before.ends_with('|')) {
        Some(after) => [before, after].concat(),
        None => [without_separator(before), after].concat(),
    }
}

/// Adds the semicolon that may be left out at the end. A last label takes none.
pub fn terminated(syntax: String) -> String {
    let is_closed = syntax.contains(';') && syntax.trim_end().ends_with([';', '/', '}', ':']);
    if is_closed { syntax } else { syntax + ";" }
}
