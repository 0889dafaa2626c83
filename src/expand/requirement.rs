//! Turns `requires` into a set of targets: `sm_90, ptx7.8`, `sm_100f | sm_120f`, `… or …`, `until sm_70, ptx6.4`.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::grid::{Grid, Memo, Variant};
use super::pattern::{List, Optional, Scope};
use crate::error::{Diagnostic, Result};
use crate::model::{Level, Targets};
use crate::read::{Field, Shared};
use crate::source::Location;

/// One entry of `requires`.
pub enum Need {
    AnyOf(Vec<Level>),
    Until(Level),
}

pub fn parse(text: &str, shared: &Shared) -> Result<Need, Diagnostic> {
    if let Some(set) = shared.sets.get(text.trim()) {
        return parse_levels(&set.text, shared).map_err(|diagnostic| diagnostic.at(&set.location));
    }
    parse_levels(text, shared)
}

fn parse_levels(text: &str, shared: &Shared) -> Result<Need, Diagnostic> {
    if let Some(ceiling) = text.strip_prefix("until ") {
        return match &levels(ceiling, shared)?[..] {
            [level] => Ok(Need::Until(level.clone())),
            _ => Err(Diagnostic::new("`until` takes one architecture")),
        };
    }
    let alternatives = text.split(" or ").map(|text| levels(text, shared)).collect::<Result<Vec<_>, _>>()?;
    Ok(Need::AnyOf(alternatives.concat()))
}

/// Some architectures, a version, or both.
fn levels(text: &str, shared: &Shared) -> Result<Vec<Level>, Diagnostic> {
    let catalog = &shared.catalog;
    let Level { architecture, mut ptx } = catalog.baseline();
    let mut architectures = None;
    for part in text.split(',').map(str::trim) {
        if let Some(version) = part.strip_prefix("ptx") {
            ptx = ptx.max(catalog.version(version.trim())?);
        } else if architectures.is_some() {
            return Err(Diagnostic::new(format!("`{text}` names two architectures")).help("join alternatives with `|`"));
        } else if part.starts_with("sm") {
            let named = part.split('|').map(|name| catalog.architecture(name.trim()).cloned());
            architectures = Some(named.collect::<Result<Vec<_>, _>>()?);
        } else if part != "any" {
            let unknown = Diagnostic::unknown("target", part, shared.sets.keys());
            return Err(unknown.help("write it like `sm_90, ptx7.8`, or name one of the shared sets"));
        }
    }
    Ok(architectures
        .unwrap_or(vec![architecture])
        .into_iter()
        .map(|architecture| Level { architecture, ptx })
        .collect())
}

/// The targets that meet all of `needs`.
pub fn combine(needs: impl IntoIterator<Item = Need>, shared: &Shared) -> Result<Arc<Targets>, Diagnostic> {
    let catalog = &shared.catalog;
    let mut floors: Option<Vec<Level>> = None;
    let mut ceiling = None;
    for need in needs {
        match (need, &floors) {
            (Need::AnyOf(levels), None) => floors = Some(levels),
            (Need::AnyOf(levels), Some(so_far)) => {
                let met = so_far.iter().flat_map(|a| levels.iter().flat_map(move |b| catalog.meet(a, b)));
                // With repeats left in, each need would multiply the alternatives.
                floors = Some(met.collect::<FxHashSet<_>>().into_iter().collect());
            }
            (Need::Until(level), _) if ceiling.is_none() => ceiling = Some(level),
            (Need::Until(_), _) => return Err(Diagnostic::new("only one `until` can apply to a variant")),
        }
    }
    let targets = Targets::new(catalog, floors.unwrap_or_else(|| vec![catalog.baseline()]), ceiling);
    let met = targets.filter(|targets| targets.first(|_| true).is_some());
    met.map(Arc::new).ok_or_else(|| Diagnostic::new("no target meets all that this variant requires"))
}

/// The `requires` of a table, with those of its rows and values.
pub struct Requirement<'a> {
    shared: &'a Shared,
    grid: &'a Grid,
    stated: List<'a>,
    location: &'a Location,
    memo: Memo<Arc<Targets>>,
}

impl<'a> Requirement<'a> {
    pub fn new(scope: &Scope<'a>, stated: &[&[Field]], location: &'a Location) -> Self {
        let stated = scope.list(stated.iter().copied().flatten());
        let demanding = scope.grid.axes.iter().filter(|axis| axis.values.iter().any(|it| !it.requires.is_empty()));
        let mask = demanding.fold(stated.mask(), |mask, axis| mask | axis.mask);
        Self { shared: scope.shared, grid: scope.grid, stated, location, memo: Memo::new(mask) }
    }

    pub fn targets(&self, variant: Variant) -> Result<Arc<Targets>, Diagnostic> {
        self.memo.get(variant, || {
            let mut needs: Vec<Need> = self.stated.parse(variant, |text| parse(text, self.shared))?;
            for field in self.grid.axes.iter().flat_map(|axis| &axis.value(variant).requires) {
                needs.push(parse(&field.text, self.shared).map_err(|diagnostic| diagnostic.at(&field.location))?);
            }
            combine(needs, self.shared).map_err(|diagnostic| diagnostic.at(self.location))
        })
    }
}

/// A key that names a set of targets by itself, and inherits nothing.
pub struct StatedTargets<'a> {
    shared: &'a Shared,
    stated: Optional<'a>,
    memo: Memo<Option<Arc<Targets>>>,
}

impl<'a> StatedTargets<'a> {
    pub fn new(scope: &Scope<'a>, field: &Option<Field>) -> Self {
        let stated = scope.optional(field);
        Self { shared: scope.shared, memo: Memo::new(stated.mask()), stated }
    }

    pub fn get(&self, variant: Variant) -> Result<Option<Arc<Targets>>, Diagnostic> {
        self.memo.get(variant, || self.stated.parse(variant, |text| combine([parse(text, self.shared)?], self.shared)))
    }
}
