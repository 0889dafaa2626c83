//! The built cases of every instruction, as functions that the host can call.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use nvgen::Database;
use nvgen::model::Instruction;

use crate::call::{BLOCK_MEMORY, Call, Place};
use crate::device::{Buffer, Kernel, Module};

/// The endings of a family's sources, and of the PTX built from them.
pub const LANGUAGES: [&str; 3] = ["c", "rs", "ll"];

/// One way to ask for an instruction: its C wrapper, its Rust wrapper, or an LLVM form.
#[derive(Clone)]
pub struct Variant {
    pub label: String,
    kernel: Kernel,
    case: u64,
}

/// An instruction with its variants: C, Rust, then any LLVM forms.
#[derive(Clone)]
pub struct Subject {
    pub instruction: Arc<Instruction>,
    pub variants: Vec<Variant>,
}

impl Subject {
    pub fn forms(&self) -> usize {
        self.variants.len() - 2
    }
}

pub struct Library {
    pub subjects: BTreeMap<String, Subject>,
    records: Buffer,
    memory: Buffer,
}

impl Library {
    /// Has the driver compile the cases of `families`.
    pub fn load(folder: &Path, database: &Database, families: &[&str]) -> Self {
        let mut subjects = BTreeMap::new();
        for family in families {
            let path = |ending: &str| folder.join(format!("cases/{family}.{ending}"));
            let [c, rust, llvm] = &LANGUAGES.map(|ending| Module::load(&path(ending).with_added_extension("ptx")));
            for line in fs::read_to_string(path("txt")).unwrap().lines() {
                let [name, function, case] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("bad line {line}") };
                let instruction = database.instruction(name).expect("the kernels are from other definitions").clone();
                let variant = |label: &str, module: &Module, function: &str| Variant {
                    label: label.to_owned(),
                    kernel: module.kernel(&format!("launch_{function}")),
                    case: case.parse().unwrap(),
                };
                let mut variants = vec![variant("C", c, function), variant("Rust", rust, function)];
                for (index, form) in instruction.forms.iter().enumerate() {
                    variants.push(variant(&form.operation.to_string(), llvm, &format!("cases_{name}_form{index}")));
                }
                subjects.insert(name.to_owned(), Subject { instruction, variants });
            }
        }
        let buffer = || Buffer::holding(&vec![0_u8; 4 << 20]);
        Self { subjects, records: buffer(), memory: buffer() }
    }

    /// Runs one variant, and returns the call as it is afterwards.
    pub fn run(&self, variant: &Variant, call: &Call) -> Call {
        let mut call = call.clone();
        call.poison(variant.label.as_bytes()[0]);
        self.records.write(&call.records);
        self.memory.write(&call.memory);
        let memory_stride = if call.place == Place::Common { 0 } else { BLOCK_MEMORY as u64 };
        let (record_bytes, staged) = (call.record_bytes() as u64, (call.place == Place::Shared).into());
        let arguments = [variant.case, self.records.address, record_bytes, self.memory.address, memory_stride, staged];
        variant.kernel.launch(call.grid, &arguments);
        call.records = self.records.read(call.records.len());
        call.memory = self.memory.read(call.memory.len());
        call
    }

    /// Runs all variants, and returns the outcome on which they agree bit for bit.
    pub fn agree(&self, subject: &Subject, call: &Call) -> Result<Call, String> {
        let first = &subject.variants[0];
        let outcome = self.run(first, call);
        for other in &subject.variants[1..] {
            let compared = self.run(other, call).expect_same(&outcome);
            compared.map_err(|difference| format!("{} differs from {}: {difference}", other.label, first.label))?;
        }
        Ok(outcome)
    }
}
