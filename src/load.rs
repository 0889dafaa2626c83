//! From definition files to a database: read, expand, check, select.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;

use crate::database::{Database, Loaded};
use crate::error::{Diagnostic, Error, Result};
use crate::expand::{Expansion, Extent};
use crate::files::{DEFINITIONS, Files};
use crate::model::{Catalog, Lexicon, Selection};
use crate::read::Shared;
use crate::source::SourceFile;
use crate::usage::Usage;
use crate::{check, clashes, names, parallel, select};

/// The folder, within one of definitions, whose files every family draws on.
const SHARED: &str = "shared/";

/// A selection as the user spelt it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub families: Vec<String>,
    pub target: Option<String>,
    pub ptx: Option<String>,
    pub llvm: Option<u32>,
    pub rare: bool,
    pub usage: Option<Arc<Usage>>,
    /// The names and opcodes that are all that the database is asked for, so that other tables can be left out.
    pub only: Option<Vec<String>>,
}

/// Of two shared files with an entry of one name, the later one counts.
pub fn load(files: Files, request: &Request) -> Result<Database> {
    let (shared, files): (Files, Files) = files.into_iter().partition(|file| family_of(file).is_none());
    let shared = Arc::new(Shared::read(&shared, request.llvm)?);

    let mut errors = Error::default();
    let mut by_family: BTreeMap<&str, Vec<&Arc<SourceFile>>> = BTreeMap::new();
    for file in &files {
        let name = family_of(file).unwrap_or_default();
        errors.keep(names::family(name).map_err(|diagnostic| diagnostic.at(&file.locate(0..0))));
        by_family.entry(name).or_default().push(file);
    }
    let selection = selection(request, &by_family.keys().copied().collect_vec(), &shared.catalog)?;
    let selected = by_family.into_iter().filter(|(name, _)| selection.has_family(name)).collect_vec();

    let extent = match (&request.usage, &request.only) {
        (_, Some(spellings)) => Extent::Spellings(spellings),
        (Some(usage), _) => Extent::Used(usage),
        _ if request.rare => Extent::All,
        _ => Extent::Common,
    };
    let expansion = Expansion::new(&shared);
    let expanded: Vec<_> = parallel::map(&selected, |(name, files)| {
        let mut errors = Error::default();
        (expansion.family(name, files, extent, &mut errors), errors)
    });
    let (mut families, mut tables) = (Vec::new(), Vec::new());
    for ((family, own_tables), failure) in expanded {
        errors.push(failure);
        families.push(family);
        tables.extend(own_tables);
    }
    check::let_users_replace(&mut families);
    check::check(&families, &mut errors);
    let types = shared.types.values().cloned().collect_vec();
    clashes::check(&families, &tables, Lexicon { words: &shared.words, types: &types }, &mut errors);
    if errors.is_empty() {
        check::check_rare_names(&tables, &mut errors);
    }

    let families = families.into_iter().map(Arc::new).collect();
    let mut database = Database {
        families: Vec::new(),
        loaded: Arc::new(Loaded { families, tables, isa: Default::default() }),
        catalog: shared.catalog.clone(),
        types,
        spaces: shared.spaces.values().cloned().collect(),
        omitted: shared.omitted.clone().into_iter().collect(),
        words: shared.words.clone(),
        selection,
    };
    database.families = select::families(&database);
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

pub fn selection(request: &Request, known: &[&str], catalog: &Catalog) -> Result<Selection> {
    let mut errors = Error::default();
    errors.keep(check_families(&request.families, known));
    let families = request.families.iter().sorted().dedup().map(|name| name.as_str().into()).collect();
    let architecture =
        request.target.as_ref().and_then(|typed| errors.keep(catalog.architecture(&architecture_name(typed)))).cloned();
    let ptx = request.ptx.as_ref().and_then(|typed| errors.keep(catalog.version(&version_text(typed))));
    if let Some((architecture, ptx)) =
        architecture.as_ref().zip(ptx).filter(|(architecture, ptx)| *ptx < architecture.ptx)
    {
        errors.push(Diagnostic::new(format!("{} needs PTX {}, not {ptx}", architecture.name, architecture.ptx)));
    }
    errors.or(Selection { families, architecture, ptx, rare: request.rare, usage: request.usage.clone() })
}

/// `sm_90a` for `SM_90A`, `sm90a`, `90a`, `9.0a` or `compute_90a`.
fn architecture_name(typed: &str) -> String {
    let lower = typed.trim().to_ascii_lowercase();
    let number = ["compute", "sm"].iter().find_map(|prefix| lower.strip_prefix(prefix)).unwrap_or(&lower);
    let number = number.trim_start_matches(['_', '-']).replace('.', "");
    if number.starts_with(|c: char| c.is_ascii_digit()) { format!("sm_{number}") } else { typed.into() }
}

/// `8.0` for `80`, `8`, `ptx80`, `+ptx80` or `PTX 8.0`.
fn version_text(typed: &str) -> String {
    let lower = typed.trim().trim_start_matches('+').to_ascii_lowercase();
    let number = lower.strip_prefix("ptx").unwrap_or(&lower).trim_start_matches([' ', '_', '-']);
    match number.parse::<u16>() {
        Ok(major @ ..10) => format!("{major}.0"),
        Ok(both) => format!("{}.{}", both / 10, both % 10),
        Err(_) => number.into(),
    }
}
