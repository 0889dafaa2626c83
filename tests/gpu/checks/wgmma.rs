//! Each `wgmma` product against the CPU, with matrices in every swizzle. The fences and waits are parts of those.

use fastrand::Rng;
use itertools::iproduct;
use nvgen::model::Instruction;

use super::product::{Matrices, Product, fragment};
use super::{Proof, Verdict};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::random_bytes;

const FRAME: &str = include_str!("../kernels/wgmma_frame.ptx");
const THREADS: usize = 128;
/// The bytes of shared memory, as in the frame, and where B starts in it.
const MEMORY: usize = 40 << 10;
const B_START: u32 = 8 << 10;
/// The bytes within which a row is swizzled. The first is no swizzle.
const SWIZZLES: [u32; 4] = [16, 32, 64, 128];

/// Where each part of a thread's record starts, in words, as in `templates/cases/_wgmma.*.j2`.
const A_TILE: usize = 0;
const B_TILE: usize = 5;
const METADATA: usize = 10;
const ACCUMULATE: usize = 11;
const A: usize = 12;
const D: usize = 16;
const RECORD: usize = D + 128;

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let subject = if is_product(&subject.instruction) { subject } else { product_with(library, &subject.instruction)? };
    for round in 0..SWIZZLES.len() {
        check_product(library, subject, round, rng).map_err(|fault| format!("round {round}: {fault}"))?;
    }
    Ok(Some(Proof::Reference))
}

fn is_product(instruction: &Instruction) -> bool {
    instruction.opcode.starts_with("wgmma.mma_async")
}

/// A product whose case calls this fence, commit or wait. Those without an accumulator serve the smallest with `a`.
fn product_with<'a>(library: &'a Library, step: &Instruction) -> Result<&'a Subject, String> {
    let accumulator = step.signature.inputs.iter().find(|input| &*input.name == "d");
    let calls_it = |product: &Instruction| match (accumulator, fragment(product, "a")) {
        (Some(accumulator), None) => product.signature.inputs[0] == *accumulator,
        (None, Some(_)) => product.opcode.contains(".m64n8k"),
        _ => false,
    };
    let mut products = library.subjects.values().filter(|subject| is_product(&subject.instruction));
    products.find(|product| calls_it(&product.instruction)).ok_or_else(|| "no product uses it".into())
}

/// The first round ignores the old sums, and the last makes integer ones overflow.
fn check_product(library: &Library, subject: &Subject, round: usize, rng: &mut Rng) -> Result<(), String> {
    let instruction = &subject.instruction;
    let immediate = |name: &str| {
        let mut named = instruction.signature.immediates().zip(&subject.immediates);
        named.find(|(operand, _)| *operand.name == *name).map(|(_, &value)| value)
    };
    let (product, accumulates) = (Product::random(instruction, round == SWIZZLES.len() - 1, rng), round > 0);
    let sign = immediate("scale_a").unwrap_or(1) * immediate("scale_b").unwrap_or(1);
    let expected = product.result(immediate("selector").unwrap_or(0) as u32, sign, accumulates);

    let mut memory = random_bytes(MEMORY, rng);
    let [is_m_major, is_n_major] = ["transpose_a", "transpose_b"].map(|name| immediate(name) == Some(1));
    let a_tile = Tile {
        start: 0,
        swizzle: SWIZZLES[(round + 1) % SWIZZLES.len()],
        by_rows: !is_m_major,
        is_k_major: !is_m_major,
    };
    let b_tile = Tile { start: B_START, swizzle: SWIZZLES[round], by_rows: is_n_major, is_k_major: !is_n_major };
    let mut record = [0; RECORD];
    record[A_TILE..B_TILE].copy_from_slice(&a_tile.write(&product.a, &mut memory));
    record[B_TILE..METADATA].copy_from_slice(&b_tile.write(&product.b, &mut memory));
    record[ACCUMULATE] = accumulates.into();
    let mut records = [record; THREADS];
    for (operand, start, matrices) in
        [("a", A, Some(&product.a)), ("d", D, Some(&product.c)), ("metadata", METADATA, product.metadata.as_ref())]
    {
        let Some((fragment, matrices)) = fragment(instruction, operand).zip(matrices) else { continue };
        for (thread, register) in iproduct!(0..THREADS, 0..(fragment.elements / fragment.packed) as usize) {
            records[thread][start + register] = matrices.register(fragment, thread, register) as u32;
        }
    }

    let d = fragment(instruction, "d").expect("it has an accumulator");
    let places = iproduct!(0..THREADS, 0..(d.elements / d.packed) as usize);
    let sums: Vec<_> =
        places.map(|(thread, register)| (thread, register, expected.register(d, thread, register) as u32)).collect();
    library.memory.write(&memory);
    for variant in &subject.variants {
        library.records.write(records.as_flattened());
        let arguments = [library.records.address, size_of_val(&record) as u64, library.memory.address];
        library.kernel(variant, FRAME).launch(Grid::line(1, THREADS as u32), &arguments);
        let after: Vec<u32> = library.records.read(THREADS * RECORD);
        for &(thread, register, expected) in &sums {
            let actual = after[thread * RECORD + D + register];
            if actual != expected {
                let label = &variant.label;
                return Err(format!(
                    "{label}: d[{register}] of thread {thread} is {actual:#x}, and should be {expected:#x}"
                ));
            }
        }
    }
    Ok(())
}

/// A matrix in shared memory, in one of the PTX manual's canonical layouts. Its lines, which are its rows or its
/// columns, are cut into pieces as wide as the swizzle. The pieces of eight lines lie together as an atom.
struct Tile {
    start: u32,
    swizzle: u32,
    by_rows: bool,
    /// Whether the lines go along K.
    is_k_major: bool,
}

impl Tile {
    /// Returns the arguments of its descriptor's builder: start, leading offset, stride offset, swizzle and advance.
    fn write(&self, matrix: &Matrices, memory: &mut [u8]) -> [u32; 5] {
        let ([_, rows, columns], width) = (matrix.size, matrix.width());
        let line_bytes = width * if self.by_rows { columns } else { rows } / 8;
        // A swizzled line along K must be one piece. It goes to the end of a wider one.
        let is_one_piece = self.is_k_major && self.swizzle > SWIZZLES[0];
        let swizzle = if is_one_piece { self.swizzle.max(line_bytes) } else { self.swizzle };
        let advance = if is_one_piece { swizzle - line_bytes } else { 0 };
        let next_piece = 8 * swizzle;
        let next_lines = next_piece * line_bytes.div_ceil(swizzle);

        for (row, column) in iproduct!(0..rows, 0..columns) {
            let (line, index) = if self.by_rows { (row, column) } else { (column, row) };
            let byte = advance + index * width / 8;
            let atom = self.start + line / 8 * next_lines + byte / swizzle * next_piece;
            let plain = atom + line % 8 * swizzle + byte % swizzle;
            let bytes = &mut memory[(plain ^ (plain / 128 % (swizzle / 16) * 16)) as usize..];
            let bits = matrix.bits([0, row, column]);
            if width == 1 {
                bytes[0] = bytes[0] & !(1 << (index % 8)) | (bits as u8) << (index % 8);
            } else {
                bytes[..width as usize / 8].copy_from_slice(&bits.to_le_bytes()[..width as usize / 8]);
            }
        }
        let is_swapped = !self.is_k_major && swizzle == SWIZZLES[0];
        let [leading, stride] = if is_swapped { [next_lines, next_piece] } else { [next_piece, next_lines] };
        [self.start, leading, stride, swizzle, advance]
    }
}
