//! What an atomic builtin does.

use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

/// What an atomic stores, in the words of `atomicrmw`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Update {
    /// The value.
    Xchg,
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The bitwise and.
    And,
    /// The bitwise or.
    Or,
    /// The bitwise exclusive or.
    Xor,
    /// The signed maximum.
    Max,
    /// The signed minimum.
    Min,
    /// The unsigned maximum.
    UMax,
    /// The unsigned minimum.
    UMin,
    /// The sum of floats.
    FAdd,
    /// One more, or 0 at the limit.
    #[strum(serialize = "uinc_wrap")]
    #[cfg_attr(feature = "cli", serde(rename = "uinc_wrap"))]
    UIncWrap,
    /// One less, or the limit at 0.
    #[strum(serialize = "udec_wrap")]
    #[cfg_attr(feature = "cli", serde(rename = "udec_wrap"))]
    UDecWrap,
    /// The value, if memory holds the expected one.
    CmpXchg,
}

/// What an atomic orders, as in C++.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Ordering {
    /// Nothing.
    #[default]
    Relaxed,
    /// Later accesses.
    Acquire,
    /// Earlier accesses.
    Release,
    /// Both.
    AcqRel,
}

/// The threads to which an update is atomic.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Scope {
    /// Those of the block.
    Cta,
    /// Those of the cluster.
    Cluster,
    /// Those of the device.
    #[default]
    Gpu,
    /// All, the host's too.
    Sys,
}

/// An atomic update, whichever IR stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema))]
#[non_exhaustive]
pub struct Atomic {
    /// What it stores.
    pub update: Update,
    /// What it orders.
    pub ordering: Ordering,
    /// To whom it is atomic.
    pub scope: Scope,
}
