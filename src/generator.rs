//! The way in: says which definitions and templates to use, and which part of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Diagnostic, Error, Result};
use crate::load::{self, Request};
use crate::model::Database;
use crate::render::{File, TEMPLATE_ENDING, Templates};
use crate::source::{self, SourceFile};

/// Loads definitions and renders outputs from them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Generator {
    request: Request,
    defs: Vec<PathBuf>,
    no_default_defs: bool,
    templates: Vec<PathBuf>,
}

impl Generator {
    /// Everything in the built-in tables, through the built-in templates.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only these families. The other families' files are not even read.
    pub fn families(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.request.families.extend(names.into_iter().map(Into::into));
        self
    }

    /// Only what this architecture has, like `sm_90a`.
    pub fn target(mut self, architecture: impl Into<String>) -> Self {
        self.request.target = Some(architecture.into());
        self
    }

    /// Only what this PTX version has, like `8.0`.
    pub fn ptx(mut self, version: impl Into<String>) -> Self {
        self.request.ptx = Some(version.into());
        self
    }

    /// Adds a folder of definitions.
    pub fn defs(mut self, folder: impl Into<PathBuf>) -> Self {
        self.defs.push(folder.into());
        self
    }

    /// Leaves out the built-in families. The shared types and targets stay.
    pub fn no_default_defs(mut self) -> Self {
        self.no_default_defs = true;
        self
    }

    /// Adds a folder of templates, which replace built-in ones of the same path.
    pub fn templates(mut self, folder: impl Into<PathBuf>) -> Self {
        self.templates.push(folder.into());
        self
    }

    /// Reads, expands and checks the definitions.
    pub fn load(&self) -> Result<Database> {
        load::load(read_folders(&self.defs, ".toml")?, !self.no_default_defs, &self.request)
    }

    /// Renders outputs, such as `headers`, in memory. Each path starts with the name of its output.
    pub fn render(&self, outputs: &[&str]) -> Result<Vec<File>> {
        self.read_templates()?.render(&self.load()?, outputs)
    }

    pub(crate) fn read_templates(&self) -> Result<Templates> {
        Ok(Templates::new(read_folders(&self.templates, TEMPLATE_ENDING)?))
    }
}

fn read_folders(folders: &[PathBuf], ending: &str) -> Result<Vec<Arc<SourceFile>>> {
    let read = |folder: &Path| match source::read_folder(folder, ending)? {
        files if files.is_empty() => {
            Err(Diagnostic::new(format!("{} holds no {ending} file", folder.display())).into())
        }
        files => Result::<_>::Ok(files),
    };
    let mut errors = Error::default();
    let files = folders.iter().filter_map(|folder| errors.keep(read(folder))).flatten().collect();
    errors.or(files)
}
