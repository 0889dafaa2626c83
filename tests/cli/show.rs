//! `show` takes any spelling, and prints all of them.

use nvgen::Found;

use crate::sandbox::{DATABASE, Sandbox, assert_has, checkout, exits};

fn instructions(spelling: &str) -> Vec<String> {
    DATABASE.find(spelling).unwrap().instructions.iter().map(|found| found.name.to_string()).collect()
}

#[test]
fn every_spelling_prints_all_the_others() {
    let sandbox = Sandbox::new();
    let printed = [
        "add_rn_ftz_f32",
        "ptx_add_rn_ftz_f32",
        "math::add_rn_ftz_f32",
        "__nvvm_add_rn_ftz_f",
        "llvm.nvvm.add.rn.ftz.f",
        "nvvm_add_rn_ftz_f",
        "add.rn.ftz.f32",
    ];
    let pasted = ["Intrinsic::nvvm_add_rn_ftz_f", "NVPTX::BI__nvvm_add_rn_ftz_f", "add.ftz.rn.f32 %f1, %f2, %f3;"];
    for spelling in printed.iter().chain(&pasted) {
        let text = exits(sandbox.command("show --family math").arg(spelling), 0);
        printed.iter().for_each(|other| assert_has(&text, other));
        assert_has(&text, "float ptx_add_rn_ftz_f32(float a, float b)");
        assert_has(&text, "fn math::add_rn_ftz_f32(a: f32, b: f32) -> f32");
        assert_has(&text, "effects    pure\n  targets    any target\n  status     working\n");
        let (file, line) = text.rsplit(' ').next().unwrap().trim().split_once(':').unwrap();
        let table = std::fs::read_to_string(checkout(file)).unwrap();
        assert_eq!(table.lines().nth(line.parse::<usize>().unwrap() - 1), Some("[[instruction]]"));
    }
}

#[test]
fn every_upstream_name_finds_itself() {
    for builtin in DATABASE.builtins() {
        assert_eq!(DATABASE.find(&builtin.name).unwrap().builtin.unwrap().name, builtin.name);
    }
    for intrinsic in DATABASE.intrinsics() {
        for spelling in [intrinsic.name.clone(), intrinsic.enumerator()] {
            let Found { intrinsic: found, .. } = DATABASE.find(&spelling).unwrap();
            assert_eq!(found.unwrap().name, intrinsic.name);
        }
    }
}

#[test]
fn modifiers_come_in_any_order_but_types_do_not() {
    let with_and_without_guard = ["atom_relaxed_gpu_global_max_u32", "atom_relaxed_gpu_global_max_u32_if"];
    assert_eq!(instructions("atom.max.global.gpu.relaxed.u32"), with_and_without_guard);
    assert_eq!(instructions("cvt.f16.f32.rn"), ["cvt_rn_f16_f32"]);
    assert!(DATABASE.find("cvt.rn.f32.f16").is_err());
    let column_first = instructions("wmma.mma.aligned.sync.m16n16k16.col.row.f32.f32");
    assert_eq!(column_first, ["wmma_mma_sync_aligned_col_row_m16n16k16_f32_f32"]);
}

#[test]
fn special_registers_and_overloads_are_found() {
    assert_eq!(instructions("%tid.x"), ["sreg_tid_x"]);
    assert_eq!(instructions("@llvm.nvvm.ldu.global.f.f64.p1"), ["ldu_global_f64"]);
}

#[test]
fn names_that_do_not_work_say_why() {
    let sandbox = Sandbox::new();
    assert_has(
        &sandbox.run("show nvvm_ldg_global_i --family ldg"),
        "retired\n  releases   19\n  use        load invariant",
    );
    assert_has(&sandbox.run("show __nvvm_lg2_approx_d --family math"), "status     unsupported: PTX has");
    assert_has(&sandbox.run("show __nvvm_atom_cta_max_gen_ui --family atom"), "\n  deviation  ");
}

#[test]
fn a_near_miss_gets_suggestions() {
    let first_suggestion = |spelling| {
        let error = DATABASE.find(spelling).unwrap_err();
        error.diagnostics()[0].help.as_ref().unwrap().lines().nth(1).unwrap().trim().to_owned()
    };
    assert_eq!(first_suggestion("__nvvm_activemsk"), "__nvvm_activemask");
    assert_eq!(first_suggestion("ptx_sreg_tdi_x"), "sreg_tid_x");
    assert_eq!(first_suggestion("atom.max"), "atom.max.s32");
    assert_has(&Sandbox::new().refusal("show sreg_tid_x --family cache"), "nothing in this selection is called");
}

#[test]
fn an_invalid_opcode_is_explained() {
    let why = |opcode| DATABASE.find(opcode).unwrap_err().to_string();
    assert_has(&why("atom.global.mul.u32"), "`atom` has no modifier `.mul`");
    assert_has(&why("atom.global.inc.f32"), "`.inc` and `.f32` do not go together");
    assert_has(&why("atom.global.inc"), "it lacks `.u32`");
}

#[test]
fn a_suggestion_keeps_the_ordering_and_the_scope() {
    let suggested = DATABASE.find("atom.acquire.gpu.globl.add.u32").unwrap_err().to_string();
    assert_has(&suggested, "atom.acquire.gpu.global.add.u32");
    assert!(!suggested.contains("relaxed") && !suggested.contains(".cta"), "{suggested}");
}
