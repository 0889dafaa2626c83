//! What templates see of the generic functions of the Rust crate.

use std::sync::Arc;

use heck::ToUpperCamelCase as _;
use itertools::Itertools as _;
use minijinja::{Value, context};
use rustc_hash::FxHashSet;

use super::object::{ToValue as _, distinct, list, object};
use crate::model::{
    Database, Effect, Family, GenericFunction, Instance, Instruction, Operand, ParameterKind, Text, Typing,
};
use crate::names::natural_order;
use crate::select;

/// A generic function, with those of its instances that the selection has.
struct SelectedGeneric {
    whole: GenericFunction,
    /// The names of its type parameters. Each has a lower-case letter, so it cannot clash with an immediate's name.
    parameters: Vec<String>,
    /// The selected instances, gathered by their own immediates.
    lists: Vec<Vec<Instance>>,
}

/// A family's functions in `groups` that one macro can declare, and the `markers` for their types.
pub fn of_family(database: &Database, family: &Family) -> Value {
    let functions = database.generics(family);
    let types = functions.iter().flat_map(GenericFunction::type_markers);
    let markers = list(distinct(types.map(|ty| &ty.modifier), |modifier| *modifier).map(marker));

    let selected: FxHashSet<_> = family.instructions.iter().map(Arc::as_ptr).collect();
    let functions = functions.into_iter().map(|whole| Arc::new(SelectedGeneric::new(whole, &selected)));
    let functions = functions.filter(|function| match &database.selection.usage {
        // A named function stays even with no instance, so that rustc's error is about the call's arguments.
        Some(usage) => select::names_generic(usage, &function.whole),
        None => !function.lists.is_empty(),
    });
    let groups = functions.into_group_map_by(|function| function.declaration()).into_values();
    context! { markers, groups => list(groups.sorted_by(|a, b| a[0].whole.name.cmp(&b[0].whole.name))) }
}

pub fn marker(modifier: &Text) -> Value {
    context! { name => modifier.to_upper_camel_case(), modifier => modifier.clone() }
}

fn immediates(instance: &Instance) -> Vec<Arc<Operand>> {
    instance.signature().immediates().cloned().collect()
}

impl SelectedGeneric {
    fn new(whole: GenericFunction, selected: &FxHashSet<*const Instruction>) -> Self {
        let kinds = whole.instances[0].arguments.iter().map(|argument| argument.kind).collect_vec();
        let name = |(index, kind): (usize, &ParameterKind)| {
            let name =
                if *kind == ParameterKind::Shape { "Mnk".into() } else { <&str>::from(kind).to_upper_camel_case() };
            let number = kinds[..=index].iter().filter(|other| *other == kind).count();
            if kinds.iter().filter(|other| *other == kind).count() > 1 { format!("{name}{number}") } else { name }
        };
        let is_selected = |instance: &&Instance| selected.contains(&Arc::as_ptr(&instance.instruction));
        let instances = whole.callable().filter(is_selected).cloned();
        let by_immediates = instances.into_group_map_by(immediates).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
        let lists = by_immediates.map(|(_, instances)| instances).collect();
        Self { parameters: kinds.iter().enumerate().map(name).collect(), lists, whole }
    }

    fn first(&self) -> &Instance {
        &self.whole.instances[0]
    }

    fn is_collective(&self) -> bool {
        self.whole.instances.iter().any(|instance| instance.signature().effects.collective().is_some())
    }

    fn typed_operands(&self) -> impl Iterator<Item = (&Arc<Operand>, Typing)> {
        self.first().operands().zip(self.whole.typings.iter().copied())
    }

    /// All that the code of its macro depends on.
    fn declaration(&self) -> impl Eq + std::hash::Hash + use<> {
        let operands = self.typed_operands().map(|(operand, typing)| {
            let fixed = (typing == Typing::Fixed).then(|| operand.ty.rust.clone());
            let length = (typing != Typing::Associated).then(|| operand.elements());
            let passing = (std::mem::discriminant(&operand.role), operand.pointer().map(|pointer| pointer.mutable));
            (operand.name.clone(), typing, fixed, length, passing)
        });
        let signature = self.first().signature();
        let lists = self.lists.iter().map(|instances| immediates(&instances[0])).collect_vec();
        let flags = [self.whole.is_safe(), self.is_collective(), self.whole.stand_ins.is_empty()];
        let result = (signature.outputs.len(), signature.effects.has(Effect::Diverges));
        (self.parameters.clone(), operands.collect_vec(), self.whole.immediates.clone(), lists, flags, result)
    }

    /// The opcode, with each type parameter in braces.
    fn opcode(&self) -> String {
        let Instance { instruction, arguments } = self.first();
        let word = |(place, word): (usize, &str)| match arguments.iter().position(|argument| argument.place == place) {
            Some(index) => format!("{{{}}}", self.parameters[index]),
            None => word.into(),
        };
        instruction.opcode.split('.').enumerate().map(word).join(".")
    }

    /// The sentences that the documentation of all instances has.
    fn doc(&self) -> String {
        let docs = self.whole.instances.iter().map(|instance| &*instance.instruction.doc).unique().collect_vec();
        let sentences = docs[0].split_inclusive(". ").map(str::trim);
        sentences.filter(|sentence| docs.iter().all(|doc| doc.contains(sentence))).join(" ")
    }

    fn operand(&self, (operand, typing): (&Arc<Operand>, Typing)) -> Value {
        let parameter = if let Typing::Parameter(index) = typing { Some(index) } else { None };
        let associated = (typing == Typing::Associated).then(|| operand.name.to_upper_camel_case());
        context! { operand => operand.to_value(), parameter, associated }
    }

    fn list(&self, instances: &[Instance]) -> Value {
        let own = immediates(&instances[0]);
        // The value to pass for an immediate that these instances lack: a scale of 1, a flag of 0.
        let lacking = |immediate: &Arc<Operand>| {
            let neutral = immediate.allowed.iter().flat_map(|allowed| allowed.values()).find(|value| *value >= 0);
            own.iter().all(|known| known.name != immediate.name).then(|| neutral.unwrap_or_default())
        };
        let row = |instance: &Instance| {
            let associated = instance.operands().zip(&self.whole.typings);
            let associated = associated.filter(|(_, typing)| **typing == Typing::Associated);
            context! {
                arguments => instance.arguments.iter().map(|argument| &argument.rust).join(" "),
                associated => list(associated.map(|(operand, _)| operand)),
                name => instance.instruction.name.clone(),
            }
        };
        let by_need = instances.iter().into_group_map_by(|instance| &instance.instruction.targets.key).into_iter();
        let needs = by_need.sorted_by(|a, b| natural_order(a.0, b.0)).map(|(key, mut instances)| {
            instances.sort_by(|a, b| natural_order(&a.instruction.name, &b.instruction.name));
            context! { key => key.clone(), instances => list(instances.into_iter().map(row)) }
        });
        context! { immediates => own.to_value(), neutral => list(self.whole.immediates.iter().map(lacking)), needs => list(needs) }
    }
}

object!(SelectedGeneric, |function| {
    "name": function.whole.name,
    "trait": function.whole.trait_name(),
    "doc": function.doc(),
    "opcode": function.opcode(),
    "signature": function.first().instruction.signature,
    "safe": function.whole.is_safe(),
    "collective": function.is_collective(),
    "parameters": list(function.parameters.iter().zip(&function.first().arguments).map(|(name, argument)| {
        context! { name, kind => <&str>::from(argument.kind) }
    })),
    "operands": list(function.typed_operands().map(|typed| function.operand(typed))),
    "immediates": function.whole.immediates,
    "lists": list(function.lists.iter().map(|instances| function.list(instances))),
    "stand_ins": list(function.whole.stand_ins.iter().map(|(name, bits)| context! { name => name.clone(), bits => bits.clone() })),
});
