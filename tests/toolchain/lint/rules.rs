//! nvcc shows each rule's faulty example going wrong, and its fixed one not.

use std::collections::BTreeSet;
use std::fs;
use std::mem::discriminant;

use itertools::{Itertools as _, iproduct};

use super::{findings, lint};
use crate::parallel;
use crate::sampling::sample_each;
use crate::tools::{attempt, cuda, nvgen, run, scratch};

/// How a faulty example goes wrong.
enum Harm {
    /// ptxas refuses it.
    Refused,
    /// Only the fixed example's machine code has this, mostly the right result, which ptxas works out.
    Lacks(&'static str),
    /// Only the faulty example's machine code has this.
    Has(&'static str),
}

/// The body of a kernel around `example()`, in which `x` starts as 0x1234, and what becomes of the faulty example.
fn trial(rule: &str) -> (&'static str, Harm) {
    const PLAIN: &str = "example(); *p = x;";
    match rule {
        "invalid-syntax" | "invalid-opcode" | "invalid-operand" | "missing-on-target" => (PLAIN, Harm::Refused),
        "unscoped-name" => ("example(); example(); *p = x;", Harm::Refused),
        "input-written" => ("example(); p[0] = x; p[1] = y;", Harm::Lacks("0x1234")),
        "output-read-first" => (PLAIN, Harm::Lacks("0xffffedcb")),
        "output-unwritten" => ("example(); *p = x * 0x1111;", Harm::Lacks("0x2222")),
        "duplicate-output" => ("example(); *p = x * 0x1111;", Harm::Lacks("0x7777")),
        "guarded-output" => (PLAIN, Harm::Lacks("0x1234")),
        // That is `~x + ~x`.
        "missing-early-clobber" => (PLAIN, Harm::Has("0xffffdb96")),
        "undeclared-effect" => ("*p = x; example(); *p = x + 1;", Harm::Lacks("0x1234")),
        // The word that the carry comes from is not even loaded.
        "split-carry" => ("y = p[1]; example(); *p = x;", Harm::Lacks("LDG")),
        // The offset of the window of shared memory is subtracted from the address.
        "narrow-address" => ("y = p[1]; example(); *p = x;", Harm::Has("-c[0x0][0x18]")),
        _ => panic!("{rule} has no trial"),
    }
}

#[test]
fn each_faulty_example_goes_wrong_and_its_twin_does_not() {
    let (folder, page) = (scratch("lint-rules"), run(nvgen().args(["lint", "--rules"])));
    let mut examples = Vec::new();
    for (section, (mark, is_faulty)) in iproduct!(page.split_terminator("```\n"), [('-', true), ('+', false)]) {
        let rule = section.split('`').nth(1).unwrap();
        let example = section.lines().filter_map(|line| line.strip_prefix(mark)).join("\n");
        let body = trial(rule).0.replace("example();", &format!("\n{example}\n"));
        let source = folder.join(format!("{rule}-{}.cu", if is_faulty { "faulty" } else { "fixed" }));
        fs::write(&source, format!("__global__ void k(unsigned *p) {{ unsigned x = 0x1234, y = 0; {body} }}\n"))
            .unwrap();
        examples.push((rule, is_faulty, source));
    }
    assert!(examples.len() >= 28);

    let report = lint(&folder, &["--target=sm_75"]);
    let found =
        findings(&report).iter().map(|found| (found["file"].as_str().unwrap(), found["rule"].as_str().unwrap()));
    let faulty = examples.iter().filter(|(_, is_faulty, _)| *is_faulty);
    let expected = faulty.map(|(rule, _, source)| (source.to_str().unwrap(), *rule));
    assert_eq!(found.collect::<BTreeSet<_>>(), expected.collect());

    let rules = sample_each(examples.chunks(2), 2, |both| discriminant(&trial(both[0].0).1)).concat();
    let surprises = parallel::map(&rules, |(rule, is_faulty, source)| {
        let cubin = source.with_extension("cubin");
        let (is_built, _, errors) = attempt(cuda("nvcc").args(["-arch=sm_75", "-cubin", "-o"]).args([&cubin, source]));
        let has = |text: &str| run(cuda("nvdisasm").arg("-c").arg(&cubin)).contains(text);
        let is_as_expected = match trial(rule).1 {
            Harm::Refused if *is_faulty => !is_built && errors.contains("ptxas"),
            Harm::Refused => is_built,
            Harm::Lacks(right) => is_built && has(right) != *is_faulty,
            Harm::Has(wrong) => is_built && has(wrong) == *is_faulty,
        };
        (!is_as_expected).then(|| format!("{source:?}: {errors}"))
    });
    assert_eq!(surprises.into_iter().flatten().collect_vec(), [""; 0]);
}
