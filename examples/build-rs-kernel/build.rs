//! Generates wrappers for two built-in families and one of our own.

fn main() -> nvgen::Result<()> {
    nvgen::Generator::new().defs("../own-table").families(["atom", "sreg", "video"]).target("sm_80").build("rust")
}
