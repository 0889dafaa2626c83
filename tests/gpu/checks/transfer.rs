//! Plain loads and stores: a load gives the bytes at its address, and a store changes those and no others.

use fastrand::Rng;

use super::agreement::{check_false_guard, valid_call};
use super::{Proof, Verdict};
use crate::call::{Place, expect_bytes};
use crate::library::{Library, Subject};
use crate::values::from_bytes;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let places = Place::all_for(&subject.instruction);
    // The frame has no kernel parameter or variable to offer.
    if places.is_empty() || ["_param", "_unified"].iter().any(|word| subject.instruction.name.contains(word)) {
        return Ok(None);
    }
    check_false_guard(library, subject, rng)?;
    for &place in places {
        let call = valid_call(subject, 2, place, rng);
        let outcome = library.agree(subject, &call)?;
        let (addr, value) = (call.column("addr"), call.column("value"));
        let bytes = call.bytes(value, 0).len();
        let mut memory = call.memory.clone();
        if subject.instruction.opcode.starts_with("st") {
            for thread in 0..call.threads() {
                memory[call.target(addr, thread)..][..bytes].copy_from_slice(call.bytes(value, thread));
            }
        } else {
            let each = bytes / value.elements;
            let stored = |thread, element| from_bytes(&memory[call.target(addr, thread) + element * each..][..each]);
            outcome.expect("value", stored)?;
        }
        expect_bytes(&outcome.memory, &memory)?;
    }
    Ok(Some(Proof::Reference))
}
