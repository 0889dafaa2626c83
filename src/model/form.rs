//! How LLVM IR asks for instructions.

use std::fmt::{self, Write as _};
use std::sync::Arc;

use super::{Operand, Releases, Role, Targets, Text};

/// The IR that a form consists of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// A call of an intrinsic.
    Intrinsic {
        /// The dotted name without overload suffixes.
        name: Text,
        /// The suffixes that choose an overload, like `f32.p1`.
        overloads: Option<Text>,
    },
    /// A monotonic `atomicrmw` with this operation.
    AtomicRmw(Text),
    /// A monotonic `cmpxchg`, of which the old value is kept.
    CmpXchg,
    /// A `load` marked `!invariant.load`.
    InvariantLoad,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Intrinsic { name, overloads: None } => f.write_str(name),
            Self::Intrinsic { name, overloads: Some(overloads) } => write!(f, "{name}.{overloads}"),
            Self::AtomicRmw(operation) => write!(f, "atomicrmw {operation}"),
            Self::CmpXchg => f.write_str("cmpxchg"),
            Self::InvariantLoad => f.write_str("load invariant"),
        }
    }
}

/// Where an argument's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Source {
    /// An input of the instruction: one element of it, or all of it.
    Operand(Arc<Operand>, Option<usize>),
    /// A constant, such as a flag that selects the instruction.
    Constant(i64),
    /// Nowhere: the intrinsic takes a value that this instruction does not use.
    Unused,
}

/// One argument in IR.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Argument {
    /// Its LLVM type.
    pub ty: Text,
    /// Its value.
    pub source: Source,
}

impl Argument {
    /// Whether IR must give a constant here.
    pub fn is_immediate(&self) -> bool {
        match &self.source {
            Source::Operand(operand, _) => operand.role == Role::Immediate,
            Source::Constant(_) => true,
            Source::Unused => false,
        }
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.source {
            Source::Operand(operand, None) => write!(f, "{} %{}", self.ty, operand.name),
            Source::Operand(operand, Some(element)) => write!(f, "{} %{}.{element}", self.ty, operand.name),
            Source::Constant(value) => write!(f, "{} {value}", self.ty),
            Source::Unused if self.ty.starts_with('i') => write!(f, "{} 0", self.ty),
            Source::Unused => write!(f, "{} zeroinitializer", self.ty),
        }
    }
}

/// The arguments and results of a form. Many forms share one.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call {
    /// The arguments, in LLVM's order.
    pub arguments: Vec<Arc<Argument>>,
    /// The LLVM types of the results, in the order of the instruction's outputs.
    pub results: Vec<Text>,
}

impl Call {
    /// The arguments that are known only at run time.
    pub fn parameters(&self) -> impl Iterator<Item = &Arc<Argument>> {
        self.arguments
            .iter()
            .filter(|argument| matches!(argument.source, Source::Operand(..)) && !argument.is_immediate())
    }

    /// The arguments as valid IR, with [a value](Operand::sample) for each immediate.
    pub fn sample(&self) -> String {
        let mut text = String::with_capacity(16 * self.arguments.len());
        for argument in &self.arguments {
            let comma = if text.is_empty() { "" } else { ", " };
            match &argument.source {
                Source::Operand(operand, _) if argument.is_immediate() => {
                    write!(text, "{comma}{} {}", argument.ty, operand.sample())
                }
                _ => write!(text, "{comma}{argument}"),
            }
            .expect("a string takes any text");
        }
        text
    }

    /// The type that the IR gives: `void`, the one result, or a struct of them.
    pub fn result(&self) -> Text {
        match &self.results[..] {
            [] => "void".into(),
            [only] => only.clone(),
            several => format!("{{{}}}", several.join(", ")).into(),
        }
    }
}

/// The operands of a call, each once.
pub(crate) fn passed(call: &Call) -> Vec<&Arc<Operand>> {
    let operands = call.arguments.iter().filter_map(|argument| match &argument.source {
        Source::Operand(operand, None | Some(0)) => Some(operand),
        _ => None,
    });
    operands.collect()
}

/// One way in which IR asks for an instruction.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Form {
    /// The intrinsic or the IR instruction.
    pub operation: Operation,
    /// Its arguments and results.
    pub call: Arc<Call>,
    /// How llc spells the instruction, where that differs: the opcode alone, or with its operands as in
    /// [`Signature::syntax`](super::Signature::syntax).
    pub prints: Option<Text>,
    /// The intrinsic's name in LLVM's enum, where that does not follow from its dotted name.
    pub enumerator: Option<Text>,
    /// Where llc can select it: the instruction's targets, or fewer.
    pub targets: Arc<Targets>,
    /// How and why we describe the intrinsic otherwise than LLVM does.
    pub deviation: Option<Text>,
    /// How and why its memory behaviour differs from what LLVM's back end reports.
    pub memory: Option<Text>,
    /// Why a front end should not use it, though llc can turn it into the instruction.
    pub avoid: Option<Text>,
    /// The releases of LLVM that have it.
    pub releases: Releases,
    /// The IR that replaces its intrinsic in later releases, if that is not the next form of its instruction.
    pub replacement: Option<Text>,
}

impl Form {
    /// The name of the intrinsic that it calls.
    pub fn intrinsic(&self) -> Option<&Text> {
        if let Operation::Intrinsic { name, .. } = &self.operation { Some(name) } else { None }
    }

    /// The intrinsic's name in LLVM's enum.
    pub(crate) fn called(&self) -> Option<Text> {
        self.intrinsic().map(|name| self.enumerator.clone().unwrap_or_else(|| enumerator(name)))
    }

    /// The arguments that come from no operand. One that the instruction does not use is 0.
    pub fn constants(&self) -> impl Iterator<Item = i64> {
        self.call.arguments.iter().filter_map(|argument| match argument.source {
            Source::Operand(..) => None,
            Source::Constant(value) => Some(value),
            Source::Unused => Some(0),
        })
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arguments: Vec<_> = self.call.arguments.iter().map(ToString::to_string).collect();
        write!(f, "{}({}) -> {}", self.operation, arguments.join(", "), self.call.result())
    }
}

/// The name in LLVM's enum that follows from an intrinsic's dotted name.
pub(crate) fn enumerator(intrinsic: &str) -> Text {
    intrinsic.trim_start_matches("llvm.").replace('.', "_").into()
}
