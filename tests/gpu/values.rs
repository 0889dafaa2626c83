//! Values of operands as bit patterns: edge cases, seeded ones, and what they mean as floats.

use fastrand::Rng;
use half::{bf16, f16};
use nvgen::model::Type;

pub type Bits = u128;

pub fn mask(width: u32) -> Bits {
    Bits::MAX >> (Bits::BITS - width)
}

/// Reads a little-endian number.
pub fn from_bytes(bytes: &[u8]) -> Bits {
    let mut padded = [0; 16];
    padded[..bytes.len()].copy_from_slice(bytes);
    Bits::from_le_bytes(padded)
}

pub fn write_bytes(bytes: &mut [u8], value: Bits) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}

/// Reads the low `width` bits as two's complement.
pub fn signed(value: Bits, width: u32) -> i128 {
    (value << (Bits::BITS - width)).cast_signed() >> (Bits::BITS - width)
}

pub fn random_bytes(count: usize, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; count];
    rng.fill(&mut bytes);
    bytes
}

#[derive(Clone, Copy, PartialEq)]
pub enum Float {
    F16,
    Bf16,
    F32,
    F64,
}

impl Float {
    /// The format of a type, or of each of its halves.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "f16" | "f16x2" => Some(Self::F16),
            "bf16" | "bf16x2" => Some(Self::Bf16),
            "f32" | "tf32" => Some(Self::F32),
            "f64" => Some(Self::F64),
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    pub fn encode(self, value: f64) -> Bits {
        match self {
            Self::F16 => f16::from_f32(value as f32).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits().into(),
        }
    }

    pub fn decode(self, bits: Bits) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits as u64),
        }
    }

    /// Both signs of: the subnormals' ends, ties, the limits of integers and of narrower floats, infinity and NaN.
    fn edges(self) -> Vec<Bits> {
        let (one, infinity) = (self.encode(1.0), self.encode(f64::INFINITY));
        let least_normal = 1 << infinity.trailing_zeros();
        let patterns = [0, 1, least_normal - 1, least_normal, one, one + 1, infinity - 1, infinity, infinity + 1];
        let numbers = [0.5, 2.5, 65520.0, 2_f64.powi(31), 2_f64.powi(63), f64::NAN].map(|number| self.encode(number));
        patterns.into_iter().chain(numbers).flat_map(|bits| [bits, bits | 1 << (self.width() - 1)]).collect()
    }
}

/// Gives the values of one type.
pub struct Sampler {
    width: u32,
    float: Option<Float>,
    edges: Vec<Bits>,
}

impl Sampler {
    pub fn new(ty: &Type) -> Self {
        let (width, float) = (ty.bits, Float::named(&ty.name));
        let (top, all) = (1 << (width - 1), mask(width));
        let integers = [0, 1, 2, 15, 16, 31, 32, 33, 63, 64, 65, top - 1, top, top + 1, all - 1, all];
        Self { width, float, edges: float.map_or_else(|| integers.map(|bits| bits & all).into(), Float::edges) }
    }

    /// The first threads take each pair of edge cases in the operands at positions 0 and 1; the others seeded values.
    pub fn sample(&self, position: usize, thread: usize, rng: &mut Rng) -> Bits {
        let count = self.edges.len();
        let lane_width = self.float.map_or(self.width, Float::width);
        let lane = |index: u32, rng: &mut Rng| match (position, index) {
            _ if thread >= count * count => self.seeded(lane_width, rng),
            (0, 0) => self.edges[thread % count],
            (1, 0) => self.edges[thread / count],
            _ => self.edges[rng.usize(..count)],
        };
        (0..self.width / lane_width).map(|index| lane(index, rng) << (index * lane_width)).sum()
    }

    /// Half are any bits at all; the rest are of modest size, so that they round and carry rather than overflow.
    /// Many of those end in zeros, which makes ties.
    fn seeded(&self, width: u32, rng: &mut Rng) -> Bits {
        let any = rng.u128(..) & mask(width);
        let zeros = if rng.bool() { rng.u32(..=width * 2 / 3) } else { 0 };
        match self.float {
            _ if rng.bool() => any,
            Some(float) => float.encode((rng.f64() - 0.5) * 2_f64.powi(rng.i32(-4..12))) >> zeros << zeros,
            None => (any >> zeros << zeros) >> rng.u32(..width),
        }
    }
}
