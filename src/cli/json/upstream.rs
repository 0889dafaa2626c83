//! Clang's builtins and LLVM's intrinsics in the JSON.

use schemars::JsonSchema;
use serde::Serialize;

use super::instruction::Call;
use crate::model::{self, Atomic, CType, IrType, Recipe, Rule, Text};

/// A builtin of Clang's.
#[derive(Serialize, JsonSchema)]
pub struct Builtin<'a> {
    name: &'a str,
    family: &'a str,
    /// Its type in Clang's encoding.
    prototype: &'a str,
    /// In Clang's encoding.
    attributes: &'a str,
    rule: Rule,
    /// Where it works, in words.
    targets: &'a str,
    /// The `instruction` of each choice.
    instructions: Vec<&'a str>,
    #[serde(flatten)]
    status: Status<'a>,
    /// The releases of Clang that declare it.
    releases: Vec<u32>,
    /// How and why it differs from Clang's.
    deviation: Option<&'a Text>,
    doc: &'a str,
    /// Its type in C syntax.
    c: String,
    /// The IR types of its parameters.
    parameters: Vec<IrType>,
    /// The IR type of its result.
    result: Option<IrType>,
    /// Where it works, as a key of `target_sets`.
    target_set: &'a str,
    /// The targets that its feature string asks for, as a key of `target_sets`.
    declared_target_set: &'a str,
    /// The intrinsic that it calls, if it stands for no instruction.
    intrinsic: Option<&'a Text>,
    choices: Vec<Choice<'a>>,
}

/// One instruction that a builtin can become.
#[derive(Serialize, JsonSchema)]
struct Choice<'a> {
    /// The values of the last arguments that choose it, or the argument count.
    key: &'a [i64],
    instruction: &'a str,
    /// As in a form. Null for inline assembly.
    operation: Option<String>,
    recipe: &'a Recipe,
    atomic: Option<Atomic>,
    /// Where it can be chosen, as a key of `target_sets`.
    target_set: &'a str,
}

impl<'a> Builtin<'a> {
    pub fn new(builtin: &'a model::Builtin) -> Self {
        let model::Builtin { name, family, prototype, attributes, doc, targets, .. } = builtin;
        let ty = builtin.ty();
        let choices = builtin.choices.iter().map(|choice| Choice {
            key: &choice.key,
            instruction: &choice.instruction.name,
            operation: choice.form.as_ref().map(|form| form.operation.to_string()),
            recipe: &choice.recipe,
            atomic: choice.atomic,
            target_set: &choice.targets.key,
        });
        Self {
            name,
            family,
            prototype,
            attributes,
            rule: builtin.rule,
            targets: &targets.text,
            instructions: builtin.choices.iter().map(|choice| &*choice.instruction.name).collect(),
            status: Status::new(&builtin.status),
            releases: builtin.releases.iter().collect(),
            deviation: builtin.deviation.as_ref(),
            doc,
            c: ty.to_string(),
            parameters: ty.parameters.iter().filter_map(CType::ir).collect(),
            result: builtin.choices.first().map_or(ty.result.ir(), |choice| choice.recipe.result(&ty)),
            target_set: &targets.key,
            declared_target_set: &builtin.declared.key,
            intrinsic: builtin.intrinsic.as_ref(),
            choices: choices.collect(),
        }
    }
}

/// An `llvm.nvvm.*` intrinsic. Its signature is that of its first form; the others are with their instructions.
#[derive(Serialize, JsonSchema)]
pub struct Intrinsic<'a> {
    /// The dotted name without overload suffixes.
    name: &'a str,
    family: &'a str,
    /// Its name in LLVM's enum.
    enumerator: Text,
    /// The instructions that it can become.
    instructions: Vec<&'a str>,
    #[serde(flatten)]
    status: Status<'a>,
    /// The releases of LLVM that declare it.
    releases: Vec<u32>,
    /// How and why it is described otherwise than in LLVM.
    deviation: Option<&'a Text>,
    doc: &'a str,
    #[serde(flatten)]
    call: Call<'a>,
}

impl<'a> Intrinsic<'a> {
    pub fn new(intrinsic: &'a model::Intrinsic) -> Self {
        Self {
            name: &intrinsic.name,
            family: &intrinsic.family,
            enumerator: intrinsic.enumerator(),
            instructions: intrinsic.uses.iter().map(|usage| &*usage.instruction.name).collect(),
            status: Status::new(&intrinsic.status),
            releases: intrinsic.releases.iter().collect(),
            deviation: intrinsic.deviation(),
            doc: &intrinsic.doc,
            call: Call::new(&intrinsic.call),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
enum Status<'a> {
    Working,
    /// Upstream declares it, but it cannot work.
    Unsupported {
        reason: &'a str,
    },
    /// LLVM has dropped it.
    Retired {
        replacement: &'a str,
    },
}

impl<'a> Status<'a> {
    fn new(status: &'a model::Status) -> Self {
        match status {
            model::Status::Working => Self::Working,
            model::Status::Unsupported(reason) => Self::Unsupported { reason },
            model::Status::Retired(replacement) => Self::Retired { replacement },
        }
    }
}
