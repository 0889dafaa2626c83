//! Each `wmma` instruction as one step of a matrix product: load A, B and C, multiply, and store D.

use fastrand::Rng;

use super::{Proof, Verdict, agreement};
use crate::call::{BLOCK, Call, Place, expect_bytes};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{Bits, Float, mask, random_bytes, signed, write_bytes};

/// Where a matrix starts in its memory.
const OFFSET: usize = 256;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let opcode = &*subject.instruction.opcode;
    if opcode.starts_with("wmma.mma") {
        // Whole numbers do not show how it rounds.
        agreement::check(library, subject, rng)?;
        Product::new(subject, "row").check(library, subject, Place::Global, rng)?;
        return Ok(Some(Proof::Reference));
    }
    let layout = if opcode.contains(".col.") { "col" } else { "row" };
    let multiplications = library.subjects.values().filter(|other| other.instruction.opcode.starts_with("wmma.mma"));
    let mut products = multiplications.map(|mma| Product::new(mma, layout));
    let product = products
        .find(|product| product.matrices.iter().any(|matrix| matrix.is_moved_by(subject)))
        .ok_or("no product uses it")?;
    for &place in Place::all_for(&subject.instruction) {
        product.check(library, subject, place, rng)?;
    }
    Ok(Some(Proof::Reference))
}

struct Matrix<'a> {
    /// The opcode that loads or stores it through a generic pointer.
    opcode: String,
    rows: usize,
    columns: usize,
    by_rows: bool,
    ty: &'a str,
}

impl Matrix<'_> {
    fn is_moved_by(&self, subject: &Subject) -> bool {
        subject.instruction.opcode.replace(".global", "").replace("::cta", "").replace(".shared", "") == self.opcode
    }

    fn width(&self) -> usize {
        self.ty.trim_start_matches(char::is_alphabetic).parse().expect("a type's name ends in its width")
    }

    /// Any integers, often near the limits if they are sums; floats small enough for every sum to be exact.
    fn random(&self, rng: &mut Rng) -> Vec<i64> {
        let width = self.width() as u32;
        let element = |_| match self.ty {
            "s32" => {
                [i32::MIN + rng.i32(0..500), rng.i32(-500..500), i32::MAX - rng.i32(0..500)][rng.usize(..3)].into()
            }
            "s8" | "s4" => signed(rng.u128(..), width) as i64,
            "u8" | "u4" | "b1" => (rng.u128(..) & mask(width)) as i64,
            _ => rng.i64(-9..=9),
        };
        (0..self.rows * self.columns).map(element).collect()
    }

    /// A call that moves the matrix, in memory full of noise. A stated stride leaves gaps.
    fn call(&self, subject: &Subject, place: Place, rng: &mut Rng) -> (Call, usize) {
        let mut call = Call::new(&subject.instruction, Grid::line(1, BLOCK as u32), place, rng);
        call.memory = random_bytes(call.memory.len(), rng);
        call.set("addr", |_, _| OFFSET as Bits);
        let packed = if self.by_rows { self.columns } else { self.rows };
        let stride = if call.has("stride") { (packed + 1).next_multiple_of(256 / self.width()) } else { packed };
        call.set_if_present("stride", |_, _| stride as Bits);
        (call, stride)
    }

    fn write(&self, elements: &[i64], stride: usize, memory: &mut [u8]) {
        let width = self.width();
        for (index, &element) in elements.iter().enumerate() {
            let (row, column) = (index / self.columns, index % self.columns);
            let bit = OFFSET * 8 + width * if self.by_rows { row * stride + column } else { column * stride + row };
            let bits = Float::named(self.ty).map_or(element as Bits, |float| float.encode(element as f64));
            let field = mask(width as u32) << (bit % 8);
            let others = Bits::from(memory[bit / 8]) & !field;
            write_bytes(&mut memory[bit / 8..][..width.div_ceil(8)], others | (bits << (bit % 8) & field));
        }
    }
}

struct Product<'a> {
    mma: &'a Subject,
    /// A, B, C and D.
    matrices: [Matrix<'a>; 4],
}

impl<'a> Product<'a> {
    /// `layout` is that of C and D.
    fn new(mma: &'a Subject, layout: &str) -> Self {
        let (_, modifiers) = mma.instruction.opcode.split_once(".aligned.").expect("it is in every opcode");
        let parts: Vec<_> =
            modifiers.split('.').filter(|word| !["rn", "rz", "rm", "rp", "satfinite"].contains(word)).collect();
        let [a_layout, b_layout, shape, d, a, _, c] = match parts[..] {
            [a_layout, b_layout, shape, d, c] => [a_layout, b_layout, shape, d, "f16", "f16", c],
            _ => parts[..].try_into().expect("two layouts, a shape and four types"),
        };
        let sizes: Vec<usize> = shape.split(['m', 'n', 'k']).flat_map(str::parse).collect();
        let [m, n, k] = sizes[..] else { panic!("{shape} is no shape") };
        let matrix = |step, layout, rows, columns, ty| {
            let opcode = format!("wmma.{step}.sync.aligned.{layout}.{shape}.{ty}");
            Matrix { opcode, rows, columns, by_rows: layout == "row", ty }
        };
        let matrices = [
            matrix("load.a", a_layout, m, k, a),
            matrix("load.b", b_layout, k, n, a),
            matrix("load.c", layout, m, n, c),
            matrix("store.d", layout, m, n, d),
        ];
        Self { mma, matrices }
    }

    /// Computes the product with `subject` for the step that it can do, and the plainest instruction for each other.
    fn check(&self, library: &Library, subject: &Subject, place: Place, rng: &mut Rng) -> Result<(), String> {
        let mover = |matrix: &Matrix| match matrix.is_moved_by(subject) {
            true => subject,
            false => &library.subjects[&matrix.opcode.replace('.', "_")],
        };
        let [a, b, c, d] = &self.matrices;
        let inputs = [a, b, c].map(|matrix| matrix.random(rng));
        let mut multiplication = Call::new(&self.mma.instruction, Grid::line(1, BLOCK as u32), place, rng);
        for ((matrix, elements), operand) in self.matrices.iter().zip(&inputs).zip(["a", "b", "c"]) {
            let (mut load, stride) = matrix.call(mover(matrix), place, rng);
            matrix.write(elements, stride, &mut load.memory);
            pass(&library.agree(mover(matrix), &load)?, "fragment", &mut multiplication, operand);
        }
        let (mut store, stride) = d.call(mover(d), place, rng);
        pass(&library.agree(self.mma, &multiplication)?, "d", &mut store, "fragment");

        let mut expected = store.memory.clone();
        d.write(&self.reference(&inputs), stride, &mut expected);
        expect_bytes(&library.agree(mover(d), &store)?.memory, &expected)
    }

    fn reference(&self, [a, b, c]: &[Vec<i64>; 3]) -> Vec<i64> {
        let (depth, columns) = (self.matrices[1].rows, self.matrices[1].columns);
        let opcode = &self.mma.instruction.opcode;
        let times = if opcode.contains(".xor.") { |a, b| a ^ b } else { |a: i64, b: i64| a * b };
        let element = |(index, c): (usize, &i64)| {
            let (row, column) = (index / columns, index % columns);
            let sum = c + (0..depth).map(|k| times(a[row * depth + k], b[k * columns + column])).sum::<i64>();
            if opcode.ends_with(".satfinite") { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum }
        };
        c.iter().enumerate().map(element).collect()
    }
}

/// Hands each thread's fragment from one step to the next.
fn pass(from: &Call, output: &str, to: &mut Call, input: &str) {
    let column = from.column(output);
    to.set(input, |thread, element| from.get(column, thread, element));
}
