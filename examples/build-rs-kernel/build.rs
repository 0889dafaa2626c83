//! Generates wrappers for two built-in families and one of our own.

fn main() -> nvgen::Result<()> {
    nvgen::Generator::new().defs("../own-table").families(["atom", "bitcount", "sreg"]).target("sm_80").build("rust")
}
