//! A matrix product on the CPU, and its matrices as the fragments that the tables' layouts make of them.

use fastrand::Rng;
use itertools::{Itertools as _, iproduct};
use nvgen::model::{Fragment, Instruction};

use crate::values::{Bits, Float, mask, signed};

/// The 2-bit indices of a chunk that every sparse product takes, the smaller in the lower bits.
const PATTERNS: [i64; 6] = [0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101];
/// A `tf32` takes only the first two.
const TF32_PATTERNS: usize = 2;
const TYPES: [&str; 13] = ["f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "s8", "u8", "s4", "u4", "b1"];

pub fn fragment<'a>(instruction: &'a Instruction, operand: &str) -> Option<&'a Fragment> {
    instruction.fragments.iter().map(|fragment| &**fragment).find(|fragment| *fragment.operand == *operand)
}

/// One or more matrices of whole numbers.
pub struct Matrices {
    ty: &'static str,
    /// Their number, rows and columns.
    pub size: [u32; 3],
    values: Vec<i64>,
}

impl Matrices {
    fn new(ty: &'static str, size: [u32; 3], value: impl FnMut((u32, u32, u32)) -> i64) -> Self {
        Self { ty, size, values: iproduct!(0..size[0], 0..size[1], 0..size[2]).map(value).collect() }
    }

    /// Any integers; floats small enough for every sum to be exact. A row for which `sign` gives one has only that.
    fn random(ty: &'static str, size: [u32; 3], sign: impl Fn(u32) -> Option<i64>, rng: &mut Rng) -> Self {
        let width = width(ty);
        Self::new(ty, size, |(_, row, _)| match (ty, sign(row)) {
            ("s8" | "s4", Some(sign)) => sign * rng.i64(0..1 << (width - 1)),
            ("s8" | "s4", None) => signed(rng.u128(..), width) as i64,
            ("u8" | "u4" | "b1", _) => rng.i64(0..1 << width),
            _ => rng.i64(-7..=7),
        })
    }

    fn at(&self, [matrix, row, column]: [u32; 3]) -> i64 {
        self.values[((matrix * self.size[1] + row) * self.size[2] + column) as usize]
    }

    pub fn width(&self) -> u32 {
        width(self.ty)
    }

    pub fn bits(&self, place: [u32; 3]) -> Bits {
        let value = self.at(place);
        let half = || Float::F16.encode(value as f64);
        match self.ty {
            "e5m2" => half() >> 8,
            // Its exponent has a bit less than that of a half, and a bias that is less by 8.
            "e4m3" if value != 0 => half() >> 15 << 7 | ((half() & 0x7fff) - (8 << 10)) >> 7,
            ty => Float::named(ty).map_or(value as Bits & mask(self.width()), |float| float.encode(value as f64)),
        }
    }

    /// One of the registers in which a thread holds its part.
    pub fn register(&self, fragment: &Fragment, thread: usize, register: usize) -> Bits {
        let element = |index| fragment.place(thread as u32, register as u32 * fragment.packed + index);
        (0..fragment.packed).map(|index| self.bits(element(index)) << (index * self.width())).sum()
    }
}

fn width(ty: &str) -> u32 {
    if ty.starts_with('e') {
        8
    } else {
        ty.trim_start_matches(char::is_alphabetic).parse().expect("it ends in its width")
    }
}

/// The inputs of one product.
pub struct Product<'a> {
    instruction: &'a Instruction,
    /// Of a sparse A, the half that is stored.
    pub a: Matrices,
    pub b: Matrices,
    pub c: Matrices,
    /// For each selector, the indices of each chunk of each row of A.
    pub metadata: Option<Matrices>,
    d_type: &'static str,
}

impl<'a> Product<'a> {
    /// With `overflows`, integer sums start near their limits. The terms of each then have one sign, since PTX leaves
    /// open after which of them a sum is clamped.
    pub fn random(instruction: &'a Instruction, overflows: bool, rng: &mut Rng) -> Self {
        let words = || instruction.opcode.split('.');
        let types = words().filter_map(|word| TYPES.into_iter().find(|ty| *ty == word)).collect_vec();
        let k: u32 = words().find_map(|word| word.rsplit_once('k')?.1.parse().ok()).expect("it has a shape");
        let [count, m, n] = fragment(instruction, "d").expect("it has a result").size();
        let patterns = &PATTERNS[..if types[1] == "tf32" { TF32_PATTERNS } else { PATTERNS.len() }];
        let metadata = fragment(instruction, "metadata")
            .map(|metadata| Matrices::new("u4", metadata.size(), |_| patterns[rng.usize(..patterns.len())]));

        let stored = if metadata.is_some() { k / 2 } else { k };
        let a =
            Matrices::random(types[1], [count, m, stored], |row| overflows.then_some([1, -1][row as usize % 2]), rng);
        let b = Matrices::random(types[2], [count, k, n], |_| overflows.then_some(1), rng);
        let c_type = types.get(3).unwrap_or(&types[0]);
        let c = Matrices::new(c_type, [count, m, n], |_| match rng.i32(-500..500) {
            step if overflows && *c_type == "s32" => i32::MIN.wrapping_add(step).into(),
            step => (step / 2).into(),
        });
        Self { instruction, a, b, c, metadata, d_type: types[0] }
    }

    /// The row of B by which a stored element of A is multiplied.
    fn depth(&self, selector: u32, row: u32, column: u32) -> u32 {
        let Some(metadata) = &self.metadata else { return column };
        let stored = self.a.size[2] / metadata.size[2];
        let (chunk, within) = (column / stored, column % stored);
        let quarter = metadata.at([selector, row, chunk]) as u32 >> (within * 2 / stored * 2) & 3;
        chunk * 2 * stored + (quarter * stored + within * 2 % stored) / 2
    }

    /// `sign` × A × B, plus C if it `accumulates`.
    pub fn result(&self, selector: u32, sign: i64, accumulates: bool) -> Matrices {
        let (opcode, [count, m, n]) = (&self.instruction.opcode, self.c.size);
        let times = if opcode.contains(".xor.") { |a, b| a ^ b } else { |a: i64, b: i64| a * b };
        let mut values = self.c.values.iter().map(|&c| if accumulates { c } else { 0 }).collect_vec();
        for (sums, (matrix, row)) in values.chunks_mut(n as usize).zip(iproduct!(0..count, 0..m)) {
            for column in 0..self.a.size[2] {
                let (a, depth) = (self.a.at([matrix, row, column]), self.depth(selector, row, column));
                let of_b = &self.b.values[((matrix * self.b.size[1] + depth) * n) as usize..];
                sums.iter_mut().zip(of_b).for_each(|(sum, &b)| *sum += sign * times(a, b));
            }
        }
        if opcode.contains(".satfinite.") {
            values.iter_mut().for_each(|sum| *sum = (*sum).clamp(i32::MIN.into(), i32::MAX.into()));
        }
        Matrices { ty: self.d_type, size: self.c.size, values }
    }
}
