//! The C, Rust and Python wrappers under every compiler.

mod availability;
mod carry;
mod collectives;
mod compilers;
mod cost;
mod cuts;
mod dependent_launch;
mod docs;
mod effects;
mod extras;
mod f32x2;
mod generic;
mod generic_types;
mod generic_use;
mod guards;
mod headers;
mod kernel;
mod ldg;
mod matrices;
mod older;
mod operands;
mod ordinary;
mod own_names;
mod python;
mod rust_crate;
mod rust_generics;
mod rust_shared;
mod twins;
mod waiting;
mod wgmma;

use itertools::Itertools as _;
use nvgen::model::Instruction;

use crate::sampling::sample_each;
use crate::tools::{DATABASE, table_of};

/// Every instruction that has wrappers.
fn wrapped() -> impl Iterator<Item = &'static Instruction> {
    DATABASE.instructions().map(|instruction| &**instruction).filter(|instruction| instruction.no_wrapper.is_none())
}

/// Wrappers with one signature differ only in their opcode, which no optimiser reads.
fn one_of_each_signature() -> impl Iterator<Item = &'static Instruction> {
    wrapped().unique_by(|instruction| &*instruction.signature)
}

/// Up to `count` of the instructions for each table and set of effects, or all of them in an exhaustive run.
#[track_caller]
fn sampled(
    instructions: impl Iterator<Item = &'static Instruction>,
    count: usize,
) -> impl Iterator<Item = &'static Instruction> {
    sample_each(instructions, count, |instruction| (table_of(instruction), instruction.signature.effects)).into_iter()
}

/// Fails with the first few of `failures`, if there are any.
#[track_caller]
fn assert_none(failures: &[String]) {
    let first = &failures[..failures.len().min(40)];
    assert!(failures.is_empty(), "{} failures, among them:\n{}", failures.len(), first.join("\n"));
}
