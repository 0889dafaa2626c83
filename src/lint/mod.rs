//! `nvgen lint`: checks the inline PTX in C, C++, CUDA, Rust and Python sources.
//!
//! `read` finds the `asm` statements of a file, `body` parses and resolves each, and the `rules` judge it.

mod asm;
mod body;
mod check;
mod read;
mod replacement;
mod report;
mod rules;

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use itertools::Itertools as _;

use self::check::Checker;
use self::report::Report;
use self::rules::RULES;
use crate::error::{Diagnostic, Error, Result};
use crate::load::{self, Request};
use crate::source::SourceFile;
use crate::{Generator, parallel, user_sources};

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders with C, C++, CUDA, Rust or Python sources
    #[arg(value_name = "PATH", required_unless_present = "rules")]
    paths: Vec<PathBuf>,
    /// Do not report these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = PossibleValuesParser::new(RULES.iter().map(|rule| rule.name)))]
    allow: Vec<String>,
    /// How to write the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// List the statements whose text is put together elsewhere
    #[arg(long)]
    list_skipped: bool,
    /// Describe the rules, and check nothing
    #[arg(long, conflicts_with = "paths")]
    rules: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

#[derive(Default)]
pub struct Outcome {
    pub output: String,
    pub has_findings: bool,
    /// The files and folders that could not be read. They stop no others.
    pub failures: Error,
}

pub fn run(args: &Args, generator: &Generator, architectures: &[String]) -> Result<Outcome> {
    if args.rules {
        return Ok(Outcome { output: report::rules_page(), ..Outcome::default() });
    }
    let request = &generator.request;
    if !request.families.is_empty() {
        return Err(Diagnostic::new("`lint` takes no --family, since it must know every instruction").into());
    }
    let database = generator.load_for(&Request { llvm: request.llvm, ..Request::default() })?;
    let mut architectures = architectures.iter().unique().cloned().map(Some).collect_vec();
    if architectures.is_empty() && request.ptx.is_some() {
        architectures.push(None);
    }
    let selection = |target| load::selection(&Request { target, ..request.clone() }, &[], &database.catalog);
    let targets: Vec<_> = architectures.into_iter().map(selection).try_collect()?;
    let rules = RULES.iter().filter(|rule| !args.allow.iter().any(|allowed| allowed == rule.name)).collect();
    let templates = generator.read_templates(None)?;
    let checker = Checker { database: &database, templates: &templates, targets: &targets, rules };

    let (mut report, mut failures) = (Report::default(), Error::default());
    let paths = args.paths.iter().flat_map(|root| sources(root, &mut failures)).unique().collect_vec();
    let reports: Vec<_> = parallel::map(&paths, |path| {
        let text = user_sources::read(path)?.filter(|text| text.contains("asm"));
        let file = text.map(|text| SourceFile::new("", &path.display().to_string(), &text));
        file.map_or_else(|| Ok(Report::default()), |file| checker.check(&file))
    });
    reports.into_iter().filter_map(|one| failures.keep(one)).for_each(|one| report.append(one));

    let output = match args.format {
        Format::Text => report.text(args.list_skipped),
        Format::Json => format!("{:#}\n", report.json(args.list_skipped)),
        Format::Sarif => format!("{:#}\n", report.sarif()),
    };
    Ok(Outcome { output, has_findings: !report.findings.is_empty(), failures })
}

/// A file that is named by itself may have any ending.
fn sources(root: &Path, failures: &mut Error) -> Vec<PathBuf> {
    const ENDINGS: [&str; 16] =
        ["c", "cc", "cpp", "cxx", "cu", "cuh", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tpp", "rs", "py"];
    let is_source = |path: &Path| path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending == *known));
    user_sources::find(root, failures).into_iter().filter(|path| path == root || is_source(path)).collect()
}
