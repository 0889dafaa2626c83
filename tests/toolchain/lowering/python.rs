//! The Python example emits IR from the JSON alone.

use std::fs;
use std::process::Command;

use itertools::Itertools as _;
use nvgen::model::{Level, Lowerings};
use nvgen::trace;

use super::file;
use crate::tools::{DATABASE, checkout, cuda, llvm, nvgen, refusal, run};

#[test]
fn llc_and_ptxas_accept_what_it_prints() {
    let json = file("list.json", &run(nvgen().args(["list", "--json"])));
    let emit = |names: &[&str]| {
        let mut command = Command::new("python3");
        command.arg(checkout("examples/python/emit.py")).args(["sm_90a", "83"]).args(names);
        command.stdin(fs::File::open(&json).unwrap());
        command
    };
    let catalog = &DATABASE.catalog;
    let level = Level::new(catalog.architecture("sm_90a").unwrap(), catalog.version("8.3").unwrap());
    let usable = DATABASE.instructions().filter(|entry| entry.targets.contains(&level) && entry.directives.is_none());

    // One for each mnemonic with each set of casts.
    let mut lowerings = Lowerings::default();
    let sample = usable.unique_by(|&instruction| {
        let form = lowerings.forms(instruction).find_map(|(_, recipe)| recipe);
        let recipe = form.unwrap_or_else(|| lowerings.signature(instruction).recipe.clone());
        let moves = recipe.inputs.iter().chain(&recipe.outputs).map(|step| (step.cast, step.count.min(2)));
        (instruction.opcode.split('.').next(), recipe.action, moves.sorted().dedup().collect_vec())
    });
    let sample = sample.collect_vec();
    println!("{} instructions", sample.len());
    let ir = run(&mut emit(&sample.iter().map(|instruction| &*instruction.name).collect_vec()));
    assert!(ir.contains("@llvm.nvvm.") && ir.contains("asm sideeffect \"{ .reg .pred"));
    let ptx = run(llvm("llc").args(["-mcpu=sm_90a", "-mattr=+ptx83", "-o", "-"]).arg(file("python.ll", &ir)));
    let path = file("python.ptx", &ptx);
    run(cuda("ptxas").args(["-O0", "-arch=sm_90a"]).arg(&path).arg("-o").arg(path.with_extension("cubin")));
    for (instruction, kernel) in sample.iter().zip_eq(trace::functions(&ptx).unwrap()) {
        let printed = instruction.forms.iter().map(|form| form.printed(instruction).0);
        assert!(
            printed.chain([&*instruction.opcode]).any(|opcode| kernel.find(opcode).next().is_some()),
            "{}",
            kernel.lacks(&instruction.opcode)
        );
    }

    let late = DATABASE.instructions().find(|instruction| !instruction.targets.contains(&level)).unwrap();
    assert_eq!(refusal(&mut emit(&[&late.name])), format!("sm_90a with PTX 83 has no instruction {}\n", late.name));
}
