//! `generated/` is what the tables and templates give.

use crate::sandbox::{Sandbox, checkout, exits};

#[test]
fn generated_is_fresh() {
    // If this fails: cargo run -- all --out generated
    exits(Sandbox::new().command("all --check --out").arg(checkout("generated")), 0);
}
