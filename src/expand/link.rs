//! Gathers what a family's tables yield, and merges the uses of each intrinsic and the choices of each builtin.

use std::sync::Arc;

use crate::model::{Builtin, Descriptor, Family, Instruction, Intrinsic, Layout, Status, Text, Use};
use crate::names;

/// Only these belong to the NVPTX back end. A form may also call a generic intrinsic, such as `llvm.smax`.
const OWN_INTRINSICS: &str = "llvm.nvvm.";

#[derive(Default)]
pub struct Entries {
    pub instructions: Vec<Arc<Instruction>>,
    pub intrinsics: Vec<Intrinsic>,
    pub builtins: Vec<Builtin>,
    pub descriptors: Vec<Arc<Descriptor>>,
    pub layouts: Vec<Arc<Layout>>,
    /// How much of each limit the family has used.
    pub variants: usize,
    pub rare_variants: usize,
    pub text_bytes: usize,
}

impl Entries {
    /// An unsupported instruction does not exist. It only gives its intrinsics their signatures.
    pub fn add_instruction(&mut self, instruction: Arc<Instruction>, status: &Status) {
        for form in &instruction.forms {
            self.intrinsics.extend(form.intrinsic().filter(|name| name.starts_with(OWN_INTRINSICS)).map(|name| {
                Intrinsic {
                    name: name.clone(),
                    family: instruction.family.clone(),
                    doc: instruction.doc.clone(),
                    status: status.clone(),
                    uses: vec![Arc::new(Use { instruction: instruction.clone(), form: form.clone() })],
                    call: form.call.clone(),
                    location: instruction.location.clone(),
                }
            }));
        }
        if *status == Status::Working {
            self.instructions.push(instruction);
        }
    }

    /// Sorts everything, so that the order of the tables shows in no output.
    /// Entries of one name that do not belong together stay apart, for `check` to report.
    pub fn into_family(mut self, name: Text, doc: Text) -> Family {
        self.instructions.sort_by(|a, b| names::natural_order(&a.name, &b.name));

        let first_use = |intrinsic: &Intrinsic| intrinsic.uses.first().map(|first| first.instruction.name.clone());
        self.intrinsics.sort_by(|a, b| a.name.cmp(&b.name).then_with(|| first_use(a).cmp(&first_use(b))));
        self.intrinsics.dedup_by(|next, first| {
            let belongs = next.name == first.name && next.status == first.status && !first.uses.is_empty();
            if belongs {
                first.uses.append(&mut next.uses);
            }
            belongs
        });

        let key = |builtin: &Builtin| builtin.choices.last().map(|choice| choice.key.clone()).unwrap_or_default();
        self.builtins.sort_by(|a, b| a.name.cmp(&b.name).then_with(|| key(a).cmp(&key(b))));
        self.builtins.dedup_by(|next, first| {
            let is_alike = (&next.name, &next.prototype, next.rule) == (&first.name, &first.prototype, first.rule);
            let belongs = is_alike && key(next).len() == key(first).len() && key(next) != key(first);
            if belongs {
                first.choices.append(&mut next.choices);
            }
            belongs
        });

        self.descriptors.sort_by(|a, b| a.name.cmp(&b.name));
        self.layouts.sort_by(|a, b| a.name.cmp(&b.name));

        Family {
            name,
            doc,
            instructions: self.instructions,
            intrinsics: self.intrinsics.into_iter().map(Arc::new).collect(),
            builtins: self.builtins.into_iter().map(Arc::new).collect(),
            descriptors: self.descriptors,
            layouts: self.layouts,
            unnarrowed: Vec::new(),
            tables: Vec::new(),
            extras: Vec::new(),
            unselected: None,
        }
    }
}
