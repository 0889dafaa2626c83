//! How much input nvgen takes. `docs/definitions.md` and `docs/templates.md` state the same numbers.

/// The size of one definition file or template.
pub const FILE_BYTES: u64 = 4 << 20;
/// The length of one string in a definition, as written and with its expressions filled in.
pub const STRING_BYTES: usize = 16 << 10;
/// The items of one list, or the keys of one TOML table.
pub const LIST_ITEMS: usize = 10_000;
/// The axes of one table.
pub const TABLE_AXES: usize = 48;
/// The text that one family's strings give, over all its variants.
pub const FAMILY_TEXT_BYTES: usize = 64 << 20;
/// The variants of one table, before exclusions.
pub const TABLE_VARIANTS: usize = 50_000;
/// The variants of one family, before exclusions.
pub const FAMILY_VARIANTS: usize = 200_000;
/// The elements of one operand.
pub const OPERAND_LENGTH: usize = 256;
/// The steps that one `{{ expression }}` in a definition may take.
pub const EXPRESSION_STEPS: u64 = 1_000;
/// The length of one `{{ expression }}`, and of the text that it gives.
pub const EXPRESSION_BYTES: usize = 4_096;
/// How deep the names of `let` may refer to one another.
pub const SHORTHAND_DEPTH: usize = 16;
/// The steps that one rendered file may take, beside those for each entry that it is given.
pub const TEMPLATE_STEPS: u64 = 1_000_000;
/// See [`TEMPLATE_STEPS`].
pub const TEMPLATE_STEPS_PER_ENTRY: u64 = 250;
/// A template may read a key of the data once for so many of the steps that it may take.
pub const STEPS_PER_READ: u64 = 4;
/// How deep macros and includes may nest.
pub const TEMPLATE_DEPTH: usize = 200;
/// The tokens of one tag. Of the items of a list or a map, only the longest counts.
pub const TAG_TOKENS: usize = 500;
/// The `elif` tags of one template.
pub const TEMPLATE_BRANCHES: usize = 5_000;
/// How deep a value that a template keeps in a variable may nest.
pub const VALUE_DEPTH: usize = 64;
/// After this many errors a template has shown its faults, and is not run again.
pub const TEMPLATE_ERRORS: usize = 100;
/// The size of one rendered file.
pub const OUTPUT_BYTES: usize = 128 << 20;
