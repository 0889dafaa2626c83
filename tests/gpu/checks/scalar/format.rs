//! The formats of floats, through LLVM's software floats. Quadruple precision holds any of them exactly.

use rustc_apfloat::ieee::{self, IeeeFloat, Quad, Semantics};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::values::{Bits, mask};

struct Tf32;

impl Semantics for Tf32 {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

#[derive(Clone, Copy)]
pub struct Format {
    /// The bits that one number takes in a register, and how many of the lowest are unused.
    pub width: u32,
    padding: u32,
    /// How many numbers a register holds.
    pub lanes: u32,
    widen: fn(Bits) -> Quad,
    narrow: fn(Quad, Round) -> Bits,
    largest: Bits,
    least_normal: Bits,
}

impl Format {
    fn of<S: Semantics>(lanes: u32) -> Self {
        let width = S::BITS.next_power_of_two() as u32;
        Self {
            width,
            padding: width - S::BITS as u32,
            lanes,
            widen: |bits| IeeeFloat::<S>::from_bits(bits).convert(&mut false).value,
            narrow: |value, round| FloatConvert::<IeeeFloat<S>>::convert_r(value, round, &mut false).value.to_bits(),
            largest: IeeeFloat::<S>::largest().to_bits(),
            least_normal: IeeeFloat::<S>::smallest_normalized().to_bits(),
        }
    }

    pub fn named(ty: &str) -> Option<Self> {
        let (element, lanes) = ty.strip_suffix("x2").map_or((ty, 1), |element| (element, 2));
        Some(match element {
            "e4m3" => Self::of::<ieee::Float8E4M3FNS>(lanes),
            "e5m2" => Self::of::<ieee::Float8E5M2S>(lanes),
            "f16" => Self::of::<ieee::HalfS>(lanes),
            "bf16" => Self::of::<ieee::BFloatS>(lanes),
            "tf32" => Self::of::<Tf32>(lanes),
            "f32" => Self::of::<ieee::SingleS>(lanes),
            "f64" => Self::of::<ieee::DoubleS>(lanes),
            _ => return None,
        })
    }

    pub fn lane(&self, register: Bits, lane: u32) -> Bits {
        register >> (lane * self.width) & mask(self.width)
    }

    /// One number of a register. If it `flushes`, a subnormal one counts as zero.
    pub fn read(&self, register: Bits, lane: u32, flushes: bool) -> Quad {
        let value = (self.widen)(self.lane(register, lane) >> self.padding);
        if flushes && self.is_subnormal(value) { Quad::ZERO.copy_sign(value) } else { value }
    }

    pub fn encode(&self, value: Quad, round: Round) -> i128 {
        ((self.narrow)(value, round) << self.padding).cast_signed()
    }

    pub fn one(&self) -> i128 {
        self.encode(from_f64(1.0), Round::TowardZero)
    }

    pub fn largest(&self) -> Quad {
        (self.widen)(self.largest)
    }

    pub fn is_subnormal(&self, value: Quad) -> bool {
        !value.is_zero() && value.abs() < (self.widen)(self.least_normal)
    }
}

pub fn from_f64(value: f64) -> Quad {
    ieee::Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

pub fn to_f64(value: Quad) -> f64 {
    f64::from_bits(FloatConvert::<ieee::Double>::convert(value, &mut false).value.to_bits() as u64)
}
