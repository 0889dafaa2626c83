//! Builds a sample of what `scripts/gpu` runs on a card, and with it the kernels in `examples/kernels`.

use std::process::Command;

use crate::tools::{checkout, cuda, run, scratch};

/// Each example, and machine instructions that it is there to show.
const EXAMPLES: [(&str, &[&str]); 3] = [
    ("best_match", &["LDG.E.CONSTANT", "IMMA.16816.U8.U8", ".MAX.STRONG.SM"]),
    ("checksum", &["LDG.E.128.CONSTANT", "REDUX.SUM", "REDG.E.ADD.STRONG.GPU"]),
    ("gemm", &["UTMALDG.2D", "HGMMA.64x256x16.F32.BF16"]),
];

#[test]
fn the_gpu_tests_build_and_the_examples_become_cubins() {
    let kernels = scratch("gpu");
    run(Command::new(checkout("scripts/gpu")).args(["build", "--sample", "--kernels"]).arg(&kernels));
    for (example, instructions) in EXAMPLES {
        for language in ["cu", "rs"] {
            let code = run(cuda("nvdisasm").arg(kernels.join(format!("{example}.{language}.cubin"))));
            for instruction in instructions {
                assert!(code.contains(instruction), "{example}.{language} has no {instruction}");
            }
        }
    }
}
