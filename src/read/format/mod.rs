//! The definition format. `nvgen schema` prints these types with their comments, and `docs/definitions.md` says more.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;

use super::shapes::{Many, Or, Placed, Scalar};
use crate::model::Text;

/// The newest version of the format. Each one reads the files of those before it.
pub const VERSION: u32 = 2;

/// A table whose keys are the author's own names.
pub type Map<T> = BTreeMap<Placed<Text>, T>;
/// One or more values for some axes. It may also have `when` and `releases`, and in a list of cases `then`.
pub type Selector = Map<Many<Scalar>>;
/// Strings and selectors. A key for one string takes the first that applies; a key for a list takes all that do.
pub type Cases = Many<Or<Text, Selector>>;
/// Expressions, selectors or booleans, of which one must hold.
pub type Condition = Many<Or<Scalar, Selector>>;
/// What comes with a value: `requires`, `unsupported`, and attributes.
pub type Description = Map<Many<Scalar>>;
/// The values of an axis. A table is a value with a `name`, or the numbers `from`, `to` and `step`.
pub type Values = Many<Or<Scalar, Description>>;

/// Declares a table that refuses unknown keys. An `optional` key that is left out is empty.
macro_rules! tables {
    ($(
        $(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* }
        $(optional { $($(#[$about:meta])* pub $key:ident: $type:ty,)* })?
    )*) => {$(
        #[derive(Clone, Debug, Hash, Deserialize)]
        #[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        pub struct $name { $($fields)* $($($(#[$about])* #[serde(default)] pub $key: $type,)*)? }
    )*};
}

pub mod shared;

/// The keys that span a table's variants.
#[derive(Clone, Copy)]
pub struct Variants<'a> {
    pub axes: &'a Map<Values>,
    pub rows: &'a Many<Map<Values>>,
    pub exclude: &'a Condition,
    pub when: &'a Option<Condition>,
    pub shorthands: &'a Map<Cases>,
    /// The place of the table.
    pub span: &'a Range<usize>,
}

/// Declares a table that also has the keys of [`Variants`]. serde cannot flatten them and still refuse unknown ones.
macro_rules! tables_with_variants {
    ($($(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* } $(optional { $($optional:tt)* })?)*) => {$(
        tables! {
            $(#[$attribute])*
            pub struct $name { $($fields)* } optional {
                $($($optional)*)?
                /// For each axis its values. The table stands for each combination of them.
                pub axes: Map<Values>,
                /// Axes that vary together. A row may also have `requires` and `unsupported`.
                pub rows: Many<Map<Values>>,
                /// Combinations that do not exist.
                pub exclude: Condition,
                /// A condition that each variant must meet.
                pub when: Option<Condition>,
                /// Names for expressions, or for lists of cases.
                #[serde(rename = "let")]
                pub shorthands: Map<Cases>,
            }
        }

        impl Placed<$name> {
            pub fn variants(&self) -> Variants<'_> {
                let $name { axes, rows, exclude, when, shorthands, .. } = &self.value;
                Variants { axes, rows, exclude, when, shorthands, span: &self.span }
            }
        }
    )*};
}

tables! {
    /// The definition file of a family.
    #[derive(Default)]
    #[serde(default)]
    pub struct FamilyFile {
        /// The version of the format.
        pub format: Option<Placed<u32>>,
        /// What the family's instructions have in common.
        pub doc: Option<Text>,
        /// The targets that all its instructions require.
        pub requires: Cases,
        /// The releases of LLVM that have any of its intrinsics and builtins, like `21..`.
        pub releases: Cases,
        /// For each axis, what comes with its values.
        pub values: Map<Map<Description>>,
        /// Axes for each table that reads them and has none of the name.
        pub axes: Map<Values>,
        /// Names for expressions, or for lists of cases, in all tables.
        #[serde(rename = "let")]
        pub shorthands: Map<Cases>,
        /// For each hand-written function of the family's templates, the instructions that it calls.
        pub extras: Map<Many<Text>>,
        /// Tables of instructions.
        pub instruction: Many<InstructionTable>,
        /// Tables of intrinsics that stand for no instruction.
        pub intrinsic: Many<IntrinsicTable>,
        /// Tables of builtins that stand for no instruction.
        pub builtin: Many<BuiltinTable>,
        /// Tables of CUDA's functions that are one instruction.
        pub cuda: Many<CudaTable>,
        /// Tables of descriptors.
        pub descriptor: Many<DescriptorTable>,
        /// Names for the values of descriptors' fields.
        pub enums: Map<EnumKeys>,
        /// The layouts that `fragments` name.
        pub layouts: Map<LayoutKeys>,
    }

    /// A bit field of a descriptor.
    pub struct FieldKeys {
        /// The name of the method that sets it. A field named `address` holds an address in shared memory.
        pub name: Text,
        /// A sentence about what it says.
        pub doc: Text,
        /// Its one bit, or a range like `7..=9`.
        pub bits: Scalar,
        /// It holds its value divided by this power of two.
        pub unit: Option<u32>,
        /// Whether it drops the high bits of its value, as `address` does, because it may hold an address.
        pub truncates: Option<bool>,
        /// The entry of `enums` that names its values.
        pub r#enum: Option<Text>,
        /// Its only value. It then has no method.
        pub fixed: Option<u32>,
        /// The variants that have it.
        pub when: Option<Condition>,
    }

    /// Names for the values of a field.
    pub struct EnumKeys {
        /// A sentence that says what they choose.
        pub doc: Text,
        /// The number for each name.
        pub values: Map<u32>,
    }

    /// Where in a matrix each element of each thread lies, in formulas over `thread`, `element` and `packed`.
    pub struct LayoutKeys {
        /// A sentence that says which operands it is for.
        pub doc: Text,
        /// How many threads hold the matrix together, if not 32.
        pub threads: Option<u32>,
        /// Which matrix an element belongs to, if the threads hold several.
        pub matrix: Option<Placed<Text>>,
        /// An element's row.
        pub row: Placed<Text>,
        /// An element's column.
        pub column: Placed<Text>,
    }

    /// How LLVM IR asks for an instruction.
    #[derive(Default)]
    pub struct FormKeys {
        /// An intrinsic with its overloads and arguments, `atomicrmw add`, `cmpxchg` or `load invariant`.
        pub form: Placed<Text>,
        /// The variants that have the form.
        pub when: Option<Condition>,
    } optional {
        /// The releases of LLVM that have it, like `21..`. Without this key, all do.
        pub releases: Cases,
        /// The IR that replaces its intrinsic in later releases, if that is not the next form of the instruction.
        pub replacement: Cases,
        /// Why `emit` passes it over, though llc can turn it into the instruction.
        pub avoid: Cases,
        /// How llc spells the opcode, or the whole statement, if that differs.
        pub prints: Cases,
        /// The name in LLVM's enum, if it does not follow from the dotted one.
        pub enumerator: Cases,
        /// The targets that llc requires, beyond the instruction's own.
        pub requires: Cases,
        /// How and why we describe the intrinsic otherwise than LLVM.
        pub deviation: Cases,
        /// How and why its memory behaviour differs from what LLVM's back end reports.
        pub memory: Cases,
    }

    /// A Clang builtin that reaches an instruction.
    #[derive(Default)]
    pub struct BuiltinKeys {
        /// Its name. Variants that give one name are its choices.
        pub name: Cases,
        /// The variants that have the builtin.
        pub when: Option<Condition>,
    } optional {
        /// The releases of Clang that have it, like `21..`. Without this key, all do.
        pub releases: Cases,
        /// What it does, if that is not what the instruction does.
        pub doc: Cases,
        /// Its type, in C or in Clang's encoding. It otherwise follows from the form's operands.
        pub prototype: Cases,
        /// Its attributes, in Clang's encoding.
        pub attributes: Cases,
        /// How it is lowered.
        pub rule: Cases,
        /// The constant arguments, or the argument count, that choose this variant.
        pub key: Cases,
        /// Its own forms. The first that applies takes the place of the instruction's.
        pub llvm: Many<Or<Text, FormKeys>>,
        /// What an atomic builtin does.
        pub atomic: Option<AtomicKeys>,
        /// Where it works, if that is not where its form does.
        pub requires: Cases,
        /// The targets that its feature string asks for, if it asks for less.
        pub declares: Cases,
        /// How and why we differ from Clang.
        pub deviation: Cases,
        /// The intrinsic that Clang calls in place of the form, if that is the deviation.
        pub clang_calls: Cases,
    }

    /// An atomic update.
    pub struct AtomicKeys {
        /// What it stores, in the words of `atomicrmw`, or `cmpxchg`.
        pub update: Cases,
    } optional {
        /// `relaxed` (the default), `acquire`, `release` or `acq_rel`.
        pub ordering: Cases,
        /// `cta`, `cluster`, `gpu` (the default) or `sys`.
        pub scope: Cases,
    }
}

tables_with_variants! {
    /// A table of instructions.
    pub struct InstructionTable {
        /// A sentence that says what it does.
        pub doc: Cases,
        /// The statement, with `{name}` for each operand. More may follow it.
        pub ptx: Placed<Text>,
    } optional {
        /// Statements that prepare it.
        pub before: Cases,
        /// Ends the name, where one opcode has several operand lists.
        pub suffix: Cases,
        /// Replaces the whole name.
        pub name: Cases,
        /// What a wrapper returns.
        pub outputs: Cases,
        /// The parameters of a wrapper.
        pub inputs: Cases,
        /// The operands that hold a part of a matrix, like `a: mma_a packed 2`.
        pub fragments: Cases,
        /// What it does beside computing its outputs.
        pub effects: Cases,
        /// Where it exists.
        pub requires: Cases,
        /// Floors just below `requires` at which ptxas accepts it, though the manual does not.
        pub lax: Cases,
        /// What a caller must ensure, beyond valid pointers and a whole warp.
        pub safety: Cases,
        /// Why it cannot work.
        pub unsupported: Cases,
        /// Why no wrapper can express it.
        pub no_wrapper: Cases,
        /// What ptxas needs after `.target` to accept it.
        pub directives: Cases,
        /// The variants that also come with a guard predicate.
        pub guard: Option<Condition>,
        /// The variants in the default output. Without this key, all are.
        pub common: Option<Condition>,
        /// The releases of LLVM that have any of its forms and builtins, like `21..`.
        pub releases: Cases,
        /// Its LLVM forms, the preferred one first.
        pub llvm: Many<Or<Text, FormKeys>>,
        /// The Clang builtins that reach it.
        pub builtin: Many<Or<Text, BuiltinKeys>>,
    }

    /// A table of CUDA's functions that are one instruction.
    pub struct CudaTable {
        /// A call, with the names of the instruction's operands: `atomicMax(addr, value)`.
        pub call: Cases,
        /// The name of the instruction that nvcc compiles it to.
        pub instruction: Cases,
    }

    /// A table of descriptors: operands that are made of bit fields.
    pub struct DescriptorTable {
        /// The name of its builder.
        pub name: Cases,
        /// A sentence that says which operands it is for.
        pub doc: Cases,
        /// Its width: 32 or 64.
        pub bits: Placed<u32>,
        /// Its bit fields. Any other bit is zero.
        pub fields: Many<FieldKeys>,
    }

    /// A table of intrinsics that stand for no instruction.
    pub struct IntrinsicTable {
        /// The dotted name.
        pub name: Cases,
        /// A sentence that says what it does.
        pub doc: Cases,
    } optional {
        /// The LLVM types of its results.
        pub results: Cases,
        /// The LLVM types of its parameters.
        pub parameters: Cases,
        /// Why it cannot work.
        pub unsupported: Cases,
        /// The releases of LLVM that have it, like `21..`. Without this key, all do.
        pub releases: Cases,
        /// The IR that replaces it in later releases. With this key alone, no release has it.
        pub replacement: Cases,
    }

    /// A table of builtins that stand for no instruction.
    pub struct BuiltinTable {
        /// Its name.
        pub name: Cases,
        /// A sentence that says what it does.
        pub doc: Cases,
        /// Its type, in C or in Clang's encoding.
        pub prototype: Cases,
    } optional {
        /// Its attributes, in Clang's encoding.
        pub attributes: Cases,
        /// The releases of Clang that have it, like `21..`. Without this key, all do.
        pub releases: Cases,
        /// The intrinsic that it calls.
        pub intrinsic: Cases,
        /// Why it cannot work.
        pub unsupported: Cases,
    }
}
