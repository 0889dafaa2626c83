//! The releases of LLVM and Clang, and the sets of them that have a name.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{BitAnd, BitOr};

use itertools::Itertools as _;

use super::Version;
use crate::Diagnostic;

/// Some releases of LLVM, by their major numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Releases(u64);

impl Releases {
    /// The greatest number that a release can have.
    pub(crate) const LIMIT: u32 = u64::BITS - 1;

    /// Whether this release is one of them.
    pub fn contains(self, release: u32) -> bool {
        release <= Self::LIMIT && self.0 >> release & 1 == 1
    }

    /// The oldest first.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u32> {
        (self.0.trailing_zeros()..u64::BITS - self.0.leading_zeros()).filter(move |&release| self.contains(release))
    }

    /// The newest.
    pub fn last(self) -> Option<u32> {
        self.0.checked_ilog2()
    }
}

impl FromIterator<u32> for Releases {
    fn from_iter<I: IntoIterator<Item = u32>>(releases: I) -> Self {
        Self(releases.into_iter().filter_map(|release| 1_u64.checked_shl(release)).fold(0, u64::bitor))
    }
}

impl BitOr for Releases {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Releases {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().format(", ").fmt(f)
    }
}

/// The releases that the definitions describe, and the one that is selected.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Llvm {
    /// The release whose names, signatures and address spaces the database has.
    pub selected: u32,
    /// For each release, the newest PTX version that its Clang knows.
    pub clang_ptx: BTreeMap<u32, Version>,
    all: Releases,
}

impl Default for Llvm {
    fn default() -> Self {
        Self { selected: Self::DEFAULT, clang_ptx: BTreeMap::new(), all: Releases::from_iter([Self::DEFAULT]) }
    }
}

impl Llvm {
    /// The release that is selected unless another is asked for.
    pub const DEFAULT: u32 = 22;

    /// Every release.
    pub fn all(&self) -> Releases {
        self.all
    }

    pub(crate) fn add(&mut self, release: u32, clang_ptx: Version) {
        self.clang_ptx.insert(release, clang_ptx);
        self.all = self.all | Releases::from_iter([release]);
    }

    /// Finds a release by its major number.
    pub(crate) fn release(&self, text: &str) -> Result<u32, Diagnostic> {
        let unknown = || Diagnostic::new(format!("unknown LLVM release `{text}`"));
        let known = text.trim().parse().ok().filter(|&release| self.all().contains(release));
        known.ok_or_else(|| unknown().help(format!("the releases are: {}", self.all())))
    }

    /// The releases in a range like `21..`, `..=20`, `20..=22` or `19`.
    pub(crate) fn range(&self, text: &str) -> Result<Releases, Diagnostic> {
        let bad = || {
            Diagnostic::new(format!("`{text}` is no range of releases")).help("write it like 21.., ..=20 or 20..=22")
        };
        let (first, last) = match text.split_once("..") {
            None => (text, Some(text)),
            Some((first, "")) => (first, None),
            Some((first, last)) => (first, Some(last.strip_prefix('=').ok_or_else(bad)?)),
        };
        let first = if first.is_empty() { 0 } else { self.release(first)? };
        let range = first..=last.map_or(Ok(Releases::LIMIT), |last| self.release(last))?;
        if range.is_empty() {
            return Err(bad());
        }
        Ok(self.all().iter().filter(|release| range.contains(release)).collect())
    }

    /// Whether the selected release is in a [range](Self::range).
    pub(crate) fn is_in(&self, range: &str) -> Result<bool, Diagnostic> {
        Ok(self.range(range)?.contains(self.selected))
    }

    /// The newest PTX version that the Clang of the selected release knows.
    pub fn newest_ptx(&self) -> Option<Version> {
        self.clang_ptx.get(&self.selected).copied()
    }
}
