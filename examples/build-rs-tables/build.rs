//! Generates the lowering tables of two families.

fn main() -> nvgen::Result<()> {
    nvgen::Generator::new().families(["math", "warp"]).build("tables")
}
