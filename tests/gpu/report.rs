//! What a run has found, and its tables in Markdown.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use itertools::Itertools as _;
use nvgen::Generator;

use crate::checks::{Proof, Verdict};
use crate::compile::ARCHITECTURE;

/// How much of a failure is printed. The log has the rest.
const PRINTED_LINES: usize = 2;

#[derive(Default)]
pub struct Report {
    /// The instructions that passed their checks.
    proofs: BTreeMap<String, Proof>,
    /// The sample of rare variants.
    pub rare: Vec<String>,
    planted: usize,
    pub speeds: Vec<String>,
    /// What failed, and how.
    pub failures: BTreeMap<String, String>,
}

impl Report {
    pub fn expect<T>(&mut self, what: &str, result: Result<T, String>) -> Option<T> {
        let note = |fault: String| {
            eprintln!("FAILED {what}: {}", fault.lines().take(PRINTED_LINES).join("\n"));
            self.failures.insert(what.to_owned(), fault);
        };
        result.map_err(note).ok()
    }

    pub fn note(&mut self, instruction: &str, verdict: Verdict) {
        if let Some(proof) = self.expect(instruction, verdict).flatten() {
            self.proofs.insert(instruction.to_owned(), proof);
        }
    }

    pub fn note_planted(&mut self, fault: &str, verdict: Verdict) {
        self.planted += usize::from(self.expect(fault, verdict).is_some());
    }

    /// Counts the wrappers that a kernel calls, if the CPU has checked its results and every line of it runs.
    pub fn note_calls(&mut self, source: &str) {
        let words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
        for name in words.filter_map(|word| word.strip_prefix("ptx_")) {
            if !self.failures.contains_key(name) {
                self.proofs.entry(name.to_owned()).or_insert(Proof::Reference);
            }
        }
    }

    fn count<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> [usize; 5] {
        let proofs = names.clone().filter_map(|name| self.proofs.get(name)).collect_vec();
        let agreed = proofs.iter().filter(|proof| ***proof == Proof::Reference).count();
        let failed = names.clone().filter(|name| self.failures.contains_key(*name)).count();
        let all = names.count();
        [all, agreed, proofs.len() - agreed, failed, all - proofs.len() - failed]
    }

    pub fn print(&self) {
        let database = Generator::new().target(ARCHITECTURE).load().unwrap();
        // They need several GPUs.
        let families = database.families.iter().filter(|family| &*family.name != "multimem");
        let rows =
            families.map(|family| (&family.name, self.count(family.instructions.iter().map(|entry| &*entry.name))));
        let rows = rows.filter(|(_, [all, ..])| *all > 0).collect_vec();
        let total: [usize; 5] = std::array::from_fn(|column| rows.iter().map(|(_, counts)| counts[column]).sum());
        println!("\n| Family | On {ARCHITECTURE} | Agree with the CPU | Only executed | Failed | Not run |");
        println!("| --- | --: | --: | --: | --: | --: |");
        rows.iter().for_each(|(name, counts)| println!("| {name} | {} |", counts.iter().join(" | ")));
        println!("| all | {} |", total.iter().join(" | "));
        println!(
            "| sample of rare variants | {} |",
            self.count(self.rare.iter().map(String::as_str)).iter().join(" | ")
        );

        if !self.speeds.is_empty() {
            println!("\n| Kernel | Language | Wrappers | Hand-written `asm` | Ratio | For scale |");
            println!("| --- | --- | --: | --: | --: | --- |");
            self.speeds.iter().for_each(|row| println!("| {row} |"));
        }
        println!("\n{:.1}% agree with the CPU", 100.0 * total[1] as f64 / total[0] as f64);
        println!("{} planted faults caught, {} failures", self.planted, self.failures.len());
    }

    pub fn write_failures(&self, path: &Path) {
        fs::write(path, self.failures.iter().map(|(what, fault)| format!("FAILED {what}: {fault}\n")).join(""))
            .unwrap();
    }
}
