//! A family's entries in groups, as the reference's Markdown and the data of its search page list them.

mod syntax;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::{Value, context};
use rustc_hash::FxHashMap;

pub use self::syntax::syntax;
use super::object::{ToValue as _, distinct, list};
use crate::model::{Builtin, CType, Choice, Family, Instruction, Operand, Signature, Status};
use crate::names;

/// The builtins that reach each instruction, by its name.
type Reaching<'a> = std::collections::HashMap<&'a str, Vec<(&'a Arc<Builtin>, &'a Choice)>>;

pub fn entries(family: &Family) -> Value {
    let works = |builtin: &&Arc<Builtin>| builtin.status == Status::Working && !builtin.choices.is_empty();
    let (working, alone): (Vec<_>, Vec<_>) = family.builtins.iter().partition(works);
    let choices =
        working.into_iter().flat_map(|builtin| builtin.choices.iter().map(move |choice| (builtin, &**choice)));
    let reaching: Reaching = choices.into_group_map_by(|(_, choice)| &*choice.instruction.name);

    let signatures = family.instructions.iter().map(|instruction| &instruction.signature);
    let signatures = signatures.unique_by(|signature| Arc::as_ptr(signature)).collect_vec();
    let operands = signatures.iter().flat_map(|signature| signature.operands());
    let results = signatures.iter().map(|signature| &signature.outputs).filter(|outputs| outputs.len() > 1);
    let fragments = family.instructions.iter().flat_map(|instruction| instruction.fragments.iter());
    let cuda = family.cuda_calls.iter().chunk_by(|call| &call.text);
    context! {
        groups => list(groups(family).map(|members| group(&members, &reaching))),
        operands => list(distinct(operands, |operand| operand.to_string())),
        results => list(distinct(results, |outputs| outputs.iter().join(", "))),
        layouts => list(distinct(fragments.map(|fragment| &fragment.layout), |layout| &layout.name)),
        builtins_alone => list(alone.iter().map(|builtin| list([builtin.to_value(), declaration(builtin).into()]))),
        cuda => list(cuda.into_iter().map(|(text, calls)| list([text.to_value(), list(calls.map(|call| &call.instruction))]))),
    }
}

/// The part of a name after its opcode, unless the table gives the whole name.
fn suffix(instruction: &Instruction) -> Option<&str> {
    names::strip_opcode(&instruction.name, &instruction.opcode).filter(|rest| rest.is_empty() || rest.starts_with('_'))
}

/// Instructions that differ only in their opcodes, descriptions, targets and the types of their operands. The order
/// follows from what the members share, so that no group moves when a member comes or goes.
fn groups(family: &Family) -> impl Iterator<Item = Vec<&Arc<Instruction>>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for instruction in &family.instructions {
        let signature = &*instruction.signature;
        let Signature { prefix, named, effects, safety, .. } = signature;
        let operands = signature.operands().map(|operand| &operand.name).collect_vec();
        let fragments = instruction.fragments.iter().map(|part| (&part.operand, &part.layout.name, part.packed));
        let key = (
            (names::mnemonic(&instruction.opcode), suffix(instruction).ok_or(&instruction.name)),
            (named, prefix, operands, signature.outputs.len(), fragments.collect_vec()),
            (effects, safety, signature.is_safe(), &instruction.no_wrapper),
        );
        groups.entry(key).or_default().push(instruction);
    }
    groups.into_values()
}

fn group(members: &[&Arc<Instruction>], reaching: &Reaching) -> Value {
    let first = members[0];
    let varies =
        first.signature.operands().enumerate().map(|(index, operand)| {
            members.iter().any(|member| member.signature.operands().nth(index) != Some(operand))
        });
    let varies = varies.collect_vec();
    let heading =
        |(operand, &varies): (&Arc<Operand>, _)| if varies { operand.name.to_string() } else { operand.to_string() };
    let headings = first.signature.operands().zip(&varies).map(heading).collect_vec();
    let (outputs, inputs) = headings.split_at(first.signature.outputs.len());

    let mut types: FxHashMap<_, Value> = FxHashMap::default();
    let mut docs: BTreeMap<_, BTreeMap<_, (Value, Vec<Value>)>> = BTreeMap::new();
    for member in members {
        let types = types.entry(Arc::as_ptr(&member.signature)).or_insert_with(|| {
            let own = member.signature.operands().zip(&varies).filter(|(_, varies)| **varies);
            own.map(|(operand, _)| operand.to_string().split_off(operand.name.len() + ": ".len())).join(", ").into()
        });
        let builtins = reaching.get(&*member.name).into_iter().flatten();
        let builtins = builtins
            .map(|(builtin, choice)| list([builtin.to_value(), declaration(builtin).into(), choice.key.to_value()]));
        let by_targets = docs.entry(&member.doc).or_default();
        let (_, rows) =
            by_targets.entry(&member.targets.key).or_insert_with(|| (member.targets.to_value(), Vec::new()));
        rows.push(list([member.to_value(), types.clone(), list(builtins)]));
    }
    let section = |(targets, rows): &(Value, Vec<Value>)| list([targets.clone(), rows.to_value()]);
    context! {
        size => members.len(),
        first => first.to_value(),
        suffix => suffix(first).to_value(),
        outputs => list(outputs),
        inputs => list(inputs),
        docs => list(docs.iter().map(|(doc, by_targets)| list([doc.to_value(), list(by_targets.values().map(section))]))),
    }
}

/// A builtin's declaration in C. Unlike in TableGen, the `*` of a pointer to a vector follows the vector's type.
fn declaration(builtin: &Builtin) -> String {
    let spelt = |ty: &CType| match ty.value {
        Some(value) if value.lanes > 1 && ty.space.is_some() => {
            let pointer = CType { name: "", sign: "", value: None, ..*ty };
            format!("{} {pointer}", CType { qualifier: "", space: None, ..*ty })
        }
        _ => ty.to_string(),
    };
    let prototype = builtin.ty();
    let parameters = prototype.parameters.iter().map(spelt).chain(prototype.variadic.then(|| "...".into())).join(", ");
    format!("{} {}({parameters})", spelt(&prototype.result), builtin.name).replace("* ", "*")
}
