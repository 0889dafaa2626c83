//! `BuiltinsNVPTX.def` and `BuiltinsNVPTX.td` against Clang's own table.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use nvgen::model::Level;
use pretty_assertions::assert_eq;

use super::file;
use crate::tools::{DATABASE, checkout, generated, llvm, llvm_path, run};

/// The prototype, attributes and features of each name.
type Declarations = BTreeMap<String, [String; 3]>;

static OURS: LazyLock<Declarations> = LazyLock::new(|| {
    let source =
        file("declarations.c", "#define TARGET_BUILTIN(n, p, a, f) #n p a f\n#include \"BuiltinsNVPTX.def\"\n");
    let text = run(llvm("clang").args(["-E", "-P", "-I"]).arg(generated("tables")).arg(source));
    text.lines().filter_map(|line| row(line.split('"').skip(1).step_by(2))).collect()
});

fn clangs() -> Declarations {
    from_tablegen(&fs::read_to_string(llvm_path("include/clang/Basic/BuiltinsNVPTX.inc")).unwrap())
}

/// The output of `clang-tblgen` gives each string in a comment, after its offset.
fn from_tablegen(text: &str) -> Declarations {
    let infos = text.lines().filter(|line| line.contains("Builtin::Info{"));
    infos.filter_map(|line| row(line.split("/* ").skip(1).map(|rest| rest.split(" */").next().unwrap()))).collect()
}

fn row<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<(String, [String; 3])> {
    Some((fields.next()?.into(), [fields.next()?, fields.next()?, fields.next()?].map(Into::into)))
}

/// Evaluates a feature string, in which `,` binds tighter than `|`.
fn admits(features: &str, level: &Level) -> bool {
    let mut text = features.to_owned();
    while let Some(end) = text.find(')') {
        let start = text[..end].rfind('(').unwrap();
        text.replace_range(start..=end, if admits(&text[start + 1..end], level) { "yes" } else { "no" });
    }
    let has = ["", "yes", &level.architecture.name, &format!("ptx{}", level.ptx.0)];
    text.split('|').any(|all| all.split(',').all(|feature| has.contains(&feature)))
}

fn levels() -> Vec<Level> {
    let architectures = DATABASE.catalog.architectures.iter().filter(|architecture| architecture.clang);
    let levels = architectures.flat_map(|architecture| {
        let versions = DATABASE.catalog.versions.iter().filter(|&&ptx| ptx >= architecture.ptx);
        versions.map(|&ptx| Level::new(architecture, ptx))
    });
    levels.collect()
}

/// The builtins that we declare for other targets than Clang does.
pub fn differing() -> BTreeSet<String> {
    let (clangs, levels) = (clangs(), levels());
    let differs = |(name, [.., ours]): &(String, [String; 3])| {
        let [.., theirs] = &clangs[name];
        ours != theirs && levels.iter().any(|level| admits(ours, level) != admits(theirs, level))
    };
    OURS.clone().into_iter().filter(differs).map(|(name, _)| name).collect()
}

#[test]
fn names_prototypes_and_attributes_are_clangs() {
    let without_features =
        |all: Declarations| all.into_iter().map(|(name, [a, b, _])| (name, a, b)).collect::<Vec<_>>();
    assert_eq!(OURS.len(), 861);
    assert_eq!(without_features(OURS.clone()), without_features(clangs()));
}

#[test]
fn feature_strings_are_clangs_to_the_letter_except_for_deviations() {
    let clangs = clangs();
    let unlike: Vec<_> = OURS.clone().into_iter().filter(|(name, ours)| ours[2] != clangs[name][2]).collect();
    println!("{} feature strings differ", unlike.len());
    let unrecorded = unlike.iter().filter(|(name, _)| DATABASE.builtin(name).unwrap().deviation.is_none());
    let unrecorded: Vec<_> =
        unrecorded.map(|(name, ours)| format!("{name}: {} for {}", ours[2], clangs[name][2])).collect();
    assert!(unrecorded.is_empty(), "{}", unrecorded.join("\n"));
}

/// The tests above compare those with Clang's.
#[test]
fn clang_tblgen_gives_the_same_builtins_from_the_tablegen_file() {
    let mut tblgen = llvm("clang-tblgen");
    tblgen.args(["-gen-clang-builtins", "-I"]).arg(checkout("tests/toolchain/lowering"));
    assert_eq!(from_tablegen(&run(tblgen.arg(generated("tables").join("BuiltinsNVPTX.td")))), *OURS);
}
