//! Seeded property tests of the parser of PTX.

use nvgen::ptx::{self, Item, Operand, OperandKind, Span};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::seeded;

/// What must hold for any text: every span can be cut out of it, and lies where the tree says.
fn check_spans(text: &str) {
    fn check_within(text: &str, operand: &Operand, outer: &Span) {
        let span = &operand.span;
        assert!(text.get(span.clone()).is_some() && outer.start <= span.start && span.end <= outer.end);
        operand.parts().iter().for_each(|part| check_within(text, part, span));
    }
    let module = ptx::parse(text);
    assert!(module.errors.iter().all(|error| text.get(error.span.clone()).is_some()));
    let mut end = 0;
    for statement in module.statements() {
        assert!(end <= statement.span.start);
        end = statement.span.end;
        assert_eq!(&text[statement.opcode.mnemonic.span.clone()], statement.opcode.mnemonic.text);
        for modifier in &statement.opcode.modifiers {
            assert_eq!(text[modifier.span.clone()].strip_prefix('.'), Some(modifier.text));
        }
        statement.operands.iter().for_each(|operand| check_within(text, operand, &statement.span));
    }
}

/// An operand with `~` wherever white space or a comment may stand.
fn spell(operand: &Operand) -> String {
    let parts: Vec<_> = operand.parts().iter().map(spell).collect();
    match operand.kind {
        OperandKind::Name(name, suffix) => format!("{name}{suffix}"),
        OperandKind::Integer(value) => value.to_string(),
        OperandKind::Float { bits, is_single: true } => format!("0f{bits:08X}"),
        OperandKind::Float { bits, is_single: false } => format!("0d{bits:016X}"),
        OperandKind::Not(_) => format!("!~{}", parts[0]),
        OperandKind::Negated(_) => format!("-~{}", parts[0]),
        OperandKind::Pair(_) => parts.join("~|~"),
        OperandKind::Offset(_) => parts.join("~+~"),
        OperandKind::Vector(_) => format!("{{~{}~}}", parts.join("~,~")),
        OperandKind::Address(..) => format!("[~{}~]", parts.join("~,~")),
        _ => format!("{:?}", operand.kind),
    }
}

/// The labels and statements of a text, spelt as [`statement`] spells them.
fn spell_items(module: &ptx::Module) -> Vec<String> {
    let spell_item = |item: &Item| match item {
        Item::Label(label) => Some(format!("{}~:", label.text)),
        Item::Statement(ptx::Statement { guard, opcode, operands, .. }) => {
            let guard = guard
                .iter()
                .map(|guard| format!("@{}{} ~", ["", "!"][usize::from(guard.is_negated)], guard.predicate.text));
            let operands: Vec<_> = operands.iter().map(spell).collect();
            Some(format!("{}{opcode} ~{}~;", guard.collect::<String>(), operands.join("~,~")))
        }
        _ => None,
    };
    module.items.iter().filter_map(spell_item).collect()
}

const NAME: &str = "[%$_][a-z0-9]{1,3}|[a-z][a-z0-9_]{0,3}";

fn operand() -> impl Strategy<Value = String> {
    let vector = || vec(NAME, 1..5).prop_map(|names| format!("{{~{}~}}", names.join("~,~")));
    prop_oneof![
        NAME,
        "%tid\\.[xyz]|%r1\\.b[0-3]|_|0f[0-9A-F]{8}|0d[0-9A-F]{16}",
        any::<i64>().prop_map(|value| value.to_string()),
        ("[!-]", NAME).prop_map(|(sign, name)| format!("{sign}~{name}")),
        (NAME, NAME).prop_map(|(first, second)| format!("{first}~|~{second}")),
        (NAME, any::<i32>()).prop_map(|(base, offset)| format!("[~{base}~+~{offset}~]")),
        vector(),
        (NAME, vector()).prop_map(|(texture, coordinates)| format!("[~{texture}~,~{coordinates}~]")),
    ]
}

/// A label or a statement.
fn statement() -> impl Strategy<Value = String> {
    let parts = ("(@!?%p[0-9] ~)?", "[a-z]{2,5}(\\.[a-zA-Z0-9_]{1,4}(::[a-z0-9]{1,3})?){0,4}", vec(operand(), 0..5));
    prop_oneof![
        1 => NAME.prop_map(|label| format!("{label}~:")),
        9 => parts.prop_map(|(guard, opcode, operands)| format!("{guard}{opcode} ~{}~;", operands.join("~,~"))),
    ]
}

fn gaps() -> impl Strategy<Value = Vec<&'static str>> {
    vec(select(&["", " ", "\t", "\n", "\r\n", "/* ; é */", " // }\n"][..]), 1..8)
}

fn laid_out(text: &str, gaps: &[&str]) -> String {
    text.split('~').zip(gaps.iter().cycle()).flat_map(|(piece, &gap)| [piece, gap]).collect()
}

/// Tokens of PTX in any order, and some that it does not have.
fn noise() -> impl Strategy<Value = String> {
    const TOKENS: &str = "{ } [ ] ( ) , : | ! - + * / % << @ < > = \" /* // \n é \0 . .reg .b32 .func .entry .loc .align \
        ld %r1 _ 0 1e 0x 0f1 .5 99999999999999999999 -9223372036854775808 ;";
    vec((select(TOKENS.split(' ').collect::<Vec<_>>()), " ?"), 0..24)
        .prop_map(|tokens| tokens.into_iter().map(|(token, gap)| format!("{token}{gap}")).collect())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn statements_come_back_as_written_in_any_layout(statements in vec(statement(), 1..6), gaps in gaps()) {
        let text = laid_out(&format!("{{~.reg .b32 %r<9>~,~t;~{}~}}", statements.join("~")), &gaps);
        let module = ptx::parse(&text);
        prop_assert_eq!((spell_items(&module), module.errors), (statements, Vec::new()));
        check_spans(&text);
    }

    #[test]
    fn any_text_gives_true_spans(before in noise(), statement in statement(), after in noise()) {
        check_spans(&[before, laid_out(&statement, &[""]), after].concat());
    }

    /// The line after the noise ends a comment or a string that it may have started.
    #[test]
    fn an_error_hides_no_later_statement(noise in noise(), statement in statement()) {
        let text = format!("{noise}\n*/;{}", laid_out(&statement, &[""]));
        prop_assert_eq!(spell_items(&ptx::parse(&text)).pop(), Some(statement));
    }
}

#[test]
fn deep_nesting_is_an_error_and_no_overflow() {
    for opener in ["{", "[", "(", "-", "a["] {
        assert!(!ptx::parse(&format!("add {}1;", opener.repeat(100_000))).errors.is_empty(), "{opener}");
        (0..40).for_each(|depth| check_spans(&format!("add {} // The text ends.", opener.repeat(depth))));
    }
}
