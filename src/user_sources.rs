//! Finds and reads the text files of a user's project.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use ignore::{DirEntry, WalkBuilder};

use crate::error::{Diagnostic, Error};
use crate::{files, names};

/// How much of a file decides whether it is text. Git looks at as much.
const HEAD_BYTES: u64 = 8_000;

/// `root` itself if it is no folder, and else the files below it, sorted.
///
/// Hidden files, build caches and what a `.gitignore` names are left out, also outside a git repository.
pub fn find(root: &Path, errors: &mut Error) -> Vec<PathBuf> {
    if !root.is_dir() {
        return vec![root.into()];
    }
    let mut walk = WalkBuilder::new(root);
    // Ignore rules that are not checked in would make the output differ between machines. Those above a repository are
    // among them, and the walk stops looking at its root only if git is required.
    walk.require_git(is_in_repository(root)).git_global(false).git_exclude(false);
    walk.follow_links(true).sort_by_file_name(Ord::cmp).filter_entry(|entry| !is_build_cache(entry));
    let mut found = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => found.push(entry.into_path()),
            Err(error) if hides_files(&error) => errors.push(files::walk_failure(&error)),
            _ => {}
        }
    }
    found
}

fn is_in_repository(folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(|above| above.join(".git").exists()))
}

/// Cargo and other tools mark their build folders with this file.
fn is_build_cache(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir()) && entry.path().join("CACHEDIR.TAG").exists()
}

/// A dangling link, a loop of links and a bad pattern in a `.gitignore` hide no file.
fn hides_files(error: &ignore::Error) -> bool {
    let is_dangling = matches!(error, ignore::Error::WithPath { path, .. } if path.is_symlink() && !path.exists());
    error.io_error().is_some() && !is_dangling
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark. Invalid bytes become U+FFFD.
///
/// It is `None` for a binary file, and for nvgen's own output, which names every wrapper.
pub fn read(path: &Path) -> Result<Option<String>, Diagnostic> {
    let read = || -> io::Result<_> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut file =
            DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(file);
        let mut bytes = Vec::new();
        file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if bytes.contains(&0) || names::has_banner(&String::from_utf8_lossy(&bytes)) {
            return Ok(None);
        }
        bytes.try_reserve(size as usize)?;
        file.read_to_end(&mut bytes)?;
        String::from_utf8(bytes).map(Some).map_err(io::Error::other)
    };
    read().map_err(|error| Diagnostic::io("read", path, &error))
}
