//! The Python package, through the CuTe DSL and Triton. The scripts in `python/` compile the kernels.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools as _;
use nvgen::Generator;
use nvgen::model::{Effect, Instruction, Level, Operand, Version};
use serde_json::json;

use super::compilers::{self, level};
use crate::sampling::sample_each;
use crate::snippets::snippets;
use crate::tools::{self, checkout, python, run, scratch};

/// The PTX versions that the pinned DSLs write.
const CUTE_PTX: Version = Version(88);
const TRITON_PTX: Version = Version(94);
const CALLS_IN_A_KERNEL: usize = 50;

fn script(name: &str) -> PathBuf {
    checkout("tests/toolchain/wrappers/python").join(name)
}

/// Python with the whole package, run in `folder`.
fn python_in(folder: &Path) -> Command {
    let mut command = python(&[tools::generated("python"), checkout("examples/python")]);
    command.current_dir(folder);
    command
}

/// Calls that one kernel can hold.
struct Kernel {
    name: String,
    level: Level,
    /// Whether the DSL itself can compile for a target that has them.
    is_native: bool,
    instructions: Vec<&'static Instruction>,
}

fn kernels(dsl_ptx: Version) -> Vec<Kernel> {
    let signatures = sample_each(super::one_of_each_signature(), 5, |instruction| instruction.family.clone());
    let mut kernels = Vec::new();
    for batch in compilers::batches(signatures.into_iter()) {
        let architecture = &batch.level.architecture;
        let is_native = |instruction: &Instruction| {
            architecture.ptx <= dsl_ptx && instruction.targets.contains(&Level::new(architecture, dsl_ptx))
        };
        // A kernel may have only one `cta_group`, and nothing after a call that does not return.
        let kind = |instruction: &&Instruction| {
            let alone = instruction.signature.effects.has(Effect::Diverges).then(|| instruction.name.clone());
            (is_native(instruction), instruction.opcode.contains("cta_group::2"), alone)
        };
        for ((is_native, ..), alike) in &batch.instructions.iter().copied().sorted_by_key(kind).chunk_by(kind) {
            for chunk in &alike.chunks(CALLS_IN_A_KERNEL) {
                let (name, level) = (format!("kernel_{}", kernels.len()), batch.level.clone());
                kernels.push(Kernel { name, level, is_native, instructions: chunk.collect() });
            }
        }
    }
    kernels
}

/// Returns the instructions that the DSL has. Each has been found in PTX that ptxas took.
fn compile_signatures(dsl: &str, dsl_ptx: Version) -> Vec<&'static Instruction> {
    let (folder, kernels) = (scratch(&format!("python-{dsl}-signatures")), kernels(dsl_ptx));
    let texts = |operands: &[std::sync::Arc<Operand>]| operands.iter().map(ToString::to_string).collect_vec();
    let described = kernels.iter().map(|kernel| {
        let calls = kernel.instructions.iter().map(|Instruction { name, signature, .. }| {
            json!({"name": &**name, "inputs": texts(&signature.inputs), "outputs": texts(&signature.outputs)})
        });
        let (architecture, calls) = (&*kernel.level.architecture.name, calls.collect_vec());
        json!({"name": kernel.name, "architecture": architecture, "is_native": kernel.is_native, "calls": calls})
    });
    fs::write(folder.join("kernels.json"), json!(described.collect_vec()).to_string()).unwrap();
    let absent = run(python_in(&folder).arg(script("signatures.py")).args([dsl, "kernels.json"]));
    let absent: HashSet<_> = absent.lines().collect();

    let compiled = crate::parallel::map(&kernels, |Kernel { name, level, instructions, .. }| {
        let present = instructions.iter().copied().filter(|one| !absent.contains(&*one.name)).collect_vec();
        if !present.is_empty() {
            let path = folder.join(format!("{name}.ptx"));
            let ptx = fs::read_to_string(&path).unwrap();
            for instruction in &present {
                assert!(ptx.contains(&*instruction.opcode), "{} is not in {}", instruction.name, path.display());
            }
            let body = ptx.split_once(".address_size").unwrap().1;
            let header = format!(".version {}\n.target {}\n.address_size", level.ptx, level.architecture.name);
            fs::write(&path, header + body).unwrap();
            compilers::assemble(&path, level, false);
        }
        present
    });
    let native = kernels.iter().zip(&compiled).filter(|(kernel, _)| kernel.is_native);
    let (native, compiled) = (native.map(|(_, present)| present.len()).sum::<usize>(), compiled.concat());
    println!("{dsl} has {} signatures, {native} on its own targets, and lacks {}", compiled.len(), absent.len());
    assert!(dsl == "triton" || absent.is_empty(), "{absent:?}");
    compiled
}

#[test]
fn each_signature_goes_through_the_cute_dsl() {
    compile_signatures("cute", CUTE_PTX);
}

#[test]
fn each_elementwise_signature_goes_through_triton() {
    let compiled = compile_signatures("triton", TRITON_PTX);
    assert!(compiled.iter().all(|instruction| instruction.signature.effects.collective().is_none()));
    for family in ["carry", "compare", "cvt", "integer", "ldg", "math", "tex", "video"] {
        assert!(compiled.iter().any(|instruction| &*instruction.family == family), "{family}");
    }
}

#[test]
fn calls_in_the_cute_dsl_are_exact() {
    run(python_in(&scratch("python-cute")).arg(script("in_cute.py")));
}

#[test]
fn calls_in_triton_are_exact() {
    run(python_in(&scratch("python-triton")).arg(script("in_triton.py")));
}

#[test]
fn the_examples_are_no_longer_than_by_hand() {
    let folder = scratch("python-examples");
    run(python_in(&folder).arg(script("examples.py")));
    for example in ["product", "score"] {
        let [ours, by_hand] = [format!("{example}.ptx"), format!("{example}_by_hand.ptx")].map(|file| {
            let lengths = compilers::machine_code_lengths(&folder.join(file), &level("sm_90a", "8.0"));
            lengths.into_values().exactly_one().unwrap()
        });
        assert!(ours <= by_hand, "{example}: {ours} instructions, not {by_hand}");
    }
}

/// The docs' kernels name a rare variant, so they also show that a cut package has those.
#[test]
fn a_cut_for_the_docs_installs_and_compiles() {
    let folder = scratch("python-docs");
    let source = folder.join("kernels.py");
    fs::write(&source, snippets("docs/python.md", "python").concat()).unwrap();
    Generator::new().used_by(&source).write("python", folder.join("package")).unwrap();
    let mut pip = python(&[checkout(".toolchain/flit")]);
    pip.current_dir(&folder).args(["-m", "pip", "install", "--no-index", "--no-build-isolation"]);
    run(pip.args(["--target=installed", "./package"]));
    assert!(folder.join("installed/nvptx/py.typed").exists());
    run(python(&[folder.join("installed"), folder.clone()]).current_dir(&folder).arg(script("cut.py")));
}

#[test]
fn a_type_checker_sees_the_wrappers() {
    let folder = scratch("python-types");
    Generator::new().families(["warp"]).write("python", &folder).unwrap();
    let source = "from cutlass import Float32\nfrom nvptx import cute as ptx\n\
        reveal_type(ptx.elect_sync(1))\nptx.redux_sync_max_u32(Float32(1), 1)\nptx.redux_sync_max_u33\n";
    fs::write(folder.join("user.py"), source).unwrap();
    let mut mypy = python(&[checkout(".toolchain/mypy")]);
    let (_, report, errors) = tools::attempt(mypy.current_dir(&folder).args(["-m", "mypy", "--strict", "user.py"]));
    for expected in ["Boolean]", r#"incompatible type "Float32""#, "no attribute", "Found 2 errors"] {
        assert!(report.contains(expected), "{expected}: {report}{errors}");
    }
}

#[test]
fn names_and_prose_of_a_users_table_stay_text() {
    let folder = scratch("python-own-table");
    let table = r#"
        doc = 'Quotes """ and a backslash \N'
        [[instruction]]
        ptx = "add.u32 {sum}, {from}, {is};"
        name = "lambda"
        doc = 'Ends in a "quote" and \x "'
        inputs = ["from: u32", "is: u32"]
        outputs = ["sum: u32"]
    "#;
    fs::write(folder.join("own.toml"), table).unwrap();
    run(tools::nvgen().current_dir(&folder).args(["python", "--no-default-defs", "--defs=.", "--out=package"]));
    run(Command::new(checkout(".toolchain/linters/bin/ruff")).args(["check", "--no-cache"]).arg(&folder));
    let check =
        "import inspect, nvptx.descriptor, nvptx.layout, nvptx.triton as ptx; print(inspect.signature(ptx.lambda_))";
    assert_eq!(run(python(&[folder.join("package")]).args(["-c", check])), "(from_, is_, *, _semantic=None)\n");
}

#[test]
fn show_prints_the_python_form() {
    for (name, form) in [
        ("add_cc_u32", "(a: U32, b: U32) -> tuple[Uint32, Uint32]  in nvptx.cute and nvptx.triton\n"),
        ("red_add_u32", "(addr: Pointer, value: U32) -> None  in nvptx.cute\n"),
    ] {
        let text = run(tools::nvgen().args(["show", name]));
        assert!(text.contains(&format!("{name}{form}")), "{text}");
    }
}
