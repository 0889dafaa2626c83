//! An instruction as inline assembly. C, Rust and LLVM number operands alike, so they share this one layout.

use std::sync::Arc;

use super::{Operand, Register, Role, Signature, Text, keywords};

const LONGEST_SPELT_OUT: usize = 8;

keywords! {
    /// Which way a value goes.
    Direction, "direction" {
        /// The instruction writes it.
        Out = "out",
        /// The instruction reads and writes it.
        InOut = "inout",
        /// The instruction reads it.
        In = "in",
        /// It is a constant.
        Const = "const",
    }
}

/// One numbered operand of an inline assembly statement.
#[derive(Debug)]
pub struct Slot {
    /// What it is a part of.
    pub operand: Arc<Operand>,
    /// Which element, if the operand has several.
    pub element: Option<usize>,
    /// Which field, if the type is a struct.
    pub field: Option<Text>,
    /// Which way it goes.
    pub direction: Direction,
    /// What carries it.
    pub register: Register,
}

/// The text and operands of the statement that wraps an instruction.
#[derive(Debug)]
pub struct Assembly {
    /// The statement, with `<opcode>`, `<run>`, and `<0>`, `<1>`, … for the slots.
    pub text: Text,
    /// A long operand that takes the first numbers, one an element. It is not among the slots.
    pub run: Option<Arc<Slot>>,
    /// The other operands in the order of their numbers: those that are written, then those that are only read.
    pub slots: Vec<Arc<Slot>>,
}

impl Assembly {
    /// Lays out the statement for a signature.
    pub fn new(signature: &Signature) -> Self {
        let operands = in_statement_order(signature);
        let has_run = operands.first().is_some_and(|(operand, _)| Self::is_long(operand));
        let mut run = None;
        let mut slots = Vec::new();
        let mut spellings = Vec::new();
        let (mut before, mut after) = (String::new(), String::new());
        let mut next_number = 0;
        for (index, &(operand, direction)) in operands.iter().enumerate() {
            if index == 0 && has_run {
                run = Some(slot(operand, direction, None, None));
                next_number = operand.length;
                spellings.push((operand, "{<run>}".to_owned()));
                continue;
            }
            let mut elements = Vec::new();
            for element in 0..operand.elements() {
                let element = (operand.elements() > 1).then_some(element);
                let parts = parts(operand, direction, element);
                let numbers: Vec<_> = (next_number..).zip(&parts).map(|(number, _)| format!("<{number}>")).collect();
                next_number += parts.len();
                slots.extend(parts);
                let Some(temporary) = operand.temporary(direction == Direction::Out) else {
                    elements.push(numbers.join(", "));
                    continue;
                };
                let name = format!("{}_{}", operand.name, element.map(|it| it.to_string()).unwrap_or_default());
                let fill = |statement: &str| {
                    let numbered = numbers.iter().enumerate();
                    numbered
                        .fold(statement.replace("{t}", &name), |text, (i, it)| text.replace(&format!("{{{i}}}"), it))
                };
                before += &format!("{} ", fill(&temporary.declare));
                if direction != Direction::Out {
                    before += &format!("{} ", fill(&temporary.load));
                }
                if direction != Direction::In {
                    after += &format!(" {}", fill(&temporary.store));
                }
                elements.push(name);
            }
            let list = elements.join(", ");
            let braced = operand.braced && operand.pointer().is_none();
            spellings.push((operand, if braced { format!("{{{list}}}") } else { list }));
        }
        let spelling = |operand: &Arc<Operand>| spellings.iter().find(|(it, _)| it.name == operand.name);
        let syntax = signature.fill(|operand| spelling(operand).map(|(_, text)| text.clone()).unwrap_or_default());
        let text = match before.is_empty() {
            true => format!("<opcode>{syntax}"),
            false => format!("{{ {before}<opcode>{syntax}{after} }}"),
        };
        Self { text: text.into(), run, slots }
    }

    /// Whether an operand is left to a macro in the generated code, if it can come first.
    pub fn is_long(operand: &Operand) -> bool {
        let ty = &operand.ty;
        operand.elements() > LONGEST_SPELT_OUT && ty.fields.is_empty() && ty.temporary.is_none() && ty.bits >= 16
    }
}

fn in_statement_order(signature: &Signature) -> Vec<(&Arc<Operand>, Direction)> {
    let direction = |input: &Operand| match input.role {
        Role::Updated => Direction::InOut,
        Role::Immediate => Direction::Const,
        Role::Value | Role::Pointer(_) => Direction::In,
    };
    let outputs = signature.outputs.iter().map(|output| (output, Direction::Out));
    let mut operands: Vec<_> = outputs.chain(signature.inputs.iter().map(|input| (input, direction(input)))).collect();
    operands.sort_by_key(|(operand, direction)| (*direction > Direction::InOut, !Assembly::is_long(operand)));
    operands
}

/// The slots of one element: one for each field of its type.
fn parts(operand: &Arc<Operand>, direction: Direction, element: Option<usize>) -> Vec<Arc<Slot>> {
    match &operand.ty.fields[..] {
        fields @ [_, ..] if operand.pointer().is_none() => {
            fields.iter().map(|field| slot(operand, direction, element, Some(field.clone()))).collect()
        }
        _ => vec![slot(operand, direction, element, None)],
    }
}

fn slot(operand: &Arc<Operand>, direction: Direction, element: Option<usize>, field: Option<Text>) -> Arc<Slot> {
    let register = match operand.pointer() {
        Some(_) if direction == Direction::Out => Register::Address,
        Some(pointer) => pointer.space.register,
        None => operand.ty.register,
    };
    Arc::new(Slot { operand: operand.clone(), element, field, direction, register })
}
