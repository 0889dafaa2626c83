//! The tables of instructions, memory behaviour and cached loads against LLVM's back end.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use itertools::{Itertools as _, iproduct};
use nvgen::model::{Intrinsic, Source, Status, Use};
use nvgen::trace;
use pretty_assertions::assert_eq;

use super::{driver, file};
use crate::tools::{DATABASE, attempt, checkout, llvm, run};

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
    let (mut agreeing, mut causes, mut complaints) = (0, BTreeSet::new(), Vec::new());
    for ((intrinsic, usage), line) in uses().zip(answers.lines()) {
        let fields: Vec<_> = line.split('\t').collect();
        // LLVM's integers have no sign, so one call can stand for two instructions.
        let first = intrinsic.uses.iter().find(|other| other.form.to_string() == usage.form.to_string()).unwrap();
        assert_eq!(fields[0], &*first.instruction.opcode, "{}", usage.form);
        match (fields.get(2).map(|theirs| agree(fields[1], theirs)), &usage.form.memory) {
            (None, None) => {}
            (Some(true), None) => agreeing += 1,
            (Some(false), Some(_)) => _ = causes.insert(usage.instruction.opcode.split('.').next().unwrap()),
            (_, deviation) => complaints.push(format!("{}: {line}; deviation {deviation:?}", usage.form.operation)),
        }
    }
    println!("{} calls; the back end agrees on {agreeing}, and deviates for {causes:?}", uses().count());
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    assert!(agreeing > 900);
    let page = std::fs::read_to_string(checkout("docs/compilers.md")).unwrap();
    let (_, table) = page.split_once("`getTgtMemIntrinsic` reports").unwrap();
    causes.retain(|mnemonic| !table.split("\n\n").next().unwrap().contains(&format!("`{mnemonic}")));
    assert!(causes.is_empty(), "docs/compilers.md does not explain {causes:?}");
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
        writeln!(questions, "ldg {bits} {lanes} {alignment}").unwrap();
        let load = format!("load {ty}, ptr addrspace(1) %p, align {alignment}, !invariant.load !{{}}");
        writeln!(ir, "define {ty} @f{index}(ptr addrspace(1) %p) {{\n  %v = {load}\n  ret {ty} %v\n}}").unwrap();
    }
    let answers = run(&mut driver("split", &file("splits", &questions)));
    let ptx = run(llvm("llc").args(["-mtriple=nvptx64", "-mcpu=sm_80", "-o", "-"]).arg(file("loads.ll", &ir)));
    let functions = trace::functions(&ptx).unwrap();
    assert_eq!((answers.lines().count(), functions.len()), (cases.len(), cases.len()));
    for ((&(bits, lanes, alignment), answer), function) in cases.iter().zip(answers.lines()).zip(functions) {
        let [count, opcode, register] = answer.split(' ').collect::<Vec<_>>()[..] else { panic!("{answer}") };
        let loads: Vec<_> = function.opcodes().filter(|opcode| opcode.starts_with("ld.global.nc")).map(width).collect();
        assert_eq!(vec![width(opcode); count.parse().unwrap()], loads, "<{lanes} x i{bits}>, align {alignment}");
        if (bits, lanes) == (8, 1) {
            assert_eq!(register, "16", "PTX has no 8-bit register to load into");
        }
    }
}

/// The widths of the `ldu` instructions that llc gives for the intrinsic, unless it gives up.
fn uniform_loads(bits: u32, lanes: u32, alignment: u32) -> Option<Vec<u32>> {
    let ty = if lanes == 1 { format!("i{bits}") } else { format!("<{lanes} x i{bits}>") };
    let call = format!("call {ty} @llvm.nvvm.ldu.global.i(ptr addrspace(1) %p, i32 {alignment})");
    let ir = file("uniform.ll", &format!("define {ty} @f(ptr addrspace(1) %p) {{\n  %v = {call}\n  ret {ty} %v\n}}"));
    let (succeeded, ptx, messages) = attempt(llvm("llc").args(["-mtriple=nvptx64", "-mcpu=sm_80", "-o", "-"]).arg(ir));
    assert!(succeeded || messages.contains("LLVM ERROR"), "{messages}");
    succeeded.then(|| {
        trace::functions(&ptx).unwrap()[0].opcodes().filter(|opcode| opcode.starts_with("ldu.")).map(width).collect()
    })
}

/// llc never splits an `ldu`. It gives one instruction whatever the alignment is, or none.
#[test]
fn uniform_loads_are_llcs_where_it_has_one_and_are_split_into_those_elsewhere() {
    let types = iproduct!([8, 16, 32, 64, 128], [1, 2, 4, 8, 16]).collect_vec();
    let split = |name: &str, alignment: u32| {
        let questions = types.iter().map(|(bits, lanes)| format!("ldu {bits} {lanes} {alignment}")).join("\n");
        let answers = run(&mut driver("split", &file(name, &questions)));
        let parts = answers.lines().map(|answer| answer.split(' ').next_tuple().unwrap());
        parts.map(|(count, opcode)| vec![width(opcode); count.parse().unwrap()]).collect_vec()
    };
    let theirs = types.iter().map(|&(bits, lanes)| uniform_loads(bits, lanes, 16)).collect_vec();
    let known: BTreeSet<_> = theirs.iter().flatten().flatten().collect();
    for ((&(bits, lanes), ours), theirs) in types.iter().zip_eq(split("aligned", 16)).zip(&theirs) {
        let is_whole = ours.iter().sum::<u32>() == bits * lanes && known.contains(&ours[0]);
        assert!(is_whole && theirs.iter().all(|theirs| *theirs == ours), "<{lanes} x i{bits}>: {ours:?}, {theirs:?}");
    }
    println!("llc has one load for {} of {} types", theirs.iter().flatten().count(), types.len());
    assert_eq!(known.len(), 5);

    for (&(bits, lanes), ours) in types.iter().zip_eq(split("unaligned", 1)) {
        assert_eq!(ours, vec![8; (bits * lanes / 8) as usize]);
    }
    assert_eq!(uniform_loads(32, 4, 1), Some(vec![128]), "llc has learnt to split an unaligned ldu");
}
