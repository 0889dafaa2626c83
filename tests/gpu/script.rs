//! A sequence of steps around calls of an instruction, and what must come of it. `kernels/script.c` executes it.
//!
//! The threads of a cluster are numbered through, and so are the bytes of its memory. Each block has a part in global
//! memory and then one in shared memory, at the end of which lies its mbarrier.

use std::fs;
use std::ops::Range;

use fastrand::Rng;
use strum::{IntoStaticStr, VariantArray};

use crate::call::{BLOCK, BLOCK_MEMORY, Call, Place, expect_bytes};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{mask, random_bytes};

pub const BLOCKS: usize = 3;
pub const EVERYONE: Range<usize> = 0..BLOCKS * BLOCK;
/// Offsets within a block's memory.
pub const SHARED: usize = BLOCK_MEMORY / 2;
pub const MBARRIER: usize = BLOCK_MEMORY - 8;

/// The PTX of `kernels/script.c`, in the folder of built kernels.
pub const FRAME: &str = "script.ptx";

/// What a step does with its arguments `a` and `b`. An operand is an offset in the thread's record.
#[derive(Clone, Copy, Debug, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Action {
    /// Executes the instruction that is being checked.
    Call,
    /// Sets the operand `a` to `b`, or to the pointer for the offset `b`.
    Set,
    Point,
    /// Gives the bits `b` of the operand `a`.
    Read,
    /// Moves the state of the thread's last arrival from or to the operand `a`.
    TakeState,
    GiveState,
    /// Lets other warps get well ahead.
    Delay,
    /// Copies a word for each thread from the offset `a` to `b`.
    Copy,
    /// The cluster's barrier, as a whole or in its two halves.
    Synchronize,
    ClusterArrive,
    ClusterWait,
    /// Waits at the block's barrier `a` for `b` threads.
    Barrier,
    /// Changes the block's mbarrier by the count `a`.
    Init,
    Arrive,
    ArriveNoComplete,
    ExpectBytes,
    CompleteBytes,
    /// Gives what the state says: how many arrivals were pending, and whether its phase has ended.
    Pending,
    TestState,
    /// Gives whether the phase with the parity `a` has ended, after up to `b` more tries.
    TestParity,
    /// Copies 16 bytes from the offset `a` to `b`, by `cp.async` or in bulk.
    StartSmall,
    CommitSmall,
    WaitSmall,
    StartBulk,
    CommitBulk,
    WaitBulk,
    /// Acquires the tensor map at the offset `a`.
    AcquireMap,
}

/// The constants of `kernels/script.c`, as a compiler's arguments.
pub fn definitions() -> Vec<String> {
    let sizes = [("BLOCK", BLOCK), ("BLOCK_MEMORY", BLOCK_MEMORY), ("SHARED", SHARED), ("MBARRIER", MBARRIER)];
    let actions = Action::VARIANTS.iter().map(|&action| (action.into(), action as usize));
    sizes.into_iter().chain(actions).map(|(name, value)| format!("-D{name}={value}")).collect()
}

/// The first thread of a block.
pub fn leader(block: usize) -> Range<usize> {
    block * BLOCK..block * BLOCK + 1
}

/// The offset of something in a block's memory.
pub fn at(block: usize, offset: usize) -> usize {
    block * BLOCK_MEMORY + offset
}

struct Step {
    threads: Range<usize>,
    action: Action,
    arguments: [usize; 2],
    expected: Option<usize>,
}

pub struct Script {
    /// The operands and the memory at the start.
    pub call: Call,
    /// False if the instruction's guard is.
    pub executes: bool,
    steps: Vec<Step>,
    /// What the memory must get, in this order.
    writes: Vec<(usize, Vec<u8>)>,
}

impl Script {
    pub fn new(subject: &Subject, executes: bool, rng: &mut Rng) -> Self {
        let grid = Grid { cluster: Some([BLOCKS as u32, 1, 1]), ..Grid::line(BLOCKS as u32, BLOCK as u32) };
        let mut call = Call::new(&subject.instruction, grid, Place::Global, rng);
        call.memory = random_bytes(call.memory.len(), rng);
        call.set_if_present("guard", |_, _| executes.into());
        Self { call, executes, steps: Vec::new(), writes: Vec::new() }
    }

    /// Each thread takes its own steps in their order, and waits for other warps only where a step says so.
    pub fn step<const N: usize>(&mut self, threads: Range<usize>, action: Action, given: [usize; N]) -> &mut Self {
        let arguments = [0, 1].map(|index| given.get(index).copied().unwrap_or(0));
        self.steps.push(Step { threads, action, arguments, expected: None });
        self
    }

    /// Says what the last step must give.
    pub fn gives(&mut self, expected: impl Into<usize>) {
        self.steps.last_mut().expect("there is a step").expected = Some(expected.into());
    }

    pub fn synchronize(&mut self) {
        self.step(EVERYONE, Action::Synchronize, []);
    }

    /// A step whose first argument is an operand.
    pub fn with_operand(&mut self, threads: Range<usize>, action: Action, operand: &str, b: usize) {
        self.step(threads, action, [self.call.column(operand).start, b]);
    }

    pub fn read(&mut self, thread: usize, output: &str) -> &mut Self {
        let bits = mask(self.call.column(output).bytes as u32 * 8) as usize;
        self.with_operand(thread..thread + 1, Action::Read, output, bits);
        self
    }

    /// Sets an input, if the instruction has it, in all threads from the start.
    pub fn set(&mut self, input: &str, value: usize) {
        self.call.set_if_present(input, |_, _| value as u128);
    }

    /// Makes a pointer of the first thread point to an offset, if the instruction has it.
    pub fn point(&mut self, input: &str, offset: usize) {
        if self.call.has(input) {
            self.with_operand(leader(0), Action::Point, input, offset);
        }
    }

    pub fn copy(&mut self, threads: Range<usize>, from: usize, to: usize) {
        self.expect(to, self.memory()[from..][..4 * threads.len()].to_vec());
        self.step(threads, Action::Copy, [from, to]);
    }

    /// Says that memory must get these bytes.
    pub fn expect(&mut self, offset: usize, bytes: Vec<u8>) {
        self.writes.push((offset, bytes));
    }

    /// What the memory must hold after the steps so far.
    pub fn memory(&self) -> Vec<u8> {
        let mut memory = self.call.memory.clone();
        self.writes.iter().for_each(|(offset, bytes)| memory[*offset..][..bytes.len()].copy_from_slice(bytes));
        memory
    }

    /// Runs it with each variant, and compares the results of its steps and the whole memory.
    pub fn check(&self, library: &Library, subject: &Subject) -> Result<(), String> {
        self.check_with(library, subject, |memory| expect_bytes(memory, &self.memory()))
    }

    pub fn check_with(
        &self,
        library: &Library,
        subject: &Subject,
        check_memory: impl Fn(&[u8]) -> Result<(), String>,
    ) -> Result<(), String> {
        let frame = fs::read_to_string(library.folder.join(FRAME)).unwrap();
        let encode = |Step { threads, action, arguments: [a, b], .. }: &Step| {
            [*action as usize, threads.start, threads.end, *a, *b, usize::MAX]
        };
        let encoded: Vec<_> = self.steps.iter().map(encode).collect();
        for variant in &subject.variants {
            let blame = |fault: String| format!("{} (executes: {}): {fault}", variant.label, self.executes);
            library.steps.write(&encoded);
            let outcome = library.run_in(&frame, [library.steps.address, encoded.len() as u64], variant, &self.call);
            let results = library.steps.read::<[usize; 6]>(encoded.len());
            for (index, (Step { action, expected, .. }, [.., result])) in self.steps.iter().zip(results).enumerate() {
                if let Some(expected) = expected.filter(|&expected| expected != result) {
                    return Err(blame(format!("step {index}, {action:?}, gives {result} and not {expected}")));
                }
            }
            check_memory(&outcome.memory).map_err(blame)?;
        }
        Ok(())
    }
}
