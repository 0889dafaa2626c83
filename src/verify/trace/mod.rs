//! Finds an instruction in a compiler's PTX, and tells where its operands come from and where its results go.
//!
//! It follows single bytes through straight-line code, so packing, unpacking and conversions of width do not hide them.

mod opcode;
mod ptx;

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::opcode::normal_form;
use self::opcode::{bits, mnemonic};
use self::ptx::Atom;
pub use self::ptx::{Function, Statement, functions};
use crate::model::{Operand, Signature};

/// Where a value lies, by its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the parameter with this index, at this offset.
    Parameter(usize, i64),
    /// In the memory that the parameter with this index points to, at this offset.
    Memory(usize, i64),
    /// In the return value, at this offset.
    Returned(i64),
}

impl Place {
    fn plus(self, bytes: i64) -> Self {
        match self {
            Self::Parameter(index, offset) => Self::Parameter(index, offset + bytes),
            Self::Memory(index, offset) => Self::Memory(index, offset + bytes),
            Self::Returned(offset) => Self::Returned(offset + bytes),
        }
    }
}

/// What an operand holds when the instruction starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// What was read from a place.
    Read(Place),
    /// A constant.
    Constant(i64),
    /// Nothing yet, or something computed.
    Unknown,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(Place::Parameter(index, offset)) => write!(f, "byte {offset} of parameter {index}"),
            Self::Read(Place::Memory(index, offset)) => write!(f, "byte {offset} behind parameter {index}"),
            Self::Constant(value) => write!(f, "the constant {value}"),
            Self::Read(Place::Returned(_)) | Self::Unknown => f.write_str("an unknown value"),
        }
    }
}

/// One element of one of a signature's operands, as a compiler used it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The operand.
    pub operand: Arc<Operand>,
    /// Which of its elements.
    pub element: usize,
    /// What it holds before the instruction. Only an input's says anything.
    pub from: Origin,
    /// Where it is first stored after the instruction.
    pub to: Option<Place>,
}

impl Function {
    /// The positions of the statements with this opcode, in any spelling.
    pub fn find(&self, opcode: &str) -> impl Iterator<Item = usize> {
        let (name, wanted) = (mnemonic(opcode), normal_form(opcode));
        let is_wanted = move |found: &str| mnemonic(found) == name && normal_form(found) == wanted;
        self.statements
            .iter()
            .enumerate()
            .filter(move |(_, statement)| is_wanted(&statement.opcode))
            .map(|(position, _)| position)
    }

    /// Says what the function has in place of `opcode`.
    pub fn lacks(&self, opcode: &str) -> String {
        let is_plumbing = |found: &str| found.contains(".param") || found == "ret";
        let mut found: Vec<_> =
            self.statements.iter().map(|statement| &*statement.opcode).filter(|opcode| !is_plumbing(opcode)).collect();
        found.dedup();
        format!("it gives `{}`, not `{opcode}`", found.join("; "))
    }

    /// Matches the statement at `position` with `syntax`, which is written as [`Signature::syntax`] is. The bindings
    /// are in the order of the text. Fails if the number of operands, a bracket or a fixed operand differs.
    pub fn bind(&self, position: usize, signature: &Signature, syntax: &str) -> Result<Vec<Binding>, String> {
        let statement = &self.statements[position];
        let differs = || format!("its operands are `{}`", statement.text);
        let mut found = statement.atoms.iter().zip(self.flows(position));
        let mut bindings = Vec::new();
        for wanted in ptx::atoms(syntax) {
            let name = wanted.text.strip_prefix('<').and_then(|name| name.strip_suffix('>'));
            let operand = signature.operands().find(|operand| Some(&*operand.name) == name);
            for element in 0..operand.map_or(1, |operand| operand.elements()) {
                let next = found.next().filter(|(atom, _)| atom.is_address == wanted.is_address);
                let (atom, (from, to)) = next.ok_or_else(differs)?;
                let is_constant = ptx::number(&wanted.text).is_some_and(|value| from == Origin::Constant(value));
                match operand {
                    Some(operand) => bindings.push(Binding { operand: operand.clone(), element, from, to }),
                    None if is_constant || atom.text == wanted.text || wanted.text == "_" => {}
                    None => return Err(differs()),
                }
            }
        }
        if found.next().is_some() { Err(differs()) } else { Ok(bindings) }
    }

    /// For each atom of the statement at `position`, where it comes from and where it goes.
    fn flows(&self, position: usize) -> Vec<(Origin, Option<Place>)> {
        let mut machine = Machine { function: self, registers: FxHashMap::default(), stored: FxHashMap::default() };
        self.statements[..position].iter().for_each(|statement| machine.step(statement));
        let atoms = &self.statements[position].atoms;
        let origins: Vec<_> = atoms.iter().map(|atom| machine.read(atom).origin()).collect();
        for (index, atom) in atoms.iter().enumerate().filter(|(_, atom)| !atom.is_address) {
            machine.registers.insert(&atom.text, Value::of(|byte| Byte::Result(index, byte)));
        }
        self.statements[position + 1..].iter().for_each(|statement| machine.step(statement));
        origins.into_iter().enumerate().map(|(index, from)| (from, machine.stored.get(&index).copied())).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Read(Place),
    Constant(u8),
    /// Of the traced statement: which atom, and which byte of it.
    Result(usize, usize),
    Unknown,
}

const ZERO: Byte = Byte::Constant(0);

/// The contents of a register.
#[derive(Clone, Copy)]
struct Value {
    bytes: [Byte; 16],
    /// What has been added to them.
    offset: i64,
}

impl Value {
    const UNKNOWN: Self = Self { bytes: [Byte::Unknown; 16], offset: 0 };

    fn of(byte: impl FnMut(usize) -> Byte) -> Self {
        Self { bytes: std::array::from_fn(byte), offset: 0 }
    }

    fn byte(&self, index: usize) -> Byte {
        self.bytes.get(index).copied().filter(|_| self.offset == 0).unwrap_or(Byte::Unknown)
    }

    fn constant(&self) -> Option<i64> {
        (0..8).rev().try_fold(0, |value, index| match self.byte(index) {
            Byte::Constant(byte) => Some(value << 8 | i64::from(byte)),
            _ => None,
        })
    }

    fn origin(&self) -> Origin {
        match self.byte(0) {
            Byte::Read(place) => Origin::Read(place),
            _ => self.constant().map_or(Origin::Unknown, Origin::Constant),
        }
    }
}

struct Machine<'a> {
    function: &'a Function,
    registers: FxHashMap<&'a str, Value>,
    /// Where the first byte of each atom of the traced statement went.
    stored: FxHashMap<usize, Place>,
}

impl<'a> Machine<'a> {
    fn read(&self, atom: &Atom) -> Value {
        let constant = |value: i64| Value::of(|index| Byte::Constant(i128::from(value).to_le_bytes()[index]));
        let value = self.registers.get(&*atom.text).copied().or_else(|| ptx::number(&atom.text).map(constant));
        let value = value.unwrap_or(Value::UNKNOWN);
        Value { offset: value.offset + atom.offset, ..value }
    }

    fn place(&self, address: &Atom) -> Option<Place> {
        let Value { bytes, offset } = self.read(address);
        match (self.function.parameters.iter().position(|name| *name == address.text), bytes[0]) {
            (Some(index), _) => Some(Place::Parameter(index, offset)),
            (None, Byte::Read(Place::Parameter(index, 0))) => Some(Place::Memory(index, offset)),
            _ => address.text.starts_with("func_retval").then_some(Place::Returned(offset)),
        }
    }

    fn step(&mut self, statement: &'a Statement) {
        let name = mnemonic(&statement.opcode);
        let width = statement.opcode.rsplit('.').find_map(bits).unwrap_or(8) / 8;
        let place = statement.atoms.iter().find(|atom| atom.is_address).and_then(|address| self.place(address));
        if let ("st", Some(place)) = (name, place) {
            let values: Vec<_> = statement.operand(1).map(|atom| self.read(atom)).collect();
            for (offset, byte) in (0..).zip(values.iter().flat_map(|value| (0..width).map(|index| value.byte(index)))) {
                if let Byte::Result(atom, 0) = byte {
                    self.stored.entry(atom).or_insert(place.plus(offset));
                }
            }
        }
        let targets: Vec<_> = statement.operand(0).filter(|atom| !atom.is_address).collect();
        let sources: Vec<_> =
            statement.atoms.iter().filter(|atom| atom.operand > 0).map(|atom| self.read(atom)).collect();
        for (index, target) in targets.iter().enumerate() {
            let value = match (name, place, &sources[..]) {
                ("ld", Some(place), _) => Value::of(|byte| match byte < width {
                    true => Byte::Read(place.plus((index * width + byte) as i64)),
                    false => ZERO,
                }),
                ("mov", _, [whole]) if targets.len() > 1 => {
                    Value::of(|byte| whole.byte(index * width / targets.len() + byte))
                }
                // Such a statement may only read its first operand.
                (_, _, []) => continue,
                _ => compute(name, width, &sources).unwrap_or(Value::UNKNOWN),
            };
            self.registers.insert(&target.text, value);
        }
    }
}

/// The result of an instruction that only moves bytes about, or turns a flag into a predicate and back.
fn compute(name: &str, width: usize, sources: &[Value]) -> Option<Value> {
    let whole_bytes =
        |bits: &Value| usize::try_from(bits.constant()?).ok().filter(|bits| bits % 8 == 0).map(|bits| bits / 8);
    let window = |value: &Value, start: usize, length: usize| {
        Value::of(|byte| if byte < length { value.byte(start + byte) } else { ZERO })
    };
    let shifted =
        |value: &Value, bytes: usize| Value::of(|byte| byte.checked_sub(bytes).map_or(ZERO, |byte| value.byte(byte)));
    Some(match (name, sources) {
        ("mov" | "cvta", [value]) => *value,
        ("cvt", [value]) if value.constant().is_some() => *value,
        ("cvt", [value]) => window(value, 0, width),
        ("mov", parts) => {
            let each = (width / parts.len()).max(1);
            Value::of(|byte| parts.get(byte / each).map_or(ZERO, |part| part.byte(byte % each)))
        }
        ("add", [value, step]) => Value { offset: value.offset + step.constant()?, ..*value },
        ("sub", [value, step]) => Value { offset: value.offset - step.constant()?, ..*value },
        ("setp", [value, other]) if other.constant().is_some() => *value,
        ("selp", [yes, no, flag]) if yes.constant()? != 0 && no.constant()? == 0 => window(flag, 0, 1),
        ("and", [value, mask]) if mask.constant().is_some() => {
            Value::of(|byte| if mask.byte(byte) == ZERO { ZERO } else { value.byte(byte) })
        }
        ("or", [a, b]) => Value::of(|byte| match (a.byte(byte), b.byte(byte)) {
            (ZERO, only) | (only, ZERO) => only,
            _ => Byte::Unknown,
        }),
        ("shl", [value, bits]) => shifted(value, whole_bytes(bits)?),
        ("mul", [value, factor]) if factor.constant() == Some(1 << 16) => shifted(value, 2),
        ("shr", [value, bits]) => window(value, whole_bytes(bits)?, width.saturating_sub(whole_bytes(bits)?)),
        ("bfe", [value, start, length]) => window(value, whole_bytes(start)?, whole_bytes(length)?),
        ("prmt", [low, high, selector]) => {
            let selector = selector.constant()?;
            Value::of(|byte| match (selector >> (4 * byte) & 15) as usize {
                _ if byte >= 4 => ZERO,
                index @ 0..4 => low.byte(index),
                index @ 4..8 => high.byte(index - 4),
                _ => Byte::Unknown,
            })
        }
        _ => return None,
    })
}
