//! Finds the tools that `scripts/install-toolchain` installs, and runs them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use nvgen::model::{Instruction, Llvm};
use nvgen::{Database, Generator};

/// The release of LLVM that is tested. `scripts/test-llvm` sets another for the tests that apply to any.
pub static RELEASE: LazyLock<u32> =
    LazyLock::new(|| env::var("NVGEN_TEST_LLVM").map_or(Llvm::DEFAULT, |number| number.parse().unwrap()));

/// The whole built-in database.
pub static DATABASE: LazyLock<Database> = LazyLock::new(|| Generator::new().llvm(*RELEASE).load().unwrap());

/// Identifies the table that defines an instruction. Samples draw from each table, so that no edit goes untested.
pub fn table_of(instruction: &Instruction) -> (&str, usize) {
    (instruction.location.file(), instruction.location.line())
}

/// nvgen, for the release that is tested.
pub fn nvgen() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nvgen"));
    command.args(["--llvm", &RELEASE.to_string()]);
    command
}

/// A path within the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn installed(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing: run scripts/install-toolchain", path.display());
    path
}

/// A path within the installation of the LLVM that is tested, such as `include`.
pub fn llvm_path(path: &str) -> PathBuf {
    let prefix = match *RELEASE {
        Llvm::DEFAULT => return default_llvm_path(path),
        19 => "/usr/lib/llvm-19".into(),
        23 => checkout("tests/toolchain/llvm-23"),
        release => checkout(&format!(".toolchain/llvm-{release}")),
    };
    installed(prefix.join(path))
}

/// The same for the default release, whose lit, FileCheck and C++ compiler serve for all.
pub fn default_llvm_path(path: &str) -> PathBuf {
    static PREFIX: LazyLock<PathBuf> =
        LazyLock::new(|| run(Command::new("llvm-config-22").arg("--prefix")).trim().into());
    installed(PREFIX.join(path))
}

/// One of LLVM's programs, such as `llc` or `clang`.
pub fn llvm(tool: &str) -> Command {
    let mut command = Command::new(llvm_path(&format!("bin/{tool}")));
    // Some tests expect a crash, and its backtrace takes seconds to symbolise.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
    command
}

/// A path within the CUDA 13 toolkit, such as `include` or `bin/ptxas`.
pub fn cuda_path(path: &str) -> PathBuf {
    installed(checkout(".toolchain/cuda13/nvidia/cu13").join(path))
}

/// One of CUDA 13's programs, such as `nvcc`.
pub fn cuda(tool: &str) -> Command {
    Command::new(cuda_path(&format!("bin/{tool}")))
}

/// The arguments with which Clang takes CUDA 13 as its toolkit.
pub fn toolkit_for_clang() -> [String; 2] {
    [format!("--cuda-path={}", cuda_path("").display()), format!("-isystem{}", cuda_path("include/cccl").display())]
}

/// NVRTC is a library, and this program gives it a command line.
pub fn nvrtc() -> Command {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let (program, libraries) = (scratch("nvrtc").join("nvrtc"), cuda_path("lib"));
        let mut clang = llvm("clang++");
        clang.args(["-Wall", "-Wextra", "-Werror", "-isystem"]).arg(cuda_path("include"));
        clang.arg(checkout("tests/toolchain/wrappers/nvrtc.cpp")).arg(libraries.join("libnvrtc.so.13"));
        run(clang.arg(format!("-Wl,--disable-new-dtags,-rpath,{}", libraries.display())).arg("-o").arg(&program));
        program
    });
    Command::new(&*PROGRAM)
}

/// CUDA 12's ptxas, which still has sm_50 to sm_72 and sm_101.
pub fn old_ptxas_path() -> PathBuf {
    installed(checkout(".toolchain/cuda12/nvidia/cuda_nvcc/bin/ptxas"))
}

/// The sysroot that holds `core` for nvptx64.
pub fn rust_sysroot() -> PathBuf {
    installed(checkout(".toolchain/rust-sysroot"))
}

/// Clang 23, which reads IR with the attributes that intrinsics have in the next LLVM.
pub fn next_clang() -> Command {
    Command::new(installed(checkout(".toolchain/clang-23/bin/clang-23")))
}

/// Python, which finds the CuTe DSL, Triton and the modules in `folders`. It writes no cache beside any of them.
pub fn python(folders: &[PathBuf]) -> Command {
    let dsls = installed(checkout(".toolchain/python-dsls"));
    let dsls = [dsls.join("nvidia_cutlass_dsl/dsl_packages"), dsls];
    let caches = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-caches");
    let mut command = Command::new("python3");
    command.env("PYTHONPATH", env::join_paths(folders.iter().chain(&dsls)).unwrap());
    command.env("PYTHONPYCACHEPREFIX", &caches).env_remove("PYTHONDONTWRITEBYTECODE");
    // Triton's cache does not notice that the package has changed.
    command.env("TRITON_CACHE_DIR", &caches).env("TRITON_ALWAYS_COMPILE", "1");
    command
}

/// The flags that collective instructions need in Rust. The second is for 1.95 only.
pub const NO_JUMP_THREADING: &str = "-Zmir-enable-passes=-JumpThreading";
pub const ALL_CONVERGENT: &str = "-Cllvm-args=-force-attribute=convergent";

/// A release of rustc.
#[derive(Clone, Copy)]
pub enum Rust {
    /// 1.95, which builds these tests.
    Oldest,
    /// 1.96.
    Next,
}

impl Rust {
    pub fn program(self) -> PathBuf {
        match self {
            Self::Oldest => "rustc".into(),
            Self::Next => installed(checkout(".toolchain/rust-1.96/bin/rustc")),
        }
    }

    /// It, set up to compile for an architecture, but without the flags for collectives.
    pub fn without_flags(self, architecture: &str) -> Command {
        let mut command = Command::new(self.program());
        command.env("RUSTC_BOOTSTRAP", "1").args(["--edition=2024", "--target=nvptx64-nvidia-cuda"]);
        if let Self::Oldest = self {
            command.arg("--sysroot").arg(rust_sysroot());
        }
        command.arg(format!("-Ctarget-cpu={architecture}"));
        command
    }

    /// It, set up as the docs say.
    pub fn with_flags(self, architecture: &str) -> Command {
        let mut command = self.without_flags(architecture);
        command.args(["--cfg=nvptx_convergent", NO_JUMP_THREADING]);
        command.args(matches!(self, Self::Oldest).then_some(ALL_CONVERGENT));
        command
    }
}

/// The rustc that most tests use, set up to compile for an architecture.
pub fn rustc(architecture: &str) -> Command {
    Rust::Oldest.with_flags(architecture)
}

/// The folder with a freshly rendered output, such as `headers`. All tests of a run share it.
pub fn generated(output: &str) -> PathBuf {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let root = scratch("generated");
        if *RELEASE == Llvm::DEFAULT {
            run(nvgen().arg("all").arg("--out").arg(&root));
        } else {
            for output in ["tables", "tests"] {
                run(nvgen().arg(output).arg("--out").arg(root.join(output)));
            }
        }
        root
    });
    ROOT.join(output)
}

/// An empty folder under `target/`, which outlives the test so that a failure can be looked into.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let (succeeded, stdout, stderr) = attempt(command);
    let start = |text: &str| text.lines().take(60).collect::<Vec<_>>().join("\n");
    assert!(succeeded, "{command:?} failed:\n{}\n{}", start(&stderr), start(&stdout));
    stdout
}

/// Runs a command that must fail, and returns its standard error.
#[track_caller]
pub fn refusal(command: &mut Command) -> String {
    let (succeeded, _, stderr) = attempt(command);
    assert!(!succeeded, "{command:?} should have failed");
    stderr
}

/// Runs a command, and returns whether it succeeded, its standard output and its standard error.
#[track_caller]
pub fn attempt(command: &mut Command) -> (bool, String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (output.status.success(), text(&output.stdout), text(&output.stderr))
}
