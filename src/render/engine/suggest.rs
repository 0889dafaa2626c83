//! The name that a template misspelt, and the one that it probably means.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;

use minijinja::value::ValueKind;
use minijinja::{ErrorKind, Value};

use super::{Engine, Run, tags};
use crate::error::{Location, nearest};
use crate::source::SourceFile;

/// How many items of each list are searched for keys, and how deep.
const SAMPLE: usize = 2;
const DEPTH: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Variable,
    Key,
    Filter,
    Test,
    Template,
}

/// A name that an error says is not known.
pub struct Unknown<'a> {
    role: Role,
    /// The name with what leads to it, like `it.inputs[0].nmae`.
    path: &'a str,
    pub name: &'a str,
}

impl<'a> Unknown<'a> {
    pub fn of(kind: ErrorKind, detail: &'a str) -> Option<Self> {
        let last_word = || detail.strip_suffix(" is unknown")?.rsplit(' ').next();
        let (role, path) = match kind {
            ErrorKind::UnknownFilter => (Role::Filter, last_word()?),
            ErrorKind::UnknownTest => (Role::Test, last_word()?),
            ErrorKind::UnknownFunction => (Role::Variable, last_word()?),
            ErrorKind::TemplateNotFound => (Role::Template, detail.split(['\'', '"']).nth(1)?),
            _ => (Role::Variable, detail.split_once("` is undefined")?.0.rsplit('`').next()?),
        };
        let key = path.rsplit_once(['.', '[']).filter(|_| role == Role::Variable);
        let key = key.map(|(_, key)| key.trim_matches(['\'', ']']));
        Some(Self { role: key.map_or(role, |_| Role::Key), path, name: key.unwrap_or(path) })
    }

    /// A variable in the tag at `place` that nothing declares. minijinja names none in a macro, or as a factor.
    pub fn undeclared(place: &'a Location, engine: &Engine, run: &Run) -> Option<Self> {
        let tags = tags::find(&place.file.text);
        let tag = &tags[tags::index_at(&tags, place.span.start)?];
        let undeclared = engine.environment.get_template(&place.file.name).ok()?.undeclared_variables(false);
        let mut given = given_names(engine, &run.variables);
        // An included template sees the variables of the one that runs.
        given.extend(bound_names(&engine.drafts[run.template].file).map(String::from));
        let name = tag.names().find(|name| undeclared.contains(*name) && !given.contains(*name))?;
        let is_expected = tag.names().any(tags::expects_undefined);
        (!is_expected).then_some(Self { role: Role::Variable, path: name, name })
    }

    pub fn is_data(&self) -> bool {
        matches!(self.role, Role::Variable | Role::Key)
    }

    /// Whether no data could make it known in `file`.
    pub fn is_nowhere(&self, file: &SourceFile) -> bool {
        !self.is_data() || (self.role == Role::Variable && !bound_names(file).any(|it| it == self.name))
    }

    pub fn guess(&self, engine: &Engine, file: &SourceFile, keys: &Keys) -> Option<String> {
        // minijinja lists its filters and tests only when it is printed.
        let listed = |field: &str| {
            let printed = format!("{:?}", engine.environment);
            let list = printed.rsplit_once(field).and_then(|(_, rest)| rest.split(']').next());
            list.unwrap_or_default().split('"').skip(1).step_by(2).map(String::from).collect()
        };
        let known: BTreeSet<String> = match self.role {
            Role::Variable => bound_names(file).map(String::from).chain(given_names(engine, keys.variables)).collect(),
            Role::Key => keys.all.get_or_init(|| keys_of(keys.variables, DEPTH)).clone(),
            Role::Filter => listed("filters: ["),
            Role::Test => listed("tests: ["),
            Role::Template => engine.templates().map(String::from).collect(),
        };
        let others = known.iter().map(String::as_str).filter(|it| *it != self.name);
        // One letter is near to any other, and to an index.
        nearest(self.name, others).first().filter(|_| self.name.len() > 1).map(|&guess| guess.into())
    }
}

impl fmt::Display for Unknown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.role {
            Role::Variable | Role::Key => write!(f, "`{}` is undefined", self.path),
            Role::Filter => write!(f, "unknown filter `{}`", self.path),
            Role::Test => write!(f, "unknown test `{}`", self.path),
            Role::Template => write!(f, "unknown template `{}`", self.path),
        }
    }
}

/// The variables and functions that every template has.
fn given_names(engine: &Engine, variables: &Value) -> BTreeSet<String> {
    engine.environment.globals().map(|(name, _)| name.into()).chain(keys_of(variables, 1)).collect()
}

fn bound_names(file: &SourceFile) -> impl Iterator<Item = &str> {
    tags::find(&file.text).into_iter().flat_map(|tag| tag.bound_names().collect::<Vec<_>>())
}

/// The keys in the data of a run.
pub struct Keys<'a> {
    variables: &'a Value,
    all: OnceCell<BTreeSet<String>>,
}

impl<'a> Keys<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { variables: &run.variables, all: OnceCell::new() }
    }
}

fn keys_of(value: &Value, depth: usize) -> BTreeSet<String> {
    let Some(items) = value.try_iter().ok().filter(|_| depth > 0) else { return BTreeSet::new() };
    let with_inner =
        |key: Value| keys_of(&value.get_item(&key).unwrap_or_default(), depth - 1).into_iter().chain([key.to_string()]);
    match value.kind() {
        ValueKind::Seq => items.take(SAMPLE).flat_map(|item| keys_of(&item, depth - 1)).collect(),
        ValueKind::Map => items.flat_map(with_inner).collect(),
        _ => BTreeSet::new(),
    }
}
