//! Conversions between integers and floats of all widths, bit for bit.

use fastrand::Rng;
use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::Quad;

use super::float::{finish, is_near_enough, rounding};
use super::format::{Format, to_f64};
use super::{Case, Verdict, expect, new_call, pack, saturate};
use crate::library::{Library, Subject};
use crate::values::{Bits, mask};

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    expect(library, subject, &new_call(subject, rng), |case| Some(vec![convert(case)]), is_near_enough)
}

fn convert(case: &Case) -> i128 {
    let (to, from) = (case.types[0], case.types[1]);
    if let Some(format) = Format::named(to) {
        let results = sources(case).into_iter().map(|value| finish(case, format, value, flushes(case, to)));
        return pack(format.width, results);
    }
    let width = to[1..].parse().expect("an integer type ends in its width");
    let clamp = |value| saturate(value, width, to.starts_with('s'));
    match Format::named(from).map(|_| to_f64(sources(case)[0])) {
        Some(value) if value.is_nan() && (from == "f64" || width == 64) => 1 << (width - 1),
        Some(value) => clamp(value as i128),
        None if case.has("pack") => {
            let packed = pack(width, ["lower", "upper"].map(|name| clamp(case.int(name))));
            case.optional("rest").unwrap_or(0) << (2 * width) | packed
        }
        None if case.has("sat") => clamp(case.int("value")),
        None => case.int("value"),
    }
}

fn flushes(case: &Case, ty: &str) -> bool {
    case.has("ftz") && ty == "f32"
}

/// `rna` takes only the upper 19 bits of a NaN.
fn without_low_payload(case: &Case, bits: Bits) -> Bits {
    if case.has("rna") && f32::from_bits(bits as u32).is_nan() { bits & !mask(13) } else { bits }
}

/// The numbers to convert, the lowest lane's first, and whole if the rounding asks for that.
fn sources(case: &Case) -> Vec<Quad> {
    let Some(format) = Format::named(case.types[1]) else { return vec![Quad::from_i128(case.int("value")).value] };
    let names: &[&str] = if case.call.has("value") { &["value"] } else { &["lower", "upper"] };
    let is_whole = ["rni", "rzi", "rmi", "rpi"].iter().any(|word| case.has(word));
    let source = |(name, lane): (&&str, u32)| {
        let value = format.read(without_low_payload(case, case.bits(name)), lane, flushes(case, case.types[1]));
        if is_whole { value.round_to_integral(rounding(case)).value } else { value }
    };
    itertools::iproduct!(names, 0..format.lanes).map(source).collect()
}
