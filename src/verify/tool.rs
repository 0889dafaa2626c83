//! Finds a compiler, and runs it on a text.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::batch::bisect;
use super::trace::{self, Function};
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

    /// What it prints for a flag like `--help`.
    pub fn ask(&self, flag: &str) -> Result<String> {
        let output =
            Command::new(&self.0).arg(flag).output().map_err(|error| Diagnostic::io("run", &self.0, &error))?;
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// Compiles texts that each define one function. Gives its PTX, or else why the tool fails on that text.
    pub fn functions(&self, flags: &[&str], texts: &[String]) -> Result<Vec<Result<Function, String>>> {
        bisect(texts, &|texts| {
            Ok(
                match self.compile(flags, &texts.concat())?.map(|ptx| trace::functions(&String::from_utf8_lossy(&ptx)))
                {
                    Ok(functions)
                        if functions.iter().filter(|function| function.name.starts_with("probe_")).count()
                            == texts.len() =>
                    {
                        Ok(functions)
                    }
                    Ok(_) => Err("it gives no function".into()),
                    Err(messages) => Err(gist(&messages)),
                },
            )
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

/// The line of a tool's messages that says most.
pub fn gist(messages: &str) -> String {
    let mut lines = messages.lines();
    let error = lines.clone().find(|line| ["error", "ERROR", "fatal"].iter().any(|word| line.contains(word)));
    let line = error.or(lines.next()).unwrap_or_default();
    line.rsplit_once("error: ").map_or(line, |(_, rest)| rest).into()
}
