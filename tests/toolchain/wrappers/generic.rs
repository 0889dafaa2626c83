//! The generic calls of `nvptx.hpp` give the statements and effects of the flat wrappers, for rare variants too.

use std::fs;
use std::sync::LazyLock;

use itertools::Itertools as _;
use nvgen::model::{Instruction, Signature};
use nvgen::{Database, Generator};

use super::compilers::{self, Batch, Compiler};
use super::kernel::{self, Addresses, Kernel, Language};
use super::{assert_none, operands};
use crate::sampling::{is_exhaustive, sample_each};
use crate::tools::{DATABASE, llvm, refusal, run, scratch};

const MODULE_SIZE: usize = 100;

/// The families whose rare variants every run tries. To expand those of all families takes long.
const WITH_RARE: [&str; 5] = ["cache", "cp_async", "mbarrier", "st", "video"];

static RARE: LazyLock<Database> = LazyLock::new(|| {
    let generator = Generator::new().rare();
    if is_exhaustive() { generator } else { generator.families(WITH_RARE) }.load().unwrap()
});

/// `count` operand lists of each mnemonic of a family, with one variant each.
fn sample(count: usize) -> Vec<Batch> {
    let rare = RARE.instructions().filter(|instruction| instruction.no_wrapper.is_none());
    let mut all = super::wrapped().chain(rare.map(|instruction| &**instruction)).collect_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut all);
    let mnemonic = |instruction: &&'static Instruction| (&instruction.family, instruction.name.split('_').next());
    let one_of_each = all.into_iter().unique_by(|instruction| {
        let Signature { prefix, syntax, effects, .. } = &*instruction.signature;
        (mnemonic(instruction), prefix, syntax, effects)
    });
    let batches = compilers::batches(sample_each(one_of_each, count, mnemonic).into_iter());
    let split = |batch: &Batch| {
        let part = |(index, instructions): (usize, &[&'static Instruction])| Batch {
            name: format!("{}_{index}", batch.name),
            level: batch.level.clone(),
            instructions: instructions.to_vec(),
            is_wide: batch.is_wide,
        };
        batch.instructions.chunks(MODULE_SIZE).enumerate().map(part).collect_vec()
    };
    batches.iter().flat_map(split).collect()
}

/// The kernel `call_<name>`, as [`Kernel::plain`] has it, but with the generic call.
fn generic_kernel(instruction: &Instruction) -> String {
    let kernel = Kernel { language: Language::C, instruction, addresses: Addresses::Loaded };
    let function = instruction.cpp_call(|immediate| kernel::constant(instruction, immediate).to_string()).unwrap();
    let mut variables = (0..).map(|index| format!("a{index}"));
    let inputs = instruction.signature.inputs.iter().filter(|input| !input.is_literal());
    let mut arguments = inputs.map(|input| match kernel::run_time(instruction).contains(&&**input) {
        true => variables.next().unwrap(),
        false => format!("{}.0f", kernel::constant(instruction, input)),
    });
    let keep = match &instruction.signature.outputs[..] {
        [] => "",
        // The call keeps the `const` of its argument, which the flat wrapper drops.
        [output] if output.pointer().is_some() => "auto r = (void *)(const void *)",
        _ => "auto r = ",
    };
    kernel.with_body("call", &format!("{keep}{function}({}); {}", arguments.join(", "), kernel.store("r", 0)))
}

fn source(batch: &Batch) -> String {
    let prelude = Language::C.prelude().replace("<nvptx.h>", "<nvptx.hpp>");
    // The kernels name the types of the flat wrappers, and the default headers lack those that only rare ones have.
    let operands = batch.instructions.iter().flat_map(|instruction| instruction.signature.operands());
    let vectors = operands.filter(|operand| operand.length > 1 && operand.pointer().is_none()).map(|operand| {
        let (name, element, length) = (kernel::c_type(operand), &operand.ty.c, operand.length);
        format!("#ifndef NVPTX_TYPE_{name}\nusing {name} = nvptx::vector<{element}, {length}>;\n#endif\n")
    });
    let kernels = batch.instructions.iter().map(|instruction| generic_kernel(instruction));
    [prelude].into_iter().chain(vectors.unique()).chain(kernels).collect()
}

/// What an optimiser knows of a statement is whether it is `volatile`, and whether it clobbers memory.
fn has_its_effects(ir: &str, instruction: &Instruction) -> bool {
    let (_, kernel) = ir.split_once(&format!("@call_{}(", instruction.name)).unwrap();
    let lines = kernel.lines().take_while(|line| *line != "}");
    let statements = lines.filter(|line| line.contains(" asm ") && line.contains(&*instruction.opcode));
    let effects = instruction.signature.effects;
    let known = statements.map(|line| (line.contains("asm sideeffect"), line.contains("~{memory}")));
    known.eq([(!effects.is_pure(), effects.clobbers_memory())])
}

#[test]
fn statements_and_effects_under_clang() {
    let folder = scratch("generic-clang");
    let failures = crate::parallel::map(&sample(4), |batch| {
        let source = Compiler::ClangCuda.save(&folder, &batch.name, &source(batch));
        let (ir, ptx) = (source.with_extension("ll"), source.with_extension("ptx"));
        run(Compiler::ClangCuda.command(&batch.level, true).arg("-emit-llvm").arg(&source).arg("-o").arg(&ir));
        run(llvm("llc").args(["-mcpu=sm_90", "-mattr=+ptx90"]).arg(&ir).arg("-o").arg(&ptx));
        let ir = fs::read_to_string(ir).unwrap();
        let wrong = batch.instructions.iter().filter(|instruction| !has_its_effects(&ir, instruction));
        let wrong = wrong.map(|instruction| format!("{}: other effects", instruction.name));
        wrong.chain(operands::failures(&ptx, batch)).collect_vec()
    });
    assert_none(&failures.concat());
}

fn check_statements(compiler: Compiler, count: usize) {
    let folder = scratch(&format!("generic-statements-{compiler:?}"));
    let failures = crate::parallel::map(&sample(count), |batch| {
        let ptx = compiler.compile(&folder, &batch.name, &source(batch), &batch.level, true);
        // These compilers write their own PTX version, in which ptxas would refuse the removed instructions.
        if batch.instructions.iter().all(|instruction| instruction.targets.ceiling.is_none()) {
            compilers::check_syntax(&ptx, &batch.level);
        }
        operands::failures(&ptx, batch)
    });
    assert_none(&failures.concat());
}

#[test]
fn statements_under_nvcc() {
    check_statements(Compiler::Nvcc, 4);
}

/// It has nvcc's front end.
#[test]
fn statements_under_nvrtc() {
    check_statements(Compiler::Nvrtc, 1);
}

/// Both priorities of a policy come from one list, so only their order tells them apart.
#[test]
fn modifiers_that_fit_two_places_keep_their_order() {
    let policies = RARE.instructions().filter(|instruction| instruction.name.ends_with("_b64_all"));
    let [batch] = &compilers::batches(policies.map(|instruction| &**instruction))[..] else { panic!("one target") };
    let ptx = Compiler::ClangCuda.compile(&scratch("generic-order"), &batch.name, &source(batch), &batch.level, true);
    assert_none(&operands::failures(&ptx, batch));
}

/// `.add` changes the type of an operand of `vset4`, and `.im2col` adds one to a copy. Neither may be left out for that.
#[test]
fn only_types_and_sizes_follow_from_operands() {
    let comparisons = ["vset4_u32_u32_gt", "vset4_u32_u32_gt_add"].map(|name| &**RARE.instruction(name).unwrap());
    let [batch] = &compilers::batches(comparisons.into_iter())[..] else { panic!("one target") };
    let (folder, compiler) = (scratch("generic-follow"), Compiler::ClangCuda);
    assert_none(&operands::failures(&compiler.compile(&folder, "compare", &source(batch), &batch.level, true), batch));

    let name = "cp_async_bulk_prefetch_tensor_3d_l2_global_im2col";
    let [batch] = &compilers::batches(super::wrapped().filter(|copy| &*copy.name == name))[..] else { panic!() };
    let path = compiler.save(&folder, "copy", &source(batch).replace(", nvptx::mod::im2col", ""));
    let errors = refusal(compiler.command(&batch.level, true).arg(path).args(["-o", "-"]));
    assert!(errors.contains("takes the operands (tensor_map, coordinates)"), "{errors}");
}

/// `nvptx::has` asks the matcher in C++ what `Isa::spelt` answers in Rust, for valid opcodes and for near misses.
#[test]
fn the_matcher_agrees_with_the_isa() {
    let (isa, level) = (DATABASE.isa(), compilers::level("sm_100a", "9.0"));
    let words = |instruction: &'static Instruction| instruction.opcode.split('.').collect_vec();
    // A call may leave out types and sizes, which all have digits. Special registers have other names than opcodes.
    let is_kept = |word: &str| word == "pred" || (word.contains(|c: char| c.is_ascii_digit()) && !word.contains("::"));
    let named = super::wrapped().filter(|instruction| instruction.name.starts_with(words(instruction)[0]));
    let by_mnemonic = named.map(words).into_group_map_by(|words| words[0]);
    let mut rng = fastrand::Rng::with_seed(1);
    let mut source = "#include <nvptx.hpp>\n".to_owned();
    let mut answers = Vec::new();
    for (mnemonic, opcodes) in by_mnemonic.iter().sorted() {
        for _ in 0..(opcodes.len() / 8).clamp(2, if is_exhaustive() { 400 } else { 12 }) {
            let [mut given, other] = [(); 2].map(|()| rng.choice(opcodes).unwrap()[1..].to_vec());
            let lost = rng.choice(given.iter().positions(|word| !is_kept(word)).collect_vec());
            lost.filter(|_| rng.u8(..3) == 0).map(|index| given.remove(index));
            given.extend(rng.choice(other).filter(|word| !is_kept(word) && rng.u8(..3) == 0));
            let turn = rng.usize(..=given.len() * 4).min(given.len());
            given.rotate_left(turn);

            let opcode = [*mnemonic].iter().chain(&given).join(".");
            let exists = isa.spelt(&opcode).iter().any(|variant| variant.targets().contains(&level));
            let modifiers = given.iter().map(|word| format!("nvptx::mod::{}", in_cpp(word))).join(", ");
            source +=
                &format!("static_assert(nvptx::has::{}<{modifiers}> == {exists}, \"{opcode}\");\n", in_cpp(mnemonic));
            answers.push(exists);
        }
    }
    assert!(answers.iter().counts().values().all(|&count| count > 100) && !answers.iter().all_equal());
    Compiler::Nvcc.compile(&scratch("generic-matcher"), "matcher", &source, &level, true);
}

/// A word as docs/cpp.md says to spell it.
fn in_cpp(word: &str) -> String {
    let before = if word.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    let after = if ["alloca", "and", "const", "not", "or", "volatile", "xor"].contains(&word) { "_" } else { "" };
    [before, &word.replace("::", "_").replace(':', "_"), after].concat()
}
