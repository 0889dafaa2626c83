//! Runs templates within the limits, and finds all that is wrong with those that fail.

mod append;
mod assignments;
mod attributes;
mod diagnose;
mod draft;
mod explain;
mod keep;
mod size;
mod suggest;
mod tags;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value};

use self::draft::Draft;
pub use self::explain::Mistake;
use super::{filters, reads};
use crate::error::{Error, Result};
use crate::model::Text;
use crate::source::{self, SourceFile};
use crate::{limits, parallel};

/// One text to render.
pub struct Run<'a> {
    pub template: &'a str,
    pub variables: Value,
    /// The family, if the template runs once for each.
    pub family: Option<&'a str>,
    /// The more entries a template is given, the more work it may do.
    pub entries: usize,
}

/// The built-in templates, with the user's over them.
#[derive(Clone)]
pub struct Engine {
    drafts: Arc<BTreeMap<Text, Draft>>,
    /// Without templates of the user's, the limits on definitions bound the work.
    is_metered: bool,
    environment: Environment<'static>,
}

impl Engine {
    pub fn new(own: Vec<Arc<SourceFile>>) -> Result<Self> {
        let mut errors = Error::default();
        let built_in = source::built_in_templates().into_iter().map(|file| Draft::new(file, Vec::new()));
        let drafts = built_in.chain(own.iter().filter_map(|file| errors.keep(with_checks(file))));
        let drafts = drafts.map(|draft| (draft.file.name.clone(), draft)).collect();
        errors.or(Self::of(drafts, !own.is_empty()))
    }

    fn of(drafts: BTreeMap<Text, Draft>, is_metered: bool) -> Self {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build();
        environment.set_syntax(syntax.expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_recursion_limit(limits::TEMPLATE_DEPTH);
        environment.set_debug(false);
        filters::add_to(&mut environment);
        assignments::add_to(&mut environment);
        attributes::add_to(&mut environment);
        let drafts = Arc::new(drafts);
        let known = drafts.clone();
        environment.set_loader(move |name| Ok(known.get(name).map(Draft::text)));
        Self { drafts, is_metered, environment }
    }

    /// The names of the templates, sorted.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        self.drafts.keys().map(|name| &**name)
    }

    /// The text of each run.
    pub fn render(&self, runs: &[Run]) -> Result<Vec<String>, Vec<Mistake>> {
        // A template that fails for one family may take long to fail for each of the others.
        let failed = Mutex::new(BTreeSet::new());
        let failed = || failed.lock().expect("nothing panics while it holds the lock");
        let attempts = parallel::map(runs, |run| {
            let is_due = !failed().contains(run.template);
            is_due.then(|| self.attempt(run, false).inspect_err(|_| _ = failed().insert(run.template)))
        });
        let (mut texts, mut failures) = (Vec::new(), BTreeMap::new());
        for (run, attempt) in runs.iter().zip(attempts) {
            match attempt {
                Some(Ok(text)) => texts.push(text),
                Some(Err(error)) => _ = failures.entry(run.template).or_insert((run, error)),
                None => {}
            }
        }
        if failures.is_empty() {
            return Ok(texts);
        }
        let failures: Vec<_> = failures.into_values().collect();
        let mistakes = parallel::map(&failures, |(run, error)| diagnose::mistakes(self, runs, run, error));
        Err(mistakes.into_iter().flatten().collect())
    }

    /// Only the slower `debug` mode knows the name of an undefined value.
    fn attempt(&self, run: &Run, debug: bool) -> Result<String, minijinja::Error> {
        // Compiled once, in the shared environment; the copy only sets this run's allowance.
        self.environment.get_template(run.template)?;
        let mut environment = self.environment.clone();
        let steps = limits::TEMPLATE_STEPS + limits::TEMPLATE_STEPS_PER_ENTRY * run.entries as u64;
        let steps = self.is_metered.then_some(steps);
        environment.set_fuel(steps);
        environment.set_debug(debug);
        let mut text = Capped(Vec::new());
        let template = environment.get_template(run.template)?;
        let render = || template.render_captured_to(run.variables.clone(), &mut text).map(drop);
        reads::within(steps.unwrap_or(u64::MAX) / limits::STEPS_PER_READ, render).ok_or(ErrorKind::OutOfFuel)??;
        Ok(String::from_utf8(text.0).expect("templates write text"))
    }
}

/// A user's template, with the checks that minijinja lacks.
fn with_checks(file: &Arc<SourceFile>) -> Result<Draft> {
    let tags = tags::find(&file.text);
    size::check(file, &tags)?;
    let edits = (0..tags.len()).flat_map(|index| assignments::edits(&tags, index));
    Ok(Draft::new(file.clone(), edits.chain(tags.iter().flat_map(attributes::edits)).collect()))
}

/// Whether `value` shows a part of the database.
fn is_ours(value: &Value) -> bool {
    let is_of_this_crate = |name: &str| name.starts_with(concat!(env!("CARGO_CRATE_NAME"), "::"));
    value.kind() == ValueKind::Map && value.as_object().is_some_and(|object| is_of_this_crate(object.type_name()))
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
