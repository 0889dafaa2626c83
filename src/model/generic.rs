//! The generic functions of the Rust crate. Each stands for the instructions whose opcodes differ only in shape, types,
//! ordering and scope.

use std::cmp::Reverse;
use std::sync::Arc;

use heck::ToUpperCamelCase as _;
use itertools::Itertools as _;

use super::{Effect, Instruction, Operand, Role, Signature, Text, Type, Version, Words};
use crate::names;

/// Ends the name of a function that takes an ordering and a scope.
const SCOPED: &str = "scoped";
/// The tables' name for the operand that an instruction loads, stores or exchanges.
const VALUE: &str = "value";

/// The kinds of type parameter. A function has them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ParameterKind {
    Shape,
    Type,
    Ordering,
    Scope,
}

/// A modifier, as the argument for a type parameter.
#[derive(Clone, Debug)]
pub struct TypeArgument {
    pub kind: ParameterKind,
    /// Its place among the words of the opcode.
    pub place: usize,
    pub modifier: Text,
    /// Its name in Rust, or the three sizes of a shape.
    pub rust: Text,
    /// Whether it is a type that no operand has, so that a caller must name it.
    pub is_marker: bool,
}

/// An instruction, with the arguments that choose it.
#[derive(Clone, Debug)]
pub struct Instance {
    pub instruction: Arc<Instruction>,
    pub arguments: Vec<TypeArgument>,
}

/// Where the type of an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Typing {
    /// The type is the same in all instances.
    Fixed,
    /// Its elements have the type parameter with this index.
    Parameter(usize),
    /// Each instance states it.
    Associated,
}

#[derive(Debug)]
pub struct GenericFunction {
    pub name: String,
    pub instances: Vec<Instance>,
    /// One for each operand that is no immediate.
    pub typings: Vec<Typing>,
    /// The immediates of the first instance, which has the most.
    pub immediates: Vec<Arc<Operand>>,
    /// Types without an instance, each with the unsigned type as whose bits it is moved.
    pub stand_ins: Vec<(Text, Text)>,
}

/// The word lists and types that give the modifiers of an opcode their meaning.
#[derive(Clone, Copy)]
pub struct Lexicon<'a> {
    pub words: &'a Words,
    pub types: &'a [Arc<Type>],
}

/// Whether a type's Rust name means what its modifier does. That is not so for a packed float that lies in a `u8`.
fn is_rust_type(ty: &Type) -> bool {
    let is_integer = ty.name.get(1..).and_then(|bits| bits.parse().ok()) == Some(ty.bits);
    ty.rust.eq_ignore_ascii_case(&ty.name) || ty.bits == 1 || is_integer
}

impl Lexicon<'_> {
    fn rust_types(&self) -> impl Iterator<Item = &Arc<Type>> {
        self.types.iter().filter(|ty| is_rust_type(ty))
    }

    /// Splits an instruction's name into a stem and type arguments. `None` if it has no such arguments, or a stated name.
    fn split(&self, instruction: &Arc<Instruction>) -> Option<(String, Instance)> {
        let suffix = names::strip_opcode(&instruction.name, &instruction.opcode)?;
        let words = instruction.opcode.split('.').collect_vec();
        let is_among = |list: &[Text], word: &str| list.iter().any(|known| **known == *word);
        // `cluster` alone may be a part of the operation, as in `barrier.cluster.wait`. A scope follows its ordering.
        let ordering =
            words.windows(2).position(|pair| pair.iter().all(|word| is_among(&self.words.consistency, word)));
        let (mut stem, mut arguments) = (vec![words[0]], Vec::new());
        for (place, &word) in words.iter().enumerate().skip(1) {
            let (kind, rust) = match shape(word) {
                Some(sizes) => (ParameterKind::Shape, Some(sizes)),
                None if ordering == Some(place) => (ParameterKind::Ordering, None),
                None if ordering == Some(place - 1) => (ParameterKind::Scope, None),
                None if is_among(&self.words.types, word) => {
                    let ty = self.types.iter().find(|ty| *ty.name == *word && is_rust_type(ty));
                    (ParameterKind::Type, ty.map(|ty| ty.rust.clone()))
                }
                None => {
                    stem.push(word);
                    continue;
                }
            };
            let (is_marker, rust) = (rust.is_none(), rust.unwrap_or_else(|| word.to_upper_camel_case().into()));
            arguments.push(TypeArgument { kind, place, modifier: word.into(), rust, is_marker });
        }
        arguments.sort_by_key(|argument| argument.kind);
        // `min.u16x2` takes a `u32`, as `min.u32` does, so rustc could not infer the type of a call if both
        // were instances. The types of a matrix instruction are always written out.
        let is_matrix = arguments.first()?.kind == ParameterKind::Shape;
        if !is_matrix && arguments.iter().any(|argument| argument.kind == ParameterKind::Type && argument.is_marker) {
            return None;
        }
        let stem = names::of_opcode(&stem.join("."), None) + suffix;
        let name = if ordering.is_some() { format!("{stem}_{SCOPED}") } else { stem };
        Some((name, Instance { instruction: instruction.clone(), arguments }))
    }
}

/// `16 8 4` for `m16n8k4`, and `8 8 0` for `m8n8`.
fn shape(word: &str) -> Option<Text> {
    let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
    let (n, k) = rest.split_once('k').unwrap_or((rest, "0"));
    [m, n, k].iter().all(|size| size.parse::<u32>().is_ok()).then(|| format!("{m} {n} {k}").into())
}

impl Instance {
    pub fn signature(&self) -> &Signature {
        &self.instruction.signature
    }

    /// The results, then the inputs that are no immediates.
    pub fn operands(&self) -> impl Iterator<Item = &Arc<Operand>> {
        self.signature().operands().filter(|operand| operand.role != Role::Immediate)
    }

    /// Whether one function can take the parameters of both.
    fn is_like(&self, other: &Self) -> bool {
        let passing = |operand: &Arc<Operand>| {
            (operand.name.clone(), operand.role == Role::Updated, operand.pointer().map(|pointer| pointer.mutable))
        };
        let result = |signature: &Signature| (signature.outputs.len(), signature.effects.has(Effect::Diverges));
        let kind = |argument: &TypeArgument| argument.kind;
        self.arguments.iter().map(kind).eq(other.arguments.iter().map(kind))
            && self.operands().map(passing).eq(other.operands().map(passing))
            && result(self.signature()) == result(other.signature())
    }

    /// The suffix that tells its function from that of `plain`: its extra operands, or else the number of its types.
    fn suffix(&self, plain: &Self) -> String {
        let is_new = |name: &&Text| plain.operands().all(|operand| operand.name != **name);
        let operands = self.operands().map(|operand| &operand.name).filter(is_new).join("_");
        let types = self.arguments.iter().filter(|argument| argument.kind == ParameterKind::Type).count();
        if operands.is_empty() { format!("{types}_types") } else { operands }
    }

    /// Orders instances by when they came: built-in ones before a user's, and then by their first PTX version.
    fn seniority(&self) -> (bool, Option<Version>) {
        let Instruction { location, targets, .. } = &*self.instruction;
        (!location.file.is_built_in, targets.floors.iter().map(|floor| floor.ptx).min())
    }

    fn is_untyped(&self) -> bool {
        let is_bits = |modifier: &str| modifier.strip_prefix('b').is_some_and(|bits| bits.parse::<u32>().is_ok());
        self.arguments.iter().any(|argument| is_bits(&argument.modifier))
    }

    fn rust_arguments(&self) -> Vec<Text> {
        self.arguments.iter().map(|argument| argument.rust.clone()).collect()
    }
}

impl GenericFunction {
    /// The functions for a family's instructions, sorted by name. Only the common ones count, and no selection may
    /// have narrowed them, so that a function has one signature under every selection.
    pub fn all(instructions: &[Arc<Instruction>], lexicon: Lexicon) -> Vec<Self> {
        let wrapped = instructions.iter().filter(|entry| entry.is_common && entry.no_wrapper.is_none());
        let mut functions = Vec::new();
        for (stem, mut rest) in wrapped.filter_map(|instruction| lexicon.split(instruction)).into_group_map() {
            rest.sort_by_key(|instance| (instance.operands().count(), instance.arguments.len()));
            let mut operand_lists: Vec<Vec<_>> = Vec::new();
            while let Some(first) = rest.first().cloned() {
                operand_lists.push(rest.extract_if(.., |instance| instance.is_like(&first)).collect());
            }
            // The oldest operand list keeps the plain name, so that a newer one renames no function.
            operand_lists.sort_by_cached_key(|instances| instances.iter().map(Instance::seniority).min());
            let plain = operand_lists[0][0].clone();
            for (index, instances) in operand_lists.into_iter().enumerate() {
                let name =
                    if index == 0 { names::in_rust(&stem) } else { format!("{stem}_{}", instances[0].suffix(&plain)) };
                functions.extend(Self::new(name, instances, lexicon));
            }
        }
        let place = |function: &Self| (function.name.clone(), function.instances[0].instruction.name.clone());
        functions.into_iter().sorted_by_cached_key(place).unique_by(Self::trait_name).collect()
    }

    /// None if there is nothing to choose.
    fn new(name: String, mut instances: Vec<Instance>, lexicon: Lexicon) -> Option<Self> {
        // `b32` and `u32` are both `u32`, which then chooses the second.
        let moves_bits =
            instances.iter().filter(|instance| moves_bits(instance)).map(|instance| &instance.arguments[0]);
        let untyped = moves_bits.map(|argument| argument.rust.clone()).unique().collect_vec();
        instances.sort_by_key(Instance::is_untyped);
        let mut instances = instances.into_iter().unique_by(Instance::rust_arguments).collect_vec();

        let typings = (0..instances[0].operands().count()).map(|index| typing(&instances, index)).collect_vec();
        let mut stand_ins = Vec::new();
        if typings.contains(&Typing::Parameter(0)) && !typings.contains(&Typing::Associated) {
            let has_instance = |ty: &Type| instances.iter().any(|instance| instance.arguments[0].rust == ty.rust);
            for bits in lexicon.rust_types().filter(|ty| untyped.contains(&ty.rust)).unique_by(|ty| &ty.rust) {
                let others = lexicon.rust_types().filter(|ty| ty.bits == bits.bits && !has_instance(ty));
                stand_ins.extend(others.map(|ty| (ty.rust.clone(), bits.rust.clone())));
            }
        }
        instances.sort_by_key(|instance| Reverse(instance.signature().immediates().count()));
        let immediates = instances[0].signature().immediates().cloned().collect();
        (instances.len() + stand_ins.len() > 1).then_some(Self { name, instances, typings, immediates, stand_ins })
    }

    /// The instances whose immediates are all among the function's.
    pub fn callable(&self) -> impl Iterator<Item = &Instance> {
        let is_known =
            |own: &Arc<Operand>| self.immediates.iter().any(|known| (&known.name, &known.ty) == (&own.name, &own.ty));
        self.instances.iter().filter(move |instance| instance.signature().immediates().all(is_known))
    }

    /// The arguments that are types of no operand, for which the crate declares marker types.
    pub fn type_markers(&self) -> impl Iterator<Item = &TypeArgument> {
        let arguments = self.instances.iter().flat_map(|instance| &instance.arguments);
        arguments.filter(|argument| argument.kind == ParameterKind::Type && argument.is_marker)
    }

    pub fn is_safe(&self) -> bool {
        self.instances.iter().all(|instance| instance.signature().is_safe())
    }

    pub fn trait_name(&self) -> String {
        self.name.to_upper_camel_case()
    }
}

/// Whether its only type is untyped bits, which it takes to or from memory or other threads. Any type of that size
/// will then do, which is not so for `shr.b16` or `setp.eq.b32`.
fn moves_bits(instance: &Instance) -> bool {
    let signature = instance.signature();
    let types = instance.arguments.iter().filter(|argument| argument.kind <= ParameterKind::Type);
    (types.count() == 1 && instance.is_untyped())
        && (signature.accessed().next().is_some() || signature.effects.collective().is_some())
        && instance.operands().any(|operand| *operand.name == *VALUE && operand.ty.rust == instance.arguments[0].rust)
}

/// Where the operand with this index gets its type from.
fn typing(instances: &[Instance], index: usize) -> Typing {
    let operands = instances.iter().filter_map(|instance| instance.operands().nth(index)).collect_vec();
    let is_same_type = operands.iter().map(|operand| &operand.ty.rust).all_equal();
    // Where there is one type, an operand may have it by chance, as a shuffle's lane does.
    let is_data = *operands[0].name == *VALUE || operands[0].pointer().is_some();
    let may_follow = !is_same_type || is_data || index < instances[0].signature().outputs.len();
    let follows = |&parameter: &usize| {
        instances.iter().zip(&operands).all(|(instance, operand)| instance.arguments[parameter].rust == operand.ty.rust)
    };
    match (0..instances[0].arguments.len()).find(follows) {
        _ if !operands.iter().map(|operand| operand.elements()).all_equal() => Typing::Associated,
        Some(parameter) if may_follow => Typing::Parameter(parameter),
        _ if is_same_type => Typing::Fixed,
        _ => Typing::Associated,
    }
}
