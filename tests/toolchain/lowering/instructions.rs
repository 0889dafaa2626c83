//! `emit` for instructions, through llc and ptxas.

use std::fmt::Write as _;
use std::process::Command;
use std::sync::Arc;

use itertools::Itertools as _;
use nvgen::model::{Allowed, Assembly, Effect, Form, Instruction, IrSignature, Level, Lowerings, Operand, Role};
use nvgen::trace::{self, Binding, CompiledFunction, Content, Place};
use pretty_assertions::assert_eq;

use super::{driver, file};
use crate::parallel;
use crate::sampling::sample_each;
use crate::tools::{DATABASE, cuda, llvm, old_ptxas_path, run, table_of};

/// An instruction to emit.
#[derive(Clone, Copy)]
struct Case {
    instruction: &'static Instruction,
    /// The form that it must take. Without one it is asked for as inline assembly.
    form: Option<&'static Form>,
}

impl Case {
    fn level(self) -> Option<Level> {
        let targets = self.form.map_or(&self.instruction.targets, |form| &form.targets);
        // llc passes inline assembly on, and the name of an architecture that it does not know.
        targets.first(|architecture| architecture.llvm).or_else(|| targets.first(|_| self.form.is_none()))
    }

    /// The driver's line for it.
    fn line(self, level: &Level, arguments: &[String]) -> String {
        let via = if self.form.is_some() { "best" } else { "assembly" };
        let start = format!("{} {} {} {via}", self.instruction.name, level.architecture.name, level.ptx.0);
        [&start].into_iter().chain(arguments).join(" ")
    }
}

/// For each argument, the values that it may have if it must be a constant.
fn allowed(instruction: &Instruction) -> Vec<Option<Allowed>> {
    let parameters = IrSignature::new(&instruction.signature).parameters.into_iter().zip(&instruction.signature.inputs);
    parameters.flat_map(|(parameter, input)| vec![parameter.allowed; input.elements()]).collect()
}

/// Valid arguments, with the greatest value for each constant.
fn arguments(instruction: &Instruction) -> Vec<String> {
    allowed(instruction)
        .iter()
        .map(|allowed| allowed.as_ref().map_or("_".into(), |set| set.bounds().1.to_string()))
        .collect()
}

/// Every instruction as inline assembly, and through its form if that has a recipe.
fn all_cases() -> Vec<Case> {
    let mut lowerings = Lowerings::default();
    let cases = DATABASE.instructions().flat_map(|instruction| {
        let form = lowerings.forms(instruction).find_map(|(form, recipe)| recipe.map(|_| Some(&**form)));
        [None].into_iter().chain(form).map(|form| Case { instruction, form })
    });
    cases.collect()
}

/// A case for each distinct recipe of each signature: the one with the shortest run. Also one with the longest of all
/// runs for each mnemonic.
fn distinct_cases() -> Vec<Case> {
    let run = |case: &Case| Assembly::run(&case.instruction.signature).map_or(0, |run| run.length);
    let all = all_cases().into_iter().filter(|case| case.level().is_some()).sorted_by_key(run).collect_vec();
    let mut lowerings = Lowerings::default();
    let each = all.iter().unique_by(|case| {
        let recipe = case.form.and_then(|_| lowerings.forms(case.instruction).find_map(|(_, recipe)| recipe));
        (lowerings.signature(case.instruction), recipe)
    });
    let longest =
        all.iter().rev().filter(|case| run(case) > 0).unique_by(|case| case.instruction.opcode.split('.').next());
    each.chain(longest).copied().collect()
}

/// Cases that one module can hold.
struct Batch {
    level: Level,
    directives: Option<&'static str>,
    cases: Vec<Case>,
}

fn batches(cases: Vec<Case>, level: impl Fn(Case) -> Level) -> Vec<Batch> {
    assert!(!cases.is_empty(), "the selection is empty");
    let by_level = cases.into_iter().into_group_map_by(|&case| (level(case), case.instruction.directives.as_deref()));
    by_level.into_iter().map(|((level, directives), cases)| Batch { level, directives, cases }).collect()
}

impl Batch {
    fn name(&self) -> String {
        format!("{}-{}-{}", self.level.architecture.name, self.level.ptx.0, self.directives.unwrap_or("plain"))
    }

    fn target(&self) -> String {
        [&*self.level.architecture.name].into_iter().chain(self.directives).join(", ")
    }

    /// `prefix` is `sm` to make machine code, and `compute` to check the text only.
    fn assemble(&self, ptx: &str, prefix: &str) {
        let architecture = &self.level.architecture;
        let is_old = architecture.number < 75 || architecture.number == 101;
        let mut ptxas = if is_old { Command::new(old_ptxas_path()) } else { cuda("ptxas") };
        let name = if architecture.number < 50 { "sm_50" } else { &architecture.name };
        let path = file(&format!("{prefix}-{}.ptx", self.name()), ptx);
        run(ptxas
            .args(["-O0", "-arch", &name.replace("sm", prefix)])
            .arg(&path)
            .arg("-o")
            .arg(path.with_extension("cubin")));
    }
}

fn emitted(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    run(&mut driver("kernels", &file(name, &lines.into_iter().join("\n"))))
}

fn compiled(name: &str, ir: &str, level: &Level) -> String {
    let mut llc = llvm("llc");
    llc.args(["-mtriple=nvptx64-nvidia-cuda", "-mcpu", &level.architecture.name, "-o", "-"]);
    run(llc.arg(format!("-mattr=+ptx{}", level.ptx.0)).arg(file(&format!("{name}.ll"), ir)))
}

/// The driver's kernels. Its two arrays serve as their parameters.
fn kernels(ptx: &str) -> Vec<CompiledFunction<'_>> {
    let mut kernels = trace::functions(ptx).unwrap();
    kernels.iter_mut().for_each(|kernel| kernel.parameters = vec!["in", "out"]);
    kernels
}

/// Makes a statement of the comment in which an instruction lists operands only to keep them in their registers.
fn with_held_operands(text: &str) -> String {
    text.replace("; /*", "; hold").replace("*/", ";")
}

/// Checks that each operand, in all the statements of the instruction, gets its argument and gives its result.
fn check_operands(Case { instruction, form }: Case, kernel: &CompiledFunction) -> Result<(), String> {
    let signature = &instruction.signature;
    let (opcode, syntax) = form.map_or((&*instruction.opcode, &*signature.syntax), |form| form.printed(instruction));
    let updated = signature.inputs.iter().filter(|input| input.role == Role::Updated);
    let results = signature.outputs.iter().chain(updated).collect_vec();
    let (inputs, arguments) = (signature.inputs.iter().collect_vec(), arguments(instruction));
    let index_in = |list: &[&Arc<Operand>], Binding { operand, element, .. }: &Binding| {
        let before = &list[..list.iter().position(|other| *other == operand)?];
        Some(before.iter().map(|other| other.elements()).sum::<usize>() + element)
    };
    let place = |array, index: usize| Place::Parameter(array, 16 * index as i64);
    let gets_argument = |binding: &Binding| match (index_in(&inputs, binding), binding.from) {
        (None, _) => true,
        // llc prints an unsigned constant as signed.
        (Some(index), Content::Constant(found)) => arguments[index]
            .parse::<i64>()
            .is_ok_and(|value| (found - value) % (1_i64 << binding.operand.ty.bits.min(32)) == 0),
        (Some(index), from) => from == Content::Read(place(0, index)),
    };
    let check = |position| {
        let bindings = kernel.bind(position, signature, &with_held_operands(syntax))?;
        // Of several statements, only the last to write a result sends it on.
        let arrives = |index| {
            bindings.iter().any(|other| index_in(&results, other) == Some(index) && other.to == Some(place(1, index)))
        };
        match bindings
            .iter()
            .find(|binding| !gets_argument(binding) || !index_in(&results, binding).is_none_or(arrives))
        {
            Some(Binding { operand, from, to, .. }) => Err(format!("`{}` is {from}, and goes to {to:?}", operand.name)),
            None => Ok(()),
        }
    };
    // The kernel's own loads, stores and casts may have the same opcode.
    kernel.find(opcode).map(check).reduce(Result::or).unwrap_or_else(|| Err(kernel.lacks(opcode)))
}

#[test]
fn each_recipe_assembles_with_every_operand_in_its_place() {
    let cases = sample_each(distinct_cases(), 2, |case| (table_of(case.instruction), case.form.is_some()));
    println!("{} recipes, {} of them forms", cases.len(), cases.iter().filter(|case| case.form.is_some()).count());
    let complaints = parallel::map(&batches(cases, |case| case.level().unwrap()), |batch| {
        let Batch { level, cases, .. } = batch;
        let ir = emitted(&batch.name(), cases.iter().map(|case| case.line(level, &arguments(case.instruction))));
        let ptx = compiled(&batch.name(), &ir, level);
        // llc knows neither the directives nor the newest PTX versions.
        let (_, code) = ptx.split_once(&format!(".target {}\n", level.architecture.name)).unwrap();
        batch.assemble(&format!(".version {}\n.target {}\n{code}", level.ptx, batch.target()), "sm");

        let ptx = with_held_operands(&ptx).replace("// begin inline asm", "asm_start;");
        let complaints = cases.iter().zip_eq(kernels(&ptx)).filter_map(|(&case, kernel)| {
            let has_assembly = kernel.find("asm_start").next().is_some();
            let wrong_way = (has_assembly == case.form.is_some()).then(|| "it took the other recipe".into());
            let complaint = wrong_way.or(check_operands(case, &kernel).err())?;
            let code = kernel.statements.iter().map(|statement| kernel.text(statement)).join("\n");
            Some(format!("{}: {complaint}\n{code}", case.instruction.name))
        });
        complaints.collect_vec()
    });
    let complaints = complaints.concat();
    assert!(complaints.is_empty(), "{} are wrong:\n{}", complaints.len(), complaints.iter().take(20).join("\n"));
}

#[test]
fn the_check_of_operands_sees_every_statement() {
    let case = Case { instruction: DATABASE.instruction("addc_cc_u32").unwrap(), form: None };
    let level = case.level().unwrap();
    let ir = emitted("carry", [case.line(&level, &arguments(case.instruction))]);
    let passes = |ir: &str| check_operands(case, &kernels(&compiled("carry", ir, &level))[0]).is_ok();
    assert!(passes(&ir));
    for (right, wrong) in [("$4, -1", "$3, -1"), ("$2, $3", "$3, $2"), ("$1, carry_", "$1, sum_"), ("0, 0;", "0, 1;")] {
        assert!(!passes(&ir.replace(right, wrong)), "{wrong}");
    }
}

#[test]
fn the_text_of_instructions_passes_ptxas() {
    let instructions = sample_each(DATABASE.instructions(), 10, |instruction| table_of(instruction));
    let cases = instructions.into_iter().map(|instruction| Case { instruction, form: None }).collect();
    let level = |case: Case| case.level().unwrap();
    parallel::map(&batches(cases, level), |batch| {
        let names = batch.cases.iter().map(|case| &case.instruction.name).join("\n");
        let statements = run(&mut driver("statement", &file(&format!("{}.names", batch.name()), &names)));
        let mut ptx = format!(".version {}\n.target {}\n.address_size 64\n", batch.level.ptx, batch.target());
        for (case, statement) in batch.cases.iter().zip_eq(statements.lines()) {
            let (text, constraints) = statement.split_once('\t').unwrap();
            let mut constants = allowed(case.instruction).into_iter().flatten().map(|set| set.bounds().0.to_string());
            let operand = |constraint: &str| match constraint.trim_start_matches('=') {
                "n" => constants.next().unwrap(),
                letter => format!("reg_{letter}"),
            };
            let operands = constraints.split(',').map(operand).collect_vec();
            writeln!(ptx, ".entry {}() {{", case.instruction.name).unwrap();
            ptx += ".reg .b16 reg_h; .reg .b32 reg_r; .reg .b64 reg_l; .reg .f32 reg_f; .reg .f64 reg_d;\n";
            let mut parts = text.split('$');
            ptx += parts.next().unwrap();
            for part in parts {
                let rest = part.trim_start_matches(char::is_numeric);
                ptx.extend([&operands[part[..part.len() - rest.len()].parse::<usize>().unwrap()], rest]);
            }
            ptx += "\n}\n";
        }
        batch.assemble(&ptx, "compute");
    });
}

/// The line of each kernel that is neither a volatile access nor a cast.
fn operations(ir: &str) -> Vec<&str> {
    let is_operation =
        |line: &&str| [" call ", "atomicrmw", "cmpxchg", "!invariant"].iter().any(|word| line.contains(word));
    ir.split("\ndefine ").skip(1).map(|kernel| kernel.lines().find(is_operation).unwrap()).collect()
}

/// The lit tests put each of these forms through llc.
#[test]
fn every_form_is_emitted_with_its_own_intrinsic_and_constants() {
    let cases = all_cases().into_iter().filter(|case| case.form.is_some() && case.level().is_some()).collect_vec();
    println!("{} of {} instructions take a form", cases.len(), DATABASE.instructions().count());
    let ir = emitted("forms", cases.iter().map(|case| case.line(&case.level().unwrap(), &arguments(case.instruction))));
    for (case, operation) in cases.iter().zip_eq(operations(&ir)) {
        let form = case.form.unwrap();
        if form.intrinsic().is_none() {
            let words = form.operation.to_string();
            assert!(words.split(' ').all(|word| operation.contains(word)), "{operation} is not {form}");
            continue;
        }
        let (_, passed) =
            operation.split_once(&format!("@{}(", form.operation)).unwrap_or_else(|| panic!("{operation}"));
        let passed = passed.rsplit_once(')').unwrap().0.replace("true", "1").replace("false", "0");
        for (passed, argument) in passed.split(", ").filter(|text| !text.is_empty()).zip_eq(&form.call.arguments) {
            let stated = argument.to_string();
            let value = |text: &str| text.rsplit(' ').next().unwrap().to_owned();
            assert!(stated.contains('%') || value(passed) == value(&stated), "{operation} is not {form}");
        }
    }
}

#[test]
fn a_target_that_lacks_the_form_gets_inline_assembly() {
    let early = all_cases().into_iter().filter_map(|case| {
        let level = case.instruction.targets.first(|_| true)?;
        (!case.form?.targets.contains(&level)).then(|| case.line(&level, &arguments(case.instruction)))
    });
    let ir = emitted("early", early);
    assert!(operations(&ir).len() > 10 && operations(&ir).iter().all(|operation| operation.contains(" asm ")));
}

#[test]
fn wrong_targets_and_arguments_are_errors() {
    let mut lines = Vec::new();
    let mut lowerings = Lowerings::default();
    for instruction in DATABASE
        .instructions()
        .map(|instruction| &**instruction)
        .unique_by(|&instruction| lowerings.signature(instruction))
    {
        let (case, valid) = (Case { instruction, form: None }, arguments(instruction));
        let level = instruction.targets.first(|_| true).unwrap();
        let baseline = DATABASE.catalog.baseline();
        if !instruction.targets.contains(&baseline) {
            lines.push((case.line(&baseline, &valid), format!("needs {}", instruction.targets)));
        }
        lines.push((
            case.line(&level, &[&valid[..], &["_".into()]].concat()),
            format!("takes {} arguments", valid.len()),
        ));
        let mut refuse = |index: usize, word: String, complaint: &str| {
            let mut changed = valid.clone();
            changed[index] = word;
            lines.push((case.line(&level, &changed), format!("argument {} must be {complaint}", index + 1)));
        };
        valid.len().checked_sub(1).into_iter().for_each(|last| refuse(last, "wrong".into(), ""));
        for (index, allowed) in allowed(instruction).iter().enumerate() {
            let Some(allowed) = allowed else { continue };
            refuse(index, "_".into(), "a constant in");
            // The driver would wrap a value around that its type cannot hold.
            let next = allowed.bounds().1.checked_add(1).filter(|&next| next < 256);
            next.into_iter().for_each(|next| refuse(index, next.to_string(), "a constant in"));
        }
    }
    let answers = emitted("wrong", lines.iter().map(|(line, _)| line.clone()));
    for ((line, complaint), answer) in lines.iter().zip_eq(answers.lines().filter(|line| line.starts_with("; k"))) {
        let name = line.split(' ').next().unwrap();
        assert!(answer.contains(&format!(" {name}: {complaint}")), "`{line}` gave `{answer}`");
    }
    println!("{} calls", lines.len());

    let answer = emitted("range", ["setmaxnreg_inc_sync_aligned_u32 sm_90a 80 best 25".to_owned()]);
    assert!(answer.contains("setmaxnreg_inc_sync_aligned_u32: argument 1 must be a constant in 24..=256 step 8\n"));
}

/// `@` in `body` stands for a call of the instruction's inline assembly. Gives the function after `-O2`.
fn optimised(instruction: &'static Instruction, body: &str) -> String {
    let case = Case { instruction, form: None };
    let ir = emitted(&instruction.name, [case.line(&case.level().unwrap(), &arguments(instruction))]);
    let is_convergent = ir.lines().any(|line| line.starts_with("define") && line.contains('#'));
    assert_eq!(is_convergent, instruction.signature.effects.collective().is_some());
    let (call, group) = operations(&ir)[0].split_once("call ").unwrap().1.rsplit_once(" #").unwrap();
    let attributes = ir.split_once(&format!("attributes #{group} = {{")).unwrap().1.split_once('}').unwrap().0;
    let (callee, operands) = call.split_once("\"(").unwrap();
    let operands = operands.replace(" %", " %v");
    let parameters = operands.trim_end_matches(')').split(", ").filter(|operand| operand.contains('%'));
    let parameters = ["ptr %p", "i1 %c"].into_iter().chain(parameters).join(", ");
    let body = body.replace('@', &format!("call {callee}\"({operands} {attributes}"));
    let source = format!("define void @f({parameters}) convergent {{\n{body}\nret void\n}}");
    run(llvm("opt").args(["-O2", "-S"]).arg(file(&format!("{}.ll", instruction.name), &source)))
}

#[test]
fn the_optimiser_respects_the_effects_of_inline_assembly() {
    let with = |effects: &[Effect]| {
        let mut all = DATABASE.instructions().map(|instruction| &**instruction);
        let gives_word = |instruction: &Instruction| matches!(&instruction.signature.outputs[..], [output] if output.length == 1 && &*output.llvm() == "i32");
        all.find(|found| gives_word(found) && found.signature.effects.iter().eq(effects.iter().copied())).unwrap()
    };
    let count = |effects: &[Effect], body: &str| optimised(with(effects), body).matches(" asm ").count();
    let keep = "store volatile i32 %a, ptr %p\nstore volatile i32 %b, ptr %p";
    let (twice, around_store) =
        (format!("%a = @\n%b = @\n{keep}"), format!("%a = @\nstore i32 0, ptr %p\n%b = @\n{keep}"));
    assert_eq!((count(&[], "%a = @"), count(&[], &around_store)), (0, 1));
    assert_eq!((count(&[Effect::Read], &twice), count(&[Effect::Read], &around_store)), (1, 2));
    assert_eq!((count(&[Effect::Volatile], "%a = @"), count(&[Effect::Volatile], &twice)), (1, 2));

    let used_in_branch = "%a = @\nbr i1 %c, label %then, label %end\nthen:\nstore i32 %a, ptr %p\nbr label %end\nend:";
    let is_sunk = |effects: &[Effect]| {
        let function = optimised(with(effects), used_in_branch);
        function.find("br i1").unwrap() < function.find(" asm ").unwrap()
    };
    assert_eq!((is_sunk(&[]), is_sunk(&[Effect::Warp])), (true, false));
}
