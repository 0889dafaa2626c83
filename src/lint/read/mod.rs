//! Finds the `asm` statements in a source file, with no build and no preprocessor.

mod c;
mod conditions;
mod constraints;
mod nesting;
mod python;
mod rust;
mod silence;
mod strings;
mod template;
mod tokens;

use std::path::Path;

pub use self::silence::Silenced;
use self::tokens::Tokens;
use super::asm::Asm;
use crate::model::Selection;
use crate::source::SourceFile;

/// The statements of a file, without those whose constraints are another processor's. A file that is neither Rust nor
/// Python is read as C.
pub fn statements<'s>(file: &'s SourceFile, targets: &[Selection]) -> (Vec<Asm>, Silenced<'s>) {
    let source = &*file.text;
    let (tokens, statements);
    match Path::new(&*file.path).extension().and_then(|ending| ending.to_str()) {
        Some("rs") => {
            tokens = Tokens::read(source, |tokens::Rust::Token(kind)| kind);
            statements = rust::read(&tokens.code, targets.len());
        }
        Some("py") => {
            tokens = Tokens::read(source, |tokens::Python::Token(kind)| kind);
            statements = python::read(source, &tokens.code, targets.len());
        }
        _ => {
            tokens = Tokens::read(source, |tokens::C::Token(kind)| kind);
            statements = c::read(&tokens.code, targets);
        }
    }
    (statements, Silenced::read(file, &tokens))
}
