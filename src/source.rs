//! The text of a definition file or template, and places in it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

#[derive(Debug)]
pub(crate) struct SourceFile {
    /// The path within its folder of definitions or templates, with `/` between the parts.
    pub name: Arc<str>,
    /// The path to show in messages.
    pub path: Arc<str>,
    pub text: Cow<'static, str>,
    pub is_built_in: bool,
    line_ends: OnceLock<Vec<usize>>,
}

impl SourceFile {
    /// Takes text as an editor saved it: a byte-order mark and CRLF line ends mean nothing.
    pub fn new(name: &str, path: &str, text: &str) -> Arc<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        Arc::new(Self { name: name.into(), path: path.into(), text, is_built_in: false, line_ends: OnceLock::new() })
    }

    pub fn built_in(name: &str, path: &str, text: Cow<'static, str>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), path: path.into(), text, is_built_in: true, line_ends: OnceLock::new() })
    }

    /// Widens `span` to whole characters.
    pub fn locate(self: &Arc<Self>, span: Range<usize>) -> Location {
        let span = self.text.floor_char_boundary(span.start)..self.text.ceil_char_boundary(span.end);
        Location { file: self.clone(), span }
    }

    /// The whole lines that `span` touches, and their offset.
    pub fn lines_around(&self, span: &Range<usize>) -> (&str, usize) {
        let Range { start, end } = *span;
        let start = self.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = self.text[end..].find('\n').map_or(self.text.len(), |newline| end + newline + 1);
        (&self.text[start..end], start)
    }

    /// A line, counted from 1, without its indentation.
    pub fn line_span(&self, line: usize) -> Range<usize> {
        let end = self.line_ends().get(line.saturating_sub(1)).map_or(self.text.len(), |&end| end);
        end - self.text[..end].rsplit('\n').next().unwrap_or_default().trim_start().len()..end
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| self.text.match_indices('\n').map(|(end, _)| end).collect())
    }
}

/// A stretch of a definition file or a template.
#[derive(Clone)]
pub struct Location {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) span: Range<usize>,
}

impl Location {
    /// The file's path as the user gave it, or `defs/<name>` for a built-in one.
    pub fn file(&self) -> &str {
        &self.file.path
    }

    /// The line on which the stretch starts, counted from 1.
    pub fn line(&self) -> usize {
        self.file.line_ends().partition_point(|&end| end < self.span.start) + 1
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.span == other.span
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file(), self.line())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
