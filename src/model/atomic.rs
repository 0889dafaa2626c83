//! What an atomic builtin does.

use super::keywords::keywords;

keywords! {
    case = "lowercase";

    /// The value that an atomic stores, named as in `atomicrmw`.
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
        #[serde(rename = "uinc_wrap")]
        UIncWrap,
        /// One less, or the limit at 0.
        #[strum(serialize = "udec_wrap")]
        #[serde(rename = "udec_wrap")]
        UDecWrap,
        /// The value, if memory holds the expected one.
        CmpXchg,
    }
}

keywords! {
    case = "snake_case";

    /// The accesses that an atomic orders, as in C++.
    #[derive(Default)]
    pub enum Ordering {
        /// No other accesses.
        #[default]
        Relaxed,
        /// Later accesses.
        Acquire,
        /// Earlier accesses.
        Release,
        /// Earlier and later accesses.
        AcqRel,
    }

    /// The threads to which an update is atomic.
    #[derive(Default)]
    pub enum Scope {
        /// The threads of the block.
        Cta,
        /// The threads of the cluster.
        Cluster,
        /// The threads of the device.
        #[default]
        Gpu,
        /// All threads, the host's too.
        Sys,
    }
}

/// An atomic update, whichever IR stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Atomic {
    /// The operation.
    pub update: Update,
    /// The memory ordering.
    pub ordering: Ordering,
    /// The threads to which it is atomic.
    pub scope: Scope,
}
