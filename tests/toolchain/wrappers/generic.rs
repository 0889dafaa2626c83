//! The generic calls of `nvptx.hpp` give the statements and effects of the flat wrappers, for rare variants too.

use std::fs;
use std::sync::LazyLock;

use itertools::Itertools as _;
use nvgen::model::{Instruction, Level, Signature};
use nvgen::{Database, Generator};

use super::compilers::{self, Batch, Compiler};
use super::kernel::{self, Addresses, Kernel, Language};
use super::{assert_none, operands};
use crate::tools::{llvm, refusal, run, scratch};

const MODULE_SIZE: usize = 100;

static WHOLE_DATABASE: LazyLock<Database> = LazyLock::new(|| Generator::new().rare().load().unwrap());

/// A variant for each operand list, drawn from common and rare ones alike.
fn sample() -> Vec<Batch> {
    let wrapped = WHOLE_DATABASE.instructions().filter(|instruction| instruction.no_wrapper.is_none());
    let mut wrapped = wrapped.map(|instruction| &**instruction).collect_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut wrapped);
    let mnemonic = |instruction: &'static Instruction| (&instruction.family, instruction.name.split('_').next());
    let more = std::env::var("NVGEN_MORE_VARIANTS").map_or(0, |count| count.parse().unwrap());
    let more = wrapped.split_off(wrapped.len() - more);
    let one_of_each = wrapped.into_iter().unique_by(|instruction| {
        let Signature { prefix, syntax, effects, .. } = &*instruction.signature;
        (mnemonic(instruction), prefix, syntax, effects)
    });
    let batches = compilers::batches(one_of_each.chain(more));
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
    let prelude = Language::C.prelude().replace("<nvptx.h>", "<nvptx.hpp>") + "namespace mod = nvptx::mod;\n";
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
    let failures = crate::parallel::map(&sample(), |batch| {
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

fn check_statements(compiler: Compiler, is_tried: impl Fn(&Level) -> bool) {
    let folder = scratch(&format!("generic-statements-{compiler:?}"));
    let batches = sample().into_iter().filter(|batch| is_tried(&batch.level)).collect_vec();
    let failures = crate::parallel::map(&batches, |batch| {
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
    check_statements(Compiler::Nvcc, |_| true);
}

/// It has nvcc's front end.
#[test]
fn statements_under_nvrtc() {
    check_statements(Compiler::Nvrtc, |level| &*level.architecture.name == "sm_100a");
}

/// Both priorities of a policy come from one list, so only their order tells them apart.
#[test]
fn modifiers_that_fit_two_places_keep_their_order() {
    let policies = WHOLE_DATABASE.instructions().filter(|instruction| instruction.name.ends_with("_b64_all"));
    let [batch] = &compilers::batches(policies.map(|instruction| &**instruction))[..] else { panic!("one target") };
    let ptx = Compiler::ClangCuda.compile(&scratch("generic-order"), &batch.name, &source(batch), &batch.level, true);
    assert_none(&operands::failures(&ptx, batch));
}

/// `.add` changes the type of an operand of `vset4`, and `.im2col` adds one to a copy. Neither may be left out for that.
#[test]
fn only_types_and_sizes_follow_from_operands() {
    let comparisons =
        ["vset4_u32_u32_gt", "vset4_u32_u32_gt_add"].map(|name| &**WHOLE_DATABASE.instruction(name).unwrap());
    let [batch] = &compilers::batches(comparisons.into_iter())[..] else { panic!("one target") };
    let (folder, compiler) = (scratch("generic-follow"), Compiler::ClangCuda);
    assert_none(&operands::failures(&compiler.compile(&folder, "compare", &source(batch), &batch.level, true), batch));

    let name = "cp_async_bulk_prefetch_tensor_3d_l2_global_im2col";
    let [batch] = &compilers::batches([&**WHOLE_DATABASE.instruction(name).unwrap()].into_iter())[..] else { panic!() };
    let path = compiler.save(&folder, "copy", &source(batch).replace(", mod::im2col", ""));
    let errors = refusal(compiler.command(&batch.level, true).arg(path).args(["-o", "-"]));
    assert!(errors.contains("nvptx::error::"), "{errors}");
}
