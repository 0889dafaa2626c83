//! `atom` and `red` against a model of each operation: with a location for each thread, and with all on one.

use fastrand::Rng;
use nvgen::model::{Instruction, Operand};

use super::{Proof, Verdict};
use crate::call::{BLOCK, BLOCK_MEMORY, Call, Column, Place, expect_bytes};
use crate::device::Grid;
use crate::library::{Library, Subject};
use crate::values::{Bits, Float, Sampler, from_bytes, mask, random_bytes, signed, write_bytes};

const GRID: Grid = Grid::line(5, BLOCK as u32);
const OPERATIONS: [&str; 10] = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"];

pub fn check(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    for &place in Place::all_for(instruction) {
        let model = Model::new(instruction, place);
        let call = apart(instruction, &model, place, rng);
        model.explains_each(&call, &library.agree(subject, &call)?)?;

        // Without a cluster size, a cluster is one block.
        let within_block =
            place == Place::Shared || instruction.opcode.split('.').any(|it| it == "cta" || it == "cluster");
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
    let halves = model.operand.ty.bits / model.width;
    match (model.operation, model.float) {
        ("inc" | "dec", _) => call.set(&model.operand.name, |_, _| 1000),
        // Few values, so that many comparisons succeed.
        ("cas", _) => {
            ["expected", "value"].into_iter().for_each(|it| call.set(it, |_, _| rng.u128(..4) * (Bits::MAX / 3)))
        }
        // Even in bfloat16, every sum of these is exact.
        (_, Some(float)) => call.set("value", |thread, _| {
            let mut half = || if thread % 8 == 0 { float.encode(if rng.u8(..4) == 0 { -1.0 } else { 1.0 }) } else { 0 };
            (0..halves).map(|index| half() << (index * model.width)).sum()
        }),
        _ => {}
    }
    call
}

/// What an instruction does to each lane: a number within its operand, which is updated as a whole.
struct Model<'a> {
    operation: &'a str,
    operand: &'a Operand,
    float: Option<Float>,
    width: u32,
    flushes: bool,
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
        let operation = instruction.opcode.split('.').find(|part| OPERATIONS.contains(part)).expect("a new operation");
        let operand = instruction.signature.inputs.last().expect("an atomic has an operand");
        let float = Float::named(&operand.ty.name);
        // Only single precision, and only in global memory, counts subnormal numbers as zero.
        let flushes = float == Some(Float::F32) && place != Place::Shared;
        Self { operation, operand, float, width: float.map_or(operand.ty.bits, Float::width), flushes }
    }

    fn lanes<'c>(&self, call: &'c Call) -> Lanes<'c> {
        let optional = |name| call.has(name).then(|| call.column(name));
        let (addr, value) = (call.column("addr"), call.column(&self.operand.name));
        Lanes {
            call,
            bytes: self.width as usize / 8,
            addr,
            value,
            expected: optional("expected"),
            old: optional("old"),
        }
    }

    /// What a thread leaves in a lane that held `old`.
    fn apply(&self, old: Bits, lanes: &Lanes, thread: usize, lane: usize) -> Bits {
        let value = lanes.get(lanes.value, thread, lane);
        if let Some(float) = self.float {
            return float.encode(self.apply_to_floats(float.decode(old), float.decode(value)));
        }
        let rank = |it: &Bits| if self.operand.ty.signed { signed(*it, self.width) } else { it.cast_signed() };
        match self.operation {
            "add" => (old + value) & mask(self.width),
            "min" => std::cmp::min_by_key(old, value, rank),
            "max" => std::cmp::max_by_key(old, value, rank),
            "inc" if old >= value => 0,
            "inc" => old + 1,
            "dec" if old == 0 || old > value => value,
            "dec" => old - 1,
            "and" => old & value,
            "or" => old | value,
            "xor" => old ^ value,
            _ if lanes.expected.is_some_and(|expected| lanes.get(expected, thread, lane) != old) => old,
            _ => value,
        }
    }

    fn apply_to_floats(&self, old: f64, value: f64) -> f64 {
        let flush = |it: f64| if self.flushes && it.abs() < f32::MIN_POSITIVE.into() { 0_f64.copysign(it) } else { it };
        match self.operation {
            "add" => flush(flush(old) + flush(value)),
            _ if old.is_nan() => value,
            _ if value.is_nan() => old,
            "min" => std::cmp::min_by(old, value, f64::total_cmp),
            _ => std::cmp::max_by(old, value, f64::total_cmp),
        }
    }

    /// Each thread got the old value and left the new one, and no other byte changed.
    fn explains_each(&self, before: &Call, after: &Call) -> Result<(), String> {
        let lanes = self.lanes(after);
        let is_nan = |bits| self.float.is_some_and(|float| float.decode(bits).is_nan());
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
            (0..after.threads()).step_by(rivals).flat_map(|it| (0..lanes.count()).map(move |lane| (it, lane)))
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
