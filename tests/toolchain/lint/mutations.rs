//! Valid statements with one seeded slip each: `lint` reports those that ptxas refuses, and no error for the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools as _;
use nvgen::model::{Instruction, Operand, Register};

use super::{findings, lint};
use crate::parallel;
use crate::tools::{DATABASE, attempt, cuda, scratch};

const MUTATIONS: usize = 3000;
/// The line of the first statement, in the files for ptxas and for `lint`.
const FIRST_LINE: usize = 2;
const ARCHITECTURES: [&str; 4] = ["sm_90a", "sm_100a", "sm_120a", "sm_107a"];
/// The types of the registers that every statement can use: `%b32_0`, `%b32_1` and so on.
const TYPES: [&str; 8] = ["pred", "b16", "b32", "b64", "f32", "f64", "b8", "b128"];

fn declarations() -> String {
    TYPES.iter().map(|ty| format!(".reg .{ty} %{ty}_<400>; ")).collect()
}

fn register_type(operand: &Operand) -> String {
    match operand.pointer().map_or(operand.ty.register, |pointer| pointer.space.register) {
        Register::Address => "b64".into(),
        register if operand.pointer().is_some() || operand.ty.temporary.is_none() => register.to_string(),
        _ if operand.ty.bits == 1 => "pred".into(),
        _ => format!("b{}", operand.ty.bits),
    }
}

/// The text after the opcode, without the `;`.
fn operands(instruction: &Instruction) -> String {
    let mut numbers = 0..;
    let text = instruction.signature.fill("", |operand| {
        let mut registers =
            numbers.by_ref().take(operand.elements()).map(|n| format!("%{}_{n}", register_type(operand)));
        match operand.pointer().is_none() && (operand.length > 1 || operand.braced) {
            _ if operand.is_literal() => operand.sample().to_string(),
            true => format!("{{{}}}", registers.join(", ")),
            false => registers.join(""),
        }
    });
    text.trim().trim_end_matches(';').into()
}

/// One slip in `instruction`, which may borrow a modifier from `other`.
fn mutate(instruction: &Instruction, other: &Instruction, random: &mut Rng) -> Option<String> {
    let text = operands(instruction);
    let mut words = instruction.opcode.split('.').map(String::from).collect_vec();
    // The registers and numbers, and the punctuation between them.
    let is_value = |c: char| c.is_ascii_alphanumeric() || "%_-.".contains(c);
    let mut pieces =
        text.chars().chunk_by(|&c| is_value(c)).into_iter().map(|(_, run)| run.collect::<String>()).collect_vec();
    let value = random.choice(pieces.iter().positions(|piece| piece.starts_with(is_value)).collect_vec());
    let (word, borrowed) =
        (random.choice(1..words.len()), random.choice(other.opcode.split('.').skip(1).collect_vec()));
    match random.usize(..11) {
        0 => _ = words.remove(word?),
        1 => words[word?] = borrowed?.into(),
        2 => words.insert(word?, borrowed?.into()),
        3 => _ = words[word?].pop().filter(|_| words[word.unwrap()].len() > 1)?,
        4 => words.swap(word?, random.choice(1..instruction.opcode.split('.').count())?),
        5 => _ = pieces.drain(value?..pieces.get(value? + 1).filter(|next| *next == ", ").map(|_| value.unwrap() + 2)?),
        6 => pieces[value?] += ", %b32_399",
        7 | 8 => pieces[value?] = format!("%{}_398", TYPES[random.usize(..6)]),
        9 => pieces[value?] = random.choice(["0", "1", "3", "16", "300", "-1", "1.5"])?.into(),
        _ => pieces = vec![text.replace(random.choice([['[', ']'], ['{', '}']])?, "")],
    }
    let mutated = format!("{} {};", words.join("."), pieces.concat());
    (mutated != format!("{} {text};", instruction.opcode)).then_some(mutated)
}

/// The indices of the statements that ptxas refuses. It stops at some errors, so it runs again on the rest.
fn refused(statements: &[String], mut left: Vec<usize>, architecture: &str, path: &Path) -> BTreeSet<usize> {
    let mut refused = BTreeSet::new();
    while !left.is_empty() {
        let body = left.iter().map(|&index| &statements[index]).join("\n");
        let version = DATABASE.catalog.versions.last().unwrap();
        let head =
            format!(".version {version} .target {architecture} .address_size 64 .entry k() {{ {}", declarations());
        fs::write(path, format!("{head}\n{body}\n}}\n")).unwrap();
        let (is_accepted, _, errors) =
            attempt(cuda("ptxas").args(["-O0", "-arch", architecture, "-o", "/dev/null"]).arg(path));
        let failures = errors.lines().filter(|line| line.contains("; error") || line.contains("; fatal"));
        let lines = failures.filter_map(|line| line.split_once(", line ")?.1.split(';').next()?.parse::<usize>().ok());
        let named = lines.filter_map(|line| left.get(line.checked_sub(FIRST_LINE)?).copied()).collect_vec();
        if is_accepted {
            break;
        } else if !named.is_empty() {
            refused.extend(named);
            left.retain(|index| !refused.contains(index));
        } else if left.len() == 1 {
            refused.extend(left.pop());
        } else {
            let half = left.split_off(left.len() / 2);
            refused.extend(self::refused(statements, half, architecture, path));
        }
    }
    refused
}

#[test]
fn lint_reports_what_ptxas_refuses() {
    let is_plain = |instruction: &&Instruction| {
        let signature = &instruction.signature;
        signature.prefix.is_empty()
            && !signature.has_several_statements()
            && !signature.syntax.contains("/*")
            && instruction.directives.is_none()
    };
    let instructions = DATABASE.instructions().map(|instruction| &**instruction).filter(is_plain);
    // Each mnemonic is as likely as any other, however many variants it has.
    let mnemonics = instructions.into_group_map_by(|instruction| instruction.opcode.split('.').next().unwrap());
    let mnemonics = mnemonics.into_iter().sorted_by_key(|(mnemonic, _)| *mnemonic).collect_vec();
    let mut random = Rng::with_seed(3);
    let attempts = std::iter::repeat_with(|| {
        let (_, variants) = random.choice(&mnemonics)?;
        let (instruction, other) = (random.choice(variants)?, random.choice(variants)?);
        let newest = *DATABASE.catalog.versions.last()?;
        let has = |name: &&str| {
            instruction
                .targets
                .contains(&nvgen::model::Level::new(DATABASE.catalog.architecture(name).unwrap(), newest))
        };
        // A kernel cannot mix the sizes of CTA groups, so they go to ptxas apart.
        let statement = mutate(instruction, other, &mut random)?;
        Some(((ARCHITECTURES.into_iter().find(has)?, statement.contains("cta_group::2")), statement))
    });
    let batches: BTreeMap<_, _> = attempts.flatten().unique().take(MUTATIONS).into_group_map().into_iter().collect();

    let folder = scratch("lint-mutations");
    let batches = batches.into_iter().collect_vec();
    let sources = parallel::map(&batches, |((architecture, is_pair), statements)| {
        let source = folder.join(format!("{architecture}-{is_pair}.cu"));
        let asm =
            |statement: &String| format!("asm volatile(\"{{ {}{statement} }}\");\n", declarations()).replace('%', "%%");
        let (number, body) = (
            architecture.trim_matches(char::is_alphabetic).trim_start_matches('_'),
            statements.iter().map(asm).join(""),
        );
        fs::write(&source, format!("#if __CUDA_ARCH__ == {number}0\n{body}#endif\n")).unwrap();
        let in_batch =
            refused(statements, (0..statements.len()).collect(), architecture, &source.with_extension("ptx"));
        (source, *architecture, statements, in_batch)
    });
    let report = lint(&folder, &["--target", &ARCHITECTURES.join(",")]);
    let by_place = findings(&report)
        .iter()
        .into_group_map_by(|found| (found["file"].as_str().unwrap(), found["line"].as_u64().unwrap() as usize));
    let verdicts = sources.iter().flat_map(|(source, architecture, statements, in_batch)| {
        statements.iter().enumerate().map(|(index, statement)| {
            let found = by_place.get(&(source.to_str().unwrap(), index + FIRST_LINE)).map_or(&[][..], Vec::as_slice);
            let error = found.iter().find(|finding| finding["level"] == "error").map(|error| &error["message"]);
            // In a batch ptxas can blame a neighbour, so it is asked again about each statement where `lint` disagrees.
            let is_disputed = if in_batch.contains(&index) { found.is_empty() } else { error.is_some() };
            let alone = || !refused(statements, vec![index], architecture, &folder.join("alone.ptx")).is_empty();
            match if is_disputed { alone() } else { in_batch.contains(&index) } {
                true => (true, found.is_empty().then(|| format!("missed: {statement}"))),
                false => (false, error.map(|error| format!("false error: {statement} {error}"))),
            }
        })
    });
    let (refused, accepted): (Vec<_>, Vec<_>) = verdicts.partition(|(is_refused, _)| *is_refused);
    // The limits leave room for chance, since any change to a table draws another sample.
    let are_right = [("refused", refused, 2), ("accepted", accepted, 3)].map(|(what, verdicts, percent)| {
        let wrong = verdicts.iter().filter_map(|(_, wrong)| wrong.as_ref()).sorted().collect_vec();
        println!(
            "{}\nlint is wrong about {} of the {} that ptxas {what}",
            wrong.iter().join("\n"),
            wrong.len(),
            verdicts.len()
        );
        verdicts.len() > MUTATIONS / 10 && wrong.len() * 100 <= verdicts.len() * percent
    });
    assert_eq!(are_right, [true; 2]);
}
