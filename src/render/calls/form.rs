//! The operands of a syntax line, as the C++ rules take them, and the function whose parameters they are.

use itertools::Itertools as _;

use super::row::{ModifierSlot, Row};
use super::statement::{Frame, run_time, suffix_of};
use crate::model::{Allowed, Effect, Fact, FactKind, Line, Operand, Role, Text, Type, Words};
use crate::names::GUARD_SUFFIX;

/// `Role_` in `templates/headers/_calls/syntax.hpp.j2` explains these.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CallRole {
    Result,
    Loaded,
    Pointer,
    Output,
    Updated,
    Data,
    Count,
    Guard,
    Address,
    MutableAddress,
    Immediate,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallOperand {
    pub name: Text,
    pub role: CallRole,
    /// Its type, length and window. A chosen one counts only the slots that give such a fact.
    pub facts: [Fact; 3],
    /// Which of the slots that give a type names the elements in its untyped registers.
    pub packs: Option<usize>,
    pub allowed: Option<Allowed>,
}

/// nvcc cannot bind a reference to a constant of the host's, so a number goes by value. A vector goes by reference,
/// or an array would decay to a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Passing {
    Value,
    /// A number in some variants, and a vector in others.
    ValueOrArray,
    ConstReference,
    Reference,
}

/// A function that users call.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallFunction {
    pub parameters: Vec<(Text, Passing)>,
    /// The names of its results, if they are several.
    pub results: Vec<Text>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallForm {
    /// The results, the arguments, and then the immediates.
    pub operands: Vec<CallOperand>,
    /// The modifiers that end the name of its flat wrappers, and are no part of the opcode.
    pub suffix: Option<ModifierSlot>,
    pub head: Text,
    pub function: CallFunction,
    pub frame: Frame,
}

fn is_letter_and_width(name: &str, letters: &[char]) -> bool {
    name.strip_prefix(letters).is_some_and(|width| width.parse::<u32>().is_ok())
}

/// Whether the C type of a type is an integer that only holds its bits.
pub fn is_untyped(ty: &Type, words: &Words) -> bool {
    is_letter_and_width(&ty.name, &['b'])
        || words.ordered_kind(&ty.name) == Some("type") && ty.c.starts_with("uint") && !ty.name.starts_with('u')
}

fn role(line: &Line, index: usize, operand: &Operand, is_guard: bool) -> CallRole {
    let signature = &line.signatures[0];
    let own_type = &line.operands[index][0];
    // An integer whose type neither the opcode chooses nor the result has is a size, an index or the like.
    let is_count = matches!(own_type, Fact::Fixed(name) if is_letter_and_width(name, &['s', 'u']))
        && !operand.braced
        && (signature.outputs.is_empty() || line.operands[0][0] != *own_type);
    match (&operand.role, index < signature.outputs.len()) {
        (Role::Pointer(_), true) => CallRole::Pointer,
        (_, true) if operand.braced || signature.effects.has(Effect::Read) => CallRole::Loaded,
        (_, true) => CallRole::Result,
        (Role::Pointer(pointer), _) if pointer.mutable => CallRole::MutableAddress,
        (Role::Pointer(_), _) => CallRole::Address,
        (Role::Updated, _) => CallRole::Updated,
        _ if is_guard => CallRole::Guard,
        _ if is_count => CallRole::Count,
        _ => CallRole::Data,
    }
}

fn immediate(name: &Text, allowed: Allowed) -> CallOperand {
    let facts = ["", "1", ""].map(|fact| Fact::Fixed(fact.into()));
    CallOperand { name: name.clone(), role: CallRole::Immediate, facts, packs: None, allowed: Some(allowed) }
}

fn values_of(ty: &Type) -> Allowed {
    let max = i64::MAX >> (64 - ty.bits + u32::from(ty.signed)).saturating_sub(1);
    Allowed::Range { min: if ty.signed || ty.bits == 64 { -max - 1 } else { 0 }, max, step: 1 }
}

impl CallForm {
    /// The form of a line, and the one with a variable for its result if that can be a vector.
    pub fn all(line: &Line, row: &Row, words: &Words) -> Vec<Self> {
        let signature = &line.signatures[0];
        let (numbers, mut suffix) = suffix_of(line);
        let guard = suffix.pop_if(|word| *word == GUARD_SUFFIX).map(|_| signature.outputs.len());

        let among = |kind, position| row.slots[..position].iter().filter(|slot| slot.gives(kind)).count();
        let types = row
            .slots
            .iter()
            .positions(ModifierSlot::has_types)
            .map(|position| among(FactKind::Type, position))
            .collect_vec();
        // An opcode names the types of its operands in their order. If it has fewer types than vectors, that is unsure.
        let are_in_order = run_time(signature).filter(|operand| operand.braced).count() <= types.len();
        let at_run_time = signature.operands().enumerate().filter(|(_, operand)| !operand.is_literal());
        let operands = at_run_time.map(|(index, operand)| {
            let is_packed = matches!(line.operands[index][0], Fact::Fixed(_))
                && is_untyped(&operand.ty, words)
                && operand.ty.bits <= 32
                && operand.pointer().is_none();
            // A guard has no type in the opcode.
            let place =
                if types.len() == 1 { 0 } else { index - usize::from(guard.is_some_and(|guard| guard < index)) };
            CallOperand {
                name: operand.name.clone(),
                role: role(line, index, operand, guard == Some(index)),
                facts: FactKind::ALL.map(|kind| match &line.operands[index][kind as usize] {
                    Fact::Chosen(position) => Fact::Chosen(among(kind, *position)),
                    fixed => fixed.clone(),
                }),
                packs: types.get(place).copied().filter(|_| is_packed && (are_in_order || types.len() == 1)),
                allowed: None,
            }
        });
        // A number in the suffix, like the size of a copy, is the first immediate of a call.
        let sizes = numbers.iter().map(|&number| immediate(&"size".into(), Allowed::List(vec![number])));
        let literals = signature
            .literals()
            .map(|literal| immediate(&literal.name, literal.allowed.clone().unwrap_or_else(|| values_of(&literal.ty))));

        let braces = |name: &Text| {
            let in_each = line.signatures.iter().flat_map(|signature| signature.operands());
            in_each.filter(|operand| operand.name == *name).map(|operand| operand.braced).collect_vec()
        };
        let passing = |input: &Operand| match (&input.role, braces(&input.name)) {
            (Role::Updated, _) => Passing::Reference,
            (Role::Value, braces) if !braces.contains(&false) => Passing::ConstReference,
            (Role::Value, braces) if braces.contains(&true) => Passing::ValueOrArray,
            _ => Passing::Value,
        };
        let parameters = run_time(signature).skip(signature.outputs.len());
        let results = signature.outputs.iter().filter(|_| signature.outputs.len() > 1);
        let form = Self {
            operands: operands.chain(sizes).chain(literals).collect(),
            suffix: (!suffix.is_empty()).then(|| ModifierSlot::of_words(suffix)),
            head: line.head.clone(),
            function: CallFunction {
                parameters: parameters.map(|input| (input.name.clone(), passing(input))).collect(),
                results: results.map(|output| output.name.clone()).collect(),
            },
            frame: Frame::new(line),
        };
        match &signature.outputs[..] {
            [only] if only.pointer().is_none() && braces(&only.name).contains(&true) => {
                let mut into = form.clone();
                into.operands[0].role = CallRole::Output;
                into.function.parameters.insert(0, (only.name.clone(), Passing::Reference));
                vec![form, into]
            }
            _ => vec![form],
        }
    }
}
