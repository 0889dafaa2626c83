//! The built cases of every instruction, as functions that the host can call.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use nvgen::model::Instruction;

use crate::call::{BLOCK_MEMORY, Call, Place};
use crate::device::{Buffer, CONTEXT, Kernel, Module};
use crate::frame::{self, Cases};
use crate::{compile, sample};

/// The endings of a family's sources, and of the PTX built from them.
pub const LANGUAGES: [&str; 3] = ["c", "rs", "ll"];

/// A line of what `templates/cases/[family].txt.j2` lists.
pub struct Entry {
    pub name: String,
    function: String,
    case: u64,
    immediates: Vec<i64>,
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// What was built of a family in an output, `cases` or `rare`. A family may have no rare variants.
pub fn listing(folder: &Path, output: &str, family: &str) -> Vec<Entry> {
    let entry = |line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        let [name, function, case, ref immediates @ ..] = words[..] else { panic!("bad line {line}") };
        let immediates = immediates.iter().map(|value| value.parse().unwrap()).collect();
        Entry { name: name.into(), function: function.into(), case: case.parse().unwrap(), immediates }
    };
    let path = folder.join(format!("{output}/{family}.txt"));
    if output == "rare" && !path.exists() { Vec::new() } else { read(&path).lines().map(entry).collect() }
}

/// One way to ask for an instruction: its C or Rust wrapper, an LLVM form, or its generic call in C++.
#[derive(Clone)]
pub struct Variant {
    pub label: String,
    /// Within the folder of built kernels.
    file: String,
    function: String,
    pub case: u64,
}

/// An instruction with its variants: C, Rust, then any LLVM forms; or, if it is rare, only C++.
#[derive(Clone)]
pub struct Subject {
    pub instruction: Arc<Instruction>,
    pub variants: Vec<Variant>,
    /// The values that its immediates have in all variants.
    pub immediates: Vec<i64>,
}

pub struct Library {
    pub subjects: BTreeMap<String, Subject>,
    pub folder: PathBuf,
    pub records: Buffer,
    pub memory: Buffer,
    pub steps: Buffer,
    files: Mutex<HashMap<String, Cases>>,
    /// By file, function and frame.
    kernels: Mutex<HashMap<[String; 3], Kernel>>,
}

impl Library {
    pub fn load(folder: &Path, families: &[&str]) -> Self {
        let database = compile::selection().families(families.iter().copied()).load().unwrap();
        let mut subjects = BTreeMap::new();
        for family in families {
            for Entry { name, function, case, immediates } in listing(folder, "cases", family) {
                let instruction = database.instruction(&name).expect("the kernels are from other definitions").clone();
                let variant = |label: &str, language: &str, function: &str| Variant {
                    label: label.to_owned(),
                    file: format!("cases/{family}.{language}.ptx"),
                    function: function.to_owned(),
                    case,
                };
                let mut variants = vec![variant("C", "c", &function), variant("Rust", "rs", &function)];
                for (index, form) in instruction.forms.iter().enumerate() {
                    variants.push(variant(&form.operation.to_string(), "ll", &format!("cases_{name}_form{index}")));
                }
                subjects.insert(name, Subject { instruction, variants, immediates });
            }
        }
        let rare = compile::selection().used_by(folder.join(sample::RARE)).load().unwrap();
        for family in families {
            for Entry { name, function, case, immediates } in listing(folder, "rare", family) {
                let instruction = rare.instruction(&name).expect("it was sampled").clone();
                let variant = Variant { label: "C++".into(), file: format!("rare/{family}.cu.ptx"), function, case };
                subjects.insert(name, Subject { instruction, variants: vec![variant], immediates });
            }
        }
        CONTEXT.bind_to_thread().unwrap();
        let [records, memory, steps] = [(); 3].map(|()| Buffer::holding(&vec![0_u8; 4 << 20]));
        Self {
            subjects,
            folder: folder.into(),
            records,
            memory,
            steps,
            files: Mutex::default(),
            kernels: Mutex::default(),
        }
    }

    /// Has the driver compile a variant's function in a frame, unless it has done so before.
    pub fn kernel(&self, variant: &Variant, frame: &str) -> Kernel {
        let Variant { file, function, .. } = variant;
        let key = [file, function, frame].map(String::from);
        if let Some(&kernel) = self.kernels.lock().unwrap().get(&key) {
            return kernel;
        }
        let ptx = {
            let mut files = self.files.lock().unwrap();
            let cases = files.entry(file.clone()).or_insert_with(|| Cases::new(&read(&self.folder.join(file))));
            cases.framed(frame, |name| name == function)
        };
        let kernel = Module::compile(ptx.into(), file).kernel(&format!("launch_{function}"));
        self.kernels.lock().unwrap().insert(key, kernel);
        kernel
    }

    /// Runs one variant, and returns the call as it is afterwards.
    pub fn run(&self, variant: &Variant, call: &Call) -> Call {
        let memory_stride = if call.place == Place::Common { 0 } else { BLOCK_MEMORY as u64 };
        self.run_in(frame::PLAIN, [memory_stride, (call.place == Place::Shared).into()], variant, call)
    }

    /// The same in any frame, with the last two arguments of its kernel.
    pub fn run_in(&self, frame: &str, last: [u64; 2], variant: &Variant, call: &Call) -> Call {
        let mut call = call.clone();
        call.poison(variant.label.as_bytes()[0]);
        self.records.write(&call.records);
        self.memory.write(&call.memory);
        let first = [variant.case, self.records.address, call.record_bytes() as u64, self.memory.address];
        self.kernel(variant, frame).launch(call.grid, &[&first[..], &last].concat());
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
