//! The way in: says which definitions and templates to use, and which part of them.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::database::Database;
use crate::error::{Diagnostic, Error, Result};
use crate::files::{self, DEFINITIONS, TEMPLATES};
use crate::load::{self, Request};
use crate::render::{File, Output, Templates};
use crate::usage::Usage;
use crate::{lookup, select, write};

// The generated crate's build script has the same code.
#[path = "../templates/rust/_rustflags.rs.j2"]
mod rustflags;

/// Loads definitions and renders outputs from them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Generator {
    pub(crate) request: Request,
    pub(crate) defs: Vec<PathBuf>,
    pub(crate) no_default_defs: bool,
    pub(crate) templates: Vec<PathBuf>,
    used_by: Vec<PathBuf>,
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

    /// The names, signatures and address spaces of this release of LLVM and Clang, like 19. The default is 22.
    pub fn llvm(mut self, release: u32) -> Self {
        self.request.llvm = Some(release);
        self
    }

    /// Only what the sources in this file or folder name, rare variants included. It can be called several times.
    pub fn used_by(mut self, path: impl Into<PathBuf>) -> Self {
        self.used_by.push(path.into());
        self
    }

    /// The rare variants too. A large family has a hundred thousand.
    pub fn rare(mut self) -> Self {
        self.request.rare = true;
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
    ///
    /// ```
    /// let database = nvgen::Generator::new().families(["warp"]).target("sm_80").load()?;
    /// let found = database.find("__nvvm_redux_sync_umax")?;
    /// assert_eq!(&*found.instructions[0].opcode, "redux.sync.max.u32");
    /// assert!(found.instructions[0].signature.effects.has(nvgen::model::Effect::Warp));
    /// # nvgen::Result::<()>::Ok(())
    /// ```
    pub fn load(&self) -> Result<Database> {
        self.load_for(&self.request()?)
    }

    /// The selection, with what the sources use.
    pub(crate) fn request(&self) -> Result<Request> {
        let usage = (!self.used_by.is_empty()).then(|| Usage::read(&self.used_by)).transpose()?.map(Arc::new);
        Ok(Request { usage, ..self.request.clone() })
    }

    pub(crate) fn load_for(&self, request: &Request) -> Result<Database> {
        let mut files = DEFINITIONS.built_in();
        files.retain(|file| !self.no_default_defs || load::family_of(file).is_none());
        files.extend(DEFINITIONS.read_folders(&self.defs)?);
        load::load(files, request)
    }

    /// Renders outputs, such as `headers`, in memory. Each path starts with the name of its output.
    pub fn render(&self, outputs: &[&str]) -> Result<Vec<File>> {
        let (database, templates) = self.read(None)?;
        let in_folder = |Output { folder, files, .. }| {
            files.into_iter().map(move |file| File { path: format!("{folder}/{}", file.path), ..file })
        };
        Ok(templates.render(&database, outputs)?.into_iter().flat_map(in_folder).collect())
    }

    /// Writes an output, such as `headers`, into `folder`, as the command of that name does.
    pub fn write(&self, output: &str, folder: impl AsRef<Path>) -> Result<()> {
        self.write_database(output, folder.as_ref()).map(drop)
    }

    fn write_database(&self, output: &str, folder: &Path) -> Result<Database> {
        let (database, templates) = self.read(None)?;
        let mut outputs = templates.render(&database, &[output])?;
        outputs[0].folder.clear();
        write::write(folder, &outputs).map(|_| database)
    }

    /// For a build script: writes an output, such as `rust`, into the folder of that name in `OUT_DIR`, and tells Cargo
    /// when to run the script again. For `rust` it also checks the flags that collective instructions need.
    ///
    /// ```no_run
    /// fn main() -> nvgen::Result<()> {
    ///     nvgen::Generator::new().families(["atom", "sreg"]).target("sm_80").build("rust")
    /// }
    /// ```
    pub fn build(&self, output: &str) -> Result<()> {
        let unset = || Diagnostic::new("OUT_DIR is not set").help("outside a build script, call `write`");
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(unset)?);
        // Without any such line, Cargo would run the script after every edit to the package.
        // The script needs no line of its own, and may have any name.
        println!("cargo::rerun-if-env-changed=RUSTC");
        for folder in self.defs.iter().chain(&self.templates).chain(&self.used_by) {
            println!("cargo::rerun-if-changed={}", folder.display());
        }
        if output == "rust" {
            let failed = |error| Diagnostic::new(format!("cannot check rustc's flags: {error}"));
            rustflags::check_rustflags(&out_dir).map_err(failed)?;
        }
        let database = self.write_database(output, &out_dir.join(output))?;
        for reason in select::empty_families(&database).into_iter().chain(lookup::misspelt_wrappers(&database)) {
            println!("cargo::warning={reason}");
        }
        Ok(())
    }

    /// The database and the templates. `lone` is a template that is in none of the folders.
    pub(crate) fn read(&self, lone: Option<&Path>) -> Result<(Database, Templates)> {
        let mut errors = Error::default();
        let both = errors.keep(self.load()).zip(errors.keep(self.read_templates(lone)));
        both.ok_or_else(|| errors.tidied())
    }

    pub(crate) fn read_templates(&self, lone: Option<&Path>) -> Result<Templates> {
        let mut own = TEMPLATES.read_folders(&self.templates)?;
        own.extend(lone.map(|path| files::read(&path.display().to_string(), path)).transpose()?);
        Ok(Templates::new(own, lone.and_then(Path::parent).map(Path::to_owned)))
    }
}
