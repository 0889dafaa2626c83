//! The steps of `docs/extending.md`. The toolchain tests assemble the new instruction.

use crate::sandbox::{Sandbox, assert_has, checkout, tree};

fn with_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["examples/own-table", "examples/zig"] {
        tree(&checkout(folder)).iter().for_each(|(name, text)| sandbox.write(&format!("{folder}/{name}"), text));
    }
    sandbox
}

#[test]
fn the_guide_quotes_the_table_and_its_commands_run() {
    let guide = std::fs::read_to_string(checkout("docs/extending.md")).unwrap();
    let sandbox = with_examples();
    assert_has(&guide, &sandbox.read("examples/own-table/video.toml"));
    // `verify` needs the toolchain.
    let commands = guide.lines().filter_map(|line| line.strip_prefix("nvgen ")).filter(|it| !it.starts_with("verify"));
    commands.for_each(|command| drop(sandbox.run(command)));

    assert_has(&sandbox.read("include/nvptx/video.h"), "ptx_vabsdiff4_u32_u32_u32_add");
    let wrapper = r#"
pub inline fn vabsdiff4_u32_u32_u32_add(a: u32, b: u32, sum: u32) u32 {
    return asm ("vabsdiff4.u32.u32.u32.add %[total], %[a], %[b], %[sum];"
        : [total] "=r" (-> u32),
        : [a] "r" (a),
          [b] "r" (b),
          [sum] "r" (sum),
    );
}
"#;
    assert_has(&sandbox.read("examples/zig/nvptx.zig"), wrapper);
}

#[test]
fn a_file_with_a_built_in_name_adds_to_that_family() {
    let sandbox = with_examples();
    sandbox.write("defs/cache.toml", &sandbox.read("examples/own-table/video.toml"));
    let list = sandbox.run("list --defs defs --family cache");
    assert_eq!(list.lines().count(), sandbox.run("list --family cache").lines().count() + 12);
}

#[test]
fn a_template_of_the_same_path_replaces_the_built_in_one() {
    let sandbox = Sandbox::with(&[("templates/headers/nvptx.h.j2", "// {{ db.families[0].name }}\n")]);
    sandbox.run("headers --templates templates --family cache --out out");
    assert_eq!(sandbox.read("out/nvptx.h"), "// cache\n");
}
