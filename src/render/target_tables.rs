//! Sets of targets in the lowering tables, put together from named parts.
//!
//! "sm_80 or later" is "sm_80", followed by the part for "sm_86 or later". So a new architecture or PTX version
//! changes the part before it, and no set.

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::{Value, context};

use super::object::{ToValue, list};
use crate::model::{Architecture, Catalog, Level, Reach, Targets, Version};

/// Clang has a feature for its default version, and for each from 6.0 on.
fn is_clang_feature(version: &Version) -> bool {
    version.0 == 42 || version.0 >= 60
}

/// The architectures for which code can be compiled that needs `floor`.
fn providers<'a>(catalog: &'a Catalog, floor: &Architecture) -> Vec<&'a Arc<Architecture>> {
    catalog.architectures.iter().filter(|architecture| architecture.provides(floor)).collect()
}

fn part_name(floor: &Architecture) -> String {
    format!("FROM_{}", floor.name.to_uppercase())
}

/// The providers of an architecture.
struct Part<'a> {
    floor: &'a Architecture,
    own: Vec<&'a Arc<Architecture>>,
    /// The floor of the part that holds the others.
    rest: Option<&'a Architecture>,
}

/// A part for each architecture, with the providers that are `known`. Each comes after the one that it refers to.
fn parts(catalog: &Catalog, known: impl Fn(&Architecture) -> bool) -> impl Iterator<Item = Part<'_>> {
    catalog.architectures.iter().rev().map(move |floor| {
        let mut own = providers(catalog, floor);
        own.retain(|provider| known(provider));
        let next = own.iter().skip(1).position(|later| later.reach == Reach::Onward && later.number > floor.number);
        let rest = next.and_then(|index| own.drain(index + 1..).next());
        Part { floor, own, rest: rest.map(|rest| &**rest) }
    })
}

/// The lists of architectures that [`spans`] refers to.
pub fn architecture_lists(catalog: &Catalog) -> Value {
    list(parts(catalog, |_| true).map(|Part { floor, own, rest }| {
        let own = list(own.iter().map(|architecture| &architecture.name));
        context! { name => part_name(floor), architectures => own, rest => rest.map(part_name) }
    }))
}

/// The architectures of a set, gathered by the floor that they provide, and by whether its ceiling applies to them.
pub fn spans(targets: &Targets) -> Value {
    let catalog = &*targets.catalog;
    let mut taken = Vec::new();
    let mut spans = Vec::new();
    for floor in targets.floors.iter().sorted_by_key(|floor| floor.ptx) {
        let mut fresh = providers(catalog, &floor.architecture);
        fresh.retain(|provider| !taken.contains(provider));
        taken.extend(&fresh);
        let ceiling = targets.ceiling.as_ref();
        let end = |architecture: &Architecture| ceiling.filter(|end| architecture.provides(&end.architecture));
        for members in fresh.chunk_by(|a, b| end(a) == end(b)) {
            let mut floors = [&floor.architecture].into_iter().chain(members.iter().copied());
            let architectures = match floors.find(|floor| providers(catalog, floor) == members) {
                Some(floor) => part_name(floor).to_value(),
                None => list(members.iter().map(|member| &member.name)),
            };
            spans.push(
                context! { first_ptx => floor.ptx.0, end_ptx => end(members[0]).map(|end| end.ptx.0), architectures },
            );
        }
    }
    list(spans)
}

/// A piece of a feature string.
#[derive(Clone)]
enum FeatureText {
    Literal(String),
    /// Another feature string.
    Named(String),
}

impl ToValue for FeatureText {
    fn to_value(&self) -> Value {
        let (Self::Literal(text) | Self::Named(text)) = self;
        context! { text => &**text, is_name => matches!(self, Self::Named(_)) }
    }
}

/// Clang's feature string for each of `sets`, after the strings that those are made of.
pub fn features<'a>(catalog: &Catalog, sets: impl Iterator<Item = &'a Arc<Targets>>) -> Value {
    let chain = |name: String, own: String, rest: Option<String>| {
        let own = FeatureText::Literal(own + if rest.is_some() { "|" } else { "" });
        context! { name, pieces => list([own].into_iter().chain(rest.map(FeatureText::Named))) }
    };
    let architectures = parts(catalog, |architecture| architecture.clang).filter(|part| !part.own.is_empty());
    let architectures = architectures.map(|Part { floor, own, rest }| {
        chain(part_name(floor), own.iter().map(|architecture| &architecture.name).join("|"), rest.map(part_name))
    });
    // Only a floor that is later than all that Clang knows names such a version.
    let newest = catalog.llvm.newest_ptx();
    let mut later = None;
    let versions = catalog.versions.iter().rev().filter(|version| is_clang_feature(version)).map(|version| {
        let rest = later.replace(version_name(version)).filter(|_| Some(*version) != newest);
        chain(version_name(version), format!("ptx{}", version.0), rest)
    });
    let sets = sets.map(|targets| context! { name => targets.key.to_value(), pieces => list(feature_string(targets)) });
    list(architectures.chain(versions).chain(sets))
}

fn version_name(version: &Version) -> String {
    format!("FROM_PTX_{}", version.0)
}

/// In a feature string `,` is "and", and `|` is "or".
fn feature_string(targets: &Targets) -> Vec<FeatureText> {
    let catalog = &*targets.catalog;
    let known = |floor: &Level| {
        providers(catalog, &floor.architecture).iter().filter(|architecture| architecture.clang).count()
    };
    let everything = known(&catalog.baseline());
    let alternatives = targets.floors.chunk_by(|a, b| a.ptx == b.ptx).filter_map(|floors| {
        let usable = floors.iter().filter(|floor| known(floor) > 0).collect_vec();
        let version = &usable.first()?.ptx;
        let names = usable.iter().map(|floor| FeatureText::Named(part_name(&floor.architecture)));
        let architectures = (known(usable[0]) < everything)
            .then(|| itertools::intersperse(names, FeatureText::Literal("|".into())).collect());
        let version = is_clang_feature(version).then(|| vec![FeatureText::Named(version_name(version))]);
        Some(joined(architectures.into_iter().chain(version).collect(), ","))
    });
    match alternatives.collect_vec() {
        // Clang refuses the builtin everywhere, and names the architecture that it lacks.
        none if none.is_empty() => vec![FeatureText::Literal(targets.floors[0].architecture.name.to_string())],
        alternatives => joined(alternatives, "|"),
    }
}

/// Several terms, each in parentheses, with the operator between them; or the only term.
fn joined(terms: Vec<Vec<FeatureText>>, operator: &str) -> Vec<FeatureText> {
    if terms.len() < 2 {
        return terms.concat();
    }
    let between = FeatureText::Literal(format!("){operator}("));
    [vec![FeatureText::Literal("(".into())], terms.join(&between), vec![FeatureText::Literal(")".into())]].concat()
}
