//! The lines of a table that have one statement but for the types and lengths of its operands.

use std::hash::Hash;
use std::sync::Arc;

use itertools::Itertools as _;

use crate::model::{Allowed, Effect, Line, Operand, Role, Signature, Targets, Text};

pub struct OperandList<'a> {
    /// The index of its table in the family.
    pub table: usize,
    pub lines: Vec<&'a Line>,
    /// One for each way in which the operands lie in registers.
    pub signatures: Vec<&'a Arc<Signature>>,
}

/// What the lines of one list share.
fn frame(line: &Line) -> impl Eq + Hash {
    let signature = &line.signatures[0];
    let Signature { prefix, syntax, effects, outputs, .. } = &**signature;
    let operands = signature.operands().map(|operand| {
        let result_space = operand.pointer().filter(|_| outputs.contains(operand)).map(|pointer| &pointer.space.name);
        (&operand.name, role(signature, operand), &operand.allowed, result_space)
    });
    let effects = [effects.is_pure(), effects.clobbers_memory(), effects.has(Effect::Diverges)];
    (&line.head, prefix, syntax, effects, operands.collect_vec())
}

/// The letters that `templates/headers/nvptx/detail/choose.hpp.j2` explains.
fn role(signature: &Signature, operand: &Arc<Operand>) -> char {
    match (&operand.role, signature.outputs.contains(operand)) {
        (Role::Pointer(_), true) => 'p',
        (_, true) if operand.braced && operand.length == 1 => 's',
        (_, true) => 'r',
        (Role::Pointer(pointer), _) if pointer.mutable => 'm',
        (Role::Pointer(_), _) => 'a',
        (Role::Updated, _) if operand.braced && operand.length == 1 => 'w',
        (Role::Updated, _) => 'u',
        _ if operand.is_literal() => 'i',
        _ if operand.braced && operand.length == 1 => 'b',
        _ => 'v',
    }
}

/// The operands that a call passes or gets back.
pub fn run_time(signature: &Signature) -> impl Iterator<Item = &Arc<Operand>> {
    signature.operands().filter(|operand| !operand.is_literal())
}

impl<'a> OperandList<'a> {
    /// Each line comes with the index of its table.
    pub fn all(lines: &[(usize, &'a Line)]) -> Vec<Self> {
        let groups = lines.iter().enumerate().into_group_map_by(|(_, (table, line))| (*table, frame(line)));
        let list = |((table, _), lines): (_, Vec<(usize, &(usize, &'a Line))>)| {
            let lines = lines.into_iter().map(|(_, (_, line))| *line).collect_vec();
            let carriers =
                |signature: &&Arc<Signature>| run_time(signature).map(|operand| operand.carrier()).collect_vec();
            Self {
                table,
                signatures: lines.iter().flat_map(|line| &line.signatures).unique_by(carriers).collect(),
                lines,
            }
        };
        groups.into_iter().sorted_by_key(|(_, lines)| lines[0].0).map(list).collect()
    }

    /// For each operand at run time, whether it lies in registers in more than one way.
    pub fn varying(&self) -> Vec<bool> {
        let first = run_time(self.signatures[0]).map(|operand| operand.carrier()).collect_vec();
        let mut varying = vec![false; first.len()];
        for (index, operand) in self.signatures[1..].iter().flat_map(|signature| run_time(signature).enumerate()) {
            varying[index] = varying[index] || operand.carrier() != first[index];
        }
        varying
    }

    /// A letter for each operand at run time, as a capital if it is `varying`.
    pub fn roles(&self, varying: &[bool]) -> String {
        let roles = run_time(self.signatures[0]).map(|operand| role(self.signatures[0], operand)).zip(varying);
        roles.map(|(role, &varies)| if varies { role.to_ascii_uppercase() } else { role }).collect()
    }

    /// Each operand by the number of its name, with any values that it must have. Immediates come last.
    pub fn operands(&self, number: impl Fn(&str) -> usize) -> String {
        let spell = |operand: &Arc<Operand>| {
            let magnitude = 1_i128 << (operand.ty.bits.clamp(1, 63) - u32::from(operand.ty.signed));
            let values = match &operand.allowed {
                Some(Allowed::Range { min, max, step }) => format!("({min},{max},{step})"),
                Some(Allowed::List(values)) => format!("[{}]", values.iter().join(",")),
                None if operand.is_literal() && operand.ty.bits < 64 => {
                    format!("({},{},1)", if operand.ty.signed { -magnitude } else { 0 }, magnitude - 1)
                }
                None => String::new(),
            };
            format!("{}{values}", number(&operand.name))
        };
        run_time(self.signatures[0]).chain(self.signatures[0].literals()).map(spell).join(" ")
    }
}

/// What some operand lists need: a target has one of their variants only if it meets one of these.
#[derive(Default)]
pub struct Needs(Vec<Arc<Targets>>);

impl Needs {
    pub fn add(&mut self, list: &OperandList) {
        let implies = |stricter: &Targets, laxer: &Targets| {
            stricter == laxer
                || laxer.ceiling.is_none()
                    && stricter.floors.iter().all(|floor| laxer.floors.iter().any(|lower| floor.provides(lower)))
        };
        for Line { targets, .. } in &list.lines {
            if !self.0.iter().any(|known| implies(targets, known)) {
                self.0.retain(|known| !implies(known, targets));
                self.0.push(targets.clone());
            }
        }
    }

    pub fn keys(&self) -> Vec<Text> {
        self.0.iter().map(|targets| targets.key.clone()).sorted().collect()
    }
}
