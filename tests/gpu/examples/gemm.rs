//! The matrix products. Small ones are checked whole, and a large one in samples before it is timed.

use std::path::Path;

use cudarc::cublas;

use super::multiprocessors;
use super::product::{Format, Product};
use super::race::{self, Race, Twins};
use crate::device::{Grid, Kernel};
use crate::report::Report;

/// Both kinds of kernel have tiles of so many rows.
const TILE_M: u32 = 128;
const SAMPLE_STEP: usize = 4099;

#[derive(Clone, Copy)]
enum Design {
    Hopper { tile_n: u32 },
    Sm80,
}

/// Each kernel with its sources, and the format of its inputs.
const KERNELS: [(&str, &[&str], Design, Format); 5] = [
    ("gemm", &["gemm.cu", "gemm.rs"], Design::Hopper { tile_n: 256 }, Format::Bfloat),
    ("gemm_sm90", &["gemm_sm90.cu"], Design::Hopper { tile_n: 256 }, Format::Bfloat),
    ("gemm_sm90_half", &["gemm_sm90.cu"], Design::Hopper { tile_n: 128 }, Format::Half),
    ("gemm_sm80", &["gemm_sm80.cu"], Design::Sm80, Format::Bfloat),
    ("gemm_sm80_half", &["gemm_sm80.cu"], Design::Sm80, Format::Half),
];

impl Design {
    /// The sizes of the small products, and the side of the large one.
    fn sizes(self) -> (&'static [[usize; 3]], usize) {
        match self {
            // More tiles than blocks, a short last band, and steps that wrap the ring.
            Self::Hopper { .. } => (&[[19 * 128, 8 * 256, 3 * 64]], 8192),
            // Edges within a tile on all three sides; and less than one step.
            Self::Sm80 => (&[[333, 197, 168], [1, 1, 8], [129, 127, 24]], 4096),
        }
    }

    fn launcher(self, product: &Product) -> Box<dyn Fn(Kernel)> {
        let ([m, n, k], c) = (product.sizes.map(|size| size as u64), product.c.address);
        match self {
            Self::Hopper { tile_n } => {
                let maps = [product.tensor_map(0, TILE_M), product.tensor_map(1, tile_n)];
                let grid =
                    Grid { shared_bytes: 4 * (TILE_M + tile_n) * 128 + 1024, ..Grid::line(multiprocessors(), 288) };
                Box::new(move |kernel| kernel.launch(grid, &[maps[0].address, maps[1].address, c, m, n, k]))
            }
            Self::Sm80 => {
                let [a, b] = product.inputs.each_ref().map(|input| input.address);
                let blocks = [m, n, 1].map(|size| (size as u32).div_ceil(TILE_M));
                Box::new(move |kernel| kernel.launch(Grid { blocks, ..Grid::line(1, 128) }, &[a, b, c, m, n, k]))
            }
        }
    }
}

pub fn check(folder: &Path, report: &mut Report) {
    let handle = cublas::result::create_handle().unwrap();
    for (name, sources, design, format) in KERNELS {
        let twins: Vec<_> = sources.iter().map(|source| Twins::load(folder, source, name)).collect();
        let formats = [format, if let Design::Sm80 = design { Format::Single } else { format }];
        let mut checked = |sizes, step| {
            let product = Product::new(sizes, formats, step);
            let launch = design.launcher(&product);
            for (build, kernel) in race::builds(&twins) {
                report.expect(&format!("{build} of {sizes:?}"), product.check(|| launch(*kernel)));
            }
            (product, launch)
        };
        let (small, side) = design.sizes();
        small.iter().for_each(|&sizes| _ = checked(sizes, 1));
        let (large, launch) = checked([side; 3], SAMPLE_STEP);

        let cublas = || large.launch_cublas(handle);
        report.expect(&format!("cuBLAS beside {name}"), large.check(cublas));
        let (title, work) = (format!("{name} of {side}³, TFLOP/s"), 2.0 * side.pow(3) as f64 / 1e12);
        Race { title, work, launch: &launch, yardstick: Some(("cuBLAS", &cublas)) }.run(&twins, report);
    }
}
