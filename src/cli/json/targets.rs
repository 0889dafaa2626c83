//! The sets of targets in the JSON, which entries name by their keys.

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
