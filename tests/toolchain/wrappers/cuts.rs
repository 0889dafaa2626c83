//! A source means the same with its cut as with the whole headers.

use std::fs;
use std::path::PathBuf;

use itertools::Itertools as _;
use nvgen::Generator;
use pretty_assertions::assert_eq;

use super::compilers::{Compiler, level};
use crate::tools::{self, checkout, run, scratch};

const SOURCE: &str = "tests/toolchain/wrappers/cuts.cu";

fn cut(name: &str) -> PathBuf {
    let folder = scratch(name);
    Generator::new().used_by(checkout(SOURCE)).write("headers", &folder).unwrap();
    folder
}

#[test]
fn a_cut_gives_the_same_ptx_as_the_whole_headers() {
    let cut = cut("cuts-same");
    let [with_cut, with_whole] = [cut.clone(), tools::generated("headers")].map(|headers| {
        let (mut compiler, ptx) =
            (Compiler::ClangCuda.command_with(&level("sm_80", "8.0"), true, &headers), cut.join("kernel.ptx"));
        run(compiler.arg(checkout(SOURCE)).arg("-o").arg(&ptx));
        fs::read_to_string(ptx).unwrap()
    });
    assert!(with_cut.contains("brev.b32"), "{with_cut}");
    assert_eq!(with_cut, with_whole);
}

#[test]
fn a_compiler_reads_each_header_of_a_cut_once() {
    let cut = cut("cuts-once");
    let mut compiler = Compiler::ClangCuda.command_with(&level("sm_80", "8.0"), true, &cut);
    let (succeeded, _, log) = tools::attempt(compiler.args(["-H", "-o-"]).arg(checkout(SOURCE)));
    assert!(succeeded, "{log}");
    // The two top headers only list the others.
    let opened = log.lines().filter_map(|line| Some(line.split_once("/nvptx/")?.1)).collect_vec();
    assert!(opened.contains(&"atom.hpp"), "{log}");
    assert_eq!(opened.into_iter().duplicates().collect_vec(), [""; 0]);
}
