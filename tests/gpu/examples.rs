//! Checks the results of the kernels in `examples/kernels`, and times two beside their twins with hand-written `asm`.

use std::path::Path;
use std::{iter, mem, ptr};

use cudarc::cublas::{self, sys as blas};
use cudarc::driver::{result, sys};
use fastrand::Rng;
use half::bf16;

use crate::device::{self, Buffer, CONTEXT, Grid, Kernel, Module};
use crate::report::Report;
use crate::values::random_bytes;

/// The builds of a timed example: each with the wrappers, then with `asm`.
const BUILDS: [&str; 4] = ["cu", "cu.by_hand", "rs", "rs.by_hand"];
const LEAST_RELATIVE_SPEED: f64 = 0.98;
const ROUNDS: usize = 101;

pub fn check(folder: &Path, report: &mut Report) {
    let load = |name: &str, build: &str| Module::load(&folder.join(format!("{name}.{build}.cubin"))).kernel(name);
    let rng = &mut Rng::with_seed(1);
    for build in ["cu", "rs"] {
        report.expect(&format!("best_match.{build}"), best_match(load("best_match", build), rng));
    }
    checksum(BUILDS.map(|build| load("checksum", build)), rng, report);
    gemm(BUILDS.map(|build| load("gemm", build)), rng, report);
    report.note_calls(include_str!("../../examples/kernels/gemm.cu"));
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

fn expect_equal(actual: Vec<u32>, expected: Vec<u32>) -> Result<(), String> {
    if actual == expected { Ok(()) } else { Err(format!("got {actual:?}, not {expected:?}")) }
}

fn multiprocessors() -> u32 {
    CONTEXT.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT).unwrap() as u32
}

fn checksum(kernels: [Kernel; 4], rng: &mut Rng, report: &mut Report) {
    let words: Vec<_> = (0..1 << 29).map(|_| rng.u32(..)).collect();
    let (packets, copy, total) = (Buffer::holding(&words), Buffer::holding(&words), Buffer::holding(&[0_u32]));
    let grid = Grid::line(multiprocessors() * 8, 256);
    let launch = |kernel: Kernel| kernel.launch(grid, &[packets.address, words.len() as u64 / 8, total.address]);
    let expected = words.iter().copied().fold(0, u32::wrapping_add);
    for (kernel, build) in iter::zip(kernels, BUILDS) {
        total.write(&[0_u32]);
        launch(kernel);
        report.expect(&format!("checksum.{build}"), expect_equal(total.read(1), vec![expected]));
    }
    // A copy reads and writes, so half as long a one moves as many bytes.
    let copy = || {
        unsafe { result::memcpy_dtod_async(copy.address, packets.address, copy.bytes / 2, ptr::null_mut()) }.unwrap()
    };
    race("checksum of 2 GiB, TB/s", packets.bytes as f64, kernels, launch, ("copy", copy), report);
}

/// The operands of C = A × Bᵀ.
struct Problem {
    sizes: [usize; 3],
    inputs: [Vec<u16>; 2],
    on_device: [Buffer; 2],
    maps: [Buffer; 2],
    c: Buffer,
}

impl Problem {
    fn new(sizes @ [m, n, k]: [usize; 3], rng: &mut Rng) -> Self {
        let inputs = [m, n]
            .map(|rows| (0..rows * k).map(|_| bf16::from_f32(rng.f32() * 2.0 - 1.0).to_bits()).collect::<Vec<_>>());
        let on_device = inputs.each_ref().map(|it| Buffer::holding(it));
        let maps = [tensor_map(&on_device[0], m, k, 128), tensor_map(&on_device[1], n, k, 256)];
        Self { sizes, inputs, on_device, maps, c: Buffer::holding(&vec![0_u16; m * n]) }
    }

    fn launch(&self, kernel: Kernel) {
        let [m, n, k] = self.sizes.map(|it| it as u64);
        let grid = Grid { shared_bytes: 4 * (128 + 256) * 128 + 1024, ..Grid::line(multiprocessors(), 288) };
        kernel.launch(grid, &[self.maps[0].address, self.maps[1].address, self.c.address, m, n, k]);
    }

    /// cuBLAS counts by columns, so it is asked for Cᵀ = B × Aᵀ.
    fn launch_cublas(&self, handle: blas::cublasHandle_t) {
        use blas::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
        let ([m, n, k], ty) = (self.sizes.map(|it| it as i32), blas::cudaDataType::CUDA_R_16BF);
        let [a, b, c] = [&self.on_device[0], &self.on_device[1], &self.c].map(|it| it.address as *mut _);
        let [one, zero] = [&1_f32, &0_f32].map(|it| ptr::from_ref(it).cast());
        let (sum, any) = (blas::cublasComputeType_t::CUBLAS_COMPUTE_32F, blas::cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT);
        unsafe {
            cublas::result::gemm_ex(
                handle,
                CUBLAS_OP_T,
                CUBLAS_OP_N,
                n,
                m,
                k,
                one,
                b,
                ty,
                k,
                a,
                ty,
                k,
                zero,
                c,
                ty,
                n,
                sum,
                any,
            )
        }
        .unwrap();
    }

    /// Every `step`th element of C, in double precision.
    fn reference(&self, step: usize) -> Vec<(usize, f64)> {
        let [m, n, k] = self.sizes;
        let row = |input: usize, row: usize| {
            self.inputs[input][row * k..][..k].iter().map(|&it| bf16::from_bits(it).to_f64())
        };
        (0..m * n)
            .step_by(step)
            .map(|at| (at, iter::zip(row(0, at / n), row(1, at % n)).map(|(a, b)| a * b).sum()))
            .collect()
    }

    /// C starts as NaN, and must end within a rounding to bfloat16 of the reference.
    fn check(&self, reference: &[(usize, f64)], launch: impl FnOnce()) -> Result<(), String> {
        self.c.write(&vec![u16::MAX; self.c.bytes / 2]);
        launch();
        let c: Vec<u16> = self.c.read(self.c.bytes / 2);
        reference.iter().try_for_each(|&(index, expected)| {
            let actual = bf16::from_bits(c[index]).to_f64();
            let close = (actual - expected).abs() <= expected.abs() / 256.0 + 0.005;
            close.then_some(()).ok_or_else(|| format!("element {index} is {actual}, not {expected}"))
        })
    }
}

fn tensor_map(matrix: &Buffer, rows: usize, columns: usize, box_rows: u32) -> Buffer {
    let mut map: sys::CUtensorMap = unsafe { mem::zeroed() };
    let status = unsafe {
        sys::cuTensorMapEncodeTiled(
            &mut map,
            sys::CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
            2,
            matrix.address as *mut _,
            [columns as u64, rows as u64].as_ptr(),
            [columns as u64 * 2].as_ptr(),
            [64, box_rows].as_ptr(),
            [1, 1].as_ptr(),
            sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
            sys::CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_128B,
            sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    };
    status.result().unwrap();
    Buffer::holding(&map.opaque)
}

fn gemm(kernels: [Kernel; 4], rng: &mut Rng, report: &mut Report) {
    let handle = cublas::result::create_handle().unwrap();
    // The small one is checked whole. It has more tiles than blocks, a short last band, and steps that wrap the ring.
    let (small, large) = (Problem::new([19 * 128, 8 * 256, 3 * 64], rng), Problem::new([8192; 3], rng));
    for (problem, step) in [(&small, 1), (&large, 4099)] {
        let (reference, sizes) = (problem.reference(step), problem.sizes);
        for (kernel, build) in iter::zip(kernels, BUILDS) {
            report.expect(&format!("gemm.{build} of {sizes:?}"), problem.check(&reference, || problem.launch(kernel)));
        }
        report.expect(&format!("cuBLAS of {sizes:?}"), problem.check(&reference, || problem.launch_cublas(handle)));
    }
    let operations = 2.0 * large.sizes.iter().product::<usize>() as f64;
    let cublas = ("cuBLAS", || large.launch_cublas(handle));
    race("gemm of 8192³, TFLOP/s", operations, kernels, |kernel| large.launch(kernel), cublas, report);
}

/// Times the builds and a yardstick in shuffled turns, so that all meet the same clocks, and takes the medians.
fn race(
    title: &str,
    work: f64,
    kernels: [Kernel; 4],
    launch: impl Fn(Kernel),
    (yardstick, launch_yardstick): (&str, impl Fn()),
    report: &mut Report,
) {
    let (mut order, rng) = ([0, 1, 2, 3, 4], &mut Rng::with_seed(1));
    let mut times = order.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        rng.shuffle(&mut order);
        for index in order {
            let once = || kernels.get(index).map_or_else(&launch_yardstick, |&kernel| launch(kernel));
            // While this one runs, the timed ones queue up behind it.
            once();
            times[index].push(device::seconds(|| (0..3).for_each(|_| once())) / 3.0);
        }
    }
    let [cuda, cuda_asm, rust, rust_asm, other] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        work / times[ROUNDS / 2] / 1e12
    });
    let digits = if other < 10.0 { 3 } else { 0 };
    for (language, speed, by_hand) in [("CUDA", cuda, cuda_asm), ("Rust", rust, rust_asm)] {
        let ratio = speed / by_hand;
        let row = format!(
            "{title} | {language} | {speed:.digits$} | {by_hand:.digits$} | {ratio:.3} | {yardstick}: {other:.digits$}"
        );
        let fast = (ratio >= LEAST_RELATIVE_SPEED).then_some(()).ok_or_else(|| "slower than hand-written asm".into());
        report.expect(&row, fast);
        report.speeds.push(row);
    }
}
