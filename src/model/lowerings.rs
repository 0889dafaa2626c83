//! Makes the recipes of many instructions, each once.

use std::hash::Hash;
use std::mem::{self, Discriminant};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Allowed, Assembly, Call, Form, Instruction, InstructionRecipe, IrSignature, Operand, Operation, Role, Signature,
    Text,
};

/// Gives instructions their [`IrSignature`] and the recipes of their forms. Equal ones are the same `Arc`.
#[derive(Default)]
pub struct Lowerings<'a> {
    signatures: FxHashSet<Arc<IrSignature>>,
    recipes: FxHashSet<Arc<InstructionRecipe>>,
    /// Many instructions share one signature and one call, so two maps have addresses as keys. The instructions
    /// outlive the maps.
    by_signature: FxHashMap<*const Signature, Arc<IrSignature>>,
    by_content: FxHashMap<SignatureKey<'a>, Arc<IrSignature>>,
    by_call: FxHashMap<CallKey<'a>, Option<Arc<InstructionRecipe>>>,
}

/// The part of a signature that its [`IrSignature`] depends on. Most signatures differ only in the rest: the length of
/// the long operand, the safety text, or other effects.
#[derive(PartialEq, Eq, Hash)]
struct SignatureKey<'a> {
    text: [&'a str; 2],
    clobbers_memory: bool,
    operands: [Vec<OperandKey<'a>>; 2],
}

/// The fields of an [`Operand`], with the name in place of the type, which is quicker to hash.
type OperandKey<'a> = (&'a str, &'a str, usize, [bool; 2], &'a Role, &'a Option<Allowed>);

impl<'a> SignatureKey<'a> {
    fn new(signature: &'a Signature) -> Self {
        let long = Assembly::run(signature);
        let key = |operand: &'a Arc<Operand>| {
            let Operand { name, ty, length, braced, distinct, role, allowed } = &**operand;
            let length = if long == Some(operand) { 0 } else { *length };
            (&**name, &*ty.name, length, [*braced, *distinct], role, allowed)
        };
        Self {
            text: [&signature.prefix, &signature.syntax],
            clobbers_memory: signature.effects.clobbers_memory(),
            operands: [&signature.outputs, &signature.inputs].map(|operands| operands.iter().map(key).collect()),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct CallKey<'a> {
    signature: *const Signature,
    call: *const Call,
    /// The overloads of an intrinsic, or the operation of an `atomicrmw`. An intrinsic's name does not affect the recipe.
    operation: (Discriminant<Operation>, Option<&'a Text>),
}

impl<'a> Lowerings<'a> {
    /// The instruction's parameters and results, and its recipe as inline assembly.
    pub fn signature(&mut self, instruction: &'a Instruction) -> Arc<IrSignature> {
        let make = || shared(&mut self.signatures, IrSignature::new(&instruction.signature));
        let find = || self.by_content.entry(SignatureKey::new(&instruction.signature)).or_insert_with(make).clone();
        self.by_signature.entry(Arc::as_ptr(&instruction.signature)).or_insert_with(find).clone()
    }

    /// Its forms, the preferred one first, each with its [recipe](IrSignature::form) unless it is to be avoided.
    pub fn forms(
        &mut self,
        instruction: &'a Instruction,
    ) -> impl Iterator<Item = (&'a Arc<Form>, Option<Arc<InstructionRecipe>>)> {
        instruction.forms.iter().map(|form| {
            let in_ir = self.signature(instruction);
            let detail = match &form.operation {
                Operation::Intrinsic { overloads, .. } => overloads.as_ref(),
                Operation::AtomicRmw(update) => Some(update),
                Operation::CmpXchg | Operation::InvariantLoad => None,
            };
            let operation = (mem::discriminant(&form.operation), detail);
            let key =
                CallKey { signature: Arc::as_ptr(&instruction.signature), call: Arc::as_ptr(&form.call), operation };
            let make = || in_ir.form(&instruction.signature, form).map(|recipe| shared(&mut self.recipes, recipe));
            (form, self.by_call.entry(key).or_insert_with(make).clone().filter(|_| form.avoid.is_none()))
        })
    }
}

fn shared<T: Eq + Hash>(known: &mut FxHashSet<Arc<T>>, value: T) -> Arc<T> {
    known.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        known.insert(value.clone());
        value
    })
}
