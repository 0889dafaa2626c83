//! Checks the results of the kernels in `examples/kernels`, and times them beside their twins with hand-written `asm`.

mod gemm;
mod product;
mod race;

use std::fmt::Debug;
use std::path::Path;
use std::{iter, ptr};

use cudarc::driver::{result, sys};
use fastrand::Rng;

use self::race::{Race, Twins};
use crate::device::{Buffer, CONTEXT, Grid, Kernel, Module};
use crate::report::Report;
use crate::values::random_bytes;

pub fn check(folder: &Path, report: &mut Report) {
    let rng = &mut Rng::with_seed(1);
    for source in ["best_match.cu", "best_match.rs"] {
        let kernel = Module::load(&folder.join(format!("{source}.cubin"))).kernel("best_match");
        report.expect(source, best_match(kernel, rng));
    }
    checksum(&["checksum.cu", "checksum.rs"].map(|source| Twins::load(folder, source, "checksum")), rng, report);
    gemm::check(folder, report);
    relay(folder, rng, report);
}

fn best_match(kernel: Kernel, rng: &mut Rng) -> Result<(), String> {
    let (query_tiles, key_tiles) = (9, 37);
    let (queries, keys) = (random_bytes(query_tiles * 256, rng), random_bytes(key_tiles * 256, rng));
    // The best scores lie above 2^31, and most others below.
    let weights: Vec<_> = (0..key_tiles).map(|_| rng.u32(..6000)).collect();
    let dot = |a: &[u8], b: &[u8]| iter::zip(a, b).map(|(&a, &b)| u32::from(a) * u32::from(b)).sum::<u32>();
    let score = |query| keys.chunks(16).enumerate().map(|(index, key)| dot(query, key) * weights[index / 16]).max();
    let expected: Vec<_> = queries.chunks(256).filter_map(|tile| tile.chunks(16).filter_map(score).max()).collect();

    let best = Buffer::holding(&vec![0_u32; query_tiles]);
    let [queries, keys, weights] = [Buffer::holding(&queries), Buffer::holding(&keys), Buffer::holding(&weights)];
    let arguments = [queries.address, keys.address, weights.address, key_tiles as u64, best.address];
    kernel.launch(Grid::line(query_tiles as u32, 128), &arguments);
    expect_equal(best.read(query_tiles), expected)
}

fn expect_equal<T: Debug + PartialEq>(actual: Vec<T>, expected: Vec<T>) -> Result<(), String> {
    match iter::zip(actual, expected).enumerate().find(|(_, (actual, expected))| actual != expected) {
        Some((index, (actual, expected))) => Err(format!("element {index} is {actual:?}, not {expected:?}")),
        None => Ok(()),
    }
}

fn multiprocessors() -> u32 {
    CONTEXT.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT).unwrap() as u32
}

fn checksum(twins: &[Twins], rng: &mut Rng, report: &mut Report) {
    let words: Vec<_> = (0..1 << 29).map(|_| rng.u32(..)).collect();
    let (packets, copy, total) = (Buffer::holding(&words), Buffer::holding(&words), Buffer::holding(&[0_u32]));
    let grid = Grid::line(multiprocessors() * 8, 256);
    let launch = |kernel: Kernel| kernel.launch(grid, &[packets.address, words.len() as u64 / 8, total.address]);
    let expected = words.iter().copied().fold(0, u32::wrapping_add);
    for (build, kernel) in race::builds(twins) {
        total.write(&[0_u32]);
        launch(*kernel);
        report.expect(build, expect_equal(total.read(1), vec![expected]));
    }
    // A copy reads and writes, so half as long a one moves as many bytes.
    let copy = || {
        unsafe { result::memcpy_dtod_async(copy.address, packets.address, copy.bytes / 2, ptr::null_mut()) }.unwrap()
    };
    let (title, work) = ("checksum of 2 GiB, TB/s".into(), packets.bytes as f64 / 1e12);
    Race { title, work, launch: &launch, yardstick: Some(("copy", &copy)) }.run(twins, report);
}

fn relay(folder: &Path, rng: &mut Rng, report: &mut Report) {
    let cluster = Grid { cluster: Some([8, 1, 1]), ..Grid::line(8, 1024) };
    for (name, grid) in
        [("relay_block", Grid::line(1, 1024)), ("relay_cluster", cluster), ("relay_grid", Grid::line(256, 128))]
    {
        let (twins, count) = ([Twins::load(folder, "relay.cu", name)], (grid.blocks[0] * grid.threads[0]) as usize);
        let inputs: Vec<_> = (0..count).map(|_| rng.u64(..1 << 40)).collect();
        let add = |sum: &mut u64, input: &u64| {
            *sum += input;
            Some(*sum)
        };
        // The tickets lie before the mailboxes, in the room of one.
        let (values, state) = (Buffer::holding(&inputs), Buffer::holding(&vec![[0_u64; 2]; 1 + count / 32]));
        let launch = |kernel: Kernel| {
            unsafe { result::memset_d8_async(state.address, 0, state.bytes, ptr::null_mut()) }.unwrap();
            kernel.launch(grid, &[values.address, state.address + 16, state.address]);
        };
        for (build, kernel) in race::builds(&twins) {
            values.write(&inputs);
            launch(*kernel);
            report.expect(build, expect_equal(values.read(count), inputs.iter().scan(0, add).collect()));
        }
        // The others end too soon to time more than their launch.
        if name == "relay_grid" {
            let (title, work) = (format!("{name}, million flags/s"), (count / 32) as f64 / 1e6);
            Race { title, work, launch: &launch, yardstick: None }.run(&twins, report);
        }
    }
}
