//! Loads the two sides of a comparison from folders, git revisions or the working tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::Repository;
use crate::error::{Diagnostic, Error, Result};
use crate::files::DEFINITIONS;
use crate::load::{self, Request};
use crate::source::SourceFile;
use crate::{Database, Generator, parallel};

/// Where a checkout keeps its definitions, unless `--defs` says otherwise.
const DEFAULT_FOLDER: &str = "defs";

type Files = Vec<Arc<SourceFile>>;

/// The families that differ, as they are on each side. Without `new`, that side is the working tree.
pub fn load(generator: &Generator, old: &str, new: Option<&str>) -> Result<[Database; 2]> {
    let folders = match &generator.defs[..] {
        [] if Path::new(DEFAULT_FOLDER).is_dir() => vec![DEFAULT_FOLDER.into()],
        [] => vec![Repository::find().map(|repository| repository.root).unwrap_or_default().join(DEFAULT_FOLDER)],
        given => given.to_vec(),
    };
    let sides = both(&[Some(old), new], |side| read(*side, &folders))?;
    let compares_folders = new.is_none() && Path::new(old).is_dir();
    if sides[1].is_empty() && (sides[0].is_empty() || compares_folders) {
        // Better than a check that passes, or a report that all is gone, because of a wrong path.
        let nothing = Diagnostic::new(format!("found no definitions to compare in {}", folders[0].display()));
        return Err(nothing.help("name their folder with --defs").into());
    }

    let [old_texts, new_texts] = sides.each_ref().map(texts_by_family);
    let families: BTreeSet<_> = old_texts.keys().chain(new_texts.keys()).flatten().copied().collect();
    let selected = &generator.request.families;
    load::check_families(selected, &families.into_iter().collect::<Vec<_>>())?;
    let differs = |family: Option<&str>| old_texts.get(&family) != new_texts.get(&family);
    let shared_differs = differs(None);
    let is_needed = |file: &&Arc<SourceFile>| {
        let is_selected = |name| selected.is_empty() || selected.iter().any(|it| it == name);
        load::family_of(file).is_none_or(|name| is_selected(name) && (shared_differs || differs(Some(name))))
    };
    let request = Request { families: Vec::new(), ..generator.request.clone() };
    both(&sides, |files| load::load(files.iter().filter(is_needed).cloned().collect(), false, &request))
}

/// Works on both sides at once, and reports the errors of both.
fn both<T: Sync, R: Send>(sides: &[T; 2], work: impl Fn(&T) -> Result<R> + Send + Sync) -> Result<[R; 2]> {
    let mut errors = Error::default();
    let results: Vec<R> =
        parallel::map::<_, _, Vec<_>>(sides, work).into_iter().filter_map(|result| errors.keep(result)).collect();
    results.try_into().map_err(|_| errors)
}

/// The shared tables are under `None`.
fn texts_by_family(files: &Files) -> BTreeMap<Option<&str>, Vec<&str>> {
    let mut texts: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    files.iter().for_each(|file| texts.entry(load::family_of(file)).or_default().push(&file.text));
    texts
}

fn read(side: Option<&str>, folders: &[PathBuf]) -> Result<Files> {
    let files: Result<Vec<Files>> = match side {
        None => folders.iter().filter(|it| it.exists()).map(|it| DEFINITIONS.read_folder(it)).collect(),
        Some(folder) if Path::new(folder).is_dir() => {
            let within_checkout = Path::new(folder).join(DEFAULT_FOLDER);
            let folder = if within_checkout.is_dir() { &within_checkout } else { Path::new(folder) };
            return DEFINITIONS.read_folder(folder);
        }
        Some(revision) => {
            let neither = |cause: Diagnostic| {
                Diagnostic::new(format!("`{revision}` is neither a folder nor a git revision")).help(cause.message)
            };
            let repository = Repository::find().map_err(neither)?;
            let tree = repository.tree(revision).map_err(neither)?;
            folders.iter().map(|folder| repository.read_folder(revision, &tree, folder, DEFINITIONS.ending)).collect()
        }
    };
    Ok(files?.concat())
}
