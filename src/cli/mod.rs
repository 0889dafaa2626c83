//! The command line.

mod arguments;
mod checkout;
mod diff;
mod generate;
mod json;
mod list;
mod process;
mod show;

use std::process::ExitCode;

use clap::{CommandFactory as _, Parser as _};
use schemars::generate::SchemaSettings;

use self::arguments::{Cli, Command, Document, Input};
use self::process::{BAD_INPUT, DIFFERENCE, explain_selection, note, print, until_exit};
use crate::read::Or;
use crate::read::format::FamilyFile;
use crate::read::format::shared::SharedFile;
use crate::{Diagnostic, Result};

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Cli { command, input } = Cli::parse();
    run(command, input).unwrap_or_else(|error| {
        note(&error.to_string());
        ExitCode::from(BAD_INPUT)
    })
}

fn run(command: Command, input: Input) -> Result<ExitCode> {
    let targets = input.target.clone();
    if targets.len() > 1 && !matches!(command, Command::Lint(_)) {
        return Err(Diagnostic::new("only `lint` takes more than one --target").into());
    }
    let generator = &input.generator();
    match command {
        Command::Headers(to) => generate::outputs(generator, Some("headers"), &to),
        Command::Rust(to) => generate::outputs(generator, Some("rust"), &to),
        Command::Python(to) => generate::outputs(generator, Some("python"), &to),
        Command::Tables(to) => generate::outputs(generator, Some("tables"), &to),
        Command::Tests(to) => generate::outputs(generator, Some("tests"), &to),
        Command::Docs(to) => generate::outputs(generator, Some("docs"), &to),
        Command::All(to) => generate::outputs(generator, None, &to),
        Command::Render { template, out, check } => generate::template(generator, &template, out.as_deref(), check),
        Command::List { json } => {
            let database = until_exit(generator.load()?);
            explain_selection(&database);
            if json { json::print(&database, &json::Entries::all(&database)) } else { print(list::text(&database)) }
        }
        Command::Show { name, json } => show::show(generator, &name, json),
        Command::Diff(comparison) => diff::diff(generator, &comparison),
        Command::Verify(tools) => {
            let report = crate::verify::run(&tools, generator)?;
            print(report.to_string())?;
            let unless_failed = if report.is_complete() { ExitCode::SUCCESS } else { ExitCode::from(BAD_INPUT) };
            Ok(if report.has_failures() { ExitCode::from(DIFFERENCE) } else { unless_failed })
        }
        Command::Lint(arguments) => {
            let outcome = crate::lint::run(&arguments, generator, &targets)?;
            print(outcome.output)?;
            outcome.failures.or(if outcome.has_findings { ExitCode::from(DIFFERENCE) } else { ExitCode::SUCCESS })
        }
        Command::Schema { of } => {
            let schema = match of {
                Document::Definitions => schemars::schema_for!(Or<FamilyFile, SharedFile>),
                Document::List => {
                    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<json::List>()
                }
            };
            print(format!("{:#}\n", schema.as_value()))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            print(script)
        }
    }
}
