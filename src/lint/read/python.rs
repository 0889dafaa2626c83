//! Finds `llvm.inline_asm` and `inline_asm_elementwise` in Python.

use super::template::{self, Placeholder};
use super::tokens::{Token, bracketed, split, starts_with};
use super::{constraints, strings};
use crate::lint::asm::{Asm, Language, Promises, SourceText};

pub fn read(source: &str, tokens: &[Token], targets: usize) -> Vec<Asm> {
    let mut found = Vec::new();
    // The indentation of the outermost `if` around the present line. A kernel's `if` may test the target.
    let mut conditional: Option<usize> = None;
    // Where the brackets close that continue the present line.
    let mut continued_to = 0;
    for (index, token) in tokens.iter().enumerate() {
        if token.starts_line && token.start >= continued_to {
            let indentation = source[..token.start].bytes().rev().take_while(|&byte| byte != b'\n').count();
            let is_branch = matches!(token.text, "if" | "elif" | "else" | "match");
            conditional = conditional.filter(|&outer| outer < indentation).or(is_branch.then_some(indentation));
        }
        if let Some((_, close, _)) = bracketed(&tokens[index..]) {
            continued_to = continued_to.max(close.span().end);
        }
        let language = match (token.text, &tokens[..index]) {
            ("inline_asm", [.., module, dot]) if module.text.ends_with("llvm") && dot.text == "." => Language::Mlir,
            ("inline_asm_elementwise", [.., before]) if before.text != "def" => Language::Triton,
            _ => continue,
        };
        found.extend(statement(&tokens[index..], language, vec![conditional.is_none(); targets]));
    }
    found
}

/// Reads the call that `tokens` start with. `None` if there is none, or it is for another processor.
fn statement(tokens: &[Token], language: Language, is_compiled_for: Vec<bool>) -> Option<Asm> {
    let (inside, close, _) = bracketed(&tokens[1..])?;
    let arguments = split(inside, ",");
    // After `*args` or `**kwargs`, an argument that is not written out may still be there.
    let is_spread = arguments.iter().any(|argument| starts_with(argument, &["*"]));
    let argument = |name: &str, position: usize| {
        let named = arguments.iter().find(|argument| starts_with(argument, &[name, "="])).map(|named| &named[2..]);
        let is_positional = |argument: &&&[Token]| !starts_with(argument, &["*"]) && split(argument, "=").len() == 1;
        named.or_else(|| arguments.iter().take_while(is_positional).nth(position).copied())
    };
    let is = |argument: Option<&[Token]>, word: &str| matches!(argument, Some([only]) if only.text == word);
    let (template, constraints, is_pure) = if language == Language::Triton {
        (argument("asm", 0), argument("constraints", 1), is(argument("is_pure", 4), "True"))
    } else {
        let effects = argument("has_side_effects", 4);
        let is_pure = is(effects, "False") || is(effects, "None") || effects.is_none() && !is_spread;
        (argument("asm_string", 2), argument("constraints", 3), is_pure)
    };

    let constraints = constraints.and_then(|tokens| string(tokens, language)).unwrap_or_default();
    let constraints = constraints.as_str().split(',').map(str::trim);
    let constraints = constraints.filter(|constraint| !constraint.is_empty() && *constraint != "~{memory}");
    let mut operands: Vec<_> =
        constraints.map(|constraint| constraints::operand(constraint, language, None)).collect::<Option<_>>()?;
    constraints::apply_ties(&mut operands);

    let template = template.and_then(|tokens| string(tokens, language));
    let text = template.and_then(|template| template::expand(&template, &operands, &['$'], placeholder));
    let (span, promises) = (tokens[0].start..close.span().end, Promises { is_pure, memory: None });
    Some(Asm { language, span, text, operands, promises, is_compiled_for })
}

/// The value of string literals that are joined by `+` or by standing side by side, with any parentheses.
fn string(tokens: &[Token], language: Language) -> Option<SourceText> {
    let mut text = SourceText::default();
    let mut literals = tokens.iter().filter(|token| !matches!(token.text, "(" | ")" | "+"));
    literals.try_for_each(|literal| strings::append(&mut text, literal, language))?;
    Some(text)
}

/// Reads what starts with a `$`.
fn placeholder(text: &str) -> Option<(Placeholder, usize)> {
    let after = |prefix: &str| text.strip_prefix(prefix);
    if after("$$").is_some() {
        Some((Placeholder::Literal("$"), 2))
    } else if let Some(rest) = after("${:uid}") {
        Some((Placeholder::Unique, text.len() - rest.len()))
    } else if let Some(rest) = after("${") {
        let (index, digits) = template::leading_number(rest)?;
        rest[digits..].starts_with('}').then_some((Placeholder::Operand(index), digits + 3))
    } else {
        template::leading_number(&text[1..]).map(|(index, digits)| (Placeholder::Operand(index), digits + 1))
    }
}
