//! Builds every kernel into a folder, which needs no GPU. The cases stay PTX, for the driver to finish.

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::{Itertools as _, iproduct};
use nvgen::Generator;

use crate::frame::{self, Cases};
use crate::library::LANGUAGES;
use crate::sampling::pairs;
use crate::tools::{attempt, checkout, cuda, llvm, run, rustc};
use crate::{parallel, sample, script};

pub const ARCHITECTURE: &str = "sm_90a";
/// The newest that rustc knows.
const PTX: &str = "8.7";
const RARE_IN_FAMILY: usize = 32;

/// Kernels with the endings of their sources, and whether they have twins with hand-written `asm`.
const KERNELS: &[(&str, &[&str], bool)] = &[
    ("examples/kernels/gemm", &["cu", "rs"], true),
    ("examples/kernels/gemm_sm90", &["cu"], true),
    ("examples/kernels/gemm_sm80", &["cu"], true),
    ("examples/kernels/relay", &["cu"], true),
    ("examples/kernels/checksum", &["cu", "rs"], true),
    ("examples/kernels/best_match", &["cu", "rs"], false),
    ("tests/gpu/kernels/protocols", &["cu", "rs"], false),
    ("tests/gpu/kernels/edge_values", &["cu"], false),
];

/// The part of the database that runs.
pub fn selection() -> Generator {
    Generator::new().target(ARCHITECTURE).ptx(PTX)
}

fn ptx_feature() -> String {
    format!("+ptx{}", PTX.replace('.', ""))
}

type Job<'a> = Box<dyn Fn() + Sync + 'a>;

pub fn all(folder: &Path, families: &[&str], with_kernels: bool, is_sample: bool) {
    let (wrappers, by_hand) = (&folder.join("wrappers"), &folder.join("by_hand"));
    fs::create_dir_all(folder).unwrap();
    let cases = write_cases(folder, families, is_sample);
    // The whole crate takes longer to compile than a sample of the cases.
    let users = cases.iter().cloned().chain(["examples/kernels", "tests/gpu/kernels"].map(checkout));
    build_wrappers(
        &if is_sample { users.fold(selection(), Generator::used_by) } else { selection() },
        wrappers,
        by_hand,
    );
    script_frame(&folder.join(script::FRAME), wrappers);

    let mut jobs: Vec<Job> = Vec::new();
    for source in cases {
        jobs.push(Box::new(move || cases_to_ptx(&source, wrappers)));
    }
    for &(path, endings, has_twin) in KERNELS.iter().filter(|_| with_kernels) {
        let twin = (has_twin && !is_sample).then_some((by_hand, "by_hand.cubin"));
        for (ending, (wrappers, kind)) in iproduct!(endings, [(wrappers, "cubin")].into_iter().chain(twin)) {
            let source = checkout(path).with_extension(ending);
            let cubin = folder.join(source.file_name().unwrap()).with_added_extension(kind);
            jobs.push(Box::new(move || kernel(&source, wrappers, &cubin)));
        }
    }
    // Each job that fails has said why, and the others go on.
    let succeeded = parallel::map(&jobs, |job| panic::catch_unwind(AssertUnwindSafe(job)).is_ok());
    assert!(!succeeded.contains(&false), "some kernels did not build");
    if is_sample {
        assemble_frames(folder);
    }
}

/// Makes two folders with headers and a crate each: nvgen's, and the same functions as hand-written `asm`.
fn build_wrappers(selection: &Generator, wrappers: &Path, by_hand: &Path) {
    selection.write("headers", wrappers.join("include")).unwrap();
    selection.write("rust", wrappers.join("crate")).unwrap();
    let families: Vec<_> = selection.load().unwrap().families.iter().map(|family| family.name.clone()).collect();
    fs::create_dir_all(by_hand.join("include/nvptx")).unwrap();
    for family in &families {
        fs::write(by_hand.join(format!("include/nvptx/{family}.h")), "#include \"by_hand.h\"\n").unwrap();
    }
    fs::write(by_hand.join("include/nvptx.hpp"), "#include \"by_hand.hpp\"\n").unwrap();
    let features = families.iter().map(|family| &**family).chain(["generic"]);
    let features = features.map(|feature| format!("--cfg=feature=\"{feature}\""));
    run(library(wrappers).args(features).arg(wrappers.join("crate/src/lib.rs")));
    run(library(by_hand).arg(checkout("tests/gpu/kernels/by_hand.rs")));
}

/// Renders the cases of the common instructions and of some rare ones, and returns their sources.
fn write_cases(folder: &Path, families: &[&str], is_sample: bool) -> Vec<PathBuf> {
    let [common, rare] = match is_sample {
        true => [sample::common(&folder.join("sample.txt"), families, 2), sample::rare(folder, &["ldg"], 2)],
        false => [selection(), sample::rare(folder, families, RARE_IN_FAMILY)],
    };
    for (output, selection) in [("cases", common.families(families.iter().copied())), ("rare", rare)] {
        selection.templates(checkout("tests/gpu/templates")).write(output, folder.join(output)).unwrap();
    }
    // `assemble_frames` needs one family in every language.
    let common = match is_sample {
        true => [pairs(families, &LANGUAGES), pairs(&["barrier"], &LANGUAGES)].concat(),
        false => iproduct!(families.iter().copied(), LANGUAGES).collect(),
    };
    let common = common.into_iter().unique().map(|(family, ending)| folder.join(format!("cases/{family}.{ending}")));
    let rare = families.iter().map(|family| folder.join(format!("rare/{family}.cu")));
    common.chain(rare.filter(|source| source.exists())).collect()
}

/// Does with the cases of one family what the driver does in a run.
fn assemble_frames(folder: &Path) {
    let read = |path: &str| fs::read_to_string(folder.join(path)).unwrap();
    for (language, frame) in iproduct!(LANGUAGES, [frame::PLAIN, &read(script::FRAME)]) {
        let module = Cases::new(&read(&format!("cases/barrier.{language}.ptx"))).framed(frame, |_| true);
        fs::write(folder.join("framed.ptx"), module).unwrap();
        run(cuda("ptxas").current_dir(folder).args(["-arch", ARCHITECTURE, "framed.ptx", "-o", "framed.out"]));
    }
}

fn clang(source: &Path, wrappers: &Path, ptx: &Path) -> Command {
    let mut command = llvm("clang");
    if source.extension().is_some_and(|ending| ending == "cu") {
        command.args(["-std=c++17", "--cuda-device-only", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent"]);
        command.arg(format!("--cuda-gpu-arch={ARCHITECTURE}"));
    } else {
        command.args(["--target=nvptx64-nvidia-cuda", "-ffreestanding"]).arg(format!("-march={ARCHITECTURE}"));
    }
    command.args(["-O2", "-S", "-Wall", "-Werror"]).arg(format!("--cuda-feature={}", ptx_feature()));
    command.args(source.ends_with("wgmma.c").then_some("-xc++"));
    command.arg("-I").arg(wrappers.join("include")).arg(source).arg("-o").arg(ptx);
    command
}

/// Keeps only the kernel, since the module that it joins has its own directives and defines the function.
fn script_frame(ptx: &Path, wrappers: &Path) {
    run(clang(&checkout("tests/gpu/kernels/script.c"), wrappers, ptx).args(script::definitions()));
    let text = fs::read_to_string(ptx).unwrap();
    fs::write(ptx, &text[text.find(".visible .entry").expect("it has a kernel")..]).unwrap();
}

fn rust() -> Command {
    let mut command = rustc(ARCHITECTURE);
    command.arg("-O").arg(format!("-Ctarget-feature={}", ptx_feature()));
    command
}

fn library(folder: &Path) -> Command {
    let mut command = rust();
    command.args(["--crate-type=rlib", "--crate-name=nvptx", "--out-dir"]).arg(folder);
    command
}

fn rust_to_ptx(source: &Path, wrappers: &Path, ptx: &Path) -> Command {
    let mut command = rust();
    command.args(["--crate-type=staticlib", "-Clto=fat", "-Ccodegen-units=1", "--extern=nvptx", "-L"]).arg(wrappers);
    command.arg(format!("--emit=asm={},link", ptx.display())).arg("--out-dir").arg(wrappers).arg(source);
    command
}

/// Compiles a family's cases in one language.
fn cases_to_ptx(source: &Path, wrappers: &Path) {
    let ptx = source.with_added_extension("ptx");
    let feature = ptx_feature();
    match source.extension().and_then(|ending| ending.to_str()) {
        Some("c" | "cu") => run(&mut clang(source, wrappers, &ptx)),
        Some("rs") => run(&mut rust_to_ptx(source, wrappers, &ptx)),
        _ => run(llvm("llc")
            .args([format!("-mcpu={ARCHITECTURE}"), format!("-mattr={feature}")])
            .arg(source)
            .arg("-o")
            .arg(&ptx)),
    };
}

fn kernel(source: &Path, wrappers: &Path, cubin: &Path) {
    let ptx = cubin.with_extension("ptx");
    if source.extension().is_some_and(|ending| ending == "rs") {
        run(rust_to_ptx(source, wrappers, &ptx).arg("-Dwarnings"));
    } else {
        run(cuda("nvcc")
            .args(["-ptx", "-std=c++17", "-Werror=all-warnings", "-arch", ARCHITECTURE])
            .arg("-I")
            .arg(wrappers.join("include"))
            .arg("-I")
            .arg(checkout("tests/gpu/kernels"))
            .arg(source)
            .arg("-o")
            .arg(&ptx));
    }
    // More registers would not leave room for the threads of `gemm`.
    let options = ["-arch", ARCHITECTURE, "--maxrregcount=168", "--warn-on-local-memory-usage"];
    // It only remarks on having to run wgmma one product at a time, so it must say nothing at all.
    let (succeeded, _, remarks) = attempt(cuda("ptxas").args(options).arg(&ptx).arg("-o").arg(cubin));
    assert!(succeeded && remarks.is_empty(), "{}: {remarks}", ptx.display());
}
