//! Compares the names that outputs derive from several entries, such as generic Rust functions. An edit to one entry
//! can take such a name away from another.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::{FxHashMap, FxHashSet};

use super::breaking::narrows;
use super::change::{Aspect, Change, Difference, Entry};
use super::compare::Comparable as _;
use crate::model::{Database, GenericFunction, Instance, Instruction, Rule, Status, Targets, Text, Typing};
use crate::parallel;

/// One way to call a generic Rust function.
struct GenericCall {
    /// All that a caller or a trait bound depends on: `warp::shfl_sync_bfly::<u32>(#0, #0, u32, u32, u32)`.
    text: String,
    is_safe: bool,
    instruction: Arc<Instruction>,
}

/// The generic calls of the old side that the new side refuses.
pub fn lost_generic_calls(pair: &[Database; 2]) -> Vec<Change> {
    let calls: Vec<_> = parallel::map(pair, generic_calls);
    let (old, new) = (&calls[0], &calls[1]);
    let by_text: FxHashMap<_, _> = new.iter().map(|call| (&call.text, call)).collect();
    let by_instruction: FxHashMap<_, _> = new.iter().rev().map(|call| (&call.instruction.name, call)).collect();
    let compare = |old: &GenericCall| {
        let new = match by_text.get(&old.text) {
            Some(new) if old.is_safe && !new.is_safe => format!("unsafe {}", new.text),
            Some(new) if narrows(&old.instruction.targets, &new.instruction.targets) => {
                new.instruction.name.to_string()
            }
            Some(_) => return None,
            None => by_instruction.get(&old.instruction.name).map_or("no generic call".into(), |new| new.text.clone()),
        };
        Some(broken(old.instruction.entry(), Aspect::Signature, old.text.clone(), new))
    };
    old.iter().filter_map(compare).collect()
}

fn generic_calls(database: &Database) -> Vec<GenericCall> {
    let mut calls = Vec::new();
    for function in database.families.iter().flat_map(|family| database.generics(family)) {
        let is_safe = function.is_safe();
        for instance in function.callable().filter(|instance| database.selection.admits(&instance.instruction.targets))
        {
            let own = &instance.arguments[0].rust;
            let stand_ins = function.stand_ins.iter().filter(|(_, bits)| bits == own).map(|(name, _)| name);
            calls.extend([own].into_iter().chain(stand_ins).map(|first_argument| GenericCall {
                text: call_text(&function, instance, first_argument),
                is_safe,
                instruction: instance.instruction.clone(),
            }));
        }
    }
    calls
}

fn call_text(function: &GenericFunction, instance: &Instance, first_argument: &Text) -> String {
    let types = [first_argument].into_iter().chain(instance.arguments[1..].iter().map(|argument| &argument.rust));
    let immediates = function.immediates.iter().map(|immediate| format!("const {}", immediate.ty.rust));
    let arguments = types.map(ToString::to_string).chain(immediates).join(", ");
    let operands = instance.operands().zip(&function.typings).map(|(operand, typing)| match typing {
        Typing::Fixed => operand.ty.rust.to_string(),
        Typing::Parameter(index) => format!("#{index}"),
        Typing::Associated => format!("{} = [{}; {}]", operand.name, operand.ty.rust, operand.elements()),
    });
    format!("{}::{}::<{arguments}>({})", instance.instruction.family, function.name, operands.format(", "))
}

/// The instructions that leave the `Opcode` enum of the lowering tables.
pub fn lost_opcodes(pair: &[Database; 2]) -> Vec<Change> {
    let [old, new] = pair.each_ref().map(|side| {
        let intrinsics = side.intrinsics().filter(|intrinsic| intrinsic.status == Status::Working);
        let called = intrinsics.flat_map(|intrinsic| &intrinsic.uses).map(|usage| &usage.instruction);
        let loads = side.builtins().filter(|builtin| builtin.rule == Rule::CachedLoad);
        let loaded = loads.flat_map(|builtin| &builtin.choices).map(|choice| &choice.instruction);
        BTreeMap::from_iter(called.chain(loaded).map(|instruction| (&instruction.name, instruction)))
    });
    let lost = old.into_iter().filter(|(name, _)| !new.contains_key(name));
    lost.map(|(_, lost)| broken(lost.entry(), Aspect::Lowering, "in `Opcode`".into(), "not in it".into())).collect()
}

/// The old entries whose `NVPTX_HAS_…` macro and Rust constant no new entry has.
pub fn lost_requirements(pairs: &[[Database; 2]]) -> Vec<Change> {
    let [old, new] = [0, 1].map(|side| pairs.iter().flat_map(move |pair| requirements(&pair[side])));
    let kept: FxHashSet<_> = new.map(|(targets, _)| &targets.key).collect();
    let lost = old.filter(|(targets, _)| !kept.contains(&targets.key));
    let change = |(targets, entry): (&Targets, Entry)| {
        broken(entry, Aspect::Targets, format!("NVPTX_HAS_{}", targets.key), "undefined".into())
    };
    lost.map(change).collect()
}

fn requirements(database: &Database) -> impl Iterator<Item = (&Targets, Entry)> {
    let instructions = database.instructions().map(|instruction| (&*instruction.targets, instruction.entry()));
    instructions.chain(database.builtins().map(|builtin| (&*builtin.targets, builtin.entry())))
}

fn broken(entry: Entry, aspect: Aspect, old: String, new: String) -> Change {
    Change { entry, difference: Difference { aspect, breaking: true, old, new } }
}
