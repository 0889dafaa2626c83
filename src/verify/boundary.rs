//! The levels on both sides of the edge of a set of targets.

use std::sync::Arc;

use crate::model::{Architecture, Level, Reach, Targets, Version};

#[derive(Default)]
pub struct Boundary {
    /// Levels that have the instruction, the oldest first.
    pub inside: Vec<Level>,
    /// Levels that do not.
    pub outside: Vec<Level>,
    /// The number of floors whose PTX version is the first that can name their architecture.
    pub implied: usize,
}

impl Boundary {
    /// `newest` is the last PTX version that can be tried on an architecture.
    pub fn new(targets: &Targets, newest: impl Fn(&Arc<Architecture>) -> Version) -> Self {
        let catalog = &targets.catalog;
        let at = |architecture: &Arc<Architecture>, ptx: Version| Level {
            architecture: architecture.clone(),
            ptx: ptx.max(architecture.ptx),
        };
        let before = |ptx: Version| catalog.versions.iter().copied().rfind(|&version| version < ptx);
        let plain = || catalog.architectures.iter().filter(|other| other.reach == Reach::Onward);
        let below = |architecture: &Architecture| plain().rfind(|other| other.number < architecture.number);
        // Beyond a ceiling on the version, a refusal would say nothing about the architecture.
        let ceiling = targets.ceiling.as_ref();
        let last = ceiling
            .filter(|ceiling| ceiling.architecture == catalog.architectures[0])
            .and_then(|ceiling| before(ceiling.ptx));
        let late = |architecture: &Arc<Architecture>| at(architecture, last.unwrap_or_else(|| newest(architecture)));

        let floors = targets.lowest(|_| true);
        let mut boundary = Self { inside: floors.clone(), ..Self::default() };
        let mut levels = Vec::new();
        for Level { architecture, ptx } in &floors {
            match before(*ptx).filter(|&older| older >= architecture.ptx) {
                Some(older) => levels.push(at(architecture, older)),
                None => boundary.implied += 1,
            }
            levels.extend(below(architecture).map(late));
        }
        let first = floors[0].architecture.number;
        match floors.iter().all(|floor| floor.architecture.reach == Reach::Onward) {
            true => levels.extend(plain().next_back().map(late)),
            false => levels.extend(catalog.architectures.iter().filter(|other| other.number >= first).map(late)),
        }
        if let Some(Level { architecture, ptx }) = ceiling {
            let architecture = if architecture.number < first { &floors[0].architecture } else { architecture };
            levels.push(at(architecture, *ptx));
            levels.extend(before(*ptx).map(|older| at(architecture, older)));
            levels.extend(below(architecture).map(late));
        }
        for level in levels {
            let side = if targets.contains(&level) { &mut boundary.inside } else { &mut boundary.outside };
            if !side.contains(&level) {
                side.push(level);
            }
        }
        boundary
    }
}
