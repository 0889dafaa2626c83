//! One call of an instruction by many threads: its operands and memory, before or after.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use nvgen::model::{Instruction, Operand, Role, Signature};

use crate::device::Grid;
use crate::values::{Bits, Sampler, from_bytes, write_bytes};

/// The bytes that a record has for each operand, as in `templates/cases/_slots.j2`.
const SLOT: usize = 64;
/// The threads of a block and the bytes of its memory, as in `kernels/frame.ptx`.
pub const BLOCK: usize = 256;
pub const BLOCK_MEMORY: usize = 8192;
/// What `createpolicy` gives for evicting first.
const EVICT_FIRST: Bits = 0x12f0 << 48;

/// Where pointers point. Their values are offsets into this memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Each block has its own global memory.
    Global,
    /// Each block has its own shared memory.
    Shared,
    /// All blocks have the same global memory.
    Common,
}

impl Place {
    /// The kinds of memory that an instruction's pointer admits.
    pub fn all_for(instruction: &Instruction) -> &'static [Self] {
        let signature = &instruction.signature;
        let must_be = |space: &str| {
            signature
                .safety
                .as_ref()
                .is_some_and(|rule| rule.contains(&format!("{space} memory")) && !rule.contains("global or shared"))
        };
        match signature.inputs.iter().find_map(|input| input.pointer()).map(|pointer| &*pointer.space.window) {
            Some(window) if window == "shared" || must_be("shared") => &[Self::Shared],
            Some("const" | "local") => &[],
            Some("generic") if !must_be("global") => &[Self::Global, Self::Shared],
            _ => &[Self::Global],
        }
    }
}

#[derive(Clone)]
pub struct Call {
    signature: Arc<Signature>,
    pub grid: Grid,
    pub place: Place,
    /// A record of operands for each thread.
    pub records: Vec<u8>,
    pub memory: Vec<u8>,
}

/// Where an operand's elements lie in each record.
#[derive(Clone, Copy)]
pub struct Column {
    pub start: usize,
    pub bytes: usize,
    pub elements: usize,
}

impl Call {
    /// A call in which every input but pointers has edge cases and seeded values, and any guard is true.
    pub fn new(instruction: &Instruction, grid: Grid, place: Place, rng: &mut Rng) -> Self {
        let signature = instruction.signature.clone();
        let blocks = grid.blocks.iter().product::<u32>() as usize;
        let records = vec![0; blocks * BLOCK * SLOT * signature.operands().count()];
        let mut call = Self { signature, grid, place, records, memory: vec![0; blocks * BLOCK_MEMORY] };
        for (position, input) in instruction.signature.inputs.iter().enumerate() {
            if input.role == Role::Value {
                let sampler = Sampler::new(&input.ty);
                call.set(&input.name, |thread, element| sampler.sample(position + 2 * element, thread, rng));
            }
        }
        call.set_if_present("guard", |_, _| 1);
        call.set_if_present("policy", |_, _| EVICT_FIRST);
        call
    }

    pub fn threads(&self) -> usize {
        self.memory.len() / BLOCK_MEMORY * BLOCK
    }

    pub fn record_bytes(&self) -> usize {
        SLOT * (self.signature.inputs.len() + self.signature.outputs.len())
    }

    fn operands(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.signature.inputs.iter().chain(&self.signature.outputs)
    }

    pub fn has(&self, name: &str) -> bool {
        self.operands().any(|operand| &*operand.name == name)
    }

    fn find(&self, name: &str) -> (usize, &Arc<Operand>) {
        let found = self.operands().enumerate().find(|(_, operand)| &*operand.name == name);
        found.unwrap_or_else(|| panic!("no operand is called {name}"))
    }

    pub fn operand(&self, name: &str) -> &Operand {
        self.find(name).1
    }

    pub fn column(&self, name: &str) -> Column {
        let (slot, operand) = self.find(name);
        let bytes = if operand.pointer().is_some() { 8 } else { operand.ty.bits.div_ceil(8) as usize };
        Column { start: slot * SLOT, bytes, elements: operand.elements() }
    }

    fn range(&self, column: Column, thread: usize, element: usize) -> Range<usize> {
        let start = thread * self.record_bytes() + column.start + element * column.bytes;
        start..start + column.bytes
    }

    pub fn get(&self, column: Column, thread: usize, element: usize) -> Bits {
        from_bytes(&self.records[self.range(column, thread, element)])
    }

    /// All elements of an operand, as they would lie in memory.
    pub fn bytes(&self, column: Column, thread: usize) -> &[u8] {
        &self.records[self.range(column, thread, 0).start..][..column.bytes * column.elements]
    }

    /// Gives an operand a value for each thread and element.
    pub fn set(&mut self, name: &str, mut value: impl FnMut(usize, usize) -> Bits) {
        let column = self.column(name);
        for thread in 0..self.threads() {
            for element in 0..column.elements {
                let range = self.range(column, thread, element);
                write_bytes(&mut self.records[range], value(thread, element));
            }
        }
    }

    /// The same, for an operand that only some instructions have.
    pub fn set_if_present(&mut self, name: &str, value: impl FnMut(usize, usize) -> Bits) {
        if self.has(name) {
            self.set(name, value);
        }
    }

    /// Changes the value that each thread has for an operand of one element.
    pub fn update_if_present(&mut self, name: &str, mut update: impl FnMut(usize, Bits) -> Bits) {
        let before = self.clone();
        self.set_if_present(name, |thread, _| update(thread, before.get(before.column(name), thread, 0)));
    }

    /// Fills the outputs with a pattern, by which one that is never written shows.
    pub fn poison(&mut self, pattern: u8) {
        let (record_bytes, outputs) = (self.record_bytes(), self.signature.inputs.len() * SLOT);
        self.records.chunks_mut(record_bytes.max(1)).for_each(|record| record[outputs..].fill(pattern));
    }

    /// Where in [`memory`](Self::memory) a thread's pointer points.
    pub fn target(&self, pointer: Column, thread: usize) -> usize {
        let block = if self.place == Place::Common { 0 } else { thread / BLOCK };
        block * BLOCK_MEMORY + self.get(pointer, thread, 0) as usize
    }

    /// Compares an output with what it should be.
    pub fn expect(&self, name: &str, expected: impl Fn(usize, usize) -> Bits) -> Result<(), String> {
        let column = self.column(name);
        for thread in 0..self.threads() {
            for element in 0..column.elements {
                let expected = expected(thread, element);
                if self.get(column, thread, element) != expected {
                    return Err(format!("{name}[{element}] should be {expected:#x} in {}", self.describe(thread)));
                }
            }
        }
        Ok(())
    }

    /// Compares all outputs and the memory with those of another call.
    pub fn expect_same(&self, other: &Self) -> Result<(), String> {
        let updated = self.signature.inputs.iter().filter(|input| input.role == Role::Updated);
        for output in self.signature.outputs.iter().chain(updated) {
            let column = other.column(&output.name);
            self.expect(&output.name, |thread, element| other.get(column, thread, element))?;
        }
        expect_bytes(&self.memory, &other.memory)
    }

    pub fn describe(&self, thread: usize) -> String {
        let describe = |operand: &Arc<Operand>| {
            let column = self.column(&operand.name);
            let elements: Vec<_> = (0..column.elements).map(|element| self.get(column, thread, element)).collect();
            format!("{} = {elements:x?}", operand.name)
        };
        let operands: Vec<_> = self.operands().map(describe).collect();
        format!("thread {thread} ({:?}): {}", self.place, operands.join(", "))
    }
}

pub fn expect_bytes(actual: &[u8], expected: &[u8]) -> Result<(), String> {
    assert_eq!(actual.len(), expected.len());
    if actual == expected {
        return Ok(());
    }
    let wrong: Vec<_> = (0..actual.len()).filter(|&index| actual[index] != expected[index]).collect();
    let first = wrong[0] / 16 * 16..actual.len().min(wrong[0] / 16 * 16 + 16);
    let (actual, expected) = (&actual[first.clone()], &expected[first.clone()]);
    Err(format!(
        "{} bytes of memory are wrong: {first:?} are {actual:02x?}, and should be {expected:02x?}",
        wrong.len()
    ))
}
