//! The generic calls as a kernel author meets them: on their own types, with mistakes, and in an editor.

use std::fs::{self, File};
use std::io::Write as _;
use std::process::Stdio;

use itertools::Itertools as _;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use super::compilers::{self, Compiler, level};
use crate::snippets::snippets;
use crate::tools::{self, refusal, run, scratch};

const WITH_TOOLKIT: [Compiler; 3] = [Compiler::Nvcc, Compiler::Nvrtc, Compiler::ClangWithToolkit];

#[test]
fn modifiers_follow_from_own_types() {
    let (folder, level) = (scratch("generic-types"), level("sm_90a", "9.0"));
    let source = tools::checkout("tests/toolchain/wrappers/generic/types.cu");
    let cases = WITH_TOOLKIT.into_iter().cartesian_product([true, false]).collect_vec();
    crate::parallel::map(&cases, |&(compiler, optimise)| {
        let ptx = folder.join(format!("{compiler:?}_{optimise}.ptx"));
        let mut command = compiler.command(&level, optimise);
        command.args(["include", "include/cccl"].map(|path| format!("-I{}", tools::cuda_path(path).display())));
        run(command.arg(&source).arg("-o").arg(&ptx));
        compilers::check_syntax(&ptx, &level);
        // Without optimisation the statements stand in functions of their own.
        if optimise {
            let is_own_constant = |line: &&str| line.starts_with(".global") && line.contains("nvptx");
            assert_eq!(fs::read_to_string(&ptx).unwrap().lines().find(is_own_constant), None);
            run(tools::llvm("FileCheck").arg(&source).stdin(File::open(ptx).unwrap()));
        }
    });
}

#[test]
fn a_mistake_is_one_sentence_with_the_line_of_the_call() {
    /// For the compiler's own words, like "static assertion failed".
    const MOST_BYTES_BEFORE: usize = 100;
    let (folder, level) = (scratch("generic-mistakes"), level("sm_80", "9.0"));
    let text = include_str!("generic/mistakes.cu");
    let mistakes = text.lines().zip(2..).filter_map(|(line, next)| Some((next, line.strip_prefix("  // ")?)));
    let mistakes = mistakes.collect_vec();
    crate::parallel::map(&[Compiler::Nvcc, Compiler::Nvrtc, Compiler::ClangCuda], |compiler| {
        let path = compiler.save(&folder, "mistakes", text);
        let mut command = compiler.command(&level, true);
        command.args((*compiler == Compiler::ClangCuda).then_some("-ferror-limit=0"));
        let report = refusal(command.arg(&path).arg("-o").arg(path.with_extension("ptx")));
        let starts = report.lines().positions(|line| line.contains(": error: ")).chain([usize::MAX]);
        let errors = starts.tuple_windows().map(|(start, end)| report.lines().take(end).skip(start).collect_vec());
        let errors = errors.collect_vec();
        assert_eq!(errors.len(), mistakes.len(), "{report}");
        for (error, (number, words)) in errors.iter().zip(&mistakes) {
            let file = path.display();
            let places = [format!("{file}:{number}:"), format!("{file}({number})"), format!("line {number} of {file}")];
            assert!(error.iter().any(|line| places.iter().any(|place| line.contains(place))), "{error:#?}");
            let (_, message) = error[0].split_once(": error: ").unwrap();
            assert!(message.find(words).is_some_and(|start| start < MOST_BYTES_BEFORE), "{words}: {message}");
        }
    });
}

#[test]
fn the_manuals_code_compiles() {
    let (folder, level) = (scratch("generic-manual"), level("sm_90a", "9.0"));
    let source = snippets("docs/cpp.md", "cuda").concat();
    for compiler in [Compiler::Nvcc, Compiler::ClangWithToolkit] {
        compilers::assemble(&compiler.compile(&folder, "manual", &source, &level, true), &level, true);
    }
}

#[test]
fn only_a_helper_that_is_called_is_refused() {
    let (folder, level) = (scratch("generic-helper"), level("sm_90a", "9.0"));
    let helper = "#include <nvptx/st.hpp>
        NVPTX_FUNCTION void zero(void *bytes) { nvptx::st<nvptx::mod::bulk>(bytes, 8); }\n";
    for (compiler, reason) in [(Compiler::Nvcc, "needs_sm_100"), (Compiler::ClangCuda, "needs sm_100")] {
        compiler.compile(&folder, "uncalled", helper, &level, true);
        let called = format!("{helper}__attribute__((global)) void kernel(void *bytes) {{ zero(bytes); }}");
        let errors =
            refusal(compiler.command(&level, true).arg(compiler.save(&folder, "called", &called)).args(["-o", "-"]));
        assert!(errors.contains(reason), "{errors}");
    }
}

#[test]
fn a_carry_chain_is_no_longer_than_by_hand() {
    let (folder, level) = (scratch("generic-chain"), level("sm_80", "9.0"));
    let ptx = Compiler::Nvcc.compile(&folder, "chain", include_str!("generic/chain.cu"), &level, true);
    let ptx = fs::read_to_string(ptx).unwrap();
    let lengths = ptx
        .split(".entry ")
        .skip(1)
        .map(|kernel| kernel.lines().filter(|line| !line.contains(".reg")).map(|line| line.matches(';').count()).sum());
    let (with_call, by_hand): (usize, usize) = lengths.collect_tuple().unwrap();
    assert!(with_call <= by_hand && with_call > 8 * 12, "{with_call} against {by_hand}");
}

/// What clangd shows over the start of each of `words` in a source.
fn hovers(source: &str, words: &[&str]) -> Vec<String> {
    let folder = scratch("generic-hover");
    let include = format!("-I{}", tools::generated("headers").display());
    fs::write(folder.join("compile_flags.txt"), ["-xcuda", "-nocudainc", "-nocudalib", &include].join("\n")).unwrap();
    let document =
        json!({"uri": format!("file://{}/kernel.cu", folder.display()), "languageId": "cuda", "text": source});
    let hover = |(id, word): (usize, &&str)| {
        let (line, character) = source.lines().enumerate().find_map(|(at, line)| Some((at, line.find(word)?))).unwrap();
        let parameters = json!({"textDocument": document, "position": {"line": line, "character": character}});
        json!({"id": id, "method": "textDocument/hover", "params": parameters})
    };
    let opening = [
        json!({"id": "start", "method": "initialize", "params": {"capabilities": {}}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
    ];
    let closing = [json!({"id": "end", "method": "shutdown"}), json!({"method": "exit"})];

    let mut clangd = tools::llvm("clangd");
    clangd.args(["--sync", "--log=error"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut clangd = clangd.spawn().unwrap();
    for mut message in opening.into_iter().chain(words.iter().enumerate().map(hover)).chain(closing) {
        message["jsonrpc"] = "2.0".into();
        let message = message.to_string();
        write!(clangd.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{message}", message.len()).unwrap();
    }
    drop(clangd.stdin.take());
    let output = String::from_utf8(clangd.wait_with_output().unwrap().stdout).unwrap();
    let bodies = output.split("Content-Length").filter_map(|message| message.split_once("\r\n\r\n"));
    let answers = bodies.map(|(_, body)| serde_json::from_str::<Value>(body).unwrap());
    answers.filter(|answer| answer["id"].is_number()).map(|answer| answer["result"]["contents"].to_string()).collect()
}

#[test]
fn an_editor_shows_parameters_and_documentation() {
    let source = "#include <nvptx/atom.hpp>\n#include <nvptx/atom.h>\n#include <nvptx/integer.h>
        __attribute__((global)) void kernel(uint32_t *word) {
          nvptx::atom<nvptx::mod::cas>(word, 1, 2);
          ptx_atom_relaxed_gpu_add_u32(word, 1);
          ptx_lop3_b32(1, 2, 3, 0xe8);
        }";
    let shown = hovers(source, &["atom<", "ptx_atom", "ptx_lop3"]);
    let wanted: [&[&str]; 3] =
        [&["addr_", "expected_", "compare-and-swap"], &["addr_", "value_", "Atomically"], &["a, b, c", "table"]];
    assert_eq!(shown.len(), wanted.len());
    for (shown, words) in shown.iter().zip(wanted) {
        assert!(words.iter().all(|word| shown.contains(word)), "{words:?} in {shown}");
    }
}
