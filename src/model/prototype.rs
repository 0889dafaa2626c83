//! A builtin's type, in Clang's encoding (`iiD*Ii`) and in C syntax (`int(int volatile *, _Constant int)`).

use std::fmt;

use itertools::Itertools as _;

use super::{IrType, Scalar, Text};
use crate::Diagnostic;

/// The type of a parameter or of the result, on nvptx64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CType {
    /// C's name for one lane of it, or of what it points to: `int`.
    pub base: &'static str,
    /// Its name in a prototype, which tells more types apart: `int32_t`.
    pub name: &'static str,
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

    /// Whether it is widened by sign extension.
    pub fn is_signed(&self) -> bool {
        self.sign != "unsigned" && self.base != "_Bool"
    }
}

/// The type of a builtin.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Prototype {
    /// The type of the result.
    pub result: CType,
    /// The types of the parameters.
    pub parameters: Vec<CType>,
    /// Whether it takes further arguments.
    pub variadic: bool,
}

impl Prototype {
    /// Takes a prototype in C syntax or in Clang's encoding, and gives the encoding.
    pub fn encode(text: &str) -> Result<Text, Diagnostic> {
        let Some((result, parameters)) = text.split_once('(') else { return Self::parse(text).map(|_| text.into()) };
        let bad = |problem: &str| Diagnostic::new(format!("the prototype `{text}` {problem}")).help(HELP);
        let parameters = parameters.trim_end().strip_suffix(')').ok_or_else(|| bad("does not end with `)`"))?;
        let mut parameters = if matches!(parameters.trim(), "" | "void") { vec![] } else { split_list(parameters) };
        let variadic = parameters.pop_if(|last| *last == "...").is_some();
        let code = |ty: &str| encode_type(ty).ok_or_else(|| bad(&format!("has no type at `{ty}`")));
        let mut encoding = code(result.trim())?;
        for parameter in parameters {
            match code(parameter)? {
                void if void == "v" => return Err(bad("has a `void` parameter")),
                code => encoding += &code,
            }
        }
        encoding.extend(variadic.then_some('.'));
        Self::parse(&encoding).map(|_| encoding.into())
    }

    /// Reads the encoding.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let bad = |rest: &str| Diagnostic::new(format!("the prototype `{text}` has no type at `{rest}`")).help(HELP);
        let mut rest = text.strip_suffix('.').unwrap_or(text);
        let variadic = rest.len() < text.len();
        let result = next_type(&mut rest).ok_or_else(|| bad(text))?;
        let mut parameters = Vec::new();
        while !rest.is_empty() {
            let start = rest;
            parameters.push(next_type(&mut rest).filter(|ty| ty.ir().is_some()).ok_or_else(|| bad(start))?);
        }
        Ok(Self { result, parameters, variadic })
    }
}

/// In C syntax, as Clang's TableGen files have it.
impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameters = self.parameters.iter().map(CType::to_string).chain(self.variadic.then(|| "...".into()));
        write!(f, "{}({})", self.result, parameters.format(", "))
    }
}

/// In C syntax. TableGen takes a pointer to a vector only with the `*` inside the brackets.
impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let space = self.space.filter(|&space| space != 0).map(|space| format!("address_space<{space}>"));
        let (sign, name) = match (self.sign, self.name) {
            ("unsigned", "int32_t" | "int64_t") => ("", format!("u{}", self.name)),
            (sign, name) => (sign, name.into()),
        };
        let words = [sign, &name, self.qualifier, space.as_deref().unwrap_or_default(), self.space.map_or("", |_| "*")];
        let words = words.into_iter().filter(|word| !word.is_empty()).format(" ");
        f.write_str(if self.constant { "_Constant " } else { "" })?;
        match self.value.map_or(1, |value| value.lanes) {
            1 => write!(f, "{words}"),
            lanes => write!(f, "{}<{lanes}, {words}>", VECTORS[usize::from(self.extended)].1),
        }
    }
}

const HELP: &str = "write it like `unsigned int(float const *, _Constant int)`, or in Clang's encoding: `UifC*Ii`";

/// A type that is no vector or pointer, without its sign.
struct Base {
    /// In Clang's encoding.
    code: &'static str,
    /// In C syntax. Clang's TableGen files use the first name.
    names: &'static [&'static str],
    /// In C without any header.
    plain: &'static str,
    scalar: Option<Scalar>,
}

const BASES: &[Base] = &[
    Base { code: "v", names: &["void"], plain: "void", scalar: None },
    Base { code: "b", names: &["bool", "_Bool"], plain: "_Bool", scalar: Some(Scalar::Integer(1)) },
    Base { code: "c", names: &["char"], plain: "char", scalar: Some(Scalar::Integer(8)) },
    Base { code: "s", names: &["short", "short int"], plain: "short", scalar: Some(Scalar::Integer(16)) },
    Base { code: "i", names: &["int"], plain: "int", scalar: Some(Scalar::Integer(32)) },
    Base { code: "Zi", names: &["int32_t"], plain: "int", scalar: Some(Scalar::Integer(32)) },
    Base { code: "Wi", names: &["int64_t"], plain: "long long", scalar: Some(Scalar::Integer(64)) },
    Base { code: "Li", names: &["long int", "long"], plain: "long", scalar: Some(Scalar::Integer(64)) },
    Base { code: "LLi", names: &["long long int", "long long"], plain: "long long", scalar: Some(Scalar::Integer(64)) },
    Base { code: "LLLi", names: &["__int128_t", "__int128"], plain: "__int128", scalar: Some(Scalar::Integer(128)) },
    Base { code: "z", names: &["size_t"], plain: "__SIZE_TYPE__", scalar: Some(Scalar::Integer(64)) },
    Base { code: "h", names: &["__fp16"], plain: "__fp16", scalar: Some(Scalar::Float(16)) },
    Base { code: "x", names: &["_Float16"], plain: "_Float16", scalar: Some(Scalar::Float(16)) },
    Base { code: "y", names: &["__bf16"], plain: "__bf16", scalar: Some(Scalar::BFloat) },
    Base { code: "f", names: &["float"], plain: "float", scalar: Some(Scalar::Float(32)) },
    Base { code: "d", names: &["double"], plain: "double", scalar: Some(Scalar::Float(64)) },
];

/// Pairs of a code and its word in C syntax.
type Words = [(&'static str, &'static str); 2];
const SIGNS: Words = [("U", "unsigned"), ("S", "signed")];
const QUALIFIERS: Words = [("C", "const"), ("D", "volatile")];
const VECTORS: Words = [("V", "_Vector"), ("E", "_ExtVector")];

/// Splits at the commas that are not within `<` and `>`.
fn split_list(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        character == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).collect()
}

/// The encoding of one type in C syntax. As in C, the words before a `*` may come in any order.
fn encode_type(text: &str) -> Option<String> {
    // Clang writes a pointer to a vector as `_Vector<2, float *>`.
    let pointee = text.trim_end_matches(['>', ' ']).strip_suffix('*');
    let tokens = pointee.unwrap_or(text).split([' ', '\t', '\n', '<', '>', ',']).filter(|token| !token.is_empty());
    let mut tokens: Vec<&str> = tokens.collect();
    let mut take = |word: &str, with_number: bool| {
        let index = tokens.iter().position(|&token| token == word)?;
        let number = if with_number { tokens.get(index + 1)?.parse::<u32>().ok()?.to_string() } else { String::new() };
        tokens.drain(index..=index + usize::from(with_number));
        Some(number)
    };
    let constant = take("_Constant", false).map_or("", |_| "I");
    let pointer = pointee.map(|_| format!("*{}", take("address_space", true).unwrap_or_default())).unwrap_or_default();
    let mut either = |words: Words, with_number| {
        words.into_iter().find_map(|(code, word)| Some([code, &take(word, with_number)?].concat())).unwrap_or_default()
    };
    let (vector, sign, qualifier) = (either(VECTORS, true), either(SIGNS, false), either(QUALIFIERS, false));
    let name = tokens.join(" ");
    let (sign, name) = match (&*sign, &*name) {
        ("U" | "S", "") => (&*sign, "int"),
        ("", "uint32_t" | "uint64_t") => ("U", &name[1..]),
        ("", "__uint128_t") => ("U", "__int128_t"),
        other => other,
    };
    let base = BASES.iter().find(|base| base.names.contains(&name))?;
    let is_balanced = text.matches('<').count() == text.matches('>').count();
    let may_have_sign = matches!(base.scalar, Some(Scalar::Integer(2..)));
    (is_balanced && (sign.is_empty() || may_have_sign))
        .then(|| [constant, &vector, sign, base.code, &qualifier, &pointer].concat())
}

/// Takes one type from the start of an encoding.
fn next_type(rest: &mut &str) -> Option<CType> {
    let constant = eat(rest, "I");
    let extended = eat(rest, "E");
    let lanes = if extended || eat(rest, "V") { number(rest)? } else { 1 };
    let sign = word(rest, SIGNS);
    let base = BASES.iter().find(|base| eat(rest, base.code))?;
    let qualifier = word(rest, QUALIFIERS);
    let space = eat(rest, "*").then(|| number(rest).unwrap_or(0));
    let value = base.scalar.map(|scalar| IrType { scalar, lanes });
    Some(CType { base: base.plain, name: base.names[0], sign, qualifier, value, extended, space, constant })
}

fn eat(rest: &mut &str, code: &str) -> bool {
    rest.strip_prefix(code).map(|after| *rest = after).is_some()
}

fn word(rest: &mut &str, words: Words) -> &'static str {
    words.into_iter().find(|(code, _)| eat(rest, code)).map_or("", |(_, word)| word)
}

fn number(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let number = digits.parse().ok()?;
    *rest = after;
    Some(number)
}
