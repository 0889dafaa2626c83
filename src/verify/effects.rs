//! Compares the effects of a user's instructions with those of the built-in ones like them.

use std::sync::Arc;

use itertools::Itertools as _;

use super::report::{Finding, Outcome};
use crate::model::{Effect, Effects, Instruction};
use crate::{Database, Generator, Result, names};

pub fn findings(database: &Database) -> Result<Vec<Finding>> {
    let own = database.instructions().filter(|instruction| !instruction.location.file.is_built_in).collect_vec();
    if own.is_empty() {
        return Ok(Vec::new());
    }
    // The user's tables may have replaced the built-in ones in `database`.
    let built_in = Generator::new().load()?;
    let mut findings = Vec::new();
    for instruction in own {
        let like = most_like(&built_in, instruction)?;
        let all_have =
            |effect: &Effect| !like.is_empty() && like.iter().all(|other| other.signature.effects.has(*effect));
        let needed = like.iter().flat_map(|other| other.signature.effects.iter()).unique().filter(all_have);
        let missing = needed
            .filter(|&effect| !covers(instruction.signature.effects, effect))
            .map(|effect| format!("`{effect}`"))
            .join(", ");
        if !missing.is_empty() {
            let message = format!("its `effects` lack {missing}, which the built-in `{}` has", like[0].opcode);
            findings.push(Finding::of_instruction(instruction, Outcome::Failed(message)));
        }
    }
    Ok(findings)
}

/// The built-in instructions with the same opcode, or else with the same mnemonic.
fn most_like(built_in: &Database, instruction: &Instruction) -> Result<Vec<Arc<Instruction>>> {
    let same: Vec<_> = built_in
        .isa()
        .spelt(&instruction.opcode)
        .iter()
        .map(|variant| built_in.instruction_of(variant))
        .try_collect()?;
    let mnemonic = names::mnemonic(&instruction.opcode);
    let related =
        || built_in.instructions().filter(|other| names::mnemonic(&other.opcode) == mnemonic).cloned().collect();
    Ok(if same.is_empty() { related() } else { same })
}

/// Whether compilers keep a call with `effects` from all that `effect` forbids.
fn covers(effects: Effects, effect: Effect) -> bool {
    match effect {
        Effect::Invariant | Effect::Diverges => true,
        Effect::Volatile => !effects.is_pure(),
        Effect::Read => effects.has(effect) || effects.clobbers_memory(),
        Effect::Write | Effect::Orders => effects.changes_memory(),
        Effect::Warp | Effect::Warpgroup | Effect::Block | Effect::Cluster => effects.collective().is_some(),
    }
}
