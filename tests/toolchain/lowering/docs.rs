//! The code on the page for compiler authors compiles.

use std::process::Command;

use super::{cpp, file};
use crate::snippets::snippets;
use crate::tools::{generated, llvm, run, scratch};

/// The first line of each of the page's snippets in a language, and the statements after it.
fn parts(language: &str) -> impl Iterator<Item = (String, String)> {
    snippets("docs/compilers.md", language).into_iter().map(|code| {
        let (first, statements) = code.split_once('\n').unwrap();
        (first.into(), statements.into())
    })
}

#[test]
fn in_cpp() {
    let parameters = "llvm::IRBuilder<> &builder, llvm::Value *address, llvm::Value *value";
    let function =
        |(index, (include, statements))| format!("{include}\nvoid page{index}({parameters}) {{ {statements} }}\n");
    let source = file("page.cpp", &parts("cpp").enumerate().map(function).collect::<String>());
    run(cpp(llvm("clang++"), &generated("tables")).arg("-fsyntax-only").arg(source));
}

#[test]
fn in_rust() {
    let (include, statements) = parts("rust").next().unwrap();
    let folder = scratch("page-tables");
    run(Command::new(env!("CARGO_BIN_EXE_nvgen")).args(["tables", "--family=atom,warp", "--out"]).arg(&folder));
    let include = include.replace("\"tables", &format!("\"{}", folder.display()));
    let print = r#"print!("{opcode:?} {action:?} {text:?}")"#;
    let source = file("page.rs", &format!("{include}\nfn main() {{ {statements}\n{print} }}\n"));
    let program = source.with_extension("");
    run(Command::new("rustc").args(["--edition=2024", "-o"]).arg(&program).arg(source));
    let printed = run(&mut Command::new(program));
    assert_eq!(printed, r#""redux.sync.max.u32" Assembly "atom.acq_rel.sys.exch.b32 $0, [$1], $2;""#);
}
