//! Instructions that only mean something in a sequence. Each takes its place in a [`Script`].

pub mod barrier;
pub mod copy;
pub mod mbarrier;
pub mod tensor;

use fastrand::Rng;

use super::{Proof, Verdict};
use crate::library::{Library, Subject};
use crate::script::{Action, Script, leader};

/// Checks the script that `write` makes: once, or with a true and with a false guard.
fn check(library: &Library, subject: &Subject, rng: &mut Rng, write: impl Fn(&mut Script, &mut Rng)) -> Verdict {
    for &executes in if super::is_guarded(subject) { &[true, false][..] } else { &[true] } {
        let mut script = Script::new(subject, executes, rng);
        write(&mut script, rng);
        script.check(library, subject)?;
    }
    Ok(Some(Proof::Reference))
}

/// The same for an instruction whose effect the script cannot see, so that passing proves less.
fn execute(library: &Library, subject: &Subject, rng: &mut Rng, write: impl Fn(&mut Script, &mut Rng)) -> Verdict {
    check(library, subject, rng, write).map(|_| Some(Proof::Execution))
}

/// Fences, and hints to the caches.
pub fn check_hint(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    // The driver may refuse the first, the second leaves memory undefined, and a script has no pointers into the rest.
    let left_out = ["membar.proxy.async", "discard", ".local", ".const", ".param"];
    if left_out.iter().any(|word| subject.instruction.opcode.contains(word)) {
        return Ok(None);
    }
    execute(library, subject, rng, |script, _| {
        ["addr", "src"].into_iter().for_each(|name| script.point(name, 0));
        ["size", "primary_size", "total_size"].into_iter().for_each(|name| script.set(name, 256));
        script.set("fraction", 0.5_f32.to_bits() as usize);
        if script.call.has("tensor_map") {
            tensor::give_any_map(library, script);
        }
        script.step(leader(0), Action::Call, []);
    })
}
