//! Parses statements, labels and directives.

use super::operands::operand;
use super::tokens::{Kind, Tokens};
use super::tree::{
    Declaration, Directive, FunctionHeader, Guard, Item, Module, Opcode, Operand, OperandKind, Statement, SyntaxError,
    Variable, Word,
};

const LINKAGES: [&str; 4] = [".visible", ".extern", ".weak", ".common"];
const SPACES: [&str; 7] = ["reg", "param", "local", "shared", "global", "const", "tex"];
/// These end with their line, and not with a `;`. The last four hold the data of a `.section`.
const LINE_DIRECTIVES: [&str; 10] =
    ["version", "target", "address_size", "file", "loc", "section", "b8", "b16", "b32", "b64"];

/// Parses any text. What is not PTX goes into the module's errors.
pub fn parse(text: &str) -> Module<'_> {
    let (mut tokens, mut module) = (Tokens::new(text), Module::default());
    while tokens.next.kind != Kind::End {
        if let Err(error) = item(&mut tokens, &mut module.items) {
            module.errors.push(error);
        }
    }
    module
}

/// Adds the next item. After an error it has still taken some tokens, and may have added what it could read.
fn item<'t>(tokens: &mut Tokens<'t>, items: &mut Vec<Item<'t>>) -> Result<(), SyntaxError> {
    let outcome = match (tokens.next.kind, tokens.next.text) {
        (_, "{") => Ok(Item::Open(tokens.take().span)),
        (_, "}") => Ok(Item::Close(tokens.take().span)),
        (_, ";") => {
            tokens.take();
            return Ok(());
        }
        (Kind::Dotted, _) => directive(tokens),
        _ => return label_or_statement(tokens, items),
    };
    outcome.map(|item| items.push(item)).inspect_err(|_| recover(tokens))
}

fn recover(tokens: &mut Tokens) {
    tokens.skip_to(&[";"]);
    tokens.eat(";");
}

fn label_or_statement<'t>(tokens: &mut Tokens<'t>, items: &mut Vec<Item<'t>>) -> Result<(), SyntaxError> {
    let start = tokens.next.span.start;
    let (guard, mnemonic) = guard_and_name(tokens).inspect_err(|_| recover(tokens))?;
    if guard.is_none() && tokens.eat(":") {
        items.push(Item::Label(mnemonic));
        return Ok(());
    }
    let (opcode, mut operands) = (Opcode { mnemonic, modifiers: tokens.modifiers() }, Vec::new());
    let outcome = operand_list(tokens, &mut operands);
    if let Err(SyntaxError { span, .. }) = &outcome {
        recover(tokens);
        operands.push(Operand { kind: OperandKind::Unreadable, span: span.start..tokens.end.max(span.end) });
    }
    let outcome = outcome.and_then(|()| tokens.expect(";"));
    items.push(Item::Statement(Statement { guard, opcode, operands, span: start..tokens.end }));
    outcome
}

fn guard_and_name<'t>(tokens: &mut Tokens<'t>) -> Result<(Option<Guard<'t>>, Word<'t>), SyntaxError> {
    let guard = match tokens.eat("@") {
        true => Some(Guard { is_negated: tokens.eat("!"), predicate: tokens.name("a predicate")? }),
        false => None,
    };
    Ok((guard, tokens.name("an opcode")?))
}

/// The operands are whole at the end of a block or of the text, even if the `;` is missing there.
fn operand_list<'t>(tokens: &mut Tokens<'t>, operands: &mut Vec<Operand<'t>>) -> Result<(), SyntaxError> {
    let is_at_end = |tokens: &Tokens| matches!(tokens.next.text, ";" | "}" | "");
    let mut has_more = !is_at_end(tokens);
    while has_more {
        operands.push(operand(tokens, 0)?);
        has_more = tokens.eat(",");
    }
    if is_at_end(tokens) { Ok(()) } else { Err(tokens.expected("`,` or `;`")) }
}

fn directive<'t>(tokens: &mut Tokens<'t>) -> Result<Item<'t>, SyntaxError> {
    while LINKAGES.contains(&tokens.next.text) {
        tokens.take();
    }
    let name = tokens.word(Kind::Dotted).ok_or_else(|| tokens.expected("a directive"))?;
    if ["entry", "func"].contains(&name.text) {
        return function_header(tokens).map(Item::Function);
    }
    if SPACES.contains(&name.text) {
        let mut declaration = declaration(tokens, name)?;
        while tokens.eat(",") {
            declaration.variables.push(variable(tokens)?);
        }
        if tokens.eat("=") {
            tokens.skip_to(&[";"]);
        }
        return tokens.expect(";").map(|()| Item::Declaration(declaration));
    }
    let is_line = LINE_DIRECTIVES.contains(&name.text);
    while tokens.next.kind != Kind::End && tokens.next.text != ";" {
        if is_line && (!tokens.is_on_line() || matches!(tokens.next.text, "{" | "}")) {
            break;
        }
        tokens.take();
    }
    Ok(Item::Directive(Directive { arguments: tokens.text[name.span.end..tokens.end].trim(), name }))
}

/// Parses a declaration from after its state space to the end of the first variable.
fn declaration<'t>(tokens: &mut Tokens<'t>, space: Word<'t>) -> Result<Declaration<'t>, SyntaxError> {
    let mut modifiers = Vec::new();
    while let Some(modifier) = tokens.word(Kind::Dotted) {
        match modifier.text {
            "align" => _ = tokens.word(Kind::Number),
            "attribute" => skip_attribute(tokens)?,
            _ => modifiers.push(modifier),
        }
    }
    if modifiers.is_empty() {
        return Err(tokens.expected("a type"));
    }
    Ok(Declaration { space, modifiers, variables: vec![variable(tokens)?] })
}

/// Takes `(.managed)` or `(.unified(1, 2))`.
fn skip_attribute(tokens: &mut Tokens) -> Result<(), SyntaxError> {
    tokens.skip_to(&[")", ";"]);
    tokens.expect(")")?;
    tokens.eat(")");
    Ok(())
}

fn variable<'t>(tokens: &mut Tokens<'t>) -> Result<Variable<'t>, SyntaxError> {
    let (name, mut count) = (tokens.name("a name")?, None);
    if tokens.eat("<") {
        count = Some(tokens.next.text.parse().map_err(|_| tokens.expected("a count"))?);
        tokens.take();
        tokens.expect(">")?;
    }
    while tokens.eat("[") {
        tokens.skip_to(&["]", ";"]);
        tokens.expect("]")?;
    }
    Ok(Variable { name, count })
}

fn function_header<'t>(tokens: &mut Tokens<'t>) -> Result<FunctionHeader<'t>, SyntaxError> {
    if tokens.eat(".attribute") {
        skip_attribute(tokens)?;
    }
    let (results, name, parameters) = (parameters(tokens)?, tokens.name("a name")?, parameters(tokens)?);
    // Directives such as `.maxntid` may follow.
    tokens.skip_to(&["{", ";"]);
    Ok(FunctionHeader { name, results, parameters })
}

fn parameters<'t>(tokens: &mut Tokens<'t>) -> Result<Vec<Declaration<'t>>, SyntaxError> {
    let mut parameters = Vec::new();
    let mut has_more = tokens.eat("(") && !tokens.eat(")");
    while has_more {
        let space = tokens.word(Kind::Dotted).ok_or_else(|| tokens.expected("a parameter"))?;
        parameters.push(declaration(tokens, space)?);
        has_more = tokens.eat(",") || tokens.expect(")").map(|()| false)?;
    }
    Ok(parameters)
}
