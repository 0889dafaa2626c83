//! `include_dir!` notices an edit to a file that it embeds, but not a new file.

fn main() {
    let watched: &[&str] = if cfg!(feature = "live-files") { &["build.rs"] } else { &["defs", "templates"] };
    watched.iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
}
