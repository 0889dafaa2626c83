//! The command line.

mod arguments;
mod checkout;
mod diff;
mod generate;
mod json;
mod list;
mod show;

use std::io::{self, Write as _};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use clap::{CommandFactory as _, Parser as _};
use schemars::generate::SchemaSettings;

use self::arguments::{Cli, Command, Document};
use crate::read::Or;
use crate::read::format::{FamilyFile, SharedFile};
use crate::{Database, Diagnostic, Generator, Result, lookup, select};

/// The exit status when a check finds a difference.
const DIFFERENCE: u8 = 1;
/// The exit status for bad input. clap uses the same for bad usage.
const BAD_INPUT: u8 = 2;

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Cli { command, input } = Cli::parse();
    run(command, &input.generator()).unwrap_or_else(|error| {
        note(&error.to_string());
        ExitCode::from(BAD_INPUT)
    })
}

fn run(command: Command, generator: &Generator) -> Result<ExitCode> {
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
            let database = until_exit(generator.load_with(true)?);
            explain_selection(&database);
            if json { print_with(|out| json::write(&database, out)) } else { print(list::text(&database)) }
        }
        Command::Show { name } => print(show::show(generator, &name)?),
        Command::Diff(comparison) => diff::diff(generator, &comparison),
        Command::Verify(tools) => {
            let report = crate::verify::run(&tools, generator)?;
            print(report.to_string())?;
            let unless_failed = if report.is_complete() { ExitCode::SUCCESS } else { ExitCode::from(BAD_INPUT) };
            Ok(if report.has_failures() { ExitCode::from(DIFFERENCE) } else { unless_failed })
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

fn explain_selection(database: &Database) {
    select::empty_families(database).iter().for_each(|reason| note(&format!("note: {reason}")));
    lookup::misspelt_wrappers(database).iter().for_each(|warning| note(&format!("warning: {warning}")));
}

/// Freeing the database takes a good part of a run, and the process is about to end.
fn until_exit<T>(value: T) -> ManuallyDrop<T> {
    ManuallyDrop::new(value)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(text: impl AsRef<[u8]>) -> Result<ExitCode> {
    print_with(|out| out.write_all(text.as_ref()))
}

fn print_with(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> Result<ExitCode> {
    match write(&mut io::stdout()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write to standard output: {error}")).into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
fn note(text: &str) {
    drop(writeln!(io::stderr(), "{text}"));
}
