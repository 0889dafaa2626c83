//! Sorts a family's LLVM forms into the modules and functions of a test file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::object::{list, object};
use crate::model::{Argument, Family, Form, Instruction, Level, Operand, Role, Signature, Source, Text};

/// The forms that llc first has at one level.
#[derive(Debug)]
pub struct Module {
    level: Level,
    functions: Vec<Arc<TestFunction>>,
}

object!(Module, |module| {
    "level": module.level,
    "functions": module.functions,
});

/// Forms that take the same values, and whose instructions list them alike. A test finds their registers once.
#[derive(Debug)]
struct TestFunction {
    /// Which of its instruction's forms each test is for.
    position: usize,
    tests: Vec<Arc<Test>>,
}

object!(TestFunction, |function| {
    "name": [&*function.tests[0].instruction.name, &"_again".repeat(function.position)].concat(),
    "signature": function.tests[0].instruction.signature,
    "parameters": list(function.tests[0].form.call.parameters()),
    "inputs": function.tests[0].inputs(),
    "pieces": function.tests[0].pieces(),
    "tests": function.tests,
});

#[derive(Debug)]
struct Test {
    instruction: Arc<Instruction>,
    form: Arc<Form>,
}

object!(Test, |test| {
    "name": test.instruction.name,
    "opcode": test.form.printed(&test.instruction).0,
    "form": test.form,
});

/// The scalars in which IR holds one of the instruction's inputs.
#[derive(Debug)]
struct Input {
    name: Text,
    /// The type of each.
    ty: Text,
    /// The parameter out of which they have to be taken, if it is a vector.
    vector: Option<Arc<Argument>>,
    /// Their positions among the scalars of all inputs.
    numbers: Range<usize>,
}

object!(Input, |input| {
    "name": input.name,
    "type": input.ty,
    "vector": input.vector,
    "numbers": list(input.numbers.clone()),
    "values": match input.numbers.len() {
        1 => list([format!("{} %{}", input.ty, input.name)]),
        count => list((0..count).map(|element| format!("{} %{}.{element}", input.ty, input.name))),
    },
});

/// Whether llc has an input in the registers that the instruction takes. Of the types that need a temporary, it does
/// so only for a predicate.
fn is_direct(input: &Operand) -> bool {
    input.temporary(false).is_none() || input.ty.bits == 1
}

/// Some fixed text of an instruction, with the operand that follows it.
#[derive(Debug)]
struct PrintedPart {
    text: Text,
    operand: Option<Arc<Operand>>,
    /// Whether the operand is in the very registers in which the function gets it.
    is_parameter: bool,
}

object!(PrintedPart, |piece| {
    "text": piece.text,
    "operand": piece.operand,
    "is_parameter": piece.is_parameter,
    "constant": piece.operand.as_ref().filter(|operand| operand.role == Role::Immediate).map(|operand| operand.sample()),
});

impl Test {
    fn inputs(&self) -> Vec<Arc<Input>> {
        let mut inputs: Vec<Arc<Input>> = Vec::new();
        for parameter in self.form.call.parameters() {
            let Source::Operand(operand, element @ (None | Some(0))) = &parameter.source else { continue };
            let vector = (element.is_none() && operand.elements() > 1).then(|| parameter.clone());
            let ty = if vector.is_some() { operand.llvm() } else { parameter.ty.clone() };
            let first = inputs.last().map_or(0, |input| input.numbers.end);
            let input = Input { name: operand.name.clone(), ty, vector, numbers: first..first + operand.elements() };
            inputs.extend(is_direct(operand).then(|| Arc::new(input)));
        }
        inputs
    }

    /// What llc prints after the opcode, without braces around a single register, in which llc is not consistent.
    fn pieces(&self) -> Vec<Arc<PrintedPart>> {
        let signature = &self.instruction.signature;
        let mut syntax = self.form.printed(&self.instruction).1.to_owned();
        for Operand { name, .. } in signature.operands().map(|operand| &**operand) {
            syntax = syntax.replace(&format!("{{<{name}>}}"), &format!("<{name}>"));
        }
        let piece = |text: &str| {
            let (text, name) = text.split_once('<').unwrap_or((text, ""));
            let operand = signature.operands().find(|operand| *operand.name == *name);
            let is_parameter = signature.inputs.iter().any(|input| *input.name == *name && is_direct(input));
            Arc::new(PrintedPart { text: text.into(), operand: operand.cloned(), is_parameter })
        };
        syntax.split('>').map(piece).collect()
    }
}

/// What the tests of one function have in common.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct FunctionKey<'a> {
    targets: &'a str,
    syntax: &'a str,
    signature: &'a Signature,
    position: usize,
    passed: Vec<&'a Arc<Argument>>,
    results: &'a [Text],
}

/// The modules by rising level. Functions are sorted by what their tests share, so that a new test moves none.
pub fn modules(family: &Family) -> Vec<Arc<Module>> {
    let mut levels: FxHashMap<&str, Option<Level>> = FxHashMap::default();
    let mut functions: FxHashMap<FunctionKey, (Level, TestFunction)> = FxHashMap::default();
    for instruction in &family.instructions {
        for (position, form) in instruction.forms.iter().enumerate() {
            let Form { targets, call, .. } = &**form;
            let first = || targets.first(|architecture| architecture.llvm);
            let Some(level) = levels.entry(&targets.key).or_insert_with(first) else { continue };
            let passed =
                call.arguments.iter().filter(|argument| matches!(argument.source, Source::Operand(..))).collect();
            let syntax = form.printed(instruction).1;
            let (signature, results) = (&*instruction.signature, &*call.results);
            let common = FunctionKey { targets: &targets.key, syntax, signature, position, passed, results };
            let empty = || (level.clone(), TestFunction { position, tests: Vec::new() });
            let test = Test { instruction: instruction.clone(), form: form.clone() };
            functions.entry(common).or_insert_with(empty).1.tests.push(Arc::new(test));
        }
    }
    let mut functions = Vec::from_iter(BTreeMap::from_iter(functions).into_values());
    functions.sort_by_key(|(Level { architecture, ptx }, _)| (architecture.number, architecture.reach, *ptx));
    let mut modules: Vec<Module> = Vec::new();
    for (level, function) in functions {
        match modules.last_mut().filter(|module| module.level == level) {
            Some(module) => module.functions.push(Arc::new(function)),
            None => modules.push(Module { level, functions: vec![Arc::new(function)] }),
        }
    }
    modules.into_iter().map(Arc::new).collect()
}
