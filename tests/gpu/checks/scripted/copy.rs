//! Asynchronous copies, stores and reductions of contiguous data, and the ways to wait for them.

use fastrand::Rng;
use nvgen::model::{Instruction, Type};

use super::{Verdict, execute};
use crate::checks::update::Update;
use crate::library::{Library, Subject};
use crate::script::Action::*;
use crate::script::{BLOCKS, MBARRIER, SHARED, Script, at, leader};
use crate::values::{Float, Sampler, write_bytes};

const BYTES: usize = 1008;
/// How often a thread tests a barrier that should end its phase, and one that should not.
const TRIES: usize = 10_000;
const FEW_TRIES: usize = 100;

/// Where an instruction writes, and how it says that it is done.
pub struct Route {
    /// The blocks whose shared memory gets the data and whose mbarrier counts it. None for global memory.
    receivers: Vec<usize>,
    /// The block that the instruction names.
    named: usize,
}

impl Route {
    /// It goes to other blocks wherever the instruction can.
    pub fn of(instruction: &Instruction) -> Self {
        let opcode = &instruction.opcode;
        match opcode.split('.').find(|word| word.starts_with("shared") || *word == "global") {
            Some("global") => Self { receivers: Vec::new(), named: 0 },
            Some("shared::cta") => Self { receivers: vec![0], named: 0 },
            _ if opcode.contains("multicast") => Self { receivers: vec![0, BLOCKS - 1], named: 0 },
            _ => Self { receivers: vec![1], named: 1 },
        }
    }

    /// Calls the instruction, and waits for its `bytes`. `update` says what they do to memory at each destination.
    pub fn deliver(&self, script: &mut Script, bytes: usize, update: impl Fn(&mut Script, usize)) {
        let offset = if self.receivers.is_empty() { 1024 } else { SHARED + 1024 };
        ["dst", "addr"].into_iter().for_each(|name| script.point(name, at(self.named, offset)));
        script.point("mbarrier", at(self.named, MBARRIER));
        script.set("blocks", self.receivers.iter().map(|block| 1 << block).sum());
        for &block in &self.receivers {
            script.step(leader(block), Init, [1]).step(leader(block), ExpectBytes, [bytes]);
            script.step(leader(block), Arrive, [1]).step(leader(block), TestParity, [0]).gives(false);
        }
        script.synchronize();
        script.step(leader(0), Call, []);
        if self.receivers.is_empty() {
            script.step(leader(0), CommitBulk, []).step(leader(0), WaitBulk, []);
        }
        let executes = script.executes;
        for &block in &self.receivers {
            script.step(leader(block), TestParity, [0, if executes { TRIES } else { FEW_TRIES }]).gives(executes);
        }
        let blocks = if self.receivers.is_empty() { &[0][..] } else { &self.receivers };
        blocks.iter().filter(|_| executes).for_each(|&block| update(script, at(block, offset)));
    }
}

/// Says that memory must get `values`, or be combined with them.
pub fn expect_update(script: &mut Script, update: Option<Update>, offset: usize, values: &[u8]) {
    let old = &script.memory()[offset..][..values.len()];
    script.expect(offset, update.map_or_else(|| values.to_vec(), |update| update.apply_to_all(old, values)));
}

/// Fills all memory with edge cases and seeded values. Infinities and NaN are left out: PTX does not say which NaN.
fn fill_with_numbers(script: &mut Script, ty: &Type, rng: &mut Rng) {
    let (sampler, float) = (Sampler::new(ty), Float::named(&ty.name));
    for element in script.call.memory.chunks_mut(ty.bits as usize / 8) {
        let value = sampler.sample(2, if rng.bool() { 0 } else { usize::MAX }, rng);
        write_bytes(element, if float.is_none_or(|float| float.decode(value).is_finite()) { value } else { 0 });
    }
}

pub fn check_bulk(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let instruction = &subject.instruction;
    if instruction.opcode.contains("prefetch") {
        return super::check_hint(library, subject, rng);
    }
    let Some(data) = instruction.signature.inputs.iter().find(|input| ["src", "value"].contains(&&*input.name)) else {
        return check_bulk_group(library, subject, rng);
    };
    let update = Update::of(&instruction.opcode, &data.ty.name, false);
    super::check(library, subject, rng, |script, rng| {
        if update.is_some() {
            fill_with_numbers(script, &data.ty, rng);
        }
        let values = match data.pointer() {
            Some(pointer) => {
                let source = if &*pointer.space.name == "global" { 16 } else { SHARED + 16 };
                script.point("src", source);
                script.call.memory[source..][..BYTES].to_vec()
            }
            None => {
                script.call.set("value", |_, _| rng.u128(..));
                script.call.bytes(script.call.column("value"), 0).to_vec()
            }
        };
        script.set("size", BYTES);
        Route::of(instruction).deliver(script, values.len(), |script, to| expect_update(script, update, to, &values));
    })
}

/// A script's steps are too slow to catch a copy that is still under way.
fn check_bulk_group(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let [commit, wait] =
        if subject.instruction.opcode.contains("commit") { [Call, WaitBulk] } else { [CommitBulk, Call] };
    execute(library, subject, rng, |script, _| {
        script.expect(0, script.call.memory[SHARED..][..16].to_vec());
        script.step(leader(0), StartBulk, [SHARED, 0]).step(leader(0), commit, []).step(leader(0), wait, []);
    })
}

pub fn check_small(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let Some(source) = subject.instruction.signature.inputs.iter().find(|input| &*input.name == "src") else {
        return check_small_wait(library, subject, rng);
    };
    let size = source.pointer().expect("it is an address").alignment as usize;
    super::check(library, subject, rng, |script, _| {
        // One copy for each number of bytes that it can be told to read.
        for count in 0..=size {
            let (from, to) = (48 * count + size, SHARED + 32 * count + size);
            script.point("src", from);
            script.point("dst", to);
            let mut read = size;
            for (name, value, bytes) in [("src_size", count, count), ("ignore_src", count % 2, (count + 1) % 2 * size)]
            {
                if script.call.has(name) {
                    script.with_operand(leader(0), Set, name, value);
                    read = bytes;
                }
            }
            script.step(leader(0), Call, []);
            if script.executes {
                script.expect(to, [&script.call.memory[from..][..read], &vec![0; size - read]].concat());
            }
        }
        script.step(leader(0), CommitSmall, []).step(leader(0), WaitSmall, []);
    })
}

/// As for bulk groups, but an arrival at an mbarrier shows in what that still waits for.
fn check_small_wait(library: &Library, subject: &Subject, rng: &mut Rng) -> Verdict {
    let opcode = &subject.instruction.opcode;
    let write = |script: &mut Script, _: &mut Rng| {
        script.point("mbarrier", MBARRIER);
        script.expect(SHARED, script.call.memory[..16].to_vec());
        script.step(leader(0), Init, [2]).step(leader(0), StartSmall, [0, SHARED]);
        script.step(leader(0), Call, []).step(leader(0), CommitSmall, []).step(leader(0), WaitSmall, []);
        for _ in usize::from(script.executes && opcode.contains("noinc"))..2 {
            script.step(leader(0), TestParity, [0, FEW_TRIES]).gives(false);
            script.step(leader(0), Arrive, [1]);
        }
        script.step(leader(0), TestParity, [0, TRIES]).gives(true);
    };
    if opcode.contains("mbarrier") {
        super::check(library, subject, rng, write)
    } else {
        execute(library, subject, rng, write)
    }
}
