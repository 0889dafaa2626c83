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
fn every_word_of_every_language_counts() {
    let sandbox = with_loads(&[
        ("src/a.cu", "// A comment, and then a lone CR.\rint x = ptx_ld_u32(p); auto s = R\"(\" // \")\"; P(ld_u16);"),
        ("src/deep/b.rs", "let x = loads::ld_relaxed_cta_shared_u64(p);"),
        ("src/c.py", "ptx.ld_global_u32(p); source = 'int x;\\nptx_ld_shared_u32(p);'"),
        ("other.inc", "#define LOAD ptx_ld_acquire_sys_u16_if"),
    ]);
    assert_eq!(
        listed(&sandbox, "--used-by src"),
        ["ld_global_u32", "ld_relaxed_cta_shared_u64", "ld_shared_u32", "ld_u16", "ld_u32"]
    );
    let files = listed(&sandbox, "--used-by src/a.cu --used-by other.inc");
    assert_eq!(files, ["ld_acquire_sys_u16_if", "ld_u16", "ld_u32"]);
}

#[test]
fn a_cut_has_all_types_and_target_macros() {
    let sandbox = Sandbox::with(&[
        ("a.cu", "int main() {}"),
        (
            "t.j2",
            "{{ db.target_sets | map(attribute='key') | list }} {{ db.arrays | length }} {{ db.results | length }}",
        ),
    ]);
    let whole = sandbox.run("render t.j2 --family warp,matrix");
    assert_has(&whole, "SM80_PTX70");
    assert_eq!(sandbox.run("render t.j2 --family warp,matrix --used-by a.cu"), whole);
}

#[test]
fn a_cut_has_the_calls_whose_required_modifiers_are_named() {
    let header = |source: &str| {
        let sandbox = Sandbox::with(&[("a.cu", source)]);
        sandbox.run("headers --family tma --used-by a.cu --out out");
        std::fs::read_to_string(sandbox.path("out/nvptx/tma.hpp")).unwrap()
    };
    let [plain, tensor, hinted] =
        ["cp async bulk", "cp async bulk tensor", "cp async bulk tensor L2_cache_hint"].map(header);
    assert!(!plain.contains("cp(") && tensor.contains("cp("));
    assert!(!tensor.contains("L2::cache_hint") && hinted.contains("L2::cache_hint"));
}

#[test]
fn a_carry_chain_alone_brings_its_header() {
    let sandbox = Sandbox::with(&[("a.cu", "nvptx::mad_chain(x, y, z);")]);
    sandbox.run("headers --used-by a.cu --out out");
    assert_has(&std::fs::read_to_string(sandbox.path("out/nvptx/carry.hpp")).unwrap(), "mad_chain(");
}

#[test]
fn a_trait_or_a_marker_alone_brings_its_declaration() {
    let sandbox = Sandbox::with(&[("a.rs", "use nvptx::generic::{Tf32, warp::ShflSyncBfly};")]);
    sandbox.run("rust --family warp,mma --used-by a.rs --out crate");
    assert_has(&sandbox.read("crate/src/generic.rs"), "pub enum Tf32");
    assert_has(&sandbox.read("crate/src/generic/warp.rs"), "shfl_sync_bfly ShflSyncBfly");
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
fn a_gitignore_above_the_repository_hides_nothing() {
    let sandbox = with_loads(&[
        (".gitignore", "lib/\n"),
        ("project/.git/HEAD", ""),
        ("project/.gitignore", "*.orig\n"),
        ("project/src/a.cu", "ptx_ld_u32(p)"),
        ("project/src/a.cu.orig", "ptx_ld_u16(p)"),
        ("project/src/lib/b.cuh", "ptx_ld_u64(p)"),
    ]);
    assert_eq!(listed(&sandbox, "--used-by project/src"), ["ld_u32", "ld_u64"]);
}

#[test]
fn a_cut_crate_has_the_features_of_unused_families() {
    let sandbox = Sandbox::with(&[("a.rs", "nvptx::sreg::sreg_tid_x()")]);
    sandbox.run("rust --family sreg,warp --used-by a.rs --out crate");
    assert_has(&sandbox.read("crate/Cargo.toml"), "\nwarp = []\n");
    assert!(!sandbox.path("crate/src/warp.rs").exists());
}

#[test]
fn its_own_output_is_no_source() {
    let sandbox = with_loads(&[("src/a.cu", "int x = ptx_ld_u32(p);")]);
    sandbox.run(&format!("headers {OWN} --out src/include"));
    assert_eq!(listed(&sandbox, "--used-by src"), ["ld_u32"]);
}

#[test]
fn a_near_miss_is_a_warning_with_its_place_and_a_suggestion() {
    let source = "int n = ptx_size(3) + glam::math::abs(1) + ptx_ld_my_own_load();\nptx_ld_aquire_sys_u16(p);";
    let output = with_loads(&[("a.cu", source)]).command(&format!("list {OWN} --used-by a.cu")).output().unwrap();
    assert!(output.status.success());
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "warning: a.cu:2: there is no wrapper `ptx_ld_aquire_sys_u16`; did you mean `ptx_ld_acquire_sys_u16`?\n"
    );
}

#[test]
fn a_path_without_source_text_is_refused() {
    let sandbox = Sandbox::with(&[("src/a.o", "\0")]);
    assert_has(&sandbox.refusal("list --used-by missing.cu"), "cannot read missing.cu");
    assert_has(&sandbox.refusal("list --used-by src"), "found no source text in src");
}

#[test]
fn a_single_colon_in_an_opcode_is_an_underscore_in_the_name() {
    let sandbox = Sandbox::with(&[("a.cu", "ptx_spdecompress_b8_b4_sp_1_16_x1(metadata, values);")]);
    assert_has(&sandbox.run("list --used-by a.cu"), "spdecompress_b8_b4_sp_1_16_x1\t");
}
