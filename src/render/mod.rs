//! Renders the database through templates.
//!
//! A folder of templates is an output. In it, `name.j2` renders to `name`; a name with `[family]` renders once for each
//! family; a name with a part that starts with `_`, other than Python's `__init__`, is only for other templates to
//! use. An empty result is no file.

mod calls;
mod data;
pub(crate) mod descriptors;
mod engine;
mod explain;
mod filters;
mod generics;
mod group;
mod instruction_tables;
mod ir_tests;
mod literal;
mod lowering;
mod matrices;
pub(crate) mod object;
mod overview;
mod page;
mod tables;
mod target_tables;

use std::path::PathBuf;
use std::sync::LazyLock;

use itertools::Itertools as _;
use minijinja::{Value, context};

use self::engine::Engine;
use self::object::cached;
use self::overview::DatabaseView;
use crate::error::{Diagnostic, Error, Result};
use crate::files::{Files, TEMPLATES};
use crate::model::Database;
use crate::parallel;

pub const FAMILY: &str = "[family]";
/// The subcommand that renders a template which is in no output.
#[cfg(feature = "cli")]
pub const RENDER: &str = "render";

/// A rendered file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its path below the output folder, with `/` between the parts.
    pub path: String,
    /// What it holds.
    pub text: String,
}

/// The files that one folder of templates gives.
pub struct Output {
    /// Where they go, below the folder that is written. Empty for that folder itself.
    pub folder: String,
    /// The subcommand that their banners name.
    pub command: String,
    /// The paths of the templates, which tell in which folders files can be left over.
    pub templates: Vec<String>,
    /// Sorted by path.
    pub files: Vec<File>,
}

/// The built-in templates, with the user's over them.
pub struct Templates(Engine);

/// A template that gives files.
struct Page<'a> {
    output: &'a str,
    template: &'a str,
    /// The path of its files within the output.
    path: &'a str,
}

impl Templates {
    /// A template that is in neither set is looked for in the folder `beside`.
    pub fn new(own: Files, beside: Option<PathBuf>) -> Self {
        Self(Engine::new(own, beside))
    }

    /// The names of the outputs, sorted.
    pub fn outputs(&self) -> Vec<&str> {
        self.pages().map(|page| page.output).dedup().collect()
    }

    fn pages(&self) -> impl Iterator<Item = Page<'_>> {
        let is_helper = |part: &str| part.starts_with('_') && !part.starts_with("__init__.");
        self.0.templates().filter(move |name| !name.split('/').any(is_helper)).filter_map(|template| {
            let (output, path) = template.strip_suffix(TEMPLATES.ending)?.split_once('/')?;
            Some(Page { output, template, path })
        })
    }

    /// Renders the outputs with these `names`, each for a folder of its name.
    pub fn render(&self, database: &Database, names: &[&str]) -> Result<Vec<Output>> {
        let known = self.outputs();
        if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
            return Err(Diagnostic::unknown("output", unknown, known).into());
        }
        let db = cached(DatabaseView::new(database));
        let pages = self.pages().filter(|page| names.contains(&page.output)).collect_vec();
        let rendered: Vec<_> = parallel::map(&pages, |page| self.render_page(page, &db));
        parallel::drop_later(db);

        let mut errors = Error::default();
        let output = |&name: &&str| Output {
            folder: name.into(),
            command: command(name).into(),
            templates: pages.iter().filter(|page| page.output == name).map(|page| page.path.into()).collect(),
            files: Vec::new(),
        };
        let mut outputs = names.iter().map(output).collect_vec();
        for (page, files) in pages.iter().zip(rendered) {
            let output = outputs.iter_mut().find(|output| output.folder == page.output).expect("it was asked for");
            output.files.extend(errors.keep(files).into_iter().flatten().filter(|file| !file.text.trim().is_empty()));
        }
        for Output { folder, files, .. } in &mut outputs {
            files.sort_by(|a, b| a.path.cmp(&b.path));
            for path in files.iter().map(|file| &file.path).duplicates() {
                errors.push(Diagnostic::new(format!("two templates give {folder}/{path}")).help("rename the family"));
            }
        }
        errors.or(outputs)
    }

    fn render_page(&self, page: &Page, db: &Value) -> Result<Vec<File>, Diagnostic> {
        let render =
            |family: &Value| self.0.render(page.template, &context! { db, family, output => command(page.output) });
        if !page.path.contains(FAMILY) {
            return Ok(vec![File { path: page.path.into(), text: render(&().into())? }]);
        }
        let families = db.get_attr("families").and_then(|all| all.try_iter()).into_iter().flatten().collect_vec();
        parallel::map(&families, |family| {
            let name = family.get_attr("name").unwrap_or_default().to_string();
            let blame = |error| Diagnostic { variant: Some(format!("family = '{name}'")), ..error };
            Ok(File { path: page.path.replace(FAMILY, &name), text: render(family).map_err(blame)? })
        })
    }

    /// Renders one template by its name, with `variables` beside the database.
    #[cfg(feature = "cli")]
    pub fn render_one(&self, database: &Database, template: &str, variables: Value) -> Result<String> {
        let variables =
            context! { db => cached(DatabaseView::new(database)), family => (), output => RENDER, ..variables };
        Ok(self.0.render(template, &variables)?)
    }
}

/// The subcommand that writes an output. A user's own output has none of its own.
fn command(output: &str) -> &str {
    static BUILT_IN: LazyLock<Files> = LazyLock::new(|| TEMPLATES.built_in());
    if BUILT_IN.iter().any(|file| file.name.split('/').next() == Some(output)) { output } else { "all" }
}
