//! What the kernels of `kernels/edge_values.cu` must write.

use std::path::Path;

use fastrand::Rng;

use crate::call::expect_bytes;
use crate::device::{Buffer, Grid, Module};
use crate::report::Report;

const THREADS: usize = 256;
const SLOT: usize = 16;
const TYPES: usize = 24;
/// At any width these make the least and greatest integers, and the zeros, subnormals, infinities and NaNs of floats.
const EDGE_BYTES: [u8; 8] = [0x00, 0xff, 0x80, 0x7f, 0x01, 0x7c, 0xf0, 0xa8];

/// First every width's top byte over each filling, then seeded mixtures.
fn slots() -> Vec<[u8; SLOT]> {
    let edges = itertools::iproduct!([1, 2, 4, 8], EDGE_BYTES, [0x00, 0xff, 0x01]);
    let edges =
        edges.map(|(width, top, rest)| std::array::from_fn(|at| if at % width == width - 1 { top } else { rest }));
    let mut rng = Rng::with_seed(1);
    let mixtures = std::iter::repeat_with(|| [(); SLOT].map(|()| EDGE_BYTES[rng.usize(..EDGE_BYTES.len())]));
    edges.chain(mixtures).take(THREADS + 1).collect()
}

fn conversions(slot: &[u8; SLOT]) -> Vec<u8> {
    let word = i32::from_le_bytes(*slot.first_chunk().unwrap());
    [&word.to_le_bytes()[..], &i32::from(word as i8).to_le_bytes(), &i64::from(word).to_le_bytes()].concat()
}

fn chains(pair: &[[u8; SLOT]]) -> Vec<u8> {
    let [own, next] = [pair[0], pair[1]].map(u128::from_le_bytes);
    let word = |index: u32| u128::from((next >> (32 * index)) as u32);
    let half_row = word(0) * word(1) + ((word(2) * word(1)) << 64);
    let results = [own.overflowing_add(next), own.overflowing_sub(next), own.overflowing_add(half_row)];
    results
        .iter()
        .flat_map(|&(words, flag)| [&words.to_le_bytes()[..], &u32::from(flag).to_le_bytes()].concat())
        .collect()
}

pub fn check(folder: &Path, report: &mut Report) {
    let module = Module::load(&folder.join("edge_values.cu.cubin"));
    let slots = slots();
    let (input, sizes) = (Buffer::holding(slots.as_flattened()), Buffer::holding(&[0_u32; TYPES]));
    let run = |name: &str, bytes: usize, more: &[u64]| {
        let out = Buffer::holding(&vec![0_u8; bytes]);
        module.kernel(name).launch(Grid::line(1, THREADS as u32), &[&[input.address, out.address], more].concat());
        out.read::<u8>(bytes)
    };

    let carried = run("every_type", TYPES * THREADS * SLOT, &[sizes.address]);
    for (index, (size, carried)) in sizes.read::<u32>(TYPES).into_iter().zip(carried.chunks(THREADS * SLOT)).enumerate()
    {
        assert!(size > 0, "the kernel has fewer types");
        let of_neighbour = |at: usize| if at % SLOT < size as usize { slots[(at / SLOT) ^ 1][at % SLOT] } else { 0 };
        let expected: Vec<_> = (0..THREADS * SLOT).map(of_neighbour).collect();
        report.expect(&format!("type {index} in edge_values.cu"), expect_bytes(carried, &expected));
    }
    let converted: Vec<_> = slots[..THREADS].iter().flat_map(conversions).collect();
    for (name, expected) in [("conversions", converted), ("chains", slots.windows(2).flat_map(chains).collect())] {
        report.expect(&format!("{name} in edge_values.cu"), expect_bytes(&run(name, expected.len(), &[]), &expected));
    }
}
