//! The syntax tree of PTX.

use std::fmt;
use std::ops::Range;

/// A stretch of the parsed text, in bytes.
pub type Span = Range<usize>;

/// A whole PTX file, or a part of one such as the text of an `asm` statement.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Module<'t> {
    /// In the order of the text. Blocks are not nested: their braces are items.
    pub items: Vec<Item<'t>>,
    /// The places that could not be read. The parser goes on after the next `;`.
    pub errors: Vec<SyntaxError>,
}

impl<'t> Module<'t> {
    /// The statements, in the order of the text.
    pub fn statements(&self) -> impl Iterator<Item = &Statement<'t>> {
        self.items.iter().filter_map(|item| if let Item::Statement(statement) = item { Some(statement) } else { None })
    }

    /// The first declaration of `name`, in any block.
    pub(crate) fn declaration(&self, name: &str) -> Option<&Declaration<'t>> {
        self.items.iter().find_map(|item| match item {
            Item::Declaration(found) if found.variables.iter().any(|variable| variable.declares(name)) => Some(found),
            _ => None,
        })
    }
}

/// A place where the text is not PTX.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SyntaxError {
    /// Says which token was expected.
    pub message: String,
    /// The token that was found. It is empty at the end of the text.
    pub span: Span,
}

/// A name or a keyword, with its place.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Word<'t> {
    /// A modifier or directive comes without its dot.
    pub text: &'t str,
    /// The span includes the dot.
    pub span: Span,
}

/// One thing in a module.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item<'t> {
    /// The `{` that opens a block or the body of a function.
    Open(Span),
    /// The `}` that closes one.
    Close(Span),
    /// `name:`.
    Label(Word<'t>),
    /// `.reg .b32 a, b;`, or the same for another state space.
    Declaration(Declaration<'t>),
    /// `.entry name(…)` or `.func name(…)`. If it has a body, an [`Open`](Self::Open) follows.
    Function(FunctionHeader<'t>),
    /// Any other directive.
    Directive(Directive<'t>),
    /// `@p add.s32 a, b, c;`.
    Statement(Statement<'t>),
}

/// Declares registers or variables.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Declaration<'t> {
    /// `reg`, `shared`, `param` and so on.
    pub space: Word<'t>,
    /// The words after the space, like `v2` and `b32`. The last is the type.
    pub modifiers: Vec<Word<'t>>,
    /// The names that are declared.
    pub variables: Vec<Variable<'t>>,
}

/// One name in a declaration.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable<'t> {
    /// `%r` in `%r<9>`.
    pub name: Word<'t>,
    /// The 9 in `%r<9>`, which declares `%r0` to `%r8`.
    pub count: Option<u64>,
}

impl Variable<'_> {
    /// Whether this declares `name`.
    pub fn declares(&self, name: &str) -> bool {
        let index = || name.strip_prefix(self.name.text)?.parse::<u64>().ok();
        self.count.map_or(name == self.name.text, |count| index().is_some_and(|index| index < count))
    }
}

/// The start of a kernel or a function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionHeader<'t> {
    /// The function's symbol.
    pub name: Word<'t>,
    /// The declarations of the returned values.
    pub results: Vec<Declaration<'t>>,
    /// Each declares one variable.
    pub parameters: Vec<Declaration<'t>>,
}

/// A directive such as `.version 8.0` or `.pragma "nounroll";`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Directive<'t> {
    /// `version`.
    pub name: Word<'t>,
    /// The rest, as written.
    pub arguments: &'t str,
}

/// An opcode with its operands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statement<'t> {
    /// `@p` or `@!p`.
    pub guard: Option<Guard<'t>>,
    /// `ld.global.u32`.
    pub opcode: Opcode<'t>,
    /// After a syntax error among them, the last one is [`Unreadable`](OperandKind::Unreadable).
    pub operands: Vec<Operand<'t>>,
    /// From the guard to the `;`.
    pub span: Span,
}

impl Statement<'_> {
    /// Whether it is a branch, a call or a return. The tables have none of them.
    pub fn is_control_flow(&self) -> bool {
        ["bra", "brx", "call", "ret"].contains(&self.opcode.mnemonic.text)
    }
}

/// The predicate on which a statement depends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guard<'t> {
    /// The register.
    pub predicate: Word<'t>,
    /// Whether it has a `!`.
    pub is_negated: bool,
}

/// A mnemonic with its modifiers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Opcode<'t> {
    /// The word before the first dot.
    pub mnemonic: Word<'t>,
    /// The words after it.
    pub modifiers: Vec<Word<'t>>,
}

impl Opcode<'_> {
    /// From the mnemonic to the last modifier.
    pub fn span(&self) -> Span {
        self.mnemonic.span.start..self.modifiers.last().unwrap_or(&self.mnemonic).span.end
    }
}

impl fmt::Display for Opcode<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.mnemonic.text)?;
        self.modifiers.iter().try_for_each(|modifier| write!(f, ".{}", modifier.text))
    }
}

/// An operand, or a part of one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operand<'t> {
    /// The operand's shape and parts.
    pub kind: OperandKind<'t>,
    /// The operand's place in the text.
    pub span: Span,
}

/// The shapes of operands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OperandKind<'t> {
    /// A register, a variable, a label or the sink `_`, and what follows it: `.x` in `%tid.x`, or else nothing.
    Name(&'t str, &'t str),
    /// An integer, or a constant expression with that value. A value above `i64::MAX` wraps around, as in PTX.
    Integer(i64),
    /// A floating-point number.
    Float {
        /// The number's bits.
        bits: u64,
        /// Whether it is written with `0f`. Any other is a double.
        is_single: bool,
    },
    /// `!p`.
    Not(Box<Operand<'t>>),
    /// `-a`.
    Negated(Box<Operand<'t>>),
    /// `a|b`.
    Pair(Box<[Operand<'t>; 2]>),
    /// `name+8` or `name[2]`: the name, and the offset.
    Offset(Box<[Operand<'t>; 2]>),
    /// `{a, b}`.
    Vector(Vec<Operand<'t>>),
    /// `[a]` or `[a, {x, y}]`, and what follows it: `.unified`, or else nothing.
    Address(Vec<Operand<'t>>, &'t str),
    /// `(a, b)`, in a call.
    List(Vec<Operand<'t>>),
    /// The terms of an expression whose value is not known here, like `4 * WARP_SZ`.
    Expression(Vec<Operand<'t>>),
    /// The rest of a statement, from a syntax error on.
    Unreadable,
}

impl<'t> Operand<'t> {
    /// The operands directly within it.
    pub fn parts(&self) -> &[Self] {
        use OperandKind::*;
        match &self.kind {
            Name(..) | Integer(_) | Float { .. } | Unreadable => &[],
            Not(inner) | Negated(inner) => std::slice::from_ref(inner),
            Pair(both) | Offset(both) => &both[..],
            Vector(parts) | Address(parts, _) | List(parts) | Expression(parts) => parts,
        }
    }

    /// The name, if the operand is a plain name.
    pub fn name(&self) -> Option<&'t str> {
        if let OperandKind::Name(name, _) = self.kind { Some(name) } else { None }
    }

    /// Every name in it, from left to right.
    pub fn names(&self) -> Vec<Word<'t>> {
        match self.name() {
            Some(text) => vec![Word { text, span: self.span.clone() }],
            None => self.parts().iter().flat_map(Self::names).collect(),
        }
    }
}
