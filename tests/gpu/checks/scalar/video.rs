//! The video instructions, on words and on the bytes or halves in them.

use fastrand::Rng;

use super::compare::relation_holds;
use super::{Case, Verdict, expect_exactly, extend, new_call, pack, saturate};
use crate::library::{Library, Subject};
use crate::values::mask;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let (mut call, doc) = (new_call(subject, rng), &subject.instruction.doc);
    if doc.contains("gets half 1 wrong") && call.get(call.column("result_part"), 0, 0) == 1 {
        return Ok(None);
    }
    // Small operands keep enough cases clear of what ptxas gets wrong.
    for (name, limit) in [("a", 32), ("b", 4), ("c", 32)] {
        call.update_if_present(name, |thread, old| if thread % 8 == 7 { rng.u128(..limit) * 0x10001 } else { old });
    }
    expect_exactly(library, subject, &call, |case| {
        Some(vec![match case.mnemonic.chars().last().and_then(|last| last.to_digit(10)) {
            Some(lanes) => packed(case, lanes),
            None if case.mnemonic == "vmad" => multiply_add(case)?,
            None => single(case)?,
        }])
    })
}

/// A result is left open only where the documentation says that ptxas may get it wrong.
fn warns(case: &Case, words: &str) -> bool {
    case.instruction.doc.contains(words)
}

/// Whether the result, `a` and `b` are signed.
fn signs(case: &Case) -> [bool; 3] {
    [3, 2, 1].map(|from_end| case.types.len().checked_sub(from_end).is_some_and(|index| case.types[index] == "s32"))
}

fn has_suffix(case: &Case, word: &str) -> bool {
    case.instruction.name.split('_').any(|part| part == word)
}

/// The first bit and the width of the part of an operand that counts. `letter` stands for it in the suffix.
fn part(case: &Case, operand: &str, letter: &str) -> (u32, u32) {
    let width = if has_suffix(case, &format!("{letter}byte")) { 8 } else { 16 };
    case.optional(&format!("{operand}_part")).map_or((0, 32), |index| (index as u32 * width, width))
}

fn sources(case: &Case) -> [i128; 2] {
    [("a", signs(case)[1]), ("b", signs(case)[2])].map(|(name, is_signed)| {
        let (start, width) = part(case, name, name);
        extend(case.bits(name) >> start, width, is_signed)
    })
}

/// The first result, before any clamping.
fn operate(case: &Case, [a, b]: [i128; 2]) -> i128 {
    let count = if case.has("wrap") { b & 31 } else { b.min(32) };
    match case.mnemonic.trim_end_matches(['2', '4']) {
        "vadd" => a + b,
        "vsub" => a - b,
        "vavrg" => (a + b + (a + b).signum()) / 2,
        "vabsdiff" => (a - b).abs(),
        "vmin" => a.min(b),
        "vmax" => a.max(b),
        "vshl" => a << count,
        "vshr" => a >> count,
        "vset" => relation_holds(case.modifiers[2], Some(a.cmp(&b))).into(),
        other => panic!("{other} has no model"),
    }
}

/// PTX keeps 34 bits of the first result.
fn clamp(case: &Case, result: i128, width: u32) -> i128 {
    if case.has("sat") { saturate(extend(result.cast_unsigned(), 34, true), width, signs(case)[0]) } else { result }
}

fn single(case: &Case) -> Option<i128> {
    let ((start, width), first) = (part(case, "result", "d"), operate(case, sources(case)));
    let (result, c) = (clamp(case, first, width), case.optional("c").unwrap_or(0));
    if warns(case, "are from 0 to 2^31") && (first | c) >> 31 != 0
        || warns(case, "is negative or has to be clamped") && (first < 0 || first != result)
        || warns(case, "wrap around") && first > result
    {
        return None;
    }
    let field = mask(width).cast_signed() << start;
    Some(match case.modifiers.last().copied() {
        Some("add") => result + c,
        Some("min") => result.min(c),
        Some("max") => result.max(c),
        _ => c & !field | result << start & field,
    })
}

fn multiply_add(case: &Case) -> Option<i128> {
    let ([a, b], [_, a_is_signed, b_is_signed]) = (sources(case), signs(case));
    let [product_sign, c_sign] = ["nega", "negc"].map(|word| if has_suffix(case, word) { -1 } else { 1 });
    let is_signed = a_is_signed || b_is_signed || product_sign != c_sign;
    let c = extend(case.bits("c"), 32, is_signed);
    if warns(case, "as negative") && a.max(b).max(c) > i32::MAX.into() {
        return None;
    }
    let sum = product_sign * a * b + c_sign * c + i128::from(case.has("po"));
    let shift = case.modifiers.iter().find_map(|word| word.strip_prefix("shr")?.parse().ok()).unwrap_or(0);
    Some(if case.has("sat") { saturate(sum >> shift, 32, is_signed) } else { sum >> shift })
}

fn packed(case: &Case, lanes: u32) -> i128 {
    let (width, both, c) = (32 / lanes, case.bits("b") << 32 | case.bits("a"), case.int("c"));
    let lane = |lane: u32| {
        let is_masked = case.optional("mask").is_some_and(|digits| !digits.to_string().contains(&lane.to_string()));
        let sources = [("a", lane, signs(case)[1]), ("b", lanes + lane, signs(case)[2])];
        let sources = sources.map(|(name, usual, is_signed)| {
            let index = case.optional(&format!("{name}{lane}")).map_or(usual, |index| index as u32);
            extend(both >> (index * width), width, is_signed)
        });
        (!is_masked).then(|| clamp(case, operate(case, sources), width))
    };
    match case.has("add") {
        true => c + (0..lanes).filter_map(lane).sum::<i128>(),
        false => pack(width, (0..lanes).map(|index| lane(index).unwrap_or(c >> (index * width)))),
    }
}
