//! What a run has found, and its tables in Markdown.

use std::collections::BTreeMap;

use nvgen::Database;
use nvgen::model::Family;

use crate::checks::Proof;

#[derive(Default)]
pub struct Report {
    /// The instructions that were executed, with the number of their LLVM forms that were too.
    pub executed: BTreeMap<String, (Proof, usize)>,
    pub planted: usize,
    pub speeds: Vec<String>,
    pub failures: usize,
}

impl Report {
    /// Reports a failure at once, since a later one may end the run.
    pub fn expect<T>(&mut self, what: &str, result: Result<T, String>) -> Option<T> {
        self.failures += usize::from(result.is_err());
        result.inspect_err(|fault| eprintln!("FAILED {what}: {fault}")).ok()
    }

    /// Counts the wrappers that a kernel calls, if the CPU has checked its results and every line of it runs.
    pub fn note_calls(&mut self, source: &str) {
        let words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
        for name in words.filter_map(|word| word.strip_prefix("ptx_")) {
            self.executed.entry(name.to_owned()).or_insert((Proof::Reference, 0)).0 = Proof::Reference;
        }
    }

    /// `everything` is the whole database, and `selected` the part of it that the card has.
    pub fn print(&self, everything: &Database, selected: &Database) {
        let count = |family: &Family| {
            let executed: Vec<_> = family.instructions.iter().filter_map(|it| self.executed.get(&*it.name)).collect();
            [
                family.instructions.len(),
                selected.family(&family.name).map_or(0, |it| it.instructions.len()),
                executed.len(),
                executed.iter().filter(|(proof, _)| *proof == Proof::Reference).count(),
                executed.iter().map(|(_, forms)| forms).sum(),
                family.instructions.len() - executed.len(),
            ]
        };
        let print =
            |name: &str, counts: [usize; 6]| println!("| {name} | {} |", counts.map(|it| it.to_string()).join(" | "));
        println!(
            "\n| Family | Instructions | On sm_90a | Executed | Against the CPU | LLVM forms run | Only assembled |"
        );
        println!("| --- | --: | --: | --: | --: | --: | --: |");
        let rows: Vec<_> = everything.families.iter().map(|family| (&family.name, count(family))).collect();
        rows.iter().for_each(|&(name, counts)| print(name, counts));
        print("all", std::array::from_fn(|column| rows.iter().map(|(_, counts)| counts[column]).sum()));

        if !self.speeds.is_empty() {
            println!("\n| Kernel | Language | Wrappers | Hand-written `asm` | Ratio | For scale |");
            println!("| --- | --- | --: | --: | --: | --- |");
            self.speeds.iter().for_each(|row| println!("| {row} |"));
        }
        println!("\n{} planted faults caught, {} failures", self.planted, self.failures);
    }
}
