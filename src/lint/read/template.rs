//! Turns the template of an `asm` statement into PTX in which operands are `%0`, `%1` and so on.

use crate::lint::asm::{AsmOperand, Class, SourceText, UNIQUE};
use crate::names::is_word;

/// What a special sequence in a template stands for.
pub enum Placeholder {
    Operand(usize),
    /// An escaped character, like the `%` of `%%`.
    Literal(&'static str),
    /// A number that is unique to each copy of the statement.
    Unique,
}

/// Replaces each sequence that starts with one of `special`. `read` is given the text from there on, and returns the
/// sequence's meaning and length. The result is `None` if `read` fails, or if the text depends on an operand's value.
pub fn expand(
    template: &SourceText,
    operands: &[AsmOperand],
    special: &[char],
    mut read: impl FnMut(&str) -> Option<(Placeholder, usize)>,
) -> Option<SourceText> {
    let (text, mut ptx, mut done) = (template.as_str(), SourceText::default(), 0);
    while let Some(start) = text[done..].find(special).map(|offset| done + offset) {
        ptx.push_part(template, done..start);
        let (placeholder, length) = read(&text[start..])?;
        done = start + length;
        let replacement = match placeholder {
            Placeholder::Literal(literal) => literal.into(),
            Placeholder::Unique => UNIQUE.into(),
            Placeholder::Operand(index) => {
                let operand = operands.get(index);
                let is_register = operand.is_some_and(|operand| matches!(operand.class, Class::Register(_)));
                let before = ptx.as_str();
                let continues_word = before.ends_with(|c| is_word(c) || c == '.') || before.ends_with("::");
                let is_pasted = text[done..].starts_with(|c| is_word(c) || c == '.') || continues_word;
                // As in `.reg .b32 t<%0>;` and `.align %0`.
                let is_declared_with =
                    before.ends_with('<') && text[done..].starts_with('>') || before.trim_end().ends_with(".align");
                // A register follows an opcode without a space in `bar.sync%0`, since its name starts with `%`.
                if (is_pasted || is_declared_with) && !is_register
                    || operand.is_some_and(|operand| operand.class == Class::Text)
                {
                    return None;
                }
                match operand.map(|operand| (operand.class, operand.tied_to)) {
                    // With two characters, a finding can mark both ends of the placeholder.
                    Some((Class::Constant(Some(value)), _)) => format!("{value:2}"),
                    Some((_, Some(output))) => format!("%{output}"),
                    _ => format!("%{index}"),
                }
            }
        };
        ptx.push_replacement(&replacement, template.locate(&(start..done)));
    }
    ptx.push_part(template, done..text.len());
    Some(ptx)
}

/// The number that `text` starts with, and how many digits it has.
pub fn leading_number(text: &str) -> Option<(usize, usize)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, digits))
}
