//! The wrappers that wait at an mbarrier in a loop can be repeated, and are no longer than the loop that people write.

use nvgen::model::Instruction;

use super::compilers::{self, Batch, Compiler};
use super::kernel::{Addresses, Kernel, Language};
use super::{assert_none, wrapped};
use crate::tools::scratch;

const UNROLLED: usize = 4;
const WAITS: usize = 2 + UNROLLED;

/// The usual inline assembly in C: it leaves the loop when the wait succeeds, and otherwise jumps back.
fn by_hand(wait: &Instruction) -> String {
    let (mut operands, mut bindings) = (String::new(), String::new());
    for (number, input) in wait.signature.inputs.iter().enumerate().skip(1) {
        operands += &format!(", %{number}");
        bindings += &format!(r#", "{}"(a{number})"#, if input.ty.bits == 64 { 'l' } else { 'r' });
    }
    let text = format!(".reg .pred p; retry: {} p, [%0]{operands}; @p bra done; bra retry; done:", wait.opcode);
    format!(r#"asm volatile("{{ {text} }}" : : NVPTX_IN_SHARED(a0){bindings} : "memory");"#)
}

/// A kernel that waits twice, and then in a loop that is unrolled, with a store after each wait.
fn repeated(kernel: &Kernel, prefix: &str, wait: &str) -> String {
    let c = format!(
        r#"{wait} marks[0] = 1; {wait} marks[1] = 1;
        _Pragma("unroll") for (uint32_t round = 0; round < {UNROLLED}; round++) {{ {wait} data[round] = round; }}"#
    );
    let rust = format!(
        "{wait} *marks = 1; {wait} *marks.add(1) = 1;
        for round in 0..{UNROLLED} {{ {wait} *data.add(round) = round as u32; }}"
    );
    kernel.with_body(prefix, &kernel.language.pick(c, rust))
}

#[test]
fn a_waiting_loop_repeats_and_costs_nothing() {
    let folder = scratch("wrappers-waiting");
    let instructions: Vec<_> =
        wrapped().filter(|wait| &*wait.family == "mbarrier" && wait.name.ends_with("_loop")).collect();
    assert!(instructions.len() >= 20, "only {} loops", instructions.len());
    let level = compilers::level("sm_90a", "8.7");
    let batch = Batch { name: "waiting".into(), level, instructions, is_wide: false };

    let mut failures = Vec::new();
    for compiler in [Compiler::Nvcc, Compiler::ClangCuda, Compiler::Rustc] {
        let language = compiler.language();
        let ptx = compiler.compile_batch(&folder, &batch, true, |instruction| {
            let kernel = Kernel { language, instruction, addresses: Addresses::Real };
            let twin = (language == Language::C).then(|| repeated(&kernel, "by_hand", &by_hand(instruction)));
            repeated(&kernel, "wrapped", &kernel.call("_")) + &twin.unwrap_or_default()
        });
        let (functions, lengths) = (compilers::functions(&ptx), compilers::machine_code_lengths(&ptx, &batch.level));
        for wait in &batch.instructions {
            let [ours, twin] = ["wrapped", "by_hand"].map(|prefix| format!("{prefix}_{}", wait.name));
            let waits = compilers::calls(&functions[&ours], wait).len();
            if waits != WAITS {
                failures.push(format!("{compiler:?}: {ours} has {waits} waits"));
            }
            if language == Language::C && lengths[&ours] > lengths[&twin] {
                failures.push(format!("{compiler:?}: {ours} has {}, against {}", lengths[&ours], lengths[&twin]));
            }
        }
    }
    assert_none(&failures);
}
