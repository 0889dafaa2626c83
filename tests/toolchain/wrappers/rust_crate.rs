//! The generated crate is one that people can depend on.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use itertools::Itertools as _;
use nvgen::Generator;

use super::compilers::{self, Compiler, level};
use super::kernel::Language;
use super::{sampled, wrapped};
use crate::sampling::is_exhaustive;
use crate::tools::{self, checkout, refusal, run, scratch};

/// Writes the crate. Unless the run is exhaustive, it has only a sample of the wrappers.
fn write_crate(folder: &Path) {
    static SAMPLE: LazyLock<Generator> = LazyLock::new(|| {
        let others = run(tools::nvgen().arg("render").arg(checkout("tests/toolchain/fixtures/declarations.j2")));
        let source = scratch("wrappers-crate-sample").join("names");
        fs::write(&source, others + &sampled(wrapped(), 2).map(|instruction| &instruction.name).join("\n")).unwrap();
        Generator::new().used_by(source)
    });
    if is_exhaustive() { Generator::new() } else { SAMPLE.clone() }.write("rust", folder).unwrap();
}

#[test]
fn clippy_and_rustdoc_find_nothing() {
    let folder = scratch("wrappers-lints");
    write_crate(&folder);
    for (tool, mode) in [("clippy-driver", "--emit=metadata"), ("rustdoc", "-Zunstable-options --check")] {
        let mut command = Command::new(tool);
        command.env("RUSTC_BOOTSTRAP", "1").args(tools::rustc("sm_90a").get_args()).args(mode.split(' '));
        command
            .args(["--crate-type=lib", "--crate-name=nvptx", "-Dwarnings", "-Dmissing-docs"])
            .args(compilers::all_features());
        run(command.arg(folder.join("src/lib.rs")).arg("--out-dir").arg(&folder));
    }
}

#[test]
fn cargo_checks_it_on_the_host_with_any_features() {
    let folder = scratch("wrappers-host-crate");
    write_crate(&folder);
    // Keeps Cargo from taking the checkout around it for a workspace.
    let manifest = folder.join("Cargo.toml");
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap() + "[workspace]\n").unwrap();
    for features in [&[][..], &["--no-default-features"], &["--no-default-features", "--features=generic,ldg,warp"]] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(&folder)
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_TARGET_DIR", "target")
            .env("RUSTFLAGS", "-Dwarnings");
        run(cargo.args(["check", "--offline"]).args(features));
    }
}

#[test]
fn only_what_can_do_no_harm_is_safe() {
    let folder = scratch("wrappers-safe");
    let source = |body: &str| format!("{}pub fn safe(p: *mut u32) {{ {body} }}", Language::Rust.prelude());
    let level = level("sm_90a", "8.0");
    let harmless =
        "math::fma_rz_f32(1.0, 2.0, 3.0); sreg::sreg_clock(); fence::fence_sc_gpu(); mov::isspacep_shared(p.cast());";
    Compiler::Rustc.compile(&folder, "harmless", &source(harmless), &level, true);

    let harmful = [
        "atom::atom_add_u32(p, 1)",
        "barrier::bar_sync(0)",
        "tex::txq_width_b32(0)",
        "control::exit()",
        "integer::fns_b32(1, 0, 1)",
        "nvptx::shared_pointer::<u8>(u32::MAX)",
        "nvptx::Shared::<u8>::new(|| u32::MAX)",
    ];
    let path = Compiler::Rustc.save(&folder, "harmful", &source(&(harmful.join("; ") + ";")));
    let errors = refusal(Compiler::Rustc.command(&level, true).arg(&path).arg("-o").arg(path.with_extension("ptx")));
    assert_eq!(errors.matches("error[E0133]").count(), harmful.len(), "{errors}");
}

#[test]
fn an_invariant_load_stays_after_stores_and_lets_loads_pass() {
    let kernel = r#"
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn kernel(data: *mut u32, table: *const u32, scale: *const u32) {
            *data = 1;
            let (before, loaded, after) = (*scale, ldg::ld_global_nc_u32(table), *scale);
            *data = before * loaded + after;
        }"#;
    let source = Language::Rust.prelude().to_owned() + kernel;
    let ptx = Compiler::Rustc.compile(&scratch("wrappers-invariant"), "order", &source, &level("sm_80", "7.0"), true);
    let function = &compilers::functions(&ptx)["kernel"];
    let accesses: Vec<_> =
        function.opcodes().filter(|opcode| opcode.contains(".global.") && !opcode.starts_with("cvta")).collect();
    assert_eq!(accesses, ["st.global.b32", "ld.global.b32", "ld.global.nc.u32", "st.global.b32"]);
}

#[test]
fn safety_sections_ask_for_what_each_instruction_needs() {
    let family = |name| fs::read_to_string(tools::generated("rust").join(format!("src/{name}.rs"))).unwrap();
    assert!(family("ldg").contains("Nothing may write") && !family("cache").contains("Nothing may write"));
    for (name, rule) in [
        ("cluster", "fence.proxy.async"),
        ("fabric", "fence.proxy.async"),
        ("mma", "middle four"),
        ("tcgen05", "fence::after_thread_sync` must"),
        ("tcgen05", "must not have exited"),
        ("tcgen05_mma", "must not have exited"),
    ] {
        assert!(family(name).replace("///", "").split_whitespace().join(" ").contains(rule), "{name}: {rule}");
    }
    assert!(family("atom").contains("`addr` must be valid for writes in a space that this instruction allows"));
}
