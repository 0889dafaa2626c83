//! Finds effects that an instruction's own text shows to be missing. Compilers would merge, move or drop its calls.

use crate::error::{Diagnostic, Result};
use crate::model::{Effect, Signature, Words};

pub fn check_signature(signature: &Signature, words: &Words) -> Result<(), Diagnostic> {
    let Signature { outputs, inputs, prefix, syntax, effects, .. } = signature;
    let text = [&**prefix, syntax].concat();
    let has_results = signature.results().next().is_some();
    let accesses = effects.accesses_memory();
    let in_brackets = text.split('[').skip(1).filter_map(|rest| rest.strip_prefix('<')?.split('>').next());
    let addresses: Vec<_> = in_brackets.collect();
    let is_address = |name: &str| addresses.contains(&name);
    let address = inputs.iter().find(|input| is_address(&input.name));
    let target =
        inputs.iter().find(|input| is_address(&input.name) && input.pointer().is_some_and(|pointer| pointer.mutable));
    let changing =
        text.split('%').skip(1).find(|register| words.changing.iter().any(|start| register.starts_with(&**start)));

    let (problem, help) = if let Some(address) = address.filter(|_| !accesses && (has_results || effects.is_pure())) {
        (
            format!("this accesses `{}`, but neither reads nor writes", address.name),
            "list `read`, `write` or both in `effects`",
        )
    } else if let Some(target) = target.filter(|_| !has_results && !effects.has(Effect::Write)) {
        (
            format!("this gives no result and does not write through `{}`", target.name),
            "list `write` in `effects`, or make the pointer `*const`",
        )
    } else if !has_results && effects.is_pure() {
        (
            "this instruction has neither an output nor an effect, so compilers would drop it".into(),
            "list what it does in `effects`",
        )
    } else if changing.is_some() && effects.is_pure() {
        ("this reads a register that changes, so it is not pure".into(), "list `volatile` in `effects`")
    } else if let Some(output) =
        outputs.first().filter(|_| prefix.trim_end().rsplit(' ').next().is_some_and(|last| last.starts_with('@')))
    {
        (
            format!("`{}` has no value where the guard is false", output.name),
            "make it a `&mut` input, or use the key `guard`",
        )
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(problem).help(help))
}

pub fn check_opcode(opcode: &str, signature: &Signature, words: &Words) -> Result<(), Diagnostic> {
    let is_collective = |modifier: &&str| words.collective.iter().any(|word| **word == **modifier);
    match signature.effects.collective().is_none().then(|| opcode.split('.').find(is_collective)).flatten() {
        Some(modifier) => Err(Diagnostic::new(format!("`.{modifier}` makes threads execute this together"))
            .help("list `warp`, `warpgroup`, `block` or `cluster` in `effects`")),
        None => Ok(()),
    }
}
