//! Parses one operand, and works out its value if it is constant.

use super::tokens::{Kind, Tokens};
use super::tree::{Operand, OperandKind, SyntaxError};

/// Deeper nesting is an error, so that no text can overflow the stack.
const MOST_DEPTH: usize = 32;

/// The binary operators of constant expressions, from the one that binds most tightly.
const PRECEDENCE: [&[&str]; 8] = [
    &["*", "/", "%"],
    &["+", "-"],
    &["<<", ">>"],
    &["<", ">", "<=", ">=", "==", "!="],
    &["&"],
    &["^"],
    &["|"],
    &["&&", "||", "?", ":"],
];

pub fn operand<'t>(tokens: &mut Tokens<'t>, depth: usize) -> Result<Operand<'t>, SyntaxError> {
    let (mut terms, mut operators) = (vec![term(tokens, depth)?], Vec::new());
    while PRECEDENCE.iter().any(|level| level.contains(&tokens.next.text)) {
        operators.push(tokens.take().text);
        terms.push(term(tokens, depth)?);
    }
    Ok(joined(terms, &operators))
}

fn joined<'t>(mut terms: Vec<Operand<'t>>, operators: &[&str]) -> Operand<'t> {
    let span = terms[0].span.start..terms[terms.len() - 1].span.end;
    let kind = match (value(&terms, operators), operators) {
        (_, []) => return terms.remove(0),
        (Some(value), _) => OperandKind::Integer(value),
        (None, ["|"]) => OperandKind::Pair(Box::new([terms.remove(0), terms.remove(0)])),
        (None, ["+" | "-", ..]) if terms[0].name().is_some() => {
            // With zero in place of the name, the rest is the offset, sign included.
            let zero = Operand { kind: OperandKind::Integer(0), span: terms[1].span.clone() };
            let name = std::mem::replace(&mut terms[0], zero);
            let offset = match value(&terms, operators) {
                Some(value) => OperandKind::Integer(value),
                None if operators == ["+"] => terms.remove(1).kind,
                None => OperandKind::Expression(terms.split_off(1)),
            };
            OperandKind::Offset(Box::new([name, Operand { kind: offset, span: terms[0].span.start..span.end }]))
        }
        (None, _) => OperandKind::Expression(terms),
    };
    Operand { kind, span }
}

/// The value of integers joined by arithmetic and bitwise operators.
fn value(terms: &[Operand], operators: &[&str]) -> Option<i64> {
    let Some(loosest) = PRECEDENCE.iter().rev().find(|level| operators.iter().any(|found| level.contains(found)))
    else {
        return if let OperandKind::Integer(value) = terms[0].kind { Some(value) } else { None };
    };
    let (mut total, mut start) = (0_i64, 0);
    for end in (0..terms.len()).filter(|&index| operators.get(index).is_none_or(|found| loosest.contains(found))) {
        let part = value(&terms[start..=end], &operators[start..end])?;
        total = match start.checked_sub(1).map_or("+", |before| operators[before]) {
            "+" => total.wrapping_add(part),
            "-" => total.wrapping_sub(part),
            "*" => total.wrapping_mul(part),
            "/" => total.checked_div(part)?,
            "%" => total.checked_rem(part)?,
            "<<" => total.checked_shl(part.try_into().ok()?)?,
            ">>" => total.checked_shr(part.try_into().ok()?)?,
            "&" => total & part,
            "^" => total ^ part,
            "|" => total | part,
            _ => return None,
        };
        start = end + 1;
    }
    Some(total)
}

fn term<'t>(tokens: &mut Tokens<'t>, depth: usize) -> Result<Operand<'t>, SyntaxError> {
    let start = tokens.next.span.start;
    if depth > MOST_DEPTH {
        return Err(SyntaxError { message: "this is nested too deeply".into(), ..tokens.expected("") });
    }
    let kind = match (tokens.next.kind, tokens.next.text) {
        (Kind::Name, _) => {
            let name = Operand { kind: OperandKind::Name(tokens.take().text, suffix(tokens)), span: start..tokens.end };
            if tokens.eat("[") {
                let index = operand(tokens, depth + 1)?;
                tokens.expect("]")?;
                OperandKind::Offset(Box::new([name, index]))
            } else {
                name.kind
            }
        }
        (Kind::Number | Kind::Dotted, text) => {
            let number = number(text).ok_or_else(|| tokens.expected("an operand"))?;
            tokens.take();
            number
        }
        (_, "{") => OperandKind::Vector(enclosed(tokens, "}", depth)?),
        (_, "[") => OperandKind::Address(enclosed(tokens, "]", depth)?, suffix(tokens)),
        (_, "(") => match enclosed(tokens, ")", depth)? {
            parts if parts.len() != 1 || parts[0].name().is_some() => OperandKind::List(parts),
            mut constant => constant.remove(0).kind,
        },
        (_, "!" | "-" | "+" | "~") => signed(tokens.take().text, term(tokens, depth + 1)?),
        _ => return Err(tokens.expected("an operand")),
    };
    Ok(Operand { kind, span: start..tokens.end })
}

fn suffix<'t>(tokens: &mut Tokens<'t>) -> &'t str {
    if tokens.next.kind == Kind::Dotted && tokens.is_on_line() { tokens.take().text } else { "" }
}

fn signed<'t>(sign: &str, inner: Operand<'t>) -> OperandKind<'t> {
    match (sign, &inner.kind) {
        ("+", _) => inner.kind,
        ("-", &OperandKind::Integer(value)) => OperandKind::Integer(value.wrapping_neg()),
        ("~", &OperandKind::Integer(value)) => OperandKind::Integer(!value),
        ("!", &OperandKind::Integer(value)) => OperandKind::Integer((value == 0).into()),
        ("-", &OperandKind::Float { bits, is_single }) => {
            OperandKind::Float { bits: bits ^ 1 << if is_single { 31 } else { 63 }, is_single }
        }
        ("-", _) => OperandKind::Negated(Box::new(inner)),
        ("!", _) => OperandKind::Not(Box::new(inner)),
        _ => OperandKind::Expression(vec![inner]),
    }
}

/// The operands between the next token, which is a bracket, and `close`.
fn enclosed<'t>(tokens: &mut Tokens<'t>, close: &str, depth: usize) -> Result<Vec<Operand<'t>>, SyntaxError> {
    tokens.take();
    let mut parts = Vec::new();
    // Only the list of a call's arguments may be empty.
    let mut has_more = close != ")" || tokens.next.text != close;
    while has_more {
        parts.push(operand(tokens, depth + 1)?);
        has_more = tokens.eat(",");
    }
    tokens.expect(close).map(|()| parts)
}

fn number(text: &str) -> Option<OperandKind<'static>> {
    let lower = text.to_ascii_lowercase();
    let integer = |digits: &str, radix| {
        let value = u64::from_str_radix(digits.strip_suffix('u').unwrap_or(digits), radix).ok()?;
        Some(OperandKind::Integer(value.cast_signed()))
    };
    let float = |digits: &str, is_single| {
        let is_whole = digits.len() == if is_single { 8 } else { 16 };
        Some(OperandKind::Float { bits: u64::from_str_radix(digits, 16).ok().filter(|_| is_whole)?, is_single })
    };
    match lower.split_at_checked(2) {
        Some(("0x", digits)) => integer(digits, 16),
        Some(("0b", digits)) => integer(digits, 2),
        Some(("0f", digits)) => float(digits, true),
        Some(("0d", digits)) => float(digits, false),
        _ if lower.contains(['.', 'e']) => {
            Some(OperandKind::Float { bits: lower.parse::<f64>().ok()?.to_bits(), is_single: false })
        }
        _ => integer(&lower, if lower.starts_with('0') { 8 } else { 10 }),
    }
}
