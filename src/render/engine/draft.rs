//! A template as minijinja gets it: its file with some edits, and the way back from a place in it to the file.

use std::ops::Range;
use std::sync::Arc;

use crate::source::SourceFile;

/// It keeps the number of lines, because minijinja gives some places only by their line.
#[derive(Clone)]
pub struct Edit {
    /// What it replaces in the file.
    pub span: Range<usize>,
    pub text: String,
    /// The place of an error within `text`.
    pub blame: Range<usize>,
}

#[derive(Clone)]
pub struct Draft {
    pub file: Arc<SourceFile>,
    /// In the order of the file, and none within another.
    edits: Vec<Edit>,
}

impl Draft {
    pub fn new(file: Arc<SourceFile>, mut edits: Vec<Edit>) -> Self {
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        Self { file, edits }
    }

    /// Replaces `span` of the file, and with it the edits inside.
    pub fn replace(&mut self, span: Range<usize>, text: String) {
        let outside = self.edits.drain(..).filter(|it| it.span.end <= span.start || it.span.start >= span.end);
        let edits = outside.chain([Edit { span: span.clone(), text, blame: span.clone() }]).collect();
        *self = Self::new(self.file.clone(), edits);
    }

    pub fn text(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for edit in &self.edits {
            text.extend([&self.file.text[copied..edit.span.start], &edit.text]);
            copied = edit.span.end;
        }
        text + &self.file.text[copied..]
    }

    /// The stretch of the file from which `span` of the text comes.
    pub fn source_of(&self, span: Range<usize>) -> Range<usize> {
        let (first, last) = (self.source_of_byte(span.start), self.source_of_byte(span.end.saturating_sub(1)));
        if span.is_empty() { first.start..first.start } else { first.start.min(last.start)..first.end.max(last.end) }
    }

    fn source_of_byte(&self, mut offset: usize) -> Range<usize> {
        for edit in &self.edits {
            if offset < edit.span.start {
                break;
            } else if offset < edit.span.start + edit.text.len() {
                return edit.blame.clone();
            }
            offset = offset + edit.span.len() - edit.text.len();
        }
        offset..offset + 1
    }
}
