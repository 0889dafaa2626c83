//! Instructions whose wrappers are the same code. An output writes that code once, as a macro, and a line for each.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::object::object;
use crate::model::{Allowed, Assembly, Effect, Effects, Family, Instruction, Operand, Role, Signature, Text};

/// Instructions whose wrappers differ only in name, opcode, targets, documentation and the length of their run.
#[derive(Debug)]
pub struct Group {
    /// The first stands for all.
    pub signatures: Vec<Arc<Signature>>,
    assembly: OnceLock<Arc<Assembly>>,
    sections: Vec<Arc<Section>>,
}

/// The instructions of a group that have the same documentation and effects.
#[derive(Clone, Debug)]
pub struct Section {
    doc: Text,
    effects: Effects,
    instructions: Vec<Arc<Instruction>>,
}

/// What a wrapper's code depends on.
#[derive(PartialEq, Eq, Hash)]
struct Shape<'a> {
    outputs: Vec<OperandShape<'a>>,
    inputs: Vec<OperandShape<'a>>,
    syntax: &'a str,
    safety: Option<&'a str>,
    effects: [bool; 6],
    collective: Option<Effect>,
}

/// An operand's name, type, length unless it is the run, braces, role and range.
type OperandShape<'a> = (&'a str, &'a str, Option<usize>, bool, &'a Role, &'a Option<Allowed>);

impl<'a> Shape<'a> {
    fn new(signature: &'a Signature) -> Self {
        let run = Assembly::run(signature);
        let shape = |it: &'a Arc<Operand>| {
            (&*it.name, &*it.ty.name, (run != Some(it)).then_some(it.length), it.braced, &it.role, &it.allowed)
        };
        let effects = signature.effects;
        Self {
            outputs: signature.outputs.iter().map(shape).collect(),
            inputs: signature.inputs.iter().map(shape).collect(),
            syntax: &signature.syntax,
            safety: signature.safety.as_deref(),
            effects: [
                effects.is_pure(),
                effects.clobbers_memory(),
                effects.changes_memory(),
                effects.has(Effect::Invariant),
                effects.has(Effect::Diverges),
                signature.accessed().next().is_some(),
            ],
            collective: effects.collective(),
        }
    }
}

impl Group {
    /// The groups of a family's wrappers, in the order of their first instructions.
    pub fn all(family: &Family) -> Vec<Arc<Self>> {
        let mut groups: Vec<(Vec<Arc<Signature>>, Vec<Section>)> = Vec::new();
        let mut by_shape: FxHashMap<Shape, usize> = FxHashMap::default();
        // Many instructions share the very same signature, which is cheaper to find out.
        let mut by_address: FxHashMap<*const Signature, usize> = FxHashMap::default();
        let mut sections: FxHashMap<(usize, &str, Effects), usize> = FxHashMap::default();
        for instruction in family.instructions.iter().filter(|it| it.no_wrapper.is_none()) {
            let Instruction { doc, signature, .. } = &**instruction;
            let index = *by_address.entry(Arc::as_ptr(signature)).or_insert_with(|| {
                let index = *by_shape.entry(Shape::new(signature)).or_insert_with(|| {
                    groups.push(Default::default());
                    groups.len() - 1
                });
                groups[index].0.push(signature.clone());
                index
            });
            let own = &mut groups[index].1;
            let section = *sections.entry((index, doc, signature.effects)).or_insert_with(|| {
                own.push(Section { doc: doc.clone(), effects: signature.effects, instructions: Vec::new() });
                own.len() - 1
            });
            own[section].instructions.push(instruction.clone());
        }
        let group = |(signatures, sections): (_, Vec<_>)| {
            Arc::new(Self {
                signatures,
                assembly: OnceLock::new(),
                sections: sections.into_iter().map(Arc::new).collect(),
            })
        };
        groups.into_iter().map(group).collect()
    }
}

object!(Group, |it| {
    "signature": it.signatures[0],
    "assembly": it.assembly.get_or_init(|| Arc::new(Assembly::new(&it.signatures[0]))),
    "sections": it.sections,
    "first": it.sections[0].instructions[0],
    "size": it.sections.iter().map(|section| section.instructions.len()).sum::<usize>(),
});

object!(Section, |it| {
    "doc": it.doc,
    "effects": it.effects.to_string(),
    "instructions": it.instructions,
});
