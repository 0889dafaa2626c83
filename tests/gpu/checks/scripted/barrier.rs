//! The barriers of a block and of a cluster: what a late warp writes before one, the first warp must find after it.

use std::ops::Range;

use fastrand::Rng;

use super::Verdict;
use crate::call::BLOCK;
use crate::library::{Library, Subject};
use crate::script::Action::*;
use crate::script::{EVERYONE, Script};

const ID: usize = 5;
const WARP: usize = 32;

/// Has the last warp of `threads` send a message to the first, with `meet` in between.
fn send(script: &mut Script, threads: Range<usize>, meet: impl FnOnce(&mut Script)) {
    let (first, last) = (threads.start..threads.start + WARP, threads.end - WARP..threads.end);
    script.step(last.clone(), Delay, []).copy(last, 0, 1024);
    meet(script);
    script.copy(first, 1024, 2048);
}

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let opcode = &*subject.instruction.opcode;
    // No thread votes, then all, then every third.
    let mut verdict = Ok(None);
    for spacing in if opcode.contains(".red.") { &[None, Some(1), Some(3)][..] } else { &[None] } {
        let votes = |thread: &usize| spacing.is_some_and(|spacing| thread.is_multiple_of(spacing));
        verdict = Ok(super::check(library, subject, rng, |script, _| {
            let threads = if script.call.has("threads") { WARP..4 * WARP } else { 0..BLOCK };
            script.set("id", ID);
            script.set("threads", threads.len());
            script.call.set_if_present("vote", |thread, _| votes(&thread).into());
            if opcode.contains(".arrive") {
                return arrive(script, threads);
            }
            send(script, threads.clone(), |script| _ = script.step(threads.clone(), Call, []));
            if script.call.has("result") {
                let result = match threads.clone().filter(votes).count() {
                    count if opcode.contains(".and.") => (count == threads.len()).into(),
                    count if opcode.contains(".or.") => count.min(1),
                    count => count,
                };
                threads.step_by(WARP - 1).for_each(|thread| script.read(thread, "result").gives(result));
            }
        })?);
    }
    verdict
}

/// The last warp only arrives. The second time, the others come only after it has gone on.
fn arrive(script: &mut Script, threads: Range<usize>) {
    let last = threads.end - WARP..threads.end;
    let waiting = if script.executes { threads.start..last.start } else { threads.clone() };
    let barrier = [ID, threads.len()];
    send(script, threads, |script| _ = script.step(last.clone(), Call, []).step(waiting.clone(), Barrier, barrier));
    script.synchronize();
    script.step(last, Call, []).synchronize();
    script.step(waiting, Barrier, barrier);
}

/// Only the barrier: `kernels/protocols.cu` has the addresses in other blocks.
pub fn check_cluster(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let Some(half) = subject.instruction.opcode.strip_prefix("barrier.cluster.") else { return Ok(None) };
    let [arrive, wait] = if half.starts_with("arrive") { [Call, ClusterWait] } else { [ClusterArrive, Call] };
    super::check(library, subject, rng, |script, _| {
        send(script, EVERYONE, |script| _ = script.step(EVERYONE, arrive, []).step(EVERYONE, wait, []));
    })
}
