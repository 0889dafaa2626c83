//! Runs the generated wrappers on a Hopper GPU. `scripts/gpu` starts it, and `docs/gpu.md` says what it checks.

mod call;
mod checks;
mod compile;
mod device;
mod examples;
mod library;
#[path = "../common/parallel.rs"]
mod parallel;
mod protocols;
mod report;
#[expect(dead_code, reason = "the toolchain tests use the rest")]
#[path = "../toolchain/tools.rs"]
mod tools;
mod values;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Parser, Subcommand};
use nvgen::{Database, Generator};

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
    Build,
    /// Run kernels that were built before, which needs no compiler
    Run,
}

fn parts() -> Vec<&'static str> {
    checks::FAMILIES.iter().map(|(name, _)| *name).chain(["kernels"]).collect()
}

fn main() -> ExitCode {
    let Cli { step, kernels, only } = Cli::parse();
    let wanted = |part: &&str| only.is_empty() || only.iter().any(|it| it == part);
    let families: Vec<_> = checks::FAMILIES.iter().map(|(name, _)| *name).filter(wanted).collect();
    if let Step::Build = step {
        compile::all(&kernels, &families);
        return ExitCode::SUCCESS;
    }

    let card = CONTEXT.name().unwrap();
    assert_eq!(CONTEXT.compute_capability().unwrap(), (9, 0), "{card} is no Hopper GPU");
    println!("{card}");
    let (selected, mut report) = (compile::selection().load().unwrap(), Report::default());
    check_cases(&kernels, &selected, &families, &mut report);
    if wanted(&"kernels") {
        protocols::check(&kernels, &mut report);
        examples::check(&kernels, &mut report);
    }
    report.print(&Generator::new().load().unwrap(), &selected);
    if report.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn check_cases(folder: &Path, selected: &Database, families: &[&str], report: &mut Report) {
    eprintln!("the driver is compiling the cases");
    let library = Library::load(folder, selected, families);
    for family in families {
        eprintln!("checking {family}");
        for (name, subject) in library.subjects.iter().filter(|(_, it)| *it.instruction.family == **family) {
            if let Some(proof) = report.expect(name, checks::check(&library, subject)).flatten() {
                report.executed.insert(name.clone(), (proof, subject.forms()));
            }
        }
    }
    for (fault, caught) in checks::plant_faults(&library, families) {
        report.planted += usize::from(caught);
        report.expect(&fault, caught.then_some(()).ok_or_else(|| "this planted fault went unnoticed".into()));
    }
}
