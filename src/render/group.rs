//! Instructions whose wrappers are the same code. An output writes that code once, as a macro, and a line for each.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::hash::Hasher as _;
use std::sync::{Arc, OnceLock};

use fnv::FnvHasher;
use rustc_hash::FxHashMap;

use super::object::object;
use crate::model::{Assembly, Effect, Family, Instruction, Role, Signature};
use crate::names::{self, natural_order};

/// Instructions of one mnemonic whose wrappers differ only in name, opcode, targets, documentation and the length of
/// their run.
#[derive(Debug)]
pub struct Group {
    shape: String,
    assembly: OnceLock<Arc<Assembly>>,
    sections: Vec<Arc<Section>>,
}

/// The instructions of a group that have the same documentation and effects.
#[derive(Debug)]
struct Section(Vec<Arc<Instruction>>);

/// What a wrapper's code depends on, as text.
fn shape(mnemonic: &str, signature: &Signature) -> String {
    let Signature { prefix, syntax, effects, safety, outputs, .. } = signature;
    let run = Assembly::run(signature);
    let mut shape = format!("{mnemonic}{prefix}{syntax}{}", outputs.len());
    for it in signature.operands() {
        let written = match run == Some(it) {
            true => write!(shape, ";{} {} {}", it.name, it.ty.name, it.role == Role::Updated),
            false => write!(shape, ";{it}{}", if it.braced { "}" } else { "" }),
        };
        written.expect("a string takes any text");
    }
    let flags = [
        effects.is_pure(),
        effects.clobbers_memory(),
        effects.changes_memory(),
        effects.has(Effect::Invariant),
        effects.has(Effect::Diverges),
        signature.accessed().next().is_some(),
    ];
    shape.extend(flags.map(|flag| if flag { '+' } else { '-' }));
    shape.extend([effects.collective().map_or("", <&str>::from), ";", safety.as_deref().unwrap_or_default()]);
    shape
}

impl Group {
    /// The groups of a family's wrappers. Their order and that of their sections follow from what the members share,
    /// so that nothing moves when a member comes or goes.
    pub fn all(family: &Family) -> Vec<Arc<Self>> {
        // Many instructions share the very same signature, which is cheaper to find out than a shape.
        let mut by_address: FxHashMap<_, Vec<&Arc<Instruction>>> = FxHashMap::default();
        for it in family.instructions.iter().filter(|it| it.no_wrapper.is_none()) {
            by_address.entry((names::mnemonic(&it.opcode), Arc::as_ptr(&it.signature))).or_default().push(it);
        }
        let mut by_shape: BTreeMap<String, Vec<&Arc<Instruction>>> = BTreeMap::new();
        for ((mnemonic, _), members) in by_address {
            by_shape.entry(shape(mnemonic, &members[0].signature)).or_default().extend(members);
        }
        by_shape.into_iter().map(|(shape, members)| Arc::new(Self::new(shape, members))).collect()
    }

    fn new(shape: String, mut members: Vec<&Arc<Instruction>>) -> Self {
        members.sort_unstable_by(|a, b| {
            let by_section = natural_order(&a.doc, &b.doc).then(a.signature.effects.cmp(&b.signature.effects));
            by_section.then_with(|| natural_order(&a.name, &b.name))
        });
        let sections = members.chunk_by(|a, b| (&a.doc, a.signature.effects) == (&b.doc, b.signature.effects));
        let sections = sections.map(|members| Arc::new(Section(members.iter().copied().cloned().collect())));
        Self { shape, assembly: OnceLock::new(), sections: sections.collect() }
    }

    /// Its signature serves for the code of all members.
    fn first(&self) -> &Arc<Instruction> {
        &self.sections[0].0[0]
    }

    /// Ten digits of the shape's FNV-1a hash, which unlike that of `std` is the same everywhere.
    fn key(&self) -> String {
        let mut hasher = FnvHasher::default();
        hasher.write(self.shape.as_bytes());
        format!("{:010x}", hasher.finish() >> 24)
    }
}

object!(Group, |it| {
    "key": it.key(),
    "signature": it.first().signature,
    "assembly": it.assembly.get_or_init(|| Arc::new(Assembly::new(&it.first().signature))),
    "sections": it.sections,
    "first": it.first(),
    "size": it.sections.iter().map(|section| section.0.len()).sum::<usize>(),
});

object!(Section, |it| {
    "doc": it.0[0].doc,
    "effects": it.0[0].signature.effects.to_string(),
    "instructions": it.0,
});
