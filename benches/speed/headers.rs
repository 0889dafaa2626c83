//! What the headers add to a compile.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::iproduct;

use crate::measure::{Cost, Goal, measure, row};
use crate::tools::{self, checkout, scratch};

/// Compiles `source` for the device, and for the host too if the compiler can.
pub fn compile(compiler: &str, source: &Path, headers: &Path) -> Vec<Command> {
    let mut command = match compiler {
        "nvcc" => tools::cuda("nvcc"),
        "NVRTC" => tools::nvrtc(),
        _ => tools::llvm("clang++"),
    };
    let include = |path| format!("-I{}", tools::cuda_path(path).display());
    match compiler {
        "nvcc" => command.args(["-c", "-gencode=arch=compute_90a,code=sm_90a"]),
        "NVRTC" => command.arg("-arch=compute_90a").args(["include", "include/cccl"].map(include)),
        _ => command.args(tools::toolkit_for_clang()).args([
            "-c",
            "-O2",
            "--cuda-gpu-arch=sm_90a",
            "-Wno-unknown-cuda-version",
        ]),
    };
    let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench.o");
    command.arg(format!("-I{}", headers.display())).arg(source).arg("-o").arg(object);
    vec![command]
}

/// 64 loads, no two with the same modifiers.
fn distinct_calls() -> String {
    let evictions = ["none", "L1_evict_first", "L1_evict_last", "L1_no_allocate"];
    let variants = iproduct!(["relaxed", "acquire"], ["cta", "cluster", "gpu", "sys"], evictions, ["none", "L2_128B"]);
    let call = |(index, (order, scope, eviction, size))| {
        format!(
            "p[{index} + 64] = nvptx::ld<m::{order}, m::{scope}, m::global, m::{eviction}, m::{size}>(p + {index});\n"
        )
    };
    variants.enumerate().map(call).fold("namespace m = nvptx::mod;\n".into(), |all, call| all + &call)
}

fn including(compiler: &str, folder: &Path, share_before: Option<f64>) {
    let (whole, cut) = (tools::generated("headers"), folder.join("gemm"));
    let kernel = |(name, start, body, headers): (&str, &str, &str, &Path)| {
        let source = folder.join(name).with_extension("cu");
        fs::write(&source, format!("{start}\n__global__ void kernel(int *p) {{ {body} }}\n")).unwrap();
        compile(compiler, &source, headers)
    };
    let sources = [
        ("none", "", "", &*whole),
        ("peer", "#include <cuda/ptx>", "", &whole),
        ("generic", "#include <nvptx.hpp>", "", &whole),
        ("calls", "#include <nvptx.hpp>", &distinct_calls(), &whole),
        ("used", "#include <nvptx.hpp>", "", &cut),
        ("flat", "#include <nvptx.h>", "", &whole),
    ];
    let [none, peer, generic, calls, used, flat] = measure(11, || (), sources.map(kernel));
    let added = |cost: Cost| cost.less(none).time();
    let wrappers = tools::DATABASE.instructions().filter(|instruction| instruction.no_wrapper.is_none()).count();
    for (what, cost, goal) in [
        ("`nvptx.hpp`", generic, Goal::AtMost(0.5)),
        ("`nvptx.hpp` with 64 distinct calls", calls, Goal::AtMost(1.0)),
        ("the cut for `gemm.cu`", used, Goal::AtMost(0.1)),
        ("`nvptx.h`", flat, share_before.map_or(Goal::None, |share| Goal::AtMost(share * wrappers as f64 / 1e3))),
    ] {
        row(&format!("what {what} adds under {compiler}, against `<cuda/ptx>`"), added(cost), added(peer), goal);
    }
}

pub fn all() {
    let folder = scratch("bench-include");
    let source = |example: &str| checkout(&format!("examples/kernels/{example}.cu"));
    let examples = ["relay", "gemm_sm80", "gemm_sm90"];
    for example in examples.into_iter().chain(["gemm"]) {
        nvgen::Generator::new().used_by(source(example)).write("headers", folder.join(example)).unwrap();
    }
    // What `nvptx.h` added for each thousand wrappers in version 0.1, as a share of what `<cuda/ptx>` adds.
    for (compiler, share_before) in [("nvcc", Some(0.077)), ("NVRTC", None), ("Clang", Some(0.193))] {
        including(compiler, &folder, share_before);
    }

    // The twins need the standard library, which NVRTC lacks.
    fs::copy(checkout("tests/gpu/kernels/by_hand.hpp"), folder.join("nvptx.hpp")).unwrap();
    for (compiler, example) in iproduct!(["nvcc", "Clang"], examples) {
        let both = [&folder.join(example), &folder].map(|headers| compile(compiler, &source(example), headers));
        let [ours, twin] = measure(5, || (), both);
        let work = format!("`{example}.cu` on its cut under {compiler}, against its `asm` twin");
        row(&work, ours.time(), twin.time(), Goal::AtMost(1.1));
    }
}
