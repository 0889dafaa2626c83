//! The `asm` statements of a generic call. They are those of the flat wrappers, with the opcode as their last operand.

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::{Value, context};

use crate::model::{
    Allowed, Assembly, Direction, Effect, Line, Operand, Piece, Register, Role, Signature, Slot, Targets, Text, Type,
};
use crate::render::object::{ToValue as _, list};

/// The operands that a call passes or gets back.
pub fn run_time(signature: &Signature) -> impl Iterator<Item = &Arc<Operand>> {
    signature.operands().filter(|operand| !operand.is_literal())
}

/// The numbers and the other words in the suffix of a line's names.
pub fn suffix_of(line: &Line) -> (Vec<i64>, Vec<&str>) {
    let suffix = line.positions.iter().filter(|position| position.is_suffix);
    let words = suffix.flat_map(|position| position.spellings[0].modifiers());
    words.map(|word| word.parse::<i64>().map_err(|_| word)).partition_result()
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct FrameOperand {
    name: Text,
    is_updated: bool,
    is_one_in_braces: bool,
    is_distinct: bool,
    /// The values that a result can have.
    range: Option<Allowed>,
}

/// What statements share that differ only in the registers of their operands. They stand in one C++ function.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    operands: Vec<FrameOperand>,
    /// The number of immediates that only choose the statement, and the names of those that stand in it.
    sizes: usize,
    immediates: Vec<Text>,
    text: [Text; 2],
    effects: [bool; 3],
}

impl Frame {
    pub fn new(line: &Line) -> Self {
        let signature = &line.signatures[0];
        let operand = |operand: &Arc<Operand>| FrameOperand {
            name: operand.name.clone(),
            is_updated: operand.role == Role::Updated,
            is_one_in_braces: operand.braced && operand.elements() == 1,
            is_distinct: operand.distinct,
            range: operand.allowed.clone().filter(|_| signature.outputs.contains(operand)),
        };
        let effects = signature.effects;
        Self {
            operands: run_time(signature).map(operand).collect(),
            sizes: suffix_of(line).0.len(),
            immediates: signature.literals().map(|literal| literal.name.clone()).collect(),
            text: [signature.prefix.clone(), signature.syntax.clone()],
            effects: [effects.is_pure(), effects.clobbers_memory(), effects.has(Effect::Diverges)],
        }
    }

    /// The words of its name.
    pub fn words(&self) -> Vec<&str> {
        let operands = self.operands.iter().map(|operand| &operand.name).chain(&self.immediates);
        ["asm"].into_iter().chain(operands.map(|name| &**name)).collect()
    }

    /// The function for the `lines` that have this frame.
    pub fn to_value(&self, id: &str, lines: &[&Line]) -> Value {
        let signatures = lines.iter().flat_map(|line| &line.signatures);
        let cases =
            signatures.map(|signature| (run_time(signature).map(|operand| carrier(operand)).collect_vec(), signature));
        let cases = cases.unique_by(|(carriers, _)| carriers.clone()).sorted().collect_vec();
        // The condition of a case asks only for the operands that it takes to tell the cases apart.
        let mut deciding = (0..self.operands.len()).collect_vec();
        for index in (0..self.operands.len()).rev() {
            let others = || deciding.iter().copied().filter(|&other| other != index);
            if cases.iter().map(|(carriers, _)| others().map(|other| &carriers[other]).collect_vec()).all_unique() {
                deciding = others().collect();
            }
        }
        let case = |(carriers, signature): &(Vec<(Text, usize)>, &Arc<Signature>)| {
            let when = deciding.iter().map(|&index| {
                context! { name => self.operands[index].name.clone(), carrier => carriers[index].0.clone(), length => carriers[index].1 }
            });
            context! { when => list(when), ..statement(signature) }
        };
        let operand = |FrameOperand { name, range, .. }: &FrameOperand| {
            context! { name => name.clone(), range => range.as_ref().map(|range| <[i64; 2]>::from(range.bounds()).to_vec()).to_value() }
        };
        let [pure, clobbers_memory, diverges] = self.effects;
        context! {
            id, pure, clobbers_memory, diverges,
            operands => list(self.operands.iter().map(operand)),
            sizes => self.sizes,
            immediates => self.immediates.to_value(),
            needs => list(laxest(lines.iter().map(|line| &*line.targets))),
            cases => list(cases.iter().map(case)),
        }
    }
}

/// The type that stands for all which lie in registers as this one does.
pub fn carrier_of(ty: &Type) -> Text {
    if ty.carrier() == &*ty.name { ty.name.clone() } else { <&str>::from(ty.register).into() }
}

fn carrier(operand: &Operand) -> (Text, usize) {
    match operand.pointer() {
        Some(pointer) => (if pointer.space.register == Register::B32 { "b32" } else { "b64" }.into(), 1),
        None => (carrier_of(&operand.ty), operand.length),
    }
}

/// The keys of the sets of targets that no other one includes.
fn laxest<'a>(all: impl Iterator<Item = &'a Targets>) -> Vec<Text> {
    let all = all.unique_by(|targets| &targets.key).collect_vec();
    let includes = |laxer: &Targets, stricter: &Targets| {
        laxer != stricter
            && laxer.ceiling.is_none()
            && stricter.floors.iter().all(|floor| laxer.floors.iter().any(|lower| floor.provides(lower)))
    };
    let kept = all.iter().filter(|targets| !all.iter().any(|other| includes(other, targets)));
    kept.map(|targets| targets.key.clone()).sorted().collect()
}

fn statement(signature: &Signature) -> Value {
    let assembly = Assembly::new(&with_plain_addresses(signature));
    let first = assembly.run.as_ref().map_or(0, |run| run.operand.length);
    let mut text = vec![String::new()];
    for piece in assembly.pieces() {
        let part = text.last_mut().expect("there is one to start with");
        match piece {
            Piece::Text(fixed) => *part += &fixed.replace('%', "%%"),
            Piece::Slot(number) => *part += &format!("%{}", first + number),
            Piece::Run => *part += &format!("\" NVPTX_NUMBERS_{first} \""),
            Piece::Opcode => text.push(String::new()),
        }
    }
    let slot = |slot: &Arc<Slot>| {
        let Slot { operand, direction, .. } = &**slot;
        let index = assembly.slots[..slot.number].iter().filter(|earlier| earlier.operand == *operand).count();
        let constraint = if *direction == Direction::Const { "n" } else { slot.register.constraint() };
        let run = assembly.run.as_ref().is_some_and(|run| run.operand == *operand).then_some(first);
        context! { name => operand.name.clone(), constraint => [direction.modifier(), constraint].concat(), index, run }
    };
    let all = || assembly.run.iter().chain(&assembly.slots);
    context! {
        text,
        opcode => first + assembly.slots.len(),
        written => list(all().filter(|slot| slot.direction <= Direction::InOut).map(slot)),
        read => list(all().filter(|slot| slot.direction > Direction::InOut).map(slot)),
    }
}

/// A result in a cluster's shared memory stays a 32-bit address until something needs the generic pointer.
fn with_plain_addresses(signature: &Signature) -> Signature {
    let plain = |output: &Arc<Operand>| match output.pointer().filter(|pointer| pointer.space.register == Register::B32)
    {
        Some(_) => {
            let ty =
                Type { register: Register::B32, bits: 32, fields: Vec::new(), temporary: None, ..(*output.ty).clone() };
            Arc::new(Operand { role: Role::Value, ty: Arc::new(ty), length: 1, braced: false, ..(**output).clone() })
        }
        None => output.clone(),
    };
    Signature { outputs: signature.outputs.iter().map(plain).collect(), ..signature.clone() }
}
