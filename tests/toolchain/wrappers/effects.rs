//! Optimisers leave each wrapper's effects alone, and still merge and remove the pure ones.

use itertools::Itertools as _;
use nvgen::model::Instruction;
use nvgen::trace::{CompiledFunction, Leaf};

use super::compilers::{self, Compiler, level};
use super::kernel::{Addresses, Kernel, Language};
use super::{assert_none, one_of_each_signature, sampled};
use crate::tools::{DATABASE, scratch};

#[test]
fn under_clang() {
    check_all(Compiler::ClangCuda);
}

#[test]
fn under_nvcc() {
    check_all(Compiler::Nvcc);
}

#[test]
fn under_rustc() {
    check_all(Compiler::Rustc);
}

fn check_all(compiler: Compiler) {
    assert_none(&[effects_stay(compiler), pure_calls_go(compiler)].concat());
}

fn kernel(compiler: Compiler, instruction: &Instruction) -> Kernel<'_> {
    Kernel { language: compiler.language(), instruction, addresses: Addresses::Loaded }
}

/// Tempts an optimiser in every way at once. Volatile stores of 101, 102, … mark places in the code.
///
/// The first call's result is unused, and it stands between two branches on one flag, which invites copying it into
/// both. The second has the same arguments, and its result is only used in a branch. Around them stand two stores to
/// one place, and two loads from another.
fn temptation(kernel: &Kernel) -> String {
    let language = kernel.language;
    let mark = |number: u32| language.pick(format!("MARK({number});"), format!("mark!(marks, {number});"));
    let (int, load) = language.pick(("uint32_t", "data[1001]"), ("let", "*data.add(1001)"));
    let on_flag = |bit: u32, then: String| format!("if ((flag & {bit}) != 0) {{ {then} }}");
    let body = [
        format!("{int} flag = *flags; *data = 201; {int} before = {load};"),
        on_flag(1, mark(101)),
        kernel.call("unused"),
        on_flag(1, mark(102)),
        kernel.call("r"),
        mark(103),
        format!("{int} after = {load}; *data = 202; *flags = before + after;"),
        on_flag(2, kernel.store("r", 0) + &mark(104)),
    ];
    kernel.with_body("tempt", &body.concat())
}

fn effects_stay(compiler: Compiler) -> Vec<String> {
    let folder = scratch(&format!("wrappers-effects-{compiler:?}"));
    // What does not return can be called only once; the test of operands shows that it stays.
    let effectful = one_of_each_signature()
        .filter(|instruction| !instruction.signature.effects.is_pure() && kernel(compiler, instruction).returns());
    let failures = crate::parallel::map(&compilers::batches(sampled(effectful, 1)), |batch| {
        let functions = compilers::functions(
            &compiler.compile_batch(&folder, batch, true, |instruction| temptation(&kernel(compiler, instruction))),
        );
        let failure = |instruction: &&Instruction| {
            Some(format!(
                "{}: {}",
                instruction.name,
                check(&functions[&format!("tempt_{}", instruction.name)], instruction).err()?
            ))
        };
        batch.instructions.iter().filter_map(failure).collect::<Vec<_>>()
    });
    failures.concat()
}

fn check(function: &CompiledFunction, instruction: &Instruction) -> Result<(), &'static str> {
    let effects = instruction.signature.effects;
    let statements = &function.statements;
    let calls = compilers::calls(function, instruction);
    let (first, last) = match calls[..] {
        [] | [_] => return Err("a call was removed or merged"),
        [_, _, _, ..] if effects.collective().is_some() => return Err("a call was duplicated"),
        [first, .., last] => (first, last),
    };
    let leaves = statements.iter().map(Leaf::of_statement).collect_vec();
    let with_mnemonic = |mnemonic| statements.iter().positions(move |found| found.opcode.mnemonic.text == mnemonic);
    // The constant may be moved to a register first.
    let stores_of = |number: i64| {
        let constant = Leaf { number, ..Leaf::default() };
        let registers = with_mnemonic("mov").filter(|&at| leaves[at].ends_with(&[constant])).map(|at| leaves[at][0]);
        let values = registers.chain([constant]).collect_vec();
        with_mnemonic("st").filter(|&at| values.contains(leaves[at].last().unwrap())).collect_vec()
    };
    if effects.collective().is_some() {
        let mark = stores_of(103)[0];
        if mark < last || with_mnemonic("bra").any(|at| (last..mark).contains(&at)) {
            return Err("a call was moved into a branch");
        }
    }
    let stores_stay =
        stores_of(201).first().is_some_and(|&at| at < first) && stores_of(202).iter().any(|&at| at > last);
    if effects.clobbers_memory() && !stores_stay {
        return Err("a store crossed it");
    }
    let loads = with_mnemonic("ld").filter(|&at| leaves[at].iter().any(|leaf| leaf.number == 4 * 1001)).collect_vec();
    if effects.changes_memory() && !(loads.iter().any(|&at| at < first) && loads.iter().any(|&at| at > last)) {
        return Err("a load crossed it");
    }
    Ok(())
}

fn pure_calls_go(compiler: Compiler) -> Vec<String> {
    let folder = scratch(&format!("wrappers-pure-{compiler:?}"));
    let pure = one_of_each_signature().filter(|instruction| instruction.signature.effects.is_pure());
    let failures = crate::parallel::map(&compilers::batches(sampled(pure, 1)), |batch| {
        let ptx = compiler.compile_batch(&folder, batch, true, |instruction| {
            let call = kernel(compiler, instruction);
            let kernels = [
                ("once", [call.call("r"), call.store("r", 0), call.store("r", 1)].concat()),
                ("twice", [call.call("r"), call.store("r", 0), call.call("again"), call.store("again", 1)].concat()),
                ("unused", call.call("r")),
            ];
            kernels.iter().map(|(name, body)| call.with_body(name, body)).collect()
        });
        let lengths = compilers::machine_code_lengths(&ptx, &batch.level);
        let length = |kernel: &str, instruction: &Instruction| lengths[&format!("{kernel}_{}", instruction.name)];
        let empty = lengths.values().copied().min().unwrap();
        let stays = |instruction: &&&Instruction| {
            length("twice", instruction) > length("once", instruction)
                || length("unused", instruction) > empty
                || length("once", instruction) == empty
        };
        batch
            .instructions
            .iter()
            .filter(stays)
            .map(|instruction| format!("{}: not merged or not removed", instruction.name))
            .collect::<Vec<_>>()
    });
    failures.concat()
}

/// Without `pin()`, rustc does copy a barrier into both arms. If this fails, the workaround can go.
#[test]
fn the_check_catches_a_bare_barrier_in_rust() {
    let barrier = DATABASE.instruction("bar_sync").unwrap();
    let kernel = kernel(Compiler::Rustc, barrier);
    let bare =
        temptation(&kernel).replace("barrier::bar_sync::<>(a0)", "core::arch::asm!(\"bar.sync {};\", in(reg32) a0)");
    let source = Language::Rust.prelude().to_owned() + &bare;
    let ptx = Compiler::Rustc.compile(&scratch("wrappers-bare"), "bare", &source, &level("sm_80", "7.0"), true);
    assert_eq!(check(&compilers::functions(&ptx)["tempt_bar_sync"], barrier), Err("a call was duplicated"));
}
