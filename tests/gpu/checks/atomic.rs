//! `atom` and `red` against a model of each operation: with a location for each thread, and with all on one.

use fastrand::Rng;
use nvgen::model::{Instruction, Operand};

use super::update::Update;
use super::{Proof, Verdict, agreement};
use crate::call::{BLOCK, BLOCK_MEMORY, Call, Column, Place, expect_bytes};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{Bits, Sampler, from_bytes, random_bytes, write_bytes};

const GRID: Grid = Grid::line(5, BLOCK as u32);

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    agreement::check_false_guard(library, subject, rng)?;
    for &place in Place::all_for(instruction) {
        let model = Model::new(instruction, place);
        let call = apart(instruction, &model, place, rng);
        model.explains_each(&call, &library.agree(subject, &call)?)?;

        // Without a cluster size, a cluster is one block.
        let within_block =
            place == Place::Shared || instruction.opcode.split('.').any(|word| word == "cta" || word == "cluster");
        let call = contended(instruction, &model, if within_block { place } else { Place::Common }, rng);
        for variant in &subject.variants {
            let explained = model.explains_some_order(&call, &library.run(variant, &call));
            explained.map_err(|fault| format!("{} under contention: {fault}", variant.label))?;
        }
    }
    Ok(Some(Proof::Reference))
}

/// A planted fault: the blocks work on separate copies of what should be one location, so that updates get lost.
pub fn notices_lost_updates(library: &Library, subject: &Subject) -> bool {
    let model = Model::new(&subject.instruction, Place::Global);
    let call = contended(&subject.instruction, &model, Place::Global, &mut Rng::with_seed(1));
    let mut outcome = library.run(&subject.variants[0], &call);
    outcome.place = Place::Common;
    model.explains_some_order(&call, &outcome).is_err()
}

/// Each thread has its own location, and the pairs of edge cases are those of it and the first operand.
fn apart(instruction: &Instruction, model: &Model, place: Place, rng: &mut Rng) -> Call {
    let mut call = Call::new(instruction, GRID, place, rng);
    call.memory = random_bytes(call.memory.len(), rng);
    call.set("addr", |thread, _| (thread % BLOCK * (BLOCK_MEMORY / BLOCK)) as Bits);
    let (addr, sampler) = (call.column("addr"), Sampler::new(&model.operand.ty));
    let bytes = model.operand.ty.bits as usize / 8;
    for thread in 0..call.threads() {
        let start = call.target(addr, thread);
        for (element, location) in call.memory[start..].chunks_mut(bytes).take(model.operand.length).enumerate() {
            write_bytes(location, sampler.sample(2 * element, thread, rng));
        }
    }
    call
}

/// All threads have one location. Without old values only the end can be checked, so it must not depend on the order.
fn contended(instruction: &Instruction, model: &Model, place: Place, rng: &mut Rng) -> Call {
    let mut call = Call::new(instruction, GRID, place, rng);
    let halves = model.operand.ty.bits / model.update.width;
    match (model.update.operation, model.update.float) {
        ("inc" | "dec", _) => call.set(&model.operand.name, |_, _| 1000),
        // Few values, so that many comparisons succeed.
        ("cas", _) => {
            ["expected", "value"].into_iter().for_each(|name| call.set(name, |_, _| rng.u128(..4) * (Bits::MAX / 3)))
        }
        // Even in bfloat16, every sum of these is exact.
        (_, Some(float)) => call.set("value", |thread, _| {
            let mut half = || if thread % 8 == 0 { float.encode(if rng.u8(..4) == 0 { -1.0 } else { 1.0 }) } else { 0 };
            (0..halves).map(|index| half() << (index * model.update.width)).sum()
        }),
        _ => {}
    }
    call
}

/// What an instruction does to each lane: a number within its operand, which is updated as a whole.
struct Model<'a> {
    operand: &'a Operand,
    update: Update,
}

/// The lanes of a call's operands.
struct Lanes<'a> {
    call: &'a Call,
    bytes: usize,
    addr: Column,
    value: Column,
    expected: Option<Column>,
    old: Option<Column>,
}

impl Lanes<'_> {
    fn count(&self) -> usize {
        self.call.bytes(self.value, 0).len() / self.bytes
    }

    fn get(&self, column: Column, thread: usize, lane: usize) -> Bits {
        from_bytes(&self.call.bytes(column, thread)[lane * self.bytes..][..self.bytes])
    }

    fn location(&self, thread: usize, lane: usize) -> std::ops::Range<usize> {
        let start = self.call.target(self.addr, thread) + lane * self.bytes;
        start..start + self.bytes
    }
}

impl<'a> Model<'a> {
    fn new(instruction: &'a Instruction, place: Place) -> Self {
        let operand = instruction.signature.inputs.iter().find(|input| ["value", "limit"].contains(&&*input.name));
        let operand = operand.expect("an atomic has an operand");
        let update = Update::of(&instruction.opcode, &operand.ty.name, place != Place::Shared);
        Self { operand, update: update.expect("it has an operation") }
    }

    fn lanes<'c>(&self, call: &'c Call) -> Lanes<'c> {
        let optional = |name| call.has(name).then(|| call.column(name));
        let (addr, value) = (call.column("addr"), call.column(&self.operand.name));
        Lanes {
            call,
            bytes: self.update.width as usize / 8,
            addr,
            value,
            expected: optional("expected"),
            old: optional("old"),
        }
    }

    /// What a thread leaves in a lane that held `old`.
    fn apply(&self, old: Bits, lanes: &Lanes, thread: usize, lane: usize) -> Bits {
        let differs = lanes.expected.is_some_and(|expected| lanes.get(expected, thread, lane) != old);
        if differs { old } else { self.update.apply(old, lanes.get(lanes.value, thread, lane)) }
    }

    /// Each thread got the old value and left the new one, and no other byte changed.
    fn explains_each(&self, before: &Call, after: &Call) -> Result<(), String> {
        let lanes = self.lanes(after);
        let is_nan = |bits| self.update.float.is_some_and(|float| float.decode(bits).is_nan());
        let mut memory = before.memory.clone();
        for (thread, lane) in (0..after.threads()).flat_map(|thread| (0..lanes.count()).map(move |lane| (thread, lane)))
        {
            let location = lanes.location(thread, lane);
            let (old, new) =
                (from_bytes(&before.memory[location.clone()]), from_bytes(&after.memory[location.clone()]));
            let expected = self.apply(old, &lanes, thread, lane);
            // PTX does not say which NaN.
            let stored = new == expected || (is_nan(new) && is_nan(expected));
            if !stored || lanes.old.is_some_and(|column| lanes.get(column, thread, lane) != old) {
                return Err(format!(
                    "{old:#x} became {new:#x} and should be {expected:#x} in {}",
                    after.describe(thread)
                ));
            }
            write_bytes(&mut memory[location], new);
        }
        expect_bytes(&after.memory, &memory)
    }

    /// No update was lost: each value that was stored was found by exactly one thread, or is the last.
    fn explains_some_order(&self, before: &Call, after: &Call) -> Result<(), String> {
        let lanes = self.lanes(after);
        let rivals = if after.place == Place::Common { after.threads() } else { BLOCK };
        for (first, lane) in
            (0..after.threads()).step_by(rivals).flat_map(|first| (0..lanes.count()).map(move |lane| (first, lane)))
        {
            let threads = first..first + rivals;
            let [start, end] = [before, after].map(|call| from_bytes(&call.memory[lanes.location(first, lane)]));
            let (mut found, mut stored) = (vec![end], vec![start]);
            match lanes.old {
                Some(old) => threads.for_each(|thread| {
                    let old = lanes.get(old, thread, lane);
                    found.push(old);
                    stored.push(self.apply(old, &lanes, thread, lane));
                }),
                None => stored[0] = threads.fold(start, |old, thread| self.apply(old, &lanes, thread, lane)),
            }
            found.sort_unstable();
            stored.sort_unstable();
            if found != stored {
                return Err(format!("no order of the threads leads from {start:#x} to {end:#x} ({:?})", after.place));
            }
        }
        Ok(())
    }
}
