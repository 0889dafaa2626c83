//! `generated/` is what the tables and templates give.

use crate::sandbox::{Sandbox, checkout, exits};

#[test]
fn generated_is_fresh() {
    // If this fails: scripts/generate
    exits(Sandbox::new().command("all --check --out").arg(checkout("generated")), 0);
}
