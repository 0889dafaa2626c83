//! The generic calls of `nvptx.hpp`: for each mnemonic of a family, its lines, its functions and its statements.

mod doc;
mod function;
mod line;
mod operand_list;
mod statement;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use itertools::{Itertools as _, izip};
use minijinja::{Value, context};

use self::function::{Function, Functions};
use self::line::SpeltLine;
use self::operand_list::{OperandList, run_time};
use self::statement::{Filling, Statement, Statements};
use super::object::{distinct, list, object};
use crate::model::{Database, Family, Line, Signature, Targets, Text, Words};
use crate::names;

/// What one family has of one mnemonic.
pub struct Call {
    mnemonic: Text,
    /// A hand-written function has its name, and takes the calls without modifiers.
    needs_modifier: bool,
    /// Lines name them by their places here.
    needs: Vec<Arc<Targets>>,
    /// Operand lists name these by their places too: the operands, and each list of several results.
    names: Vec<Text>,
    results: Vec<Vec<Text>>,
    /// As `templates/headers/nvptx/detail/choose.hpp.j2` reads them.
    lists: Vec<Value>,
    positions: Vec<String>,
    functions: Vec<Arc<Function>>,
    statements: Vec<Arc<Statement>>,
    modifiers: Vec<Text>,
}

impl Call {
    /// Each is whole, whatever the target, so that two sets of headers have the same.
    fn all(database: &Database, family: &Family) -> Vec<Arc<Self>> {
        let usage = database.selection.usage.as_ref();
        let is_named = |line: &Line| usage.is_none_or(|usage| usage.has_function(&names::in_cpp(&line.mnemonic)));
        let own = database.isa().lines().iter().filter(|line| line.family == family.name && line.has_wrappers);
        let mut lines = own.filter(|line| is_named(line)).map(|line| (line.table, line)).collect_vec();
        lines.sort_by_key(|(_, line)| &line.mnemonic);
        let by_mnemonic = lines.chunk_by(|(_, a), (_, b)| a.mnemonic == b.mnemonic);
        by_mnemonic.map(|lines| Arc::new(Self::new(family, lines, &database.words))).collect()
    }

    /// Each line comes with the index of its table.
    fn new(family: &Family, lines: &[(usize, &Line)], words: &Words) -> Self {
        let spellings = || lines.iter().flat_map(|(_, line)| &line.positions).flat_map(|position| &position.spellings);
        let needs =
            lines.iter().map(|(_, line)| &line.targets).chain(spellings().flat_map(|spelling| &spelling.targets));
        let needs = distinct(needs, |targets| &*targets.key).cloned().collect_vec();
        let lists = OperandList::all(lines);
        let firsts = || lists.iter().map(|list| list.signatures[0]);
        let names = firsts()
            .flat_map(|signature| signature.operands())
            .map(|operand| operand.name.clone())
            .unique()
            .collect_vec();
        let result_names =
            |signature: &Signature| signature.outputs.iter().map(|output| output.name.clone()).collect_vec();
        let results =
            firsts().map(|signature| result_names(signature)).filter(|names| names.len() > 1).unique().collect_vec();

        let (mut functions, mut statements) = (Functions::default(), Statements::default());
        let mut fill = |list: &OperandList, signature: &Signature| {
            let filling = Filling::new(signature);
            (statements.add(&filling, list), filling)
        };
        let fillings = lists
            .iter()
            .map(|list| list.signatures.iter().map(|signature| fill(list, signature)).collect_vec())
            .collect_vec();
        let spelt =
            |list: &OperandList| SpeltLine::merged(list.lines.iter().map(|line| SpeltLine::new(line, &needs, words)));
        let spelt = lists.iter().map(spelt).collect_vec();
        let positions = SpeltLine::repeated(spelt.iter().flatten());
        let spell = |(list, lines, fillings): (&OperandList, &Vec<SpeltLine>, Vec<(usize, Filling)>)| {
            let (first, varying) = (list.signatures[0], list.varying());
            let mut uses: BTreeMap<_, Vec<String>> = BTreeMap::new();
            for (signature, (number, filling)) in list.signatures.iter().zip(fillings) {
                let carriers = run_time(signature)
                    .zip(&varying)
                    .filter(|(_, varies)| **varies)
                    .map(|(operand, _)| operand.carrier());
                let shared = (
                    functions.add(list, signature),
                    filling.run.map_or(0, |run| run + 1),
                    statements.all[number].holes(&filling),
                );
                uses.entry(shared).or_default().push(format!("{}={number}", { carriers }.join("/")));
            }
            for number in uses.keys().flat_map(|(numbers, ..)| numbers).filter(|&&number| number > 0).unique() {
                functions.0[number - 1].describe(list, lines);
            }
            let uses = uses.into_iter().map(|(([function, into], run, holes), keys)| {
                format!("={function} {into} {run} {}{holes}", keys.join(","))
            });
            let results = results.iter().position(|names| *names == result_names(first)).map_or(0, |index| index + 1);
            let operands = list.operands(|name| names.iter().position(|known| **known == *name).unwrap_or_default());
            let header = format!("{results} {} {} {operands}", list.lines[0].head, list.roles(&varying));
            let spelt = lines.iter().map(|line| line.for_compiler(&positions));
            context! {
                parameters => varying.len() - first.outputs.len(),
                immediates => first.literals().count(),
                known => lines.iter().fold(0, |bits, line| bits | line.known()),
                needed => lines.iter().fold(u64::MAX, |bits, line| bits & line.needed()),
                text => [header.trim_end().to_owned()].into_iter().chain(spelt).chain(uses).join("\n"),
            }
        };
        let mnemonic = lines[0].1.mnemonic.clone();
        let modifiers = spellings().unique_by(|spelling| &spelling.text).flat_map(|spelling| spelling.modifiers());
        Self {
            lists: izip!(&lists, &spelt, fillings).map(spell).collect(),
            functions: functions.0.into_iter().map(Arc::new).collect(),
            statements: statements.all.into_iter().map(Arc::new).collect(),
            needs_modifier: family.extras.iter().any(|(function, _)| *function == mnemonic),
            modifiers: modifiers.filter(|word| line::is_modifier(word)).unique().map(Text::from).collect(),
            needs,
            positions,
            names,
            results,
            mnemonic,
        }
    }
}

object!(Call, |call| {
    "mnemonic": call.mnemonic,
    "name": names::in_cpp(&call.mnemonic),
    "needs_modifier": call.needs_modifier,
    "needs": call.needs,
    "names": call.names,
    "results": call.results,
    "lists": call.lists,
    "positions": call.positions,
    "functions": call.functions,
    "statements": call.statements,
    "registers": list(["h", "r", "l", "f", "d"].map(|constraint| {
        context! { constraint, count => call.statements.iter().map(|statement| statement.registers(constraint)).max() }
    })),
});

/// A family's calls. Most outputs never ask for them.
pub struct FamilyCalls {
    database: Arc<Database>,
    index: usize,
    calls: OnceLock<Vec<Arc<Call>>>,
}

impl FamilyCalls {
    pub fn get(&self) -> &[Arc<Call>] {
        self.calls.get_or_init(|| Call::all(&self.database, &self.database.families[self.index]))
    }
}

/// The calls of all families, and what they draw on.
pub struct Calls {
    pub families: Vec<Arc<FamilyCalls>>,
    database: Arc<Database>,
}

impl Calls {
    pub fn new(database: &Arc<Database>) -> Self {
        let of_family = |index| Arc::new(FamilyCalls { database: database.clone(), index, calls: OnceLock::new() });
        Self { families: (0..database.families.len()).map(of_family).collect(), database: database.clone() }
    }

    /// From the last family on, because other threads meanwhile render the families from the first on.
    fn all(&self) -> impl Iterator<Item = &Arc<Call>> {
        self.families.iter().rev().flat_map(|family| family.get())
    }

    fn statements(&self) -> impl Iterator<Item = &Arc<Statement>> {
        self.all().flat_map(|call| &call.statements)
    }

    fn modifiers(&self) -> impl Iterator<Item = Value> {
        let named = self.all().flat_map(|call| &call.modifiers).unique().map(|text| (names::in_cpp(text), text));
        let sorted = named.sorted_by(|a, b| names::natural_order(&a.0, &b.0));
        sorted
            .map(|(name, text)| context! { name, text => text.clone(), kind => self.database.words.ordered_kind(text) })
    }
}

object!(Calls, |calls| {
    "any": calls.all().next().is_some(),
    "modifiers": list(calls.modifiers()),
    "needs": list(distinct(calls.all().flat_map(|call| &call.needs), |targets| &*targets.key)),
    "results": list(distinct(calls.all().flat_map(|call| &call.results), |names| *names)),
    "names": list(distinct(calls.all().flat_map(|call| &call.names), |name| *name)),
    "runs": list(distinct(calls.statements().filter_map(|statement| statement.run()), |run| *run).map(statement::run_value)),
    "most_holes": calls.statements().map(|statement| statement.hole_count()).max(),
});
