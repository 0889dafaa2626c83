//! What may stand in a name or an opcode. These reach generated code unquoted, so nothing else gets through.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::error::{Diagnostic, Result};
use crate::model::Text;

/// Words that C, C++ or Rust would not take as a parameter, a function or a module.
const RESERVED: &str = "abstract alignas alignof and as asm async auto await become bool box break case catch char class \
    compl const constexpr continue crate decltype default delete do double dyn else enum explicit export extern false \
    final float fn for friend gen goto if impl in inline int let long loop macro match mod move mut mutable namespace \
    new noexcept not nullptr operator or override priv private protected pub public ref register requires restrict \
    return self short signed sizeof static struct super switch template this throw trait true try type typedef typeid \
    typename typeof union unsafe unsigned unsized use using virtual void volatile where while xor yield";

/// What wrappers call or declare themselves, and what GNU C defines as a macro.
const WRAPPERS_OWN: &[&str] = &[
    "assert_unchecked",
    "converge",
    "off_gpu",
    "in_const",
    "in_global",
    "in_local",
    "in_shared",
    "linux",
    "results",
    "unix",
    "zeroed",
];

static KEYWORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());

/// A lower-case name for an instruction, an operand or a family.
pub fn identifier(what: &str, name: &str) -> Result<Text, Diagnostic> {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_';
    let problem = if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.bytes().all(is_allowed) {
        "use lower-case letters, digits and `_`, with a letter first"
    } else if KEYWORDS.contains(name) {
        "it is a keyword in C, C++ or Rust"
    } else if WRAPPERS_OWN.contains(&name) {
        "the wrappers use it"
    } else {
        return Ok(name.into());
    };
    Err(Diagnostic::new(format!("`{name}` cannot be the name of this {what}")).help(problem))
}

/// A name for an operand. In a wrapper it stands beside types and the wrapper's own variables, and also in upper case.
pub fn operand(name: &str) -> Result<Text, Diagnostic> {
    // `u32`, `f16x2`, `sm80` and `ptx78` all name something.
    let stem = name.split(|c: char| c.is_ascii_digit()).next().filter(|stem| stem.len() < name.len());
    let is_type = stem.is_some_and(|stem| ["bf", "f", "b", "i", "u", "sm", "ptx"].contains(&stem))
        && name.bytes().filter(u8::is_ascii_digit).count() > 1;
    let is_own = ["nvptx", "ptx_"].iter().any(|it| name.starts_with(it)) || name.ends_with('_') || name.ends_with("_t");
    if is_type || is_own || ["any", "i8", "u8"].contains(&name) {
        let help = "it could be taken for a type, a target or a variable of the wrapper";
        return Err(Diagnostic::new(format!("`{name}` cannot be the name of this operand")).help(help));
    }
    identifier("operand", name)
}

/// PTX that goes into string literals and comments, where these characters would be something else than text.
pub fn ptx(text: &str) -> Result<Text, Diagnostic> {
    match text.chars().find(|&c| !(c.is_ascii_graphic() || c == ' ') || "<>\"\\$`?".contains(c)) {
        Some(foreign) => Err(Diagnostic::new(format!("{foreign:?} cannot stand in a PTX string"))),
        None => Ok(text.into()),
    }
}

/// A word of letters, digits and `_`, and of the `punctuation`.
pub fn word(what: &str, text: &str, punctuation: &[u8]) -> Result<Text, Diagnostic> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || punctuation.contains(&byte);
    match !text.is_empty() && text.bytes().all(is_allowed) {
        true => Ok(text.into()),
        false => Err(Diagnostic::new(format!("`{text}` is not a valid {what}"))),
    }
}

pub fn opcode(text: &str) -> Result<Text, Diagnostic> {
    word("opcode", text, b".:")
}

/// The name that follows from an opcode: lower case, with `.` and `::` as `_`.
pub fn of_opcode(opcode: &str, suffix: Option<&str>) -> String {
    let mut name = opcode.replace('.', "_");
    name.make_ascii_lowercase();
    if name.contains(':') {
        name = name.replace("::", "_");
    }
    suffix.into_iter().fold(name, |name, suffix| name + "_" + suffix)
}

/// Prose on one line, so that it stays within a line comment. Compilers refuse the marks that reorder text.
pub fn prose(text: &str) -> Text {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || reorders(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}

pub fn doc(text: &str) -> Result<Text, Diagnostic> {
    Some(prose(text)).filter(|doc| !doc.is_empty()).ok_or_else(|| Diagnostic::new("the documentation is empty"))
}

/// An opcode without its modifiers.
pub fn mnemonic(opcode: &str) -> &str {
    opcode.split('.').next().unwrap_or_default()
}

/// The identifiers and numbers in some code.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_')).filter(|word| !word.is_empty())
}
