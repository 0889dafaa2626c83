//! The part of the database that was asked for.

use std::sync::Arc;

use super::{Architecture, Level, Targets, Text, Version};
use crate::usage::Usage;

/// The part of the database that was asked for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The families, sorted; empty for all.
    pub families: Vec<Text>,
    /// Only what this architecture has.
    pub architecture: Option<Arc<Architecture>>,
    /// Only what this PTX version has.
    pub ptx: Option<Version>,
    /// Whether the rare variants are in it too.
    pub rare: bool,
    /// Only what these sources name.
    pub(crate) usage: Option<Arc<Usage>>,
}

impl Selection {
    /// Whether some target that fits the selection is in `targets`.
    pub fn admits(&self, targets: &Targets) -> bool {
        let admits = |architecture: &Arc<Architecture>| match self.ptx {
            Some(ptx) => ptx >= architecture.ptx && targets.contains(&Level::new(architecture, ptx)),
            None => targets.first_on(architecture).is_some(),
        };
        self.architecture.as_ref().map_or_else(|| targets.catalog.architectures.iter().any(admits), admits)
    }

    pub(crate) fn has_family(&self, name: &str) -> bool {
        self.families.is_empty() || self.families.iter().any(|family| **family == *name)
    }

    /// Whether each family in it has just its common variants.
    pub(crate) fn has_whole_families(&self) -> bool {
        self.architecture.is_none() && self.ptx.is_none() && self.usage.is_none() && !self.rare
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.families.is_empty() && self.has_whole_families()
    }
}
