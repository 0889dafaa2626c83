//! Only meaning reaches the outputs, and an edit reaches only what it concerns.

use nvgen::{File, Generator};
use pretty_assertions::assert_eq;
use similar::{ChangeTag, TextDiff};

use crate::sandbox::{GENERATED, OUTPUTS, Sandbox, TOY, checkout, tree};

fn render(generator: &Generator) -> Vec<File> {
    generator.render(&OUTPUTS).unwrap()
}

fn render_toy(text: &str) -> Vec<File> {
    render(&Sandbox::with(&[("defs/toy.toml", text)]).generator())
}

/// The paths of the files that differ.
fn changed<'a>(old: &'a [File], new: &[File]) -> Vec<&'a str> {
    assert!(old.iter().map(|file| &file.path).eq(new.iter().map(|file| &file.path)));
    old.iter().zip(new).filter(|(old, new)| old != new).map(|(file, _)| &*file.path).collect()
}

/// A file with its tables in reverse order, and a comment before each.
fn reversed(text: &str) -> String {
    let mut parts = vec![String::new()];
    for line in text.split_inclusive('\n') {
        if ["[[instruction]]", "[[intrinsic]]", "[[builtin]]"].contains(&line.trim_end()) {
            parts.push("# A comment.\n".into());
        }
        parts.last_mut().unwrap().push_str(line);
    }
    parts[1..].reverse();
    parts.concat()
}

#[test]
fn windows_files_change_no_byte() {
    let sandbox = Sandbox::new();
    for folder in ["defs", "templates"] {
        for (path, text) in tree(&checkout(folder)) {
            sandbox.write(&format!("{folder}/{path}"), &format!("\u{feff}{}", text.replace('\n', "\r\n")));
        }
    }
    let resaved = render(&sandbox.generator().templates(sandbox.path("templates")));
    assert_eq!(changed(&GENERATED, &resaved), [""; 0]);
}

#[test]
fn comments_and_the_order_of_tables_change_no_byte() {
    let sandbox = Sandbox::new();
    for (path, text) in tree(&checkout("defs")) {
        sandbox.write(&format!("defs/{path}"), &reversed(&text));
    }
    assert_eq!(changed(&GENERATED, &render(&sandbox.generator())), [""; 0]);
}

#[test]
fn the_order_of_axes_values_effects_and_shorthands_changes_no_byte() {
    let toy = format!("{TOY}let = {{ a = 'way', b = 'a' }}\nwhen = 'b'\n");
    let axes = r#"{ way = ["left", "right"], ty = ["s32", "u32", "s64", "u64"] }"#;
    let reordered = toy
        .replace(axes, r#"{ ty = ["u64", "s32", "s64", "u32"], way = ["right", "left"] }"#)
        .replace(r#""read", "write""#, r#""write", "read""#)
        .replace("a = 'way', b = 'a'", "b = 'a', a = 'way'");
    assert!(!reordered.contains(axes));
    assert_eq!(changed(&render_toy(&toy), &render_toy(&reordered)), [""; 0]);
}

#[test]
fn the_loss_of_any_variant_moves_and_renames_nothing() {
    let generator = |text: &str| {
        let sandbox = Sandbox::with(&[("defs/toy.toml", text)]);
        render(&Generator::new().defs(sandbox.path("defs")).families(["toy", "warp"]))
    };
    // Three of a shape, because a wrapper that is left alone with its shape is written out in full.
    let toy = TOY.replace(r#""right"]"#, r#""right", "up"]"#);
    let old = generator(&toy);
    for (way, ty) in
        ["left", "right", "up"].into_iter().flat_map(|way| ["s32", "u32", "s64", "u64"].map(|ty| (way, ty)))
    {
        let new = generator(&format!("{toy}exclude = {{ way = '{way}', ty = '{ty}' }}\n"));
        assert!(changed(&old, &new).iter().all(|path| !path.contains("warp")));
        for (old, new) in old.iter().zip(&new) {
            let diff = TextDiff::from_lines(&old.text, &new.text);
            // A count may change, and a heading or a test function that is named after the entry.
            let added: Vec<_> = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Insert).collect();
            // In C++, a syntax line becomes two, with new slots and their messages.
            assert!(
                added.len() <= if new.path.ends_with(".hpp") { 14 } else { 2 },
                "{} without {way}.{ty}: {added:#?}",
                new.path
            );
        }
    }
}

#[test]
fn a_changed_version_changes_a_few_lines_of_the_generic_calls() {
    let header = |defs: &Sandbox| {
        let files = defs.generator().families(["ld"]).render(&["headers"]).unwrap();
        files.into_iter().find(|file| file.path.ends_with("ld.hpp")).unwrap().text
    };
    let text = std::fs::read_to_string(checkout("defs/ld.toml")).unwrap();
    let edited = text.replace(r#"weak = { requires = "sm_70" }"#, r#"weak = { requires = "sm_72" }"#);
    let [old, new] = [text, edited].map(|text| header(&Sandbox::with(&[("defs/ld.toml", &text)])));
    let diff = TextDiff::from_lines(&old, &new);
    let changes: Vec<_> = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Equal).collect();
    assert!((1..=6).contains(&changes.len()), "{changes:#?}");
}
