//! Which spellings are one instruction.

#[allow(dead_code)]
#[path = "../../src/verify/trace/opcode.rs"]
mod opcode;

use opcode::normal_form;

#[test]
fn spellings_of_one_instruction_are_equal() {
    for (a, b) in [
        ("atom.cta.relaxed.shared::cta.max.u32", "atom.relaxed.cta.shared.max.u32"),
        ("ld.global.nc.v2.f32", "ld.global.nc.v2.b32"),
    ] {
        assert_eq!(normal_form(a), normal_form(b));
    }
}

#[test]
fn different_instructions_stay_apart() {
    for (a, b) in [
        ("atom.max.u32", "atom.max.s32"),
        ("cvt.rn.f16.bf16", "cvt.rn.bf16.f16"),
        ("atom.shared.cluster.add.u32", "atom.shared::cluster.add.u32"),
        ("cp.global.shared", "cp.shared.global"),
        ("mma.row.col", "mma.col.row"),
        ("ld.b32", "ld.b64"),
    ] {
        assert_ne!(normal_form(a), normal_form(b));
    }
}
