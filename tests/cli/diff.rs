//! `diff` says what changed in meaning, and what breaks.

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::sandbox::{Sandbox, TOY, assert_has, checkout, exits, tree};

const UNCHANGED: &str = "No change in meaning.\n";

fn edited(from: &str, to: &str) -> Sandbox {
    assert_has(TOY, from);
    Sandbox::with(&[("old/toy.toml", TOY), ("new/toy.toml", &TOY.replace(from, to))])
}

fn commit(sandbox: &Sandbox) {
    for arguments in ["init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -q -m change"] {
        exits(sandbox.program("git").args(arguments.split(' ')), 0);
    }
}

#[test]
fn each_edit_is_classed_and_judged() {
    for (from, to, expected) in [
        (r#""right"]"#, r#""right", "up"]"#, "added"),
        (r#", "right"]"#, "]", "removed (breaking)"),
        ("value: {{ ty }}", "value: f32", "signature (breaking), lowering"),
        ("turns", "count", "signature"),
        ("0..=7", "0..=8", "signature"),
        ("0..=7", "0..=6", "signature (breaking)"),
        ("0..=7", "0..=14 step 2", "signature (breaking)"),
        ("*mut {{ ty }}", "*mut {{ ty }} align 16", "signature (breaking)"),
        ("*mut {{ ty }}", "*mut {{ ty }} align 1", "signature"),
        ("requires =", "no_wrapper = 'Gone.'\nrequires =", "signature (breaking)"),
        (r#""orders"]"#, r#""orders", "volatile"]"#, "effects"),
        (r#""orders"]"#, r#""orders", "warp"]"#, "effects (breaking)"),
        (r#", "orders"]"#, "]", "effects (breaking)"),
        ("sm_70", "sm_60", "targets"),
        ("sm_70", "sm_80", "targets (breaking)"),
        (r#""sm_70""#, r#"["sm_70", "until sm_90"]"#, "targets (breaking)"),
        (r#""sm_70""#, r#"["sm_70", "until sm_70, ptx9.0"]"#, "targets (breaking)"),
        ("{value}, {turns}", "{turns}, {value}", "lowering (breaking)"),
        ("{value}, {turns}", "{value}, 0, {turns}", "lowering"),
        (r#""read", "write""#, r#""write""#, "effects (breaking)"),
        ("requires =", "common = { way = 'left' }\nrequires =", "removed (breaking), signature (breaking), lowering"),
        ("Spins", "Turns", "documentation"),
        ("Toys", "Games", "documentation"),
        ("requires =", "unsupported = 'It is a toy.'\nrequires =", "removed (breaking), status (breaking)"),
    ] {
        let status = i32::from(expected.contains("breaking"));
        let report = exits(&mut edited(from, to).command("diff old new --deny breaking"), status);
        let classes: Vec<_> = report.lines().map(|line| line.split(':').next().unwrap()).collect();
        assert_eq!(classes.join(", "), expected, "{from} to {to}:\n{report}");
    }
}

#[test]
fn another_name_for_a_space_breaks_nothing() {
    let in_space = |space: &str| TOY.replace("*mut {{ ty }}", &format!("*mut {space} {{{{ ty }}}}"));
    for (space, status) in [("shared::cta", 0), ("global", 1)] {
        let sandbox = Sandbox::with(&[("old/toy.toml", &in_space("shared")), ("new/toy.toml", &in_space(space))]);
        assert_has(&exits(&mut sandbox.command("diff old new --deny breaking"), status), "signature");
    }
}

#[test]
fn the_three_formats_tell_the_same() {
    let sandbox = edited("sm_70", "sm_80");
    assert_eq!(
        sandbox.run("diff old new"),
        "targets (breaking): 8 instructions, 8 builtins in toy (spin_left_s32, spin_left_s64, spin_left_u32, ...): \
         sm_70 and PTX 6.0 => sm_80 and PTX 7.0 [new/toy.toml:3]\n"
    );
    let markdown = sandbox.run("diff old new --format markdown");
    assert_has(&markdown, "### Breaking\n\n- **targets**: 8 instructions, 8 builtins in `toy`");
    let json: Value = serde_json::from_str(&sandbox.run("diff old new --format json")).unwrap();
    let entries = json["changes"][0]["entries"].as_array().unwrap();
    assert_eq!((&json["breaking"], entries.len()), (&true.into(), 16));
    assert_eq!([&entries[0]["name"], &entries[0]["new"]], ["spin_left_s32", "sm_80 and PTX 7.0"]);
}

#[test]
fn one_edit_to_many_variants_is_one_line() {
    let atom = std::fs::read_to_string(checkout("defs/atom.toml")).unwrap();
    let sandbox = Sandbox::with(&[("old/atom.toml", &atom), ("new/atom.toml", &atom)]);
    // It reaches every table through a shared value.
    sandbox.write("new/shared/targets.toml", "[sets]\ncluster = 'sm_90, ptx8.0'\n");
    let report = sandbox.run("diff old new --family atom");
    assert_eq!(report.lines().count(), 1, "{report}");
    assert!(report.split(' ').nth(2).unwrap().parse::<usize>().unwrap() > 200, "{report}");
}

#[test]
fn a_comment_is_no_change() {
    assert_eq!(edited("[[instruction]]", "# Why.\n[[instruction]]").run("diff old new --deny any"), UNCHANGED);
    edited("Spins", "Turns").difference("diff old new --deny any");
}

#[test]
fn a_move_to_another_family_breaks_paths() {
    let report = Sandbox::with(&[("old/toy.toml", TOY), ("new/game.toml", TOY)]).run("diff old new");
    assert_has(&report, "signature (breaking): 8 instructions");
    assert_has(&report, "a wrapper in toy => a wrapper in game");
}

#[test]
fn revisions_are_read_from_git() {
    let sandbox = Sandbox::with(&[("README", "")]);
    commit(&sandbox);
    assert_has(&sandbox.refusal("diff HEAD"), "found no definitions");
    sandbox.write("defs/toy.toml", TOY);
    // Files with the same text are one object in git.
    sandbox.write("defs/empty.toml", "doc = 'None yet.'");
    sandbox.write("defs/sub folder/vacant.toml", "doc = 'None yet.'");
    commit(&sandbox);
    assert_eq!(sandbox.run("diff HEAD"), UNCHANGED);
    assert_has(&sandbox.refusal("diff HEAD~1 HEAD"), "of the revision `HEAD~1`");

    std::fs::remove_file(sandbox.path("defs/toy.toml")).unwrap();
    let report = exits(sandbox.command("diff HEAD --deny breaking").current_dir(sandbox.path("defs/sub folder")), 1);
    assert_has(&report, "[HEAD:defs/toy.toml:3]");
    assert_eq!(sandbox.run("diff HEAD --family empty"), UNCHANGED);
    assert_has(&sandbox.refusal("diff HEAD --family tyo"), "did you mean `toy`?");
    assert_has(&sandbox.refusal("diff no-such-branch"), "neither a folder nor a git revision");
}

#[test]
fn defs_names_the_folder_within_a_revision() {
    let sandbox = Sandbox::with(&[("gpu/tables/toy.toml", TOY)]);
    commit(&sandbox);
    sandbox.write("gpu/tables/toy.toml", &TOY.replace("sm_70", "sm_80"));
    assert_has(&sandbox.run("diff HEAD --defs ./gpu/tables/"), "targets (breaking): 8 instructions");
}

#[test]
fn errors_on_both_sides_are_reported() {
    let errors = Sandbox::with(&[("old/toy.toml", "a = 1"), ("new/toy.toml", "b = 1")]).refusal("diff old new");
    ["old/toy.toml:1", "new/toy.toml:1"].iter().for_each(|place| assert_has(&errors, place));
}

#[test]
fn a_side_without_tables_is_no_side() {
    let sandbox = Sandbox::with(&[("tables/toy.toml", TOY), ("docs/README", "")]);
    commit(&sandbox);
    exits(sandbox.program("git").args(["branch", "docs"]), 0);
    sandbox.write("defs/toy.toml", &TOY.replace("sm_70", "sm_80"));
    assert_has(&sandbox.refusal("diff HEAD"), "found no definitions in defs of the revision `HEAD`");
    assert_has(&sandbox.run("diff HEAD:tables"), "targets (breaking)");
    // The folder of this name has no tables, so it is the branch.
    sandbox.write("tables/toy.toml", &TOY.replace("sm_70", "sm_80"));
    assert_has(&sandbox.run("diff docs --defs tables"), "targets (breaking)");
}

/// Two checkouts with the built-in shared tables and one family.
fn checkouts() -> Sandbox {
    let sandbox = Sandbox::new();
    for side in ["old", "new"] {
        for (name, text) in tree(&checkout("defs/shared")) {
            sandbox.write(&format!("{side}/defs/shared/{name}"), &text);
        }
        sandbox.write(&format!("{side}/defs/toy.toml"), TOY);
        sandbox.write(&format!("{side}/templates/own/page.j2"), "Text.");
    }
    sandbox
}

#[test]
fn architectures_are_compared() {
    let line = "sm_87 = { ptx = \"7.4\" }\n";
    for (to, expected) in [
        ("", "removed (breaking): 1 architecture in shared (sm_87)\n"),
        ("sm_87.ptx = '7.4'\nsm_85.ptx = '7.4'\n", "added: 1 architecture in shared (sm_85)\n"),
        ("sm_87.ptx = '7.5'\n", "targets (breaking): 1 architecture in shared (sm_87): from PTX 7.4 => from PTX 7.5\n"),
    ] {
        let sandbox = checkouts();
        sandbox.write("new/defs/shared/targets.toml", &sandbox.read("old/defs/shared/targets.toml").replace(line, to));
        assert_eq!(sandbox.run("diff old new"), expected);
    }
}

#[test]
fn templates_that_differ_are_named() {
    let sandbox = checkouts();
    sandbox.write("new/templates/own/page.j2", "Other text.");
    assert_eq!(sandbox.difference("diff old new --deny any"), "templates: 1 template in templates (own/page.j2)\n");
}

#[test]
fn a_shared_file_of_ones_own_reaches_the_built_in_families() {
    let sandbox = Sandbox::with(&[("old/toy.toml", TOY), ("new/toy.toml", TOY)]);
    sandbox.write("new/shared/mine.toml", "[sets]\ncluster = 'sm_90, ptx8.0'\n");
    assert_has(&sandbox.difference("diff old new --family cluster --deny breaking"), "builtins in cluster");
}

#[test]
fn an_instruction_of_ones_own_is_compared_with_the_built_in_one_that_it_replaces() {
    let alike = "[[instruction]]\ndoc = 'Masks.'\nptx = 'bmsk.wrap.b32 {mask}, {start}, {width};'\n\
                 outputs = 'mask: b32'\ninputs = ['start: u32', 'width: u32']\nrequires = 'sm_70, ptx7.6'\n";
    let like_a_rare_one = alike.replace("requires", "name = 'ld_local_u32'\nrequires");
    for (family, table, options, status, expected) in [
        ("ld", like_a_rare_one, "", 1, "signature (breaking)"),
        ("integer", alike.into(), "", 0, "documentation"),
        ("integer", alike.replace("width: u32", "width: u64"), "", 1, "signature (breaking)"),
        ("integer", alike.replace("sm_70", "sm_90"), "", 1, "targets (breaking)"),
        ("integer", alike.replace("sm_70", "sm_90"), "--target sm_80", 1, "removed (breaking)"),
        ("mine", alike.into(), "", 1, "a wrapper in integer => a wrapper in mine"),
        ("mine", alike.into(), "--no-default-defs --defs new", 0, "added"),
    ] {
        let sandbox = Sandbox::with(&[("old/toy.toml", TOY), ("new/toy.toml", TOY)]);
        sandbox.write(&format!("new/{family}.toml"), &table);
        let command = format!("diff old new --deny breaking {options}");
        assert_has(&exits(&mut sandbox.command(command.trim_end()), status), expected);
    }
}

#[test]
fn rare_variants_are_compared() {
    let rare = TOY.replace("requires =", "common = { way = 'left' }\nrequires =");
    let sandbox = Sandbox::with(&[("old/toy.toml", &rare), ("new/toy.toml", &rare.replace(", \"right\"]", "]"))]);
    assert_has(&sandbox.run("diff old new"), "removed (breaking): 4 instructions in toy (spin_right_s32");
}

#[test]
fn an_edit_to_a_set_of_targets_reaches_just_the_rare_variants_that_name_it() {
    let rare = TOY.replace(
        "requires = \"sm_70\"",
        "common = { way = 'left' }\nrequires = { way = 'right', ty = 'u64', then = 'toys' }",
    );
    let sandbox = Sandbox::with(&[("old/toy.toml", &rare), ("new/toy.toml", &rare)]);
    sandbox.write("old/shared/mine.toml", "[sets]\ntoys = 'sm_70'\n");
    sandbox.write("new/shared/mine.toml", "[sets]\ntoys = 'sm_80'\n");
    let report = sandbox.run("diff old new --family toy");
    assert_has(&report, "targets (breaking): ");
    assert_eq!((report.matches("spin_").count(), report.matches("spin_right_u64").count()), (1, 1), "{report}");
}

#[test]
fn built_in_tables_do_not_pass_for_those_of_an_edited_checkout() {
    let sandbox = Sandbox::new();
    tree(&checkout("defs")).iter().for_each(|(name, text)| sandbox.write(&format!("defs/{name}"), text));
    sandbox.run("headers --family cache --out generated");
    sandbox.write("defs/toy.toml", TOY);
    assert_has(&sandbox.refusal("headers --family cache --out generated --check"), "was built from other files");
    sandbox.run("headers --family cache --out generated --check --no-default-defs --defs defs");
}

/// The report on one edit to the table that has an entry of each kind.
fn report_on(from: &str, to: &str, status: i32) -> String {
    let table = std::fs::read_to_string(checkout("tests/cli/public_names.toml")).unwrap();
    assert_has(&table, from);
    let sandbox = Sandbox::with(&[("old/toy.toml", &table), ("new/toy.toml", &table.replace(from, to))]);
    exits(&mut sandbox.command("diff old new --no-default-defs --defs new --deny breaking"), status)
}

#[test]
fn breaks_outside_a_wrappers_signature_are_found() {
    for (from, to, expected) in [
        ("zzcolour", "zzhue", "the enum zzcolour => the enum zzhue"),
        ("truncates = true", "truncates = false", "zzamount refuses"),
        ("result: zzrows", "result: zzcolumns", "result: zzrows packed 1 => result: zzcolumns packed 1"),
        ("19..", "20..", "LLVM 19, 20, 21, 22, 23 => LLVM 20, 21, 22, 23"),
        ("__nvvm_zzwait", "__nvvm_zzrest", "removed (breaking): 1 builtin in toy (__nvvm_zzwait)"),
        ("sm_75", "sm_70", "NVPTX_HAS_SM75_PTX63 => undefined"),
        ("[b32; 2]", "[u32; 2]", "signature (breaking)"),
        ("zzway::zzleft", "zzway.zzleft", "zzway::zzleft"),
    ] {
        assert_has(&report_on(from, to, 1), expected);
    }
}

#[test]
fn a_newer_operand_list_renames_no_generic_function_and_an_older_one_is_a_break() {
    let addition = |requires: &str| {
        format!(
            "[[instruction]]\ndoc = 'x'\nptx = 'zzspin.{{{{ ty }}}} {{result}};'\noutputs = 'result: {{{{ ty }}}}'\n\
             axes.ty = ['u64', 'f64']\nrequires = '{requires}'\n[[intrinsic]]"
        )
    };
    assert_eq!(report_on("[[intrinsic]]", &addition("sm_90"), 0).lines().count(), 1);
    assert_has(
        &report_on("[[intrinsic]]", &addition("sm_50"), 1),
        "toy::zzspin::<i32>(#0, #0) => toy::zzspin_value::<i32>",
    );
}

#[test]
fn an_instruction_that_breaks_in_one_release_of_llvm_is_found() {
    let table = |form: &str, more: &str| {
        let start = "[[instruction]]\ndoc = 'Meets.'\nptx = 'meet.{{ way }} {id}, {threads};'\neffects = 'volatile'";
        let llvm = format!("{{ releases = '..=20', when = {{ way = 'near' }}, form = 'llvm.nvvm.meet{form}' }}");
        format!("{start}\ninputs = ['id: u32', 'threads: u32']\naxes.way = ['near', 'far']\nllvm = {llvm}\n{more}")
    };
    for (new, expected) in [
        (table("(threads, id)", ""), "meet_near"),
        (table("", "exclude = { releases = '23', way = 'far' }"), "meet_far"),
    ] {
        let sandbox = Sandbox::with(&[("old/toy.toml", &table("", "")), ("new/toy.toml", &new)]);
        assert_has(&exits(&mut sandbox.command("diff old new --deny breaking"), 1), expected);
    }
}
