//! A family's data for the reference page, which `templates/docs/page/_entries.js.j2` unpacks.
//!
//! Two things keep it small. What instructions share stands once, under a short key; and in a list with dots, a part
//! is left empty if the line before has the same. A key is a hash, so that it stays when other entries come and go.

use std::collections::{BTreeMap, btree_map};
use std::hash::Hasher as _;
use std::sync::Arc;

use fnv::FnvHasher;
use itertools::Itertools as _;
use minijinja::{Value, context};
use rustc_hash::{FxHashMap, FxHashSet};

use super::object::ToValue as _;
use crate::model::{Builtin, Call, Family, Form, Fragment, Instruction, Signature, Status, Text};
use crate::names;

/// The key of an empty or absent text.
const NOTHING: &str = "-";
const KEY_DIGITS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const KEY_LENGTH: usize = 3;

#[derive(Default)]
struct Dictionary {
    keys: FxHashMap<String, Text>,
    values: BTreeMap<Text, Value>,
}

impl Dictionary {
    /// The key for `content`. The first time, `value` gives what a template sees under that key.
    fn add(&mut self, content: &str, value: impl FnOnce() -> Value) -> Text {
        if let Some(key) = self.keys.get(content) {
            return key.clone();
        }
        let mut hasher = FnvHasher::default();
        hasher.write(content.as_bytes());
        let (mut hash, mut key) = (hasher.finish() as u32 as usize, String::new());
        // A key that is taken grows by a digit.
        loop {
            key.push(KEY_DIGITS[hash % KEY_DIGITS.len()].into());
            hash /= KEY_DIGITS.len();
            if key.len() >= KEY_LENGTH
                && let btree_map::Entry::Vacant(place) = self.values.entry(key.as_str().into())
            {
                self.keys.insert(content.into(), place.key().clone());
                place.insert(value());
                return key.into();
            }
        }
    }

    fn text(&mut self, text: &str) -> Text {
        if text.is_empty() { NOTHING.into() } else { self.add(text, || text.into()) }
    }

    fn into_pairs(self) -> Value {
        self.values.into_iter().map(|(key, value)| Value::from(vec![key.into(), value])).collect()
    }
}

/// The last list with dots that was written in one column.
#[derive(Default)]
struct Column(String);

impl Column {
    fn write(&mut self, list: &str, lines: &mut String) {
        let mut above = self.0.split('.');
        let parts = list.split('.').map(|part| if above.next() == Some(part) { "" } else { part });
        lines.extend(itertools::intersperse(parts, "."));
        list.clone_into(&mut self.0);
    }
}

#[derive(Default)]
struct Packer {
    texts: Dictionary,
    operands: Dictionary,
    results: Dictionary,
    layouts: Dictionary,
    /// The keys of the signatures and calls that were seen, by their addresses.
    signatures: FxHashMap<*const Signature, String>,
    calls: FxHashMap<*const Call, Text>,
    opcodes: Column,
    keys: Column,
    operations: Column,
    lines: String,
}

impl Packer {
    fn instruction(&mut self, instruction: &Instruction) {
        let Instruction { name, opcode, signature, doc, targets, no_wrapper, .. } = instruction;
        let fragments = instruction.fragments.iter().map(|fragment| self.fragment(fragment)).join(",");
        let own = [&**doc, &targets.key, no_wrapper.as_deref().unwrap_or_default(), &fragments]
            .map(|text| self.texts.text(text));
        let keys = [&own.join("."), self.signature(signature)].join(".");
        self.opcodes.write(opcode, &mut self.lines);
        self.lines.push(' ');
        self.keys.write(&keys, &mut self.lines);
        let suffix = names::strip_opcode(name, opcode).filter(|rest| rest.is_empty() || rest.starts_with('_'));
        let ending = suffix.unwrap_or(name);
        self.lines.extend([if ending.is_empty() { "" } else { " " }, ending, "\n"]);
    }

    fn fragment(&mut self, Fragment { operand, layout, packed, elements }: &Fragment) -> String {
        format!("{operand} {} {packed} {elements}", self.layouts.add(&layout.name, || layout.to_value()))
    }

    fn signature(&mut self, signature: &Arc<Signature>) -> &str {
        self.signatures.entry(Arc::as_ptr(signature)).or_insert_with(|| {
            let [inputs, outputs] = [&signature.inputs, &signature.outputs].map(|operands| {
                operands.iter().map(|operand| self.operands.add(&operand.to_string(), || operand.to_value())).join(".")
            });
            let results =
                self.results.add(&outputs, || context! { keys => &outputs, outputs => signature.outputs.to_value() });
            let statement = [&*signature.named_prefix(), "<opcode>", &signature.named].concat();
            let safety = signature.safety.as_deref().unwrap_or_default();
            let behaviour = [&statement, &signature.effects.to_string(), safety, &signature.is_safe().to_string()];
            let behaviour = behaviour.map(|text| self.texts.text(text)).join(".");
            [self.texts.text(&inputs), results, self.texts.text(&behaviour)].join(".")
        })
    }

    fn form(&mut self, form: &Form, instruction: &Instruction) {
        let operation = form.operation.to_string();
        let call = self.calls.entry(Arc::as_ptr(&form.call));
        let call = call.or_insert_with(|| self.texts.text(&form.to_string()[operation.len()..])).clone();
        let targets = self.texts.text(if form.targets == instruction.targets { "" } else { &form.targets.text });
        let deviation = self.texts.text(&form.deviation.iter().chain(&form.memory).join(" "));
        self.lines.extend(["+LLVM ", &call, ".", &deviation, ".", &targets, " "]);
        self.operations.write(&operation, &mut self.lines);
        self.lines.push('\n');
    }

    fn builtin(&mut self, builtin: &Builtin, key: &[i64]) {
        let prototype = super::lowering::prototype(builtin).to_string();
        let deviation = builtin.deviation.as_deref().unwrap_or_default();
        let own_doc = if builtin.doc == builtin.choices[0].instruction.doc { "" } else { &builtin.doc };
        let texts = [&prototype, deviation, &key.iter().join(", "), builtin.rule.into(), own_doc];
        let keys = texts.map(|text| self.texts.text(text)).join(".");
        self.lines.extend(["+Clang ", &keys, " ", &builtin.name, "\n"]);
    }
}

/// The mnemonics and modifiers that C++ spells otherwise than PTX, by more than its separators.
fn respelt(family: &Family) -> Value {
    let words = family.instructions.iter().flat_map(|instruction| instruction.call_words());
    let words = words.collect::<FxHashSet<_>>().into_iter().sorted();
    let pairs = words.map(|word| (word, names::in_cpp(word))).filter(|(word, name)| word != name);
    pairs.map(|(word, name)| Value::from(vec![word.to_owned(), name])).collect()
}

pub fn pack(family: &Family) -> Value {
    let working = family.builtins.iter().filter(|builtin| builtin.status == Status::Working);
    let choices = working.flat_map(|builtin| builtin.choices.iter().map(move |choice| (builtin, choice)));
    let choices = choices.into_group_map_by(|(_, choice)| &*choice.instruction.name);
    let mut packer = Packer::default();
    for instruction in &family.instructions {
        packer.instruction(instruction);
        for form in &instruction.forms {
            packer.form(form, instruction);
        }
        for (builtin, choice) in choices.get(&*instruction.name).into_iter().flatten() {
            packer.builtin(builtin, &choice.key);
        }
    }
    context! {
        texts => packer.texts.into_pairs(),
        operands => packer.operands.into_pairs(),
        results => packer.results.into_pairs(),
        layouts => packer.layouts.into_pairs(),
        respelt => respelt(family),
        lines => packer.lines,
    }
}
