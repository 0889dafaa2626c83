//! Makes what the timed commands work on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::iproduct;

use crate::tools::{checkout, llvm_path, run};

/// LLVM's `Intrinsics.td` without the other targets.
pub fn nvvm_only(folder: &Path) -> PathBuf {
    let all = fs::read_to_string(llvm_path("include/llvm/IR/Intrinsics.td")).unwrap();
    let is_kept = |line: &&str| !line.starts_with("include \"llvm/IR/Intrinsics") || line.contains("NVVM");
    let path = folder.join("Intrinsics.td");
    fs::write(&path, all.lines().filter(is_kept).collect::<Vec<_>>().join("\n")).unwrap();
    path
}

/// Copies of the definitions: `old`, and two with an edit, in `one-family` and in a `shared-table`.
pub fn edited_defs(folder: &Path) {
    for (name, edit) in [
        ("old", None),
        ("one-family", Some(("atom.toml", "sm_70", "sm_72"))),
        ("shared-table", Some(("shared/targets.toml", "sm_90, ptx7.8", "sm_90, ptx8.0"))),
    ] {
        run(Command::new("cp").arg("-r").arg(checkout("defs")).arg(folder.join(name)));
        if let Some((file, old, new)) = edit {
            let path = folder.join(name).join(file);
            fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap();
        }
    }
}

/// Each family `times` over, with a mark in every name so that no two clash.
pub fn multiplied_defs(folder: &Path, times: usize) {
    fs::create_dir_all(folder).unwrap();
    for path in fs::read_dir(checkout("defs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
    {
        let text = fs::read_to_string(&path).unwrap();
        for mark in (0..times).map(|copy| format!("c{copy}")) {
            let starts =
                [("\nptx = \"\"\"\n", '.'), ("\"sreg_", '_'), ("\"__", '_'), ("llvm.nvvm.", '.'), ("\"nvvm_", '_')];
            let marked = starts
                .iter()
                .fold(text.clone(), |text, (start, end)| text.replace(start, &format!("{start}{mark}{end}")));
            let marked = marked
                .replace(&format!("__{mark}_fp16"), "__fp16")
                .replace(&format!("__{mark}_bf16"), "__bf16")
                .replace(&format!("{mark}..reg .pred ended; \\\nagain: "), &format!(".reg .pred ended; again: {mark}."))
                .replace("\ninstruction = \"", &format!("\ninstruction = \"{mark}_"))
                .replace("'nvvm'", &format!("'nvvm.{mark}'"))
                .replace("\nptx = \"", &format!("\nptx = \"{mark}."))
                .replace(&format!("\"{mark}.\"\""), "\"\"\"");
            // Layouts, descriptors and their enums.
            let names = iproduct!(["[layouts.", "[enums.", "\"", ": "], ["matrix_", "mma_", "wgmma_", "tcgen05_"]);
            let marked = names.fold(marked, |text, (before, start)| {
                text.replace(&format!("{before}{start}"), &format!("{before}{mark}_{start}"))
            });
            fs::write(folder.join(format!("{mark}_{}", path.file_name().unwrap().display())), marked).unwrap();
        }
    }
}

/// A package with nothing but a build script, whose dependencies are downloaded already.
pub fn package(folder: &Path, dependencies: &str, script: &str) -> PathBuf {
    fs::create_dir_all(folder.join("src")).unwrap();
    let name = folder.file_name().unwrap().display();
    let manifest = format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n[build-dependencies]\n{dependencies}\n"
    );
    for (file, text) in [("Cargo.toml", &*manifest), ("build.rs", script), ("src/lib.rs", "")] {
        fs::write(folder.join(file), text).unwrap();
    }
    run(Command::new(env!("CARGO")).current_dir(folder).arg("fetch"));
    folder.into()
}

/// Downloads CUTLASS, and returns the folder of its headers.
pub fn cutlass(folder: &Path) -> PathBuf {
    let mut pip = Command::new("python3");
    run(pip
        .args(["-m", "pip", "install", "--no-deps", "nvidia-cutlass==4.2.0.0", "--target"])
        .arg(folder.join("wheel")));
    folder.join("wheel/cutlass_library/source/include")
}
