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
/// The common variants of one table, before exclusions; and the cases that its conditions tell apart.
pub const TABLE_VARIANTS: usize = 50_000;
/// The common variants of one family.
pub const FAMILY_VARIANTS: usize = 200_000;
/// All variants of one family, where they are all asked for.
pub const RARE_VARIANTS: usize = 2_000_000;
/// The elements of one operand.
pub const OPERAND_LENGTH: usize = 256;
/// The threads of one layout.
pub const LAYOUT_THREADS: u32 = 1_024;
/// The steps that one `{{ expression }}` in a definition may take.
pub const EXPRESSION_STEPS: u64 = 1_000;
/// The length of one `{{ expression }}`, and of the text that it gives.
pub const EXPRESSION_BYTES: usize = 4_096;
/// How deep the names of `let` may refer to one another.
pub const SHORTHAND_DEPTH: usize = 16;
/// The steps that one rendered file may take.
pub const TEMPLATE_STEPS: u64 = 100_000_000;
/// The size of one rendered file.
pub const OUTPUT_BYTES: usize = 128 << 20;
