//! Times nvgen beside its peers, and prints the ratios as a table. `scripts/bench` runs it.
//!
//! Arguments name the parts to run: `commands`, `scale`, `build` and `include`. Without any, all run.

mod inputs;
mod measure;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/toolchain/tools.rs"]
mod tools;

use std::path::Path;
use std::process::Command;

use measure::{Cost, Goal, measure, row};
use tools::{checkout, run, scratch};

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    println!("| Work | nvgen | Peer | nvgen ÷ peer | Goal | Met |\n| --- | --: | --: | --: | --: | --- |");
    for (name, part) in [("commands", commands as fn()), ("scale", scale), ("build", build), ("include", include)] {
        if asked.is_empty() || asked.iter().any(|part| part == name) {
            part();
        }
    }
}

/// nvgen with the words of `line`, run in `folder`.
fn nvgen(folder: &Path, line: &str) -> Vec<Command> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nvgen"));
    command.current_dir(folder).args(line.split(' '));
    vec![command]
}

/// Makes the two files that LLVM generates for its intrinsics, from NVVM's alone.
fn tblgen(folder: &Path) -> Vec<Command> {
    let source = inputs::nvvm_only(folder);
    let generate = |mode| {
        let mut command = tools::llvm("llvm-tblgen");
        command
            .arg(mode)
            .arg("-I")
            .arg(tools::llvm_path("include"))
            .arg(&source)
            .arg("-o")
            .arg(folder.join("peer.inc"));
        command
    };
    ["-gen-intrinsic-enums", "-gen-intrinsic-impl"].map(generate).into()
}

fn commands() {
    let folder = scratch("bench-commands");
    inputs::edited_defs(&folder);
    run(&mut nvgen(&folder, "all --out fresh")[0]);
    for (line, times) in [
        ("all --out out", 2.0),
        ("all --check --out fresh", 2.0),
        ("all --target sm_86 --ptx 7.5 --out out", 2.0),
        ("tables --out out", 4.0),
        ("headers --family ldg --out out", 20.0),
        ("headers --family warp,barrier --out out", 20.0),
        ("show __nvvm_ldg_f4", 4.0),
        ("list", 4.0),
        ("list --json", 4.0),
        ("diff old one-family", 4.0),
        ("diff old shared-table", 4.0),
    ] {
        let empty = || drop(std::fs::remove_dir_all(folder.join("out")));
        let [ours, peer] = measure(15, empty, [nvgen(&folder, line), tblgen(&folder)]);
        row(
            &format!("`nvgen {}`", line.split(" --out").next().unwrap()),
            ours.time(),
            peer.time(),
            Goal::AtMost(1.0 / times),
        );
        if line == "all --out out" {
            row("its memory", ours.memory(), peer.memory(), Goal::Under(150.0));
        }
    }
}

fn scale() {
    let folder = scratch("bench-scale");
    inputs::multiplied_defs(&folder.join("one"), 1);
    inputs::multiplied_defs(&folder.join("ten"), 10);
    let all = |defs| nvgen(&folder, &format!("all --no-default-defs --defs {defs} --out out"));
    let [ten, one] = measure(5, || drop(std::fs::remove_dir_all(folder.join("out"))), [all("ten"), all("one")]);
    row("ten times the definitions, against once", ten.time(), one.time(), Goal::AtMost(12.0));
    row("its memory", ten.memory(), one.memory(), Goal::AtMost(12.0));
}

fn build() {
    let folder = scratch("bench-build");
    let nvgen = format!("nvgen = {{ path = {:?}, default-features = false }}", checkout(""));
    let script = r#"fn main() -> nvgen::Result<()> {
        let families = std::env::var("FAMILIES").unwrap_or_default();
        nvgen::Generator::new().families(families.split_whitespace()).build("rust")
    }"#;
    let ours = inputs::package(&folder.join("ours"), &nvgen, script);
    let plain = "serde = { version = \"1\", features = [\"derive\"] }\ntoml = \"1\"\nminijinja = \"3\"";
    let peer = inputs::package(&folder.join("peer"), plain, "fn main() {}");
    let clean = || drop(std::fs::remove_dir_all(folder.join("target")));
    let cold_build = |package: &Path| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(package).env("FAMILIES", "control").args(["build", "--offline", "--target-dir=../target"]);
        vec![cargo]
    };
    let [peer, cold] = measure(1, clean, [cold_build(&peer), cold_build(&ours)]);
    row(
        "cold build of a crate with the library, against one with serde, toml and minijinja",
        cold.time(),
        peer.time(),
        Goal::AtMost(1.5),
    );

    let built = std::fs::read_dir(folder.join("target/debug/build")).unwrap().map(|entry| entry.unwrap().path());
    let is_ours = |path: &std::path::PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("ours-");
    let script = built.filter(is_ours).map(|path| path.join("build-script-build")).find(|path| path.exists()).unwrap();
    for (families, goal) in [("ldg", 0.5), ("atom", 0.5), ("", 4.0)] {
        let mut command = Command::new(&script);
        command.env("FAMILIES", families).env("OUT_DIR", folder.join("out"));
        let empty = || drop(std::fs::remove_dir_all(folder.join("out")));
        let [ours, peer] = measure(5, empty, [vec![command], tblgen(&folder)]);
        let what = if families.is_empty() { "every family".into() } else { format!("`{families}`") };
        row(&format!("unoptimised build.rs, {what}"), ours.time(), peer.time(), Goal::AtMost(goal));
    }
}

fn include() {
    let folder = scratch("bench-include");
    for compiler in ["nvcc", "Clang"] {
        let compile = |header: &str| {
            let source = folder.join(header.replace('/', "_") + ".cu");
            std::fs::write(&source, format!("#include <{header}>\n__global__ void kernel() {{}}\n")).unwrap();
            let mut command = if compiler == "nvcc" { tools::cuda("nvcc") } else { tools::llvm("clang++") };
            match compiler {
                "nvcc" => command.arg("-arch=sm_90"),
                _ => command
                    .args(tools::toolkit_for_clang())
                    .args(["--cuda-gpu-arch=sm_90", "-Wno-unknown-cuda-version"]),
            };
            command
                .arg("-I")
                .arg(tools::generated("headers"))
                .arg("-c")
                .arg(&source)
                .arg("-o")
                .arg(source.with_extension("o"));
            vec![command]
        };
        let [none, peer, all, ldg] = measure(5, || (), ["stddef.h", "cuda/ptx", "nvptx.h", "nvptx/ldg.h"].map(compile));
        let added = |cost: Cost| cost.less(none).time();
        row(
            &format!("what `nvptx.h` adds under {compiler}, against `<cuda/ptx>`"),
            added(all),
            added(peer),
            Goal::AtMost(1.0),
        );
        row(&format!("what `nvptx/ldg.h` adds under {compiler}"), added(ldg), added(peer), Goal::AtMost(0.2));
    }
}
