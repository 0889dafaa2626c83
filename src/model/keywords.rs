//! Enums whose variants are keywords in definitions, templates and JSON.

/// Declares such enums. A keyword is its variant's name in the given case.
macro_rules! keywords {
    (case = $case:tt; $($(#[$attribute:meta])* pub enum $name:ident $variants:tt)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
        #[derive(strum::Display, strum::EnumMessage, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
        #[serde(rename_all = $case)]
        #[strum(serialize_all = $case)]
        #[non_exhaustive]
        $(#[$attribute])*
        pub enum $name $variants
    )*};
}

pub(super) use keywords;
