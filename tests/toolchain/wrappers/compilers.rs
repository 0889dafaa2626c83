//! Compiles kernels to PTX, and PTX to machine code.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use nvgen::model::{Instruction, Level};
use nvgen::trace::{self, CompiledFunction};
use object::{Object as _, ObjectSection as _};

use super::kernel::Language;
use crate::tools::{self, DATABASE, run};

/// Few targets that together have every wrapper. The last is for those that PTX has removed.
const TARGETS: &[(&str, &str)] = &[
    ("sm_90a", "9.0"),
    ("sm_100a", "9.0"),
    ("sm_103a", "9.0"),
    ("sm_120a", "9.0"),
    ("sm_107a", "9.5"),
    ("sm_120a", "9.5"),
    ("sm_103a", "9.5"),
    ("sm_110a", "9.5"),
    ("sm_75", "6.3"),
];
/// The newest target that the LLVM in Clang and rustc knows.
const NEWEST_IN_LLVM: (&str, &str) = ("sm_103a", "9.0");
/// Compilers slow down on larger modules.
const MODULE_SIZE: usize = 1500;
const WIDE_MODULE_SIZE: usize = 250;
pub const WARNINGS: [&str; 4] = ["-Wall", "-Wextra", "-Werror", "-Wno-unknown-cuda-version"];

pub fn level(architecture: &str, ptx: &str) -> Level {
    Level::new(DATABASE.catalog.architecture(architecture).unwrap(), ptx.parse().unwrap())
}

/// Instructions that are compiled together.
pub struct Batch {
    pub name: String,
    pub level: Level,
    pub instructions: Vec<&'static Instruction>,
    /// Each has an operand of more than 16 registers.
    pub is_wide: bool,
}

pub fn batches(instructions: impl Iterator<Item = &'static Instruction>) -> Vec<Batch> {
    let mut by_target: Vec<_> =
        TARGETS.iter().map(|(architecture, ptx)| (level(architecture, ptx), Vec::new())).collect();
    for instruction in instructions {
        let fitting = by_target.iter_mut().find(|(level, _)| instruction.targets.contains(level));
        fitting.unwrap_or_else(|| panic!("no test target has {}", instruction.name)).1.push(instruction);
    }
    let mut batches = Vec::new();
    for (level, instructions) in by_target {
        let (wide, narrow): (Vec<_>, _) = instructions
            .into_iter()
            .partition(|instruction| instruction.signature.operands().any(|operand| operand.length > 16));
        for (instructions, size, is_wide) in [(narrow, MODULE_SIZE, false), (wide, WIDE_MODULE_SIZE, true)] {
            for chunk in instructions.chunks(size) {
                let name = format!("{}_{}", level.architecture.name, batches.len());
                batches.push(Batch { name, level: level.clone(), instructions: chunk.to_vec(), is_wide });
            }
        }
    }
    assert!(!batches.is_empty(), "the selection is empty");
    batches
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compiler {
    ClangC,
    ClangCuda,
    ClangWithToolkit,
    Nvcc,
    Nvrtc,
    Rustc,
}

impl Compiler {
    pub fn language(self) -> Language {
        if self == Self::Rustc { Language::Rust } else { Language::C }
    }

    /// The level that the compiler is asked for. Inline assembly passes through LLVM, so an older one can stand in.
    fn nearest(self, wanted: &Level) -> Level {
        if matches!(self, Self::Nvcc | Self::Nvrtc) {
            return wanted.clone();
        }
        let newest = level(NEWEST_IN_LLVM.0, NEWEST_IN_LLVM.1);
        let architecture = if wanted.architecture.llvm { &wanted.architecture } else { &newest.architecture };
        Level::new(architecture, wanted.ptx.min(newest.ptx))
    }

    /// The command that writes the PTX of one file, with warnings as errors. The file and `-o` are still to add.
    pub fn command(self, level: &Level, optimise: bool) -> Command {
        self.command_with(level, optimise, &tools::generated("headers"))
    }

    /// The same, with the C headers in another folder.
    pub fn command_with(self, level: &Level, optimise: bool, headers: &Path) -> Command {
        let nearest = self.nearest(level);
        let (architecture, ptx) = (&*nearest.architecture.name, nearest.ptx.0);
        let mut command = match self {
            Self::Nvcc => tools::cuda("nvcc"),
            Self::Nvrtc => tools::nvrtc(),
            Self::Rustc => tools::rustc(architecture),
            _ => tools::llvm("clang"),
        };
        let virtual_architecture = format!("-arch={}", architecture.replace("sm", "compute"));
        match self {
            Self::ClangC => command.args([
                "-xc",
                "-std=c11",
                "-pedantic",
                "--target=nvptx64-nvidia-cuda",
                &format!("-march={architecture}"),
            ]),
            Self::ClangCuda => command.args(["-xcuda", "-nocudainc", "-nocudalib"]),
            Self::ClangWithToolkit => command.arg("-xcuda").args(tools::toolkit_for_clang()),
            // ptxas warns of deprecated instructions, which still have wrappers.
            Self::Nvcc => command.args(["-x=cu", "-ptx", "-Werror=all-warnings", "-Xptxas=-w", &virtual_architecture]),
            Self::Nvrtc => command.args(["-Werror=all-warnings", &virtual_architecture]),
            Self::Rustc => {
                command.args(["--crate-type=lib", "--emit=asm", "-Ccodegen-units=1", "-Zverify-llvm-ir", "--extern"])
            }
        };
        match self {
            Self::Rustc => {
                command.arg(format!("nvptx={}", RUST_CRATE.display())).arg(format!("-Ctarget-feature=+ptx{ptx}"));
                command.arg(if optimise { "-Copt-level=2" } else { "-Copt-level=0" });
                return command;
            }
            Self::Nvcc | Self::Nvrtc => command.args((!optimise).then_some("-G")),
            _ => command.args(WARNINGS).args([
                "-S",
                if optimise { "-O2" } else { "-O0" },
                &format!("--cuda-feature=+ptx{ptx}"),
            ]),
        };
        if matches!(self, Self::ClangCuda | Self::ClangWithToolkit) {
            command.arg("--cuda-device-only").arg(format!("--cuda-gpu-arch={architecture}"));
        }
        if nearest.architecture != level.architecture {
            command.arg("-U__CUDA_ARCH__").arg(format!("-D__CUDA_ARCH__={}0", level.architecture.number));
        }
        command.arg(format!("-DNVPTX_PTX_VERSION={}", level.ptx.0)).arg(format!("-I{}", headers.display()));
        command
    }

    /// Writes `source` into `folder`, and returns the path.
    pub fn save(self, folder: &Path, name: &str, source: &str) -> PathBuf {
        let path = folder.join(format!("{name}_{self:?}.{}", self.language().pick("c", "rs")).to_lowercase());
        fs::write(&path, source).unwrap();
        path
    }

    /// Compiles `source` and returns the path of its PTX.
    #[track_caller]
    pub fn compile(self, folder: &Path, name: &str, source: &str, level: &Level, optimise: bool) -> PathBuf {
        let source = self.save(folder, name, source);
        let ptx = source.with_extension("ptx");
        run(self.command(level, optimise).arg(&source).arg("-o").arg(&ptx));
        let nearest = self.nearest(level);
        if nearest != *level {
            let header = |level: &Level| format!(".version {}\n.target {}", level.ptx, level.architecture.name);
            fs::write(&ptx, fs::read_to_string(&ptx).unwrap().replace(&header(&nearest), &header(level))).unwrap();
        }
        ptx
    }

    /// Compiles the `kernels` of each instruction of a batch, and returns the path of the PTX.
    pub fn compile_batch(
        self,
        folder: &Path,
        batch: &Batch,
        optimise: bool,
        kernels: impl Fn(&Instruction) -> String,
    ) -> PathBuf {
        let start = self.language().prelude_for(batch.instructions.iter().map(|instruction| &*instruction.family));
        let source = batch.instructions.iter().fold(start, |source, instruction| source + &kernels(instruction));
        self.compile(folder, &batch.name, &source, &batch.level, optimise)
    }
}

/// `--cfg`s that turn on every family of the generated crate, and its generic functions.
pub fn all_features() -> impl Iterator<Item = String> {
    let families = DATABASE.families.iter().map(|family| &*family.name);
    families.chain(["generic"]).map(|feature| format!("--cfg=feature=\"{feature}\""))
}

/// The generated crate, built once for an architecture that rustc does not reveal, so that it refuses nothing.
static RUST_CRATE: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = tools::scratch("wrappers-crate").join("libnvptx.rlib");
    let mut rustc = tools::rustc("sm_103a");
    rustc.args(["--crate-type=rlib", "--crate-name=nvptx", "-O", "-Dwarnings"]).args(all_features());
    run(rustc.arg(tools::generated("rust").join("src/lib.rs")).arg("-o").arg(&library));
    library
});

/// The statements that [`functions`] puts around each piece of inline assembly.
const ASM_START: &str = "asm_start";
const ASM_END: &str = "asm_end";

/// The functions of a PTX file, by name. They borrow its text, which therefore stays until the tests end.
pub fn functions(ptx: &Path) -> HashMap<String, CompiledFunction<'static>> {
    let text = fs::read_to_string(ptx).unwrap();
    let text = text
        .replace("// begin inline asm", &format!("{ASM_START};"))
        .replace("// end inline asm", &format!("{ASM_END};"));
    let functions = trace::functions(text.leak()).unwrap_or_else(|error| panic!("{}: {error}", ptx.display()));
    functions.into_iter().map(|function| (function.name.to_owned(), function)).collect()
}

/// Where a wrapper's instruction stands in a function, as opposed to the compiler's own use of the same opcode.
pub fn calls(function: &CompiledFunction, instruction: &Instruction) -> Vec<usize> {
    let is_inline = |position: usize| {
        function.opcodes().take(position).rfind(|opcode| [ASM_START, ASM_END].contains(opcode)) == Some(ASM_START)
    };
    function.find(&instruction.opcode).filter(|&position| is_inline(position)).collect()
}

/// Assembles a PTX file, and returns the path of the cubin.
pub fn assemble(ptx: &Path, level: &Level, optimise: bool) -> PathBuf {
    let cubin = ptx.with_extension("cubin");
    let mut ptxas = tools::cuda("ptxas");
    ptxas.arg(format!("-arch={}", level.architecture.name)).arg(if optimise { "-O3" } else { "-O0" });
    run(ptxas.arg(ptx).arg("-o").arg(&cubin));
    cubin
}

/// Has ptxas check a PTX file, without making machine code.
pub fn check_syntax(ptx: &Path, level: &Level) {
    run(tools::cuda("ptxas").arg(format!("-arch={}", level.architecture.name.replace("sm", "compute"))).arg(ptx));
}

/// The number of machine instructions in each kernel of a PTX file, without the padding.
pub fn machine_code_lengths(ptx: &Path, level: &Level) -> HashMap<String, usize> {
    const INSTRUCTION_BYTES: usize = 16;
    const NOP: [u8; 2] = [0x18, 0x79];
    let bytes = fs::read(assemble(ptx, level, true)).unwrap();
    let cubin = object::File::parse(&*bytes).unwrap();
    let length = |section: object::Section| {
        let kernel = section.name().unwrap().strip_prefix(".text.")?;
        let mut instructions = section.data().unwrap().chunks(INSTRUCTION_BYTES);
        Some((kernel.to_owned(), instructions.rposition(|code| !code.starts_with(&NOP)).unwrap() + 1))
    };
    cubin.sections().filter_map(length).collect()
}
