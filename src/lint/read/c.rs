//! Finds `asm` in C, C++ and CUDA.

use super::conditions::Conditions;
use super::nesting::Nesting;
use super::template::{self, Placeholder};
use super::tokens::{Kind, Token, bracketed, integer, split, starts_with};
use super::{constraints, strings};
use crate::lint::asm::{Asm, Language, Promises};
use crate::model::{Direction, Selection};

pub fn read(tokens: &[Token], targets: &[Selection]) -> Vec<Asm> {
    let (mut found, mut conditions, mut nesting) = (Vec::new(), Conditions::new(targets), Nesting::default());
    let mut is_directive = false;
    for (index, token) in tokens.iter().enumerate() {
        let rest = &tokens[index..];
        if token.starts_line {
            is_directive = token.text == "#";
            if is_directive {
                conditions.follow(rest);
            }
        }
        if !is_directive {
            // The compiler drops the branch that such a test does not take, before ptxas sees it.
            let is_test = token.text.starts_with("__CUDA_ARCH")
                || starts_with(rest, &["if", "constexpr"])
                || starts_with(rest, &["if", "target"]);
            nesting.follow(rest, is_test);
            if token.text == "return" {
                nesting.follow_return(is_before_endif(rest));
            }
        }
        if matches!(token.text, "asm" | "__asm" | "__asm__") && !conditions.is_never_met() {
            // A macro may be used under any condition.
            let is_decided = !is_directive && !nesting.is_conditional();
            found.extend(statement(rest, conditions.are_met().map(|is_met| is_met && is_decided).collect()));
        }
    }
    found
}

/// Whether `#endif` follows the short statement that `tokens` start with.
fn is_before_endif(tokens: &[Token]) -> bool {
    const MOST_TOKENS: usize = 100;
    let end = tokens.iter().take(MOST_TOKENS).position(|token| token.text == ";");
    end.is_some_and(|end| starts_with(&tokens[end + 1..], &["#", "endif"]))
}

/// Reads the statement that `tokens` start with. `None` if there is none, or it is for another processor.
fn statement(tokens: &[Token], is_compiled_for: Vec<bool>) -> Option<Asm> {
    const MOST_QUALIFIERS: usize = 3;
    let qualifiers = tokens[1..].iter().take(MOST_QUALIFIERS).take_while(|token| token.kind == Kind::Word).count();
    let (inside, close, _) = bracketed(&tokens[1 + qualifiers..]).filter(|(_, close, _)| close.text == ")")?;
    let sections = split(inside, ":");
    let section = |index: usize| split(sections.get(index).copied().unwrap_or_default(), ",");

    let (mut names, mut operands, mut is_list_whole) = (Vec::new(), Vec::new(), true);
    for written in section(1).into_iter().chain(section(2)) {
        let Some((name, constraint, value)) = operand(written) else {
            is_list_whole = false;
            continue;
        };
        names.push(name);
        operands.push(constraints::operand(constraint.text.trim_matches('"'), Language::C, integer(value))?);
    }
    if !is_list_whole {
        names.clear();
        operands.clear();
    }
    constraints::apply_ties(&mut operands);

    let clobbers = section(3);
    if clobbers
        .iter()
        .any(|clobber| matches!(clobber, [name] if name.kind == Kind::String && name.text != "\"memory\""))
    {
        return None;
    }
    // Any qualifier may be a macro for `volatile`. A statement without outputs is volatile too.
    let has_outputs = operands.iter().any(|operand| operand.direction != Direction::In);
    let is_pure = qualifiers == 0 && has_outputs && clobbers.is_empty();

    let text = strings::joined(sections.first()?, Language::C)
        .and_then(|template| template::expand(&template, &operands, &['%'], |text| placeholder(text, &names)));
    let (span, promises) = (tokens[0].start..close.span().end, Promises { is_pure, memory: None });
    Some(Asm { language: Language::C, span, text, operands, promises, is_compiled_for })
}

/// The parts of `[name] "constraint" (value)`.
fn operand<'t, 's>(tokens: &'t [Token<'s>]) -> Option<(Option<&'s str>, &'t Token<'s>, &'t [Token<'s>])> {
    let (name, rest) = match tokens {
        [open, name, _, rest @ ..] if open.text == "[" => (Some(name.text), rest),
        _ => (None, tokens),
    };
    let (constraint, rest) = rest.split_first().filter(|(constraint, _)| constraint.kind == Kind::String)?;
    let (value, _, after) = bracketed(rest)?;
    after.is_empty().then_some((name, constraint, value))
}

/// Reads what follows a `%`.
fn placeholder(text: &str, names: &[Option<&str>]) -> Option<(Placeholder, usize)> {
    Some(match text.as_bytes()[1..] {
        [b'%', ..] => (Placeholder::Literal("%"), 2),
        [b'{', ..] => (Placeholder::Literal("{"), 2),
        [b'}', ..] => (Placeholder::Literal("}"), 2),
        [b'|', ..] => (Placeholder::Literal("|"), 2),
        [b'=', ..] => (Placeholder::Unique, 2),
        [b'[', ..] => {
            let (name, _) = text[2..].split_once(']')?;
            (Placeholder::Operand(names.iter().position(|known| *known == Some(name))?), name.len() + 3)
        }
        [b'0'..=b'9', ..] => {
            template::leading_number(&text[1..]).map(|(index, digits)| (Placeholder::Operand(index), digits + 1))?
        }
        // A modifier, as in `%n0`, changes what the compiler prints for an operand.
        [b'a'..=b'z', b'0'..=b'9' | b'[', ..] if !names.is_empty() => return None,
        // nvcc takes `%laneid` as it stands.
        _ => (Placeholder::Literal("%"), 1),
    })
}
