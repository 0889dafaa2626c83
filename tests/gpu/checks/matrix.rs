//! `ldmatrix`, `stmatrix` and `movmatrix` move each element to where the tables' layouts say.

use std::collections::HashMap;

use fastrand::Rng;
use itertools::iproduct;
use nvgen::model::Fragment;

use super::{Proof, Verdict};
use crate::call::{BLOCK, BLOCK_MEMORY, Call, Place, expect_bytes};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{Bits, random_bytes};

const WARP: usize = 32;
/// The bytes of an element.
const HALF: usize = 2;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    let mut call = Call::new(instruction, Grid::line(1, BLOCK as u32), Place::Shared, rng);
    call.memory = random_bytes(call.memory.len(), rng);
    call.set_if_present("fragment", |_, _| rng.u128(..));
    call.set_if_present("row", |thread, _| (thread * 7 % BLOCK * (BLOCK_MEMORY / BLOCK)) as Bits);
    let outcome = library.agree(subject, &call)?;

    if let [input, transposed] = &instruction.fragments[..] {
        let is_same = elements(&call, input) == elements(&outcome, transposed);
        return if is_same { Ok(Some(Proof::Reference)) } else { Err("it does not transpose".into()) };
    }
    let (fragment, mut memory) = (&instruction.fragments[0], call.memory.clone());
    for ((warp, [matrix, row, column]), element) in elements(&outcome, fragment) {
        let giver = warp * WARP + (matrix * fragment.size()[1] + row) as usize;
        memory[call.target(call.column("row"), giver) + column as usize * HALF..][..HALF].copy_from_slice(element);
    }
    // Writing back what a load has read changes nothing.
    expect_bytes(&outcome.memory, &memory)?;
    Ok(Some(Proof::Reference))
}

/// The bytes of each element, by its warp and place.
fn elements<'a>(call: &'a Call, fragment: &Fragment) -> HashMap<(usize, [u32; 3]), &'a [u8]> {
    let column = call.column(&fragment.operand);
    let element = |(thread, element): (usize, u32)| {
        let bytes = &call.bytes(column, thread)[element as usize * HALF..][..HALF];
        ((thread / WARP, fragment.place((thread % WARP) as u32, element)), bytes)
    };
    iproduct!(0..BLOCK, 0..fragment.elements).map(element).collect()
}
