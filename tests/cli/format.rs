//! What the definition format expresses, and that files of format 1 load as they did.

use itertools::Itertools as _;
use nvgen::model::{Assembly, Ordering, Scope, Update};
use pretty_assertions::assert_eq;

use crate::sandbox::{OWN, Sandbox, assert_has};
use crate::snippets::snippets;

fn example(index: usize) -> Sandbox {
    Sandbox::with(&[("defs/example.toml", &snippets("docs/definitions.md", "toml")[index])])
}

fn names(list: &str) -> Vec<&str> {
    list.lines().filter_map(|line| line.split('\t').next()).collect()
}

#[test]
fn common_picks_the_default_output() {
    let sandbox = example(1);
    assert_eq!(
        names(&sandbox.run(&format!("list {OWN}"))).join(" "),
        "ld_acquire_gpu_u16 ld_acquire_gpu_u32 ld_acquire_gpu_u64 ld_global_u16_if ld_global_u32 ld_global_u32_if \
         ld_global_u64_if ld_shared_u32 ld_u32"
    );
    assert_eq!(sandbox.run(&format!("list {OWN} --rare")).lines().count(), 180);
    let rare = sandbox.run(&format!("show {OWN} ld.global.acquire.sys.u16"));
    for part in ["ld_acquire_sys_global_u16_if", "before every later access", "read, orders", "sm_70", "rare"] {
        assert_has(&rare, part);
    }
}

#[test]
fn a_guarded_variant_keeps_its_outputs() {
    let database = example(1).generator().load().unwrap();
    let guarded = database.instruction("ld_global_u32_if").unwrap();
    assert_eq!(guarded.statement(), "@guard ld.global.u32 value, [addr];");
    assert_eq!(
        guarded.signature.operands().join(", "),
        "guard: pred, value: &mut u32, addr: *const global u32 align 4"
    );
}

#[test]
fn several_statements_write_their_outputs_last() {
    let database = example(2).generator().load().unwrap();
    assert_eq!(
        &*Assembly::new(&database.instruction("addc_cc_u32").unwrap().signature).text,
        "{ .reg .b32 sum_; .reg .b32 carry_; .reg .u32 unused; add.cc.u32 unused, <4>, -1; \
         <opcode> sum_, <2>, <3>; addc.u32 carry_, 0, 0; mov.b32 <0>, sum_; mov.b32 <1>, carry_; }"
    );
    let wait = database.instruction("mbarrier_try_wait_parity_shared_b64_loop").unwrap();
    assert!(Assembly::new(&wait.signature).text.ends_with("bra again; done: }"));
}

#[test]
fn a_file_shares_axes_and_names_between_its_tables() {
    let file = r#"
        axes.n = { from = 8, to = 24, step = 8 }
        let.size = [{ n = 8, then = "small" }, "large"]
        instruction = [
            { doc = "A.", ptx = "a.n{{ n }}.{{ size }};", effects = "volatile" },
            { doc = "B.", ptx = "b;", effects = "volatile" },
        ]"#;
    let list = Sandbox::with(&[("defs/toy.toml", file)]).run(&format!("list {OWN}"));
    assert_eq!(names(&list), ["a_n8_small", "a_n16_large", "a_n24_large", "b"]);
}

/// A user's table that says `"*"` must not grow when a built-in one needs another value.
#[test]
fn the_shared_values_are_those_of_format_1() {
    let matrix = "b1 bf16 e2m1 e2m3 e3m2 e4m3 e5m2 f16 f32 f64 s32 s4 s8 tf32 u4 u8";
    let shapes = "m16n16k16 m16n16k8 m16n8k128 m16n8k16 m16n8k256 m16n8k32 m16n8k4 m16n8k64 m16n8k8 m32n8k16 \
                  m8n32k16 m8n8k128 m8n8k16 m8n8k32 m8n8k4";
    for (axis, values) in [
        ("scope", "cluster cta gpu sys"),
        ("space", " global shared shared::cluster shared::cta"),
        ("vec", " v2 v4 v8"),
        ("rnd", "rm rn rp rz"),
        ("ftz", " ftz"),
        ("relu", " relu"),
        ("op", "add and dec inc max min or xor"),
        ("hint", " L2::cache_hint"),
        ("shape", shapes),
        ("atype", matrix),
        ("dtype", matrix),
        ("eviction", " L1::evict_first L1::evict_last L1::no_allocate"),
        ("prefetch", " L2::128B L2::256B"),
        ("group", " cta_group::1 cta_group::2"),
        ("geometry", "1d 2d 3d a1d a2d acube cube"),
    ] {
        let file = format!(
            "[[instruction]]\ndoc = 'A.'\nptx = 'a.{{{{ {axis} }}}};'\neffects = 'volatile'\naxes.{axis} = '*'"
        );
        let database = Sandbox::with(&[("defs/toy.toml", &file)]).generator().load().unwrap();
        let mut found = database.instructions().map(|found| found.opcode[1..].trim_start_matches('.')).sorted();
        assert_eq!(found.join(" "), values, "{axis}");
    }
}

#[test]
fn an_atomic_builtin_of_format_1_is_migrated() {
    let file = r#"
        [[instruction]]
        doc = "Takes the maximum."
        ptx = "atom.acquire.cta.max.u32 {old}, [{addr}], {value};"
        outputs = "old: u32"
        inputs = ["addr: *mut u32", "value: u32"]
        effects = ["read", "write", "orders"]
        builtin = { name = "__toy_max", prototype = "UiUiD*Ui", rule = "atomic" }"#;
    let database = Sandbox::with(&[("defs/toy.toml", file)]).generator().load().unwrap();
    let atomic = database.builtin("__toy_max").unwrap().choices[0].atomic.unwrap();
    assert_eq!((atomic.update, atomic.ordering, atomic.scope), (Update::UMax, Ordering::Acquire, Scope::Cta));
    let sandbox = Sandbox::with(&[("defs/toy.toml", &format!("format = 2\n{file}"))]);
    assert_has(&sandbox.refusal(&format!("list {OWN}")), "atomic");
}

/// A built-in table may not come to need an attribute that a user's released file cannot have.
#[test]
fn a_users_shared_values_of_format_2_serve_the_built_in_tables() {
    let sandbox = Sandbox::with(&[("defs/shared/values.toml", include_str!("released/values.toml"))]);
    assert_eq!(sandbox.run("list --defs defs"), sandbox.run("list"));
}

#[test]
fn an_expression_tells_a_float_from_an_equal_integer() {
    let table = r#"[[instruction]]
        doc = "Scales."
        ptx = "scale.{{ ty }} {result}, {{ factor | string }};"
        outputs = "result: {{ ty }}"
        axes.ty = ["u32", "f32"]
        let.factor = "1.0 if ty == 'f32' else 1""#;
    let sandbox = Sandbox::with(&[("defs/toy.toml", table)]);
    for (name, ending) in [("scale_u32", ", 1;"), ("scale_f32", ", 1.0;")] {
        assert_has(&sandbox.run(&format!("show {name} {OWN}")), ending);
    }
}

#[test]
fn a_modifier_that_only_rare_variants_have_is_checked() {
    let table = "[[instruction]]\ndoc = 'Turns.'\nptx = 'turn.{{ way }};'\neffects = 'volatile'\naxes.way = ['', 'a-b']\ncommon = true";
    assert_has(
        &Sandbox::with(&[("defs/toy.toml", table)]).refusal(&format!("list {OWN}")),
        "`a-b` is not a valid modifier",
    );
}
