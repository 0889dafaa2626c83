//! A chain of wrappers that pass the carry as a value is no longer than the same chain on PTX's flag.

use itertools::{Itertools as _, iproduct};

use super::assert_none;
use super::compilers::{self, Compiler};
use super::kernel::Language;
use crate::sampling::pairs;
use crate::tools::scratch;

const NUMBER_BITS: usize = 256;
const LIMB_BITS: [usize; 2] = [32, 64];

/// One instruction of a chain, which writes a limb of `r`. Its sources are expressions of both C and Rust.
struct Step {
    /// The opcode without its type.
    operation: String,
    limb: usize,
    sources: Vec<String>,
}

impl Step {
    /// Adds or subtracts nothing but the carry.
    fn last_carry(operation: &str, limb: usize) -> Self {
        Self { operation: format!("{operation}c"), limb, sources: vec!["zero".into(); 2] }
    }

    fn takes_carry(&self) -> bool {
        self.operation.split('.').next().unwrap().ends_with('c')
    }

    fn gives_carry(&self) -> bool {
        self.operation.ends_with(".cc")
    }

    fn wrapped(&self, language: Language, bits: usize) -> String {
        let Self { operation, limb, sources } = self;
        let arguments = sources.iter().map(String::as_str).chain(self.takes_carry().then_some("flag")).join(", ");
        let call = format!("{}_u{bits}({arguments})", operation.replace('.', "_"));
        let [value, flag] = if operation.starts_with("sub") { ["difference", "borrow"] } else { ["sum", "carry"] };
        match (language, self.gives_carry()) {
            (Language::C, true) => {
                format!("{{ AUTO step = ptx_{call}; r[{limb}] = step.{value}; flag = step.{flag}; }}")
            }
            (Language::C, false) => format!("r[{limb}] = ptx_{call};"),
            (Language::Rust, true) => format!("(r[{limb}], flag) = carry::{call};"),
            (Language::Rust, false) => format!("r[{limb}] = carry::{call};"),
        }
    }

    /// As libraries write it: one volatile statement, which trusts that nothing touches the flag until the next.
    fn by_hand(&self, language: Language, bits: usize) -> String {
        let Self { operation, limb, sources } = self;
        if language == Language::C {
            let letter = if bits == 32 { 'r' } else { 'l' };
            let numbers = (0..=sources.len()).map(|number| format!("%{number}")).join(", ");
            let inputs = sources.iter().map(|source| format!(r#""{letter}"({source})"#)).join(", ");
            format!(r#"asm volatile("{operation}.u{bits} {numbers};" : "={letter}"(r[{limb}]) : {inputs});"#)
        } else {
            let holes = vec!["{}"; sources.len() + 1].join(", ");
            let inputs = sources.iter().map(|source| format!("in(reg{bits}) {source}")).join(", ");
            let text = format!("{operation}.u{bits} {holes};");
            format!(r#"core::arch::asm!("{text}", out(reg{bits}) r[{limb}], {inputs}, options(nomem, nostack));"#)
        }
    }
}

/// `a` plus or minus `b`, with the last carry in one more limb.
fn sum(operation: &str, limbs: usize) -> Vec<Step> {
    let step = |limb| Step {
        operation: format!("{operation}{}.cc", if limb == 0 { "" } else { "c" }),
        limb,
        sources: vec![format!("a[{limb}]"), format!("b[{limb}]")],
    };
    (0..limbs).map(step).chain([Step::last_carry(operation, limbs)]).collect()
}

/// `a` × `b`, in one chain for the even limbs of `a` and one for the odd, so that ptxas can fuse a product's halves.
fn product(limbs: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for (row, first) in iproduct!(0..limbs, [0, 1]) {
        for column in (first..limbs).step_by(2) {
            let lower = if column == first { "mad.lo.cc" } else { "madc.lo.cc" };
            let upper = if column == limbs - 1 { "madc.hi" } else { "madc.hi.cc" };
            steps.extend([lower, upper].into_iter().zip(row + column..).map(|(operation, limb)| Step {
                operation: operation.into(),
                limb,
                sources: vec![format!("a[{column}]"), format!("b[{row}]"), format!("r[{limb}]")],
            }));
        }
        steps.extend((first == 0).then(|| Step::last_carry("add", row + limbs)));
    }
    steps
}

fn kernel(language: Language, name: &str, bits: usize, body: &str) -> String {
    let limbs = NUMBER_BITS / bits;
    let wide = 2 * limbs;
    let each = |length, statement: fn(usize) -> String| (0..length).map(statement).join(" ");
    match language {
        Language::C => format!(
            "KERNEL void {name}(const uint{bits}_t *x, const uint{bits}_t *y, uint{bits}_t *out) {{
               uint{bits}_t a[{limbs}], b[{limbs}], r[{wide}] = {{0}};
               __attribute__((unused)) uint{bits}_t zero = 0;
               __attribute__((unused)) uint32_t flag;
               {}\n{body}\n{}
             }}\n",
            each(limbs, |limb| format!("a[{limb}] = x[{limb}]; b[{limb}] = y[{limb}];")),
            each(wide, |limb| format!("out[{limb}] = r[{limb}];")),
        ),
        Language::Rust => format!(
            "#[unsafe(no_mangle)]
             pub unsafe extern \"ptx-kernel\" fn {name}(x: *const [u{bits}; {limbs}], y: *const [u{bits}; {limbs}], out: *mut [u{bits}; {wide}]) {{
               let (a, b, mut r, zero, mut flag) = (*x, *y, [0_u{bits}; {wide}], 0_u{bits}, 0_u32);
               {body}
               *out = r;
             }}\n"
        ),
    }
}

#[test]
fn long_arithmetic_is_no_longer_than_by_hand() {
    let folder = scratch("wrappers-carry");
    let chains = LIMB_BITS.into_iter().flat_map(|bits| {
        let limbs = NUMBER_BITS / bits;
        [("add", sum("add", limbs)), ("sub", sum("sub", limbs)), ("mul", product(limbs))]
            .map(|(name, steps)| (format!("{name}_u{bits}"), bits, steps))
    });
    let chains = chains.collect_vec();
    let builds = pairs(&[Compiler::Nvcc, Compiler::ClangCuda, Compiler::Rustc], &["sm_80", "sm_90"]);
    let failures = crate::parallel::map(&builds, |&(compiler, architecture)| {
        let (language, level) = (compiler.language(), compilers::level(architecture, "8.0"));
        let mut source = language.prelude_for(["carry"]);
        for (name, bits, steps) in &chains {
            let wrapped = steps.iter().map(|step| step.wrapped(language, *bits)).join("\n");
            let by_hand = steps.iter().map(|step| step.by_hand(language, *bits)).join("\n");
            source += &kernel(language, name, *bits, &wrapped);
            source += &kernel(language, &format!("{name}_by_hand"), *bits, &by_hand);
        }
        let ptx = compiler.compile(&folder, architecture, &source, &level, true);
        let lengths = compilers::machine_code_lengths(&ptx, &level);
        let longer = chains.iter().filter_map(|(name, ..)| {
            let (wrapped, by_hand) = (lengths[name], lengths[&format!("{name}_by_hand")]);
            (wrapped > by_hand).then(|| format!("{compiler:?} {architecture} {name}: {wrapped} against {by_hand}"))
        });
        longer.collect_vec()
    });
    assert_none(&failures.concat());
}

/// Inside a chain a flag of the wrong sense would cancel out. ptxas computes these calls itself, so of two kernels the
/// one whose condition is false comes out shorter.
#[test]
fn a_carry_or_borrow_is_one_where_there_is_one() {
    let facts = [("ptx_add_cc_u32(1, 1).carry", 0), ("ptx_sub_cc_u32(1, 2).borrow", 1), ("ptx_subc_u32(5, 2, 1)", 2)];
    let test = |name: String, comparison: String| {
        format!("KERNEL void {name}(uint32_t *marks) {{ if ({comparison}) MARK(1); }}\n")
    };
    let mut source = Language::C.prelude_for(["carry"]);
    for (index, (call, value)) in facts.iter().enumerate() {
        source += &test(format!("equal_{index}"), format!("{call} == {value}"));
        source += &test(format!("unequal_{index}"), format!("{call} != {value}"));
    }
    let level = compilers::level("sm_90", "8.0");
    let ptx = Compiler::ClangCuda.compile(&scratch("wrappers-carry-values"), "values", &source, &level, true);
    let lengths = compilers::machine_code_lengths(&ptx, &level);
    for (index, (call, value)) in facts.iter().enumerate() {
        assert!(lengths[&format!("unequal_{index}")] < lengths[&format!("equal_{index}")], "{call} is not {value}");
    }
}
