//! Instructions that compute with registers alone, against a model of each on the CPU.

pub mod compare;
pub mod convert;
pub mod float;
mod format;
pub mod integer;
pub mod mov;
pub mod video;
pub mod warp;

use fastrand::Rng;
use itertools::Itertools as _;
use nvgen::model::Instruction;

use super::{Proof, Verdict, agreement};
use crate::call::{Call, Place};
use crate::library::{Library, Subject};
use crate::values::{Bits, mask, signed};

/// How many of the wrong cases a failure lists.
const LISTED: usize = 400;

/// What one thread was given.
#[derive(Clone, Copy)]
struct Case<'a> {
    instruction: &'a Instruction,
    mnemonic: &'a str,
    modifiers: &'a [&'a str],
    /// The modifiers that are types, in their order.
    types: &'a [&'a str],
    call: &'a Call,
    thread: usize,
}

impl Case<'_> {
    fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    fn bits(&self, operand: &str) -> Bits {
        self.call.get(self.call.column(operand), self.thread, 0)
    }

    /// An operand as the number that its type makes it.
    fn int(&self, operand: &str) -> i128 {
        let ty = &self.call.operand(operand).ty;
        extend(self.bits(operand), ty.bits, ty.signed)
    }

    /// The same, for an operand that only some instructions have.
    fn optional(&self, operand: &str) -> Option<i128> {
        self.call.has(operand).then(|| self.int(operand))
    }

    /// An outcome, combined with any `condition`.
    fn combined(&self, holds: bool) -> bool {
        match self.optional("condition").map(|condition| condition != 0) {
            None => holds,
            Some(condition) if self.has("and") => holds && condition,
            Some(condition) if self.has("or") => holds || condition,
            Some(condition) => holds != condition,
        }
    }
}

/// The number in the low `width` bits.
fn extend(bits: Bits, width: u32, is_signed: bool) -> i128 {
    if is_signed { signed(bits, width) } else { (bits & mask(width)).cast_signed() }
}

/// The nearest number that an integer of `width` bits has.
fn saturate(value: i128, width: u32, is_signed: bool) -> i128 {
    let least = if is_signed { -1 << (width - 1) } else { 0 };
    value.clamp(least, least + mask(width).cast_signed())
}

/// Puts parts of `width` bits side by side, the first lowest.
fn pack(width: u32, parts: impl IntoIterator<Item = i128>) -> i128 {
    (0..).zip(parts).fold(0, |packed, (index, part)| packed | (part & mask(width).cast_signed()) << (index * width))
}

fn is_type(modifier: &str) -> bool {
    let rest = ["bf", "tf", "b", "e", "f", "s", "u"].iter().find_map(|kind| modifier.strip_prefix(kind));
    modifier == "pred" || rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn new_call(subject: &Subject, rng: &mut Rng) -> Call {
    let mut call = agreement::valid_call(subject, 16, Place::Global, rng);
    for (immediate, &value) in subject.instruction.signature.immediates().zip(&subject.immediates) {
        call.set(&immediate.name, |_, _| value as Bits);
    }
    call
}

/// Gives each element of each output, whose excess bits do not count. `None` where PTX leaves the result open.
type Model = fn(&Case) -> Option<Vec<i128>>;

fn expect_exactly(library: &Library, subject: &Subject, call: &Call, model: Model) -> Verdict {
    expect(library, subject, call, model, |_, actual, expected| actual == expected)
}

fn expect(
    library: &Library,
    subject: &Subject,
    call: &Call,
    model: Model,
    accepts: fn(&Case, Bits, Bits) -> bool,
) -> Verdict {
    let (instruction, call) = (&*subject.instruction, &library.agree(subject, call)?);
    let words = instruction.opcode.split('.').collect_vec();
    let types = &words[1..].iter().copied().filter(|word| is_type(word)).collect_vec();
    let outputs = instruction.signature.outputs.iter().map(|output| call.column(&output.name));
    let elements = outputs.flat_map(|column| (0..column.elements).map(move |element| (column, element))).collect_vec();
    let (mut compared, mut wrong) = (0, Vec::new());
    for thread in 0..call.threads() {
        let case = Case { instruction, mnemonic: words[0], modifiers: &words[1..], types, call, thread };
        let Some(expected) = model(&case) else { continue };
        let pairs = elements.iter().zip_eq(expected).map(|(&(column, element), expected)| {
            (call.get(column, thread, element), expected.cast_unsigned() & mask(column.bytes as u32 * 8))
        });
        let (actual, expected): (Vec<_>, Vec<_>) = pairs.unzip();
        compared += 1;
        if !actual.iter().zip(&expected).all(|(&actual, &expected)| accepts(&case, actual, expected)) {
            wrong.push(format!("{} and not {expected:x?}", call.describe(thread)));
        }
    }
    assert!(compared > call.threads() / 64, "the model leaves most results open");
    if wrong.is_empty() {
        return Ok(Some(Proof::Reference));
    }
    let listed = wrong.iter().step_by(wrong.len().div_ceil(LISTED)).join("\n");
    Err(format!("{} of {compared} are wrong\n{listed}", wrong.len()))
}
