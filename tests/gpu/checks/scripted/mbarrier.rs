//! Each mbarrier instruction, by what the barrier then still waits for: a phase must end with its last arrival or
//! byte, and not with the one before.

use fastrand::Rng;

use super::{Verdict, execute};
use crate::library::{Library, Subject};
use crate::script::Action::*;
use crate::script::{MBARRIER, SHARED, Script, at, leader};

const EXPECTED: usize = 7;
const COUNT: usize = 3;
const BYTES: usize = 48;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let opcode = &*subject.instruction.opcode;
    let owner = usize::from(opcode.contains("shared::cluster"));
    let operation = opcode.split('.').nth(1).expect("it has an operation");
    let write = |script: &mut Script, _: &mut Rng| {
        script.point("mbarrier", at(owner, MBARRIER));
        script.set("count", COUNT);
        script.set("bytes", BYTES);
        script.set("nanoseconds", 1000);
        match operation {
            "init" => init(script),
            "inval" => call_on(script, owner, 0),
            "arrive" | "arrive_drop" => arrive(script, owner, opcode),
            "expect_tx" => {
                call_on(script, owner, 0);
                expect_phase(script, owner, 0, EXPECTED, if script.executes { BYTES } else { 0 });
            }
            "complete_tx" => {
                call_on(script, owner, BYTES + 2);
                expect_phase(script, owner, 0, EXPECTED, if script.executes { 2 } else { BYTES + 2 });
            }
            "pending_count" => pending_count(script),
            _ => wait(script),
        }
    };
    if operation == "inval" {
        execute(library, subject, rng, write)
    } else {
        super::check(library, subject, rng, write)
    }
}

/// Calls the instruction on a new barrier that already waits for some bytes.
fn call_on(script: &mut Script, owner: usize, bytes: usize) {
    script.step(leader(owner), Init, [EXPECTED]).step(leader(owner), ExpectBytes, [bytes]).synchronize();
    script.step(leader(0), Call, []).synchronize();
}

/// Ends a phase, which must take just so many arrivals and bytes.
fn expect_phase(script: &mut Script, owner: usize, parity: usize, arrivals: usize, bytes: usize) {
    let changes =
        [(Arrive, arrivals - 1), (Arrive, 1), (CompleteBytes, bytes.max(1) - 1), (CompleteBytes, bytes.min(1))];
    for (action, count) in changes.into_iter().filter(|&(_, count)| count > 0) {
        script.step(leader(owner), TestParity, [parity]).gives(false);
        script.step(leader(owner), action, [count]);
    }
    script.step(leader(owner), TestParity, [parity]).gives(true);
}

fn init(script: &mut Script) {
    if !script.executes {
        script.step(leader(0), Init, [EXPECTED]);
    }
    script.step(leader(0), Call, []);
    for parity in [0, 1] {
        expect_phase(script, 0, parity, if script.executes { COUNT } else { EXPECTED }, 0);
    }
}

fn arrive(script: &mut Script, owner: usize, opcode: &str) {
    let amount = |operand, given, otherwise| match script.executes {
        true if script.call.has(operand) => given,
        true => otherwise,
        false => 0,
    };
    let (arrivals, bytes) = (amount("count", COUNT, 1), amount("bytes", BYTES, 0));
    let has_state = script.executes && script.call.has("state");
    call_on(script, owner, 0);
    if has_state {
        script.with_operand(leader(0), TakeState, "state", 0);
        script.step(leader(0), TestState, []).gives(false);
    }
    if has_state && opcode.contains("noComplete") {
        script.step(leader(0), Pending, []).gives(EXPECTED);
    }
    expect_phase(script, owner, 0, EXPECTED - arrivals, bytes);
    if has_state {
        script.with_operand(leader(0), TakeState, "state", 0);
        script.step(leader(0), TestState, []).gives(true);
    }
    expect_phase(script, owner, 1, if opcode.contains("arrive_drop") { EXPECTED - arrivals } else { EXPECTED }, 0);
}

fn pending_count(script: &mut Script) {
    script.step(leader(0), Init, [EXPECTED]);
    for pending in [EXPECTED, EXPECTED - COUNT] {
        script.step(leader(0), ArriveNoComplete, [COUNT]).with_operand(leader(0), GiveState, "state", 0);
        script.step(leader(0), Call, []).read(0, "count").gives(pending);
    }
}

/// In each of two phases, the last arrival is that of another warp, which has written a word before.
fn wait(script: &mut Script) {
    let (late, tests) = (32..33, script.call.has("ended"));
    script.step(leader(0), Init, [2]);
    for parity in [0, 1] {
        let [source, message, receipt] = [0, SHARED, 64].map(|offset| offset + 4 * parity);
        script.step(leader(0), Arrive, [1]);
        match script.call.has("parity") {
            true => script.with_operand(leader(0), Set, "parity", parity),
            false => script.with_operand(leader(0), GiveState, "state", 0),
        }
        if tests {
            script.step(leader(0), Call, []).read(0, "ended").gives(false);
        }
        script.synchronize();
        script.step(late.clone(), Delay, []).copy(late.clone(), source, message);
        script.step(late.clone(), Arrive, [1]);
        if tests {
            script.synchronize();
        }
        script.step(leader(0), Call, []).copy(leader(0), message, receipt);
        if tests {
            script.read(0, "ended").gives(true);
        }
    }
}
