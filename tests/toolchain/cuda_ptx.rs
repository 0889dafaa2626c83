//! Whatever NVIDIA's `cuda::ptx` wraps, we wrap too.

use std::collections::BTreeSet;
use std::fs;

use nvgen::ptx::{self, Statement};

use crate::tools::{DATABASE, cuda_path};

/// Why the default output has no wrapper for a statement, if it has none.
fn lack(statement: &Statement) -> Option<String> {
    match DATABASE.isa().resolve(statement, &DATABASE.selection, &|_| None) {
        Ok(resolved) => {
            let is_wrapped = |name: String| DATABASE.instruction(&name).is_some_and(|found| found.no_wrapper.is_none());
            let mut names = resolved.others.iter().chain([&resolved.variant]).map(|variant| variant.name());
            (!names.any(is_wrapped)).then(|| format!("`{}` is rare, or has no wrapper", resolved.variant.name()))
        }
        Err(refusal) => Some(refusal.message),
    }
}

/// The instructions of one header, with the PTX version that each asks for, like 860.
fn wrapped(header: &str) -> Vec<(u16, Statement<'static>)> {
    let mut statements = Vec::new();
    // Each wrapper follows a comment that starts with its syntax.
    for wrapper in header.split("/*\n// ").skip(1) {
        let mnemonic = wrapper.split(['.', ' ', ';']).next().unwrap();
        let (_, code) = wrapper.split_once("#if __cccl_ptx_isa >= ").unwrap();
        let version = code.split_whitespace().next().unwrap().parse().unwrap();
        let before = statements.len();
        for call in code.split("asm").skip(1) {
            let mut parts = call.split('"').enumerate();
            let text = parts.by_ref().take_while(|(index, part)| index % 2 == 1 || !part.contains([':', ';']));
            let text: String = text.filter(|(index, _)| index % 2 == 1).map(|(_, part)| part).collect();
            let text = text.replace("\\n", "\n").replace("\\t", " ").replace("%%", "%");
            let module = ptx::parse(text.leak());
            let found = module.statements().find(|statement| statement.opcode.mnemonic.text == mnemonic);
            statements.extend(found.map(|statement| (version, statement.clone())));
        }
        assert!(statements.len() > before, "no instruction found in {wrapper}");
    }
    statements
}

#[test]
fn every_opcode_and_operand_list_has_a_wrapper() {
    let newest = DATABASE.catalog.versions.last().unwrap().0 * 10;
    let (mut opcodes, mut missing) = (BTreeSet::new(), BTreeSet::new());
    for header in fs::read_dir(cuda_path("include/cccl/cuda/__ptx/instructions/generated")).unwrap() {
        for (version, statement) in wrapped(&fs::read_to_string(header.unwrap().path()).unwrap()) {
            if version <= newest {
                opcodes.insert(statement.opcode.to_string());
                missing.extend(lack(&statement).map(|why| format!("{} (PTX {version}): {why}", statement.opcode)));
            }
        }
    }
    println!("cuda::ptx has {} opcodes", opcodes.len());
    assert!(opcodes.len() > 1300, "only {} opcodes were found", opcodes.len());
    assert!(missing.is_empty(), "{} are missing:\n{}", missing.len(), Vec::from_iter(missing).join("\n"));
}
