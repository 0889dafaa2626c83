//! Each CUDA function that a `[[cuda]]` table names must compile to the opcode of its instruction.

use std::fs;

use itertools::Itertools as _;
use nvgen::model::{Instruction, Operand};
use nvgen::ptx::{self, Item};

use crate::tools::{DATABASE, cuda, run, scratch};

/// The type of an operand in CUDA.
fn cuda_type(operand: &Operand) -> String {
    let (scalar, vector) = match &*operand.ty.name {
        "s8" | "s8_reg" => ("signed char", "char"),
        "u8" | "u8_reg" => ("unsigned char", "uchar"),
        "s16" => ("short", "short"),
        "u16" | "b16" => ("unsigned short", "ushort"),
        "s32" | "pred" => ("int", "int"),
        "u32" | "b32" => ("unsigned", "uint"),
        "s64" => ("long long", "longlong"),
        "u64" | "b64" => ("unsigned long long", "ulonglong"),
        "f16" => ("__half", ""),
        "f16x2" => ("__half2", ""),
        "bf16" => ("__nv_bfloat16", ""),
        "bf16x2" => ("__nv_bfloat162", ""),
        _ => (&*operand.ty.c, &*operand.ty.c),
    };
    let value = if operand.length > 1 { format!("{vector}{}", operand.length) } else { scalar.into() };
    if operand.pointer().is_some() { value + " *" } else { value }
}

/// A function that makes the call. A result after the first is a variable, whose address the call may take.
fn caller(index: usize, call: &str, instruction: &Instruction) -> String {
    let signature = &instruction.signature;
    let operands = signature.inputs.iter().chain(signature.outputs.iter().skip(1));
    let parameters = operands.map(|operand| format!("{} {}", cuda_type(operand), operand.name)).join(", ");
    format!("extern \"C\" __device__ auto call_{index}({parameters}) {{ return {call}; }}\n")
}

/// Whether a statement only passes on or prepares values, as the code around any call does.
fn is_plumbing(opcode: &str) -> bool {
    ["ld.param", "st.param", "ld.u32", "st.u32", "mov.", "ret", "setp.ne.", "selp.", "cvt.u", "cvt.s"]
        .iter()
        .any(|start| opcode.starts_with(start))
}

#[test]
fn each_cuda_function_compiles_to_its_instruction() {
    let calls = DATABASE.cuda_calls().map(|call| {
        let found = DATABASE.find(&call.instruction).unwrap_or_else(|error| panic!("{}: {error}", call.text));
        (call, found.instructions.into_iter().exactly_one().unwrap())
    });
    let calls = calls.collect_vec();
    assert!(calls.len() > 500);
    let callers = calls.iter().enumerate().map(|(index, (call, instruction))| caller(index, &call.text, instruction));
    let folder = scratch("cuda_names");
    fs::write(
        folder.join("calls.cu"),
        format!("#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n{}", callers.format("")),
    )
    .unwrap();
    run(cuda("nvcc").args(["-std=c++17", "-arch=sm_90", "-rdc=true", "-ptx", "calls.cu"]).current_dir(&folder));

    let text = fs::read_to_string(folder.join("calls.ptx")).unwrap();
    let (mut opcodes, mut current) = (vec![Vec::new(); calls.len()], None);
    for item in ptx::parse(&text).items {
        match item {
            Item::Function(header) => {
                current = header.name.text.strip_prefix("call_").map(|index| index.parse::<usize>().unwrap())
            }
            Item::Statement(statement) => {
                current.into_iter().for_each(|index| opcodes[index].push(statement.opcode.to_string()))
            }
            _ => {}
        }
    }
    let mut wrong = Vec::new();
    for ((call, instruction), opcodes) in calls.iter().zip(opcodes) {
        let is_it = |opcode: &String| opcode.split('.').sorted().eq(instruction.opcode.split('.').sorted());
        let others = opcodes.iter().filter(|opcode| !is_it(opcode) && !is_plumbing(opcode)).count();
        // One more may prepare an argument, as `__byte_perm` masks its selector.
        if opcodes.iter().filter(|opcode| is_it(opcode)).count() != 1 || others > 1 {
            wrong.push(format!("{} is not {}, but {}", call.text, instruction.opcode, opcodes.join(" ")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
