//! The Rust tables against the C++ ones, and both under any selection.

use std::fs;
use std::path::Path;
use std::process::Command;

use pretty_assertions::assert_eq;

use super::{cpp, file, probe, program, sources};
use crate::sampling::is_exhaustive;
use crate::tools::{DATABASE, generated, run, scratch};

/// Builds the tables in `folder` as a library that has only `core`, and so cannot allocate.
fn rust_library(folder: &Path, out: &Path) -> Command {
    let source = out.join("library.rs");
    fs::write(&source, format!("#![no_std]\ninclude!({:?});\n", folder.join("tables.rs"))).unwrap();
    let mut command = Command::new("rustc");
    command.env_remove("RUSTC_BOOTSTRAP").args([
        "--edition=2021",
        "--crate-type=lib",
        "--crate-name=tables",
        "-Dwarnings",
    ]);
    command.arg(&source).arg("--out-dir").arg(out);
    command
}

#[test]
fn rust_and_cpp_give_the_same_answer_for_every_entry() {
    let folder = scratch("tables-library");
    run(&mut rust_library(&generated("tables"), &folder));
    let source = probe("dump.rs");
    let dump = source.with_extension("");
    run(Command::new("rustc")
        .args(["--edition=2024", "--extern=tables", "-L"])
        .arg(&folder)
        .arg(&source)
        .arg("-o")
        .arg(&dump));

    let (rust, cpp) = (run(&mut Command::new(dump)), run(&mut Command::new(program(&probe("dump.cpp")))));
    for (rust, cpp) in rust.lines().zip(cpp.lines()) {
        assert_eq!(rust, cpp);
    }
    assert_eq!(rust.lines().count(), cpp.lines().count());
    assert_eq!(rust.matches("\ndeclaration ").count(), DATABASE.builtins().count());
    assert_eq!(rust.matches("\ninstruction ").count(), DATABASE.instructions().count());
    println!("{} answers", rust.lines().count());

    // From the PTX manual: the fragment sizes, and which layouts exist.
    for line in [
        "__hmma_m32n8k16_ld_c_f16 fragment Some(Fragment { length: 4, row: Some(nvvm_wmma_m32n8k16_load_c_f16_row_stride), column: Some(nvvm_wmma_m32n8k16_load_c_f16_col_stride) })",
        "__imma_m8n8k32_ld_a_s4 fragment Some(Fragment { length: 1, row: Some(nvvm_wmma_m8n8k32_load_a_s4_row_stride), column: None })",
        "__dmma_m8n8k4_st_c_f64 fragment Some(Fragment { length: 2, row: Some(nvvm_wmma_m8n8k4_store_d_f64_row_stride), column: Some(nvvm_wmma_m8n8k4_store_d_f64_col_stride) })",
        "__imma_m8n8k32_mma_s4 product Some(Product { a: 1, b: 1, c: 2, d: 2, intrinsics: [None, None, Some(nvvm_wmma_m8n8k32_mma_row_col_s4), Some(nvvm_wmma_m8n8k32_mma_row_col_s4_satfinite), None, None, None, None] })",
        "__nvvm_atom_cta_max_gen_ui atomic Some(Atomic { update: Umax, ordering: Relaxed, scope: Cta })",
        "__nvvm_atom_sys_add_gen_f atomic Some(Atomic { update: Fadd, ordering: Relaxed, scope: Sys })",
        "__nvvm_atom_sub_gen_i atomic Some(Atomic { update: Sub, ordering: Relaxed, scope: Gpu })",
        "replacement Some(\"llvm.umin.i32\")",
    ] {
        assert!(rust.lines().any(|answer| answer == line), "the tables lack `{line}`");
    }
}

#[test]
fn the_tables_compile_under_any_selection_and_with_gcc() {
    // No builtins and no intrinsics; a target that predates the instructions of some builtins; and everything.
    let selections = ["--family=multimem", "--family=ldg,wmma,control --ptx=6.0"];
    for selection in selections.into_iter().chain(is_exhaustive().then_some("")) {
        let folder = scratch("tables-selection");
        run(Command::new(env!("CARGO_BIN_EXE_nvgen"))
            .arg("tables")
            .args(selection.split_whitespace())
            .arg("--out")
            .arg(&folder));
        // The test above builds the whole Rust tables.
        if !selection.is_empty() {
            run(rust_library(&folder, &folder).arg("--emit=metadata"));
        }
        let text: String = sources(&folder).iter().map(|path| fs::read_to_string(path).unwrap()).collect();
        run(cpp(Command::new("g++"), &folder).arg("-fsyntax-only").arg(file("selection.cpp", &text)));
    }
}
