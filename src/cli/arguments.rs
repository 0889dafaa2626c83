//! What the command line takes. The comments are its help text.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;

use crate::Generator;

/// One database of NVPTX builtins, expanded into C headers, Rust bindings, lowering tables and test IR.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub input: Input,
}

#[derive(Args)]
pub struct Input {
    /// Only these families
    #[arg(long, global = true, value_delimiter = ',', value_name = "NAMES", help_heading = "Selection")]
    family: Vec<String>,
    /// Only what this architecture has, like sm_90a; lint takes several
    #[arg(long, global = true, value_delimiter = ',', value_name = "ARCH", help_heading = "Selection")]
    pub target: Vec<String>,
    /// Only what this PTX version has, like 8.0
    #[arg(long, global = true, value_name = "VERSION", help_heading = "Selection")]
    ptx: Option<String>,
    /// The names, signatures and address spaces of this LLVM release, from 19 to 23 [default: 22]
    #[arg(long, global = true, value_name = "RELEASE", help_heading = "Selection")]
    llvm: Option<u32>,
    /// Only what the sources in this file or folder name, rare variants included
    #[arg(long, global = true, value_name = "PATH", help_heading = "Selection")]
    used_by: Vec<PathBuf>,
    /// The rare variants too
    #[arg(long, global = true, conflicts_with = "used_by", help_heading = "Selection")]
    rare: bool,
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
    pub fn generator(self) -> Generator {
        let mut generator = Generator::new().families(self.family);
        generator = self.target.into_iter().fold(generator, Generator::target);
        generator = self.ptx.into_iter().fold(generator, Generator::ptx);
        generator = self.llvm.into_iter().fold(generator, Generator::llvm);
        generator = self.defs.into_iter().fold(generator, Generator::defs);
        generator = self.templates.into_iter().fold(generator, Generator::templates);
        generator = self.used_by.into_iter().fold(generator, Generator::used_by);
        generator = if self.rare { generator.rare() } else { generator };
        if self.no_default_defs { generator.no_default_defs() } else { generator }
    }
}

#[derive(Args)]
pub struct Destination {
    /// The folder to write to
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Write nothing; list the stale, missing and left-over files, and exit with 1 if there are any
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct Comparison {
    /// A folder of definitions, or a git revision, of which defs/, the --defs folders or REVISION:FOLDER is read;
    /// or a release of LLVM, like llvm:19
    pub old: String,
    /// The same; by default the working tree, or the selected release
    pub new: Option<String>,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Exit with 1 if there is such a change
    #[arg(long, value_enum, value_name = "CHANGE")]
    pub deny: Option<Deny>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Deny {
    Breaking,
    Any,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write C and CUDA headers
    Headers(Destination),
    /// Write a no_std Rust crate
    Rust(Destination),
    /// Write a Python package for the CuTe DSL and Triton
    Python(Destination),
    /// Write lowering tables in C++ and Rust
    Tables(Destination),
    /// Write a lit suite
    Tests(Destination),
    /// Write a Markdown reference
    Docs(Destination),
    /// Write every output, each into a folder of its name
    All(Destination),
    /// Render one template of your own
    Render {
        /// A minijinja template, which can import the built-in ones
        template: PathBuf,
        /// Write to this file; `-`, the default, is standard output
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Write nothing; exit with 1 if the file is stale or missing
        #[arg(long, requires = "out")]
        check: bool,
    },
    /// List the instructions, builtins and intrinsics
    List {
        /// Describe each entry in JSON
        #[arg(long)]
        json: bool,
    },
    /// Describe an instruction, a builtin, an intrinsic or a descriptor
    Show {
        /// Our name, the C or Rust name, a Clang builtin, an LLVM intrinsic, a PTX opcode or statement, or a descriptor
        name: String,
        /// Print the document of `list --json`, with only the entries found
        #[arg(long)]
        json: bool,
    },
    /// Say what changed in meaning between two sets of definitions, or two releases of LLVM
    Diff(Comparison),
    /// Check the definitions with ptxas, llc and Clang
    Verify(crate::verify::Args),
    /// Check the inline PTX in C, C++, CUDA, Rust and Python sources
    Lint(crate::lint::Args),
    /// Print a JSON Schema
    Schema {
        /// What it is to describe
        #[arg(value_enum, default_value = "definitions")]
        of: Document,
    },
    /// Print a script that completes nvgen's arguments
    Completions {
        /// The shell that is to read it
        shell: Shell,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Document {
    /// Definition files, for editors
    Definitions,
    /// What `list --json` prints
    List,
}
