//! Reads Clang's encoding of a builtin's type, such as `vi*iC*UiIi`.

use super::{IrType, Scalar};
use crate::Diagnostic;

/// The type of a parameter or of the result, on nvptx64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CType {
    /// C's name for one lane of it, or of what it points to: `int`.
    pub base: &'static str,
    /// `signed`, `unsigned`, or nothing.
    pub sign: &'static str,
    /// `const`, `volatile`, or nothing, of what it points to.
    pub qualifier: &'static str,
    /// The value, or what it points to. `None` is `void`.
    pub value: Option<IrType>,
    /// Whether a vector is an OpenCL one, not a GCC one.
    pub extended: bool,
    /// If it is a pointer, its address space.
    pub space: Option<u32>,
    /// Whether the argument must be an integer constant.
    pub constant: bool,
}

impl CType {
    /// The type in IR. `None` is `void`.
    pub fn ir(&self) -> Option<IrType> {
        self.space.map(|space| Scalar::Pointer(space).into()).or(self.value)
    }

    /// Whether a wider copy of it repeats the top bit.
    pub fn is_signed(&self) -> bool {
        self.sign != "unsigned" && self.base != "_Bool"
    }
}

/// The type of a builtin.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Prototype {
    /// What it returns.
    pub result: CType,
    /// What it takes.
    pub parameters: Vec<CType>,
    /// Whether it takes more than that.
    pub variadic: bool,
}

impl Prototype {
    /// Reads the encoding.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let bad = |rest: &str| {
            Diagnostic::new(format!("the prototype `{text}` has no type at `{rest}`"))
                .help("write it in Clang's encoding, the result first, like `UiUiC*`")
        };
        let mut rest = text.strip_suffix('.').unwrap_or(text);
        let variadic = rest.len() < text.len();
        let result = next_type(&mut rest).ok_or_else(|| bad(text))?;
        let mut parameters = Vec::new();
        while !rest.is_empty() {
            let start = rest;
            parameters.push(next_type(&mut rest).filter(|it| it.ir().is_some()).ok_or_else(|| bad(start))?);
        }
        Ok(Self { result, parameters, variadic })
    }
}

/// Each code with its name in C and its type in IR.
const BASES: &[(&str, &str, Option<Scalar>)] = &[
    ("i", "int", Some(Scalar::Integer(32))),
    ("f", "float", Some(Scalar::Float(32))),
    ("v", "void", None),
    ("d", "double", Some(Scalar::Float(64))),
    ("h", "__fp16", Some(Scalar::Float(16))),
    ("x", "_Float16", Some(Scalar::Float(16))),
    ("y", "__bf16", Some(Scalar::BFloat)),
    ("b", "_Bool", Some(Scalar::Integer(1))),
    ("c", "char", Some(Scalar::Integer(8))),
    ("s", "short", Some(Scalar::Integer(16))),
    ("z", "__SIZE_TYPE__", Some(Scalar::Integer(64))),
    ("Zi", "int", Some(Scalar::Integer(32))),
    ("Wi", "long long", Some(Scalar::Integer(64))),
    ("Li", "long", Some(Scalar::Integer(64))),
    ("LLi", "long long", Some(Scalar::Integer(64))),
    ("LLLi", "__int128", Some(Scalar::Integer(128))),
];

fn next_type(rest: &mut &str) -> Option<CType> {
    let constant = eat(rest, "I");
    let extended = eat(rest, "E");
    let lanes = if extended || eat(rest, "V") { number(rest)? } else { 1 };
    let sign = word(rest, [("U", "unsigned"), ("S", "signed")]);
    let &(_, base, scalar) = BASES.iter().find(|(code, ..)| eat(rest, code))?;
    let qualifier = word(rest, [("C", "const"), ("D", "volatile")]);
    let space = eat(rest, "*").then(|| number(rest).unwrap_or(0));
    let value = scalar.map(|scalar| IrType { scalar, lanes });
    Some(CType { base, sign, qualifier, value, extended, space, constant })
}

fn eat(rest: &mut &str, code: &str) -> bool {
    rest.strip_prefix(code).map(|after| *rest = after).is_some()
}

fn word(rest: &mut &str, words: [(&str, &'static str); 2]) -> &'static str {
    words.into_iter().find(|(code, _)| eat(rest, code)).map_or("", |(_, word)| word)
}

fn number(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let number = digits.parse().ok()?;
    *rest = after;
    Some(number)
}
