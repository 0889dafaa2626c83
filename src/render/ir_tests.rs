//! Sorts a family's LLVM forms into the modules and functions of a test file.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::{Value, context};
use rustc_hash::FxHashMap;

use super::object::{ToValue as _, list, object};
use crate::model::{Argument, Family, Form, Instruction, Level, Operand, Role, Signature, Source, Text};

/// A form, and the instruction that llc must print for it.
struct Test {
    instruction: Arc<Instruction>,
    form: Arc<Form>,
}

object!(Test, |test| {
    "name": test.instruction.name,
    "opcode": test.form.printed(&test.instruction).0,
    "form": test.form,
});

/// Tests with equal keys take the same values and list them alike, so one function finds their registers once.
#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct FunctionKey<'a> {
    targets: &'a str,
    syntax: &'a str,
    signature: &'a Signature,
    /// The index of the form among its instruction's.
    position: usize,
    passed: Vec<&'a Arc<Argument>>,
    results: &'a [Text],
}

/// The modules by rising level. Functions are sorted by what their tests share, so that a new test moves none.
pub fn modules(family: &Family) -> Value {
    let mut levels: FxHashMap<&str, Option<Level>> = FxHashMap::default();
    let mut functions: FxHashMap<FunctionKey, (Level, Vec<Arc<Test>>)> = FxHashMap::default();
    for instruction in &family.instructions {
        for (position, form) in instruction.forms.iter().enumerate() {
            let Form { targets, call, .. } = &**form;
            let first = || targets.first(|architecture| architecture.llvm);
            let Some(level) = levels.entry(&targets.key).or_insert_with(first) else { continue };
            let passed =
                call.arguments.iter().filter(|argument| matches!(argument.source, Source::Operand(..))).collect();
            let syntax = form.printed(instruction).1;
            let (signature, results) = (&*instruction.signature, &*call.results);
            let key = FunctionKey { targets: &targets.key, syntax, signature, position, passed, results };
            let (_, tests) = functions.entry(key).or_insert_with(|| (level.clone(), Vec::new()));
            tests.push(Arc::new(Test { instruction: instruction.clone(), form: form.clone() }));
        }
    }
    let functions = BTreeMap::from_iter(functions).into_iter();
    let functions = functions.map(|(key, (level, tests))| (level, function(&tests, key.position)));
    let mut functions = functions.collect_vec();
    functions.sort_by_key(|(level, _)| level.age());
    list(functions.chunk_by(|a, b| a.0 == b.0).map(|module| {
        context! { level => module[0].0.to_value(), functions => list(module.iter().map(|(_, function)| function)) }
    }))
}

fn function(tests: &[Arc<Test>], position: usize) -> Value {
    let Test { instruction, form } = &*tests[0];
    context! {
        name => [&*instruction.name, &"_again".repeat(position)].concat(),
        signature => instruction.signature.to_value(),
        parameters => list(form.call.parameters()),
        inputs => inputs(form),
        pieces => pieces(instruction, form),
        tests => list(tests),
    }
}

/// Whether llc has an input in the registers that the instruction takes. Of the types that need a temporary, it does
/// so only for a predicate.
fn is_direct(input: &Operand) -> bool {
    input.temporary(false).is_none() || input.ty.bits == 1
}

/// The scalars in which IR holds each direct input. They are numbered across all those inputs.
fn inputs(form: &Form) -> Value {
    let mut next = 0;
    list(form.call.parameters().filter_map(|parameter| {
        let Source::Operand(operand, element @ (None | Some(0))) = &parameter.source else { return None };
        if !is_direct(operand) {
            return None;
        }
        let (name, count) = (&operand.name, operand.elements());
        let vector = (element.is_none() && count > 1).then_some(parameter);
        let ty = if vector.is_some() { operand.llvm() } else { parameter.ty.clone() };
        let values = match count {
            1 => list([format!("{ty} %{name}")]),
            _ => list((0..count).map(|element| format!("{ty} %{name}.{element}"))),
        };
        let numbers = list(next..next + count);
        next += count;
        Some(context! { name => name.clone(), type => ty, vector => vector.to_value(), numbers, values })
    }))
}

/// The text that llc prints after the opcode, split before each operand. Braces around a single register are left out,
/// since llc is not consistent in them.
fn pieces(instruction: &Instruction, form: &Form) -> Value {
    let signature = &instruction.signature;
    let mut syntax = form.printed(instruction).1.to_owned();
    for Operand { name, .. } in signature.operands().map(|operand| &**operand) {
        syntax = syntax.replace(&format!("{{<{name}>}}"), &format!("<{name}>"));
    }
    list(syntax.split('>').map(|piece| {
        let (text, name) = piece.split_once('<').unwrap_or((piece, ""));
        let operand = signature.operands().find(|operand| *operand.name == *name);
        let is_parameter = signature.inputs.iter().any(|input| *input.name == *name && is_direct(input));
        let constant = operand.filter(|operand| operand.role == Role::Immediate).map(|operand| operand.sample());
        context! { text, operand => operand.to_value(), is_parameter, constant }
    }))
}
