//! Every instruction in the lowering tables, gathered so that what several share is written once.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::Value;
use rustc_hash::FxHashMap;

use super::lowering::ranges;
use super::object::{list, object};
use crate::model::{
    Assembly, Effects, Family, Instruction, InstructionRecipe, IrOperand, IrSignature, IrType, Lowerings, Move,
    Targets, Text,
};
use crate::names;

/// The instructions of a family. Everything is sorted by what its members share, so nothing moves when one comes or goes.
#[derive(Debug)]
pub struct FamilyRows {
    name: Text,
    signatures: Vec<Arc<SignatureRow>>,
    /// The sets of targets that the rows name.
    pub needs: Vec<Arc<Targets>>,
}

#[derive(Debug)]
struct SignatureRow {
    signature: Arc<IrSignature>,
    groups: Vec<Arc<GroupRow>>,
}

#[derive(Debug)]
struct GroupRow {
    shared: Shared,
    members: Vec<Arc<Member>>,
}

/// What the members of a group have in common.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Shared {
    need: Text,
    effects: Effects,
    suffix: String,
    form: Option<Arc<InstructionRecipe>>,
    form_need: Option<Text>,
}

#[derive(Debug)]
struct Member {
    opcode: Text,
    run: usize,
    intrinsic: Option<Text>,
    constants: Value,
}

impl FamilyRows {
    pub fn new(family: &Family) -> Self {
        let (mut lowerings, mut needs) = (Lowerings::default(), Vec::new());
        // Equal signatures have one address, which is quicker to compare.
        let mut by_address = FxHashMap::default();
        for instruction in &family.instructions {
            let signature = lowerings.signature(instruction);
            let (form, recipe) = lowerings.forms(instruction).find_map(|(form, recipe)| Some((form, recipe?))).unzip();
            let shared = Shared {
                need: instruction.targets.key.clone(),
                effects: instruction.signature.effects,
                suffix: suffix(instruction).into(),
                form: recipe,
                form_need: form.map(|form| form.targets.key.clone()).filter(|key| *key != instruction.targets.key),
            };
            let (_, groups) =
                by_address.entry(Arc::as_ptr(&signature)).or_insert((signature, FxHashMap::<_, Vec<_>>::default()));
            groups.entry(shared).or_default().push(Arc::new(Member {
                opcode: instruction.opcode.clone(),
                run: Assembly::run_length(&instruction.signature),
                intrinsic: form.and_then(|form| form.called()),
                constants: list(form.iter().flat_map(|form| form.constants())),
            }));
            needs.extend(form.iter().map(|form| &form.targets).chain([&instruction.targets]));
        }
        let signatures = BTreeMap::from_iter(by_address.into_values()).into_iter().map(|(signature, groups)| {
            let groups = BTreeMap::from_iter(groups).into_iter();
            let groups = groups.map(|(shared, members)| Arc::new(GroupRow { shared, members })).collect();
            Arc::new(SignatureRow { signature, groups })
        });
        let needs = needs.into_iter().unique_by(|targets| &targets.key).cloned().collect();
        Self { name: family.name.clone(), signatures: signatures.collect(), needs }
    }

    /// The types that the rows name.
    pub fn types(&self) -> impl Iterator<Item = IrType> {
        let signatures = || self.signatures.iter().map(|row| &row.signature);
        let operands = signatures().flat_map(|signature| signature.parameters.iter().chain(&signature.results));
        let forms = self.signatures.iter().flat_map(|row| &row.groups).filter_map(|group| group.shared.form.as_ref());
        let in_recipes = signatures().map(|signature| &signature.recipe).chain(forms).flat_map(|recipe| {
            recipe.inputs.iter().chain(&recipe.outputs).map(|step| step.ty).chain(recipe.overloads.iter().copied())
        });
        operands.map(|operand| operand.ty).chain(in_recipes).unique()
    }
}

/// The suffix that an instruction's name adds to its opcode, with the `_`; or the whole name, if that is a stated one.
fn suffix(instruction: &Instruction) -> &str {
    let rest = names::strip_opcode(&instruction.name, &instruction.opcode);
    rest.filter(|rest| rest.is_empty() || rest.starts_with('_')).unwrap_or(&instruction.name)
}

object!(FamilyRows, |family| {
    "name": family.name,
    "signatures": family.signatures,
});

object!(SignatureRow, |row| {
    "text": row.signature.assembly.text,
    "constraints": row.signature.assembly.constraints,
    "parameters": row.signature.parameters,
    "results": row.signature.results,
    "recipe": row.signature.recipe,
    "groups": row.groups,
});

object!(GroupRow, |group| {
    "need": group.shared.need,
    "effects": group.shared.effects,
    "members": group.members,
    "suffix": group.shared.suffix,
    "form": list(&group.shared.form),
    "form_need": group.shared.form_need,
});

object!(Member, |member| {
    "opcode": member.opcode,
    "run": member.run,
    "intrinsic": member.intrinsic,
    "constants": member.constants,
});

object!(InstructionRecipe, |recipe| {
    "action": recipe.action,
    "inputs": recipe.inputs,
    "outputs": recipe.outputs,
    "overloads": recipe.overloads,
    "alignment": recipe.alignment,
    "update": recipe.update,
});

object!(small IrOperand, |operand| {
    "name": operand.name,
    "ty": operand.ty,
    "count": operand.count,
    "allowed": ranges(operand.allowed.as_ref()),
});

object!(small Move, |step| {
    "operand": step.operand,
    "ty": step.ty,
    "cast": step.cast,
    "count": step.count,
});
