//! The LLVM types that builtins and intrinsics take and give.

use std::fmt;
use std::str::FromStr;

use strum::{EnumDiscriminants, EnumMessage, IntoStaticStr, VariantArray};

use super::Register;
use crate::Diagnostic;

/// A type that is not a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, EnumDiscriminants)]
#[strum_discriminants(name(ScalarKind), doc = "A [`Scalar`] without its width or address space.", non_exhaustive)]
#[strum_discriminants(derive(EnumMessage, IntoStaticStr, VariantArray), strum(serialize_all = "snake_case"))]
#[non_exhaustive]
pub enum Scalar {
    /// An integer of some width.
    Integer(u32),
    /// An IEEE float of some width.
    Float(u32),
    /// A brain float.
    BFloat,
    /// A pointer into some address space.
    Pointer(u32),
}

impl Scalar {
    /// Its width on nvptx64.
    pub fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => bits,
            Self::BFloat => 16,
            Self::Pointer(_) => 64,
        }
    }
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, schemars::JsonSchema), serde(into = "String"))]
#[cfg_attr(feature = "cli", schemars(with = "String"))]
#[non_exhaustive]
pub struct IrType {
    /// The type of one lane.
    pub scalar: Scalar,
    /// 1 for a scalar.
    pub lanes: u32,
}

impl IrType {
    /// Its width on nvptx64.
    pub fn bits(self) -> u32 {
        self.scalar.bits().saturating_mul(self.lanes)
    }

    /// The type of a register in inline assembly.
    pub fn of_register(register: Register) -> Self {
        Self::from(match register {
            Register::B16 => Scalar::Integer(16),
            Register::B32 => Scalar::Integer(32),
            Register::B64 | Register::Address => Scalar::Integer(64),
            Register::F32 => Scalar::Float(32),
            Register::F64 => Scalar::Float(64),
        })
    }

    /// Whether it is one pointer.
    pub fn is_pointer(self) -> bool {
        matches!(self, Self { scalar: Scalar::Pointer(_), lanes: 1 })
    }

    /// The vector of all the lanes of `count` such values.
    pub fn times(self, count: usize) -> Self {
        Self { lanes: self.lanes.saturating_mul(count as u32), ..self }
    }

    /// As IR writes it: `<2 x half>`.
    pub fn in_ir(self) -> String {
        let scalar = match self.scalar {
            Scalar::Integer(bits) => format!("i{bits}"),
            Scalar::Float(16) => "half".into(),
            Scalar::Float(32) => "float".into(),
            Scalar::Float(_) => "double".into(),
            Scalar::BFloat => "bfloat".into(),
            Scalar::Pointer(0) => "ptr".into(),
            Scalar::Pointer(space) => format!("ptr addrspace({space})"),
        };
        if self.lanes == 1 { scalar } else { format!("<{} x {scalar}>", self.lanes) }
    }

    /// Reads the suffix that names an overload, like `v2f16`.
    pub fn demangle(text: &str) -> Result<Self, Diagnostic> {
        let parse = || {
            let (lanes, scalar) = match text.strip_prefix('v') {
                Some(rest) => rest.split_at(rest.find(|character: char| !character.is_ascii_digit())?),
                None => ("1", text),
            };
            let scalar = match scalar.split_at_checked(1)? {
                ("b", "f16") => Scalar::BFloat,
                ("f", bits @ ("16" | "32" | "64")) => Scalar::Float(bits.parse().ok()?),
                ("i", bits) => Scalar::Integer(bits.parse().ok()?),
                ("p", space) => Scalar::Pointer(space.parse().ok()?),
                _ => return None,
            };
            Some(Self { scalar, lanes: lanes.parse().ok()? })
        };
        parse().ok_or_else(|| Diagnostic::new(format!("`{text}` is not an overload suffix")))
    }
}

impl From<IrType> for String {
    fn from(ty: IrType) -> Self {
        ty.in_ir()
    }
}

impl From<Scalar> for IrType {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}

/// As IR writes it: `<2 x half>`.
impl FromStr for IrType {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let parse = || {
            let (lanes, scalar) = match text.strip_prefix('<') {
                Some(rest) => rest.strip_suffix('>')?.split_once(" x ")?,
                None => ("1", text),
            };
            let scalar = match scalar {
                "half" => Scalar::Float(16),
                "float" => Scalar::Float(32),
                "double" => Scalar::Float(64),
                "bfloat" => Scalar::BFloat,
                "ptr" => Scalar::Pointer(0),
                _ => match scalar.strip_prefix("ptr addrspace(") {
                    Some(space) => Scalar::Pointer(space.strip_suffix(')')?.parse().ok()?),
                    None => Scalar::Integer(scalar.strip_prefix('i')?.parse().ok()?),
                },
            };
            Some(Self { scalar, lanes: lanes.parse().ok()? })
        };
        parse().ok_or_else(|| Diagnostic::new(format!("`{text}` is not a scalar or vector type of LLVM's")))
    }
}

/// As an overload suffix: `v2f16`.
impl fmt::Display for IrType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.lanes != 1 {
            write!(f, "v{}", self.lanes)?;
        }
        match self.scalar {
            Scalar::Integer(bits) => write!(f, "i{bits}"),
            Scalar::Float(bits) => write!(f, "f{bits}"),
            Scalar::BFloat => f.write_str("bf16"),
            Scalar::Pointer(space) => write!(f, "p{space}"),
        }
    }
}
