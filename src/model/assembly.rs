//! An instruction as inline assembly. C, Rust and LLVM number operands alike, so they share this one layout.

use std::sync::Arc;

use itertools::Itertools as _;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Operand, Register, Role, Signature, Temporary, Text};

/// A longer operand is left to a macro in the generated code, so that one wrapper serves all lengths.
const LONGEST_SPELT_OUT: usize = 8;
/// How many other slots those macros can number.
const MOST_OTHER_SLOTS: usize = 12;

/// Which way a value goes.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Direction {
    /// The instruction writes it.
    Out,
    /// The instruction reads and writes it.
    #[strum(serialize = "inout")]
    InOut,
    /// The instruction reads it.
    In,
    /// The value is a constant.
    Const,
}

impl Direction {
    /// The mark that starts its constraint in C and LLVM.
    pub(crate) fn modifier(self) -> &'static str {
        match self {
            Self::Out => "=",
            Self::InOut => "+",
            Self::In | Self::Const => "",
        }
    }
}

/// One numbered operand of an inline assembly statement.
#[derive(Debug)]
#[non_exhaustive]
pub struct Slot {
    /// Its place among the statement's slots.
    pub number: usize,
    /// The instruction's operand that it is a part of.
    pub operand: Arc<Operand>,
    /// Which element, if the operand has several.
    pub element: Option<usize>,
    /// Which field, if the type is a struct.
    pub field: Option<Text>,
    /// Which way it goes.
    pub direction: Direction,
    /// The register that carries it.
    pub register: Register,
}

/// The text and operands of the statement that wraps an instruction.
#[derive(Debug)]
#[non_exhaustive]
pub struct Assembly {
    /// The statement, with `<opcode>`, `<run>`, and `<0>`, `<1>`, … for the slots.
    pub text: Text,
    /// A long operand, whose elements come before the slots in the statement's list of operands.
    pub run: Option<Arc<Slot>>,
    /// The other operands in the order of their numbers: those that are written, then those that are only read.
    pub slots: Vec<Arc<Slot>>,
}

/// A part of [`Assembly::text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Piece<'a> {
    /// Fixed PTX.
    Text(&'a str),
    /// The instruction's opcode.
    Opcode,
    /// The elements of the long operand, with commas between them.
    Run,
    /// The slot with this number.
    Slot(usize),
}

impl Assembly {
    /// The text in its parts.
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let pieces = self.text.split(['<', '>']).enumerate().filter(|(_, piece)| !piece.is_empty());
        pieces.map(|(index, piece)| match piece {
            _ if index % 2 == 0 => Piece::Text(piece),
            "opcode" => Piece::Opcode,
            number => number.parse().map_or(Piece::Run, Piece::Slot),
        })
    }

    /// Lays out the statement for a signature.
    pub fn new(signature: &Signature) -> Self {
        let long = Self::run(signature);
        let is_block = signature.has_several_statements();
        let mut run = None;
        let mut slots = Vec::new();
        let mut spellings = Vec::new();
        let (mut before, mut after) = (String::new(), String::new());
        for (operand, direction) in in_statement_order(signature) {
            if long == Some(operand) {
                run = Some(slot(0, operand, direction, None, None));
                spellings.push((operand, "{<run>}".to_owned()));
                continue;
            }
            // The compiler may give a result the register of an input, which an early statement would overwrite.
            let is_copied = operand.distinct || is_block && direction <= Direction::InOut;
            let mut elements = Vec::new();
            for element in 0..operand.elements() {
                let element = (operand.elements() > 1).then_some(element);
                let parts = parts(slots.len(), operand, direction, element);
                let numbers: Vec<_> = parts.iter().map(|part| format!("<{}>", part.number)).collect();
                let own = operand.temporary(direction == Direction::Out).cloned();
                let temporary = own.or_else(|| is_copied.then(|| local_copy(&parts)).flatten());
                slots.extend(parts);
                let Some(temporary) = temporary else {
                    elements.push(numbers.join(", "));
                    continue;
                };
                let name =
                    format!("{}_{}", operand.name, element.map(|element| element.to_string()).unwrap_or_default());
                let fill = |statement: &str| {
                    let numbered = numbers.iter().enumerate();
                    numbered.fold(statement.replace("{t}", &name), |text, (index, number)| {
                        text.replace(&format!("{{{index}}}"), number)
                    })
                };
                before += &format!("{} ", fill(&temporary.declare));
                if direction != Direction::Out {
                    before += &format!("{} ", fill(&temporary.load));
                }
                if direction <= Direction::InOut {
                    after += &format!(" {}", fill(&temporary.store));
                }
                elements.push(name);
            }
            let list = elements.join(", ");
            let braced = operand.braced && operand.pointer().is_none();
            spellings.push((operand, if braced { format!("{{{list}}}") } else { list }));
        }
        let spelling = |operand: &Arc<Operand>| spellings.iter().find(|(spelt, _)| spelt.name == operand.name);
        let text =
            signature.fill("<opcode>", |operand| spelling(operand).map(|(_, text)| text.clone()).unwrap_or_default());
        // The braces keep the declarations and labels of two calls apart.
        let text = if is_block || !before.is_empty() { format!("{{ {before}{text}{after} }}") } else { text };
        Self { text: text.into(), run, slots }
    }

    /// The operand that is left to a macro: a long one of whole registers, which can come first in the statement.
    pub fn run(signature: &Signature) -> Option<&Arc<Operand>> {
        let long = signature.operands().find(|operand| operand.elements() > LONGEST_SPELT_OUT)?;
        let can_come_first = signature.results().contains(long) || signature.results().next().is_none();
        let is_plain = long.ty.fields.is_empty() && long.ty.temporary.is_none() && long.ty.bits >= 16 && !long.distinct;
        let slots: usize =
            signature.operands().map(|operand| operand.elements() * operand.ty.fields.len().max(1)).sum();
        (can_come_first && is_plain && !signature.has_several_statements() && slots - long.length <= MOST_OTHER_SLOTS)
            .then_some(long)
    }

    /// The length of the [long operand](Self::run), or 0 without one.
    pub(crate) fn run_length(signature: &Signature) -> usize {
        Self::run(signature).map_or(0, |long| long.length)
    }
}

/// A temporary that gives an element a register of its own.
fn local_copy(parts: &[Arc<Slot>]) -> Option<Temporary> {
    let [slot] = parts else { return None };
    let register = slot.register.in_ptx();
    Some(Temporary {
        declare: format!(".reg .{register} {{t}};").into(),
        load: format!("mov.{register} {{t}}, {{0}};").into(),
        store: format!("mov.{register} {{0}}, {{t}};").into(),
    })
}

fn in_statement_order(signature: &Signature) -> Vec<(&Arc<Operand>, Direction)> {
    let direction = |input: &Operand| match input.role {
        Role::Updated => Direction::InOut,
        _ if input.is_literal() => Direction::Const,
        _ => Direction::In,
    };
    let outputs = signature.outputs.iter().map(|output| (output, Direction::Out));
    let mut operands: Vec<_> = outputs.chain(signature.inputs.iter().map(|input| (input, direction(input)))).collect();
    operands.sort_by_key(|(_, direction)| *direction > Direction::InOut);
    operands
}

/// The slots of one element: one for each field of its type.
fn parts(first: usize, operand: &Arc<Operand>, direction: Direction, element: Option<usize>) -> Vec<Arc<Slot>> {
    match &operand.ty.fields[..] {
        fields @ [_, ..] if operand.pointer().is_none() => (first..)
            .zip(fields)
            .map(|(number, field)| slot(number, operand, direction, element, Some(field.clone())))
            .collect(),
        _ => vec![slot(first, operand, direction, element, None)],
    }
}

fn slot(
    number: usize,
    operand: &Arc<Operand>,
    direction: Direction,
    element: Option<usize>,
    field: Option<Text>,
) -> Arc<Slot> {
    let register = match operand.pointer() {
        Some(_) if direction == Direction::Out => Register::Address,
        Some(pointer) => pointer.space.register,
        None => operand.ty.register,
    };
    Arc::new(Slot { number, operand: operand.clone(), element, field, direction, register })
}
