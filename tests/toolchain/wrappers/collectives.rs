//! In Rust, a collective instruction stays where it was written, or its use does not compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nvgen::Generator;

use super::{assert_none, compilers};
use crate::tools::{self, ALL_CONVERGENT, NO_JUMP_THREADING, Rust, checkout, refusal, run, scratch};

const FAMILIES: [&str; 4] = ["barrier", "cluster", "sreg", "warp"];
const VOUCHED: &str = "--cfg=nvptx_convergent";

/// A folder with the generated crate in `nvptx/`, and what rustc builds from it.
struct Build {
    folder: PathBuf,
    rust: Rust,
    flags: Vec<&'static str>,
}

impl Build {
    fn new(name: &str, rust: Rust, flags: &[&'static str]) -> Self {
        let folder = scratch(&format!("collectives-{name}"));
        Generator::new().families(FAMILIES).write("rust", folder.join("nvptx")).unwrap();
        Self { folder, rust, flags: flags.to_vec() }
    }

    /// Takes a protection out of the generated crate.
    fn without(self, code: &str, replacement: &str) -> Self {
        let path = self.folder.join("nvptx/src/support/convergence.rs");
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(code), "{code} is gone");
        fs::write(path, text.replace(code, replacement)).unwrap();
        self
    }

    fn rustc(&self) -> Command {
        let mut rustc = self.rust.without_flags("sm_90");
        rustc.current_dir(&self.folder).args(["-O", "-Dwarnings", "--crate-type=lib", "-L."]).args(&self.flags);
        rustc
    }

    fn wrappers(&self) {
        let features = FAMILIES.iter().chain(&["generic"]).map(|feature| format!("--cfg=feature=\"{feature}\""));
        run(self.rustc().args(features).args(["--crate-name=nvptx", "nvptx/src/lib.rs"]));
    }

    /// Builds `kernels.rs`, and returns the path of its PTX. Its IR lies beside that.
    fn kernels(&self) -> PathBuf {
        let sources = checkout("tests/toolchain/wrappers/collectives");
        self.wrappers();
        run(self.rustc().arg("--extern=nvptx").arg(sources.join("library.rs")));
        let options = "--extern=nvptx --extern=library --emit=asm,llvm-ir -Ccodegen-units=1 -Zverify-llvm-ir";
        run(self.rustc().args(options.split(' ')).arg(sources.join("kernels.rs")));
        self.folder.join("kernels.s")
    }
}

/// The kernels that have another number of collectives than their name ends in. A call counts as one.
fn wrong_kernels(ptx: &Path) -> Vec<String> {
    let mut checked = 0;
    let mut wrong = Vec::new();
    for (name, function) in compilers::functions(ptx) {
        let Some(Ok(expected)) = name.rsplit('_').next().map(str::parse::<usize>) else { continue };
        let counts = |opcode: &str| ["activemask", "bar", "call", "shfl"].iter().any(|start| opcode.starts_with(start));
        let found = function.opcodes().filter(|opcode| counts(opcode)).count();
        checked += 1;
        wrong.extend((found != expected).then(|| format!("{name} has {found} in {}", ptx.display())));
    }
    assert!(checked > 80, "{} has only {checked} kernels", ptx.display());
    wrong
}

#[test]
fn they_stay_in_place_under_each_rustc_and_through_a_newer_llvm() {
    for build in [
        Build::new("oldest", Rust::Oldest, &[VOUCHED, NO_JUMP_THREADING, ALL_CONVERGENT]),
        Build::new("next", Rust::Next, &[VOUCHED, NO_JUMP_THREADING]),
    ] {
        let (ptx, from_clang) = (build.kernels(), build.folder.join("clang.ptx"));
        let options = "--target=nvptx64-nvidia-cuda -march=sm_90 --cuda-feature=+ptx80 -O3 -S -o";
        run(tools::next_clang().args(options.split(' ')).arg(&from_clang).arg(ptx.with_extension("ll")));
        for ptx in [ptx, from_clang] {
            assert_none(&wrong_kernels(&ptx));
            assert!(!fs::read_to_string(&ptx).unwrap().contains("vote"), "the dead branch is in {}", ptx.display());
        }
    }
}

/// If one of these passes without its protection, then that can go.
#[test]
fn each_protection_is_needed() {
    let next = |name| Build::new(name, Rust::Next, &[VOUCHED, NO_JUMP_THREADING]);
    let cases = [
        (Build::new("threading", Rust::Next, &[VOUCHED]), &["block_sum_8", "helper_between_branches_1"][..]),
        (Build::new("attribute", Rust::Oldest, &[VOUCHED, NO_JUMP_THREADING]), &["helper_between_branches_1"]),
        (
            next("branch").without("!true_after_optimising(0)", "false"),
            &["direct_starting_both_arms_2", "direct_in_a_loop_of_uneven_length_1", "trait_object_between_branches_1"],
        ),
        (next("padding").without(r#"core::arch::asm!("", options(nomem, nostack))"#, "()"), &["alone_in_a_block_3"]),
    ];
    for (build, kernels) in cases {
        let wrong = wrong_kernels(&build.kernels());
        for kernel in kernels {
            assert!(wrong.iter().any(|line| line.starts_with(kernel)), "{kernel} is right in {:?}", build.folder);
        }
    }
}

/// Without optimising, LLVM selects instructions for the dead branch too.
#[test]
fn a_debug_build_needs_no_particular_target() {
    let build = Build::new("debug", Rust::Oldest, &[VOUCHED]);
    fs::write(build.folder.join("user.rs"), "#![no_std] pub fn f() { unsafe { nvptx::barrier::bar_sync(0) } }")
        .unwrap();
    for architecture in ["sm_30", "sm_70"] {
        let rustc = |arguments: &str| {
            let mut rustc = tools::rustc(architecture);
            run(rustc.current_dir(&build.folder).args(["--crate-type=lib", "-L."]).args(arguments.split(' ')))
        };
        rustc("--crate-name=nvptx --cfg=feature=\"barrier\" nvptx/src/lib.rs");
        assert!(rustc("--extern=nvptx --emit=asm -o - user.rs").contains("bar.sync"));
    }
}

#[test]
fn plain_rustc_refuses_a_collective_until_it_gets_the_flags_that_it_prints() {
    let build = Build::new("plain", Rust::Oldest, &[]);
    let source = "#![no_std]
        pub fn alone() -> u32 { nvptx::sreg::sreg_tid_x() }
        pub fn together() { unsafe { nvptx::barrier::bar_sync(0) } }
        pub fn generic() -> i32 { unsafe { nvptx::generic::warp::shfl_sync_idx(1, 0, 31, !0) } }";
    fs::write(build.folder.join("user.rs"), source).unwrap();
    build.wrappers();
    let errors = refusal(build.rustc().args(["--extern=nvptx", "user.rs"]));
    assert!(errors.contains("--> user.rs:3:") && errors.contains("--> user.rs:4:"), "{errors}");
    assert!(errors.matches("lacks the flags").count() == 2 && errors.contains("due to 2 previous errors"), "{errors}");

    let printed = errors.lines().map(str::trim).find(|line| line.starts_with(VOUCHED)).expect(&errors);
    assert_eq!(printed, [VOUCHED, NO_JUMP_THREADING, ALL_CONVERGENT].join(" "));
}

#[test]
fn a_generic_collective_cannot_be_a_function_pointer() {
    let build = Build::new("pointer", Rust::Oldest, &[VOUCHED]);
    let source = "#![no_std]
        pub static SHUFFLE: unsafe fn(f32, u32, u32, u32) -> f32 = nvptx::generic::warp::shfl_sync_idx;";
    fs::write(build.folder.join("user.rs"), source).unwrap();
    build.wrappers();
    let errors = refusal(build.rustc().args(["--extern=nvptx", "user.rs"]));
    assert!(errors.contains("must be inlined"), "{errors}");
}

#[test]
fn the_build_script_asks_for_just_the_flags_that_are_not_in_force() {
    let folder = Build::new("script", Rust::Oldest, &[]).folder;
    run(Command::new("rustc").current_dir(&folder).args(["--edition=2024", "-Dwarnings", "nvptx/build.rs"]));
    let (threading, convergent) = (NO_JUMP_THREADING, ALL_CONVERGENT);
    let cases: [(Rust, &[&str], &[&str]); 8] = [
        (Rust::Oldest, &[], &[threading, convergent]),
        (Rust::Oldest, &[threading, "--cfg=nvptx_convergent"], &[convergent]),
        (Rust::Oldest, &[threading, convergent], &[]),
        (
            Rust::Oldest,
            &["-Z", "mir_enable_passes=+GVN,-JumpThreading", "--codegen", "llvm-args=-x --force-attribute=convergent"],
            &[],
        ),
        (Rust::Oldest, &[threading, "-Cllvm-args=-force-attribute=one:convergent"], &[convergent]),
        (Rust::Next, &[], &[threading]),
        (Rust::Next, &[threading], &[]),
        (Rust::Next, &[threading, "-Zmir-enable-passes=+JumpThreading"], &[threading]),
    ];
    for (rust, given, missing) in cases {
        let mut script = Command::new(folder.join("build"));
        script.env("RUSTC", rust.program()).env("OUT_DIR", &folder).env("CARGO_CFG_TARGET_ARCH", "nvptx64");
        let printed = run(script.env("CARGO_ENCODED_RUSTFLAGS", given.join("\x1f")));
        assert_eq!(printed.contains("cfg=nvptx_convergent"), missing.is_empty(), "{given:?}");
        if !missing.is_empty() {
            let note = fs::read_to_string(folder.join("nvptx_missing_flags.rs")).unwrap().replace('\\', "");
            assert!(note.contains(&format!("rustflags = {:?}", [given, missing].concat())), "{given:?}: {note}");
        }
    }
}
