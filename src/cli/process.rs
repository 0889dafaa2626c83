//! The process's output streams and its exit.

use std::io::{self, Write as _};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use crate::{Database, Diagnostic, Result, lookup, select};

/// The exit status when a check finds a difference.
pub const DIFFERENCE: u8 = 1;
/// The exit status for bad input. clap uses the same for bad usage.
pub const BAD_INPUT: u8 = 2;

pub fn explain_selection(database: &Database) {
    select::empty_families(database).iter().for_each(|reason| note(&format!("note: {reason}")));
    lookup::misspelt_wrappers(database).iter().for_each(|warning| note(&format!("warning: {warning}")));
}

/// Freeing the database takes a good part of a run, and the process is about to end.
pub fn until_exit<T>(value: T) -> ManuallyDrop<T> {
    ManuallyDrop::new(value)
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<ExitCode> {
    print_with(|out| out.write_all(text.as_ref()))
}

pub fn print_with(write: impl FnOnce(&mut dyn io::Write) -> io::Result<()>) -> Result<ExitCode> {
    match write(&mut io::stdout()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::new(format!("cannot write to standard output: {error}")).into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(text: &str) {
    drop(writeln!(io::stderr(), "{text}"));
}
