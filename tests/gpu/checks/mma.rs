//! Each `mma`, dense or sparse, against a product on the CPU.

use fastrand::Rng;
use itertools::Itertools as _;

use super::product::{Product, fragment};
use super::{Proof, Verdict, agreement};
use crate::call::{BLOCK, Call, Place};
use crate::device::Grid;
use crate::library::{Library, Subject};

const WARP: usize = 32;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    // Whole numbers do not show how it rounds.
    agreement::check(library, subject, rng)?;

    let instruction = &subject.instruction;
    let products = (0..BLOCK / WARP).map(|warp| Product::random(instruction, warp % 2 == 1, rng)).collect_vec();
    let mut call = Call::new(instruction, Grid::line(1, BLOCK as u32), Place::Global, rng);
    for fragment in instruction.fragments.iter().filter(|fragment| &*fragment.operand != "d") {
        call.set(&fragment.operand, |thread, register| {
            let Product { a, b, c, metadata, .. } = &products[thread / WARP];
            let matrices = match &*fragment.operand {
                "a" => a,
                "b" => b,
                "c" => c,
                _ => metadata.as_ref().expect("it is sparse"),
            };
            matrices.register(fragment, thread % WARP, register)
        });
    }
    let selector = subject.immediates.first().map_or(0, |&selector| selector as u32);
    let results = products.iter().map(|product| product.result(selector, 1, true)).collect_vec();
    let d = fragment(instruction, "d").expect("it has a result");
    let mut outcome = library.agree(subject, &call)?;
    if instruction.opcode.ends_with(".rm") {
        // Rounded down, a sum that cancels is −0, which whole numbers lack.
        let (signed, column) = (outcome.clone(), outcome.column("d"));
        outcome.set("d", |thread, register| {
            Some(signed.get(column, thread, register)).filter(|&bits| bits != 1 << 63).unwrap_or(0)
        });
    }
    outcome.expect("d", |thread, register| results[thread / WARP].register(d, thread % WARP, register))?;
    Ok(Some(Proof::Reference))
}
