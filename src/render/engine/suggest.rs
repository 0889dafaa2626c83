//! The name that a template misspelt, and the one that it probably means.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt;

use minijinja::value::ValueKind;
use minijinja::{ErrorKind, Value};

use super::{Engine, Run, tags};
use crate::error::nearest;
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
            Role::Variable => {
                let globals = engine.environment.globals().map(|(name, _)| name);
                bound_names(file).chain(globals).map(String::from).chain(keys.to_depth(1)).collect()
            }
            Role::Key => keys.all.get_or_init(|| keys.to_depth(DEPTH)).clone(),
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

    fn to_depth(&self, depth: usize) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        gather(self.variables, depth, &mut keys);
        keys
    }
}

fn gather(value: &Value, depth: usize, keys: &mut BTreeSet<String>) {
    let Some(items) = value.try_iter().ok().filter(|_| depth > 0) else { return };
    match value.kind() {
        ValueKind::Seq => items.take(SAMPLE).for_each(|item| gather(&item, depth - 1, keys)),
        ValueKind::Map => items.for_each(|key| {
            keys.insert(key.to_string());
            gather(&value.get_item(&key).unwrap_or_default(), depth - 1, keys);
        }),
        _ => {}
    }
}
