//! An instruction as inline assembly in LLVM IR.

use std::sync::Arc;

use itertools::Itertools as _;

use super::{Assembly, Direction, Instruction, Piece, Slot, Text};

/// The text and the constraints of a call of inline assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InlineAssembly {
    /// The statement.
    pub text: Text,
    /// Its registers and clobbers.
    pub constraints: Text,
}

impl InlineAssembly {
    /// Numbers the operands as LLVM does: those that are written, those that are read, and again those that are both.
    /// `letter` gives the constraint for a slot's register.
    ///
    /// Holes are left so that instructions can share it: `<opcode>`; `<run $#>`, which stands for `$0,$1,…` with an
    /// entry for each register of the [long operand](Assembly::run); and `<2>`, the number 2 plus that operand's length.
    pub(super) fn new(assembly: &Assembly, clobbers_memory: bool, letter: impl Fn(&Slot) -> &'static str) -> Self {
        let number = |slot: usize| if assembly.run.is_some() { format!("<{slot}>") } else { slot.to_string() };
        let text = assembly.pieces().map(|piece| match piece {
            Piece::Text(text) => text.replace('$', "$$"),
            Piece::Opcode => "<opcode>".into(),
            Piece::Run => "<run $#>".into(),
            Piece::Slot(slot) => format!("${}", number(slot)),
        });
        let constraint = |slot: &Slot| match slot.direction {
            Direction::Out | Direction::InOut => format!("={}", letter(slot)),
            Direction::In => letter(slot).into(),
            Direction::Const => "n".into(),
        };
        let is_tied = |slot: &&Arc<Slot>| slot.direction == Direction::InOut;
        let mut constraints = (assembly.run.iter().map(|run| format!("<run {}>", constraint(run))))
            .chain(assembly.slots.iter().map(|slot| constraint(slot)))
            .chain(assembly.run.iter().filter(is_tied).map(|_| "<run #>".into()))
            .chain(assembly.slots.iter().filter(is_tied).map(|slot| number(slot.number)))
            .chain(clobbers_memory.then(|| "~{memory}".into()));
        Self { text: text.collect::<String>().into(), constraints: constraints.join(",").into() }
    }

    /// The statement for one instruction, with its holes filled.
    pub fn filled(&self, instruction: &Instruction) -> Self {
        let run = Assembly::run_length(&instruction.signature);
        let fill = |hole: &str| match (hole.strip_prefix("run "), hole.parse::<usize>()) {
            (Some(entry), _) => match entry.strip_suffix('#') {
                Some(start) => (0..run).format_with(",", |index, add| add(&format_args!("{start}{index}"))).to_string(),
                None => vec![entry; run].join(","),
            },
            (None, Ok(number)) => (number + run).to_string(),
            (None, Err(_)) => instruction.opcode.to_string(),
        };
        Self { text: fill_holes(&self.text, fill).into(), constraints: fill_holes(&self.constraints, fill).into() }
    }
}

fn fill_holes(text: &str, fill: impl Fn(&str) -> String) -> String {
    let mut parts = text.split(['<', '>']);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.tuples().fold(start, |filled, (hole, after)| filled + &fill(hole) + after)
}
