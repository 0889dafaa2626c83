//! What an atomic operation or a reduction does to one number in memory.

use std::cmp::{max_by, max_by_key, min_by, min_by_key};

use crate::values::{Bits, Float, from_bytes, mask, signed};

const OPERATIONS: [&str; 10] = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"];

#[derive(Clone, Copy)]
pub struct Update {
    pub operation: &'static str,
    pub float: Option<Float>,
    pub width: u32,
    is_signed: bool,
    flushes: bool,
}

impl Update {
    /// That of an opcode which names an operation, for a type. If it `flushes`, a subnormal `f32` counts as zero.
    pub fn of(opcode: &str, ty: &str, flushes: bool) -> Option<Self> {
        let operation = OPERATIONS.into_iter().find(|operation| opcode.split('.').any(|word| word == *operation))?;
        let float = Float::named(ty);
        let width = float.map_or_else(|| ty[1..].parse().expect("an integer type ends in its width"), Float::width);
        Some(Self { operation, float, width, is_signed: ty.starts_with('s'), flushes: flushes && ty == "f32" })
    }

    /// For `cas`, what it does if the comparison holds.
    pub fn apply(&self, old: Bits, value: Bits) -> Bits {
        if let Some(float) = self.float {
            return float.encode(self.apply_to_floats(float.decode(old), float.decode(value)));
        }
        let rank = |bits: &Bits| if self.is_signed { signed(*bits, self.width) } else { bits.cast_signed() };
        match self.operation {
            "add" => (old + value) & mask(self.width),
            "min" => min_by_key(old, value, rank),
            "max" => max_by_key(old, value, rank),
            "inc" if old >= value => 0,
            "inc" => old + 1,
            "dec" if old == 0 || old > value => value,
            "dec" => old - 1,
            "and" => old & value,
            "or" => old | value,
            "xor" => old ^ value,
            _ => value,
        }
    }

    fn apply_to_floats(&self, old: f64, value: f64) -> f64 {
        let is_flushed = |number: f64| self.flushes && number.abs() < f32::MIN_POSITIVE.into();
        let flush = |number: f64| if is_flushed(number) { 0_f64.copysign(number) } else { number };
        match self.operation {
            "add" => flush(flush(old) + flush(value)),
            _ if old.is_nan() => value,
            _ if value.is_nan() => old,
            "min" => min_by(old, value, f64::total_cmp),
            _ => max_by(old, value, f64::total_cmp),
        }
    }

    /// The same for the numbers in two stretches of memory.
    pub fn apply_to_all(&self, old: &[u8], values: &[u8]) -> Vec<u8> {
        let bytes = self.width as usize / 8;
        let apply = |(old, value)| self.apply(from_bytes(old), from_bytes(value)).to_le_bytes().into_iter().take(bytes);
        old.chunks(bytes).zip(values.chunks(bytes)).flat_map(apply).collect()
    }
}
