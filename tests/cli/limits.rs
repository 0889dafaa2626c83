//! Input past a limit is refused, before it costs much.

use std::time::{Duration, Instant};

use crate::sandbox::{OWN, Sandbox, TOY, assert_has};

/// Generous, for an unoptimised build on a busy machine. Without its limit, most cases would take hours.
const PATIENCE: Duration = Duration::from_secs(30);

#[track_caller]
fn assert_refused(sandbox: &Sandbox, command: &str, message: &str) {
    let start = Instant::now();
    assert_has(&sandbox.refusal(&format!("{command} {OWN}")), message);
    assert!(start.elapsed() < PATIENCE, "{message}");
}

fn table(doc: &str, rest: &str) -> String {
    format!("[[instruction]]\ndoc = \"{doc}\"\nptx = 'op.a{{{{ a }}}}.b{{{{ b }}}};'\neffects = 'volatile'\n{rest}\n")
}

fn axes(a: usize, b: usize) -> String {
    format!("axes = {{ a = {:?}, b = {:?} }}", Vec::from_iter(0..a), Vec::from_iter(0..b))
}

#[test]
fn definitions_have_limits() {
    let one = axes(1, 1);
    let many_axes: String = (0..1000).map(|index| format!("axes.x{index} = [1, 2]\n")).collect();
    let doubling: String = (0..15).map(|index| format!("let.x{index} = 'x{0} ~ x{0}'\n", index + 1)).collect();
    for (text, message) in [
        ("#".repeat(5 << 20), "is larger than 4194304 bytes"),
        (table(&"x".repeat(20_000), &one), "more than 16384 bytes"),
        (table("x", &axes(100_000, 1)), "more than 10000 items"),
        (table("x", &axes(1000, 1000)), "more than 50000 variants"),
        (table("x", &axes(200, 200)).repeat(6), "more than 200000 variants"),
        (table("x", &many_axes), "more than 48 axes"),
        (table(&format!("{{{{ a }}}}{{{{ b }}}}{}", "x".repeat(16_000)), &axes(200, 200)), "bytes of text"),
        (table("{{ 'x' * 99999999 }}", &axes(200, 200)), "more than 1000 steps"),
        (table("{{ range(99999) | sum }}", &one), "unknown axis `range`"),
        (table("{{ [[[1] * 99] * 99] * 99 }}", &one), "gives a list or a map"),
        (table(&"{{ 'x' * 4000 }}".repeat(1000), &one), "gives more than 16384 bytes"),
        (table("{{ x0 }}", &format!("{one}\n{doubling}let.x15 = 'a'")), "more than 4096 bytes"),
        (table(&format!("{{{{ {}1{} }}}}", "(".repeat(1500), ")".repeat(1500)), &one), "recursion limit"),
        (table(&format!("{{{{ {}c }}}}", "a+".repeat(2000)), &one), "defs/big.toml:2"),
        (format!("doc = {}", "[".repeat(100_000)), "defs/big.toml:1"),
        ("=\n".repeat(20_000), "more errors"),
    ] {
        assert_refused(&Sandbox::with(&[("defs/big.toml", &text)]), "list", message);
    }
}

#[test]
fn requirements_do_not_multiply() {
    let requires = format!("requires = {:?}", ["sm_50 | sm_60 | sm_70"; 40]);
    let sandbox = Sandbox::with(&[("defs/big.toml", &table("x", &format!("{}\n{requires}", axes(1, 1))))]);
    assert_has(&sandbox.run(&format!("list {OWN}")), "\tsm_50 and PTX 4.0\n");
}

#[test]
fn templates_have_limits() {
    let forever = |body: &str| "{% for _ in range(9999) %}".repeat(3) + body + &"{% endfor %}".repeat(3);
    for (text, message) in [
        (forever(""), "more than 100000000 steps"),
        (forever(&"x".repeat(9999)), "this template"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}".into(), "recursion limit"),
        ("{% include 'own/[family].j2' %}".into(), "recursion limit"),
        (format!("{{{{ {}1 }}}}", "(".repeat(200)), "recursion limit"),
        ("{{ ('a ' * 999999) | comment('x' * 99999) }}".into(), "a leader may have 58 bytes"),
    ] {
        let sandbox = Sandbox::with(&[("defs/toy.toml", TOY), ("templates/own/[family].j2", &text)]);
        assert_refused(&sandbox, "all --templates templates --out out", message);
    }
}
