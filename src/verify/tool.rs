//! Finds a compiler, and runs it on a text.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::batch::bisect;
use super::trace::{self, CompiledFunction};
use crate::{Diagnostic, Result};

pub struct Tool(PathBuf);

/// What a tool wrote to its output file, or to its standard error if it failed.
pub type Output = Result<Vec<u8>, String>;

impl Tool {
    /// The program that the user named, or else the first of `names` on `PATH`.
    pub fn find(named: Option<&Path>, names: &[&str]) -> Result<Option<Self>> {
        match named.map(|path| Self(path.into())) {
            Some(tool) => tool.ask("--version").map(|_| Some(tool)),
            None => Ok(names.iter().map(|name| Self(name.into())).find(|tool| tool.ask("--version").is_ok())),
        }
    }

    /// Its standard output for a flag like `--help`.
    pub fn ask(&self, flag: &str) -> Result<String> {
        let output =
            Command::new(&self.0).arg(flag).output().map_err(|error| Diagnostic::io("run", &self.0, &error))?;
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// Compiles the text of each case, which defines one function. Gives what `examine` says of that function's PTX,
    /// or else why the tool fails on the text.
    pub fn examine<C, R>(
        &self,
        flags: &[&str],
        cases: &[(C, String)],
        examine: impl Fn(&C, &CompiledFunction) -> R,
    ) -> Result<Vec<Result<R, String>>> {
        bisect(cases, &|cases| {
            let source: String = cases.iter().map(|(_, text)| &**text).collect();
            Ok(self.compile(flags, &source)?.map_err(|messages| gist(&messages)).and_then(|ptx| {
                let ptx = String::from_utf8_lossy(&ptx);
                let mut functions = trace::functions(&ptx)?;
                functions.retain(|function| function.name.starts_with("probe_"));
                if functions.len() != cases.len() {
                    return Err("it gives no function".into());
                }
                Ok(cases.iter().zip(&functions).map(|((case, _), function)| examine(case, function)).collect())
            }))
        })
    }

    pub fn compile(&self, flags: &[&str], source: &str) -> Result<Output> {
        let attempt = || -> io::Result<Output> {
            let folder = tempfile::tempdir()?;
            let (input, output) = (folder.path().join("in"), folder.path().join("out"));
            fs::write(&input, source)?;
            fs::write(&output, "")?;
            let mut command = Command::new(&self.0);
            // A crash is an answer here, and its backtrace would take seconds to symbolise.
            command.env("LLVM_DISABLE_SYMBOLIZATION", "1").args(flags).arg(&input).arg("-o").arg(&output);
            let ran = command.output()?;
            let messages = String::from_utf8_lossy(&ran.stderr).replace(&*input.to_string_lossy(), "probe");
            Ok(if ran.status.success() { Ok(fs::read(output)?) } else { Err(format!("{messages}{}", ran.status)) })
        };
        attempt().map_err(|error| Diagnostic::io("run", &self.0, &error).into())
    }
}

/// The first error among a tool's messages, or else their first line.
pub fn gist(messages: &str) -> String {
    let mut lines = messages.lines();
    let error = lines.clone().find(|line| ["error", "ERROR", "fatal"].iter().any(|word| line.contains(word)));
    let line = error.or(lines.next()).unwrap_or_default();
    line.rsplit_once("error: ").map_or(line, |(_, rest)| rest).into()
}
