//! A seeded property test: if an edit to a table takes a public name out of any output, `diff` says that it breaks.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools as _;
use nvgen::Generator;

use crate::sampling::sample;
use crate::sandbox::{Sandbox, checkout};

/// The default release of LLVM, and the one in which only the fixture's oldest names exist.
const RELEASES: [u32; 2] = [22, 19];

/// Words that the outputs have for their own use, and that no user may rely on.
fn is_private(word: &str) -> bool {
    let is_helper_macro = word.starts_with("NVPTX_") && !word.starts_with("NVPTX_HAS_");
    is_helper_macro || word.starts_with("wrap_") || word.starts_with("like_")
}

/// The files of all outputs with code, and the words in them that `is_name` accepts. `None` if the table is refused.
fn names(sandbox: &Sandbox, side: &str) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for release in RELEASES {
        let generator = Generator::new().no_default_defs().defs(sandbox.path(side)).llvm(release);
        let outputs: &[_] = if release == RELEASES[0] { &["headers", "rust", "python", "tables"] } else { &["tables"] };
        for file in generator.render(outputs).ok()? {
            let output = file.path.split('/').next().unwrap();
            let code = file.text.lines().filter_map(|line| line.split("//").next());
            let code = code.flat_map(|line| line.split('"').step_by(2));
            let words = code.flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
            let public = words.filter(|word| is_name(word) && !is_private(word));
            names.extend(public.map(|word| format!("{word} in {output} for LLVM {release}")));
            names.insert(file.path);
        }
    }
    Some(names)
}

/// Everything that the fixture names has `zz` in it, but not its operands. Targets are named by their PTX version.
fn is_name(word: &str) -> bool {
    word.to_lowercase().contains("zz") || word.starts_with("NVPTX_HAS_") || word.starts_with("nvptx_b32x")
}

/// Each text that has one line less, one name spelt otherwise, one value changed, or one table more.
fn edits(table: &str) -> Vec<String> {
    let lines = table.lines().collect_vec();
    let without = |index| lines.iter().enumerate().filter(|(at, _)| *at != index).map(|(_, line)| line).join("\n");
    let mut edits = (0..lines.len()).filter(|&index| !lines[index].is_empty()).map(without).collect_vec();

    let words = table.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.starts_with("zz")).unique();
    edits.extend(words.map(|word| table.replace(word, &format!("{word}x"))));

    let changes = [
        ("sm_70", "sm_60"),
        ("sm_80", "sm_90"),
        ("b32", "u32"),
        ("\"s32\", ", ""),
        ("\"s32\", ", "\"s32\", \"f32\", "),
        ("..=20", "20"),
        ("19..", "20.."),
        ("::", "."),
        ("requires =", "no_wrapper = \"Gone.\"\nrequires ="),
        ("requires =", "unsupported = \"Broken.\"\nrequires ="),
        ("requires =", "suffix = \"more\"\nrequires ="),
        ("axes.ty =", "common = { ty = \"s32\" }\naxes.ty ="),
    ];
    for (from, to) in changes {
        edits.extend(table.match_indices(from).map(|(at, _)| [&table[..at], to, &table[at + from.len()..]].concat()));
    }
    let additions = ["sm_50", "sm_90"].iter().cartesian_product(["", ", {extra}"]).map(|(requires, extra)| {
        let inputs = if extra.is_empty() { "[]" } else { "'extra: u32'" };
        format!(
            "{table}\n[[instruction]]\ndoc = 'More.'\nptx = 'zzspin.{{{{ ty }}}} {{result}}{extra};'\n\
             outputs = 'result: {{{{ ty }}}}'\ninputs = {inputs}\nrequires = '{requires}'\naxes.ty = ['u64', 'f64']\n"
        )
    });
    edits.extend(additions);
    edits
}

#[test]
fn no_name_leaves_an_output_without_a_breaking_change() {
    let table = std::fs::read_to_string(checkout("tests/cli/public_names.toml")).unwrap();
    let sandbox = Sandbox::with(&[("old/zzfamily.toml", &table)]);
    let old = names(&sandbox, "old").unwrap();
    let (mut lost_some, mut lost_none, mut missed) = (0, 0, Vec::new());
    let mut rng = Rng::with_seed(1);
    for mut edited in sample(edits(&table), 60) {
        if rng.u8(..4) == 0 {
            edited = rng.choice(edits(&edited)).unwrap();
        }
        sandbox.write("new/zzfamily.toml", &edited);
        let Some(new) = names(&sandbox, "new") else { continue };
        let Some(lost) = old.difference(&new).next() else {
            lost_none += 1;
            continue;
        };
        lost_some += 1;
        let status =
            sandbox.command("diff old new --no-default-defs --defs new --deny breaking").output().unwrap().status;
        if status.code() != Some(1) {
            let comparison = pretty_assertions::StrComparison::new(&table, &edited);
            missed.push(format!("{lost} is gone, and diff gives {status}:\n{comparison}"));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    assert!(lost_some >= 10 && lost_none >= 1, "{lost_some} edits took a name, and {lost_none} did not");
}
