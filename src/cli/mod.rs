//! The command line.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::{Diagnostic, Generator, Result};

/// One database of NVPTX builtins, expanded into C headers, Rust bindings, lowering tables and test IR.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    input: Input,
}

#[derive(Args)]
struct Input {
    /// Only these families
    #[arg(long, global = true, value_delimiter = ',', value_name = "NAMES", help_heading = "Selection")]
    family: Vec<String>,
    /// Only what this architecture has, like sm_90a
    #[arg(long, global = true, value_name = "ARCH", help_heading = "Selection")]
    target: Option<String>,
    /// Only what this PTX version has, like 8.0
    #[arg(long, global = true, value_name = "VERSION", help_heading = "Selection")]
    ptx: Option<String>,
    /// Add a folder of definitions to the built-in ones
    #[arg(long, global = true, value_name = "DIR", help_heading = "Sources")]
    defs: Vec<PathBuf>,
    /// Leave out the built-in families
    #[arg(long, global = true, requires = "defs", help_heading = "Sources")]
    no_default_defs: bool,
    /// Add a folder of templates, which replace built-in ones of the same path
    #[arg(long, global = true, value_name = "DIR", help_heading = "Sources")]
    templates: Vec<PathBuf>,
}

impl Input {
    fn generator(self) -> Generator {
        let mut generator = Generator::new().families(self.family);
        generator = self.target.into_iter().fold(generator, Generator::target);
        generator = self.ptx.into_iter().fold(generator, Generator::ptx);
        generator = self.defs.into_iter().fold(generator, Generator::defs);
        generator = self.templates.into_iter().fold(generator, Generator::templates);
        if self.no_default_defs { generator.no_default_defs() } else { generator }
    }
}

#[derive(Args)]
struct Destination {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(Subcommand)]
enum Command {
    /// Write C and CUDA headers
    Headers(Destination),
    /// Write a no_std Rust crate
    Rust(Destination),
    /// Write lowering tables in C++ and Rust
    Tables(Destination),
    /// Write a lit suite
    Tests(Destination),
    /// Write a Markdown reference
    Docs(Destination),
    /// Write every output, each into a folder of its name
    All(Destination),
    /// List the entries
    List,
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let Cli { command, input } = Cli::parse();
    run(command, &input.generator()).unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::from(2)
    })
}

fn run(command: Command, generator: &Generator) -> Result<ExitCode> {
    let (output, Destination { out }) = match command {
        Command::Headers(to) => ("headers", to),
        Command::Rust(to) => ("rust", to),
        Command::Tables(to) => ("tables", to),
        Command::Tests(to) => ("tests", to),
        Command::Docs(to) => ("docs", to),
        Command::All(to) => ("", to),
        Command::List => {
            let database = generator.load()?;
            database.instructions().for_each(|it| println!("{}\t{}\t{}", it.name, it.statement(), it.targets));
            database.intrinsics().for_each(|it| println!("{}\t{}", it.name, it.status.as_str()));
            database
                .builtins()
                .for_each(|it| println!("{}\t{}\t{}\t{}", it.name, it.prototype, it.attributes, it.status.as_str()));
            return Ok(ExitCode::SUCCESS);
        }
    };
    let templates = generator.read_templates()?;
    let outputs = if output.is_empty() { templates.outputs() } else { vec![output] };
    for file in templates.render(&generator.load()?, &outputs)? {
        let path = out.join(file.path[output.len()..].trim_start_matches('/'));
        let written =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, file.text));
        written.map_err(|error| Diagnostic::io("write", &path, &error))?;
    }
    Ok(ExitCode::SUCCESS)
}
