//! Which changes break code that used an entry rightly.

use std::sync::Arc;

use itertools::Itertools as _;

use crate::model::{Allowed, Effect, Effects, Instruction, Level, Operand, Role, Signature, Targets};
use crate::names;

/// Whether every call that was right still is.
pub fn takes_old_calls(old: &Signature, new: &Signature) -> bool {
    // C's struct for a vector is named after the PTX type, so `b32` and `u32` differ there.
    let has_same_type = |old: &Operand, new: &Operand| {
        (&old.ty.c, &old.ty.rust, old.length) == (&new.ty.c, &new.ty.rust, new.length)
            && (old.elements() == 1 || old.ty.name == new.ty.name)
    };
    let takes = |(old, new): (&Arc<Operand>, &Arc<Operand>)| {
        let takes_role = match (&old.role, &new.role) {
            (Role::Pointer(old), Role::Pointer(new)) => {
                [old.space.number, 0].contains(&new.space.number)
                    && old.mutable >= new.mutable
                    && old.alignment >= new.alignment
            }
            (old, new) => old == new,
        };
        has_same_type(old, new) && takes_role && includes(new.allowed.as_ref(), old.allowed.as_ref())
    };
    // Two parameters of one type that trade places compile, and go wrong.
    let is_moved = |(index, input): (usize, &Arc<Operand>)| {
        new.inputs.iter().position(|other| other.name == input.name).is_some_and(|now| now != index)
    };
    // Several results are the fields of a C struct, which is named after their names and types.
    let gives = |(before, now): (&Arc<Operand>, &Arc<Operand>)| {
        let has_same_names = (&before.name, &before.ty.name) == (&now.name, &now.ty.name);
        has_same_type(before, now) && before.role == now.role && (old.outputs.len() == 1 || has_same_names)
    };
    (old.inputs.len(), old.outputs.len()) == (new.inputs.len(), new.outputs.len())
        && old.inputs.iter().zip(&new.inputs).all(takes)
        && !old.inputs.iter().enumerate().any(is_moved)
        && old.outputs.iter().zip(&new.outputs).all(gives)
}

/// `None` stands for every value of the type.
fn includes(outer: Option<&Allowed>, inner: Option<&Allowed>) -> bool {
    match (outer, inner) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(Allowed::List(values)), Some(inner)) => inner.values().all(|value| values.binary_search(&value).is_ok()),
        (Some(&Allowed::Range { min, max, step }), Some(inner)) => {
            let has = |value: i64| (min..=max).contains(&value) && (value - min) % step == 0;
            // Of a range, the first two values and the last settle it.
            let telling = if let Allowed::List(values) = inner { values.len() } else { 2 };
            inner.values().take(telling).all(has) && has(inner.bounds().1)
        }
    }
}

/// Whether an operand that had a layout now has another or none, so that callers fill it with the wrong elements.
pub fn moves_a_fragment(old: &Instruction, new: &Instruction) -> bool {
    let [old, new] = [old, new].map(|side| {
        let position = |name| side.signature.operands().position(|operand| operand.name == name);
        let fragments = side.fragments.iter();
        fragments.map(|part| (position(part.operand.clone()), &part.layout.name, part.packed)).collect_vec()
    });
    old.iter().any(|fragment| !new.contains(fragment))
}

/// Whether some target had the entry and has it no more.
pub fn narrows(old: &Targets, new: &Targets) -> bool {
    if (&old.floors, &old.ceiling) == (&new.floors, &new.ceiling) {
        return false;
    }
    // On one architecture a set has a range of versions, so the first and the last settle it.
    old.first_on_each(|_| true).any(|first| {
        let mut levels = old.catalog.versions.iter().rev().map(|&ptx| Level::new(&first.architecture, ptx));
        !new.contains(&first) || levels.find(|level| old.contains(level)).is_some_and(|last| !new.contains(&last))
    })
}

/// Whether callers must now ensure more, or can rely on less.
pub fn effects_break(old: Effects, new: Effects) -> bool {
    let gains = |effect| new.has(effect) && !old.has(effect);
    let asks_more = new.collective().is_some_and(gains) || gains(Effect::Invariant) || gains(Effect::Diverges);
    let promises_less = old.iter().any(|effect| effect != Effect::Invariant && !new.has(effect));
    asks_more || promises_less
}

/// Whether the operands that two texts both have, as `#0`, `#1` and so on, first appear in another order.
pub fn exchanges_operands(texts: &[String; 2]) -> bool {
    let [old, new] = texts
        .each_ref()
        .map(|text| text.split('#').skip(1).filter_map(|rest| names::words(rest).next()).unique().collect_vec());
    !old.iter().filter(|operand| new.contains(operand)).eq(new.iter().filter(|operand| old.contains(operand)))
}
