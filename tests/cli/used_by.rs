//! `--used-by` generates what the sources name, and nothing else.

use pretty_assertions::assert_eq;

use crate::sandbox::{OWN, Sandbox, assert_has};
use crate::snippets::snippets;

fn with_loads(sources: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(sources);
    sandbox.write("defs/loads.toml", &snippets("docs/definitions.md", "toml")[1]);
    sandbox
}

fn listed(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let list = sandbox.run(&format!("list {OWN} {arguments}"));
    list.lines().filter_map(|line| Some(line.split('\t').next()?.into())).collect()
}

#[test]
fn it_takes_the_names_in_code_and_not_those_in_comments() {
    let sandbox = with_loads(&[
        ("src/a.cu", "int x = ptx_ld_u32(p); // ptx_ld_shared_u32(p)\n/* ptx_ld_global_u32(p) */"),
        ("src/deep/b.rs", "let x = loads::ld_relaxed_cta_shared_u64(p);"),
        ("other.inc", "#define LOAD ptx_ld_acquire_sys_u16_if"),
    ]);
    assert_eq!(listed(&sandbox, "--used-by src"), ["ld_relaxed_cta_shared_u64", "ld_u32"]);
    assert_eq!(listed(&sandbox, "--used-by src/a.cu --used-by other.inc"), ["ld_acquire_sys_u16_if", "ld_u32"]);
}

#[test]
#[cfg(unix)]
fn a_folder_counts_with_all_its_text_files_that_git_would_keep() {
    let sandbox = with_loads(&[
        (".gitignore", "build/\n*.orig\n"),
        ("src/a.cu.in", "ptx_ld_u32(p)"),
        ("src/a.cu.orig", "ptx_ld_global_u16(p)"),
        ("src/build/b.cu", "ptx_ld_global_u32(p)"),
        ("src/b.o", "\0 ptx_ld_global_u64(p)"),
        ("common/linked.h", "ptx_ld_u64(p)"),
    ]);
    let utf16: Vec<_> = "\u{feff}ptx_ld_u16(p)".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(sandbox.path("src/wide.cu"), utf16).unwrap();
    std::fs::write(sandbox.path("src/latin1.cu"), b"/* \xe9 */ ptx_ld_shared_u32(p)").unwrap();
    for (link, target) in [("dangling.h", "gone.h"), ("itself.h", "itself.h"), ("loop", "."), ("common", "../common")] {
        std::os::unix::fs::symlink(target, sandbox.path("src").join(link)).unwrap();
    }
    assert_eq!(listed(&sandbox, "--used-by src"), ["ld_shared_u32", "ld_u16", "ld_u32", "ld_u64"]);
}

#[test]
fn its_own_output_is_no_source() {
    let sandbox = with_loads(&[("src/a.cu", "int x = ptx_ld_u32(p);")]);
    sandbox.run(&format!("headers {OWN} --out src/include"));
    assert_eq!(listed(&sandbox, "--used-by src"), ["ld_u32"]);
}

#[test]
fn a_misspelt_name_gets_its_place_and_a_suggestion() {
    let sandbox =
        with_loads(&[("a.cu", "void ptx_ld_mine(void) {}\nint x = ptx_ld_aquire_sys_u16(p); ptx_ld_mine();")]);
    let refusal = sandbox.refusal(&format!("headers {OWN} --used-by a.cu --out include"));
    assert_has(&refusal, "a.cu:2:9");
    assert_has(&refusal, "did you mean `ptx_ld_acquire_sys_u16`?");
    assert!(!refusal.contains("no wrapper `ptx_ld_mine"), "{refusal}");
    assert_has(&sandbox.refusal("list --used-by missing.cu"), "missing.cu");
}

#[test]
fn a_single_colon_in_an_opcode_is_an_underscore_in_the_name() {
    let sandbox = Sandbox::with(&[("a.cu", "ptx_spdecompress_b8_b4_sp_1_16_x1(metadata, values);")]);
    assert_has(&sandbox.run("list --used-by a.cu"), "spdecompress_b8_b4_sp_1_16_x1\t");
}
