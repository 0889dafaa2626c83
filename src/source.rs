//! Definition files and templates as text, built in or from a folder.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::error::{Diagnostic, Error, Location, Result};
use crate::limits;
use crate::model::Text;

type Embedded = &'static [(&'static str, &'static str)];
const DEFS: Embedded = include!(concat!(env!("OUT_DIR"), "/defs.rs"));
const TEMPLATES: Embedded = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

#[derive(Debug)]
pub(crate) struct SourceFile {
    /// The path within its folder of definitions or templates, with `/` between the parts.
    pub name: Text,
    /// The path to show in messages.
    pub path: Text,
    pub text: Cow<'static, str>,
    line_ends: OnceLock<Vec<usize>>,
}

impl SourceFile {
    /// Takes text as an editor saved it: a byte-order mark and CRLF line ends mean nothing.
    pub fn new(name: &str, path: &str, text: &str) -> Arc<Self> {
        Self::of_clean_text(name, path, text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into())
    }

    fn of_clean_text(name: &str, path: &str, text: Cow<'static, str>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), path: path.into(), text, line_ends: OnceLock::new() })
    }

    pub fn read(name: &str, path: &Path) -> Result<Arc<Self>, Diagnostic> {
        Self::read_from(name, path, File::open(path).map_err(|error| Diagnostic::io("read", path, &error))?)
    }

    pub fn read_from(name: &str, path: &Path, source: impl Read) -> Result<Arc<Self>, Diagnostic> {
        let mut text = String::new();
        match source.take(limits::FILE_BYTES + 1).read_to_string(&mut text) {
            Ok(bytes) if bytes as u64 > limits::FILE_BYTES => {
                Err(Diagnostic::new(format!("{} is larger than {} bytes", path.display(), limits::FILE_BYTES)))
            }
            Ok(_) => Ok(Self::new(name, &path.display().to_string(), &text)),
            Err(error) => Err(Diagnostic::io("read", path, &error)),
        }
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

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_ends().partition_point(|&end| end < offset) + 1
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

pub(crate) fn built_in_defs() -> Vec<Arc<SourceFile>> {
    embedded("defs", DEFS)
}

pub(crate) fn built_in_templates() -> Vec<Arc<SourceFile>> {
    embedded("templates", TEMPLATES)
}

pub(crate) fn is_built_in_output(name: &str) -> bool {
    TEMPLATES.iter().any(|(path, _)| path.split('/').next() == Some(name))
}

fn embedded(folder: &str, files: Embedded) -> Vec<Arc<SourceFile>> {
    let file = |&(name, text): &(&str, &'static str)| {
        SourceFile::of_clean_text(name, &format!("{folder}/{name}"), text.into())
    };
    let mut files: Vec<_> = files.iter().map(file).collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}

/// Reads the files below `folder` whose names end in `ending`.
pub(crate) fn read_folder(folder: &Path, ending: &str) -> Result<Vec<Arc<SourceFile>>> {
    let names = walk(folder).map_err(|error| Diagnostic::io("read the folder", folder, &error))?;
    let mut errors = Error::default();
    let wanted = names.iter().filter(|name| name.ends_with(ending));
    let files: Vec<_> = wanted.filter_map(|name| errors.keep(SourceFile::read(name, &folder.join(name)))).collect();
    errors.or(files)
}

/// Editors leave such files behind, so they do not count.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}

/// The names of the files below `folder`, sorted.
fn walk(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if is_hidden(&name) {
            continue;
        }
        if entry.file_type()?.is_dir() {
            names.extend(walk(&entry.path())?.iter().map(|inner| format!("{name}/{inner}")));
        } else {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}
