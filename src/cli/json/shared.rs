//! The targets and types in the JSON, which entries name by their keys.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{self, Targets, Text};

/// From any of the floors upward, except from the ceiling upward.
#[derive(Serialize, JsonSchema)]
pub struct TargetSet<'a> {
    text: &'a str,
    floors: Vec<Level<'a>>,
    ceiling: Option<Level<'a>>,
    /// For each architecture in the set, the first and the last of `ptx_versions` with which it is.
    ptx: BTreeMap<Text, [u16; 2]>,
}

/// An architecture with a PTX version. 7.8 is 78.
#[derive(Serialize, JsonSchema)]
struct Level<'a> {
    architecture: &'a str,
    ptx: u16,
}

impl<'a> TargetSet<'a> {
    pub fn new(targets: &'a Targets) -> Self {
        let level = |level: &'a model::Level| Level { architecture: &level.architecture.name, ptx: level.ptx.0 };
        let ranges = targets.first_on_each(|_| true).map(|first| {
            let has = |ptx: &&model::Version| targets.contains(&model::Level::new(&first.architecture, **ptx));
            let last = targets.catalog.versions.iter().rfind(has).unwrap_or(&first.ptx);
            (first.architecture.name.clone(), [first.ptx.0, last.0])
        });
        Self {
            text: &targets.text,
            floors: targets.floors.iter().map(level).collect(),
            ceiling: targets.ceiling.as_ref().map(level),
            ptx: ranges.collect(),
        }
    }
}

/// A GPU architecture, as `.target` names it.
#[derive(Serialize, JsonSchema)]
pub struct Architecture<'a> {
    name: &'a str,
    /// The first PTX version that can name it.
    ptx: u16,
    /// The number of the first member of its family.
    family: u16,
    /// Whether LLVM's back end knows it.
    llvm: bool,
    /// Whether Clang knows it.
    clang: bool,
}

impl<'a> Architecture<'a> {
    pub fn new(&model::Architecture { ref name, ptx, family, llvm, clang, .. }: &'a model::Architecture) -> Self {
        Self { name, ptx: ptx.0, family, llvm, clang }
    }
}

/// A type of value, with its spelling in each language.
#[derive(Serialize, JsonSchema)]
pub struct Type<'a> {
    bits: u32,
    signed: bool,
    c: &'a str,
    rust: &'a str,
    llvm: &'a str,
}

impl<'a> Type<'a> {
    pub fn new(model::Type { bits, signed, c, rust, llvm, .. }: &'a model::Type) -> Self {
        Self { bits: *bits, signed: *signed, c, rust, llvm }
    }
}
