//! Turns `requires` into a set of targets: `sm_90, ptx7.8`, `sm_100f | sm_120f`, `… or …`, `until sm_70, ptx6.4`.

use std::sync::Arc;

use itertools::Itertools as _;

use super::grid::{Cache, Grid, Mask, Memo};
use super::pattern::{List, Pattern};
use super::scope::{Owner, Scope};
use crate::error::{Diagnostic, Result};
use crate::model::{Level, Targets, Text, Variant};
use crate::read::Shared;
use crate::read::format::Cases;
use crate::source::Location;

/// One entry of `requires`.
pub enum Bound {
    AnyOf(Vec<Level>),
    Until(Level),
}

pub fn parse(text: &str, shared: &Shared) -> Result<Bound, Diagnostic> {
    if let Some(set) = shared.sets.get(text.trim()) {
        return parse_levels(&set.text, shared).map_err(|diagnostic| diagnostic.at(&set.location));
    }
    parse_levels(text, shared)
}

fn parse_levels(text: &str, shared: &Shared) -> Result<Bound, Diagnostic> {
    if let Some(ceiling) = text.strip_prefix("until ") {
        return match &levels(ceiling, shared)?[..] {
            [level] => Ok(Bound::Until(level.clone())),
            _ => Err(Diagnostic::new("`until` takes one architecture")),
        };
    }
    let alternatives = text.split(" or ").map(|text| levels(text, shared)).collect::<Result<Vec<_>, _>>()?;
    Ok(Bound::AnyOf(alternatives.concat()))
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
    let architectures = architectures.unwrap_or(vec![architecture]);
    Ok(architectures.into_iter().map(|architecture| Level { architecture, ptx }).collect())
}

/// The targets that meet all of `bounds`.
pub fn combine(bounds: impl IntoIterator<Item = Bound>, shared: &Shared) -> Result<Arc<Targets>, Diagnostic> {
    let catalog = &shared.catalog;
    let mut floors: Option<Vec<Level>> = None;
    let mut ceiling = None;
    for bound in bounds {
        match (bound, &floors) {
            (Bound::AnyOf(levels), None) => floors = Some(levels),
            (Bound::AnyOf(levels), Some(so_far)) => floors = Some(catalog.meet(so_far, &levels)),
            (Bound::Until(level), _) if ceiling.is_none() => ceiling = Some(level),
            (Bound::Until(_), _) => return Err(Diagnostic::new("only one `until` can apply to a variant")),
        }
    }
    let targets = Targets::new(catalog, floors.unwrap_or_else(|| vec![catalog.baseline()]), ceiling);
    let met = targets.filter(|targets| targets.first(|_| true).is_some());
    met.map(Arc::new).ok_or_else(|| Diagnostic::new("no target meets all that this variant requires"))
}

/// The `requires` of a table, with those of its file, rows and values.
pub struct Requirement<'a> {
    shared: &'a Shared,
    grid: &'a Grid,
    pub stated: List<'a>,
    location: Location,
    memo: Memo<Arc<Targets>>,
    /// Many combinations of values need the same.
    by_texts: Cache<Vec<Text>, Arc<Targets>>,
}

impl<'a> Requirement<'a> {
    pub fn new(scope: &Scope<'a>, written: &[&Cases], location: Location) -> Self {
        let mut stated = List::new(scope, &scope.definitions.tables.requires, Owner::File);
        stated.0.extend(written.iter().flat_map(|cases| List::new(scope, cases, Owner::Table).0));
        let memo = Memo::new(stated.mask() | scope.grid.axes_with(|value| !value.requires.is_empty()));
        Self { shared: scope.shared(), grid: scope.grid, stated, location, memo, by_texts: Cache::new() }
    }

    /// The axes that it depends on.
    pub fn mask(&self) -> Mask {
        self.memo.mask
    }

    pub fn targets(&self, variant: Variant) -> Result<Arc<Targets>, Diagnostic> {
        self.memo.get(variant, || self.partial(variant, |_| true, |_| true))
    }

    /// The targets that meet only some of the stated cases, and the values of only some axes. Both go by their indices.
    pub fn partial(
        &self,
        variant: Variant,
        has_case: impl Fn(usize) -> bool,
        has_axis: impl Fn(usize) -> bool,
    ) -> Result<Arc<Targets>, Diagnostic> {
        let mut bounds: Vec<(Text, &Location)> = Vec::new();
        for (_, case) in self.stated.0.iter().enumerate().filter(|(index, _)| has_case(*index)) {
            bounds.extend(case.applied(variant)?.map(|text| (text.into(), &case.location)));
        }
        let axes = self.grid.axes.iter().enumerate().filter(|(index, _)| has_axis(*index));
        bounds.extend(
            axes.flat_map(|(_, axis)| &axis.value(variant).requires).map(|field| (field.text.clone(), &field.location)),
        );
        let texts = bounds.iter().map(|(text, _)| text.clone()).sorted_unstable().dedup().collect_vec();
        self.by_texts.get(texts, |_| {
            let parsed = bounds.iter().map(|(text, place)| parse(text, self.shared).map_err(|fault| fault.at(place)));
            combine(parsed.collect::<Result<Vec<_>, _>>()?, self.shared).map_err(|fault| fault.at(&self.location))
        })
    }
}

/// A key that names a set of targets by itself, and inherits nothing.
pub struct StatedTargets<'a> {
    shared: &'a Shared,
    stated: Pattern<'a>,
    memo: Memo<Option<Arc<Targets>>>,
}

impl<'a> StatedTargets<'a> {
    pub fn new(scope: &Scope<'a>, written: &Cases) -> Self {
        let stated = Pattern::new(scope, written);
        Self { shared: scope.shared(), memo: Memo::new(stated.mask()), stated }
    }

    pub fn get(&self, variant: Variant) -> Result<Option<Arc<Targets>>, Diagnostic> {
        self.memo
            .get(variant, || self.stated.optional(variant, |text| combine([parse(text, self.shared)?], self.shared)))
    }
}
