//! An `asm` statement, in one form for every language.

use crate::model::Direction;
use crate::ptx::Span;

/// Stands in the PTX for `%=` and `${:uid}`, which the compiler replaces with a number that is unique to each copy.
pub const UNIQUE: &str = "__unique";

/// The form of an `asm` statement, which decides how a fix is spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Language {
    C,
    Rust,
    /// `llvm.inline_asm` in Python, as the CuTe DSL has it.
    Mlir,
    Triton,
}

impl Language {
    /// How to say that an output is read too.
    pub fn how_to_update(self) -> &'static str {
        match self {
            Self::C => "write `+` for `=` in its constraint",
            Self::Rust => "make it `inout`",
            Self::Mlir | Self::Triton => "pass its first value as an input that is tied to it, as in `=r,0`",
        }
    }

    /// How to say that a statement is not pure.
    pub fn how_to_keep(self) -> &'static str {
        match self {
            Self::C => "write `asm volatile`",
            Self::Rust => "remove the option `pure`",
            Self::Mlir => "pass `has_side_effects=True`",
            Self::Triton => "pass `is_pure=False`",
        }
    }
}

/// What the source promises the compiler about a statement.
#[derive(Clone, Copy, Debug)]
pub struct Promises {
    /// The compiler may merge, move and drop it.
    pub is_pure: bool,
    /// A limit on its use of memory. Only Rust can state one for a statement that is not pure.
    pub memory: Option<MemoryUse>,
}

/// The options of Rust's `asm!` that limit its use of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryUse {
    None,
    ReadOnly,
}

pub struct Asm {
    pub language: Language,
    /// From the keyword to the closing parenthesis.
    pub span: Span,
    /// The PTX, with `%0` for the first operand in any language. `None` if it is put together elsewhere.
    pub text: Option<SourceText>,
    /// Empty if the list is put together elsewhere.
    pub operands: Vec<AsmOperand>,
    pub promises: Promises,
    /// For each target, whether the statement is sure to be compiled for it.
    pub is_compiled_for: Vec<bool>,
}

impl Asm {
    /// The index of the operand that a name in the PTX stands for.
    pub fn operand_index(&self, name: &str) -> Option<usize> {
        operand_number(name).filter(|&index| index < self.operands.len())
    }
}

/// The 3 of `%3`.
pub fn operand_number(name: &str) -> Option<usize> {
    name.strip_prefix('%')?.parse().ok()
}

#[derive(Clone, Debug)]
pub struct AsmOperand {
    pub direction: Direction,
    pub class: Class,
    /// Whether the compiler keeps it apart from all inputs: `&` in a constraint.
    pub is_early_clobber: bool,
    /// Whether the program throws its value away: `out(reg32) _`.
    pub is_scratch: bool,
    /// For an input like `"0"`, the output whose register it fills.
    pub tied_to: Option<usize>,
}

/// The kind of text with which the compiler replaces an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A register, with the type that it is declared with: `b32`, `f32`, `pred`.
    Register(&'static str),
    /// An integer, with its value if the source spells it out.
    Constant(Option<i64>),
    /// Text, as with `"C"`.
    Text,
    /// Something that the linter does not look into, like a symbol.
    Other,
}

/// Text that was read from string literals, and knows where each of its bytes stands in the file.
#[derive(Debug, Default)]
pub struct SourceText {
    text: String,
    offsets: Vec<usize>,
}

impl SourceText {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Appends text that stands in the file as it is, from `offset` on.
    pub fn push_verbatim(&mut self, text: &str, offset: usize) {
        self.text.push_str(text);
        self.offsets.extend(offset..offset + text.len());
    }

    /// Appends text that the file spells differently, at `span`.
    pub fn push_replacement(&mut self, text: &str, span: Span) {
        self.text.push_str(text);
        self.offsets.extend((0..text.len()).map(|index| if index == 0 { span.start } else { span.end - 1 }));
    }

    /// Appends a part of another text.
    pub fn push_part(&mut self, other: &Self, part: Span) {
        self.text.push_str(&other.text[part.clone()]);
        self.offsets.extend(&other.offsets[part]);
    }

    /// Where a part of the text stands in the file. An empty part gives the last visible character before it.
    pub fn locate(&self, part: &Span) -> Span {
        let end = if part.is_empty() { self.text[..part.end].trim_end().len().max(1) } else { part.end };
        let last = self.offsets[end - 1];
        self.offsets[part.start.min(end - 1)]..last + 1
    }
}
