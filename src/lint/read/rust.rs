//! Finds `asm!` in Rust.

use super::nesting::Nesting;
use super::strings;
use super::template::{self, Placeholder};
use super::tokens::{Kind, Token, bracketed, integer, split, starts_with};
use crate::lint::asm::{Asm, AsmOperand, Class, Language, MemoryUse, Promises, SourceText};
use crate::model::Direction;

pub fn read(tokens: &[Token], targets: usize) -> Vec<Asm> {
    let (mut found, mut nesting) = (Vec::new(), Nesting::default());
    // `#![cfg(…)]` holds for the rest of the file.
    let mut is_file_conditional = false;
    for (index, token) in tokens.iter().enumerate() {
        let rest = &tokens[index..];
        let is_test = matches!(token.text, "cfg" | "cfg_select" | "target_feature" | "macro_rules");
        nesting.follow(rest, is_test && !tests_only_the_processor(rest));
        is_file_conditional |= starts_with(rest, &["!", "[", "cfg"]) && !tests_only_the_processor(&rest[2..]);
        if starts_with(rest, &["asm", "!"]) {
            found.extend(statement(rest, vec![!nesting.is_conditional() && !is_file_conditional; targets]));
        }
    }
    found
}

fn tests_only_the_processor(tokens: &[Token]) -> bool {
    starts_with(tokens, &["cfg", "(", "target_arch", "=", "\"nvptx64\"", ")"])
}

/// Reads the statement that `tokens` start with. `None` if there is none, or it is for another processor.
fn statement(tokens: &[Token], is_compiled_for: Vec<bool>) -> Option<Asm> {
    let (inside, close, _) = bracketed(&tokens[2..])?;
    let (mut template, mut is_literal) = (SourceText::default(), true);
    let (mut names, mut operands, mut options) = (Vec::new(), Vec::new(), Vec::new());
    for argument in split(inside, ",") {
        let (name, argument) = match argument {
            [name, equals, rest @ ..] if equals.text == "=" => (Some(name.text), rest),
            _ => (None, argument),
        };
        let (first, rest) = argument.split_first()?;
        match first.text {
            "options" => options.extend(bracketed(rest)?.0.iter().map(|option| option.text)),
            "in" | "out" | "lateout" | "inout" | "inlateout" | "const" | "sym" | "label" => {
                names.push(name);
                operands.push(operand(first.text, rest)?);
            }
            "clobber_abi" => return None,
            _ => {
                is_literal &= append(&mut template, argument).is_some();
                template.push_replacement("\n", argument.last()?.span());
            }
        }
    }
    let has = |option: &str| options.contains(&option);
    let memory = if has("nomem") { Some(MemoryUse::None) } else { has("readonly").then_some(MemoryUse::ReadOnly) };
    let mut next = 0..;
    let special: &[char] = if has("raw") { &[] } else { &['{', '}'] };
    let text = template::expand(&template, &operands, special, |text| placeholder(text, &names, &mut next));
    Some(Asm {
        language: Language::Rust,
        span: tokens[0].start..close.span().end,
        text: text.filter(|_| is_literal),
        operands,
        promises: Promises { is_pure: has("pure"), memory },
        is_compiled_for,
    })
}

/// Appends the value of a string literal, or of a `concat!` of them.
fn append(template: &mut SourceText, argument: &[Token]) -> Option<()> {
    let literals = match argument {
        [literal] if literal.kind == Kind::String => argument,
        _ if starts_with(argument, &["concat", "!"]) => bracketed(&argument[2..])?.0,
        _ => return None,
    };
    let mut literals = literals.iter().filter(|token| token.text != ",");
    literals.try_for_each(|literal| strings::append(template, literal, Language::Rust))
}

/// Reads `(reg32) value` after `keyword`. `None` for a register class of another processor.
fn operand(keyword: &str, rest: &[Token]) -> Option<AsmOperand> {
    let class = match (keyword, rest.get(1).map(|class| class.text)) {
        ("const", _) => Class::Constant(integer(rest)),
        ("sym" | "label", _) | (_, Some("$")) => Class::Other,
        (_, Some("reg16")) => Class::Register("b16"),
        (_, Some("reg32")) => Class::Register("b32"),
        (_, Some("reg64")) => Class::Register("b64"),
        _ => return None,
    };
    let direction = match keyword {
        "out" | "lateout" => Direction::Out,
        "inout" | "inlateout" => Direction::InOut,
        _ => Direction::In,
    };
    let is_scratch = rest.last().is_some_and(|value| value.text == "_");
    Some(AsmOperand { direction, class, is_early_clobber: !keyword.contains("late"), is_scratch, tied_to: None })
}

/// Reads what starts with a brace. `next` counts the operands that `{}` has taken.
fn placeholder(
    text: &str,
    names: &[Option<&str>],
    next: &mut impl Iterator<Item = usize>,
) -> Option<(Placeholder, usize)> {
    if let Some(brace) = ["{", "}"].into_iter().find(|brace| text.starts_with(&brace.repeat(2))) {
        return Some((Placeholder::Literal(brace), 2));
    }
    let (inside, _) = text.strip_prefix('{')?.split_once('}')?;
    let index = match inside.trim() {
        "" => next.next()?,
        name => name.parse().ok().or_else(|| names.iter().position(|known| *known == Some(name)))?,
    };
    Some((Placeholder::Operand(index), inside.len() + 2))
}
