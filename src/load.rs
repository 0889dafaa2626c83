//! From definition files to a database: read, expand, check, select.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Diagnostic, Error, Result};
use crate::expand::{self, Expansion};
use crate::files::DEFINITIONS;
use crate::model::{Catalog, Database, Selection, Text};
use crate::read::{FamilyFile, Shared};
use crate::source::SourceFile;
use crate::{check, parallel};

/// The folder, within one of definitions, whose files every family draws on.
const SHARED: &str = "shared/";

/// A selection as the user spelt it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub families: Vec<String>,
    pub target: Option<String>,
    pub ptx: Option<String>,
}

/// Loads the user's files, with or without the built-in families. The built-in shared tables are always there.
pub fn load(own: Vec<Arc<SourceFile>>, built_in: bool, request: &Request) -> Result<Database> {
    let defaults = DEFINITIONS.built_in().into_iter().filter(|file| built_in || file.name.starts_with(SHARED));
    let (shared, files): (Vec<_>, Vec<_>) = defaults.chain(own).partition(|file| file.name.starts_with(SHARED));
    let shared = Shared::read(&shared)?;

    let mut errors = Error::default();
    let mut by_family: BTreeMap<&str, Vec<&Arc<SourceFile>>> = BTreeMap::new();
    for file in &files {
        let name = family_of(file).unwrap_or_default();
        errors.keep(expand::family_name(name).map_err(|diagnostic| diagnostic.at(&file.locate(0..0))));
        by_family.entry(name).or_default().push(file);
    }
    let selection = select(request, &by_family.keys().copied().collect::<Vec<_>>(), &shared.catalog)?;
    let is_selected = |name: &str| selection.families.is_empty() || selection.families.iter().any(|it| **it == *name);
    let selected: Vec<_> = by_family.into_iter().filter(|(name, _)| is_selected(name)).collect();

    let expansion = Expansion::new(&shared);
    let expanded: Vec<_> = parallel::map(&selected, |(name, files)| {
        let mut errors = Error::default();
        let files: Vec<_> =
            files.iter().filter_map(|it| FamilyFile::read(it, &shared.vocabulary, &mut errors)).collect();
        (expansion.family(name, &files, &mut errors), errors)
    });
    let (mut families, failures): (Vec<_>, Vec<_>) = expanded.into_iter().unzip();
    failures.into_iter().for_each(|failure| errors.push(failure));
    check::check(&families, &mut errors);

    families.iter_mut().for_each(|family| selection.narrow(family));
    let database = Database {
        families: families.into_iter().map(Arc::new).collect(),
        catalog: shared.catalog.clone(),
        types: shared.types.values().cloned().collect(),
        selection,
    };
    errors.or(database)
}

/// The family that a file adds to, or `None` for a shared table.
pub fn family_of(file: &SourceFile) -> Option<&str> {
    file.name.rsplit('/').next()?.strip_suffix(DEFINITIONS.ending).filter(|_| !file.name.starts_with(SHARED))
}

pub fn check_families(requested: &[String], known: &[&str]) -> Result<()> {
    let mut errors = Error::default();
    for name in requested.iter().filter(|name| !known.contains(&name.as_str())) {
        let unknown = Diagnostic::unknown("family", name, known);
        let help = unknown.help.clone().unwrap_or_else(|| format!("the families are: {}", known.join(", ")));
        errors.push(unknown.help(help));
    }
    errors.or(())
}

fn select(request: &Request, known: &[&str], catalog: &Catalog) -> Result<Selection> {
    let mut errors = Error::default();
    errors.keep(check_families(&request.families, known));
    let mut families: Vec<Text> = request.families.iter().map(|name| name.as_str().into()).collect();
    families.sort();
    families.dedup();
    let architecture = request.target.as_ref().and_then(|name| errors.keep(catalog.architecture(name))).cloned();
    let ptx = request.ptx.as_ref().and_then(|text| errors.keep(catalog.version(text)));
    if let Some((architecture, ptx)) = architecture.as_ref().zip(ptx).filter(|(it, ptx)| *ptx < it.ptx) {
        errors.push(Diagnostic::new(format!("{} needs PTX {}, not {ptx}", architecture.name, architecture.ptx)));
    }
    errors.or(Selection { families, architecture, ptx })
}
