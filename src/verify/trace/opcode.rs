//! The spellings of an opcode that mean the same.

use super::flow::bits;

/// Instructions that only carry bits, so that a type says no more than its width.
const CARRIERS: [&str; 4] = ["ld", "ldu", "st", "mov"];

/// One spelling for all orders of an opcode's modifiers. Types, spaces and layouts keep their order, since it says
/// which operand each is for.
pub fn normal_form(opcode: &str) -> String {
    let mut parts = opcode.split('.').map(|part| if part == "shared::cta" { "shared" } else { part });
    let name = parts.next().unwrap_or_default();
    let untyped = |part: &str| match bits(part) {
        Some(bits) if CARRIERS.contains(&name) => format!("b{bits}"),
        _ => part.to_owned(),
    };
    let mut modifiers: Vec<String> = parts.map(untyped).collect();
    modifiers.sort_by_cached_key(|part| match part.split("::").next() {
        Some("global" | "shared") => (1, String::new()),
        Some("row" | "col") => (2, String::new()),
        _ if is_type(part) => (3, String::new()),
        _ => (0, part.clone()),
    });
    modifiers.iter().fold(name.to_owned(), |text, part| text + "." + part)
}

fn is_type(modifier: &str) -> bool {
    let letters = modifier.find(|c: char| c.is_ascii_digit()).map(|digit| &modifier[..digit]);
    matches!(letters, Some("b" | "u" | "s" | "f" | "bf" | "tf" | "e" | "ue")) || modifier == "pred"
}
