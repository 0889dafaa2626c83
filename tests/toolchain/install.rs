//! nvgen installs from its packaged crate, as a wheel and from a clone. No installed binary needs a checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nvgen::Generator;

use crate::sampling::is_exhaustive;
use crate::tools::{attempt, checkout, run, scratch};

/// The dev profile can reuse the tests' dependencies. nvgen itself compiles much faster unoptimised.
const UNOPTIMISED: &str = "--config=profile.dev.package.nvgen.opt-level=0";

/// The three ways share one test, so that the wheel can reuse the build of the crate.
#[test]
fn the_crate_the_wheel_and_a_clone_install() {
    let folder = scratch("install");
    let clone = commit_working_tree(&folder.join("clone"));
    let unpacked = package(&clone, &folder);
    cargo_install(&folder.join("from-crate"), &["--path", unpacked.to_str().unwrap()]);
    pip_install(&unpacked, &folder);
    // The crate was packed from the clone, which thus has all the files. This compiles them once more.
    if is_exhaustive() {
        cargo_install(&folder.join("from-git"), &["--git", &format!("file://{}", clone.display())]);
    }
}

/// Cargo, or a tool that runs it. It builds in the tests' own folder, but puts the binary elsewhere, so that it does
/// not replace the one that other tests are running.
fn builder(program: impl AsRef<Path>) -> Command {
    let temporary = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut command = Command::new(program.as_ref());
    command.env("CARGO_BUILD_BUILD_DIR", temporary.parent().unwrap());
    command.env("CARGO_TARGET_DIR", temporary.join("install/target")).env("CARGO_INCREMENTAL", "0");
    command
}

/// Makes a repository of the working tree as it is, so that edits are tested before they are committed.
fn commit_working_tree(clone: &Path) -> PathBuf {
    let git = |work_tree: &Path, arguments: &str| {
        let mut git = Command::new("git");
        git.current_dir(work_tree).env("GIT_DIR", clone.join(".git")).env("GIT_WORK_TREE", work_tree);
        run(git.env("GIT_INDEX_FILE", clone.join(".git/index")).args(arguments.split(' ')));
    };
    fs::create_dir(clone).unwrap();
    git(clone, "init --quiet");
    git(&checkout(""), "add --all -- . :!generated");
    git(clone, "-c user.name=test -c user.email=test@example.com commit --no-verify -m test");
    git(clone, "reset --hard");
    clone.into()
}

/// Packs the crate, and returns the folder that it is unpacked into.
fn package(clone: &Path, folder: &Path) -> PathBuf {
    // Below any other name, Cargo would take the crate for a part of this workspace.
    let packages = folder.join("target/package");
    run(builder(env!("CARGO")).current_dir(clone).args(["package", "--locked", "--no-verify", "-p", "nvgen"]));
    let name = concat!("nvgen-", env!("CARGO_PKG_VERSION"));
    // With new times on the files, Cargo does not reuse the build of an earlier run.
    run(Command::new("tar").arg("-xmf").arg(format!("{name}.crate")).current_dir(&packages));
    packages.join(name)
}

fn cargo_install(root: &Path, source: &[&str]) {
    run(builder(env!("CARGO")).args(["install", "--debug", "--locked", UNOPTIMISED, "--root"]).arg(root).args(source));
    check_installed(&root.join("bin/nvgen"));
}

fn pip_install(unpacked: &Path, folder: &Path) {
    fs::copy(checkout("pyproject.toml"), unpacked.join("pyproject.toml")).unwrap();
    let (wheels, site) = (folder.join("wheels"), folder.join("from-wheel"));
    let mut maturin = builder(checkout(".toolchain/maturin/bin/maturin"));
    run(maturin.current_dir(unpacked).args(["build", "--profile=dev", UNOPTIMISED, "--out"]).arg(&wheels));
    let wheel = fs::read_dir(&wheels).unwrap().next().unwrap().unwrap().path();
    run(Command::new("python3").args(["-m", "pip", "install", "--no-index", "--target"]).arg(&site).arg(wheel));
    check_installed(&site.join("bin/nvgen"));
}

/// In an empty folder and environment, the binary writes what the library renders, and lints.
fn check_installed(binary: &Path) {
    let outside = tempfile::tempdir().unwrap();
    let nvgen = |arguments: &[&str]| attempt(Command::new(binary).current_dir(&outside).env_clear().args(arguments));
    let (succeeded, _, errors) = nvgen(&["all", "--family=ldg,warp", "--out=out"]);
    assert!(succeeded, "{errors}");
    let outputs = ["docs", "headers", "python", "rust", "tables", "tests"];
    for file in Generator::new().families(["ldg", "warp"]).render(&outputs).unwrap() {
        let written = fs::read_to_string(outside.path().join("out").join(&file.path)).unwrap();
        assert!(written == file.text, "{}", file.path);
    }
    fs::write(outside.path().join("kernel.cu"), r#"void f() { asm("membar.gpu;"); }"#).unwrap();
    let (is_clean, report, _) = nvgen(&["lint", "kernel.cu"]);
    assert!(!is_clean && report.contains("error[invalid-opcode]"), "{report}");
}
