//! Gathers what a family's tables yield, and merges the uses of each intrinsic and the choices of each builtin.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::releases;
use super::scope::ReadAttributes;
use crate::model::{
    Builtin, CudaCall, Descriptor, Family, Form, Instruction, Intrinsic, Layout, Llvm, Releases, Status, Text, Use,
};
use crate::names;

/// Only these belong to the NVPTX back end. A form may also call a generic intrinsic, such as `llvm.smax`.
const OWN_INTRINSICS: &str = "llvm.nvvm.";

#[derive(Default)]
pub struct Entries {
    pub instructions: Vec<Arc<Instruction>>,
    intrinsics: Vec<Intrinsic>,
    /// Each name as the releases other than the selected one have it.
    other_intrinsics: FxHashMap<Text, Intrinsic>,
    pub builtins: Vec<Builtin>,
    pub of_other_releases: Vec<(Text, Releases)>,
    pub cuda_calls: Vec<Arc<CudaCall>>,
    pub descriptors: Vec<Arc<Descriptor>>,
    pub layouts: Vec<Arc<Layout>>,
    /// The attributes that the tables of the present file have read.
    pub read_attributes: ReadAttributes,
    /// How much of each limit the family has used.
    pub variants: usize,
    pub rare_variants: usize,
    pub text_bytes: usize,
}

impl Entries {
    /// `forms` are those of all releases. An unsupported instruction does not exist, and only gives its intrinsics
    /// their signatures.
    pub fn add_instruction(&mut self, instruction: Arc<Instruction>, forms: &[Arc<Form>], status: &Status) {
        let llvm = &instruction.targets.catalog.llvm;
        for form in forms {
            let Some(name) = form.intrinsic().filter(|name| name.starts_with(OWN_INTRINSICS)) else { continue };
            let intrinsic = Intrinsic {
                name: name.clone(),
                family: instruction.family.clone(),
                doc: instruction.doc.clone(),
                status: status.clone(),
                releases: form.releases,
                replacement: releases::replacement(form, forms, status, llvm),
                uses: vec![Arc::new(Use { instruction: instruction.clone(), form: form.clone() })],
                call: form.call.clone(),
                location: instruction.location.clone(),
            };
            self.add_intrinsic(intrinsic, llvm);
        }
        if *status == Status::Working {
            self.instructions.push(instruction);
        }
    }

    pub fn add_intrinsic(&mut self, intrinsic: Intrinsic, llvm: &Llvm) {
        if intrinsic.releases.contains(llvm.selected) {
            self.intrinsics.push(intrinsic);
        } else if let Some(known) = self.other_intrinsics.get_mut(&intrinsic.name) {
            add_releases(known, &intrinsic);
        } else {
            self.other_intrinsics.insert(intrinsic.name.clone(), intrinsic);
        }
    }

    /// Tells each intrinsic of its other releases, and adds those that have been dropped as retired.
    fn add_other_releases(&mut self, llvm: &Llvm) {
        for intrinsic in &mut self.intrinsics {
            self.other_intrinsics.remove(&intrinsic.name).inspect(|other| add_releases(intrinsic, other));
        }
        for other in self.other_intrinsics.values() {
            self.of_other_releases.extend([other.name.clone(), other.enumerator()].map(|name| (name, other.releases)));
        }
        let dropped = self.other_intrinsics.drain().filter(|(_, other)| other.releases.last() < Some(llvm.selected));
        self.intrinsics.extend(dropped.filter_map(|(_, dropped)| {
            Some(Intrinsic { status: Status::Retired(dropped.replacement.clone()?), uses: Vec::new(), ..dropped })
        }));
        self.intrinsics.sort_by(|a, b| a.name.cmp(&b.name));
    }

    /// Sorts everything, so that the order of the tables shows in no output.
    /// Entries of one name that do not belong together stay apart, for `check` to report.
    pub fn into_family(mut self, name: Text, doc: Text, llvm: &Llvm) -> Family {
        self.instructions.sort_by(|a, b| names::natural_order(&a.name, &b.name));

        let first_use = |intrinsic: &Intrinsic| intrinsic.uses.first().map(|first| first.instruction.name.clone());
        self.intrinsics.sort_by(|a, b| a.name.cmp(&b.name).then_with(|| first_use(a).cmp(&first_use(b))));
        self.intrinsics.dedup_by(|next, first| {
            let belongs = next.name == first.name && next.status == first.status && !first.uses.is_empty();
            if belongs {
                first.uses.append(&mut next.uses);
                add_releases(first, next);
            }
            belongs
        });
        self.add_other_releases(llvm);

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

        self.cuda_calls
            .sort_by(|a, b| a.text.cmp(&b.text).then_with(|| names::natural_order(&a.instruction, &b.instruction)));
        self.descriptors.sort_by(|a, b| a.name.cmp(&b.name));
        self.layouts.sort_by(|a, b| a.name.cmp(&b.name));

        Family {
            name,
            doc,
            instructions: self.instructions,
            intrinsics: self.intrinsics.into_iter().map(Arc::new).collect(),
            builtins: self.builtins.into_iter().map(Arc::new).collect(),
            cuda_calls: self.cuda_calls,
            descriptors: self.descriptors,
            layouts: self.layouts,
            extras: Vec::new(),
            of_other_releases: self.of_other_releases,
        }
    }
}

/// Of two entries with one name, the one that lasts longer says what replaces it.
fn add_releases(intrinsic: &mut Intrinsic, other: &Intrinsic) {
    if other.releases.last() > intrinsic.releases.last() {
        intrinsic.replacement.clone_from(&other.replacement);
    }
    intrinsic.releases = intrinsic.releases | other.releases;
}
