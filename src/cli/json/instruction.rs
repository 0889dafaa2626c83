//! An instruction in the JSON, with its operands, fragments and forms.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{
    self, Allowed, Assembly, Effects, InlineAssembly, InstructionRecipe, IrOperand, Lowerings, Role, Text, Use,
};

/// One PTX opcode with one operand list.
#[derive(Serialize, JsonSchema)]
pub struct Instruction<'a> {
    name: &'a str,
    family: &'a str,
    opcode: &'a str,
    /// The name of its C wrapper.
    c: Option<String>,
    /// Its generic call in C++, without the operands.
    cpp: Option<String>,
    /// The path of its Rust wrapper within the crate.
    rust: Option<String>,
    /// The path of the generic Rust function that can become it.
    generic: Option<Text>,
    /// The text after the opcode, with the operands' names.
    operands: &'a str,
    inputs: Vec<Operand<'a>>,
    outputs: Vec<Operand<'a>>,
    effects: Effects,
    /// Where it exists, in words.
    targets: &'a str,
    /// The `operation` of each form.
    llvm: Vec<String>,
    doc: &'a str,
    /// What a caller must ensure, beyond what follows from the operands and effects.
    safety: Option<&'a str>,
    /// Where it exists, as a key of `target_sets`.
    target_set: &'a str,
    /// The directives that the module's `.target` must list for it.
    directives: Option<&'a str>,
    /// The inputs in IR.
    parameters: Vec<IrOperand>,
    /// The outputs in IR, then the new values of the inputs that are updated.
    results: Vec<IrOperand>,
    /// The length of the long operand, for which a `count` of 0 stands.
    run: usize,
    assembly: InlineAssembly,
    /// How the parameters and results reach `assembly`.
    recipe: Arc<InstructionRecipe>,
    /// The ways in which IR can ask for it, the preferred one first.
    forms: Vec<Form<'a>>,
    /// The operands that hold a part of a matrix.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fragments: Vec<Fragment<'a>>,
}

impl<'a> Instruction<'a> {
    pub fn new(instruction: &'a Arc<model::Instruction>, generic: Option<Text>, lowerings: &mut Lowerings<'a>) -> Self {
        let model::Instruction { name, family, opcode, doc, signature, targets, .. } = &**instruction;
        let in_ir = lowerings.signature(instruction);
        Self {
            name,
            family,
            opcode,
            c: instruction.c_name(),
            cpp: instruction.cpp_call(|immediate| immediate.name.to_string()),
            rust: instruction.rust_path(),
            generic,
            operands: signature.named.trim_start(),
            inputs: signature.inputs.iter().map(|input| Operand::new(input)).collect(),
            outputs: signature.outputs.iter().map(|output| Operand::new(output)).collect(),
            effects: signature.effects,
            targets: &targets.text,
            llvm: instruction.forms.iter().map(|form| form.operation.to_string()).collect(),
            doc,
            safety: signature.safety.as_deref(),
            target_set: &targets.key,
            directives: instruction.directives.as_deref(),
            parameters: in_ir.parameters.clone(),
            results: in_ir.results.clone(),
            run: Assembly::run_length(signature),
            assembly: in_ir.assembly.filled(instruction),
            recipe: in_ir.recipe.clone(),
            forms: lowerings.forms(instruction).map(|(form, recipe)| Form::new(instruction, form, recipe)).collect(),
            fragments: instruction.fragments.iter().map(|fragment| Fragment::new(fragment)).collect(),
        }
    }
}

/// An operand that holds a thread's part of a matrix.
#[derive(Serialize, JsonSchema)]
struct Fragment<'a> {
    operand: &'a str,
    /// A key of `layouts`.
    layout: &'a str,
    /// The elements in one register. The first has the lowest bits.
    packed: u32,
    /// The elements in one thread.
    elements: u32,
    /// The number of matrices, and of the rows and columns of each.
    size: [u32; 3],
}

impl<'a> Fragment<'a> {
    fn new(fragment: &'a model::Fragment) -> Self {
        let model::Fragment { operand, layout, packed, elements } = fragment;
        Self { operand, layout: &layout.name, packed: *packed, elements: *elements, size: fragment.size() }
    }
}

/// An input or an output, as a wrapper has it.
#[derive(Serialize, JsonSchema)]
struct Operand<'a> {
    name: &'a str,
    /// The type of one element, or of what an address points to: a key of `types`.
    r#type: &'a str,
    /// The number of elements.
    length: usize,
    /// Null for a run-time value.
    immediate: Option<Immediate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<Pointer<'a>>,
}

/// The values of a constant. `min` and `max` are there if those are limited.
#[derive(Serialize, JsonSchema)]
struct Immediate {
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<i64>,
    text: String,
}

/// The memory that an address must point to.
#[derive(Serialize, JsonSchema)]
struct Pointer<'a> {
    /// PTX's name for the state space, or `generic`.
    space: &'a str,
    mutable: bool,
    /// In bytes.
    alignment: u32,
}

impl<'a> Operand<'a> {
    fn new(operand: &'a model::Operand) -> Self {
        let allowed = operand.allowed.as_ref();
        let (min, max) = allowed.map(Allowed::bounds).unzip();
        let immediate = || Immediate { min, max, text: allowed.map_or("any".into(), Allowed::to_string) };
        let pointer = operand.pointer().map(|model::Pointer { space, mutable, alignment }| Pointer {
            space: &space.name,
            mutable: *mutable,
            alignment: *alignment,
        });
        let immediate = (operand.role == Role::Immediate).then(immediate);
        Self { name: &operand.name, r#type: &operand.ty.name, length: operand.length, immediate, pointer }
    }
}

/// One way in which IR asks for an instruction.
#[derive(Serialize, JsonSchema)]
struct Form<'a> {
    /// The intrinsic with its overload suffixes, or `atomicrmw add`, `cmpxchg` or `load invariant`.
    operation: String,
    /// The intrinsic without its overload suffixes.
    intrinsic: Option<&'a Text>,
    #[serde(flatten)]
    call: Call<'a>,
    /// The arguments that come from no parameter.
    constants: Vec<i64>,
    /// Null if the form cannot carry the operands.
    recipe: Option<Arc<InstructionRecipe>>,
    /// Where llc has it, as a key of `target_sets`.
    target_set: &'a str,
    /// How it touches memory. Null if it neither reads nor writes.
    memory: Option<Memory>,
    /// How and why that differs from what LLVM's back end reports.
    memory_deviation: Option<&'a Text>,
}

impl<'a> Form<'a> {
    fn new(
        instruction: &Arc<model::Instruction>,
        form: &'a Arc<model::Form>,
        recipe: Option<Arc<InstructionRecipe>>,
    ) -> Self {
        let memory = model::Memory::of(&Use { instruction: instruction.clone(), form: form.clone() });
        Self {
            operation: form.operation.to_string(),
            intrinsic: form.intrinsic(),
            call: Call::new(&form.call),
            constants: form.constants().collect(),
            recipe,
            target_set: &form.targets.key,
            memory: memory
                .effects
                .accesses_memory()
                .then(|| Memory { alignment: memory.alignment(), behaviour: memory }),
            memory_deviation: form.memory.as_ref(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Memory {
    #[serde(flatten)]
    behaviour: model::Memory,
    /// The alignment of `data` in a memory operand, in bytes. A pointer may need more.
    alignment: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Call<'a> {
    /// The IR type of each argument.
    arguments: Vec<&'a str>,
    /// The indices of the arguments that must be constants.
    immediates: Vec<usize>,
    /// The IR type that it gives: `void`, one type, or a struct.
    result: Text,
}

impl<'a> Call<'a> {
    pub fn new(call: &'a model::Call) -> Self {
        let immediates = (0..call.arguments.len()).filter(|&index| call.arguments[index].is_immediate()).collect();
        Self {
            arguments: call.arguments.iter().map(|argument| &*argument.ty).collect(),
            immediates,
            result: call.result(),
        }
    }
}
