//! Queries for the page, each with the answer of `nvgen show`.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools as _;
use nvgen::isa::Fault;
use nvgen::model::{Instruction, Operand};
use nvgen::ptx;
use serde_json::{Value, json};

use crate::sampling::sample_each;
use crate::tools::{DATABASE, checkout, cuda, generated, llvm, run, toolkit_for_clang};

pub fn of_show(folder: &Path) -> Value {
    let mnemonic = |instruction: &Instruction| instruction.opcode.split('.').next().unwrap().to_owned();
    let by_mnemonic = DATABASE.instructions().into_group_map_by(|instruction| mnemonic(instruction));
    let mut rng = Rng::with_seed(1);
    let mut queries = Vec::new();
    for instruction in sample_each(DATABASE.instructions(), 2, |one| (mnemonic(one), one.signature.syntax.clone())) {
        let alike = &by_mnemonic[&mnemonic(instruction)];
        let [mutated, other] =
            [(); 2].map(|()| mutated_opcode(&instruction.opcode, &alike[rng.usize(..alike.len())].opcode, &mut rng));
        let valid = statement(instruction, &instruction.opcode);
        queries.extend([mutated_operands(&valid, &mut rng), valid, statement(instruction, &other), mutated]);
        queries.push(instruction.opcode.to_string());
    }
    queries.extend(DATABASE.cuda_calls().flat_map(|call| [call.function.to_string(), call.instruction.to_string()]));
    queries
        .extend(sample_each(printed_by_compilers(folder), 10, |line| line.split_whitespace().next().map(String::from)));
    queries.iter().unique().filter(|query| !has_wrong_type(query)).map(|query| answer(query)).collect()
}

/// The page does not check the types of operands.
fn has_wrong_type(query: &str) -> bool {
    ptx::parse(query).statements().filter(|statement| !statement.operands.is_empty()).any(|statement| {
        let outcome = DATABASE.isa().resolve(statement, &DATABASE.selection, &|_| None);
        outcome.is_err_and(|refusal| matches!(refusal.fault, Fault::Type | Fault::Lax))
    })
}

fn answer(query: &str) -> Value {
    // An error of `find` for an opcode comes with suggestions, which take long.
    let module = ptx::parse(query);
    let opcode = module.statements().find(|one| !one.opcode.modifiers.is_empty() && !one.is_control_flow());
    let refusal = opcode.and_then(|statement| DATABASE.isa().with_opcode(&statement.opcode).err());
    let found =
        refusal.map_or_else(|| DATABASE.find(query).map_err(|error| error.to_string()), |refusal| Err(refusal.message));
    let instructions = match found {
        Ok(found) => found.instructions,
        Err(reason) => return json!({ "query": query, "kind": "invalid", "names": [], "reason": reason }),
    };
    let first = &instructions[0];
    let values = first.signature.inputs.iter().filter(|input| !input.is_literal()).map(|input| &input.name).join(", ");
    let architectures = DATABASE.catalog.architectures.iter().filter(|one| first.targets.first_on(one).is_some());
    json!({
        "query": query,
        "kind": if first.is_common { "common" } else { "rare" },
        "names": instructions.iter().map(|instruction| &instruction.name).collect_vec(),
        "first": {
            "name": first.name,
            "call": first.cpp_call(|immediate| immediate.name.to_string()).map(|call| format!("{call}({values})")),
            "architectures": architectures.map(|architecture| &architecture.name).collect_vec(),
        },
    })
}

/// An instruction's own statement with registers, named as compilers name them, and with another opcode.
fn statement(instruction: &Instruction, opcode: &str) -> String {
    let spell = |operand: &Operand| match operand.elements() {
        _ if operand.is_literal() => operand.sample().to_string(),
        _ if &*operand.ty.name == "pred" => "%p1".into(),
        length if length > 1 || (operand.braced && operand.pointer().is_none()) => {
            format!("{{{}}}", (1..=length).map(|index| format!("%r{index}")).join(", "))
        }
        _ => "%r1".into(),
    };
    let text = instruction.signature.fill(opcode, |operand| spell(operand));
    let module = ptx::parse(&text);
    let own = module.statements().filter(|statement| statement.opcode.to_string() == opcode).last();
    text[own.unwrap().span.clone()].to_owned()
}

/// Drops or moves a modifier, or adds one of another opcode, perhaps in place of its own.
fn mutated_opcode(opcode: &str, other: &str, rng: &mut Rng) -> String {
    let mut words = opcode.split('.').collect_vec();
    let foreign = rng.choice(other.split('.').skip(1).filter(|word| !words.contains(word)).collect_vec());
    let removed = (words.len() > 2 && rng.bool()).then(|| words.remove(rng.usize(1..words.len())));
    if let Some(added) = rng.choice([foreign, foreign, removed, None]).unwrap() {
        words.insert(rng.usize(1..=words.len()), added);
    }
    words.join(".")
}

fn mutated_operands(statement: &str, rng: &mut Rng) -> String {
    let slips = [
        (", %r1", ""),
        (";", ", %r1;"),
        ("[%r1]", "%r1"),
        ("%r1, ", "7, "),
        (", %r1", ", 999"),
        (", %r1", ", _"),
        (", %r2", ""),
    ];
    let (right, wrong) =
        rng.choice(slips.into_iter().filter(|(right, _)| statement.contains(right)).collect_vec()).unwrap();
    statement.replacen(right, wrong, 1)
}

/// The statements that nvcc and Clang print for an example.
fn printed_by_compilers(folder: &Path) -> Vec<String> {
    let mut nvcc = cuda("nvcc");
    nvcc.args(["-arch=sm_90a", "-ptx"]);
    let mut clang = llvm("clang");
    clang.args(toolkit_for_clang()).args(["--cuda-gpu-arch=sm_90a", "--cuda-device-only", "-nocudalib", "-O2", "-S"]);
    let printed = [nvcc, clang].map(|mut compiler| {
        compiler.args(["-std=c++17", "-o", "example.ptx", "-I"]).arg(generated("headers"));
        run(compiler.arg(checkout("examples/kernels/gemm_sm80.cu")).current_dir(folder));
        fs::read_to_string(folder.join("example.ptx")).unwrap()
    });
    let statements = printed.iter().flat_map(|text| {
        let module = ptx::parse(text);
        module.statements().map(|statement| text[statement.span.clone()].to_owned()).collect_vec()
    });
    statements.collect()
}
