//! Instructions whose wrappers are the same code. An output writes that code once, as a macro, and a line for each.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::sync::{Arc, OnceLock};

use itertools::Itertools as _;
use rustc_hash::FxHashMap;

use super::object::object;
use crate::model::{Assembly, Effect, Family, Instruction, Role, Signature};
use crate::names::{self, natural_order};

/// Instructions of one mnemonic whose wrappers differ only in name, opcode, targets, documentation and the length of
/// their long operand.
#[derive(Debug)]
pub struct Group {
    shape: String,
    /// The words that its members' names share, with a number if an earlier group has the same.
    name: String,
    assembly: OnceLock<Arc<Assembly>>,
    sections: Vec<Arc<Section>>,
}

/// The instructions of a group that have the same documentation and effects.
#[derive(Debug)]
struct Section(Vec<Arc<Instruction>>);

/// All that a wrapper's code depends on, as text.
fn shape(mnemonic: &str, signature: &Signature) -> String {
    let Signature { prefix, syntax, effects, safety, outputs, .. } = signature;
    let run = Assembly::run(signature);
    let mut shape = format!("{mnemonic}{prefix}{syntax}{}", outputs.len());
    for operand in signature.operands() {
        let written = match run == Some(operand) {
            true => write!(shape, ";{} {} {}", operand.name, operand.ty.name, operand.role == Role::Updated),
            false => write!(shape, ";{operand}{}", if operand.braced { "}" } else { "" }),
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
        for instruction in family.instructions.iter().filter(|instruction| instruction.no_wrapper.is_none()) {
            by_address
                .entry((names::mnemonic(&instruction.opcode), Arc::as_ptr(&instruction.signature)))
                .or_default()
                .push(instruction);
        }
        let mut by_shape: BTreeMap<String, Vec<&Arc<Instruction>>> = BTreeMap::new();
        for ((mnemonic, _), members) in by_address {
            by_shape.entry(shape(mnemonic, &members[0].signature)).or_default().extend(members);
        }
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        let numbered = |mut group: Self| {
            let count = uses.entry(group.name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                group.name += &format!("_form{count}");
            }
            Arc::new(group)
        };
        by_shape.into_iter().map(|(shape, members)| Self::new(shape, members)).map(numbered).collect()
    }

    fn new(shape: String, mut members: Vec<&Arc<Instruction>>) -> Self {
        members.sort_unstable_by(|a, b| {
            let by_section = natural_order(&a.doc, &b.doc).then(a.signature.effects.cmp(&b.signature.effects));
            by_section.then_with(|| natural_order(&a.name, &b.name))
        });
        let mut words = members[0].name.split('_').collect_vec();
        for member in &members[1..] {
            words.retain(|word| member.name.split('_').contains(word));
        }
        let name = if words.is_empty() { names::mnemonic(&members[0].opcode).to_owned() } else { words.join("_") };
        let sections = members.chunk_by(|a, b| (&a.doc, a.signature.effects) == (&b.doc, b.signature.effects));
        let sections = sections.map(|members| Arc::new(Section(members.iter().copied().cloned().collect())));
        Self { shape, name, assembly: OnceLock::new(), sections: sections.collect() }
    }

    /// The first member, whose signature serves for the code of all.
    fn first(&self) -> &Arc<Instruction> {
        &self.sections[0].0[0]
    }
}

object!(Group, |group| {
    "key": names::checksum(&group.shape)[..10],
    "name": group.name,
    "signature": group.first().signature,
    "assembly": group.assembly.get_or_init(|| Arc::new(Assembly::new(&group.first().signature))),
    "sections": group.sections,
    "first": group.first(),
    "size": group.sections.iter().map(|section| section.0.len()).sum::<usize>(),
});

object!(Section, |section| {
    "doc": section.0[0].doc,
    "effects": section.0[0].signature.effects.to_string(),
    "instructions": section.0,
});
