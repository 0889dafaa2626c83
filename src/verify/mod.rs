//! Puts the database through ptxas, llc and Clang.

mod batch;
mod boundary;
mod clang;
mod context;
mod effects;
mod llc;
mod neighbours;
mod ptxas;
mod report;
mod sample;
mod spelling;
mod targets;
mod tool;
pub mod trace;

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use self::context::Context;
use self::ptxas::Assemblers;
pub use self::report::Report;
use self::tool::Tool;
use crate::{Generator, Result, parallel};

/// Where the tools are.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The ptxas to use. Of several, the first that has an architecture serves it [default: ptxas on PATH]
    #[arg(long, value_name = "PROGRAM")]
    ptxas: Vec<PathBuf>,
    /// The llc to use [default: llc-RELEASE or llc on PATH]
    #[arg(long, value_name = "PROGRAM")]
    llc: Option<PathBuf>,
    /// The Clang to use [default: clang-RELEASE or clang on PATH]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
}

/// Checks what `generator` selects. A tool that was named and does not run is an error; one that is not on `PATH` is
/// noted in the report.
pub fn run(args: &Args, generator: &Generator) -> Result<Report> {
    let context = Context::load(generator)?;
    let rare = sample::rare_instructions(&context)?;
    let assemblers = Assemblers::find(&args.ptxas)?;
    let release = context.database.catalog.llvm.selected;
    let llc = Tool::find(args.llc.as_deref(), &[&format!("llc-{release}"), "llc"])?;
    let clang = Tool::find(args.clang.as_deref(), &[&format!("clang-{release}"), "clang"])?;

    let mut report = Report::new(&context.database);
    report.add(effects::findings(&context.database)?);
    let mut jobs = Vec::new();
    match &assemblers {
        Some(assemblers) => {
            jobs.extend(targets::jobs(&context, &rare, assemblers));
            jobs.extend(neighbours::jobs(&context, assemblers)?);
        }
        None => report.lacks("ptxas", context.database.instructions().count(), "instructions"),
    }
    match &llc {
        Some(llc) => jobs.extend(llc::jobs(&context, llc, assemblers.as_ref())),
        None => report.lacks(
            "llc",
            context.database.instructions().map(|instruction| instruction.forms.len()).sum(),
            "LLVM forms",
        ),
    }
    match &clang {
        Some(clang) => jobs.extend(clang::jobs(&context, clang)),
        None => report.lacks("clang", context.database.builtins().count(), "builtins"),
    }

    let style = ProgressStyle::with_template("verifying {wide_bar} {pos}/{len} batches, {elapsed}");
    let progress = ProgressBar::new(jobs.len() as u64).with_style(style.expect("the template is valid"));
    let findings: Vec<_> = parallel::map(&jobs, |job| job().inspect(|_| progress.inc(1)));
    progress.finish_and_clear();
    for findings in findings {
        report.add(findings?);
    }
    Ok(report)
}
