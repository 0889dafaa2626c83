//! Floating-point arithmetic: bit for bit where PTX says how it rounds, and within a bound where it approximates.

use fastrand::Rng;
use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round, Status, StatusAnd};

use super::format::{Format, from_f64, to_f64};
use super::{Case, Verdict, expect, new_call, pack};
use crate::library::{Library, Subject};
use crate::values::{Bits, mask};

/// What a tensor copy gives outside the tensor, in either format of 16 bits.
const OUT_OF_BOUNDS: Bits = 0x7ff7;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let mut call = new_call(subject, rng);
    if subject.instruction.opcode.contains(".oob.") {
        for name in ["a", "b", "c"] {
            call.update_if_present(name, |_, old| match rng.u8(..16) {
                sign @ 0..2 => old & !mask(16) | Bits::from(sign) << 15 | OUT_OF_BOUNDS,
                _ => old,
            });
        }
    }
    let model = |case: &Case| {
        let format = Format::named(case.types[0]).expect("it computes with floats");
        let lane = |lane| Some(finish(case, format, compute(case, format, lane)?, case.has("ftz")));
        Some(vec![pack(format.width, (0..format.lanes).map(lane).collect::<Option<Vec<_>>>()?)])
    };
    expect(library, subject, &call, model, is_near_enough)
}

pub(super) fn rounding(case: &Case) -> Round {
    let named = case.modifiers.iter().find_map(|word| match word.trim_end_matches('i') {
        "rz" => Some(Round::TowardZero),
        "rm" => Some(Round::TowardNegative),
        "rp" => Some(Round::TowardPositive),
        "rna" => Some(Round::NearestTiesToAway),
        _ => None,
    });
    named.unwrap_or(Round::NearestTiesToEven)
}

/// Clamps and rounds a result, as the modifiers say.
pub(super) fn finish(case: &Case, format: Format, mut value: Quad, flushes: bool) -> i128 {
    if case.has("sat") {
        value = if value > Quad::ZERO { value.min(from_f64(1.0)) } else { Quad::ZERO };
    }
    if case.has("relu") && value <= Quad::ZERO {
        value = Quad::ZERO;
    }
    if case.has("satfinite") && value.abs() > format.largest() {
        value = format.largest().copy_sign(value);
    }
    // Whether it is subnormal is judged after rounding to the full precision, which twice the value still has.
    let doubled = format.read(format.encode(value.scalbn(1), rounding(case)).cast_unsigned(), 0, false);
    if flushes && format.is_subnormal(doubled.scalbn(-1)) {
        value = Quad::ZERO.copy_sign(value);
    }
    format.encode(value, rounding(case))
}

/// An inexact result gets an odd last bit, after which a second rounding gives what a single one would.
fn to_odd(case: &Case, operation: impl Fn(Round) -> StatusAnd<Quad>) -> Quad {
    match operation(rounding(case)) {
        StatusAnd { status, value } if !status.contains(Status::INEXACT) => value,
        _ => Quad::from_bits(operation(Round::TowardZero).value.to_bits() | 1),
    }
}

/// The CPU's root, moved a little toward the true one, so that any rounding of it is right.
fn square_root(value: Quad) -> Quad {
    let root = from_f64(to_f64(value).sqrt());
    match (root * root).value {
        square if square < value => root.next_up().value,
        square if square > value => root.next_down().value,
        _ => root,
    }
}

fn compute(case: &Case, format: Format, lane: u32) -> Option<Quad> {
    let is_approximate = case.has("approx");
    // These take only the upper half of a double.
    let ignored = if is_approximate && case.has("ftz") && case.has("f64") { mask(32) } else { 0 };
    let read = |name| format.read(case.bits(name) & !ignored, lane, case.has("ftz"));
    if case.mnemonic == "copysign" {
        return Some(read("value").copy_sign(read("sign")));
    }
    let [a, b, c] = ["a", "b", "c"].map(|name| if case.call.has(name) { read(name) } else { Quad::ZERO });
    let is_out_of_bounds = |name| format.lane(case.bits(name), lane) & mask(15) == OUT_OF_BOUNDS;
    let through_f64 = |function: fn(f64) -> f64| from_f64(function(to_f64(a)));
    Some(match case.mnemonic {
        "add" => to_odd(case, |round| a.add_r(b, round)),
        "sub" => to_odd(case, |round| a.sub_r(b, round)),
        "mul" => to_odd(case, |round| a.mul_r(b, round)),
        "fma" if case.has("oob") && (is_out_of_bounds("a") || is_out_of_bounds("b")) => Quad::ZERO,
        "fma" | "mad" => to_odd(case, |round| a.mul_add_r(b, c, round)),
        "div" if is_approximate && !(-126..126).contains(&b.ilogb()) => return None,
        "div" => to_odd(case, |round| a.div_r(b, round)),
        "rcp" => to_odd(case, |round| from_f64(1.0).div_r(a, round)),
        "sqrt" => square_root(a),
        "abs" => a.abs(),
        "neg" => -a,
        "min" | "max" => extreme(case, a, b),
        "sin" | "cos" if to_f64(a).abs() > std::f64::consts::TAU && a.is_finite() => return None,
        "sin" => through_f64(f64::sin),
        "cos" => through_f64(f64::cos),
        "tanh" => through_f64(f64::tanh),
        "lg2" => through_f64(f64::log2),
        "ex2" => through_f64(f64::exp2),
        "rsqrt" => through_f64(|a| a.sqrt().recip()),
        other => panic!("{other} has no model"),
    })
}

fn extreme(case: &Case, a: Quad, b: Quad) -> Quad {
    let [left, right] = [a, b].map(|value| if case.has("abs") { value.abs() } else { value });
    let result = match (left.is_nan(), right.is_nan()) {
        (true, false) if !case.has("NaN") => right,
        (false, true) if !case.has("NaN") => left,
        _ if case.mnemonic == "min" => left.minimum(right),
        _ => left.maximum(right),
    };
    if case.has("xorsign") && a.is_negative() != b.is_negative() { -result } else { result }
}

/// The error that an approximation may have beyond two units in the last place: a relative and an absolute one.
fn allowed_error(case: &Case) -> [f64; 2] {
    let exponents = match (case.mnemonic, case.types[0].trim_end_matches("x2")) {
        ("sin" | "cos", _) => [None, Some(-20.5)],
        ("lg2", _) => [Some(-22.0), Some(-22.0)],
        ("tanh", "f32") => [Some(-11.0), None],
        ("tanh", "f16") => [None, Some(-10.987)],
        ("tanh", _) => [None, Some(-8.0)],
        // These keep only 20 bits.
        (_, "f64") if case.has("ftz") => [Some(-19.0), None],
        _ => [None, None],
    };
    exponents.map(|exponent| exponent.map_or(0.0, f64::exp2))
}

/// Any NaN stands for any other, since PTX seldom says which it gives.
pub(super) fn is_near_enough(case: &Case, actual: Bits, expected: Bits) -> bool {
    let Some(format) = Format::named(case.types[0]) else { return actual == expected };
    (0..format.lanes).all(|lane| {
        let distance = format.lane(actual, lane).abs_diff(format.lane(expected, lane));
        let [actual, expected] = [actual, expected].map(|register| to_f64(format.read(register, lane, false)));
        if actual.is_nan() || expected.is_nan() {
            return actual.is_nan() && expected.is_nan();
        }
        let [relative, absolute] = allowed_error(case);
        let is_within_bound = expected.is_finite() && (actual - expected).abs() <= relative * expected.abs() + absolute;
        distance == 0 || (case.has("approx") || case.has("full")) && (distance <= 2 || is_within_bound)
    })
}
