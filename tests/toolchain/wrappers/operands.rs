//! Every wrapper gives its opcode, with each argument and result in its own operand. `nvgen verify` holds the LLVM
//! forms to the same statements, so all three agree.

use std::fs;
use std::path::Path;

use itertools::Itertools as _;
use nvgen::model::{Instruction, Operand, Role};
use nvgen::trace::{Binding, CompiledFunction, Content, Place};

use super::compilers::{self, Batch, Compiler};
use super::kernel::{self, Addresses, Kernel};
use super::{assert_none, one_of_each_signature, sampled, wrapped};
use crate::tools::scratch;

#[test]
fn under_clang() {
    check_each(sampled(wrapped(), 3), Compiler::ClangC, true);
}

#[test]
fn under_rustc() {
    check_each(sampled(wrapped(), 3), Compiler::Rustc, true);
}

/// nvcc reads the code that Clang does, so one wrapper of each signature will do.
/// It writes its own PTX version, in which ptxas would refuse the removed instructions.
#[test]
fn under_nvcc() {
    check_each(sampled(one_of_each_signature(), 1), Compiler::Nvcc, false);
}

/// A compiler would give the equal elements of an argument one register.
#[test]
fn distinct_operands_repeat_no_register() {
    let (folder, level) = (scratch("wrappers-distinct"), compilers::level("sm_107a", "9.5"));
    let in_c = "KERNEL void kernel(uint32_t *word, nvptx_b32x2 *dense) {
        nvptx_b32x2 twice = {{*word, *word}};
        *word = ptx_spcompress_b8_b2_sp_2_4_x1(twice, 0).values;
        *dense = ptx_spdecompress_b8_b2_sp_2_4_x2(*word, *word);
    }";
    let in_rust = r#"#[unsafe(no_mangle)] pub unsafe extern "ptx-kernel" fn kernel(word: *mut u32, dense: *mut [u32; 2]) {
        *word = sparse::spcompress_b8_b2_sp_2_4_x1([*word; 2], 0).1;
        *dense = sparse::spdecompress_b8_b2_sp_2_4_x2(*word, *word);
    }"#;
    for compiler in [Compiler::ClangC, Compiler::Rustc] {
        let source = compiler.language().prelude_for(["sparse"]) + compiler.language().pick(in_c, in_rust);
        let ptx = compiler.compile(&folder, "distinct", &source, &level, true);
        compilers::assemble(&ptx, &level, true);
        let text = fs::read_to_string(ptx).unwrap();
        for mnemonic in ["spcompress.", "spdecompress."] {
            let statement = text.split_once(mnemonic).unwrap().1.split_once(';').unwrap().0;
            let mut registers = statement.split([' ', ',', '{', '}']).filter(|word| !word.is_empty());
            assert!(registers.all_unique(), "{mnemonic}{statement}");
        }
    }
}

fn check_each(instructions: impl Iterator<Item = &'static Instruction>, compiler: Compiler, assemble: bool) {
    let folder = scratch(&format!("wrappers-operands-{compiler:?}"));
    let all_failures = crate::parallel::map(&compilers::batches(instructions), |batch| {
        let ptx = compiler.compile_batch(&folder, batch, true, |instruction| {
            Kernel { language: compiler.language(), instruction, addresses: Addresses::Loaded }.plain()
        });
        // Allocating hundreds of registers a kernel takes ptxas minutes. `nvgen verify` assembles those statements.
        // rustc has the same statements as Clang, so ptxas only reads its PTX.
        if assemble && (batch.is_wide || compiler == Compiler::Rustc) {
            compilers::check_syntax(&ptx, &batch.level);
        } else if assemble {
            compilers::assemble(&ptx, &batch.level, false);
        }
        failures(&ptx, batch)
    });
    assert_none(&all_failures.concat());
}

/// What is wrong with the kernel `call_<name>` of each instruction.
pub fn failures(ptx: &Path, batch: &Batch) -> Vec<String> {
    let functions = compilers::functions(ptx);
    let failure = |instruction: &&Instruction| {
        let problem = check(&functions[&format!("call_{}", instruction.name)], instruction).err()?;
        Some(format!("{}: {problem}", instruction.name))
    };
    batch.instructions.iter().filter_map(failure).collect()
}

fn check(function: &CompiledFunction, instruction: &Instruction) -> Result<(), String> {
    let signature = &instruction.signature;
    let position = match compilers::calls(function, instruction)[..] {
        [position] => position,
        // The compiler may put a result with one possible value in the instruction's place.
        [] if !signature.outputs.is_empty() && signature.outputs.iter().all(|output| is_known(output)) => return Ok(()),
        _ => return Err("not there exactly once".into()),
    };
    // An immediate may be a part of a word, as in the selector `.b2`.
    let syntax = signature.immediates().fold(signature.syntax.to_string(), |syntax, immediate| {
        syntax.replace(&format!("<{}>", immediate.name), &kernel::constant(instruction, immediate).to_string())
    });
    let bindings = function.bind(position, signature, &syntax)?;
    for Binding { operand, element, from, to } in &bindings {
        let place = |parameter| Place::Memory(parameter, (element * operand.ty.bits.div_ceil(8) as usize) as i64);
        let input = kernel::run_time(instruction).position(|input| input.name == operand.name);
        let output = signature.outputs.iter().position(|output| output.name == operand.name);
        let source = match operand.role {
            Role::Immediate => Some(Content::Constant(kernel::constant(instruction, operand))),
            _ => input.map(|input| Content::Read(place(input))),
        };
        if source.is_some_and(|source| source != *from) {
            return Err(format!("`{}`, element {element}, is {from}", operand.name));
        }
        let updated = input.filter(|_| operand.role == Role::Updated);
        let destination = output.map(|output| kernel::run_time(instruction).count() + output).or(updated).map(place);
        // Of several statements, only the last to write a result sends it on.
        let arrives =
            |other: &Binding| other.operand == *operand && other.element == *element && other.to == destination;
        if destination.is_some() && !bindings.iter().any(arrives) && !is_known(operand) {
            return Err(format!("`{}`, element {element}, goes to {to:?}", operand.name));
        }
    }
    Ok(())
}

fn is_known(result: &Operand) -> bool {
    result.allowed.as_ref().is_some_and(|allowed| allowed.bounds().0 == allowed.bounds().1)
}
