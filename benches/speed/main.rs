//! Times nvgen beside its peers, and prints the ratios as a table. `scripts/bench` runs it.
//!
//! Arguments name the parts to run: `commands`, `scale`, `build`, `include`, `crate`, `python` and `lint`.
//! Without any, all run.

mod headers;
mod inputs;
mod measure;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/toolchain/tools.rs"]
mod tools;

use std::path::Path;
use std::process::Command;

use measure::{Goal, measure, row};
use tools::{checkout, run, scratch};

const PARTS: [(&str, fn()); 7] = [
    ("commands", commands),
    ("scale", scale),
    ("build", build),
    ("include", headers::all),
    ("crate", rust_crate),
    ("python", python),
    ("lint", lint),
];

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    println!("| Work | nvgen | Peer | nvgen ÷ peer | Goal | Met |\n| --- | --: | --: | --: | --: | --- |");
    for (name, part) in PARTS {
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

/// nvgen with the words of `line`, which must end with another exit status than 0.
fn nvgen_failing(folder: &Path, line: &str, status: u8) -> Vec<Command> {
    let mut shell = Command::new("sh");
    shell.current_dir(folder).args(["-c", &format!(r#""$0" {line}; [ $? = {status} ]"#), env!("CARGO_BIN_EXE_nvgen")]);
    vec![shell]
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
    run(Command::new("cp").arg("-r").arg(checkout("examples/kernels")).arg(&folder));
    run(&mut nvgen(&folder, "all --out fresh")[0]);
    for (line, times) in [
        ("all --out out", 2.0),
        ("all --check --out fresh", 2.0),
        ("all --target sm_86 --ptx 7.5 --out out", 2.0),
        ("tables --out out", 4.0),
        ("tables --llvm 19 --family tma,warp --out out", 4.0),
        ("headers --family ldg --out out", 20.0),
        ("headers --family warp,barrier --out out", 20.0),
        ("headers --used-by kernels/gemm.cu --out out", 10.0),
        ("headers --used-by kernels/gemm_sm90.cu --out out", 10.0),
        ("show __nvvm_ldg_f4", 10.0),
        ("show ld.relaxed.sys.global.L2::256B.v2.u32", 10.0),
        ("list", 4.0),
        ("list --json", 2.0),
        ("diff old one-family", 10.0),
        ("diff old shared-table", 10.0),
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
            row("its memory", ours.memory(), peer.memory(), Goal::None);
        }
    }
    for line in ["show __nvvm_activemsk", "show atom.globl.add.u32"] {
        let [ours, peer] = measure(15, || (), [nvgen_failing(&folder, line, 2), tblgen(&folder)]);
        row(&format!("`nvgen {line}`, a miss"), ours.time(), peer.time(), Goal::AtMost(0.1));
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
        Goal::None,
    );

    let built = std::fs::read_dir(folder.join("target/debug/build")).unwrap().map(|entry| entry.unwrap().path());
    let is_ours = |path: &std::path::PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("ours-");
    let script = built.filter(is_ours).map(|path| path.join("build-script-build")).find(|path| path.exists()).unwrap();
    for families in ["ldg", "atom", ""] {
        let mut command = Command::new(&script);
        command.env("FAMILIES", families).env("OUT_DIR", folder.join("out"));
        let empty = || drop(std::fs::remove_dir_all(folder.join("out")));
        let [ours, peer] = measure(5, empty, [vec![command], tblgen(&folder)]);
        let what = if families.is_empty() { "every family".into() } else { format!("`{families}`") };
        row(&format!("unoptimised build.rs, {what}"), ours.time(), peer.time(), Goal::None);
    }
}

/// Builds the generated crate as Cargo would for a release.
fn rust_crate() {
    let folder = scratch("bench-crate");
    let cut = nvgen::Generator::new().used_by(checkout("examples/kernels/gemm.rs"));
    for (what, generator, goal) in
        [("with all families", nvgen::Generator::new(), 5000.0), ("cut for `gemm.rs`", cut, 500.0)]
    {
        generator.write("rust", &folder).unwrap();
        let mut rustc = tools::rustc("sm_90a");
        rustc
            .args(["--crate-type=rlib", "--crate-name=nvptx", "-O", "--out-dir"])
            .arg(&folder)
            .arg(folder.join("src/lib.rs"));
        rustc.args(tools::DATABASE.families.iter().map(|family| format!("--cfg=feature=\"{}\"", family.name)));
        let [ours, peer] = measure(3, || (), [vec![rustc], tblgen(&folder)]);
        row(&format!("the Rust crate {what}"), ours.time(), peer.time(), Goal::Under(goal));
    }
}

/// The script takes its own times, since the rest of a compile would drown them.
fn python() {
    let folder = scratch("bench-python");
    nvgen::Generator::new().write("python", &folder).unwrap();
    for (dsl, peer) in [("cute", "the CuTe DSL"), ("triton", "Triton")] {
        let mut command = tools::python(std::slice::from_ref(&folder));
        command.current_dir(&folder).arg(checkout("tests/toolchain/wrappers/python/import_cost.py")).arg(dsl);
        let parse = |text: String| text.split_whitespace().map(|time| time.parse().unwrap()).collect();
        // The first run compiles the modules, as pip does when it installs them.
        let runs: Vec<Vec<f64>> = (0..8).map(|_| parse(run(&mut command))).skip(1).collect();
        let [ours, theirs] = [0, 1].map(|column| {
            let mut times: Vec<f64> = runs.iter().map(|times| times[column]).collect();
            times.sort_by(f64::total_cmp);
            (times[times.len() / 2], "ms")
        });
        let work = format!("importing `nvptx.{dsl}` and a first call, against importing {peer}");
        row(&work, ours, theirs, Goal::AtMost(0.1));
    }
}

fn lint() {
    let folder = scratch("bench-lint");
    let cutlass = inputs::cutlass(&folder);
    std::fs::create_dir(folder.join("ten")).unwrap();
    for copy in 0..10 {
        run(Command::new("cp").arg("-r").arg(&cutlass).arg(folder.join(format!("ten/{copy}"))));
    }
    std::fs::write(folder.join("empty.cu"), "__global__ void kernel() {}\n").unwrap();
    // Findings give exit status 1.
    let lint = |path: &str| nvgen_failing(&folder, &format!("lint {path}"), 1);
    let [once, ten, peer] =
        measure(5, || (), [lint("ten/0"), lint("ten"), headers::compile("nvcc", &folder.join("empty.cu"), &folder)]);
    row(
        "`nvgen lint` of CUTLASS's headers, against nvcc on an empty kernel",
        once.time(),
        peer.time(),
        Goal::AtMost(3.0),
    );
    row("ten times those headers, against once", ten.time(), once.time(), Goal::AtMost(12.0));
}
