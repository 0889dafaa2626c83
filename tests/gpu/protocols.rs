//! What the kernels of `kernels/protocols.cu` and its Rust twin must write.

use std::path::Path;

use fastrand::Rng;

use crate::call::expect_bytes;
use crate::device::{Buffer, Grid, Module};
use crate::report::Report;
use crate::values::random_bytes;

const THREADS: usize = 128;
const CLUSTER: usize = 4;
const SHARED_BYTES: usize = 128 * THREADS;

type Reference = fn(&[u8]) -> Vec<u8>;

const KERNELS: [(&str, usize, Reference); 4] = [
    ("load_structs", 1, load_structs),
    ("store_across_cluster", CLUSTER, store_across_cluster),
    ("copy_small", 1, copy_small),
    ("copy_bulk", 1, copy_bulk),
];

pub fn check(folder: &Path, report: &mut Report) {
    let input = random_bytes(1 << 16, &mut Rng::with_seed(1));
    let on_device = Buffer::holding(&input);
    for build in ["protocols.cu", "protocols.rs"] {
        let module = Module::load(&folder.join(format!("{build}.cubin")));
        for (name, blocks, reference) in KERNELS {
            let expected = reference(&input);
            let out = Buffer::holding(&vec![0x55_u8; expected.len()]);
            let (cluster, shared_bytes) = (Some([blocks as u32, 1, 1]), SHARED_BYTES as u32 + 16);
            let grid = Grid { cluster, shared_bytes, ..Grid::line(blocks as u32, THREADS as u32) };
            module.kernel(name).launch(grid, &[on_device.address, out.address]);
            report.expect(&format!("{name} in {build}"), expect_bytes(&out.read(expected.len()), &expected));
        }
    }
    report.note_calls(include_str!("kernels/protocols.cu"));
}

/// For each size of object: every third one, then one for each warp.
fn load_structs(input: &[u8]) -> Vec<u8> {
    let indices = || (0..THREADS).map(|thread| thread * 3).chain((0..THREADS).map(|thread| thread / 32));
    let objects = |size: usize| indices().flat_map(move |index| &input[index * size..][..size]);
    [3, 6, 20, 24, 32, 96].into_iter().flat_map(objects).copied().collect()
}

/// A thread gets a word from the same thread of each other block, and names two of those blocks.
fn store_across_cluster(input: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for (rank, thread) in (0..CLUSTER * THREADS).map(|index| (index / THREADS, index % THREADS)) {
        for word in 0..3 {
            let sender = (rank + CLUSTER - word - 1) % CLUSTER;
            out.extend(&input[((sender * THREADS + thread) * 3 + word) * 4..][..4]);
        }
        out.extend([1, 3].into_iter().flat_map(|step| (((rank + step) % CLUSTER) as u32).to_le_bytes()));
    }
    out
}

/// A thread has eight pieces of 16 bytes, all ones at first. The last four copies read only a part, and add zeros.
fn copy_small(input: &[u8]) -> Vec<u8> {
    let mut out = vec![0xff; SHARED_BYTES];
    for (index, (to, from)) in out.chunks_mut(16).zip(input.chunks(16)).enumerate() {
        let size = [4, 8, 16, 16][index % 4];
        let read = if index % 8 < 4 { size } else { index / 8 % (size + 1) };
        to[..size].fill(0);
        to[..read].copy_from_slice(&from[..read]);
    }
    out
}

/// The halves change places, and every bit is inverted.
fn copy_bulk(input: &[u8]) -> Vec<u8> {
    let (low, high) = input[..SHARED_BYTES].split_at(SHARED_BYTES / 2);
    high.iter().chain(low).map(|byte| !byte).collect()
}
