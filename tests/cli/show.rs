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
fn a_statement_gives_the_one_instruction_that_fits() {
    for (statement, name) in [
        ("mov.u32 %r1, %clock;", "sreg_clock"),
        ("mov.b32 %0, %%tid.y;", "sreg_tid_y"),
        ("mov.u32 %r1, %r2;", "mov_u32"),
        ("mov.b64 {%r1, %r2}, %rd1;", "mov_b64_unpack_v2"),
        ("mov.b64 {_, %r2}, %fd1;", "mov_b64_hi"),
        ("{ cvt.rz.f16.s16\t%rs1, %rs2;}", "cvt_rz_f16_s16"),
        ("cp.async.ca.shared.global [%r1], [%rd1+8], 16;", "cp_async_ca_shared_global_16"),
        ("cp.async.ca.shared.global [%r1], [%rd1], 16, %r2;", "cp_async_ca_shared_global_16_partial"),
        ("cp.async.ca.shared.global [%r1], [%rd1], 16, 8;", "cp_async_ca_shared_global_16_partial"),
        ("cp.async.ca.shared.global [%r1], [%rd1], 16, %p2;", "cp_async_ca_shared_global_16_ignore_src"),
        ("@!%p1 ld.local.u32 %r1, [%rd1]; // rare", "ld_local_u32_if"),
        ("LD.global.l1::no_allocate.b32 {%r1}, [table+4]", "ld_global_l1_no_allocate_b32"),
        ("shfl.sync.bfly.b32 %r1|%p1, %r2, 1, 31, -1;", "shfl_sync_bfly_b32_pred"),
        (r#"asm volatile("mov.u32 %0, " "%%laneid;\n\t" : "=r"(lane));"#, "sreg_laneid"),
        (r#""add.s32\t%0, %1, %2;""#, "add_s32"),
        ("tex.1d.v4.f32.f32 {a, b, c, d}, [%rd1, {%f1}], {%r1};", "tex_1d_v4_f32_f32_offset"),
        ("tex.1d.v4.f32.f32 {a, b, c, d}, [%rd1, %f1], %r1;", "tex_1d_v4_f32_f32_compare"),
        ("suld.b.1d.b32.trap %0, [%1, %2];", "suld_b_1d_b32_trap"),
        ("addc.cc.u32 %r1, %r2, %r3;", "addc_cc_u32"),
        ("add.f32x2 %rd1, %rd2, %rd3;", "add_f32x2"),
        ("mbarrier.try_wait.parity.shared.b64 %p1, [%r1], %r2;", "mbarrier_try_wait_parity_shared_b64"),
        ("wgmma.wait_group.sync.aligned 0;", "wgmma_wait_group_sync_aligned"),
        ("vadd2.u32.u32.u32 %r1.h0, %r2.h10, %r3.h32, %r4;", "vadd2_u32_u32_u32_select"),
    ] {
        assert_eq!(instructions(statement), [name], "{statement}");
    }
    assert_eq!(instructions(r"not.b32 %0, %1;\n\tpopc.b32 %0, %0;"), ["not_b32", "popc_b32"]);
    // Nothing says whether `x` is a predicate.
    assert_eq!(instructions("cp.async.ca.shared.global [a], [b], 16, x;").len(), 2);
}

#[test]
fn a_statement_that_fits_nothing_says_why() {
    for (statement, reason) in [
        ("add.s32 %r1;", "`add.s32` takes 3 operands, not 1: result, a, b"),
        ("add.s32 %r1 %r2, %r3;", "expected `,` or `;`, found `%r2`"),
        ("add.s32 1, %r2, %r3;", "`result` is written, so it must be a register"),
        ("ld.global.v2.u32 %r1, [%rd1];", "`value` needs 2 registers in braces"),
        ("ldmatrix.sync.aligned.m8n8.x1.b16 %r1, [%rd1];", "`fragment` needs 1 register in braces"),
        ("ld.global.u32 %r1, %rd1;", "expected `[addr]`"),
        ("cp.async.ca.shared.global [%r1], [%rd1], 12;", "expected `4` or `8` or `16`"),
        ("setmaxnreg.inc.sync.aligned.u32 25;", "`registers` must be in 24..=256 step 8"),
        ("cp.async.wait_group %r1;", "`pending` must be a constant"),
        ("ad.s32 %r1, %r2, %r3;", "there is no instruction `ad`"),
        ("ret;", "`ret` is control flow, which has no wrappers"),
    ] {
        assert_has(&DATABASE.find(statement).unwrap_err().to_string(), reason);
    }
    let sandbox = Sandbox::new();
    let mut on_ampere = sandbox.command("show --target sm_80");
    assert_has(&exits(on_ampere.arg("wgmma.fence.sync.aligned;"), 2), "needs sm_90a");
    let mut on_ampere = sandbox.command("show --target sm_80");
    assert_has(&exits(on_ampere.arg("mov.u32 %r1, %clusterid.x;"), 2), "`mov.u32` with these operands needs sm_90");
}

/// The command expands only the tables that may have the spelling, and the library has all of them.
#[test]
fn the_command_suggests_what_the_library_does() {
    for spelling in ["__nvvm_activemsk", "ptx_sreg_tdi_x", "atom.max", "atmo.add.u32", "ld_globl_u32", "laneid"] {
        let suggestion = DATABASE.find(spelling).unwrap_err().to_string().lines().nth(3).unwrap().to_owned();
        assert_has(&Sandbox::new().refusal(&format!("show {spelling}")), &suggestion);
    }
}

#[test]
fn cuda_functions_and_plain_words_lead_to_instructions() {
    assert_eq!(instructions("atomicMax"), ["atom_max_s32", "atom_max_s64", "atom_max_u32", "atom_max_u64"]);
    assert_eq!(instructions("__shfl_sync(~0u, f(x), 0);"), ["shfl_sync_idx_b32", "shfl_sync_idx_b32_f32"]);
    let sandbox = Sandbox::new();
    let rare = exits(&mut sandbox.command("show __half2int_rd"), 0);
    assert_has(&rare, "cvt.rmi.s32.f16");
    assert_has(&rare, "CUDA       __half2int_rd(value)");
    for (words, name) in [
        ("atomicmax", "atomicMax"),
        ("atomic add", "atomicAdd"),
        ("population count", "popc_b32"),
        ("matrix multiply", "  mma_"),
        ("Shuffles", "shfl_"),
        ("count leading zeros", "clz_"),
        ("compare and swap", "_cas_"),
    ] {
        assert_has(&exits(sandbox.command("show").arg(words), 2), name);
    }
    let own = Sandbox::with(&[("defs/toy.toml", "[[cuda]]\ncall = 'spin()'\ninstruction = 'spin_u32'\n")]);
    assert_has(&own.generator().load().unwrap_err().to_string(), "this file has no instruction `spin_u32`");
}

#[test]
fn special_registers_and_overloads_are_found() {
    for spelling in ["%tid.x", "%%tid.x", "ptx.sreg_tid_x()"] {
        assert_eq!(instructions(spelling), ["sreg_tid_x"]);
    }
    assert_has(&Sandbox::new().run("show %envreg3"), "instruction sreg_envreg3");
    assert_eq!(instructions("@llvm.nvvm.ldu.global.f.f64.p1"), ["ldu_global_f64"]);
}

#[test]
fn generic_functions_and_descriptors_are_found() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run("show __nvvm_redux_sync_umax"), "generic::warp::redux_sync_max\n");
    for spelling in ["redux_sync_max", "nvptx::generic::warp::redux_sync_max"] {
        assert_has(&sandbox.run(&format!("show {spelling}")), "redux_sync_max_u32");
    }
    assert_has(&sandbox.run("show wgmma_descriptor"), "  16..=29    leading_offset: number\n");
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
    assert_has(&why("atom.global.inc"), "`atom.global.inc` lacks `.u32`");
}

#[test]
fn a_suggestion_keeps_the_ordering_and_the_scope() {
    let suggested = DATABASE.find("atom.acquire.gpu.globl.add.u32").unwrap_err().to_string();
    assert_has(&suggested, "atom.acquire.gpu.global.add.u32");
    assert!(!suggested.contains("relaxed") && !suggested.contains(".cta"), "{suggested}");
}

#[test]
fn a_long_list_has_the_cpp_call_of_each_instruction() {
    let text = Sandbox::new().run("show --family tcgen05_mma tcgen05.mma.cta_group::1.kind::f16");
    let call = "nvptx::tcgen05<nvptx::mod::mma, nvptx::mod::cta_group_1, nvptx::mod::kind_f16>(d, a_desc, b_desc,";
    assert_has(&text, call);
}
