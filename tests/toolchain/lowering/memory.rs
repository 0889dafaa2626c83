//! The tables of instructions, memory behaviour and cached loads against LLVM's back end.

use std::fmt::Write;
use std::sync::Arc;

use nvgen::model::{Intrinsic, Source, Status, Use};
use pretty_assertions::assert_eq;

use super::{driver, file};
use crate::tools::{DATABASE, llvm, run};

fn uses() -> impl Iterator<Item = (&'static Arc<Intrinsic>, &'static Arc<Use>)> {
    let working = DATABASE.intrinsics().filter(|intrinsic| intrinsic.status == Status::Working);
    working.flat_map(|intrinsic| intrinsic.uses.iter().map(move |usage| (intrinsic, usage)))
}

/// A function for each use of an intrinsic, which passes its parameters on.
fn module() -> String {
    let mut text = String::new();
    for (index, (_, usage)) in uses().enumerate() {
        let arguments = &usage.form.call.arguments;
        let passed = arguments.iter().filter(|argument| matches!(argument.source, Source::Operand(..)));
        let parameters: Vec<_> = passed.map(ToString::to_string).collect();
        let arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
        let call = format!("call {} @{}({})", usage.form.call.result(), usage.form.operation, arguments.join(", "));
        writeln!(text, "define void @f{index}({}) {{\n  {call}\n  ret void\n}}", parameters.join(", ")).unwrap();
    }
    text
}

/// Whether reads, writes, volatile, type, pointer argument and alignment are the same.
fn agree(ours: &str, theirs: &str) -> bool {
    let theirs = theirs.replace("v1i32", "i32");
    // Where the back end states no alignment, it takes that of the type.
    theirs.strip_suffix(" -").map_or(ours == theirs, |rest| ours.rsplit_once(' ').unwrap().0 == rest)
}

#[test]
fn each_call_selects_its_instruction_and_has_the_back_ends_memory_behaviour() {
    let answers = run(&mut driver("memory", &file("uses.ll", &module())));
    assert_eq!(answers.lines().count(), uses().count());
    let (mut agreeing, mut deviating, mut complaints) = (0, 0, Vec::new());
    for ((intrinsic, usage), line) in uses().zip(answers.lines()) {
        let fields: Vec<_> = line.split('\t').collect();
        // LLVM's integers have no sign, so one call can stand for two instructions.
        let first = intrinsic.uses.iter().find(|other| other.form.to_string() == usage.form.to_string()).unwrap();
        assert_eq!(fields[0], &*first.instruction.opcode, "{}", usage.form);
        match (fields.get(2).map(|theirs| agree(fields[1], theirs)), &usage.form.memory) {
            (None, None) => {}
            (Some(true), None) => agreeing += 1,
            (Some(false), Some(_)) => deviating += 1,
            (_, deviation) => complaints.push(format!("{}: {line}; deviation {deviation:?}", usage.form.operation)),
        }
    }
    println!("{} calls; the back end agrees on {agreeing}, and deviates on {deviating}", uses().count());
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    assert!(agreeing > 900);
}

/// The opcode's lanes times its element width.
fn width(opcode: &str) -> u32 {
    let number = |letters: &str| {
        opcode.split('.').find_map(|part| part.strip_prefix(|letter| letters.contains(letter))?.parse().ok())
    };
    number("v").unwrap_or(1) * number("bu").unwrap()
}

#[test]
fn cached_loads_are_split_as_llc_splits_them() {
    let mut cases = Vec::new();
    for bits in [8, 16, 32, 64, 128] {
        for lanes in [1, 2, 4, 8, 16] {
            cases.extend([1, 2, 4, 8, 16, 32].map(|alignment| (bits, lanes, alignment)));
        }
    }
    let (mut questions, mut ir) = (String::new(), String::new());
    for (index, (bits, lanes, alignment)) in cases.iter().enumerate() {
        let ty = if *lanes == 1 { format!("i{bits}") } else { format!("<{lanes} x i{bits}>") };
        writeln!(questions, "{bits} {lanes} {alignment}").unwrap();
        let load = format!("load {ty}, ptr addrspace(1) %p, align {alignment}, !invariant.load !{{}}");
        writeln!(ir, "define {ty} @f{index}(ptr addrspace(1) %p) {{\n  %v = {load}\n  ret {ty} %v\n}}").unwrap();
    }
    let answers = run(&mut driver("split", &file("splits", &questions)));
    let ptx = run(llvm("llc").args(["-mtriple=nvptx64", "-mcpu=sm_80", "-o", "-"]).arg(file("loads.ll", &ir)));
    let functions: Vec<_> = ptx.split("Begin function").skip(1).collect();
    assert_eq!((answers.lines().count(), functions.len()), (cases.len(), cases.len()));
    for ((&(bits, lanes, alignment), answer), function) in cases.iter().zip(answers.lines()).zip(functions) {
        let [count, opcode, register] = answer.split(' ').collect::<Vec<_>>()[..] else { panic!("{answer}") };
        let loads: Vec<_> =
            function.split_whitespace().filter(|word| word.starts_with("ld.global.nc")).map(width).collect();
        assert_eq!(vec![width(opcode); count.parse().unwrap()], loads, "<{lanes} x i{bits}>, align {alignment}");
        if (bits, lanes) == (8, 1) {
            assert_eq!(register, "16", "PTX has no 8-bit register to load into");
        }
    }
}
