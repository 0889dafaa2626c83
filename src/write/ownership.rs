//! Which command generated a file.
//!
//! Most files say so in the banner of `templates/_banner.j2`. With the templates' paths, the family that it names also
//! tells a generated file from a user's copy of one. Any other file, such as JSON, gets a hidden receipt beside it,
//! which has the banner and a checksum of the file. Once someone edits such a file, it is theirs.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process;

use crate::files::DEFINITIONS;
use crate::names::{self, BANNER_LINES, BANNER_START};
use crate::render::FAMILY;

const BEFORE_COMMAND: &str = ". Do not edit; run `nvgen ";
const RECEIPT: &str = ".nvgen";
/// Ends the name of a file that is still being written.
pub const DRAFT: &str = ".nvgen-draft";

#[derive(Clone, Copy, PartialEq)]
pub struct Banner<'t> {
    pub command: &'t str,
    family: Option<&'t str>,
}

impl<'t> Banner<'t> {
    pub fn of(text: &'t str) -> Option<Self> {
        let (_, banner) = text.lines().take(BANNER_LINES).find_map(|line| line.split_once(BANNER_START))?;
        let (source, command) = banner.split_once(BEFORE_COMMAND)?;
        let family = source.rsplit('/').next()?.strip_suffix(DEFINITIONS.ending);
        Some(Self { command: command.split([' ', '`']).next()?, family })
    }

    /// Whether one of `templates` gives a file with this banner at `path`, which is within their output.
    pub fn belongs_at(&self, path: &str, templates: &[String]) -> bool {
        templates
            .iter()
            .any(|template| self.family.map_or(template == path, |family| template.replace(FAMILY, family) == path))
    }
}

/// A file's text with the line ends that nvgen writes, which a checkout may have changed.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).replace("\r\n", "\n"))
}

fn hidden_beside(path: &Path, ending: &str) -> PathBuf {
    path.with_file_name(format!(".{}{ending}", path.file_name().unwrap_or_default().display()))
}

pub fn draft(path: &Path) -> PathBuf {
    hidden_beside(path, &format!(".{}{DRAFT}", process::id()))
}

pub fn receipt_path(path: &Path) -> PathBuf {
    hidden_beside(path, RECEIPT)
}

pub fn is_receipt(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(RECEIPT)
}

pub fn receipt(command: &str, text: &str) -> String {
    let checksum = names::checksum(&text.replace("\r\n", "\n"));
    format!("{BANNER_START}{BEFORE_COMMAND}{command}`.\n{checksum}\n")
}

/// The command that a receipt for `text`, the file at `path`, names.
pub fn receipt_command(path: &Path, text: &str) -> Option<String> {
    let found = read(&receipt_path(path)).ok()?;
    Banner::of(&found).filter(|banner| receipt(banner.command, text) == found).map(|banner| banner.command.into())
}
