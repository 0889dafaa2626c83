//! A name in a user's table is refused at its line, or the generated code compiles. The names that are tried are the
//! words of the generated code itself, since only those can clash with it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use heck::ToSnakeCase as _;
use itertools::Itertools as _;
use nvgen::Generator;

use super::compilers::{Compiler, level};
use crate::sampling::sample;
use crate::tools::{self, scratch};

/// Each uses `NAME` in one role. `INDEX` tells the copies apart.
const ROLES: [&str; 8] = [
    "[[instruction]]\ndoc = 'x'\nptx = 'NAME.{{ ty }} {value};'\noutputs = 'value: {{ ty }}'\naxes.ty = ['u32', 'f32']",
    "[[instruction]]\ndoc = 'x'\nptx = 'NAME;'\neffects = 'volatile'",
    "[[instruction]]\ndoc = 'x'\nptx = 'modified.NAME;'\neffects = 'volatile'",
    "[[descriptor]]\nname = 'NAME'\ndoc = 'x'\nbits = 32\nfields = { bits = 0, name = 'only', doc = 'x' }",
    "[[descriptor]]\nname = 'with_field_INDEX'\ndoc = 'x'\nbits = 32\nfields = [{ bits = 0, name = 'NAME', doc = 'x' }, { bits = '1..=9', name = 'only', doc = 'x' }]",
    "[enums.NAME]\ndoc = 'x'\nvalues.only = 0\n[[descriptor]]\nname = 'with_enum_INDEX'\ndoc = 'x'\nbits = 32\nfields = { bits = 0, name = 'only', enum = 'NAME', doc = 'x' }",
    "[enums.enum_INDEX]\ndoc = 'x'\nvalues.NAME = 0\n[[descriptor]]\nname = 'with_value_INDEX'\ndoc = 'x'\nbits = 32\nfields = { bits = 0, name = 'only', enum = 'enum_INDEX', doc = 'x' }",
    "[layouts.NAME]\ndoc = 'x'\nmatrix = 'thread / 8'\nrow = 'thread % 8'\ncolumn = 'element'",
];

fn generator(folder: &Path, entries: &str) -> Generator {
    fs::create_dir_all(folder.join("defs")).unwrap();
    let base = fs::read_to_string(tools::checkout("tests/toolchain/wrappers/own_names.toml")).unwrap();
    fs::write(folder.join("defs/own.toml"), format!("{entries}\n{base}")).unwrap();
    Generator::new().no_default_defs().defs(folder.join("defs"))
}

/// The words outside comments and strings, as a table would spell them.
fn generated_words(folder: &Path) -> BTreeSet<String> {
    let files = generator(folder, "").render(&["headers", "rust"]).unwrap();
    let lines = files.iter().flat_map(|file| file.text.lines()).filter_map(|line| line.split("//").next());
    let code = lines.flat_map(|line| line.split('"').step_by(2));
    let words = code.flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    let words = words.filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic()) && !word.starts_with("NVPTX"));
    let spelt = words.map(|word| if word.starts_with(char::is_lowercase) { word.into() } else { word.to_snake_case() });
    // Of the many private names, which end in an underscore, the short ones are enough.
    spelt.filter(|word| !word.contains("base") && (!word.ends_with('_') || word.len() <= 6)).collect()
}

/// A generator for those of the entries that nvgen accepts.
fn without_refused(folder: &Path, mut entries: Vec<String>) -> Generator {
    loop {
        let generator = generator(folder, &entries.join("\n"));
        let Err(error) = generator.load() else { return generator };
        let line_of = |diagnostic: &nvgen::Diagnostic| diagnostic.location.as_ref().expect("it has a place").line();
        let (lines, length) = (entries[0].lines().count(), entries.len());
        let refused: BTreeSet<_> =
            error.diagnostics().iter().map(|diagnostic| (line_of(diagnostic) - 1) / lines).collect();
        entries = entries
            .into_iter()
            .enumerate()
            .filter(|(index, _)| !refused.contains(index))
            .map(|(_, entry)| entry)
            .collect();
        assert!((10..length).contains(&entries.len()), "{error}");
    }
}

#[test]
fn a_name_is_refused_or_compiles() {
    let words = sample(generated_words(&scratch("own-names")), 200);
    let mut failures = Vec::new();
    for (number, role) in ROLES.iter().enumerate() {
        let folder = scratch(&format!("own-names-{number}"));
        let entry = |(index, word): (usize, &String)| role.replace("NAME", word).replace("INDEX", &index.to_string());
        let generator = without_refused(&folder, words.iter().enumerate().map(entry).collect());
        generator.write("headers", folder.join("headers")).unwrap();
        generator.write("rust", folder.join("rust")).unwrap();

        let source = Compiler::ClangCuda.save(&folder, "user", "#include <nvptx.h>\n#include <nvptx.hpp>\n");
        let mut clang = Compiler::ClangCuda.command_with(&level("sm_80", "8.0"), false, &folder.join("headers"));
        clang.args(["-ferror-limit=0", "-o-"]).arg(source);
        let mut rustc = tools::rustc("sm_80");
        rustc.args(["--crate-type=lib", "--emit=metadata", "--error-format=short", "-Awarnings"]);
        rustc.args(["--cfg=feature=\"own\"", "--cfg=feature=\"generic\"", "--out-dir"]).arg(&folder);
        rustc.arg(folder.join("rust/src/lib.rs"));
        for mut compiler in [clang, rustc] {
            let (succeeded, _, errors) = tools::attempt(&mut compiler);
            failures.extend((!succeeded).then(|| {
                format!("{role}\n{}", errors.lines().filter(|line| line.contains("error")).take(20).join("\n"))
            }));
        }
    }
    super::assert_none(&failures);
}

#[test]
fn a_mnemonic_leaves_the_hand_written_function_of_its_name_alone() {
    let folder = scratch("own-names-load");
    let table = "doc = 'x'\n[[instruction]]\ndoc = 'x'\nptx = 'mov.u32 {value}, {from};'\nname = 'load_mine'\n\
        outputs = 'value: u32'\ninputs = 'from: u32'";
    fs::create_dir_all(folder.join("defs")).unwrap();
    fs::write(folder.join("defs/own.toml"), table).unwrap();
    let generator = Generator::new().defs(folder.join("defs")).families(["ldg", "own"]);
    generator.write("headers", folder.join("headers")).unwrap();

    let source = "#include <nvptx.h>\n#include <nvptx.hpp>\n\
        __attribute__((device)) float first(float *values) { return nvptx::load(values); }";
    let mut clang = Compiler::ClangCuda.command_with(&level("sm_80", "8.0"), false, &folder.join("headers"));
    tools::run(clang.arg("-o-").arg(Compiler::ClangCuda.save(&folder, "user", source)));
}
