//! The lowering tables and the emitter, against Clang and LLVM.

mod declarations;
mod docs;
mod emitter;
mod errors;
mod instructions;
mod memory;
mod python;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::thread;

use nvgen::Generator;
use nvgen::model::{Builtin, Status};

use crate::tools::{DATABASE, RELEASE, checkout, default_llvm_path, generated, llvm_path, run, scratch};

fn working() -> impl Iterator<Item = &'static Arc<Builtin>> {
    DATABASE.builtins().filter(|builtin| builtin.status == Status::Working)
}

/// The C++ compiler, with LLVM's headers and the tables in `folder`.
fn cpp(mut compiler: Command, folder: &Path) -> Command {
    compiler.args(["-std=c++17", "-fno-rtti", "-Wall", "-Wextra", "-Werror", "-isystem"]).arg(llvm_path("include"));
    compiler.arg("-I").arg(folder);
    compiler
}

fn host_compiler() -> Command {
    Command::new(default_llvm_path("bin/clang++"))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "cpp")).collect()
}

/// Builds a program from one source file, the tables and the emitter.
fn program(source: &Path) -> PathBuf {
    static OBJECTS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let folder = scratch("tables-objects");
        let compile = |source: &Path| {
            let object = folder.join(source.file_name().unwrap()).with_extension("o");
            run(cpp(host_compiler(), &generated("tables")).arg("-c").arg(source).arg("-o").arg(&object));
            object
        };
        // Not on the shared pool, all of whose threads may be waiting for these objects.
        let sources = sources(&generated("tables"));
        thread::scope(|scope| {
            let threads: Vec<_> = sources.iter().map(|source| scope.spawn(|| compile(source))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    });
    let program = scratch(&format!("program-{}", source.file_stem().unwrap().display())).join("program");
    let mut command = cpp(host_compiler(), &generated("tables"));
    // conda-forge's library needs the C++ library beside it.
    command.arg("-L").arg(llvm_path("lib")).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(llvm_path("lib"));
    run(command.arg(source).args(&*OBJECTS).arg(format!("-lLLVM-{}", *RELEASE)).arg("-o").arg(&program));
    program
}

/// Runs one of the modes of `driver.cpp` on a file.
fn driver(mode: &str, input: &Path) -> Command {
    static DRIVER: LazyLock<PathBuf> = LazyLock::new(|| program(&checkout("tests/toolchain/lowering/driver.cpp")));
    let mut command = Command::new(&*DRIVER);
    command.arg(mode).arg(input);
    command
}

/// Writes `text` to a file in a scratch folder of its own.
fn file(name: &str, text: &str) -> PathBuf {
    let path = scratch(&format!("lowering-{name}")).join(name);
    fs::write(&path, text).unwrap();
    path
}

/// A file that the templates beside these tests give.
fn probe(name: &str) -> PathBuf {
    static FILES: LazyLock<Vec<nvgen::File>> = LazyLock::new(|| {
        Generator::new()
            .llvm(*RELEASE)
            .templates(checkout("tests/toolchain/lowering/templates"))
            .render(&["probes"])
            .unwrap()
    });
    file(name, &FILES.iter().find(|file| file.path.ends_with(name)).unwrap().text)
}
