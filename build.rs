//! `include_dir!` notices an edit to a file that it embeds, but not a new file.

fn main() {
    println!("cargo::rerun-if-changed=defs");
    println!("cargo::rerun-if-changed=templates");
}
