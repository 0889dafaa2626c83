//! The generic functions of the Rust crate.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools as _;
use nvgen::Generator;
use nvgen::model::Instruction;

use super::assert_none;
use super::compilers::{self, Compiler, level};
use super::kernel::{Addresses, Kernel, Language, constant};
use crate::parallel;
use crate::sampling::is_exhaustive;
use crate::tools::{self, DATABASE, checkout, refusal, run, scratch};

const KERNELS: &str = "tests/toolchain/wrappers/generic_kernels.rs";

/// Compares each kernel `generic_x` with `flat_x`, and returns the number of pairs.
fn assert_pairs_are_equal(ptx: &Path) -> usize {
    let functions = compilers::functions(ptx);
    let code = |name: &str| {
        let function = &functions[name];
        function.statements.iter().map(|statement| function.text(statement).replace(name, "")).collect_vec()
    };
    let names = functions.keys().filter_map(|name| name.strip_prefix("generic_")).collect_vec();
    let differing = names.iter().filter(|name| code(&format!("generic_{name}")) != code(&format!("flat_{name}")));
    assert_none(&differing.map(|name| format!("{name} differs in {}", ptx.display())).collect_vec());
    names.len()
}

/// The call of a wrapper, turned into the one that a line of `generic_samples.j2` describes.
fn generic_call(kernel: &Kernel, line: &str) -> String {
    let (_, path, types, immediates, markers) = line.split('|').collect_tuple().unwrap();
    let instruction = kernel.instruction;
    let mut own = instruction.signature.immediates().map(|immediate| constant(instruction, immediate).to_string());
    let immediates =
        immediates.split_whitespace().map(|value| if value == "_" { own.next().unwrap() } else { value.into() });
    let flat = kernel.call("r");
    let operands = flat.split_once('(').unwrap().1.trim_end_matches(");");
    let arguments = [markers, operands].into_iter().filter(|part| !part.is_empty()).join(", ");
    format!("let r = {path}::<{types}, {}>({arguments});", { immediates }.join(", "))
}

/// An exhaustive run takes all instances.
#[test]
fn an_instance_of_each_declaration_gives_the_ptx_of_its_wrapper() {
    let folder = scratch("generics-sample");
    let every = is_exhaustive();
    fs::write(folder.join("sample.j2"), format!("{{% set every = {every} %}}{}", include_str!("generic_samples.j2")))
        .unwrap();
    let sample = run(Command::new(env!("CARGO_BIN_EXE_nvgen")).arg("render").arg(folder.join("sample.j2")));
    let lines: HashMap<_, _> = sample.lines().map(|line| (line.split('|').next().unwrap(), line)).collect();
    assert!(lines.len() > 250, "{sample}");

    let batches = compilers::batches(super::wrapped().filter(|instruction| lines.contains_key(&*instruction.name)));
    let compared = parallel::map(&batches, |batch| {
        let pair = |instruction: &Instruction| {
            let kernel = Kernel { language: Language::Rust, instruction, addresses: Addresses::Loaded };
            let calls = [("generic", generic_call(&kernel, lines[&*instruction.name])), ("flat", kernel.call("r"))];
            let body = |call| {
                format!("use generic::{{{}}}; {call} {}", markers(lines[&*instruction.name]), kernel.store("r", 0))
            };
            calls.map(|(prefix, call)| kernel.with_body(prefix, &body(call))).concat()
        };
        assert_pairs_are_equal(&Compiler::Rustc.compile_batch(&folder, batch, true, pair))
    });
    assert_eq!(compared.iter().sum::<usize>(), lines.len());
}

/// The types in a line that the module `generic` has. A glob would also import its modules.
fn markers(line: &str) -> String {
    let is_operand_type = |word: &&str| DATABASE.types.iter().any(|ty| *ty.rust == **word);
    let words = line.split('|').nth(2).unwrap().split([' ', ',', '<', '>']);
    words.filter(|word| word.starts_with(char::is_uppercase) && !is_operand_type(word)).unique().join(", ")
}

/// A source beside the crate that `used_by` gives for it.
struct Project {
    folder: PathBuf,
    architecture: &'static str,
}

impl Project {
    fn new(name: &str, architecture: &'static str, source: &str) -> Self {
        let project = Self { folder: scratch(name), architecture };
        fs::write(project.folder.join("user.rs"), source).unwrap();
        let generator = Generator::new().used_by(project.folder.join("user.rs"));
        generator.write("rust", project.folder.join("nvptx")).unwrap();
        run(project.rustc().args(compilers::all_features()).args(["--crate-name=nvptx", "nvptx/src/lib.rs"]));
        project
    }

    fn rustc(&self) -> Command {
        let mut rustc = tools::rustc(self.architecture);
        rustc.current_dir(&self.folder).args([
            "-O",
            "-Dwarnings",
            "--crate-type=lib",
            "-L.",
            "-Ctarget-feature=+ptx87",
        ]);
        rustc
    }

    fn compile(&self) -> Command {
        let mut rustc = self.rustc();
        rustc.args(["--extern=nvptx", "--emit=asm", "-Ccodegen-units=1", "user.rs"]);
        rustc
    }
}

#[test]
fn inferred_types_and_bounds_choose_the_right_wrapper() {
    let source = fs::read_to_string(checkout(KERNELS)).unwrap();
    let project = Project::new("generics-pairs", "sm_90a", &source);
    run(&mut project.compile());
    let ptx = project.folder.join("user.s");
    assert_eq!(assert_pairs_are_equal(&ptx), 15);
    compilers::check_syntax(&ptx, &level("sm_90a", "8.7"));
}

#[test]
fn used_by_gives_only_the_instances_whose_markers_are_named() {
    let source = "#![no_std]
        use nvptx::generic::{Gpu, Relaxed, red};
        pub unsafe fn f(p: *mut u32) { unsafe { red::red_global_max_scoped(Relaxed, Gpu, p, 1) } }";
    let project = Project::new("generics-used-by", "sm_80", source);
    run(&mut project.compile());
    let database = Generator::new().used_by(project.folder.join("user.rs")).load().unwrap();
    let names = database.instructions().map(|instruction| &*instruction.name).collect_vec();
    assert_eq!(names, ["s32", "s64", "u32", "u64"].map(|ty| format!("red_relaxed_gpu_global_max_{ty}")));
    assert!(fs::read_to_string(project.folder.join("nvptx/Cargo.toml")).unwrap().contains("\"generic\",\n]"));
}

#[test]
fn each_mistake_is_named_at_its_call() {
    let mistakes = [
        ("atom_add_scoped(Relaxed, Gpu, p.cast::<u8>(), 1)", "no variant for `u8`, `Relaxed`, `Gpu`"),
        ("ld_scoped(Release, Gpu, p)", "no variant for `u32`, `Release`, `Gpu`"),
        ("atom_add_scoped(Gpu, Relaxed, p, 1)", "no variant for `u32`, `Gpu`, `Relaxed`"),
        ("atom_add_scoped(Relaxed, Gpu, p, 1_u64)", "mismatched types"),
        ("atom_add_scoped(Relaxed, Cluster, p, 1)", "this instruction needs sm_90 and PTX 7.8"),
        ("ld_scoped(Relaxed, Cluster, p.cast::<F16>())", "this instruction needs sm_90 and PTX 7.8"),
        ("shr(F16 { bits: 1 }, 1)", "no variant for `F16`"),
        (
            "mma_sync_aligned_row_col::<Shape<16, 8, 7>, f32, F16, F16, f32>([0; 4], [0; 2], [0.0; 4])",
            "no variant for `Shape<16, 8, 7>`, `f32`, `F16`, `F16`, `f32`",
        ),
        (
            "mma_sp_sync_aligned_row_col::<Shape<16, 8, 32>, f32, F16, F16, f32, 2>([0; 4], [0; 4], [0.0; 4], 0)",
            "this immediate must be in 0..=1",
        ),
    ];
    let start = "#![no_std] #![allow(unused)] use nvptx::{F16, generic::{*, atom::*, integer::*, ld::*, mma::*}};";
    let functions =
        mistakes.iter().enumerate().map(|(i, (call, _))| format!("fn f{i}(p: *mut u32) {{ unsafe {{ {call}; }} }}"));
    let project = Project::new("generics-mistakes", "sm_80", &format!("{start}\n{}", { functions }.join("\n")));
    let errors = refusal(project.compile().arg("--error-format=short")).replace("nvptx::generic::", "");
    for (index, (call, message)) in mistakes.iter().enumerate() {
        let found = errors.lines().filter(|line| line.starts_with(&format!("user.rs:{}:", index + 2))).collect_vec();
        assert!(!found.is_empty() && found.iter().all(|error| error.contains(message)), "{call}:\n{errors}");
    }
}
