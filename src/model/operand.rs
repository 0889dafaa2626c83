//! Operands and their types.

use std::fmt;
use std::sync::Arc;

use super::Text;
use super::keywords::keywords;

keywords! {
    case = "snake_case";

    /// A kind of PTX register.
    #[derive(serde::Deserialize)]
    pub enum Register {
        /// 16 bits.
        B16,
        /// 32 bits.
        B32,
        /// 64 bits.
        B64,
        /// A single-precision float.
        F32,
        /// A double-precision float.
        F64,
        /// As wide as a pointer.
        Address,
    }
}

impl Register {
    /// The type with which PTX declares it, on nvptx64.
    pub(crate) fn in_ptx(self) -> Self {
        if self == Self::Address { Self::B64 } else { self }
    }

    /// Its letter in the constraints of inline assembly, on nvptx64.
    pub(crate) fn constraint(self) -> &'static str {
        match self {
            Self::B16 => "h",
            Self::B32 => "r",
            Self::B64 | Self::Address => "l",
            Self::F32 => "f",
            Self::F64 => "d",
        }
    }
}

/// PTX that moves a value through a register which inline assembly cannot name, such as a predicate.
///
/// In each statement `{t}` is that register, and `{0}`, `{1}` are the registers that the compiler provides.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Temporary {
    /// Declares it.
    pub declare: Text,
    /// Fills it before the instruction.
    pub load: Text,
    /// Empties it after the instruction.
    pub store: Text,
}

/// A type of value, with its spelling in each language.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Type {
    /// The name in definitions, mostly PTX's own.
    pub name: Text,
    /// Its width.
    pub bits: u32,
    /// Whether it is a signed integer.
    pub signed: bool,
    /// The C type.
    pub c: Text,
    /// The Rust type.
    pub rust: Text,
    /// The LLVM type.
    pub llvm: Text,
    /// Its code in a Clang prototype.
    pub clang: Text,
    /// The register that carries it, or each of its fields.
    pub register: Register,
    /// If C and Rust have no such type, the fields of the struct that stands for it.
    pub fields: Vec<Text>,
    /// How it reaches the instruction, if not directly.
    #[serde(skip)]
    pub temporary: Option<Temporary>,
}

impl Type {
    /// The constraint letter of its register, or its name if it needs more than one plain register.
    pub(crate) fn carrier(&self) -> &str {
        if self.temporary.is_some() || self.fields.len() > 1 { &self.name } else { self.register.constraint() }
    }
}

/// A state space that a pointer can point into.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Space {
    /// PTX's name for it, or `generic`.
    pub name: Text,
    /// LLVM's address space.
    pub number: u32,
    /// The space that a wrapper converts a generic pointer to.
    pub window: Text,
    /// The register that carries an address.
    pub register: Register,
    /// How an address that an instruction returns becomes generic.
    pub temporary: Option<Temporary>,
}

impl Space {
    /// The LLVM type of a pointer into it.
    pub fn llvm(&self) -> Text {
        if self.number == 0 { "ptr".into() } else { format!("ptr addrspace({})", self.number).into() }
    }
}

/// The memory that an address operand points to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Pointer {
    /// Where it must point.
    pub space: Arc<Space>,
    /// Whether the instruction may write through it.
    pub mutable: bool,
    /// The alignment that the instruction needs, in bytes.
    pub alignment: u32,
}

/// A set of integers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(untagged))]
#[non_exhaustive]
pub enum Allowed {
    /// Every `step`th value from `min` to `max`, both included.
    Range {
        /// The least.
        min: i64,
        /// The greatest.
        max: i64,
        /// The distance between two.
        step: i64,
    },
    /// The listed values, in rising order.
    List(Vec<i64>),
}

impl Allowed {
    /// The values, in rising order.
    pub fn values(&self) -> Box<dyn DoubleEndedIterator<Item = i64> + '_> {
        match *self {
            Self::Range { min, max, step } => Box::new((0..=(max - min) / step).map(move |index| min + index * step)),
            Self::List(ref values) => Box::new(values.iter().copied()),
        }
    }

    /// Whether `value` is in the set.
    pub fn contains(&self, value: i64) -> bool {
        match *self {
            Self::Range { min, max, step } => {
                (min..=max).contains(&value) && value.abs_diff(min).is_multiple_of(step.unsigned_abs())
            }
            Self::List(ref values) => values.contains(&value),
        }
    }

    /// The least and the greatest value.
    pub fn bounds(&self) -> (i64, i64) {
        let (least, greatest) = (self.values().next(), self.values().next_back());
        least.zip(greatest).expect("a set of allowed values is never empty")
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Range { min, max, step: 1 } => write!(f, "{min}..={max}"),
            Self::Range { min, max, step } => write!(f, "{min}..={max} step {step}"),
            Self::List(values) => f.write_str(&values.iter().map(i64::to_string).collect::<Vec<_>>().join(" | ")),
        }
    }
}

/// How an operand is passed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// In registers.
    Value,
    /// In registers that the instruction reads and then overwrites.
    Updated,
    /// As a constant in the instruction's text.
    Immediate,
    /// As an address; the operand's type and length describe what lies there.
    Pointer(Pointer),
}

/// A named input or output of an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Operand {
    /// The name in documentation and in wrappers.
    pub name: Text,
    /// The type of one element.
    pub ty: Arc<Type>,
    /// The number of elements. A wrapper passes a single one as a scalar.
    pub length: usize,
    /// Whether PTX writes it as a vector, in braces, even if its length is 1.
    pub braced: bool,
    /// How it is passed.
    pub role: Role,
    /// The values that an immediate may have, or that a result is known to have.
    pub allowed: Option<Allowed>,
    /// Whether its registers must appear nowhere else in the statement. A compiler gives equal values one register.
    pub distinct: bool,
}

impl Operand {
    /// The memory that it points to, if it is an address.
    pub fn pointer(&self) -> Option<&Pointer> {
        if let Role::Pointer(pointer) = &self.role { Some(pointer) } else { None }
    }

    /// How many values the instruction's text lists for it: one for an address, whatever lies there.
    pub fn elements(&self) -> usize {
        if self.pointer().is_some() { 1 } else { self.length }
    }

    /// The value that tests give it if it is an immediate: not 0, which a lost argument would be as well.
    pub fn sample(&self) -> i64 {
        self.allowed.as_ref().map_or(1, |allowed| allowed.values().find(|&value| value != 0).unwrap_or(0))
    }

    /// The LLVM type of one of its [`elements`](Self::elements).
    pub fn llvm(&self) -> Text {
        self.pointer().map_or_else(|| self.ty.llvm.clone(), |pointer| pointer.space.llvm())
    }

    /// Whether it is a constant in the instruction's text. Inline assembly has those only for integers, so a float
    /// goes into a register, which ptxas folds.
    pub fn is_literal(&self) -> bool {
        self.role == Role::Immediate && !matches!(self.ty.register, Register::F32 | Register::F64)
    }

    /// Its registers, like `r*4` for four words. Operands with the same registers can share an `asm` statement.
    pub(crate) fn carrier(&self) -> String {
        match self.pointer() {
            Some(pointer) => pointer.space.register.constraint().into(),
            None if self.length == 1 => self.ty.carrier().into(),
            None => format!("{}*{}", self.ty.carrier(), self.length),
        }
    }

    /// How it reaches the instruction, if not directly.
    pub fn temporary(&self, is_output: bool) -> Option<&Temporary> {
        match &self.role {
            Role::Pointer(pointer) => pointer.space.temporary.as_ref().filter(|_| is_output),
            Role::Immediate => None,
            Role::Value | Role::Updated => self.ty.temporary.as_ref(),
        }
    }
}

/// As a definition writes it.
impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, ty, length, .. } = self;
        let ty = if *length > 1 { format!("[{}; {length}]", ty.name) } else { ty.name.to_string() };
        match &self.role {
            Role::Value => write!(f, "{name}: {ty}")?,
            Role::Updated => write!(f, "{name}: &mut {ty}")?,
            Role::Immediate => write!(f, "{name}: const {ty}")?,
            Role::Pointer(Pointer { space, mutable, alignment }) => {
                write!(f, "{name}: *{} {} {ty} align {alignment}", if *mutable { "mut" } else { "const" }, space.name)?;
            }
        }
        self.allowed.iter().try_for_each(|allowed| write!(f, " in {allowed}"))
    }
}
