//! The C++ functions of a generic call: one for each table and list of parameters, which editors then show.

use itertools::Itertools as _;
use minijinja::context;

use super::doc;
use super::line::SpeltLine;
use super::operand_list::{Needs, OperandList, run_time};
use crate::model::{Role, Signature, Text};
use crate::render::object::{list, object};

/// A function's documentation shows no more of its syntax.
const MOST_SYNTAX_LINES: usize = 2;

/// nvcc cannot bind a reference to a constant of the host's, and an array must not decay to a pointer.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Passing {
    Value,
    ConstReference,
    Reference,
}

#[derive(Default)]
pub struct Function {
    table: usize,
    parameters: Vec<(Text, Passing)>,
    /// Whether its first parameter takes the result.
    is_into: bool,
    needs: Needs,
    docs: Vec<Text>,
    safety: Option<Text>,
    syntax: Vec<String>,
    immediates: Vec<String>,
    suffixes: Vec<String>,
}

#[derive(Default)]
pub struct Functions(pub Vec<Function>);

impl Functions {
    /// The number, from 1, of the function that takes a signature, and that of one with its result as a parameter or 0.
    pub fn add(&mut self, list: &OperandList, signature: &Signature) -> [usize; 2] {
        let inputs = run_time(signature).skip(signature.outputs.len()).map(|input| match input.role {
            Role::Updated => (input.name.clone(), Passing::Reference),
            Role::Value if input.braced => (input.name.clone(), Passing::ConstReference),
            _ => (input.name.clone(), Passing::Value),
        });
        let inputs = inputs.collect_vec();
        let vector =
            signature.outputs.iter().exactly_one().ok().filter(|output| output.braced && output.pointer().is_none());
        let into = vector.map(|output| [&[(output.name.clone(), Passing::Reference)], &inputs[..]].concat());
        [self.number(list.table, inputs, false), into.map_or(0, |parameters| self.number(list.table, parameters, true))]
    }

    fn number(&mut self, table: usize, parameters: Vec<(Text, Passing)>, is_into: bool) -> usize {
        let is_same =
            |known: &Function| (known.table, &known.parameters, known.is_into) == (table, &parameters, is_into);
        1 + self.0.iter().position(is_same).unwrap_or_else(|| {
            self.0.push(Function { table, parameters, is_into, ..Function::default() });
            self.0.len() - 1
        })
    }
}

impl Function {
    /// Adds what its documentation says of an operand list that it takes.
    pub fn describe(&mut self, list: &OperandList, lines: &[SpeltLine]) {
        let (head, signature) = (&list.lines[0].head, list.signatures[0]);
        self.needs.add(list);
        self.docs.extend(list.lines.iter().flat_map(|line| &line.docs).cloned());
        self.safety = self.safety.take().or(signature.safety.clone());
        let room = (MOST_SYNTAX_LINES + 1).saturating_sub(self.syntax.len());
        let statement =
            |line: &SpeltLine| format!("{}{head}{}{}", signature.named_prefix(), line.for_reader(), signature.named);
        self.syntax.extend(lines.iter().map(statement).unique().take(room));
        self.immediates.push(signature.literals().map(|literal| format!("`{}`", literal.name)).join(", "));
        self.suffixes.extend(lines.iter().flat_map(|line| line.suffixes()).map(String::from));
    }
}

object!(Function, |function| {
    "parameters": list(function.parameters.iter().map(|(name, passing)| context! { name => name.clone(), passing => <&str>::from(passing) })),
    "needs": function.needs.keys(),
    "into": function.is_into,
    "doc": doc::summary(&function.docs.iter().map(|doc| &**doc).unique().collect_vec()),
    "safety": function.safety,
    "syntax": list(function.syntax.iter().take(MOST_SYNTAX_LINES)),
    "has_more_syntax": function.syntax.len() > MOST_SYNTAX_LINES,
    "immediates": list(function.immediates.iter().filter(|names| !names.is_empty()).unique()),
    "suffixes": list(function.suffixes.iter().unique()),
});
