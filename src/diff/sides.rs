//! Reads the two sides of a comparison from folders, git revisions or the working tree.

use std::path::{Path, PathBuf};

use super::git::Repository;
use crate::Generator;
use crate::error::{Diagnostic, Result};
use crate::files::{DEFINITIONS, FileKind, Files, TEMPLATES};

pub struct Side {
    pub definitions: Files,
    /// `None` for a bare folder of definitions, which says nothing about templates.
    pub templates: Option<Files>,
}

impl Side {
    /// `None` is the working tree.
    pub fn read(generator: &Generator, name: Option<&str>) -> Result<Self> {
        let folders = |kind: &FileKind, given: &[PathBuf]| match given {
            [] if Path::new(DEFINITIONS.folder).is_dir() => vec![kind.folder.into()],
            [] => vec![Repository::find().map(|repository| repository.root).unwrap_or_default().join(kind.folder)],
            given => given.to_vec(),
        };
        let folders = Folders {
            definitions: folders(&DEFINITIONS, &generator.defs),
            templates: folders(&TEMPLATES, &generator.templates),
        };
        let Some(name) = name else { return folders.read("the working tree", if_present) };
        let as_folder = Path::new(name).is_dir().then(|| Self::of_folder(Path::new(name)));
        if let Some(Ok(side)) = as_folder {
            return Ok(side);
        }
        let (revision, folder) =
            name.split_once(':').map_or((name, None), |(revision, folder)| (revision, Some(folder)));
        let found = Repository::find().and_then(|repository| Ok((repository.tree(revision)?, repository)));
        let (tree, repository) = match (found, as_folder) {
            (Ok(found), _) => found,
            (_, Some(failed)) => return failed,
            (Err(cause), None) => {
                return Err(Diagnostic::new(format!("`{name}` is neither a folder nor a git revision"))
                    .help(cause.message)
                    .into());
            }
        };
        let definitions = folder.map_or(folders.definitions, |folder| vec![repository.root.join(folder)]);
        Folders { definitions, ..folders }.read(&format!("the revision `{revision}`"), |kind, folder| {
            repository.read_folder(revision, &tree, folder, kind)
        })
    }

    /// A checkout, its folder of definitions, or any other such folder.
    fn of_folder(folder: &Path) -> Result<Self> {
        let checkout = match folder.join(DEFINITIONS.folder).is_dir() {
            true => Some(folder),
            false => folder.parent().filter(|_| folder.ends_with(DEFINITIONS.folder)),
        };
        let within = |kind: &FileKind| checkout.map(|checkout| checkout.join(kind.folder));
        let templates = within(&TEMPLATES).filter(|templates| templates.is_dir());
        let folders = Folders {
            definitions: vec![within(&DEFINITIONS).unwrap_or(folder.into())],
            templates: Vec::from_iter(templates),
        };
        folders.read("this side", if_present)
    }
}

struct Folders {
    definitions: Vec<PathBuf>,
    templates: Vec<PathBuf>,
}

impl Folders {
    fn read(&self, side: &str, read: impl Fn(&FileKind, &Path) -> Result<Files>) -> Result<Side> {
        let mut definitions = Files::new();
        for folder in &self.definitions {
            let files = read(&DEFINITIONS, folder)?;
            // Otherwise all of the other side would pass as added, whatever broke.
            if files.is_empty() {
                let nothing = Diagnostic::new(format!("found no definitions in {} of {side}", folder.display()));
                let help = "name their folder with --defs, or for one revision as REVISION:FOLDER; compare a submodule within it";
                return Err(nothing.help(help).into());
            }
            definitions.extend(files);
        }
        let templates: Vec<_> = self.templates.iter().map(|folder| read(&TEMPLATES, folder)).collect::<Result<_>>()?;
        Ok(Side { definitions, templates: (!templates.is_empty()).then(|| templates.concat()) })
    }
}

fn if_present(kind: &FileKind, folder: &Path) -> Result<Files> {
    if folder.exists() { kind.read_folder(folder) } else { Ok(Files::new()) }
}
