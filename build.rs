//! Embeds `defs/` and `templates/`, so that the installed binary needs no checkout.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for folder in ["defs", "templates"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut entries = String::new();
        list(&root.join(folder), "", &mut entries)?;
        fs::write(out.join(folder).with_extension("rs"), format!("&[{entries}]"))?;
    }
    Ok(())
}

fn list(folder: &Path, prefix: &str, entries: &mut String) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
        if path.is_dir() {
            list(&path, &format!("{name}/"), entries)?;
        } else if name.ends_with(".toml") || name.ends_with(".j2") {
            writeln!(entries, "({name:?}, include_str!({path:?})),").expect("a string takes any text");
        }
    }
    Ok(())
}
