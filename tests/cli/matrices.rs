//! What the commands say of layouts and descriptors.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::sandbox::{DATABASE, Sandbox, assert_has};

const PRODUCT: &str = "mma_sync_aligned_m16n8k16_row_col_f32_f16_f16_f32";

#[test]
fn show_draws_each_layout_once() {
    let shown = Sandbox::new().run(&format!("show {PRODUCT}"));
    assert_has(&shown, "  fragments  a: mma_a<2>, 16 × 16, 2 to a register\n");
    assert_has(&shown, "\n  9          T4:2-3   T5:2-3   T6:2-3   T7:2-3   T4:6-7   T5:6-7   T6:6-7   T7:6-7\n");
    assert_has(&shown, "\n  10-11      T1:2-3   T5:2-3   T9:2-3   T13:2-3  T17:2-3  T21:2-3  T25:2-3  T29:2-3\n");
    assert_eq!(shown.matches("\nlayout ").count(), 3);
}

#[test]
fn the_json_has_the_formulas() {
    let list: Value = serde_json::from_str(&Sandbox::new().run("list --json --family mma")).unwrap();
    let product = list["instructions"].as_array().unwrap().iter().find(|entry| entry["name"] == PRODUCT).unwrap();
    let b = json!({ "operand": "b", "layout": "mma_b", "packed": 2, "elements": 4, "size": [1, 16, 8] });
    assert_eq!(product["fragments"][1], b);
    assert_eq!(list["layouts"]["mma_b"]["column"], "thread / 4");
}

/// Among them are those that no card at hand runs.
#[test]
fn the_fragments_of_each_product_have_its_shape() {
    let is_product = |opcode: &str| opcode.starts_with("mma.") || opcode.starts_with("wgmma.mma_async");
    for product in DATABASE.instructions().filter(|instruction| is_product(&instruction.opcode)) {
        let shape = product
            .opcode
            .split('.')
            .find_map(|word| word.strip_prefix('m')?.split(['n', 'k']).map(|size| size.parse().ok()).collect());
        let [m, n, k]: [u32; 3] = Vec::try_into(shape.unwrap()).unwrap();
        let is_sparse = product.opcode.contains(".sp");
        for fragment in product.fragments.iter().filter(|fragment| &*fragment.operand != "metadata") {
            let expected = match &*fragment.operand {
                "a" => [m, if is_sparse { k / 2 } else { k }],
                "b" => [k, n],
                _ => [m, n],
            };
            assert_eq!(fragment.size()[1..], expected, "{fragment} of {}", product.name);
        }
        let is_matrix = |name: &str| ["a", "b", "c", "d", "metadata"].contains(&name);
        let matrices = product.signature.operands().filter(|operand| is_matrix(&operand.name));
        assert_eq!(product.fragments.len(), matrices.count(), "{}", product.name);
    }
}

#[test]
fn used_by_keeps_what_either_language_names() {
    let sandbox = Sandbox::with(&[
        ("kernel.cu", "nvptx::layout::mma_c::row(0, 0);"),
        ("kernel.rs", "WgmmaDescriptor::new(); layout::MmaA::<2>::row(0, 0);"),
        ("t.j2", "{{ db.descriptors | chain(db.layouts) | map(attribute='name') | join(' ') }}"),
    ]);
    assert_eq!(sandbox.run("render t.j2 --used-by kernel.cu --used-by kernel.rs"), "wgmma_descriptor mma_a mma_c");
    assert_eq!(sandbox.run("render t.j2 --family wgmma --target sm_80"), "");
}

#[test]
fn diff_tells_what_breaks() {
    let file = |bits: &str, values: &str, row: &str| {
        format!(
            "enums.colour = {{ doc = 'A colour.', values = {{ {values} }} }}
            layouts.line = {{ doc = 'A line.', row = '{row}', column = 'element' }}
            descriptor = {{ name = 'word', doc = 'A word.', bits = 32, fields = {{ bits = '{bits}', name = 'paint', enum = 'colour', doc = 'Its colour.' }} }}"
        )
    };
    for (new, changed, breaks) in [
        (file("0..=1", "red = 0, blue = 1", "thread"), "word", false),
        (file("0..=1", "red = 1", "thread"), "word", true),
        (file("1..=2", "red = 0", "thread"), "word", true),
        (file("0..=1", "red = 0", "thread % 4"), "line", true),
    ] {
        let sandbox = Sandbox::with(&[("old/toy.toml", &file("0..=1", "red = 0", "thread")), ("new/toy.toml", &new)]);
        let output = sandbox.command("diff old new").output().unwrap();
        let summary = String::from_utf8(output.stdout).unwrap();
        assert_has(&summary, changed);
        assert_eq!(summary.contains("(breaking)"), breaks, "{summary}");
    }
}
