//! Finds and reads definition files and templates, built in or in a folder.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};
use itertools::Itertools as _;

use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::source::SourceFile;

pub type Files = Vec<Arc<SourceFile>>;

/// Definitions or templates.
pub struct FileKind {
    /// Where a checkout keeps them.
    pub folder: &'static str,
    pub ending: &'static str,
    #[cfg(not(feature = "live-files"))]
    embedded: include_dir::Dir<'static>,
}

pub static DEFINITIONS: FileKind = FileKind {
    folder: "defs",
    ending: ".toml",
    #[cfg(not(feature = "live-files"))]
    embedded: include_dir::include_dir!("$CARGO_MANIFEST_DIR/defs"),
};
pub static TEMPLATES: FileKind = FileKind {
    folder: "templates",
    ending: ".j2",
    #[cfg(not(feature = "live-files"))]
    embedded: include_dir::include_dir!("$CARGO_MANIFEST_DIR/templates"),
};

impl FileKind {
    /// Sorted by name.
    pub fn built_in(&'static self) -> Files {
        let texts = self.built_in_texts().into_iter().filter(|(name, _)| self.includes(name)).sorted();
        texts.map(|(name, text)| SourceFile::built_in(&name, &format!("{}/{name}", self.folder), text)).collect()
    }

    #[cfg(not(feature = "live-files"))]
    fn built_in_texts(&'static self) -> Vec<(String, Cow<'static, str>)> {
        let (mut texts, mut folders) = (Vec::new(), vec![&self.embedded]);
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            texts.extend(
                folder.files().filter_map(|file| Some((with_slashes(file.path()), file.contents_utf8()?.into()))),
            );
        }
        texts
    }

    #[cfg(feature = "live-files")]
    fn built_in_texts(&self) -> Vec<(String, Cow<'static, str>)> {
        let files = self.read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(self.folder));
        let files = files.expect("the checkout that nvgen was built in is still there");
        files.iter().map(|file| (file.name.to_string(), file.text.clone())).collect()
    }

    /// Whether a file with this path within its folder is of this kind.
    pub fn includes(&self, name: &str) -> bool {
        name.ends_with(self.ending) && !name.split('/').any(is_hidden)
    }

    /// Reads the files of this kind below `folder`.
    pub fn read_folder(&self, folder: &Path) -> Result<Files> {
        let mut errors = Error::default();
        let mut files = Vec::new();
        for path in walk(folder)? {
            let name = with_slashes(path.strip_prefix(folder).unwrap_or(&path));
            files.extend(self.includes(&name).then(|| errors.keep(read(&name, &path))).flatten());
        }
        errors.or(files)
    }

    /// Reads folders that the user named, each of which must hold some.
    pub fn read_folders(&self, folders: &[PathBuf]) -> Result<Files> {
        let read = |folder: &Path| match self.read_folder(folder)? {
            files if files.is_empty() => {
                Err(Diagnostic::new(format!("{} holds no {} file", folder.display(), self.ending)).into())
            }
            files => Result::<_>::Ok(files),
        };
        let mut errors = Error::default();
        let files = folders.iter().filter_map(|folder| errors.keep(read(folder))).flatten().collect();
        errors.or(files)
    }
}

/// The files below `root`, sorted, without hidden ones.
fn walk(root: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let entries = WalkBuilder::new(root).standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp).build();
    let files = entries.filter_ok(|entry| !entry.path().is_dir()).map_ok(DirEntry::into_path);
    files.try_collect().map_err(|error| walk_failure(&error))
}

/// The library's own message would name the path twice.
pub fn walk_failure(error: &ignore::Error) -> Diagnostic {
    Diagnostic::new(match (error, error.io_error().and_then(std::error::Error::source)) {
        (ignore::Error::WithPath { path, .. }, Some(cause)) => {
            format!("cannot read the folder {}: {cause}", path.display())
        }
        _ => format!("cannot read a folder: {error}"),
    })
}

/// Editors leave such files behind, so they do not count.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.')
}

fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.display()).join("/")
}

pub fn read(name: &str, path: &Path) -> Result<Arc<SourceFile>, Diagnostic> {
    read_from(name, path, File::open(path).map_err(|error| Diagnostic::io("read", path, &error))?)
}

pub fn read_from(name: &str, path: &Path, source: impl Read) -> Result<Arc<SourceFile>, Diagnostic> {
    let mut text = String::new();
    match source.take(limits::FILE_BYTES + 1).read_to_string(&mut text) {
        Ok(bytes) if bytes as u64 > limits::FILE_BYTES => {
            Err(Diagnostic::new(format!("{} is larger than {} bytes", path.display(), limits::FILE_BYTES)))
        }
        Ok(_) => Ok(SourceFile::new(name, &path.display().to_string(), &text)),
        Err(error) => Err(Diagnostic::io("read", path, &error)),
    }
}
