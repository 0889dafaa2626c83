//! The format of the files under `shared/`.

use serde::Deserialize;

use super::{Description, Map};
use crate::model::{Register, Text};
use crate::read::{Many, Or, Placed, Scalar};

/// A value, before which may stand others for some releases. The first that applies counts.
pub type ByRelease<T> = Many<Or<T, ReleaseCase<T>>>;

/// A value for some releases of LLVM.
#[derive(Clone, Debug, Hash, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ReleaseCase<T> {
    /// Those releases, like `..=20`.
    pub releases: Placed<Text>,
    /// The value.
    pub then: T,
}

tables! {
    /// A file under `shared/`.
    #[derive(Default)]
    #[serde(default)]
    pub struct SharedFile {
        /// The version of the format.
        pub format: Option<Placed<u32>>,
        /// The PTX versions.
        pub ptx: Many<Text>,
        /// The releases of LLVM, by their major numbers.
        pub releases: Map<ReleaseKeys>,
        /// The architectures, by their names.
        pub architectures: Map<ArchitectureKeys>,
        /// Names for requirements.
        pub sets: Map<Placed<Text>>,
        /// The types of operands.
        pub types: Map<TypeKeys>,
        /// The state spaces that a pointer can point into.
        pub spaces: Map<SpaceKeys>,
        /// For each axis, what comes with its values.
        pub values: Map<Map<Description>>,
        /// The kinds of PTX's modifiers, for all instructions.
        pub words: WordKeys,
        /// For each heading of the PTX manual that has no table, why not.
        pub omitted: Map<Text>,
    }

    /// A release of LLVM and Clang.
    pub struct ReleaseKeys {
        /// The newest PTX version that its Clang knows.
        pub clang_ptx: Placed<Text>,
    }

    /// A GPU architecture.
    pub struct ArchitectureKeys {
        /// The first PTX version that can name it.
        pub ptx: Placed<Text>,
        /// The number of the first member of its family, if that is not its major number.
        pub family: Option<u16>,
        /// The releases whose back end has it, or false for none.
        pub llvm: Option<Placed<Scalar>>,
        /// The releases whose Clang has it, or false for none.
        pub clang: Option<Placed<Scalar>>,
    }

    /// A type of operand.
    pub struct TypeKeys {
        /// Its width.
        pub bits: u16,
        /// Whether it is a signed integer.
        #[serde(default)]
        pub signed: bool,
        /// The register that carries it, or each of its fields.
        pub register: Register,
        /// Its name in C.
        pub c: Placed<Text>,
        /// Its name in Rust.
        pub rust: Placed<Text>,
        /// Its name in LLVM IR.
        pub llvm: ByRelease<Text>,
        /// Its code in Clang's encoding of prototypes.
        pub clang: Placed<Text>,
        /// The fields of the struct that stands for it.
        #[serde(default)]
        pub fields: Many<Text>,
        /// How it reaches the instruction, if inline assembly cannot name its register.
        pub temporary: Option<TemporaryKeys>,
    }

    /// A state space.
    pub struct SpaceKeys {
        /// LLVM's address space.
        pub llvm: ByRelease<u32>,
        /// The register that carries an address.
        pub register: Register,
        /// The space that a wrapper converts a generic pointer to.
        pub window: Option<Placed<Text>>,
        /// How an address that an instruction returns becomes generic.
        pub temporary: Option<TemporaryKeys>,
    }

    /// PTX that moves a value through the register `{t}`. `{0}` and `{1}` are the compiler's registers.
    pub struct TemporaryKeys {
        /// Declares it.
        pub declare: Placed<Text>,
        /// Fills it before the instruction.
        pub load: Option<Placed<Text>>,
        /// Empties it after the instruction.
        pub store: Option<Placed<Text>>,
    }

    /// Kinds of word.
    #[derive(Default)]
    #[serde(default)]
    pub struct WordKeys {
        /// Modifiers that name a type. In an opcode they keep their order, which says which operand each is for.
        pub types: Many<Text>,
        /// Modifiers that name a state space. They keep their order too.
        pub spaces: Many<Text>,
        /// Modifiers that name the layout of a matrix. They keep their order too.
        pub layouts: Many<Text>,
        /// Orderings and scopes, which no suggestion adds, drops or changes.
        pub consistency: Many<Text>,
        /// Modifiers that make an instruction a collective.
        pub collective: Many<Text>,
        /// How the names of special registers start whose values change.
        pub changing: Many<Text>,
        /// Mnemonics whose data may be in a register that is wider than its type.
        pub widening: Many<Text>,
        /// Mnemonics that take a scalar in place of a vector of one element.
        pub optional_braces: Many<Text>,
        /// Mnemonics that take no number in place of a register.
        pub registers_only: Many<Text>,
        /// Starts of opcodes that ptxas takes as one word, so that no other modifier can come between.
        pub compounds: Many<Text>,
        /// Words of the opcodes that set the carry flag.
        pub sets_carry: Many<Text>,
        /// Words of the opcodes that read it.
        pub reads_carry: Many<Text>,
    }
}
