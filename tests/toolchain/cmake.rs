//! Builds the project that `docs/cmake.md` shows, with the commands that it gives.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::snippets::snippets;
use crate::tools::{cuda, cuda_path, refusal, run, scratch};

const PAGE: &str = "docs/cmake.md";

/// The start of the page's project with one of the two ways to end it, around the kernel of `docs/c.md`.
fn project(name: &str, way: usize) -> PathBuf {
    let (folder, parts) = (scratch(name), snippets(PAGE, "cmake"));
    fs::create_dir(folder.join("src")).unwrap();
    fs::write(folder.join("src/heaviest.cu"), &snippets("docs/c.md", "cuda")[0]).unwrap();
    fs::write(folder.join("CMakeLists.txt"), format!("{}{}", parts[0], parts[way])).unwrap();
    folder
}

fn shell(folder: &Path, script: &str) -> Command {
    let nvgen = Path::new(env!("CARGO_BIN_EXE_nvgen")).parent().unwrap();
    let path = format!("{}:{}:{}", nvgen.display(), cuda_path("bin").display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    // nvcc looks for its libraries in `lib64`, but the wheels have them in `lib`.
    shell.current_dir(folder).args(["-ec", script]).env("PATH", path).env("LIBRARY_PATH", cuda_path("lib"));
    shell
}

fn built_ptx(folder: &Path) -> String {
    run(cuda("cuobjdump").arg("--dump-ptx").arg(folder.join("build/libkernels.a")))
}

#[test]
fn generated_headers_follow_the_sources() {
    let folder = project("cmake generated", 1);
    let build = || shell(&folder, "cmake --build build");
    assert!(run(&mut shell(&folder, &snippets(PAGE, "sh")[0])).contains("Building CUDA"));
    assert!(built_ptx(&folder).contains("redux.sync.max.u32"));
    assert!(!run(&mut build()).contains("Building CUDA"));

    let source = folder.join("src/heaviest.cu");
    let kernel = fs::read_to_string(&source).unwrap();
    let add_call = |call: &str| fs::write(&source, format!("{kernel}__global__ void nap() {{ {call}(5); }}\n"));
    add_call("ptx_nanosleep_u32").unwrap();
    run(&mut build());
    assert!(built_ptx(&folder).contains("nanosleep.u32"));

    add_call("ptx_nanoslep_u32").unwrap();
    let errors = refusal(&mut build());
    assert!(errors.contains("heaviest.cu:") && errors.contains("did you mean `ptx_nanosleep_u32`?"), "{errors}");
}

#[test]
fn checked_in_headers_build() {
    let (folder, commands) = (project("cmake-checked-in", 2), snippets(PAGE, "sh"));
    run(&mut shell(&folder, &format!("{}{}", commands[1], commands[0])));
    assert!(built_ptx(&folder).contains("redux.sync.max.u32"));
}
