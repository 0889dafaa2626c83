//! `nvgen list --json`. The comments on these types are the descriptions in `nvgen schema list`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use itertools::Itertools as _;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use super::until_exit;
use crate::model::{
    self, Allowed, Assembly, Atomic, CType, Effect, Effects, InlineAssembly, InstructionRecipe, IrOperand, IrType,
    Lowerings, Prototype, Recipe, Role, Rule, Targets, Text, Use,
};
use crate::{Database, parallel};

/// The whole database, or the part that was selected.
#[derive(Serialize, JsonSchema)]
pub struct List<'a> {
    /// The version of this layout. Keys may be added without a new one.
    format: u32,
    /// The release of LLVM and Clang that it describes.
    llvm: u32,
    instructions: Vec<Instruction<'a>>,
    builtins: Vec<Builtin<'a>>,
    intrinsics: Vec<Intrinsic<'a>>,
    /// The sets of targets that entries name by their keys.
    target_sets: BTreeMap<&'a str, TargetSet<'a>>,
    /// Every architecture, oldest first.
    architectures: Vec<Architecture<'a>>,
    /// Every PTX version, oldest first. 7.8 is 78.
    ptx_versions: Vec<u16>,
    /// The types that operands name.
    types: BTreeMap<&'a str, Type<'a>>,
    /// The layouts that fragments name.
    layouts: BTreeMap<&'a str, Layout<'a>>,
}

pub fn write(database: &Database, out: &mut dyn Write) -> io::Result<()> {
    let instructions: Vec<Vec<_>> = parallel::map(&database.families, |family| {
        let mut lowerings = Lowerings::default();
        family.instructions.iter().map(|instruction| Instruction::new(instruction, &mut lowerings)).collect()
    });
    let of_instructions = database
        .instructions()
        .flat_map(|instruction| instruction.forms.iter().map(|form| &form.targets).chain([&instruction.targets]));
    let of_builtins = database.builtins().flat_map(|builtin| {
        builtin.choices.iter().map(|choice| &choice.targets).chain([&builtin.targets, &builtin.declared])
    });
    let mut target_sets = BTreeMap::new();
    for targets in of_instructions.chain(of_builtins) {
        target_sets.entry(&*targets.key).or_insert_with(|| TargetSet::new(targets));
    }
    let fragments = database.instructions().flat_map(|instruction| instruction.fragments.iter());
    let layouts = fragments.map(|fragment| &fragment.layout).unique_by(|layout| &layout.name);
    let list = List {
        format: 1,
        llvm: database.catalog.llvm.selected,
        instructions: instructions.into_iter().flatten().collect(),
        builtins: database.builtins().map(|builtin| Builtin::new(builtin)).collect(),
        intrinsics: database.intrinsics().map(|intrinsic| Intrinsic::new(intrinsic)).collect(),
        target_sets,
        architectures: database.catalog.architectures.iter().map(|known| Architecture::new(known)).collect(),
        ptx_versions: database.catalog.versions.iter().map(|version| version.0).collect(),
        types: database.types.iter().map(|ty| (&*ty.name, Type::new(ty))).collect(),
        layouts: layouts.map(|layout| (&*layout.name, Layout::new(layout))).collect(),
    };
    let mut out = BufWriter::with_capacity(1 << 16, out);
    until_exit(list).serialize(&mut Serializer::with_formatter(&mut out, LinePerEntry::default()))?;
    writeln!(out).and_then(|()| out.flush())
}

/// Starts a line for each item of an outermost array.
#[derive(Default)]
struct LinePerEntry {
    depth: usize,
}

impl Formatter for LinePerEntry {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(if is_first { b"" } else { b"," })?;
        out.write_all(if self.depth == 1 { b"\n" } else { b"" })
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"]")
    }
}

/// One PTX opcode with one operand list.
#[derive(Serialize, JsonSchema)]
struct Instruction<'a> {
    name: &'a str,
    family: &'a str,
    opcode: &'a str,
    /// The name of its C wrapper.
    c: Option<String>,
    /// Its generic call in C++, without the operands.
    cpp: Option<String>,
    /// The path of its Rust wrapper within the crate.
    rust: Option<String>,
    /// What follows the opcode, with the operands' names.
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
    /// What the module's `.target` must list for it.
    directives: Option<&'a str>,
    /// The inputs in IR.
    parameters: Vec<IrOperand>,
    /// The outputs in IR, then the new values of the inputs that are updated.
    results: Vec<IrOperand>,
    /// What a `count` of 0 stands for.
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
    fn new(instruction: &'a Arc<model::Instruction>, lowerings: &mut Lowerings<'a>) -> Self {
        let model::Instruction { name, family, opcode, doc, signature, targets, .. } = &**instruction;
        let in_ir = lowerings.signature(instruction);
        Self {
            name,
            family,
            opcode,
            c: instruction.c_name(),
            cpp: instruction.cpp_call(|immediate| immediate.name.to_string()),
            rust: instruction.rust_path(),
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
            run: Assembly::run(signature).map_or(0, |run| run.length),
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

/// Where each element of each thread lies. A formula is C over the unsigned `thread`, `element` and `packed`.
#[derive(Serialize, JsonSchema)]
struct Layout<'a> {
    doc: &'a str,
    threads: u32,
    /// Null if the threads hold only one.
    matrix: Option<String>,
    row: String,
    column: String,
}

impl<'a> Layout<'a> {
    fn new(model::Layout { doc, threads, matrix, row, column, .. }: &'a model::Layout) -> Self {
        let matrix = matrix.as_ref().map(ToString::to_string);
        Self { doc, threads: *threads, matrix, row: row.to_string(), column: column.to_string() }
    }
}

/// An input or an output, as a wrapper has it.
#[derive(Serialize, JsonSchema)]
struct Operand<'a> {
    name: &'a str,
    /// That of one element, or of what an address points to: a key of `types`.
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

/// What an address must point to.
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
    /// The intrinsic without them.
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
        let touches_memory = memory.effects.has(Effect::Read) || memory.effects.has(Effect::Write);
        Self {
            operation: form.operation.to_string(),
            intrinsic: form.intrinsic(),
            call: Call::new(&form.call),
            constants: form.constants().collect(),
            recipe,
            target_set: &form.targets.key,
            memory: touches_memory.then(|| Memory { alignment: memory.alignment(), behaviour: memory }),
            memory_deviation: form.memory.as_ref(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Memory {
    #[serde(flatten)]
    behaviour: model::Memory,
    /// That of `data` in a memory operand, in bytes. A pointer may need more.
    alignment: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Call<'a> {
    /// The IR type of each argument.
    arguments: Vec<&'a str>,
    /// The indices of the arguments that must be constants.
    immediates: Vec<usize>,
    /// The IR type that it gives: `void`, one type, or a struct.
    result: Text,
}

impl<'a> Call<'a> {
    fn new(call: &'a model::Call) -> Self {
        let immediates = (0..call.arguments.len()).filter(|&index| call.arguments[index].is_immediate()).collect();
        Self {
            arguments: call.arguments.iter().map(|argument| &*argument.ty).collect(),
            immediates,
            result: call.result(),
        }
    }
}

/// A builtin of Clang's.
#[derive(Serialize, JsonSchema)]
struct Builtin<'a> {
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
    /// What its feature string asks for, likewise.
    declared_target_set: &'a str,
    /// What it calls, if it stands for no instruction.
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
    fn new(builtin: &'a model::Builtin) -> Self {
        let model::Builtin { name, family, prototype, attributes, doc, targets, .. } = builtin;
        let ty = Prototype::parse(prototype).expect("expansion checks prototypes");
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
struct Intrinsic<'a> {
    /// The dotted name without overload suffixes.
    name: &'a str,
    family: &'a str,
    /// Its name in LLVM's enum.
    enumerator: Text,
    /// Those that it can become.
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
    fn new(intrinsic: &'a model::Intrinsic) -> Self {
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

/// From any of the floors upward, except from the ceiling upward.
#[derive(Serialize, JsonSchema)]
struct TargetSet<'a> {
    text: &'a str,
    floors: Vec<Level<'a>>,
    ceiling: Option<Level<'a>>,
    /// For each architecture in the set, the first and the last of `ptx_versions` with which it is.
    ptx: BTreeMap<Text, [u16; 2]>,
}

/// An architecture with a PTX version. 7.8 is 78.
#[derive(Serialize, JsonSchema)]
struct Level<'a> {
    architecture: &'a str,
    ptx: u16,
}

impl<'a> TargetSet<'a> {
    fn new(targets: &'a Targets) -> Self {
        let level = |level: &'a model::Level| Level { architecture: &level.architecture.name, ptx: level.ptx.0 };
        let ranges = targets.first_on_each(|_| true).map(|first| {
            let has = |ptx: &&model::Version| targets.contains(&model::Level::new(&first.architecture, **ptx));
            let last = targets.catalog.versions.iter().rfind(has).unwrap_or(&first.ptx);
            (first.architecture.name.clone(), [first.ptx.0, last.0])
        });
        Self {
            text: &targets.text,
            floors: targets.floors.iter().map(level).collect(),
            ceiling: targets.ceiling.as_ref().map(level),
            ptx: ranges.collect(),
        }
    }
}

/// A GPU architecture, as `.target` names it.
#[derive(Serialize, JsonSchema)]
struct Architecture<'a> {
    name: &'a str,
    /// The first PTX version that can name it.
    ptx: u16,
    /// The number of the first member of its family.
    family: u16,
    /// Whether LLVM's back end knows it.
    llvm: bool,
    /// Whether Clang knows it.
    clang: bool,
}

impl<'a> Architecture<'a> {
    fn new(&model::Architecture { ref name, ptx, family, llvm, clang, .. }: &'a model::Architecture) -> Self {
        Self { name, ptx: ptx.0, family, llvm, clang }
    }
}

/// A type of value, with its spelling in each language.
#[derive(Serialize, JsonSchema)]
struct Type<'a> {
    bits: u32,
    signed: bool,
    c: &'a str,
    rust: &'a str,
    llvm: &'a str,
}

impl<'a> Type<'a> {
    fn new(model::Type { bits, signed, c, rust, llvm, .. }: &'a model::Type) -> Self {
        Self { bits: *bits, signed: *signed, c, rust, llvm }
    }
}
