//! What is checked of each family. Every check runs all variants of an instruction.

mod agreement;
mod array;
mod atomic;
mod matrix;
mod mma;
mod product;
mod scalar;
mod scripted;
mod sreg;
mod surface;
mod texture;
mod transfer;
mod update;
mod wgmma;
mod wmma;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::library::{Library, Subject};

/// What a check has shown of an instruction.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Proof {
    /// It ends without a fault. It has no result, or none that the CPU could know.
    Execution,
    /// All its variants give what the CPU computes.
    Reference,
}

/// `None` for an instruction that cannot be run here.
pub type Verdict = Result<Option<Proof>, String>;

type Check = fn(&Library, &Subject, &mut Rng) -> Verdict;

/// The largest first, so that no core is left alone with one at the end of the build.
pub const FAMILIES: &[(&str, Check)] = &[
    ("wgmma", wgmma::check),
    ("atom", atomic::check),
    ("wmma", wmma::check),
    ("red", atomic::check),
    ("mma", mma::check),
    ("math", scalar::float::check),
    ("surface", surface::check),
    ("ld", transfer::check),
    ("st", transfer::check),
    ("ldg", transfer::check),
    ("cvt", scalar::convert::check),
    ("tex", texture::check),
    ("integer", scalar::integer::check),
    ("sreg", sreg::check),
    ("warp", scalar::warp::check),
    ("matrix", matrix::check),
    ("mov", scalar::mov::check),
    ("tma", scripted::tensor::check),
    ("mbarrier", scripted::mbarrier::check),
    ("compare", scalar::compare::check),
    ("video", scalar::video::check),
    ("bulk", scripted::copy::check_bulk),
    ("cp_async", scripted::copy::check_small),
    ("carry", scalar::integer::check_carry),
    ("barrier", scripted::barrier::check),
    ("cluster", scripted::barrier::check_cluster),
    ("fence", scripted::check_hint),
    ("cache", scripted::check_hint),
];

/// Faults that the checks must notice: an instruction, which of its variants are replaced, and by those of what.
const PLANTED: &[(&str, &[usize], &str)] = &[
    ("add_rn_f32", &[0], "add_rz_f32"),
    ("add_rn_f32", &[1], "add_rn_ftz_f32"),
    ("cvt_rni_s32_f32", &[2], "cvt_rzi_s32_f32"),
    ("vote_sync_all_pred", &[1], "vote_sync_uni_pred"),
    // In the rest all variants are wrong alike, which only the CPU's reference can show.
    ("atom_cta_max_u32", &[0, 1], "atom_cta_max_s32"),
    ("red_min_u64", &[0, 1], "red_min_s64"),
    ("ld_global_nc_v4_u32", &[0, 1, 2], "ld_global_nc_v2_u32"),
    ("wmma_load_a_sync_aligned_row_m16n16k16_f16", &[0, 1, 2], "wmma_load_a_sync_aligned_col_m16n16k16_f16"),
    ("mma_sync_aligned_m8n8k4_row_col_f32_f16_f16_f32", &[0, 1, 2], "mma_sync_aligned_m8n8k4_col_col_f32_f16_f16_f32"),
    ("ldmatrix_sync_aligned_m8n8_x2_b16", &[0, 1, 2], "ldmatrix_sync_aligned_m8n8_x2_trans_b16"),
    ("stmatrix_sync_aligned_m8n8_x4_trans_b16", &[0, 1, 2], "stmatrix_sync_aligned_m8n8_x4_b16"),
    (
        "wgmma_mma_async_sync_aligned_m64n8k32_s32_s8_s8",
        &[1],
        "wgmma_mma_async_sync_aligned_m64n8k32_satfinite_s32_s8_s8",
    ),
    ("tld4_r_2d_v4_u32_f32", &[0, 1, 2], "tld4_g_2d_v4_u32_f32"),
    ("suld_b_2d_b32_zero", &[0, 1, 2], "suld_b_2d_b32_clamp"),
    ("sust_b_3d_b16_clamp", &[0, 1, 2], "sust_b_3d_b16_zero"),
    ("sreg_clusterid_x", &[0, 1, 2], "sreg_ctaid_x"),
    ("fma_rm_f64", &[0, 1, 2], "fma_rz_f64"),
    ("sqrt_rn_f32", &[0, 1, 2], "sqrt_approx_f32"),
    ("sin_approx_f32", &[0, 1, 2], "cos_approx_f32"),
    ("cvt_rn_tf32_f32", &[0, 1, 2], "cvt_rna_tf32_f32"),
    ("setp_ltu_f32", &[0, 1], "setp_lt_f32"),
    ("mad_hi_sat_s32", &[0, 1], "mad_hi_s32"),
    ("subc_cc_u64", &[0, 1], "addc_cc_u64"),
    ("vavrg4_s32_s32_s32", &[0, 1], "vavrg4_u32_u32_u32"),
    ("shfl_sync_down_b32", &[0, 1, 2], "shfl_sync_bfly_b32"),
    // A script holds each variant to the reference by itself.
    ("mbarrier_arrive_drop_shared_b64", &[0], "mbarrier_arrive_shared_b64"),
    ("mbarrier_test_wait_parity_shared_b64_loop", &[1], "mbarrier_expect_tx_shared_b64"),
    ("barrier_sync_count", &[0], "barrier_arrive"),
    ("cp_async_mbarrier_arrive_noinc_b64", &[0], "cp_async_mbarrier_arrive_b64"),
    (
        "cp_reduce_async_bulk_tensor_3d_global_shared_cta_inc_tile_bulk_group",
        &[0],
        "cp_reduce_async_bulk_tensor_3d_global_shared_cta_dec_tile_bulk_group",
    ),
    // A run must survive a kernel that traps, and one that never ends.
    ("suld_b_2d_b32_zero", &[0], "suld_b_2d_b32_trap"),
    ("mbarrier_expect_tx_shared_b64", &[0], "mbarrier_test_wait_parity_shared_b64_loop"),
];

const LOSING_UPDATES: [&str; 2] = ["atom_exch_b64", "red_add_f32"];

/// Checks an instruction, on the same inputs in every run.
pub fn check(library: &Library, subject: &Subject) -> Verdict {
    let (_, check) = FAMILIES.iter().find(|(name, _)| **name == *subject.instruction.family).expect("it was loaded");
    check(library, subject, &mut Rng::with_seed(1))
}

fn is_guarded(subject: &Subject) -> bool {
    subject.instruction.signature.inputs.iter().any(|input| &*input.name == "guard")
}

/// The faults that show that the checks can fail: the instruction that each is planted in, and a description.
pub fn faults() -> impl Iterator<Item = (&'static str, String)> {
    let impostors = PLANTED.iter().map(|(name, _, impostor)| (*name, format!("{impostor} in place of {name}")));
    impostors.chain(LOSING_UPDATES.map(|name| (name, format!("lost updates of {name}"))))
}

/// Plants one of the [`faults`], and passes if it is caught.
pub fn plant(library: &Library, fault: &str) -> Verdict {
    let (index, (name, _)) = faults().enumerate().find(|(_, (_, known))| known == fault).expect("it is a fault");
    let mut subject = library.subjects[name].clone();
    let is_caught = match PLANTED.get(index) {
        Some(&(_, variants, impostor)) => {
            for &index in variants {
                subject.variants[index] = library.subjects[impostor].variants[index].clone();
            }
            check(library, &subject).is_err()
        }
        None => atomic::notices_lost_updates(library, &subject),
    };
    if is_caught { Ok(None) } else { Err("this planted fault went unnoticed".into()) }
}
