//! Follows single bytes through straight-line code, so that packing and conversions of width do not hide them.

use std::fmt;

use itertools::Itertools as _;
use rustc_hash::FxHashMap;

use super::leaf::Leaf;
use crate::ptx::Statement;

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
pub enum Content {
    /// The value that was read from a place.
    Read(Place),
    /// A constant.
    Constant(i64),
    /// Nothing yet, or something computed.
    Unknown,
}

impl fmt::Display for Content {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Read(Place::Parameter(index, offset)) => write!(f, "byte {offset} of parameter {index}"),
            Self::Read(Place::Memory(index, offset)) => write!(f, "byte {offset} behind parameter {index}"),
            Self::Constant(value) => write!(f, "the constant {value}"),
            Self::Read(Place::Returned(_)) | Self::Unknown => f.write_str("an unknown value"),
        }
    }
}

/// For each leaf of the statement at `position`, what it holds before, and where it is first stored afterwards.
pub fn flows(parameters: &[&str], statements: &[Statement], position: usize) -> Vec<(Content, Option<Place>)> {
    let mut machine = Machine { parameters, registers: FxHashMap::default(), stored: FxHashMap::default() };
    statements[..position].iter().for_each(|statement| machine.step(statement));
    let leaves = Leaf::of_statement(&statements[position]);
    let contents = leaves.iter().map(|leaf| machine.read(leaf).content()).collect_vec();
    for (index, leaf) in leaves.iter().enumerate().filter(|(_, leaf)| !leaf.is_address) {
        machine.registers.extend(leaf.name.map(|name| (name, Value::of(|byte| Byte::Result(index, byte)))));
    }
    statements[position + 1..].iter().for_each(|statement| machine.step(statement));
    contents.into_iter().enumerate().map(|(index, from)| (from, machine.stored.get(&index).copied())).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Read(Place),
    Constant(u8),
    /// A result of the traced statement: the index of its leaf, and of the byte in that.
    Result(usize, usize),
    Unknown,
}

const ZERO: Byte = Byte::Constant(0);

/// The contents of a register.
#[derive(Clone, Copy)]
struct Value {
    bytes: [Byte; 16],
    /// A constant that has been added to the bytes.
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

    fn content(&self) -> Content {
        match self.byte(0) {
            Byte::Read(place) => Content::Read(place),
            _ => self.constant().map_or(Content::Unknown, Content::Constant),
        }
    }
}

struct Machine<'a> {
    parameters: &'a [&'a str],
    registers: FxHashMap<&'a str, Value>,
    /// Where the first byte of each leaf of the traced statement went.
    stored: FxHashMap<usize, Place>,
}

impl<'a> Machine<'a> {
    fn read(&self, leaf: &Leaf) -> Value {
        let Some(name) = leaf.name else {
            return Value::of(|index| Byte::Constant(i128::from(leaf.number).to_le_bytes()[index]));
        };
        let value = self.registers.get(name).copied().unwrap_or(Value::UNKNOWN);
        Value { offset: value.offset.wrapping_add(leaf.number), ..value }
    }

    fn place(&self, address: &Leaf) -> Option<Place> {
        let (name, Value { bytes, offset }) = (address.name?, self.read(address));
        match (self.parameters.iter().position(|parameter| *parameter == name), bytes[0]) {
            (Some(index), _) => Some(Place::Parameter(index, offset)),
            (None, Byte::Read(Place::Parameter(index, 0))) => Some(Place::Memory(index, offset)),
            _ => name.starts_with("func_retval").then_some(Place::Returned(offset)),
        }
    }

    fn step(&mut self, Statement { opcode, operands, .. }: &Statement<'a>) {
        let Some((first, rest)) = operands.split_first() else { return };
        let (targets, sources) = (Leaf::of_operand(first), rest.iter().flat_map(Leaf::of_operand).collect_vec());
        let address = targets.iter().chain(&sources).find(|leaf| leaf.is_address);
        let place = address.and_then(|address| self.place(address));
        let sources = sources.iter().map(|leaf| self.read(leaf)).collect_vec();
        let mnemonic = opcode.mnemonic.text;
        let width = opcode.modifiers.iter().rev().find_map(|modifier| bits(modifier.text)).unwrap_or(8) / 8;

        if let ("st", Some(place)) = (mnemonic, place) {
            let bytes = sources.iter().flat_map(|value| (0..width).map(|index| value.byte(index)));
            for (offset, byte) in (0..).zip(bytes) {
                if let Byte::Result(leaf, 0) = byte {
                    self.stored.entry(leaf).or_insert(place.plus(offset));
                }
            }
        }
        let targets = targets.iter().filter(|leaf| !leaf.is_address).filter_map(|leaf| leaf.name).collect_vec();
        for (index, target) in targets.iter().enumerate() {
            let value = match (mnemonic, place, &sources[..]) {
                ("ld", Some(place), _) => Value::of(|byte| match byte < width {
                    true => Byte::Read(place.plus((index * width + byte) as i64)),
                    false => ZERO,
                }),
                ("mov", _, [whole]) if targets.len() > 1 => {
                    Value::of(|byte| whole.byte(index * width / targets.len() + byte))
                }
                // A statement with one operand may only read it.
                (_, _, []) => continue,
                _ => compute(mnemonic, width, &sources).unwrap_or(Value::UNKNOWN),
            };
            self.registers.insert(target, value);
        }
    }
}

/// The width of a plain type, like `u32`.
pub fn bits(modifier: &str) -> Option<usize> {
    modifier.strip_prefix(['b', 'u', 's', 'f'])?.parse().ok()
}

/// The result of an instruction that only moves bytes about, or turns a flag into a predicate and back.
fn compute(mnemonic: &str, width: usize, sources: &[Value]) -> Option<Value> {
    let whole_bytes =
        |bits: &Value| usize::try_from(bits.constant()?).ok().filter(|bits| bits % 8 == 0).map(|bits| bits / 8);
    let window = |value: &Value, start: usize, length: usize| {
        Value::of(|byte| if byte < length { value.byte(start + byte) } else { ZERO })
    };
    let shifted =
        |value: &Value, bytes: usize| Value::of(|byte| byte.checked_sub(bytes).map_or(ZERO, |byte| value.byte(byte)));
    Some(match (mnemonic, sources) {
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
