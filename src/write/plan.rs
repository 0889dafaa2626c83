//! Compares a folder with rendered files.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::ownership::{self, Banner, DRAFT};
use crate::error::{Diagnostic, Error, Result};
use crate::parallel;
use crate::render::{FAMILY, Output};

#[derive(Debug, PartialEq, Eq)]
pub enum State {
    Missing,
    Stale,
    LeftOver,
    /// Something that nvgen may not replace, for this reason.
    InTheWay(String),
}

/// A path that is not as it should be.
pub struct Change<'a> {
    pub path: PathBuf,
    pub state: State,
    /// The wanted text, if the path should be a file.
    pub text: Option<Cow<'a, str>>,
}

/// Everything that differs, sorted by path.
pub struct Plan<'a> {
    pub changes: Vec<Change<'a>>,
}

/// A file as it should be.
struct Wanted<'a> {
    path: PathBuf,
    text: Cow<'a, str>,
    command: &'a str,
}

impl<'a> Plan<'a> {
    pub fn new(root: &Path, outputs: &'a [Output]) -> Result<Self> {
        let mut wanted: Vec<_> = outputs.iter().flat_map(|output| wanted_files(root, output)).collect();
        let below_root = |path: &'_ &Path| *path != root;
        let folders: BTreeSet<_> =
            wanted.iter().flat_map(|file| file.path.ancestors().skip(1).take_while(below_root)).collect();
        let obstacles: Vec<PathBuf> =
            folders.into_iter().filter(|folder| is_no_folder(folder)).map(Path::to_owned).collect();
        wanted.retain(|file| !obstacles.iter().any(|obstacle| file.path.starts_with(obstacle)));

        let mut errors = Error::default();
        let mut changes = Vec::new();
        let paths: BTreeSet<&Path> = wanted.iter().map(|file| &*file.path).collect();
        for output in outputs {
            let templates: Vec<_> = output.templates.iter().map(String::as_str).collect();
            let folder = root.join(&output.folder);
            if !templates.is_empty() && (output.folder.is_empty() || !is_no_folder(&folder)) {
                errors.keep(Sweep { output, wanted: &paths }.folder(&folder, "", &templates, &mut changes));
            }
        }
        let states: Vec<_> =
            parallel::map(&wanted, |file| file.state().map_err(|error| Diagnostic::io("read", &file.path, &error)));
        for (Wanted { path, text, .. }, state) in wanted.into_iter().zip(states) {
            changes.extend(errors.keep(state).flatten().map(|state| Change { path, state, text: Some(text) }));
        }
        let no_folder =
            |path| Change { path, state: State::InTheWay("it is a file or a link, not a folder".into()), text: None };
        changes.extend(obstacles.into_iter().map(no_folder));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        errors.or(Self { changes })
    }
}

/// The files of an output, with a receipt for each whose banner does not tell that it belongs there.
fn wanted_files<'a>(root: &Path, Output { folder, command, files, templates }: &'a Output) -> Vec<Wanted<'a>> {
    let mut wanted = Vec::new();
    for file in files {
        let path = root.join(folder).join(&file.path);
        let tells = |banner: Banner| {
            banner.command == command && (templates.is_empty() || banner.belongs_at(&file.path, templates))
        };
        if !Banner::of(&file.text).is_some_and(tells) {
            let (path, text) = (ownership::receipt_path(&path), ownership::receipt(command, &file.text).into());
            wanted.push(Wanted { path, text, command });
        }
        wanted.push(Wanted { path, text: file.text.as_str().into(), command });
    }
    wanted
}

/// Whether something other than a real folder is at `path`. A link could lead anywhere.
fn is_no_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| !found.is_dir())
}

impl Wanted<'_> {
    /// `None` if the file is fresh.
    fn state(&self) -> io::Result<Option<State>> {
        let found = match fs::symlink_metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Some(State::Missing)),
            found => found?,
        };
        if !found.is_file() {
            return Ok(Some(State::InTheWay("it is not a regular file".into())));
        }
        if found.len() == self.text.len() as u64 && fs::read(&self.path)? == self.text.as_bytes() {
            return Ok(None);
        }
        let text = ownership::read(&self.path)?;
        if text == self.text {
            return Ok(None);
        }
        // The banner of another family shows a user's copy.
        let wanted = Banner::of(&self.text);
        let banner = Banner::of(&text)
            .filter(|&found| wanted.is_none_or(|wanted| wanted == found) || found.command != self.command);
        Ok(Some(match ownership::receipt_command(&self.path, &text).or(banner.map(|banner| banner.command.into())) {
            Some(owner) if owner == self.command => State::Stale,
            Some(owner) => State::InTheWay(format!("it belongs to `nvgen {owner}`")),
            None => State::InTheWay("it is not a file as nvgen generated it".into()),
        }))
    }
}

/// Looks for the files that a command generated once, and would not now.
struct Sweep<'a> {
    output: &'a Output,
    wanted: &'a BTreeSet<&'a Path>,
}

impl Sweep<'_> {
    /// Enters only the folders that `templates` can write to. Another may be huge, or hold another output.
    /// `within` is the folder's path in the output, with a `/` at its end.
    fn folder(
        &self,
        folder: &Path,
        within: &str,
        templates: &[&str],
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic> {
        let failed = |error| Diagnostic::io("read the folder", folder, &error);
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(failed)?,
        };
        for entry in entries {
            let entry = entry.map_err(failed)?;
            let (path, kind) = (entry.path(), entry.file_type().map_err(failed)?);
            let name = entry.file_name().display().to_string();
            if kind.is_dir() {
                let split = templates.iter().filter_map(|template| template.split_once('/'));
                let inner: Vec<_> = split.filter(|(first, _)| can_give(first, &name)).map(|(_, rest)| rest).collect();
                if !inner.is_empty() {
                    self.folder(&path, &format!("{within}{name}/"), &inner, changes)?;
                }
            } else if kind.is_file() && !self.wanted.contains(&*path) && self.wrote(&path, within, &name) {
                changes.push(Change { path, state: State::LeftOver, text: None });
            }
        }
        Ok(())
    }

    /// Whether the command wrote the file under this very name.
    fn wrote(&self, path: &Path, within: &str, name: &str) -> bool {
        let Output { command, templates, .. } = self.output;
        let (own_path, has_receipt) = ([within, name].concat(), ownership::receipt_path(path).is_file());
        let may_be_generated = has_receipt
            || ownership::is_receipt(name)
            || templates.iter().any(|template| can_give(template, &own_path));
        let is_generated = |text: String| {
            let fits = |banner: Banner| {
                banner.command == command && (ownership::is_receipt(name) || banner.belongs_at(&own_path, templates))
            };
            Banner::of(&text).is_some_and(fits) || ownership::receipt_command(path, &text).as_ref() == Some(command)
        };
        name.ends_with(DRAFT) || (may_be_generated && ownership::read(path).is_ok_and(is_generated))
    }
}

/// False if a template's path, or a part of it, renders to `name` for no family.
fn can_give(part: &str, name: &str) -> bool {
    match part.split_once(FAMILY).zip(part.rsplit_once(FAMILY)) {
        Some(((before, _), (_, after))) => name.starts_with(before) && name.ends_with(after),
        None => part == name,
    }
}
