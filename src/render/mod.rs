//! Renders the database through templates.
//!
//! A folder of templates is an output. In it, `name.j2` renders to `name`; a name with `[family]` renders once for each
//! family; a name with a part that starts with `_` is only for other templates to use. An empty result is no file.

mod data;
mod explain;
mod filters;
mod group;
mod ir_tests;
mod lowering;
pub(crate) mod object;
mod overview;
mod remembered;
mod tables;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value, context};

use self::explain::{explain, is_exhausted};
use self::object::ToValue;
use self::overview::{DatabaseView, FamilyView};
use self::remembered::Remembered;
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Database, Text};
use crate::source::{self, SourceFile};
use crate::{limits, parallel};

pub const TEMPLATE_ENDING: &str = ".j2";
pub const FAMILY: &str = "[family]";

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
pub struct Templates {
    files: Arc<BTreeMap<Text, Arc<SourceFile>>>,
    environment: Environment<'static>,
}

/// One file to render.
struct Job<'a> {
    output: usize,
    template: &'a str,
    family: Option<&'a Arc<FamilyView>>,
    path: String,
}

impl Templates {
    pub fn new(own: Vec<Arc<SourceFile>>) -> Self {
        let files = source::built_in_templates().into_iter().chain(own).map(|file| (file.name.clone(), file));
        let files: Arc<BTreeMap<_, _>> = Arc::new(files.collect());
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_recursion_limit(limits::TEMPLATE_DEPTH);
        environment.set_debug(false);
        filters::add_to(&mut environment);
        let known = files.clone();
        environment.set_loader(move |name| Ok(known.get(name).map(|file| file.text.to_string())));
        Self { files, environment }
    }

    /// The names of the outputs, sorted.
    pub fn outputs(&self) -> Vec<&str> {
        let mut outputs: Vec<_> = self.rendered().map(|(output, _, _)| output).collect();
        outputs.dedup();
        outputs
    }

    /// Each template that gives files: its output, its name, and the path of its files within the output.
    fn rendered(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.files.keys().filter(|name| !name.split('/').any(|part| part.starts_with('_'))).filter_map(|name| {
            let (output, path) = name.strip_suffix(TEMPLATE_ENDING)?.split_once('/')?;
            Some((output, &**name, path))
        })
    }

    /// Renders the outputs with these `names`, each for a folder of its name.
    pub fn render(&self, database: &Database, names: &[&str]) -> Result<Vec<Output>> {
        let known = self.outputs();
        if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
            return Err(Diagnostic::unknown("output", unknown, known).into());
        }
        let view = DatabaseView::new(database);
        let (mut outputs, mut jobs) = (Vec::new(), Vec::new());
        for (output, &name) in names.iter().enumerate() {
            let mut templates = Vec::new();
            for (_, template, path) in self.rendered().filter(|(folder, _, _)| *folder == name) {
                let job = |family, path| Job { output, template, family, path };
                if path.contains(FAMILY) {
                    jobs.extend(view.families.iter().map(|it| job(Some(it), path.replace(FAMILY, &it.family.name))));
                } else {
                    jobs.push(job(None, path.into()));
                }
                templates.push(path.into());
            }
            // A user's own output has no subcommand of its own.
            let command = if source::is_built_in_output(name) { name } else { "all" };
            outputs.push(Output { folder: name.into(), command: command.into(), templates, files: Vec::new() });
        }
        // The largest first, so that no core is left alone with one at the end.
        jobs.sort_by_key(|job| std::cmp::Reverse(job.family.map_or(usize::MAX, |family| family.entries())));
        let db = Remembered::of(view.to_value());
        // A template that fails for one family has shown its fault, and may take long to fail for each of the others.
        let failed = Mutex::new(BTreeSet::new());
        let failed = || failed.lock().expect("nothing panics while it holds the lock");
        let rendered = parallel::map(&jobs, |job| {
            if failed().contains(job.template) {
                return Ok(String::new());
            }
            let variables =
                context! { db => &db, family => job.family.to_value(), output => &outputs[job.output].command };
            let entries = job.family.map_or_else(|| entries(&view), |family| family.entries());
            self.run(job.template, entries, &variables).inspect_err(|_| _ = failed().insert(job.template))
        });

        let mut errors = Error::default();
        for (Job { output, path, .. }, text) in jobs.into_iter().zip(rendered) {
            let text = errors.keep(text).filter(|text| !text.trim().is_empty());
            outputs[output].files.extend(text.map(|text| File { path, text }));
        }
        for Output { folder, files, .. } in &mut outputs {
            files.sort_by(|a, b| a.path.cmp(&b.path));
            for pair in files.windows(2).filter(|pair| pair[0].path == pair[1].path) {
                let clash = Diagnostic::new(format!("two templates give {folder}/{}", pair[0].path));
                errors.push(clash.help("rename the family"));
            }
        }
        errors.or(outputs)
    }

    /// Renders one template by its name, with `variables` beside the database.
    #[cfg(feature = "cli")]
    pub fn render_one(&self, database: &Database, template: &str, variables: Value) -> Result<String, Diagnostic> {
        let view = DatabaseView::new(database);
        self.run(template, entries(&view), &context! { db => Remembered::of(view.to_value()), ..variables })
    }

    /// The more `entries` a template is given, the more work it may do.
    fn run(&self, template: &str, entries: usize, variables: &Value) -> Result<String, Diagnostic> {
        let attempt = |debug| {
            // Compiled once, in the shared environment; the copy only sets this file's allowance.
            self.environment.get_template(template)?;
            let mut environment = self.environment.clone();
            environment.set_fuel(Some(limits::TEMPLATE_STEPS + limits::TEMPLATE_STEPS_PER_ENTRY * entries as u64));
            environment.set_debug(debug);
            let mut text = Capped(Vec::new());
            environment.get_template(template)?.render_captured_to(variables.clone(), &mut text)?;
            Ok(String::from_utf8(text.0).expect("templates write text"))
        };
        // Only the slower debug mode knows the name of an undefined value.
        let rendered = attempt(false).or_else(|error| if is_exhausted(&error) { Err(error) } else { attempt(true) });
        rendered.map_err(|error| explain(&error, template, &self.files, variables))
    }
}

fn entries(view: &DatabaseView) -> usize {
    view.families.iter().map(|family| family.entries()).sum()
}

/// A buffer that refuses to grow past the limit.
struct Capped(Vec<u8>);

impl io::Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > limits::OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
