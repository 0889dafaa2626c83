//! Whether an opcode that LLVM prints is a given instruction.

use itertools::Itertools as _;

use super::trace::bits;
use crate::isa::Isa;
use crate::names;

/// Instructions that only carry bits. LLVM prints no more of their type than its width.
const CARRIERS: [&str; 4] = ["ld", "ldu", "st", "mov"];

pub fn is_same(isa: &Isa, printed: &str, opcode: &str) -> bool {
    let wanted = as_llvm_prints(opcode);
    as_llvm_prints(printed) == wanted
        || isa.spelt(printed).iter().any(|variant| as_llvm_prints(&variant.opcode()) == wanted)
}

/// The opcode without the distinctions that LLVM does not make.
fn as_llvm_prints(opcode: &str) -> String {
    let word = |word: &str| match bits(word) {
        Some(bits) if CARRIERS.contains(&names::mnemonic(opcode)) => format!("b{bits}"),
        _ if word == "shared::cta" => "shared".into(),
        _ => word.into(),
    };
    opcode.split('.').map(word).join(".")
}
