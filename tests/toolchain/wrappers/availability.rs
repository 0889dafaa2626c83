//! A wrapper that the target lacks, or a wrong immediate, is an error at the call. Users can test for both.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::Path;
use std::process::Command;

use nvgen::model::{Instruction, Level, Targets};

use super::compilers::{self, Compiler, level};
use super::kernel::{self, Addresses, Kernel};
use super::{assert_none, wrapped};
use crate::sampling::sample_each;
use crate::tools::{self, DATABASE, refusal, run, scratch};

const COMPILERS: [Compiler; 5] =
    [Compiler::ClangC, Compiler::ClangCuda, Compiler::Nvcc, Compiler::Nvrtc, Compiler::Rustc];

/// One instruction for each key.
fn one_of_each<K: Ord>(key: impl Fn(&'static Instruction) -> Option<K>) -> Vec<&'static Instruction> {
    let keyed = wrapped().filter_map(|instruction| Some((key(instruction)?, instruction)));
    keyed.collect::<BTreeMap<_, _>>().into_values().collect()
}

fn target_sets() -> Vec<&'static Targets> {
    one_of_each(|instruction| Some(&instruction.targets.key))
        .into_iter()
        .map(|instruction| &*instruction.targets)
        .collect()
}

/// Compiles the kernels, each on a line of its own, and returns what is wrong with the errors that they get.
fn check_errors(
    compiler: Compiler,
    flags: &[&str],
    folder: &Path,
    level: &Level,
    cases: &[(String, String)],
) -> Vec<String> {
    assert!(cases.len() >= 5, "too few cases");
    let prelude = compiler.language().prelude();
    let source = cases.iter().fold(prelude.to_owned(), |source, (kernel, _)| source + kernel);
    let path = compiler.save(folder, "errors", &source);
    let mut command = match compiler {
        Compiler::Rustc => rustc_with_crate(&path, level),
        _ => compiler.command(level, true),
    };
    match compiler {
        Compiler::ClangC | Compiler::ClangCuda => command.arg("-ferror-limit=0"),
        Compiler::Nvcc => command.arg("-Xcudafe=--error_limit=1000"),
        Compiler::Rustc => command.arg("--error-format=short"),
        _ => &mut command,
    };
    let errors = refusal(command.args(flags).arg(&path).arg("-o").arg(path.with_extension("out")));
    let unreported = cases.iter().zip(prelude.lines().count() + 1..).filter(|((_, message), line)| {
        let places = [format!("{}:{line}:", path.display()), format!("{}({line})", path.display())];
        !errors.lines().any(|line| {
            places.iter().any(|place| line.starts_with(place)) && line.contains("error") && line.contains(message)
        })
    });
    unreported.map(|((_, message), line)| format!("{}:{line}: no error says `{message}`", path.display())).collect()
}

/// rustc as `cargo check` runs it, with the crate that is cut for `source` checked for the same target.
fn rustc_with_crate(source: &Path, level: &Level) -> Command {
    let rustc = || {
        let mut rustc = tools::rustc(&level.architecture.name);
        rustc.args(["--crate-type=lib", "--emit=metadata"]).arg(format!("--cfg=nvptx_ptx=\"{}\"", level.ptx));
        rustc
    };
    let (cut, metadata) = (source.with_file_name("crate"), source.with_file_name("libnvptx.rmeta"));
    nvgen::Generator::new().used_by(source).write("rust", &cut).unwrap();
    let library = cut.join("src/lib.rs");
    run(rustc().arg("--crate-name=nvptx").args(compilers::all_features()).arg(library).arg("-o").arg(&metadata));
    let mut command = rustc();
    command.arg(format!("--extern=nvptx={}", metadata.display()));
    command
}

/// A level that is too old for most and too new for what was removed, and an instruction for each need that it misses.
fn unmet_needs() -> (Level, Vec<&'static Instruction>) {
    let level = level("sm_75", "6.5");
    // Wrappers with and without immediates are built differently.
    let lacking = one_of_each(|instruction| {
        (!instruction.targets.contains(&level))
            .then(|| (&instruction.targets.key, instruction.signature.immediates().count() > 0))
    });
    (level, lacking)
}

#[test]
fn an_emitted_call_is_refused_at_its_line() {
    let ((level, lacking), folder) = (unmet_needs(), scratch("wrappers-emitted"));
    let failures = crate::parallel::map(&[Compiler::ClangC, Compiler::ClangCuda, Compiler::Nvcc], |&compiler| {
        let case = |&instruction: &&'static Instruction| {
            let sentence = format!("needs {}", instruction.targets);
            let as_name = sentence.replace([',', ';'], "").replace([' ', '.'], "_");
            let kernel = Kernel { language: compiler.language(), instruction, addresses: Addresses::Loaded };
            (kernel.plain(), if compiler == Compiler::Nvcc { as_name } else { sentence })
        };
        // Clang's optimiser can lose the line of a call that has a vector operand. Only ptxas refuses that call.
        let flags: &[_] = if compiler == Compiler::Nvcc { &[] } else { &["-O0"] };
        check_errors(compiler, flags, &folder, &level, &lacking.iter().map(case).collect::<Vec<_>>())
    });
    assert_none(&failures.concat());
}

#[test]
fn early_errors_point_to_the_call_and_say_the_need() {
    let (level, lacking) = unmet_needs();
    let limited = |instruction: &'static Instruction| {
        instruction.signature.immediates().last().filter(|operand| operand.allowed.is_some())
    };
    let with_ranges = one_of_each(|instruction| limited(instruction)?.allowed.as_ref().map(ToString::to_string));
    let folder = scratch("wrappers-errors");
    let failures = crate::parallel::map(&COMPILERS, |&compiler| {
        let kernel = |instruction| Kernel { language: compiler.language(), instruction, addresses: Addresses::Loaded };
        let lacking =
            lacking.iter().map(|&instruction| (kernel(instruction).plain(), format!("needs {}", instruction.targets)));
        let out_of_range = with_ranges.iter().map(|&instruction| {
            let (immediate, call) = (limited(instruction).unwrap(), kernel(instruction).call("r"));
            let allowed = immediate.allowed.as_ref().unwrap();
            let (right, wrong) =
                (kernel::constant(instruction, immediate).to_string(), (allowed.bounds().1 + 1).to_string());
            let at = match compiler {
                Compiler::Rustc => call.find(">(").unwrap() - right.len(),
                _ => call.rfind(&format!(" {right}")).or(call.rfind(&format!("({right}"))).unwrap() + 1,
            };
            let call = [&call[..at], &wrong, &call[at + right.len()..]].concat();
            (kernel(instruction).with_body("wrong", &call), format!("in {allowed}"))
        });
        // NVRTC gives up to three errors a case, stops at 100, and has no option against it.
        let cases: Vec<_> =
            out_of_range.chain(lacking).take(if compiler == Compiler::Nvrtc { 40 } else { usize::MAX }).collect();
        let flags: &[_] = if compiler == Compiler::Rustc { &[] } else { &["-DNVPTX_EARLY_ERRORS"] };
        check_errors(compiler, flags, &folder, &level, &cases)
    });
    assert_none(&failures.concat());
}

/// Each architecture with its first version and the last one.
fn levels(usable: impl Fn(&str) -> bool) -> Vec<Level> {
    let newest = *DATABASE.catalog.versions.last().unwrap();
    let architectures = DATABASE.catalog.architectures.iter().filter(|architecture| usable(&architecture.name));
    architectures.flat_map(|architecture| [architecture.ptx, newest].map(|ptx| Level::new(architecture, ptx))).collect()
}

fn assertions(compiler: Compiler, expected: impl Fn(&Targets) -> bool) -> String {
    let mut source = compiler.language().pick("#include <nvptx/detail/targets.h>\n", "").to_owned();
    for targets in target_sets() {
        let (key, met) = (&targets.key, expected(targets));
        let c = format!("#if NVPTX_HAS_{key} != {}\n#error {key}\n#endif", u8::from(met));
        writeln!(source, "{}", compiler.language().pick(c, format!("const _: () = assert!(target::{key} == {met});")))
            .unwrap();
    }
    source
}

#[test]
fn the_preprocessor_knows_what_the_target_has() {
    let folder = scratch("wrappers-has");
    let known_to_clang = |name: &str| DATABASE.catalog.architecture(name).unwrap().clang;
    let with_suffix = |name: &str| ["sm_90a", "sm_100f", "sm_103f", "sm_103a", "sm_110f", "sm_121f"].contains(&name);
    for (compiler, levels) in [(Compiler::ClangC, levels(known_to_clang)), (Compiler::Nvcc, levels(with_suffix))] {
        for level in sample_each(levels, 2, |level| level.architecture.reach) {
            let path = compiler.save(&folder, "has", &assertions(compiler, |targets| targets.contains(&level)));
            let mut command = compiler.command(&level, true);
            run(command
                .args((compiler == Compiler::ClangC).then_some("-Wno-empty-translation-unit"))
                .arg(&path)
                .arg("-o")
                .arg(path.with_extension("ptx")));
        }
    }
}

#[test]
fn a_version_counts_only_where_it_is_known() {
    let folder = scratch("wrappers-version");
    let source = |version: u32| {
        format!(
            "#include <nvptx/detail/targets.h>\nstatic_assert(NVPTX_PTX_VERSION == {version} && NVPTX_HAS_SM90_PTX86, \"\");"
        )
    };
    let include = format!("-I{}", tools::generated("headers").display());
    let path = Compiler::Nvcc.save(&folder, "version", &source(95));
    let ptx = run(tools::cuda("nvcc").args(["-x=cu", "-ptx", "-arch=sm_90", &include, "-o", "-"]).arg(path));
    assert!(ptx.contains(".version 9.5"));
    let path = Compiler::ClangC.save(&folder, "version", &source(0));
    run(tools::llvm("clang").args(["-xc++", "--target=nvptx64", "-march=sm_90", "-fsyntax-only", &include]).arg(path));
}

#[test]
fn rust_constants_know_what_the_target_has() {
    let folder = scratch("wrappers-constants");
    let check = |architecture: &str, flag: String, expected: &dyn Fn(&Targets) -> bool| {
        let module = tools::generated("rust").join("src/target.rs");
        let source = format!("#![no_std]\n#[path = {module:?}] mod target;\n{}", assertions(Compiler::Rustc, expected));
        let path = Compiler::Rustc.save(&folder, "constants", &source);
        run(tools::rustc(architecture)
            .args(["--crate-type=lib", "--emit=metadata", &flag, "--out-dir"])
            .arg(&folder)
            .arg(path));
    };
    for level in levels(|name| {
        ["sm_20", "sm_35", "sm_70", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_101a", "sm_120a"]
            .contains(&name)
    }) {
        check(&level.architecture.name, format!("--cfg=nvptx_ptx=\"{}\"", level.ptx), &|targets| {
            targets.contains(&level)
        });
    }
    check("sm_90", "-Ctarget-feature=+ptx81".into(), &|targets| targets.contains(&level("sm_90", "8.1")));
    // Neither a version nor this architecture is revealed.
    check("sm_103a", "-O".into(), &|_| true);
}
