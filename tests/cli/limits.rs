//! Input past a limit is refused, before it costs much.

use std::time::{Duration, Instant};

use crate::sandbox::{OWN, Sandbox, TOY, assert_has};

/// Generous, for an unoptimised build on a busy machine. Without its limit, most cases would take hours.
const PATIENCE: Duration = Duration::from_secs(30);

const FOREVER: &str = "{% for a in range(9999) %}{% for b in range(9999) %}{% for c in range(9999) %}";
const END: &str = "{% endfor %}{% endfor %}{% endfor %}";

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
        (table("{{ x0 }}", &format!("{one}\n{doubling}let.x15 = 'a'")), "longer than 4096 bytes"),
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
fn the_built_in_templates_take_what_the_definitions_may_hold() {
    // Each wrapper has a shape of its own, and so takes thousands of steps.
    let wide =
        format!("{}\ninputs = ['x{{{{ a }}}}: [u32; 8]', 'y{{{{ b }}}}: [f16x2; 8]', 'z: [u8; 8]']", axes(100, 40));
    let sandbox =
        Sandbox::with(&[("defs/big.toml", &table("x", &wide).replace(";'", " {x{{ a }}}, {y{{ b }}}, {z};'"))]);
    sandbox.run(&format!("headers {OWN} --out out"));
    assert_has(&sandbox.read("out/nvptx/big.h"), "ptx_op_a49_b39(");
    sandbox.write("templates/_unused.j2", "");
    assert_refused(&sandbox, "headers --templates templates --out out", "more steps than the limit");
}

#[test]
fn long_lists_count_toward_the_limit() {
    for list in ["db.instructions", "db.families[0].instructions", "db.families[0].ir_modules"] {
        let text = format!("{FOREVER}{{{{ {list} | length }}}}{END}");
        let start = Instant::now();
        assert_has(&Sandbox::with(&[("loop.j2", &text)]).refusal("render loop.j2 --family atom"), "more steps");
        assert!(start.elapsed() < PATIENCE, "{list}");
    }
}

#[test]
fn comparing_entries_counts_toward_the_limit() {
    // By its steps alone, each is within the limit.
    for (turns, work) in [(500, "all[-1] in all"), (20, "all | unique | length"), (25, "all | sort | length")] {
        let text =
            format!("{{% set all = db.instructions %}}{{% for _ in range({turns}) %}}{{{{ {work} }}}}{{% endfor %}}");
        assert_has(&Sandbox::with(&[("loop.j2", &text)]).refusal("render loop.j2"), "more steps");
    }
}

#[track_caller]
fn assert_template_refused(text: &str, message: &str) {
    let sandbox = Sandbox::with(&[("defs/toy.toml", TOY), ("templates/own/[family].j2", text)]);
    assert_refused(&sandbox, "all --templates templates --out out", message);
}

#[test]
fn templates_have_limits() {
    for (text, message) in [
        (format!("{FOREVER}{END}"), "more steps than the limit"),
        (format!("{FOREVER}{}{END}", "x".repeat(9999)), "more steps than the limit"),
        ("{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}".into(), "recursion limit"),
        ("{% include 'own/[family].j2' %}".into(), "recursion limit"),
        (format!("{{{{ {}1 }}}}", "(".repeat(200)), "recursion limit"),
        (format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(200_000)), "more than 5000 `elif` tags"),
        ("{{ ('a ' * 999999) | comment('x' * 99999) }}".into(), "a leader may have 58 bytes"),
    ] {
        assert_template_refused(&text, message);
    }
}

#[test]
fn no_chain_of_operators_overflows_the_stack() {
    for link in ["1+", "a~", "-", "not ", "a.", "a|", "a[0].", "a().", "a if a else ", "a and ", "(", "[", "[1,"] {
        assert_template_refused(&format!("{{{{ {}a }}}}", link.repeat(200_000)), "more than 500 tokens");
    }
    let rebinding = format!("{{% with a = 1{} %}}{{% endwith %}}", ", a = [a]".repeat(200_000));
    assert_template_refused(&rebinding, "more than 500 tokens");
}

#[test]
fn no_kept_value_overflows_the_stack() {
    let (deep, cyclic, large) = ("nested more than 64 deep", "cannot hold a namespace", "more steps than the limit");
    for (step, message) in [
        ("{% set it.x = [it.x] %}", deep),
        ("{% set it.x = it.x, 1 %}", deep),
        ("{% set it.x = {'a': it.x} %}", deep),
        ("{% set it.x = it.x | batch(1) %}", deep),
        ("{% set it.x = it.x + [it.x] %}", large),
        ("{% set it.x | chain([it.x]) %}{% endset %}", deep),
        ("{% with x = [it.x] %}{% set it.x = x %}{% endwith %}", deep),
        ("{% set it.x = it %}{{ it }}", cyclic),
        ("{% set it.x = it.x + [it] %}{{ it }}", cyclic),
        ("{% set it.x = namespace(x=it.x) %}", cyclic),
        ("{% set it.x = loop %}", cyclic),
        ("{% set it.x = it.x[0:] %}", large),
        ("{% set it.x = it.x | reverse %}", large),
        ("{% set it.x = it.x + [1] %}", large),
        ("{% set it.x = it.x + it.x %}", large),
        ("{% set it.x = it.x ~ it.x %}", large),
        ("{% set it.x = [it.x, it.x] %}", large),
        ("{% set x = [[[1] * 999] * 999] * 999 %}", large),
    ] {
        assert_template_refused(&format!("{{% set it = namespace(x=[1]) %}}{FOREVER}{step}{END}"), message);
    }
    assert_template_refused(&format!("{{% set x = 1 %}}{}", "{% set x = [x] %}".repeat(1000)), deep);
}

#[test]
fn the_deepest_input_within_the_limits_fits_any_thread() {
    let wrapped = format!("a{}", "|batch(1)".repeat(98));
    let nested = format!("{{% for a in [{wrapped}] %}}").repeat(140) + "{{ a | string | length }}";
    let sandbox = Sandbox::with(&[
        ("defs/toy.toml", &TOY.replace("Spins", &format!("{{{{ {}1 }}}}", "-".repeat(4000)))),
        (
            "templates/own/branches.j2",
            &format!("{{% if 0 %}}{}{{% else %}}x{{% endif %}}", "{% elif 0 %}".repeat(5000)),
        ),
        ("templates/own/items.j2", &format!("{{{{ [{}] | length }}}}", "1 + 1, ".repeat(10_000))),
        ("templates/own/values.j2", &format!("{{% set a = [1] %}}{nested}{}", "{% endfor %}".repeat(140))),
    ]);
    let generator = sandbox.generator().templates(sandbox.path("templates"));
    let small = std::thread::Builder::new().stack_size(256 << 10).spawn(move || generator.render(&["own"]));
    let files = small.unwrap().join().unwrap().unwrap();
    let brackets = (1 + 140 * 98) * 2;
    assert_eq!(Vec::from_iter(files.iter().map(|it| &it.text)), ["x", "10000", &(brackets + 1).to_string()]);
}
