//! What the checks found: each failure with its definition, and counts by family.

use std::collections::BTreeMap;
use std::fmt;

use crate::model::{Instruction, Text};
use crate::{Database, Location};

/// The result of one check.
#[derive(Clone, Debug, strum::EnumDiscriminants)]
#[strum_discriminants(name(Column))]
pub enum Outcome {
    /// ptxas takes the instruction at a level that has it.
    Accepted,
    /// ptxas points to the instruction at a level that lacks it, or to a variant that its table lacks.
    Refused,
    /// The architecture of a floor implies its PTX version, so no older one can be tried.
    Implied,
    /// llc turns a form into the instruction, or cannot where the form says so.
    Selected,
    /// Clang turns a builtin into the instruction.
    Compiled,
    /// The tools neither bear the definition out nor show it to be wrong.
    Unconfirmed(String),
    /// ptxas takes a variant that the table neither has nor excludes.
    Narrower,
    Failed(String),
}

/// The heading under which each kind of [`Outcome`] is counted, in the order of their declaration.
const COLUMNS: [&str; 8] = ["accepted", "refused", "implied", "llc", "clang", "unconfirmed", "narrower", "failed"];

#[derive(Clone)]
pub struct Finding {
    pub family: Text,
    pub name: Text,
    pub location: Location,
    pub outcome: Outcome,
}

impl Finding {
    pub fn of_instruction(Instruction { family, name, location, .. }: &Instruction, outcome: Outcome) -> Self {
        Self { family: family.clone(), name: name.clone(), location: location.clone(), outcome }
    }
}

/// What `verify` found.
#[derive(Debug, Default)]
pub struct Report {
    counts: BTreeMap<Text, [usize; COLUMNS.len()]>,
    /// By file and line, the entries that fail with each message.
    failures: BTreeMap<(String, usize, String), Vec<Text>>,
    /// By the file and line of a table, the opcodes that it lacks.
    narrower: BTreeMap<(String, usize), Vec<Text>>,
    /// How many checks are unconfirmed for each reason.
    doubts: BTreeMap<String, usize>,
    missing: Vec<String>,
}

impl Report {
    pub(super) fn new(database: &Database) -> Self {
        let counts = database.families.iter().map(|family| (family.name.clone(), Default::default())).collect();
        Self { counts, ..Self::default() }
    }

    pub(super) fn lacks(&mut self, tool: &str, count: usize, entries: &str) {
        if count > 0 {
            self.missing
                .push(format!("{tool} is not on PATH, so {count} {entries} are not checked; name it with --{tool}"));
        }
    }

    pub(super) fn add(&mut self, findings: Vec<Finding>) {
        for Finding { family, name, location, outcome } in findings {
            self.counts.entry(family).or_default()[Column::from(&outcome) as usize] += 1;
            match outcome {
                Outcome::Unconfirmed(reason) => *self.doubts.entry(reason).or_default() += 1,
                Outcome::Failed(message) => {
                    self.failures.entry((location.file().into(), location.line(), message)).or_default().push(name);
                }
                Outcome::Narrower => {
                    self.narrower.entry((location.file().into(), location.line())).or_default().push(name)
                }
                _ => {}
            }
        }
    }

    /// Whether a tool showed a definition to be wrong.
    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Whether every tool that had work to do was there.
    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.counts.keys().map(|name| name.len()).fold("family".len(), usize::max);
        let mut row = |name: &str, cells: [String; COLUMNS.len()]| {
            write!(f, "{name:width$}")?;
            cells.iter().zip(COLUMNS).try_for_each(|(cell, title)| write!(f, "  {cell:>0$}", title.len().max(6)))?;
            writeln!(f)
        };
        row("family", COLUMNS.map(String::from))?;
        self.counts.iter().try_for_each(|(family, counts)| row(family, counts.map(|count| count.to_string())))?;
        row(
            "total",
            std::array::from_fn(|column| self.counts.values().map(|counts| counts[column]).sum::<usize>().to_string()),
        )?;

        if !(self.doubts.is_empty() && self.narrower.is_empty() && self.failures.is_empty() && self.missing.is_empty())
        {
            writeln!(f)?;
        }
        self.doubts.iter().try_for_each(|(reason, count)| writeln!(f, "unconfirmed ({count}): {reason}"))?;
        for ((file, line), opcodes) in &self.narrower {
            writeln!(
                f,
                "{file}:{line}: note: the table is narrower than ptxas, which accepts {}",
                some_of(opcodes, 12)
            )?;
        }
        for ((file, line, message), names) in &self.failures {
            writeln!(f, "{file}:{line}: error: {}: {message}", some_of(names, 3))?;
        }
        self.missing.iter().try_for_each(|message| writeln!(f, "error: {message}"))
    }
}

fn some_of(names: &[Text], most: usize) -> String {
    let more = if names.len() > most { format!(" and {} more", names.len() - most) } else { String::new() };
    names[..names.len().min(most)].join(", ") + &more
}
