//! Moves, which pack and unpack; and what pointers into global and shared memory become.

use fastrand::Rng;
use itertools::Itertools as _;

use super::{Case, Verdict, expect_exactly, new_call, pack};
use crate::call::Place;
use crate::library::{Library, Subject};

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let (opcode, mut call) = (&subject.instruction.opcode, new_call(subject, rng));
    if opcode.starts_with("mov") {
        return expect_exactly(library, subject, &call, |case| Some(moved(case)));
    }
    if opcode.starts_with("isspacep") {
        let model = |case: &Case| Some(vec![case.modifiers[0].starts_with(space(case.call.place)).into()]);
        expect_exactly(library, subject, &call, model)?;
        call.place = Place::Shared;
        return expect_exactly(library, subject, &call, model);
    }
    let Some(place) = [Place::Global, Place::Shared].into_iter().find(|&place| opcode.contains(space(place))) else {
        return Ok(None);
    };
    call.place = place;
    // Where a space starts is the driver's choice, but a conversion keeps the distances within it.
    call.set_if_present("offset", |_, _| rng.u128(..4096));
    expect_exactly(library, subject, &call, |case| {
        let first = Case { thread: case.thread / 32 * 32, ..*case };
        let signature = &case.instruction.signature;
        let (input, output) = (&signature.inputs[0].name, &signature.outputs[0].name);
        Some(vec![first.bits(output).wrapping_add(case.bits(input)).wrapping_sub(first.bits(input)).cast_signed()])
    })
}

fn space(place: Place) -> &'static str {
    if place == Place::Shared { "shared" } else { "global" }
}

fn moved(case: &Case) -> Vec<i128> {
    let (signature, call) = (&case.instruction.signature, case.call);
    let parts = signature.inputs.iter().flat_map(|input| {
        (0..input.length).map(|element| call.get(call.column(&input.name), case.thread, element).cast_signed())
    });
    let skipped = if case.instruction.name.ends_with("_hi") { 32 } else { 0 };
    let (whole, output) = (pack(signature.inputs[0].ty.bits, parts) >> skipped, &signature.outputs[0]);
    (0..output.length as u32).map(|element| whole >> (element * output.ty.bits)).collect_vec()
}
