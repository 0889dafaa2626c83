//! The spellings of an opcode that mean the same.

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

/// The width of a plain type, like `u32`.
pub fn bits(modifier: &str) -> Option<usize> {
    modifier.strip_prefix(['b', 'u', 's', 'f'])?.parse().ok()
}

fn is_type(modifier: &str) -> bool {
    let letters = modifier.find(|c: char| c.is_ascii_digit()).map(|digit| &modifier[..digit]);
    matches!(letters, Some("b" | "u" | "s" | "f" | "bf" | "tf" | "e" | "ue")) || modifier == "pred"
}

#[cfg(test)]
mod tests {
    use super::normal_form;

    #[test]
    fn spellings_of_one_instruction_are_equal() {
        for (a, b) in [
            ("atom.cta.relaxed.shared::cta.max.u32", "atom.relaxed.cta.shared.max.u32"),
            ("ld.global.nc.v2.f32", "ld.global.nc.v2.b32"),
        ] {
            assert_eq!(normal_form(a), normal_form(b));
        }
    }

    #[test]
    fn different_instructions_stay_apart() {
        for (a, b) in [
            ("atom.max.u32", "atom.max.s32"),
            ("cvt.rn.f16.bf16", "cvt.rn.bf16.f16"),
            ("atom.shared.cluster.add.u32", "atom.shared::cluster.add.u32"),
            ("cp.global.shared", "cp.shared.global"),
            ("mma.row.col", "mma.col.row"),
            ("ld.b32", "ld.b64"),
        ] {
            assert_ne!(normal_form(a), normal_form(b));
        }
    }
}
