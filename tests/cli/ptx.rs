//! The parser of PTX.

use itertools::Itertools as _;
use nvgen::ptx::{self, Item, Operand, OperandKind};
use pretty_assertions::assert_eq;

/// An operand in one spelling, with the kind of each part.
fn shape(operand: &Operand) -> String {
    let parts = operand.parts().iter().map(shape).join(" ");
    match &operand.kind {
        OperandKind::Name(name, suffix) => format!("{name}{suffix}"),
        OperandKind::Integer(value) => value.to_string(),
        OperandKind::Float { bits, is_single: true } => format!("{}f", f32::from_bits(*bits as u32)),
        OperandKind::Float { bits, is_single: false } => format!("{}d", f64::from_bits(*bits)),
        OperandKind::Address(_, suffix) => format!("Address({parts}){suffix}"),
        other => format!("{}({parts})", format!("{other:?}").split('(').next().unwrap()),
    }
}

fn outline(text: &str) -> Vec<String> {
    let item = |item: &Item| match item {
        Item::Open(_) => "{".into(),
        Item::Close(_) => "}".into(),
        Item::Label(label) => format!("{}:", label.text),
        Item::Declaration(declaration) => {
            let names = declaration.variables.iter().map(|variable| variable.name.text).join(" ");
            format!("{} {} {names}", declaration.space.text, declaration.modifiers.last().unwrap().text)
        }
        Item::Function(header) => {
            format!("{} {} -> {}", header.name.text, header.parameters.len(), header.results.len())
        }
        Item::Directive(directive) => format!(".{} {}", directive.name.text, directive.arguments),
        Item::Statement(statement) => {
            let guard = statement.guard.iter().map(|guard| format!("@{}:{}", guard.predicate.text, !guard.is_negated));
            guard.chain([statement.opcode.to_string()]).chain(statement.operands.iter().map(shape)).join(" ")
        }
        other => panic!("{other:?}"),
    };
    let module = ptx::parse(text);
    let errors = module.errors.iter().map(|error| format!("{} ({})", error.message, &text[error.span.clone()]));
    module.items.iter().map(item).chain(errors).collect()
}

#[test]
fn operands_have_their_shapes_and_values() {
    for (text, expected) in [
        ("ld.global.v2.u32\t{%r1, _}, [%rd1+-8];", "ld.global.v2.u32 Vector(%r1 _) Address(Offset(%rd1 -8))"),
        ("ld .param::entry .u8 a,[p - 2*4 + 1].unified;", "ld.param::entry.u8 a Address(Offset(p -7)).unified"),
        ("@!%p1 setp.eq.and.s32 p|q, 010, 0x1FU, !r;", "@%p1:false setp.eq.and.s32 Pair(p q) 8 31 Not(r)"),
        ("tex.2d.v4.f32.s32 {a,b}|p, [t, {x, y}];", "tex.2d.v4.f32.s32 Pair(Vector(a b) p) Address(t Vector(x y))"),
        ("fma.rn.f32 d, 0f3F800000, -1.5e-1, .5;", "fma.rn.f32 d 1f -0.15d 0.5d"),
        ("lop3.b32 %0, (0xF0 & 0xCC) | 0xAA, 1 << 2 + 1, ~0;", "lop3.b32 %0 234 8 -1"),
        ("vmad.sp::2:4 $0, -%r1.b0, %tid.x, 4 * n;", "vmad.sp::2:4 $0 Negated(%r1.b0) %tid.x Expression(4 n)"),
        ("call.uni (r), f, (\n a, // first\n b /* second */);", "call.uni List(r) f List(a b)"),
        ("mov.u64 p, table[2];", "mov.u64 p Offset(table 2)"),
    ] {
        assert_eq!(outline(text), [expected]);
    }
}

#[test]
fn a_module_reads_as_compilers_print_it() {
    let text = r#".version 8.0
        .target sm_90a, debug
        .extern .func (.param .b32 r) f(.param .b64 a, .param .align 8 .b8 b[16]);
        .global .attribute(.managed) .align 4 .b8 data[2][2] = {{1, 2}, {3, generic(x)}};
        .visible .entry k() .maxntid 32, 1, 1
        { .reg .b32 %r<3>, t;
          .loc 1 2 3
        $L__BB0_1: .pragma "nounroll; //";
          bra.uni $L__BB0_1; }
        .section .debug_info { .b32 .debug_abbrev
        .b8 1, 2 }"#;
    let expected = r#".version 8.0|.target sm_90a, debug|f 2 -> 1|global b8 data|k 0 -> 0|{|reg b32 %r t|.loc 1 2 3|
        $L__BB0_1:|.pragma "nounroll; //"|bra.uni $L__BB0_1|}|.section .debug_info|{|.b32 .debug_abbrev|.b8 1, 2|}"#;
    assert_eq!(outline(text), expected.split('|').map(str::trim).collect_vec());
}

#[test]
fn it_goes_on_after_an_error() {
    assert_eq!(
        outline("add.s32 a b; # x; .reg p; { mov.b32 a, [b; neg.s32 a, b } ret"),
        [
            "add.s32 a Unreadable()",
            "{",
            "mov.b32 a Unreadable()",
            "neg.s32 a b",
            "}",
            "ret",
            "expected `,` or `;`, found `b` (b)",
            "expected an opcode, found `#` (#)",
            "expected a type, found `p` (p)",
            "expected `]`, found `;` (;)",
            "expected `;`, found `}` (})",
            "expected `;` at the end ()",
        ]
    );
    assert_eq!(ptx::parse(&format!("mov.b32 a, {};", "{".repeat(100_000))).errors.len(), 1);
}
