//! Architectures, and the sets of targets on which an instruction exists.

use std::fmt;
use std::sync::Arc;

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Llvm, Text, Version};
use crate::Diagnostic;

/// How far an architecture's own features carry.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Reach {
    /// To every later architecture: `sm_90`.
    #[strum(serialize = "")]
    Onward,
    /// To the later members of its family: `sm_100f`.
    #[strum(serialize = "f")]
    Family,
    /// To no other: `sm_90a`.
    #[strum(serialize = "a")]
    Alone,
}

/// A GPU architecture, as `.target` names it.
#[derive(Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Architecture {
    /// `sm_90a`.
    pub name: Text,
    /// 90 for `sm_90a`.
    pub number: u16,
    /// The meaning of its suffix.
    #[serde(skip)]
    pub reach: Reach,
    /// The number of the first member of its family.
    pub family: u16,
    /// The first PTX version that can name it.
    pub ptx: Version,
    /// Whether the back end of the selected LLVM knows it.
    pub llvm: bool,
    /// Whether the selected Clang knows it.
    pub clang: bool,
}

impl Architecture {
    /// Whether to try a builtin on it. Clang's feature strings leave out some `f` architectures that it knows.
    pub fn suits_builtins(&self) -> bool {
        self.clang && self.reach != Reach::Family
    }

    /// Whether code that requires `floor` can be compiled for this architecture.
    pub fn provides(&self, floor: &Self) -> bool {
        match floor.reach {
            Reach::Onward => self.number >= floor.number,
            Reach::Family => self.reach != Reach::Onward && self.family == floor.family && self.number >= floor.number,
            Reach::Alone => self.name == floor.name,
        }
    }
}

/// An architecture with a PTX version.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Level {
    /// The architecture.
    pub architecture: Arc<Architecture>,
    /// The PTX version.
    pub ptx: Version,
}

impl Level {
    /// `architecture` with the version `ptx`.
    pub fn new(architecture: &Arc<Architecture>, ptx: Version) -> Self {
        Self { architecture: architecture.clone(), ptx }
    }

    /// A key that sorts levels by architecture and then by version, the oldest first.
    pub(crate) fn age(&self) -> (u16, Reach, Version) {
        (self.architecture.number, self.architecture.reach, self.ptx)
    }

    /// Whether code that requires `floor` can be compiled for this level.
    pub fn provides(&self, floor: &Self) -> bool {
        self.architecture.provides(&floor.architecture) && self.ptx >= floor.ptx
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} and PTX {}", self.architecture.name, self.ptx)
    }
}

/// Every architecture and PTX version that definitions can name, oldest first.
#[derive(Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Catalog {
    /// The architectures.
    pub architectures: Vec<Arc<Architecture>>,
    /// The PTX versions.
    pub versions: Vec<Version>,
    /// The releases of LLVM.
    pub llvm: Llvm,
}

impl Catalog {
    /// Finds an architecture by its name.
    pub fn architecture(&self, name: &str) -> Result<&Arc<Architecture>, Diagnostic> {
        let found = self.architectures.iter().find(|architecture| &*architecture.name == name);
        found.ok_or_else(|| {
            Diagnostic::unknown("architecture", name, self.architectures.iter().map(|architecture| &architecture.name))
        })
    }

    /// Finds a PTX version by its spelling, like `7.8`.
    pub fn version(&self, text: &str) -> Result<Version, Diagnostic> {
        let version = text.parse()?;
        let unknown = || Diagnostic::unknown("PTX version", text, self.versions.iter().map(Version::to_string));
        self.versions.contains(&version).then_some(version).ok_or_else(unknown)
    }

    /// The oldest architecture with the oldest version.
    pub fn baseline(&self) -> Level {
        Level { architecture: self.architectures[0].clone(), ptx: self.versions[0] }
    }

    /// The lowest levels that provide both one of `a` and one of `b`.
    pub(crate) fn meet(&self, a: &[Level], b: &[Level]) -> Vec<Level> {
        let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
        let providers = pairs.flat_map(|(a, b)| {
            let both = self
                .architectures
                .iter()
                .filter(|found| found.provides(&a.architecture) && found.provides(&b.architecture));
            both.map(|architecture| Level::new(architecture, a.ptx.max(b.ptx)))
        });
        lowest(providers.collect())
    }
}

/// Drops each level that another one makes redundant.
fn lowest(mut levels: Vec<Level>) -> Vec<Level> {
    levels.sort_by_key(Level::age);
    let mut kept: Vec<Level> = Vec::new();
    for level in levels {
        if !kept.iter().any(|lower| level.provides(lower)) {
            kept.push(level);
        }
    }
    kept
}

/// Where an instruction exists: from any of the floors upward, except from the ceiling upward.
#[derive(Debug)]
#[non_exhaustive]
pub struct Targets {
    /// The alternatives, oldest architecture first. Never empty.
    pub floors: Vec<Level>,
    /// The level at which the instruction was removed.
    pub ceiling: Option<Level>,
    /// A name for the set that is fit for an identifier, like `SM90_PTX78`. Equal sets have equal keys.
    pub key: Text,
    /// The requirement in words, like "sm_90 and PTX 7.8".
    pub text: Text,
    /// All architectures and PTX versions.
    pub catalog: Arc<Catalog>,
}

impl Targets {
    /// Brings floors into their one canonical form, or returns `None` if no target meets any of them.
    pub(crate) fn new(catalog: &Arc<Catalog>, mut floors: Vec<Level>, ceiling: Option<Level>) -> Option<Self> {
        let providers = catalog
            .architectures
            .iter()
            .filter(|architecture| floors.iter().any(|f| architecture.provides(&f.architecture)));
        let implied = providers.map(|architecture| architecture.ptx).min()?;
        for floor in &mut floors {
            floor.ptx = floor.ptx.max(implied);
        }
        let floors = lowest(floors);
        let (key, text) = describe(&catalog.baseline(), &floors, ceiling.as_ref());
        Some(Self { floors, ceiling, key: key.into(), text: text.into(), catalog: catalog.clone() })
    }

    /// The targets that are in both sets, unless there are none. At most one of the sets has a ceiling.
    pub(crate) fn intersection(&self, other: &Self) -> Option<Self> {
        let ceiling = self.ceiling.as_ref().or(other.ceiling.as_ref()).cloned();
        Self::new(&self.catalog, self.catalog.meet(&self.floors, &other.floors), ceiling)
    }

    /// Whether the instruction exists at `level`.
    pub fn contains(&self, level: &Level) -> bool {
        self.floors.iter().any(|floor| level.provides(floor))
            && !self.ceiling.as_ref().is_some_and(|ceiling| level.provides(ceiling))
    }

    /// The oldest level of `architecture` at which the instruction exists.
    pub fn first_on(&self, architecture: &Arc<Architecture>) -> Option<Level> {
        let floors = self.floors.iter().filter(|floor| architecture.provides(&floor.architecture));
        let ptx = floors.map(|floor| floor.ptx).min()?.max(architecture.ptx);
        Some(Level { architecture: architecture.clone(), ptx }).filter(|level| self.contains(level))
    }

    /// The oldest level in the set whose architecture `usable` accepts: where a tool should be asked for it.
    pub fn first(&self, usable: impl Fn(&Architecture) -> bool) -> Option<Level> {
        self.first_on_each(usable).next()
    }

    /// The oldest level in the set on each architecture that `usable` accepts.
    pub(crate) fn first_on_each(&self, usable: impl Fn(&Architecture) -> bool) -> impl Iterator<Item = Level> {
        self.catalog
            .architectures
            .iter()
            .filter(move |architecture| usable(architecture))
            .filter_map(|architecture| self.first_on(architecture))
    }

    /// The levels of architectures that `usable` accepts from which the rest of the set follows. A floor gives several
    /// if a later architecture has an older PTX version.
    pub fn lowest(&self, usable: impl Fn(&Architecture) -> bool) -> Vec<Level> {
        lowest(self.first_on_each(usable).collect())
    }

    /// Whether every target has the instruction.
    pub fn is_everywhere(&self) -> bool {
        self.ceiling.is_none() && self.floors == [self.catalog.baseline()]
    }
}

impl PartialEq for Targets {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The key and the text of a set. Both leave out what `baseline` meets.
fn describe(baseline: &Level, floors: &[Level], ceiling: Option<&Level>) -> (String, String) {
    let spell = |levels: &[Level]| {
        let names: Vec<&str> = levels.iter().map(|level| &*level.architecture.name).collect();
        let (mut keys, mut words) = (Vec::new(), Vec::new());
        if levels[0].architecture != baseline.architecture {
            keys.extend(names.iter().map(|name| name.replace('_', "").to_uppercase()));
            words.push(names.join(" or "));
        }
        if levels[0].ptx != baseline.ptx {
            keys.push(format!("PTX{}", levels[0].ptx.0));
            words.push(format!("PTX {}", levels[0].ptx));
        }
        (keys.join("_"), words.join(if names.len() > 1 { ", and " } else { " and " }))
    };
    let (keys, words): (Vec<_>, Vec<_>) = floors.chunk_by(|a, b| a.ptx == b.ptx).map(spell).unzip();
    let (mut key, mut text) = (keys.join("_OR_"), words.join("; or "));
    if key.is_empty() {
        (key, text) = ("ANY".into(), "any target".into());
    }
    if let Some(ceiling) = ceiling {
        let (ceiling_key, ceiling_text) = spell(std::slice::from_ref(ceiling));
        (key, text) = (format!("{key}_UNTIL_{ceiling_key}"), format!("{text}, before {ceiling_text}"));
    }
    (key, text)
}
