//! Shuffles, votes, matches and reductions among the lanes of a warp.

use fastrand::Rng;
use itertools::Itertools as _;

use super::{Case, Verdict, expect_exactly, new_call};
use crate::checks::Proof;
use crate::library::{Library, Subject};

const WARP: usize = 32;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let (mut call, instruction) = (new_call(subject, rng), &subject.instruction);
    if instruction.signature.outputs.is_empty() {
        return library.agree(subject, &call).map(|_| Some(Proof::Execution));
    }
    // Segments of every width, as the instruction's documentation gives them.
    let last_lane = if instruction.opcode.contains(".up.") { 0 } else { 31 };
    call.set_if_present("bounds", |thread, _| (32 - (1 << (thread / WARP % 6))) << 8 | last_lane);
    expect_exactly(library, subject, &call, |case| {
        let mut results = if case.mnemonic == "shfl" { shuffle(case) } else { gather(case) };
        results.truncate(case.instruction.signature.outputs.len());
        Some(results)
    })
}

fn of_lane<'a>(case: &Case<'a>, lane: i128) -> Case<'a> {
    Case { thread: case.thread / WARP * WARP + lane as usize, ..*case }
}

fn shuffle(case: &Case) -> Vec<i128> {
    let (own, lane, width) = ((case.thread % WARP) as i128, case.int("lane") % 32, 32 - (case.int("bounds") >> 8));
    let start = own / width * width;
    let (source, valid) = match case.modifiers[1] {
        "up" => (own - lane, own - lane >= start),
        "down" => (own + lane, own + lane < start + width),
        "bfly" => (own ^ lane, own ^ lane < start + width),
        _ => (start + lane % width, true),
    };
    vec![of_lane(case, if valid { source } else { own }).int("value"), valid.into()]
}

fn gather(case: &Case) -> Vec<i128> {
    let members = case.optional("members").unwrap_or(0xffff_ffff);
    let lanes = || (0..32).filter(|lane| members >> lane & 1 == 1);
    let giving =
        |name, value| lanes().filter(|&lane| of_lane(case, lane).int(name) == value).map(|lane| 1 << lane).sum();
    let values = || lanes().map(|lane| of_lane(case, lane).int("value"));
    match case.mnemonic {
        "activemask" => vec![members],
        "vote" => vec![match (case.modifiers[1], giving("vote", 1)) {
            ("ballot", ballot) => ballot,
            ("all", ballot) => (ballot == members).into(),
            ("any", ballot) => (ballot != 0).into(),
            (_, ballot) => (ballot == 0 || ballot == members).into(),
        }],
        "match" if case.has("any") => vec![giving("value", case.int("value"))],
        "match" if values().all_equal() => vec![members, 1],
        "match" => vec![0, 0],
        "redux" => Vec::from_iter(values().reduce(|a, b| match case.modifiers[1] {
            "add" => a + b,
            "min" => a.min(b),
            "max" => a.max(b),
            "and" => a & b,
            "or" => a | b,
            _ => a ^ b,
        })),
        // It may be any member that says so itself.
        "elect" => {
            let leader = lanes().find(|&lane| of_lane(case, lane).int("elected") == 1).unwrap_or(-1);
            vec![leader, (leader == (case.thread % WARP) as i128).into()]
        }
        other => panic!("{other} has no model"),
    }
}
