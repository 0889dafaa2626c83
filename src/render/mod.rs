//! Renders the database through templates.
//!
//! A folder of templates is an output. In it, `name.j2` renders to `name`; a name with `[family]` renders once for each
//! family; a name with a part that starts with `_` is only for other templates to use. An empty result is no file.

mod data;
mod engine;
mod filters;
mod group;
mod ir_tests;
mod lowering;
pub(crate) mod object;
mod overview;
mod reads;
mod remembered;
mod tables;

use std::sync::Arc;

use minijinja::{Value, context};

use self::engine::{Engine, Mistake, Run};
use self::object::ToValue;
use self::overview::DatabaseView;
use self::remembered::Remembered;
use crate::error::{Diagnostic, Error, Result};
use crate::model::Database;
use crate::source::{self, SourceFile};

pub const TEMPLATE_ENDING: &str = ".j2";
pub const FAMILY: &str = "[family]";
/// The subcommand that renders a template which is in no output.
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

impl Templates {
    pub fn new(own: Vec<Arc<SourceFile>>) -> Result<Self> {
        Engine::new(own).map(Self)
    }

    /// The names of the outputs, sorted.
    pub fn outputs(&self) -> Vec<&str> {
        let mut outputs: Vec<_> = self.rendered().map(|(output, _, _)| output).collect();
        outputs.dedup();
        outputs
    }

    /// Each template that gives files: its output, its name, and the path of its files within the output.
    fn rendered(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.0.templates().filter(|name| !name.split('/').any(|part| part.starts_with('_'))).filter_map(|name| {
            let (output, path) = name.strip_suffix(TEMPLATE_ENDING)?.split_once('/')?;
            Some((output, name, path))
        })
    }

    /// Renders the outputs with these `names`, each for a folder of its name.
    pub fn render(&self, database: &Database, names: &[&str]) -> Result<Vec<Output>> {
        let known = self.outputs();
        if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
            return Err(Diagnostic::unknown("output", unknown, known).into());
        }
        let data = Data::new(database);
        let (places, runs): (Vec<_>, Vec<_>) = self.jobs(&data, names).into_iter().unzip();
        let texts = self.0.render(&runs).map_err(report)?;
        let mut files: Vec<_> = places.into_iter().zip(texts).filter(|(_, text)| !text.trim().is_empty()).collect();
        files.sort_by(|(a, _), (b, _)| a.cmp(b));

        let mut errors = Error::default();
        for ((output, path), _) in files.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| &pair[0]) {
            errors.push(Diagnostic::new(format!("two templates give {output}/{path}")).help("rename the family"));
        }
        let output = |&name: &&str| Output {
            folder: name.into(),
            command: command(name).into(),
            templates: self.rendered().filter(|it| it.0 == name).map(|(_, _, path)| path.into()).collect(),
            files: files.extract_if(.., |(at, _)| at.0 == name).map(|((_, path), text)| File { path, text }).collect(),
        };
        errors.or(names.iter().map(output).collect())
    }

    /// Each file of the outputs with these `names`: its output and path, and the run that gives it.
    fn jobs<'a>(&'a self, data: &Data<'a>, names: &[&str]) -> Vec<((&'a str, String), Run<'a>)> {
        let mut jobs = Vec::new();
        for (output, template, path) in self.rendered().filter(|(output, _, _)| names.contains(output)) {
            let job = |path, family| ((output, path), data.run(template, family, command(output)));
            if path.contains(FAMILY) {
                let families = data.database.families.iter().enumerate();
                jobs.extend(families.map(|(index, it)| job(path.replace(FAMILY, &it.name), Some(index))));
            } else {
                jobs.push(job(path.into(), None));
            }
        }
        // The largest first, so that no core is left alone with one at the end.
        jobs.sort_by_key(|(_, run)| std::cmp::Reverse(run.entries));
        jobs
    }

    /// Renders one template by its name, with `variables` beside the database.
    #[cfg(feature = "cli")]
    pub fn render_one(&self, database: &Database, template: &str, variables: Value) -> Result<String> {
        let data = Data::new(database);
        let run = data.run(template, None, RENDER);
        let run = Run { variables: context! { ..variables, ..run.variables }, ..run };
        Ok(self.0.render(&[run]).map_err(report)?.remove(0))
    }

    /// What is wrong with the outputs and the `extra` template, as far as a `part` of the database can show it.
    pub fn misspellings(&self, part: &Database, extra: Option<&str>) -> Error {
        let data = Data::new(part);
        let jobs = self.jobs(&data, &self.outputs()).into_iter().map(|(_, run)| run);
        let runs: Vec<_> = jobs.chain(extra.map(|template| data.run(template, None, RENDER))).collect();
        let mistakes = self.0.render(&runs).err().unwrap_or_default();
        report(mistakes.into_iter().filter(|mistake| mistake.is_certain).collect())
    }
}

/// The subcommand that writes an output. A user's own output has none of its own.
fn command(output: &str) -> &str {
    if source::is_built_in_output(output) { output } else { "all" }
}

fn report(mistakes: Vec<Mistake>) -> Error {
    Error::from_iter(mistakes.into_iter().map(|mistake| mistake.diagnostic)).tidied()
}

/// What all runs share.
struct Data<'a> {
    database: &'a Database,
    db: Value,
}

impl<'a> Data<'a> {
    fn new(database: &'a Database) -> Self {
        Self { database, db: Remembered::of(Value::from_object(DatabaseView { database: database.clone() })) }
    }

    /// A run for the family with this index, or for all.
    fn run(&self, template: &'a str, family: Option<usize>, output: &str) -> Run<'a> {
        let all = &self.database.families;
        let given = family.map_or(&all[..], |index| &all[index..=index]);
        let view = |index| self.db.get_attr("families").and_then(|all| all.get_item_by_index(index)).ok();
        Run {
            template,
            variables: context! { db => &self.db, family => family.and_then(view).to_value(), output },
            family: family.map(|index| &*all[index].name),
            entries: given.iter().map(|it| it.instructions.len() + it.intrinsics.len() + it.builtins.len()).sum(),
        }
    }
}
