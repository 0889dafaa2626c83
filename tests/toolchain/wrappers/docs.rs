//! The kernels in the docs compile, and the documented build of a Rust kernel works.

use std::fs;
use std::process::Command;

use nvgen::Generator;

use super::compilers::{self, Compiler, level};
use crate::snippets::snippets;
use crate::tools::{self, run, scratch};

#[test]
fn the_kernels_become_cubins() {
    let folder = scratch("wrappers-docs");
    let (cuda, rust) = (snippets("docs/c.md", "cuda").concat(), snippets("docs/rust.md", "rust").concat());
    for (compiler, source, architecture) in
        [(Compiler::Nvcc, &cuda, "sm_75"), (Compiler::Nvcc, &cuda, "sm_80"), (Compiler::Rustc, &rust, "sm_80")]
    {
        let level = level(architecture, "7.0");
        compilers::assemble(&compiler.compile(&folder, architecture, source, &level, true), &level, true);
    }
}

const LIBRARY: &str = "#![no_std]\nnvptx::shared!(pub static TILE: nvptx::Shared<[f32; 8]>);
    #[inline(never)] pub unsafe fn first() -> f32 { unsafe { (*TILE.get())[0] } }";
/// It can panic in two ways, uses a library's shared variable, and has loops over an accumulator.
const KERNEL: &str = r#"
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn sums(values: *mut [f32; 128], index: usize, rounds: usize) {
    let mut sums: [f32; 128] = unsafe { core::mem::zeroed() };
    for round in 0..rounds.checked_mul(index).expect("too many rounds") {
        for at in 0..128 {
            sums[at] += unsafe { ldg::ldg(values.add(round).cast::<f32>().add(at)) };
        }
    }
    unsafe {
        for at in 0..128 {
            ldg::store(values.cast::<f32>().add(at), sums[at]);
        }
        (*library::TILE.get())[index] = sums[0] + library::first();
    }
}"#;

#[test]
fn the_command_for_rust_gives_linked_ptx() {
    // Outside the checkout, which Cargo would take for its workspace.
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let [manifest, config] = &snippets("docs/rust.md", "toml")[..] else { panic!("the page has changed") };
    let families = ["control", "ldg", "red", "sreg", "warp"];
    Generator::new().families(families).write("rust", path("nvptx")).unwrap();
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let uses_nvptx = "[dependencies]\nnvptx = { path = '../nvptx', default-features = false }";
    let unroll = "-Cllvm-args=-unroll-threshold=2000";
    let flags = format!("rustflags = ['{unroll}', '--sysroot={}', ", tools::rust_sysroot().display());
    for (file, text) in [
        ("Cargo.toml", package("kernel") + manifest + "[dependencies.library]\npath = 'library'"),
        (".cargo/config.toml", config.replace("rustflags = [", &flags)),
        ("src/lib.rs", snippets("docs/rust.md", "rust").remove(0) + KERNEL),
        ("library/Cargo.toml", package("library") + uses_nvptx),
        ("library/src/lib.rs", LIBRARY.into()),
    ] {
        fs::create_dir_all(path(file).parent().unwrap()).unwrap();
        fs::write(path(file), text).unwrap();
    }
    // The sysroot has `core` already, which saves building it on every run.
    let command = snippets("docs/rust.md", "sh")[1].replace("-Zbuild-std=core", "--offline");
    let mut shell = Command::new("sh");
    shell.current_dir(path("")).env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    run(shell.env("CARGO_TARGET_DIR", "target").args(["-c", &command]));

    compilers::assemble(&path("kernel.ptx"), &level("sm_80", "8.0"), true);
    let ptx = fs::read_to_string(path("kernel.ptx")).unwrap();
    assert!(ptx.contains("trap;") && ptx.contains("st.shared"));
    assert!(!ptx.contains(".local"), "the accumulator is on the stack");
}
