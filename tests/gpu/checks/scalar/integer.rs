//! Integer arithmetic with and without carries, logic, and bit fields.

use fastrand::Rng;

use super::{Case, Verdict, expect_exactly, extend, new_call, pack, saturate};
use crate::library::{Library, Subject};
use crate::values::{Bits, mask};

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let mut call = new_call(subject, rng);
    // Most are within a word, where each gives another result. PTX allows none above 255 for a bit field.
    for count in ["start", "width"] {
        call.set_if_present(count, |thread, _| rng.u128(..[33, 33, 66, 256][thread % 4]));
    }
    call.set_if_present("offset", |_, _| rng.i128(-20..20).cast_unsigned());
    expect_exactly(library, subject, &call, |case| match case.mnemonic {
        "div" | "rem" if case.int("b") == 0 => None,
        "lop3" => Some(look_up(case)),
        _ if case.types[0].ends_with("x2") => Some(vec![halves(case)]),
        _ if case.call.has("a") => Some(vec![arithmetic(case)]),
        _ => Some(vec![bit_manipulation(case)]),
    })
}

pub fn check_carry(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let mut call = new_call(subject, rng);
    for flag in ["carry_in", "borrow_in"] {
        call.set_if_present(flag, |_, _| rng.u128(..2));
    }
    expect_exactly(library, subject, &call, |case| {
        let unsigned = |name| case.bits(name).cast_signed();
        let carry = case.optional("carry_in").unwrap_or(0);
        let whole = match case.mnemonic {
            "add" | "addc" => unsigned("a") + unsigned("b") + carry,
            "sub" | "subc" => unsigned("a") - unsigned("b") - case.optional("borrow_in").unwrap_or(0),
            _ => extend(product(case).cast_unsigned(), width(case), false) + unsigned("c") + carry,
        };
        Some([whole].into_iter().chain(case.has("cc").then_some(whole >> width(case) & 1)).collect())
    })
}

/// That of the first input.
fn width(case: &Case) -> u32 {
    case.instruction.signature.inputs[0].ty.bits
}

fn is_signed(case: &Case) -> bool {
    case.types[0].starts_with('s')
}

/// The part of `a` × `b` that the opcode names.
fn product(case: &Case) -> i128 {
    let (width, upper_start) = if case.mnemonic.ends_with("24") { (24, 16) } else { (width(case), width(case)) };
    let [a, b] = ["a", "b"].map(|name| extend(case.bits(name), width, is_signed(case)));
    a.wrapping_mul(b) >> if case.has("hi") { upper_start } else { 0 }
}

fn halves(case: &Case) -> i128 {
    let half = |shift: u32| {
        let [a, b] = ["a", "b"].map(|name| extend(case.bits(name) >> shift, 16, is_signed(case)));
        binary(case, a, b)
    };
    pack(16, [0, 16].map(half))
}

fn arithmetic(case: &Case) -> i128 {
    let (a, c) = (case.int("a"), case.optional("c").unwrap_or(0));
    let result = match case.mnemonic {
        "abs" => a.abs(),
        "neg" => -a,
        "not" => !a & mask(width(case)).cast_signed(),
        "cnot" => (a == 0).into(),
        "mul" | "mad" | "mul24" | "mad24" => product(case).wrapping_add(c),
        "dp4a" | "dp2a" => dot_product(case).wrapping_add(c),
        _ => binary(case, a, case.int("b")) + c,
    };
    if case.has("sat") { saturate(result, width(case), is_signed(case)) } else { result }
}

fn binary(case: &Case, a: i128, b: i128) -> i128 {
    let result = match case.mnemonic {
        "add" => a + b,
        "sub" => a - b,
        "sad" => (a - b).abs(),
        "div" => a / b,
        "rem" => a % b,
        "min" => a.min(b),
        "max" => a.max(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        other => panic!("{other} has no model"),
    };
    if case.has("relu") { result.max(0) } else { result }
}

fn dot_product(case: &Case) -> i128 {
    let (count, first_byte) = if case.mnemonic == "dp4a" { (4, 0) } else { (2, 2 * u32::from(case.has("hi"))) };
    let part = |name, ty: &str, width: u32, index: u32| extend(case.bits(name) >> (index * width), width, ty == "s32");
    let term = |index| part("a", case.types[0], 32 / count, index) * part("b", case.types[1], 8, first_byte + index);
    (0..count).map(term).sum()
}

fn look_up(case: &Case) -> Vec<i128> {
    let [a, b, c, table] = ["a", "b", "c", "table"].map(|name| case.int(name));
    let result = pack(1, (0..32).map(|bit| table >> pack(1, [c >> bit, b >> bit, a >> bit])));
    [result].into_iter().chain(case.call.has("holds").then(|| case.combined(result != 0).into())).collect()
}

fn bit_manipulation(case: &Case) -> i128 {
    let width = i128::from(width(case));
    let count = |name| if case.has("wrap") { case.int(name) % 32 } else { case.int(name).min(width) };
    let field = || ((1 << count("width")) - 1) << count("start").min(width - 1) & -1 << count("start");
    let pair = || case.optional("high").unwrap_or(0) << 32 | case.int("low");
    let length = |value: i128| i128::from(i128::BITS - value.leading_zeros());
    let low_bits = |value: i128, count: i128| match count {
        0 => 0,
        _ => extend(value.cast_unsigned(), count as u32, is_signed(case)),
    };
    let value = case.optional("value").unwrap_or(0);
    match case.mnemonic {
        "shl" => value << count("bits"),
        "shr" => value >> count("bits"),
        "shf" if case.has("l") => pair() << count("bits") >> 32,
        "shf" => pair() >> count("bits"),
        "popc" => value.count_ones().into(),
        "clz" => width - length(value),
        "brev" => (value.cast_unsigned().reverse_bits() >> (128 - width)).cast_signed(),
        "bfind" => match length(value.max(!value)) {
            length if length > 0 && case.has("shiftamt") => width - length,
            length => length - 1,
        },
        "fns" => nth_set_bit(case.int("mask"), case.int("base"), case.int("offset")).unwrap_or(-1),
        "bfe" => low_bits(value >> count("start"), count("width")),
        "bfi" => value & !field() | case.int("field") << count("start") & field(),
        "szext" => low_bits(value, count("bits")),
        "bmsk" => field(),
        "prmt" => pack(8, (0..4).map(|place| permuted_byte(case, pair().cast_unsigned(), place))),
        other => panic!("{other} has no model"),
    }
}

fn nth_set_bit(mask: i128, base: i128, offset: i128) -> Option<i128> {
    let positions: Vec<_> = match offset {
        0 => vec![base],
        1.. => (base..32).collect(),
        _ => (0..=base).rev().collect(),
    };
    positions.into_iter().filter(|position| mask >> position & 1 == 1).nth(offset.unsigned_abs().max(1) as usize - 1)
}

fn permuted_byte(case: &Case, bytes: Bits, place: i128) -> i128 {
    let selector = case.int("selector");
    let digit = match case.modifiers.get(1).copied() {
        None => selector >> (4 * place) & 15,
        Some("f4e") => selector % 4 + place,
        Some("b4e") => (selector % 4 - place) & 7,
        Some("rc8") => selector % 4,
        Some("ecl") => place.max(selector % 4),
        Some("ecr") => place.min(selector % 4),
        Some(_) => selector % 2 * 2 + place % 2,
    };
    extend(bytes >> (digit % 8 * 8), 8, true) >> if digit < 8 { 0 } else { 7 }
}
