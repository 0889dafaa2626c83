//! Asks ptxas about instructions.

use std::path::PathBuf;
use std::sync::Arc;

use minijinja::{Value, context};

use super::batch::{Attempt, bisect};
use super::context::Context;
use super::report::Outcome;
use super::tool::{Output, Tool, gist};
use crate::model::{Allowed, Architecture, Assembly, Direction, Instruction, Level, Piece, Slot, Version};
use crate::{Diagnostic, Location, Result};

struct Ptxas {
    tool: Tool,
    architectures: Vec<String>,
    newest: Version,
}

/// Each ptxas that may be used, the preferred one first.
pub struct Assemblers(Vec<Ptxas>);

impl Assemblers {
    pub fn find(named: &[PathBuf]) -> Result<Option<Self>> {
        let paths: Vec<_> =
            if named.is_empty() { vec![None] } else { named.iter().map(|path| Some(&**path)).collect() };
        let mut assemblers = Vec::new();
        for path in paths {
            let Some(tool) = Tool::find(path, &["ptxas"])? else { return Ok(None) };
            let help = tool.ask("--help")?;
            let architectures = help.split('\'').filter(|word| word.starts_with("sm_")).map(String::from).collect();
            // ptxas names its newest version when it refuses a later one.
            let refusal = tool.compile(&[], ".version 99.0\n.target sm_20\n")?.err().unwrap_or_default();
            let newest = refusal.split('\'').find_map(|word| word.parse().ok());
            let foreign = || format!("{} does not answer as ptxas does", path.unwrap_or("ptxas".as_ref()).display());
            assemblers.push(Ptxas { tool, architectures, newest: newest.ok_or_else(|| Diagnostic::new(foreign()))? });
        }
        Ok(Some(Self(assemblers)))
    }

    /// The first ptxas that has the level, or else one with a later architecture that can run its code.
    fn choose<'a>(&'a self, context: &Context, Level { architecture, ptx }: &Level) -> Option<(&'a Ptxas, &'a str)> {
        let later = context.database.catalog.architectures.iter().filter(|other| other.provides(architecture));
        [&architecture.name].into_iter().chain(later.map(|other| &other.name)).find_map(|name| {
            let mut usable = self.0.iter().filter(|ptxas| *ptx <= ptxas.newest);
            usable.find_map(|ptxas| Some((ptxas, &**ptxas.architectures.iter().find(|known| **known == **name)?)))
        })
    }

    /// The last PTX version of the ptxas that serves an architecture.
    pub fn newest(&self, context: &Context, architecture: &Arc<Architecture>) -> Version {
        let limit = self.choose(context, &Level::new(architecture, architecture.ptx)).map(|(ptxas, _)| ptxas.newest);
        let mut versions = context.database.catalog.versions.iter().copied();
        versions.rfind(|&version| limit.is_none_or(|limit| version <= limit)).unwrap_or(architecture.ptx)
    }

    /// The outcome when ptxas contradicts the definition at `location`. Older releases of ptxas have faults of their
    /// own, and cannot show a built-in table to be wrong.
    pub fn contradiction(&self, context: &Context, location: &Location, message: String) -> Outcome {
        let is_old = |ptxas: &Ptxas| context.database.catalog.versions.iter().any(|&version| version > ptxas.newest);
        match location.file.is_built_in && self.0.iter().all(is_old) {
            true => {
                Outcome::Unconfirmed(format!("{}:{} follows a newer ptxas than this", location.file(), location.line()))
            }
            false => Outcome::Failed(message),
        }
    }

    /// Why no ptxas serves a level.
    pub fn lack(&self, Level { architecture, ptx }: &Level) -> Outcome {
        Outcome::Unconfirmed(match self.0.iter().any(|ptxas| *ptx <= ptxas.newest) {
            true => format!("no ptxas has {} with PTX {ptx}", architecture.name),
            false => format!("no ptxas has PTX {ptx}"),
        })
    }

    pub fn at<'a>(&'a self, context: &'a Context, level: &Level, directives: Option<&str>) -> Option<Assembler<'a>> {
        let (ptxas, architecture) = self.choose(context, level)?;
        let header = context! {
            target => level.architecture.name.clone(),
            version => level.ptx.to_string(),
            directives,
        };
        Some(Assembler { context, tool: &ptxas.tool, architecture, header })
    }
}

/// A kernel around one instruction.
pub struct Probe {
    kernel: String,
    /// The lines of `kernel` that hold the instruction, counted from 0.
    lines: Vec<usize>,
}

impl Probe {
    /// A `live` probe loads its inputs and stores its outputs, so that ptxas has to make machine code for it.
    pub fn new(context: &Context, instruction: &Instruction, opcode: &str, live: bool) -> Result<Self> {
        let assembly @ Assembly { run, slots, .. } = &Assembly::new(&instruction.signature);
        let run_length = run.as_ref().map_or(0, |run| run.operand.length);
        let run_start = slots.len();
        let slots: Vec<&Slot> = slots.iter().chain(run.iter().cycle().take(run_length)).map(|slot| &**slot).collect();
        let names: Vec<_> = (0..slots.len()).map(|number| format!("r{number}")).collect();
        let registers = slots.iter().zip(&names).filter(|(slot, _)| slot.direction != Direction::Const);
        let registers = registers.map(|(slot, name)| {
            let (read, written) = (slot.direction != Direction::Out, slot.direction != Direction::In);
            context! { name => &**name, type => slot.register.in_ptx().to_string(), read, written }
        });

        // Once with the least value of each immediate, and once with the greatest.
        let statement = |pick: fn((i64, i64)) -> i64| {
            let spell = |piece| match piece {
                Piece::Text(text) => text.replace("; ", ";\n"),
                Piece::Opcode => format!("\n{INSTRUCTION}{opcode}"),
                Piece::Run => names[run_start..].join(", "),
                Piece::Slot(number) if slots[number].direction != Direction::Const => names[number].clone(),
                Piece::Slot(number) => {
                    pick(slots[number].operand.allowed.as_ref().map_or((1, 1), Allowed::bounds)).to_string()
                }
            };
            assembly.pieces().map(spell).collect::<String>()
        };
        let mut statements = vec![statement(|(least, _)| least), statement(|(_, greatest)| greatest)];
        statements.dedup();

        let registers: Value = registers.collect();
        let variables = context! { name => instruction.name.clone(), registers, statements, live };
        let kernel = context.render("kernel.ptx", variables)?;
        let lines = kernel.lines().enumerate().filter(|(_, line)| line.starts_with(INSTRUCTION));
        Ok(Self { lines: lines.map(|(index, _)| index).collect(), kernel })
    }
}

/// Marks the lines that a refusal must point to.
const INSTRUCTION: &str = "/* probed */ ";

pub enum Answer {
    Accepted,
    /// With an error on the instruction's own line.
    Refused(String),
    /// With some other error.
    Broken(String),
}

/// A ptxas, set to one level.
pub struct Assembler<'a> {
    context: &'a Context,
    tool: &'a Tool,
    architecture: &'a str,
    header: Value,
}

impl Assembler<'_> {
    /// The cubin. Without `generate`, ptxas only checks the text.
    pub fn assemble(&self, probes: &[&Probe], generate: bool) -> Result<Output> {
        let module = probes.iter().fold(self.header()?, |module, probe| module + &probe.kernel);
        if generate {
            return self.tool.compile(&["-arch", self.architecture], &module);
        }
        match self.tool.compile(&["-arch", &self.architecture.replace("sm", "compute")], &module)? {
            // Before CUDA 12.9, ptxas lists `compute_90a` and its kin but refuses them, so it has to make machine code.
            Err(messages) if messages.contains("Unsupported gpu architecture") => self.assemble(probes, true),
            output => Ok(output),
        }
    }

    fn header(&self) -> Result<String> {
        self.context.render("header.ptx", self.header.clone())
    }

    pub fn judge(&self, probes: &[&Probe], generate: bool) -> Result<Vec<Answer>> {
        let answers = bisect(probes, &|probes| self.attempt(probes, generate))?;
        Ok(answers.into_iter().map(|answer| answer.unwrap_or_else(Answer::Broken)).collect())
    }

    fn attempt(&self, probes: &[&Probe], generate: bool) -> Attempt<Answer> {
        let mut answers: Vec<_> = probes.iter().map(|_| Answer::Accepted).collect();
        let Err(messages) = self.assemble(probes, generate)? else { return Ok(Ok(answers)) };
        let mut starts = vec![self.header()?.lines().count() + 1];
        for probe in probes {
            starts.push(starts[starts.len() - 1] + probe.kernel.lines().count());
        }
        for (line, message) in messages.lines().filter_map(error) {
            let index = starts.partition_point(|&start| start <= line).checked_sub(1);
            let Some(index) = index.filter(|&index| index < probes.len()) else { continue };
            match (&answers[index], probes[index].lines.contains(&(line - starts[index]))) {
                (Answer::Accepted | Answer::Broken(_), true) => answers[index] = Answer::Refused(message.into()),
                (Answer::Accepted, false) => answers[index] = Answer::Broken(message.into()),
                _ => {}
            }
        }
        // An error stops ptxas early, so the probes that it has not blamed are not accepted yet.
        let open: Vec<_> = (0..probes.len()).filter(|&index| matches!(answers[index], Answer::Accepted)).collect();
        if open.len() == probes.len() {
            return Ok(Err(gist(&messages)));
        }
        let rest: Vec<_> = open.iter().map(|&index| probes[index]).collect();
        for (index, answer) in open.into_iter().zip(self.judge(&rest, generate)?) {
            answers[index] = answer;
        }
        Ok(Ok(answers))
    }
}

/// Reads `ptxas probe, line 7; error   : Instruction 'shf.l' requires .target sm_32 or higher`.
fn error(message: &str) -> Option<(usize, &str)> {
    let (line, rest) = message.split_once(", line ")?.1.split_once("; ")?;
    let (severity, text) = rest.split_once(": ")?;
    matches!(severity.trim(), "error" | "fatal").then_some((line.parse().ok()?, text))
}
