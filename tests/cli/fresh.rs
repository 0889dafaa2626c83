//! `generated/` is what the tables and templates give.

use crate::sandbox::{GENERATED, Sandbox, checkout, exits, tree};

#[test]
fn generated_is_fresh() {
    // If this fails: scripts/generate
    exits(Sandbox::new().command("all --check --out").arg(checkout("generated")), 0);
}

/// nvgen takes a file that no template gives for a user's copy, and keeps it. So `--check` does not see such a file.
#[test]
fn generated_has_no_other_files() {
    let mut others = tree(&checkout("generated"));
    GENERATED.iter().for_each(|file| _ = others.remove(&file.path));
    let help = "leave an empty template in place of each one that is gone, so that users lose these files too";
    assert!(others.is_empty(), "{help}: {:#?}", others.keys());
}
