//! What an instruction does beside computing its results.

use std::fmt;

use strum::VariantArray as _;

use super::keywords::keywords;

keywords! {
    case = "snake_case";

    /// One thing that an optimiser must respect.
    pub enum Effect {
        /// Reads memory.
        Read,
        /// Writes memory.
        Write,
        /// The memory that it reads does not change while the kernel runs.
        Invariant,
        /// Has another side effect, or a result that can change between calls.
        Volatile,
        /// Loads and stores may not cross it, but for those through a `__restrict__` pointer or a Rust reference.
        Orders,
        /// The threads of a warp execute it together.
        Warp,
        /// The four warps of a warpgroup execute it together.
        Warpgroup,
        /// The threads of a block execute it together.
        Block,
        /// The threads of a cluster execute it together.
        Cluster,
        /// Does not return.
        Diverges,
    }
}

/// A set of effects. An instruction with none is pure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(into = "Vec<Effect>"))]
#[cfg_attr(feature = "cli", schemars(with = "Vec<Effect>"))]
pub struct Effects(u16);

impl Effects {
    /// Whether `effect` is in the set.
    pub fn has(self, effect: Effect) -> bool {
        self.0 & 1 << effect as u16 != 0
    }

    /// The effects, in the order of their declaration.
    pub fn iter(self) -> impl Iterator<Item = Effect> {
        Effect::VARIANTS.iter().copied().filter(move |&effect| self.has(effect))
    }

    /// Whether calls may be merged, moved and removed freely.
    pub fn is_pure(self) -> bool {
        self.0 == 0
    }

    /// Whether it reads or writes memory.
    pub(crate) fn accesses_memory(self) -> bool {
        self.has(Effect::Read) || self.has(Effect::Write)
    }

    /// Whether memory may look different afterwards, through the instruction's own writes or those that it acquires.
    pub fn changes_memory(self) -> bool {
        self.has(Effect::Write) || self.has(Effect::Orders)
    }

    /// Whether the compiler must keep its own stores on their side of the instruction.
    pub fn clobbers_memory(self) -> bool {
        self.changes_memory() || (self.has(Effect::Read) && !self.has(Effect::Invariant))
    }

    /// The group of threads that executes the instruction together, if there is one.
    pub fn collective(self) -> Option<Effect> {
        [Effect::Cluster, Effect::Block, Effect::Warpgroup, Effect::Warp].into_iter().find(|&group| self.has(group))
    }
}

impl From<Effects> for Vec<Effect> {
    fn from(effects: Effects) -> Self {
        effects.iter().collect()
    }
}

impl FromIterator<Effect> for Effects {
    fn from_iter<I: IntoIterator<Item = Effect>>(effects: I) -> Self {
        Self(effects.into_iter().fold(0, |set, effect| set | 1 << effect as u16))
    }
}

impl fmt::Display for Effects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words: Vec<_> = self.iter().map(<&str>::from).collect();
        f.write_str(&if words.is_empty() { "pure".into() } else { words.join(", ") })
    }
}
