//! Runs the generated wrappers on a Hopper GPU. `scripts/gpu` starts it, and `docs/gpu.md` says what it checks.

mod call;
mod checks;
mod compile;
mod device;
mod edge_values;
mod examples;
mod frame;
mod library;
#[path = "../common/parallel.rs"]
mod parallel;
mod protocols;
mod report;
mod sample;
#[path = "../common/sampling.rs"]
mod sampling;
mod script;
#[expect(dead_code, reason = "the toolchain tests use the rest")]
#[path = "../toolchain/tools.rs"]
mod tools;
mod values;
mod workers;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};

use crate::device::CONTEXT;
use crate::library::Library;
use crate::report::Report;

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    step: Step,
    /// The folder of built kernels
    #[arg(long, global = true, default_value = "target/gpu")]
    kernels: PathBuf,
    /// Only these families' cases, or the hand-written `kernels`
    #[arg(long, global = true, value_delimiter = ',', value_parser = PossibleValuesParser::new(parts()))]
    only: Vec<String>,
}

#[derive(Subcommand)]
enum Step {
    /// Build the kernels, which needs no GPU
    Build {
        /// Only a few cases of each family, and no twins of the examples
        #[arg(long, conflicts_with = "only")]
        sample: bool,
    },
    /// Run kernels that were built before, which needs no compiler
    Run,
    /// Be one of the processes of a run
    #[command(hide = true)]
    Work,
}

fn families() -> impl Iterator<Item = &'static str> {
    checks::FAMILIES.iter().map(|(name, _)| *name)
}

fn parts() -> Vec<&'static str> {
    families().chain(["kernels"]).collect()
}

fn main() -> ExitCode {
    let Cli { step, kernels, only } = Cli::parse();
    let wanted = |part: &&str| only.is_empty() || only.iter().any(|name| name == part);
    let families: Vec<_> = families().filter(wanted).collect();
    match step {
        Step::Build { sample } => compile::all(&kernels, &families, wanted(&"kernels"), sample),
        Step::Work => workers::serve(&Library::load(&kernels, &families)),
        Step::Run => return run(&kernels, &families, wanted(&"kernels")),
    }
    ExitCode::SUCCESS
}

fn run(folder: &Path, families: &[&str], with_kernels: bool) -> ExitCode {
    let card = CONTEXT.name().unwrap();
    assert_eq!(CONTEXT.compute_capability().unwrap(), (9, 0), "{card} is no Hopper GPU");
    println!("{card}");
    let mut report = Report::default();
    workers::check_cases(folder, families, &mut report);
    if with_kernels {
        // They are timed, so they have the card to themselves.
        let ended = panic::catch_unwind(AssertUnwindSafe(|| {
            protocols::check(folder, &mut report);
            edge_values::check(folder, &mut report);
            examples::check(folder, &mut report);
        }));
        report.expect("the hand-written kernels", ended.map_err(|_| "they did not run to their end".into()));
    }
    report.print();
    report.write_failures(&folder.join("failures.log"));
    if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
