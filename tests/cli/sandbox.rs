//! An empty folder to run nvgen in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use nvgen::{Database, File, Generator};
use tempfile::TempDir;

/// The whole built-in database.
pub static DATABASE: LazyLock<Database> = LazyLock::new(|| Generator::new().load().unwrap());

pub const OUTPUTS: [&str; 6] = ["docs", "headers", "python", "rust", "tables", "tests"];

/// The files of all outputs, from the built-in tables and templates.
pub static GENERATED: LazyLock<Vec<File>> = LazyLock::new(|| Generator::new().render(&OUTPUTS).unwrap());

/// A small family of eight instructions, each with an intrinsic and a builtin.
pub const TOY: &str = r#"doc = "Toys."

[[instruction]]
doc = "Spins `value`."
ptx = "spin.{{ way }}.{{ ty }} {old}, [{addr}], {value}, {turns};"
outputs = "old: {{ ty }}"
inputs = ["addr: *mut {{ ty }}", "value: {{ ty }}", "turns: const u32 in 0..=7"]
effects = ["read", "write", "orders"]
requires = "sm_70"
axes = { way = ["left", "right"], ty = ["s32", "u32", "s64", "u64"] }
llvm = "llvm.nvvm.spin.{{ way }}.{{ ty }}"
builtin = "__nvvm_spin_{{ way }}_{{ ty }}"
"#;

/// The arguments that select only the definitions in the sandbox's `defs`.
pub const OWN: &str = "--no-default-defs --defs defs";

/// A path within the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of every file below `folder`, hidden ones included, by its path from there.
pub fn tree(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(tree(&entry.path()).into_iter().map(|(path, text)| (format!("{name}/{path}"), text)));
        } else {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}

pub struct Sandbox(TempDir);

impl Sandbox {
    /// Its path has spaces, so every test covers that.
    pub fn new() -> Self {
        Self(TempDir::with_prefix("nvgen test ").unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        tree(&self.path(folder))
    }

    /// Loads only the definitions in `defs`.
    pub fn generator(&self) -> Generator {
        Generator::new().no_default_defs().defs(self.path("defs"))
    }

    /// A program that runs in the sandbox, and sees no git repository or configuration outside it.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("GIT_CONFIG_GLOBAL", self.path("no config"));
        command.env("GIT_CEILING_DIRECTORIES", self.0.path().parent().unwrap());
        command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_nvgen"));
        command.args(arguments.split_whitespace());
        command
    }

    /// Runs nvgen, which must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        exits(&mut self.command(arguments), 0)
    }

    /// Runs nvgen, which must find a difference, and returns its standard output.
    #[track_caller]
    pub fn difference(&self, arguments: &str) -> String {
        exits(&mut self.command(arguments), 1)
    }

    /// Runs nvgen, which must refuse its input, and returns its standard error.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        exits(&mut self.command(arguments), 2)
    }
}

/// Runs a command that must exit with `status`, and returns its output: for status 2, its standard error.
#[track_caller]
pub fn exits(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout:.4000}{stderr:.4000}");
    if status == 2 { stderr } else { stdout }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text:.4000}");
}
