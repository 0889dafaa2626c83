//! PTX versions.

use std::fmt;
use std::str::FromStr;

use crate::Diagnostic;

/// A PTX version as one number: 7.8 is 78.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Version(pub u16);

impl FromStr for Version {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let parts = text.split_once('.').filter(|(_, minor)| minor.len() == 1);
        let number =
            |(major, minor): (&str, &str)| Some(u16::from(major.parse::<u8>().ok()?) * 10 + minor.parse::<u16>().ok()?);
        let bad = || Diagnostic::new(format!("`{text}` is not a PTX version")).help("write it like 7.8");
        parts.and_then(number).map(Self).ok_or_else(bad)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}
