//! Shared memory and halves in Rust, from the crate and from `include.rs`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use nvgen::Generator;

use super::compilers::{self, level};
use crate::tools::{self, Rust, run, scratch};

const FAMILIES: [&str; 2] = ["barrier", "sreg"];
const KERNELS: &str = include_str!("shared_kernels.rs");

/// A folder with the generated crate in `nvptx/`.
fn generate(name: &str) -> PathBuf {
    let folder = scratch(name);
    Generator::new().families(FAMILIES).write("rust", folder.join("nvptx")).unwrap();
    folder
}

#[test]
fn plain_accesses_to_shared_memory_are_lds_and_sts() {
    let folder = generate("rust-shared");
    let from_crate = "#![feature(abi_ptx, asm_experimental_arch)]";
    let included = r#"#![feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics, rustc_attrs)]
        #![allow(internal_features)]
        mod any_name { include!("nvptx/include.rs"); }
        use any_name as nvptx;"#;
    for (rust, architecture, start) in [(Rust::Oldest, "sm_80", included), (Rust::Next, "sm_90", from_crate)] {
        let rustc = || {
            let mut rustc = rust.with_flags(architecture);
            rustc.current_dir(&folder).args(["-O", "-Dwarnings", "--crate-type=lib", "-L."]);
            rustc
        };
        fs::write(folder.join("kernels.rs"), format!("#![no_std]\n{start}\n{KERNELS}")).unwrap();
        if start == from_crate {
            let features = FAMILIES.map(|family| format!("--cfg=feature=\"{family}\""));
            run(rustc().args(features).args(["--crate-name=nvptx", "nvptx/src/lib.rs"]));
        }
        let library = (start == from_crate).then_some("--extern=nvptx");
        run(rustc().args(library).args(["--emit=asm=kernels.ptx", "-Ccodegen-units=1", "kernels.rs"]));

        let ptx = folder.join("kernels.ptx");
        let text = fs::read_to_string(&ptx).unwrap();
        for (start, end, count) in [
            (".shared .align 4 .b8 ", "[4096];", 2),
            (".shared .align 4 .b8 ", "[256];", 1),
            (".shared .align 4 .b8 ", "[128];", 2),
            (".shared .align 32 .b8 ", "[416];", 1),
            (".extern .shared .align 4 .b8 ", "[];", 1),
            ("{ .shared .align 4 .b8 ", "[400];", 2),
            ("{ .shared .align 8 .b8 ", "[56];", 1),
        ] {
            let declarations = text.lines().filter(|line| line.trim_start().starts_with(start) && line.contains(end));
            assert_eq!(declarations.count(), count, "{start}…{end}");
        }
        let code = run(tools::cuda("nvdisasm").arg(compilers::assemble(&ptx, &level(architecture, "7.8"), true)));
        let kernels: Vec<_> = code.split("\n.text.").skip(1).collect();
        assert_eq!(kernels.len(), text.matches(".entry ").count());
        for kernel in kernels {
            let has = |opcode: &str| kernel.contains(&format!(" {opcode}"));
            assert!(has("LDS") && has("STS") && !has("LD.E") && !has("ST.E"), "{architecture}: {kernel}");
        }
    }
}

#[test]
fn halves_convert_to_and_from_f16() {
    let folder = generate("rust-halves");
    let checks = "
        use nvptx::{F16, F16x2, Shared, shared};
        shared!(static ALSO_BUILDS_ON_THE_HOST: Shared<F16>);
        fn main() {
            assert_eq!((F16::from(1.0_f16).bits, f16::from(F16 { bits: 0xc000 })), (0x3c00, -2.0));
            assert_eq!(F16x2::from([1.0_f16, -2.0]).bits, 0xc000_3c00);
            assert_eq!(<[f16; 2]>::from(F16x2 { bits: 0x3800_4200 }), [3.0, 0.5]);
        }";
    let included = r#"mod nvptx { include!("nvptx/include.rs"); include!("nvptx/src/support/halves.rs"); }"#;
    for (name, module, dependency) in [("included", included, ""), ("from_crate", "", "nvptx.path = 'nvptx'")] {
        let package = "[package]\nname = 'halves'\nedition = '2024'\n[workspace]";
        let manifest = format!("{package}\n[[bin]]\nname = '{name}'\npath = 'main.rs'\n[dependencies]\n{dependency}");
        fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        fs::write(folder.join("main.rs"), format!("#![feature(f16)]\n{module}\n{checks}")).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&folder).env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", "target");
        run(cargo.args(["run", "--offline"]));
    }
}
