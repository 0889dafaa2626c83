//! The code on the page for compiler authors compiles.

use std::process::Command;

use super::{cpp, file};
use crate::snippets::snippets;
use crate::tools::{generated, llvm, run};

/// The first line of the page's code in a language, and the statements after it.
fn snippet(language: &str) -> (String, String) {
    let code = snippets("docs/compilers.md", language).remove(0);
    let (first, statements) = code.split_once('\n').unwrap();
    (first.into(), statements.into())
}

#[test]
fn in_cpp() {
    let (include, statements) = snippet("cpp");
    let parameters = "llvm::IRBuilder<> &builder, llvm::Value *address, llvm::Value *value";
    let source = file("page.cpp", &format!("{include}\nvoid page({parameters}) {{ {statements} }}\n"));
    run(cpp(llvm("clang++"), &generated("tables")).arg("-fsyntax-only").arg(source));
}

#[test]
fn in_rust() {
    let (include, statements) = snippet("rust");
    let include = include.replace("\"tables", &format!("\"{}", generated("tables").display()));
    let source = file("page.rs", &format!("{include}\nfn main() {{ {statements} }}\n"));
    run(Command::new("rustc")
        .args(["--edition=2024", "--emit=metadata", "-o"])
        .arg(source.with_extension("rmeta"))
        .arg(source));
}
