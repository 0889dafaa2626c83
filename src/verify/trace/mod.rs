//! Finds an instruction in a compiler's PTX, and tells where its operands come from and where its results go.

mod flow;
mod leaf;

use std::sync::Arc;

use itertools::Itertools as _;

pub use self::flow::{Content, Place, bits};
pub use self::leaf::Leaf;
use crate::model::{Operand, Signature};
use crate::ptx::{self, Item, Statement};

/// A function of a module that a compiler wrote.
#[derive(Debug)]
pub struct CompiledFunction<'t> {
    /// Its symbol.
    pub name: &'t str,
    /// The names of its parameters.
    pub parameters: Vec<&'t str>,
    /// The statements of its body.
    pub statements: Vec<Statement<'t>>,
    /// The text to which their spans refer.
    module: &'t str,
}

/// One element of one of a signature's operands, as a compiler used it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The operand.
    pub operand: Arc<Operand>,
    /// The index of the element.
    pub element: usize,
    /// What the element holds before the instruction. This matters only for an input.
    pub from: Content,
    /// Where it is first stored after the instruction.
    pub to: Option<Place>,
}

/// The functions that a module defines, or its first syntax error.
pub fn functions(module: &str) -> Result<Vec<CompiledFunction<'_>>, String> {
    let parsed = ptx::parse(module);
    if let Some(error) = parsed.errors.first() {
        return Err(format!("line {} of its PTX: {}", module[..error.span.end].lines().count(), error.message));
    }
    let mut functions = Vec::new();
    let mut items = parsed.items.into_iter().peekable();
    while let Some(item) = items.next() {
        match item {
            Item::Function(header) if matches!(items.peek(), Some(Item::Open(_))) => {
                let parameters = header.parameters.iter().map(|parameter| parameter.variables[0].name.text).collect();
                functions.push(CompiledFunction { name: header.name.text, parameters, statements: Vec::new(), module });
            }
            Item::Statement(statement) => {
                functions.last_mut().ok_or("its PTX has a statement outside a function")?.statements.push(statement)
            }
            _ => {}
        }
    }
    Ok(functions)
}

impl<'t> CompiledFunction<'t> {
    /// The opcode of each statement.
    pub fn opcodes(&self) -> impl DoubleEndedIterator<Item = &'t str> + ExactSizeIterator {
        self.statements.iter().map(|statement| &self.module[statement.opcode.span()])
    }

    /// The positions of the statements with exactly this opcode.
    pub fn find(&self, opcode: &str) -> impl Iterator<Item = usize> {
        self.opcodes().positions(move |found| found == opcode)
    }

    /// A statement as it is written, with single spaces.
    pub fn text(&self, statement: &Statement) -> String {
        self.module[statement.span.clone()].split_whitespace().join(" ")
    }

    /// Says what the function has in place of `opcode`.
    pub fn lacks(&self, opcode: &str) -> String {
        let found = self.opcodes().filter(|found| !found.contains(".param") && *found != "ret").dedup().join("; ");
        format!("it gives `{found}`, not `{opcode}`")
    }

    /// Matches the statement at `position`, and those that belong around it, with the signature's prefix and with
    /// `syntax`, which is written as [`Signature::syntax`] is. The bindings are in the order of the text. Fails if an
    /// opcode, the number of operands, a bracket, a sign or a fixed operand differs.
    pub fn bind(&self, position: usize, signature: &Signature, syntax: &str) -> Result<Vec<Binding>, String> {
        // `<name>` becomes `$name`, which is a name in PTX.
        let [prefix, syntax] = [&*signature.prefix, syntax].map(|text| text.replace('<', "$").replace('>', ""));
        let text = format!("{prefix}{}{syntax}", self.statements[position].opcode);
        let pattern = ptx::parse(&text);
        let before = pattern.statements().filter(|statement| statement.span.end <= prefix.len()).count();
        let first = position.checked_sub(before).ok_or("the statements before it are missing")?;
        let bind = |(wanted, position)| self.bind_statement(position, signature, wanted);
        pattern.statements().zip(first..).map(bind).flatten_ok().collect()
    }

    fn bind_statement(
        &self,
        position: usize,
        signature: &Signature,
        pattern: &Statement,
    ) -> Result<Vec<Binding>, String> {
        let statement = self.statements.get(position).ok_or("the statements after it are missing")?;
        let differs = || format!("it gives `{}`", self.text(statement));
        if statement.opcode.to_string() != pattern.opcode.to_string() {
            return Err(differs());
        }
        let flows = flow::flows(&self.parameters, &self.statements, position);
        let mut found = Leaf::of_statement(statement).into_iter().zip(flows);
        let mut bindings = Vec::new();
        for wanted in Leaf::of_statement(pattern) {
            let name = wanted.name.and_then(|name| name.strip_prefix('$'));
            let operand = signature.operands().find(|operand| Some(&*operand.name) == name);
            for element in 0..operand.map_or(1, |operand| operand.elements()) {
                let shape = |leaf: &Leaf| (leaf.is_address, leaf.is_negated, leaf.suffix.to_owned());
                let next = found.next().filter(|(leaf, _)| shape(leaf) == shape(&wanted));
                let (leaf, (from, to)) = next.ok_or_else(differs)?;
                let is_constant = wanted.name.is_none() && from == Content::Constant(wanted.number);
                match operand {
                    Some(operand) => bindings.push(Binding { operand: operand.clone(), element, from, to }),
                    None if is_constant || leaf == wanted || wanted.name == Some("_") => {}
                    None => return Err(differs()),
                }
            }
        }
        if found.next().is_some() { Err(differs()) } else { Ok(bindings) }
    }
}
