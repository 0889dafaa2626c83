//! nvgen as others use it: as a build dependency, and with a table of their own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nvgen::Generator;

use crate::snippets::snippets;
use crate::tools::{attempt, checkout, cuda, llvm, refusal, run, rust_sysroot, rustc, scratch};

const GPU: &str = "nvptx64-nvidia-cuda";

/// These tests share it, so that dependencies compile once.
fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream")
}

fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(checkout("")).args(arguments.split(' ')).env("CARGO_TARGET_DIR", target_folder());
    // A change to any of these compiles the build dependencies again, and so does a command without a target.
    command.env("CARGO_PROFILE_DEV_OPT_LEVEL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
    command.env("CARGO_PROFILE_DEV_LTO", "off").env("CARGO_INCREMENTAL", "0");
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_BUILD_TARGET", "host-tuple");
    command
}

fn assemble(ptx: &Path) -> String {
    run(cuda("ptxas").arg("-arch=sm_80").arg(ptx).arg("-o").arg(ptx.with_extension("cubin")));
    fs::read_to_string(ptx).unwrap()
}

#[test]
fn a_kernel_builds_from_a_build_script() {
    let ptx = scratch("build-rs-kernel").join("kernel.ptx");
    let flags = format!("--sysroot\x1f{}\x1f-Ctarget-cpu=sm_80", rust_sysroot().display());
    let mut build = cargo(&format!("rustc --locked -p build-rs-kernel --target {GPU} -- -O -Cdebug-assertions=off"));
    run(cargo(&format!("clean -p build-rs-kernel --target {GPU}")).arg("--quiet"));
    // LTO in the profile would compile the build dependencies again.
    build.env("CARGO_ENCODED_RUSTFLAGS", flags).args(["-Clto=fat", "-Cembed-bitcode=yes"]);
    run(build.arg("-Dwarnings").arg(format!("--emit=asm={}", ptx.display())));
    let ptx = assemble(&ptx);
    for part in [".entry greatest_distance", "%tid.x", "xor.b32 bits", "popc.b32", "atom.relaxed.gpu.global.max.u32"] {
        assert!(ptx.contains(part), "{part} is not in:\n{ptx}");
    }

    let scripts = fs::read_dir(target_folder().join(GPU).join("debug/build")).unwrap();
    let own = scripts.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with("build-rs-kernel"));
    let printed: String = own.filter_map(|entry| fs::read_to_string(entry.path().join("output")).ok()).collect();
    // The kernel has no collective, so it builds without their flags.
    let expected = ["rerun-if-env-changed=RUSTC", "rerun-if-changed=../own-table", "rustc-cfg=nvptx_missing_flags"];
    assert_eq!(printed, expected.map(|line| format!("cargo::{line}\n")).concat());
}

#[test]
fn a_host_tool_builds_on_the_tables() {
    let printed = run(&mut cargo("run --locked -p build-rs-tables --example lower -- __nvvm_redux_sync_umax sm_80"));
    assert_eq!(printed, "__nvvm_redux_sync_umax -> llvm.nvvm.redux.sync.umax -> redux.sync.max.u32\n");
}

#[test]
fn an_own_table_compiles_and_its_prose_stays_text() {
    let folder = scratch("own-table");
    let table = fs::read_to_string(checkout("examples/own-table/bitcount.toml")).unwrap();
    let prose = r#"*/ /* \"quoted\" {braces} {{ '{' * 2 }} $x %0 \u202e \n#error <b> ``` ??/ \\"#;
    let hostile =
        table.replace(".\"\n", &format!(" {prose}\"\n")).replace("suffix", &format!("safety = \"{prose}\"\nsuffix"));
    let single = format!(
        "[[instruction]]\ndoc = \"{prose}\"\nptx = 'pmevent {{n}};'\ninputs = 'n: const u32 in 0..=7'\neffects = 'volatile'"
    );
    fs::create_dir(folder.join("defs")).unwrap();
    fs::write(folder.join("defs/bitcount.toml"), format!("{hostile}\n{single}")).unwrap();
    let generator = Generator::new().no_default_defs().defs(folder.join("defs"));
    for output in ["headers", "rust", "tables"] {
        generator.write(output, folder.join(output)).unwrap();
    }
    assert!(
        fs::read_to_string(folder.join("headers/nvptx/bitcount.h")).unwrap().contains(r#"*/ /* "quoted" {braces} {{"#)
    );

    let call = "unsigned f(unsigned a) { ptx_pmevent(1); return ptx_popc_b32_xor(a, ptx_popc_b64_and(a, 5)); }";
    fs::write(folder.join("use.c"), format!("#include \"headers/nvptx.h\"\n{call}\n")).unwrap();
    let flags =
        "-march=sm_80 --cuda-feature=+ptx70 -ffreestanding -std=c11 -Wall -Wextra -Werror -O2 -S use.c -o use.ptx";
    run(llvm("clang").current_dir(&folder).arg(format!("--target={GPU}")).args(flags.split(' ')));
    assert!(assemble(&folder.join("use.ptx")).contains("xor.b32 bits"));
    let flags = "--crate-type=rlib --emit=metadata -Dwarnings --cfg=feature=\"bitcount\" rust/src/lib.rs";
    run(rustc("sm_80").current_dir(&folder).args(flags.split(' ')));
}

#[test]
fn the_page_on_build_scripts_builds() {
    let folder = tempfile::tempdir().unwrap();
    let [script, library, queries] = &snippets("docs/build-rs.md", "rust")[..] else { panic!("the page has changed") };
    let dependency = snippets("docs/build-rs.md", "toml")[0].replace("../nvgen", env!("CARGO_MANIFEST_DIR"));
    let script = script.replace("{\n", &format!("{{\n{queries}"));
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::copy(checkout("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let manifest = format!("[package]\nname = 'page'\nedition = '2024'\nbuild = 'generate.rs'\n{dependency}");
    for (file, text) in [("Cargo.toml", &manifest), ("generate.rs", &script), ("src/lib.rs", library)] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    check_that_a_collective_asks_for_its_flags(folder.path());
}

#[test]
fn the_generated_crate_asks_for_the_flags_of_collectives() {
    let folder = tempfile::tempdir().unwrap();
    Generator::new().families(["warp"]).write("rust", folder.path().join("nvptx")).unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    let manifest = "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nnvptx.path = 'nvptx'";
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("src/lib.rs"), "#![no_std]\n").unwrap();
    check_that_a_collective_asks_for_its_flags(folder.path());
}

/// Adds a collective to the crate in `folder`, and does what the error says.
fn check_that_a_collective_asks_for_its_flags(folder: &Path) {
    let cargo = |arguments: &str| {
        let mut cargo = cargo(&format!("{arguments} --offline"));
        cargo.current_dir(folder).env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
        cargo
    };
    let for_gpu = format!("check --target {GPU}");
    let (library, config) = (folder.join("src/lib.rs"), folder.join(".cargo/config.toml"));
    fs::create_dir(folder.join(".cargo")).unwrap();
    let flags = format!("\"-Ctarget-cpu=sm_80\", \"--sysroot={}\"", rust_sysroot().display());
    fs::write(&config, format!("[target.{GPU}]\nrustflags = [{flags}]\n")).unwrap();
    let source = fs::read_to_string(&library).unwrap();
    let call = "pub fn largest() -> u32 { unsafe { nvptx::warp::redux_sync_max_u32(1, !0) } }";
    fs::write(&library, source.clone() + call).unwrap();
    run(&mut cargo("check"));

    let errors = refusal(&mut cargo(&for_gpu));
    assert!(errors.contains(&format!("--> src/lib.rs:{}:", source.lines().count() + 1)), "{errors}");
    let after_note = errors.lines().skip_while(|line| !line.ends_with(".cargo/config.toml:")).skip(1);
    fs::write(&config, after_note.take(2).collect::<Vec<_>>().join("\n")).unwrap();
    run(&mut cargo(&for_gpu));
    let (_, _, progress) = attempt(cargo(&for_gpu).arg("--verbose"));
    assert!(progress.contains("Fresh") && !progress.contains("Dirty"), "{progress}");
}
