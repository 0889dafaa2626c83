//! The steps of `docs/extending.md`. The toolchain tests assemble the new instruction.

use itertools::Itertools as _;
use nvgen::Generator;
use nvgen::model::Instruction;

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
    assert_has(&guide, &sandbox.read("examples/own-table/bitcount.toml"));
    // `verify` needs the toolchain.
    let commands =
        guide.lines().filter_map(|line| line.strip_prefix("nvgen ")).filter(|command| !command.starts_with("verify"));
    commands.for_each(|command| drop(sandbox.run(command)));

    assert_has(&sandbox.read("include/nvptx/bitcount.h"), "ptx_popc_b32_xor");
    let wrapper = r#"
pub inline fn popc_b32_xor(a: u32, b: u32) u32 {
    return asm ("{ .reg .b32 count_; .reg .b32 bits; xor.b32 bits, %[a], %[b]; popc.b32 count_, bits; mov.b32 %[count], count_; }"
        : [count] "=r" (-> u32),
        : [a] "r" (a),
          [b] "r" (b),
    );
}
"#;
    assert_has(&sandbox.read("examples/zig/nvptx.zig"), wrapper);
    assert_has(&sandbox.refusal("show popc_b32_xor"), "popc_b32_xor");
}

/// The first release's guide added video instructions, which are built in now. Those who followed it keep their own.
#[test]
fn the_released_example_replaces_the_built_in_instructions() {
    let sandbox = Sandbox::with(&[("defs/video.toml", include_str!("released/video.toml"))]);
    assert_has(&sandbox.run("show vabsdiff4.u32.u32.u32.add --defs defs"), "Adds to `sum` the absolute differences");
    assert_eq!(
        sandbox.run("list --defs defs --family video").lines().count(),
        sandbox.run("list --family video").lines().count()
    );

    let alone = sandbox.generator().load().unwrap();
    let merged = Generator::new().defs(sandbox.path("defs")).families(["video"]).load().unwrap();
    assert_eq!(alone.instructions().count(), 12);
    for own in alone.instructions() {
        let operands = |instruction: &Instruction| instruction.signature.operands().join(", ");
        assert_eq!(operands(merged.instruction(&own.name).unwrap()), operands(own));
    }

    sandbox.run("headers --defs defs --family video,sreg --out include");
    let header = sandbox.read("include/nvptx/video.h");
    for part in
        ["ptx_vabsdiff4_u32_u32_u32_add", "uint32_t a_, uint32_t b_, uint32_t sum_", "ptx_vadd4_u32_u32_u32_sat"]
    {
        assert_has(&header, part);
    }
}

#[test]
fn a_file_with_a_built_in_name_adds_to_that_family() {
    let sandbox = with_examples();
    sandbox.write("defs/cache.toml", &sandbox.read("examples/own-table/bitcount.toml"));
    let list = sandbox.run("list --defs defs --family cache");
    assert_eq!(list.lines().count(), sandbox.run("list --family cache").lines().count() + 6);
}

#[test]
fn a_template_of_the_same_path_replaces_the_built_in_one() {
    let sandbox = Sandbox::with(&[("templates/headers/nvptx.h.j2", "// {{ db.families[0].name }}\n")]);
    sandbox.run("headers --templates templates --family cache --out out");
    assert_eq!(sandbox.read("out/nvptx.h"), "// cache\n");
}

#[test]
fn the_reference_says_what_is_left_out() {
    let sandbox = Sandbox::with(&[("defs/shared/omitted.toml", "omitted.'my*op' = 'Not <yet>.'")]);
    sandbox.run("docs --defs defs --family cache --out out");
    for line in ["- **bra**: A wrapper cannot jump", r"- **my\*op**: Not \<yet\>."] {
        assert_has(&sandbox.read("out/README.md"), line);
    }
}

#[test]
fn a_shared_file_that_spoils_only_rare_built_in_variants_is_refused_while_loading() {
    let values = std::fs::read_to_string(crate::sandbox::checkout("defs/shared/values.toml")).unwrap();
    let spoilt = values.replace(r#"unchanged" = { requires = "sm_70"#, r#"unchanged" = { requires = "sm_5"#);
    let sandbox = Sandbox::with(&[("defs/shared/values.toml", &spoilt)]);
    assert_has(&sandbox.refusal("headers --family ld --defs defs --out out"), "unknown architecture `sm_5`");
}
