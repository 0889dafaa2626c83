//! Calls with edge cases and seeded inputs, on which all variants must agree.

use fastrand::Rng;

use super::is_guarded;
use crate::call::{BLOCK, BLOCK_MEMORY, Call, Place};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{Bits, random_bytes};

const WARP: usize = 32;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Result<(), String> {
    for &place in Place::all_for(&subject.instruction) {
        library.agree(subject, &valid_call(subject, 16, place, rng))?;
    }
    Ok(())
}

/// Where the guard is false, the memory and the results keep their values.
pub fn check_false_guard(library: &Library, subject: &Subject, rng: &mut Rng) -> Result<(), String> {
    if !is_guarded(subject) {
        return Ok(());
    }
    let mut call = valid_call(subject, 2, Place::all_for(&subject.instruction)[0], rng);
    call.set("guard", |_, _| 0);
    call.expect_same(&library.agree(subject, &call)?)
}

/// Any inputs, except where PTX leaves the result undefined.
pub fn valid_call(subject: &Subject, blocks: u32, place: Place, rng: &mut Rng) -> Call {
    let instruction = &subject.instruction;
    let mut call = Call::new(instruction, Grid::line(blocks, BLOCK as u32), place, rng);
    call.memory = random_bytes(call.memory.len(), rng);
    if let Some(pointer) = instruction.signature.inputs.iter().find(|input| input.pointer().is_some()) {
        let sharing = if instruction.opcode.starts_with("ldu") { WARP } else { 1 };
        call.set(&pointer.name, |thread, _| (thread / sharing * 7 % BLOCK * (BLOCK_MEMORY / BLOCK)) as Bits);
    }
    if call.has("members") {
        // Votes and matches say more where all lanes of a warp are alike, as in every fourth.
        let warp_bytes = WARP * call.record_bytes();
        for warp in call.records.chunks_mut(warp_bytes).step_by(4) {
            warp.copy_from_slice(&warp[..warp_bytes / WARP].repeat(WARP));
        }
        // Every third warp works as two halves, unless a lane could then ask for one of the other half.
        let splits = |thread| thread / WARP % 3 == 1 && !instruction.opcode.starts_with("shfl");
        call.set("members", |thread, _| if splits(thread) { 0xffff << (thread & 16) } else { 0xffff_ffff });
    }
    call.set_if_present("base", |_, _| rng.u128(..32));
    // Digits 4 and e, the two patterns of sparsity that every element type has.
    call.set_if_present("metadata", |_, _| 0x4444_4444 | ((rng.u128(..) & 0x1111_1111) * 0xa));
    call
}
