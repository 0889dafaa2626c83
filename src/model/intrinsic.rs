//! LLVM's intrinsics, and whether an upstream name can be used.

use std::fmt;
use std::sync::Arc;

use super::{Call, Form, Instruction, Releases, Text, enumerator};
use crate::Location;

/// Whether an upstream name can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The name works.
    Working,
    /// Upstream declares it, but it cannot work, for this reason.
    Unsupported(Text),
    /// LLVM has dropped it; this IR replaces it.
    Retired(Text),
}

impl Status {
    /// `working`, `unsupported` or `retired`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Unsupported(_) => "unsupported",
            Self::Retired(_) => "retired",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Working => f.write_str(self.as_str()),
            Self::Unsupported(reason) => write!(f, "{}: {reason}", self.as_str()),
            Self::Retired(replacement) => write!(f, "{}: use {replacement}", self.as_str()),
        }
    }
}

/// An instruction, with the form that reaches it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Use {
    /// The instruction.
    pub instruction: Arc<Instruction>,
    /// One of its forms.
    pub form: Arc<Form>,
}

/// An `llvm.nvvm.*` intrinsic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Intrinsic {
    /// The dotted name without overload suffixes.
    pub name: Text,
    /// The name of its family.
    pub family: Text,
    /// A sentence that says what it does.
    pub doc: Text,
    /// Whether it can be used.
    pub status: Status,
    /// The releases of LLVM that declare it.
    pub releases: Releases,
    /// The IR that replaces it in later releases.
    pub replacement: Option<Text>,
    /// The instructions among which its overloads and flags choose. If it is unsupported, ptxas has none of them.
    pub uses: Vec<Arc<Use>>,
    /// Its arguments and results in the first use, or as stated if it stands for no instruction.
    pub call: Arc<Call>,
    /// The table that defines it.
    pub location: Location,
}

impl Intrinsic {
    /// Its name in LLVM's `Intrinsic::` enum: `nvvm_add_rn_f`.
    pub fn enumerator(&self) -> Text {
        self.uses.first().and_then(|usage| usage.form.called()).unwrap_or_else(|| enumerator(&self.name))
    }

    /// How and why we describe it otherwise than LLVM does.
    pub fn deviation(&self) -> Option<&Text> {
        self.uses.iter().find_map(|usage| usage.form.deviation.as_ref())
    }
}
