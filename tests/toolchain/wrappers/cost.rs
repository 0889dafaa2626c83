//! A wrapper's machine code is no longer than that of the same kernel with the LLVM form in its place.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;

use nvgen::model::{Form, Instruction, Operand, Operation, Role, Source};

use super::compilers::{self, Batch, Compiler};
use super::kernel::{self, Addresses, Kernel};
use super::{assert_none, sampled, wrapped};
use crate::sampling::is_exhaustive;
use crate::tools::{checkout, llvm, run, scratch};

/// The documentation gives the share of wrappers that cost nothing, and the number of exceptions in each family.
const PAGE: &str = "docs/figures.md";

#[test]
fn wrappers_cost_nothing_but_for_the_documented_exceptions() {
    let folder = scratch("wrappers-cost");
    let batches = compilers::batches(sampled(wrapped().filter(|instruction| !instruction.forms.is_empty()), 3));
    let compared = crate::parallel::map(&batches, |batch| {
        let direct = compilers::machine_code_lengths(&direct_ptx(&folder, batch), &batch.level);
        let mut longer = Vec::new();
        for compiler in [Compiler::ClangCuda, Compiler::Rustc] {
            let ptx = compiler.compile_batch(&folder, batch, true, |instruction| {
                Kernel { language: compiler.language(), instruction, addresses: Addresses::Real }.plain()
            });
            let wrapped = compilers::machine_code_lengths(&ptx, &batch.level);
            for &instruction in &batch.instructions {
                let kernel = format!("call_{}", instruction.name);
                if wrapped[&kernel] > direct[&kernel] {
                    longer.push((compiler, instruction, wrapped[&kernel] - direct[&kernel]));
                }
            }
        }
        longer
    });

    let mut details = String::new();
    let mut groups: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
    for &(compiler, instruction, extra) in compared.iter().flatten() {
        writeln!(details, "{compiler:?} {} +{extra}", instruction.name).unwrap();
        groups.entry(&instruction.family).or_default()[usize::from(compiler == Compiler::Rustc)] += 1;
    }
    fs::write(folder.join("longer.txt"), details).unwrap();

    let page = fs::read_to_string(checkout(PAGE)).unwrap();
    if !is_exhaustive() {
        // A sample cannot have more exceptions than the page gives for the whole.
        for (family, counts) in groups {
            let row = page.lines().find_map(|line| line.strip_prefix(&format!("| {family} | ")));
            let documented = row.unwrap_or("0 | 0").split(" | ").map(|cell| cell.parse::<usize>().unwrap());
            assert!(
                counts.iter().zip(documented).all(|(&found, most)| found <= most),
                "{family}: {counts:?} are longer"
            );
        }
        return;
    }
    let total: usize = batches.iter().map(|batch| batch.instructions.len()).sum();
    let share = |language: usize| {
        100.0 * (1.0 - groups.values().map(|counts| counts[language]).sum::<usize>() as f64 / total as f64)
    };
    let rows = groups.iter().map(|(family, [c, rust])| format!("| {family} | {c} | {rust} |"));
    let summary = format!("| **No longer, of {total}** | **{:.1}%** | **{:.1}%** |", share(0), share(1));
    let missing = rows.chain([summary]).filter(|row| !page.contains(row)).map(|row| format!("{PAGE} lacks {row}"));
    assert_none(&missing.collect::<Vec<_>>());
}

fn direct_ptx(folder: &std::path::Path, batch: &Batch) -> std::path::PathBuf {
    let start = "@shared_bytes = external addrspace(3) global [0 x i8], align 128\n!0 = !{}\n".to_owned();
    let module = batch
        .instructions
        .iter()
        .fold(start, |module, instruction| module + &Direct::kernel(instruction, &instruction.forms[0]));
    let (source, ptx) = (folder.join(format!("{}.ll", batch.name)), folder.join(format!("{}.ptx", batch.name)));
    fs::write(&source, module).unwrap();
    let mut clang = llvm("clang");
    clang.args(["--target=nvptx64-nvidia-cuda", "-Wno-override-module", "-O2", "-S"]);
    clang
        .arg(format!("-march={}", batch.level.architecture.name))
        .arg(format!("--cuda-feature=+ptx{}", batch.level.ptx.0));
    run(clang.arg(&source).arg("-o").arg(&ptx));
    ptx
}

/// Writes in IR what [`Kernel::plain`] writes in C.
#[derive(Default)]
struct Direct {
    body: String,
    values: usize,
}

impl Direct {
    fn kernel(instruction: &Instruction, form: &Form) -> String {
        let mut this = Self::default();
        let arguments: Vec<_> = form
            .call
            .arguments
            .iter()
            .map(|argument| match &argument.source {
                Source::Operand(operand, _) if operand.role == Role::Immediate => {
                    format!("{} {}", argument.ty, kernel::constant(instruction, operand))
                }
                Source::Operand(operand, element) => {
                    let index = kernel::run_time(instruction).position(|input| input.name == operand.name).unwrap();
                    format!(
                        "{} {}",
                        argument.ty,
                        this.load(&format!("%in{index}"), operand, element.unwrap_or(0), &argument.ty)
                    )
                }
                _ => argument.to_string(),
            })
            .collect();
        let result = this.operate(instruction, form, &arguments.join(", "));

        let outputs = instruction.signature.outputs.iter().enumerate();
        let mut places: Vec<_> = outputs
            .flat_map(|(index, output)| (0..output.elements()).map(move |element| (index, output, element)))
            .collect();
        // A vector holds all elements of the first output.
        places.truncate(form.call.results.len());
        for (position, ((index, output, element), ty)) in places.into_iter().zip(&form.call.results).enumerate() {
            let value = match form.call.results.len() {
                1 => result.clone(),
                _ => this.value(format!("extractvalue {} {result}, {position}", form.call.result())),
            };
            this.store(&format!("%out{index}"), output, element, ty, &value);
        }

        let inputs = (0..kernel::run_time(instruction).count()).map(|index| format!("ptr %in{index}"));
        let outputs = (0..instruction.signature.outputs.len()).map(|index| format!("ptr %out{index}"));
        let parameters = inputs.chain(outputs).collect::<Vec<_>>().join(", ");
        format!("define ptx_kernel void @call_{}({parameters}) {{\n{}  ret void\n}}\n", instruction.name, this.body)
    }

    fn value(&mut self, operation: String) -> String {
        self.values += 1;
        writeln!(self.body, "  %v{} = {operation}", self.values).unwrap();
        format!("%v{}", self.values)
    }

    fn operate(&mut self, instruction: &Instruction, form: &Form, arguments: &str) -> String {
        let ty = form.call.result();
        match &form.operation {
            Operation::Intrinsic { .. } if form.call.results.is_empty() => {
                writeln!(self.body, "  call void @{}({arguments})", form.operation).unwrap();
                String::new()
            }
            Operation::Intrinsic { .. } => self.value(format!("call {ty} @{}({arguments})", form.operation)),
            Operation::AtomicRmw(operation) => {
                self.value(format!("atomicrmw {operation} {arguments} syncscope(\"device\") monotonic"))
            }
            Operation::CmpXchg => {
                let pair = self.value(format!("cmpxchg {arguments} syncscope(\"device\") monotonic monotonic"));
                self.value(format!("extractvalue {{{ty}, i1}} {pair}, 0"))
            }
            Operation::InvariantLoad => {
                let alignment = instruction.signature.inputs[0].pointer().unwrap().alignment;
                self.value(format!("load {ty}, {arguments}, align {alignment}, !invariant.load !0"))
            }
            other => panic!("teach this test {other}"),
        }
    }

    /// The address of an element, with its alignment.
    fn element(&mut self, base: &str, operand: &Operand, element: usize) -> String {
        let bytes = operand.ty.bits.div_ceil(8) as usize;
        format!(
            "ptr {}, align {bytes}",
            self.value(format!("getelementptr inbounds i8, ptr {base}, i64 {}", element * bytes))
        )
    }

    fn load(&mut self, parameter: &str, operand: &Operand, element: usize, ty: &str) -> String {
        let generic = match kernel::window(operand) {
            Some("global") => parameter.to_owned(),
            Some("shared") => {
                let offset = self.value(format!("load i32, ptr {parameter}"));
                let offset = self.value(format!("zext i32 {offset} to i64"));
                self.value(format!(
                    "getelementptr inbounds i8, ptr addrspacecast (ptr addrspace(3) @shared_bytes to ptr), i64 {offset}"
                ))
            }
            Some(_) => self.value(format!("load ptr, ptr {parameter}")),
            None => {
                let place = self.element(parameter, operand, element);
                return match ty {
                    "i1" | "i16" if operand.ty.bits <= 8 => {
                        let byte = self.value(format!("load i8, {place}"));
                        self.value(format!("{} i8 {byte} to {ty}", if ty == "i1" { "trunc nuw" } else { "zext" }))
                    }
                    _ => self.value(format!("load {ty}, {place}")),
                };
            }
        };
        if ty == "ptr" { generic } else { self.value(format!("addrspacecast ptr {generic} to {ty}")) }
    }

    fn store(&mut self, parameter: &str, operand: &Operand, element: usize, ty: &str, value: &str) {
        let (ty, value) = match ty {
            "ptr" => (ty, value.to_owned()),
            _ if operand.pointer().is_some() => ("ptr", self.value(format!("addrspacecast {ty} {value} to ptr"))),
            "i1" => ("i8", self.value(format!("zext i1 {value} to i8"))),
            "i16" if operand.ty.bits == 8 => ("i8", self.value(format!("trunc i16 {value} to i8"))),
            _ => (ty, value.to_owned()),
        };
        let place = if ty == "ptr" { format!("ptr {parameter}") } else { self.element(parameter, operand, element) };
        writeln!(self.body, "  store {ty} {value}, {place}").unwrap();
    }
}
