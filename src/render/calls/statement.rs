//! The `asm` statements of a generic call. Operand lists that lie in the same registers share one, and each fills the
//! gaps of its text.

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::context;
use rustc_hash::FxHashMap;

use super::operand_list::{Needs, OperandList, run_time};
use crate::model::{Assembly, Direction, Effect, Operand, Piece, Register, Role, Signature, Slot, Type};
use crate::render::object::{list, object};

/// A register, by its place among a call's registers of that kind. A run's come first.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Binding {
    direction: Direction,
    constraint: &'static str,
    index: usize,
}

/// All of a statement but the text between its operands.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Skeleton {
    /// Its `index` is the length.
    run: Option<Binding>,
    bindings: Vec<Binding>,
    /// The index of each binding in the order of the text, or `None` for the run.
    mentions: Vec<Option<usize>>,
    is_pure: bool,
    clobbers_memory: bool,
    diverges: bool,
}

/// One signature's use of a statement.
pub struct Filling {
    pub skeleton: Skeleton,
    /// The text around the mentions, with `<` for the opcode, and `>0` for the first immediate.
    pub gaps: Vec<String>,
    /// Which of the operands at run time is the run.
    pub run: Option<usize>,
}

impl Filling {
    pub fn new(signature: &Signature) -> Self {
        let signature = &with_plain_addresses(signature);
        let assembly = Assembly::new(signature);
        let run = assembly
            .run
            .as_ref()
            .and_then(|run| run_time(signature).position(|operand| operand.name == run.operand.name));
        let in_registers = assembly.slots.iter().filter(|slot| slot.direction != Direction::Const).collect_vec();
        // A call fills its registers operand by operand, while the statement lists those that it writes first.
        let place =
            |slot: &Slot| (run_time(signature).position(|operand| operand.name == slot.operand.name), slot.number);
        let places = in_registers.iter().map(|slot| (slot.register.constraint(), place(slot))).collect_vec();
        let binding = |(slot, &(constraint, place)): (&&Arc<Slot>, _)| {
            let in_run =
                assembly.run.iter().filter(|run| run.register.constraint() == constraint).map(|run| run.operand.length);
            let index =
                in_run.sum::<usize>() + places.iter().filter(|other| other.0 == constraint && other.1 < place).count();
            Binding { direction: slot.direction, constraint, index }
        };

        let (mut mentions, mut gaps) = (Vec::new(), vec![String::new()]);
        for piece in assembly.pieces() {
            let gap = gaps.last_mut().expect("there is one to start with");
            match piece {
                Piece::Text(text) => *gap += text,
                Piece::Opcode => gap.push('<'),
                Piece::Slot(number)
                    if let Some(index) =
                        signature.literals().position(|literal| *literal == assembly.slots[number].operand) =>
                {
                    *gap += &format!(">{index}");
                }
                Piece::Slot(_) | Piece::Run => {
                    mentions.push(in_registers.iter().position(|slot| piece == Piece::Slot(slot.number)));
                    gaps.push(String::new());
                }
            }
        }
        let effects = signature.effects;
        let skeleton = Skeleton {
            run: assembly.run.as_ref().map(|run| Binding {
                direction: run.direction,
                constraint: run.register.constraint(),
                index: run.operand.length,
            }),
            bindings: in_registers.iter().zip(&places).map(binding).collect(),
            mentions,
            is_pure: effects.is_pure(),
            clobbers_memory: effects.clobbers_memory(),
            diverges: effects.has(Effect::Diverges),
        };
        Self { skeleton, gaps, run }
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

pub struct Statement {
    skeleton: Skeleton,
    /// `None` for a hole: a gap that its users fill differently, or with an opcode or an immediate.
    gaps: Vec<Option<String>>,
    needs: Needs,
}

#[derive(Default)]
pub struct Statements {
    pub all: Vec<Statement>,
    numbers: FxHashMap<Skeleton, usize>,
}

impl Statements {
    /// The number of the statement that `filling` uses.
    pub fn add(&mut self, Filling { skeleton, gaps, .. }: &Filling, list: &OperandList) -> usize {
        let number = *self.numbers.entry(skeleton.clone()).or_insert(self.all.len());
        if number == self.all.len() {
            let gaps = gaps.iter().map(|gap| Some(gap.clone()).filter(|gap| !gap.contains(['<', '>']))).collect();
            self.all.push(Statement { skeleton: skeleton.clone(), gaps, needs: Needs::default() });
        }
        self.all[number].gaps.iter_mut().zip(gaps).for_each(|(known, gap)| _ = known.take_if(|known| known != gap));
        self.all[number].needs.add(list);
        number
    }
}

impl Statement {
    /// What a user puts into the holes, each after a `$`.
    pub fn holes(&self, filling: &Filling) -> String {
        self.gaps
            .iter()
            .zip(&filling.gaps)
            .filter(|(fixed, _)| fixed.is_none())
            .flat_map(|(_, gap)| ["$", gap])
            .collect()
    }

    pub fn run(&self) -> Option<(Direction, &'static str, usize)> {
        self.skeleton.run.as_ref().map(|run| (run.direction, run.constraint, run.index))
    }

    /// How many registers of a kind it has.
    pub fn registers(&self, constraint: &str) -> usize {
        let ends = self.skeleton.bindings.iter().map(|binding| (binding.constraint, binding.index + 1));
        let ends = ends.chain(self.run().map(|(_, constraint, length)| (constraint, length)));
        ends.filter(|(kind, _)| *kind == constraint).map(|(_, end)| end).max().unwrap_or_default()
    }

    pub fn hole_count(&self) -> usize {
        self.gaps.iter().filter(|gap| gap.is_none()).count()
    }

    /// The text before and after the run's list, or all of it. The holes are the operands after the registers.
    fn text(&self) -> Vec<String> {
        let first = self.skeleton.run.as_ref().map_or(0, |run| run.index);
        let (mut parts, mut holes) = (vec![String::new()], first + self.skeleton.bindings.len()..);
        for (index, gap) in self.gaps.iter().enumerate() {
            let part = parts.last_mut().expect("there is one to start with");
            *part += &gap
                .as_ref()
                .map_or_else(|| format!("%{}", holes.next().unwrap_or_default()), |gap| gap.replace('%', "%%"));
            match self.skeleton.mentions.get(index) {
                Some(Some(binding)) => *part += &format!("%{}", first + binding),
                Some(None) => parts.push(String::new()),
                None => {}
            }
        }
        parts
    }

    /// As inline assembly lists them: `"=r"(r0_), "+f"(f2_)`.
    fn operands(&self, is_written: bool) -> String {
        let own = self.skeleton.bindings.iter().filter(|binding| (binding.direction != Direction::In) == is_written);
        own.map(|Binding { direction, constraint, index }| {
            format!("\"{}{constraint}\"({constraint}{index}_)", direction.modifier())
        })
        .join(", ")
    }
}

pub fn run_value((direction, constraint, length): (Direction, &'static str, usize)) -> minijinja::Value {
    context! { direction => <&str>::from(direction), modifier => direction.modifier(), constraint, length }
}

object!(Statement, |statement| {
    "text": list(statement.text()),
    "run": statement.run().map(run_value),
    "written": statement.operands(true),
    "read": statement.operands(false),
    "needs": statement.needs.keys(),
    "holes": statement.hole_count(),
    "pure": statement.skeleton.is_pure,
    "clobbers_memory": statement.skeleton.clobbers_memory,
    "diverges": statement.skeleton.diverges,
});
