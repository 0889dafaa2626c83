//! `resolve` takes the statements that compilers print.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use itertools::Itertools as _;
use nvgen::Generator;
use nvgen::isa::Declared;
use nvgen::model::Selection;
use nvgen::ptx::{self, Item};

use crate::parallel;
use crate::sampling::{pairs, sample};
use crate::tools::{DATABASE, checkout, cuda, llvm, run, scratch, toolkit_for_clang};

const ARCHITECTURE: &str = "sm_90a";
const ORDINARY_KERNELS: &str = "tests/toolchain/fixtures/ordinary_kernels.cu";
const EXAMPLES: &str = "examples/kernels";

fn compile(compiler: &str, source: &Path, headers: &Path, is_debug: bool) -> String {
    let mut command = if compiler == "nvcc" { cuda(compiler) } else { llvm(compiler) };
    if compiler == "nvcc" {
        command.args(["-ptx", "-arch", ARCHITECTURE]).args(is_debug.then_some("-G"));
    } else {
        command.args(toolkit_for_clang()).args(["-S", "--cuda-device-only", "--cuda-feature=+ptx87"]);
        command.arg(format!("--cuda-gpu-arch={ARCHITECTURE}"));
        command.args(if is_debug { ["-O0", "-g"] } else { ["-O3", "-g0"] });
    }
    run(command.args(["-std=c++17", "-o", "-", "-I"]).arg(headers).arg(source))
}

/// For each statement but those of control flow, why `resolve` refuses it, if it does.
fn refusals(text: &str, target: &Selection) -> Vec<Option<String>> {
    let module = ptx::parse(text);
    assert_eq!(module.errors, []);
    // In a compiler's output, the last declaration of a name is the one in scope.
    let mut registers = HashMap::new();
    let mut refusals = Vec::new();
    for item in &module.items {
        match item {
            Item::Declaration(declaration) => {
                registers.extend(declaration.variables.iter().map(|variable| (variable.name.text, declaration)));
            }
            Item::Statement(statement) if !statement.is_control_flow() => {
                let declared = |name: &str| {
                    Declared::of(registers.get(name).or(registers.get(name.trim_end_matches(char::is_numeric)))?)
                };
                let refusal = DATABASE.isa().resolve(statement, target, &declared).err();
                refusals.push(refusal.map(|refusal| format!("{}: {}", statement.opcode, refusal.message)));
            }
            _ => {}
        }
    }
    refusals
}

#[test]
fn nearly_all_that_nvcc_and_clang_print_is_an_instruction() {
    let headers = scratch("resolve");
    Generator::new().used_by(checkout(EXAMPLES)).write("headers", &headers).unwrap();
    let mut target = Selection::default();
    target.architecture = DATABASE.catalog.architecture(ARCHITECTURE).ok().cloned();
    let examples = fs::read_dir(checkout(EXAMPLES)).unwrap().map(|entry| entry.unwrap().path());
    let examples = examples.filter(|path| path.extension().is_some_and(|ending| ending == "cu"));
    let examples = sample(examples.sorted(), 2).into_iter().map(|path| (path, false));
    let ordinary = [false, true].map(|is_debug| (checkout(ORDINARY_KERNELS), is_debug));
    let builds = pairs(&examples.chain(ordinary).collect_vec(), &["nvcc", "clang"]);
    let outcomes =
        parallel::map(&builds, |((source, is_debug), compiler)| compile(compiler, source, &headers, *is_debug));

    let mut is_met = true;
    for (((source, is_debug), compiler), ptx) in builds.iter().zip(outcomes) {
        let refusals = refusals(&ptx, &target);
        let refused = refusals.iter().flatten().count();
        println!("{compiler}, debug {is_debug}, {}: {refused} of {} refused", source.display(), refusals.len());
        BTreeMap::from_iter(refusals.iter().flatten().counts())
            .iter()
            .for_each(|(why, count)| println!("  {count} × {why}"));
        is_met &= refusals.len() > 20 && refused * 1000 <= refusals.len() * 5;
    }
    assert!(is_met, "of each build, at least 99.5% must resolve");
}

#[test]
fn a_vector_can_be_moved() {
    assert_eq!(refusals("mov.v4.u32 {a, b, c, d}, {e, f, g, h};", &DATABASE.selection), [None]);
}
