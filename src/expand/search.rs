//! Tells from the text of a table whether it is worth expanding for some name. Every test errs on the side of yes.

use super::file::DefinitionFile;
use super::pattern::outside_holes;
use super::statement::PtxParts;
use crate::error::nearest;
use crate::model::Text;
use crate::names;
use crate::read::format::{Cases, FormKeys, InstructionTable};
use crate::read::{Or, Placed};
use crate::usage::Usage;

/// A shorter word is like too many others to be taken for a slip.
const SHORTEST_MISSPELT: usize = 4;

/// How much of a table of instructions a search needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Nothing,
    /// The entries of its common variants.
    Entries,
    /// Those, and its syntax lines.
    Syntax,
}

/// The fixed text in the names that a table gives.
pub struct Stems<'a> {
    /// The opcode, split before each dot.
    segments: Vec<&'a str>,
    /// The mnemonics that the table may have, or else the text that all of them start with.
    starts: Vec<&'a str>,
    has_whole_mnemonics: bool,
    table: &'a Placed<InstructionTable>,
    definitions: &'a DefinitionFile,
}

impl<'a> Stems<'a> {
    pub fn new(definitions: &'a DefinitionFile, table: &'a Placed<InstructionTable>) -> Self {
        let segments = PtxParts::split(&table.ptx).segments();
        let (fixed, hole) = segments[0].split_once("{{").unwrap_or((segments[0], ""));
        // A mnemonic that is an axis has one of the values that the file lists for it.
        let mut shorthands = table.shorthands.keys().chain(definitions.tables.shorthands.keys());
        let axis = hole.strip_suffix("}}").map(str::trim);
        let axis = axis.filter(|&axis| fixed.is_empty() && shorthands.all(|name| *name.value != *axis));
        let values = axis.into_iter().flat_map(|axis| definitions.values(axis));
        let listed: Option<Vec<_>> = values.map(|value| value.value.as_str().map(names::mnemonic)).collect();
        let listed = listed.filter(|listed| !listed.is_empty() && !listed.contains(&""));
        let has_whole_mnemonics = listed.is_some() || hole.is_empty();
        Self { segments, starts: listed.unwrap_or(vec![fixed]), has_whole_mnemonics, table, definitions }
    }

    /// What a search for `spellings` needs of the table. `called` are the instructions of the CUDA functions among them.
    pub fn wanted(&self, spellings: &[String], called: &[&str]) -> Wanted {
        // A table's span is only its header.
        let text = self.definitions.file.text[self.table.span.end..].split("\n[[").next().unwrap_or_default();
        let description = self.definitions.tables.doc.as_deref().unwrap_or_default();
        let may_have = |spelling: &String| self.may_start(spelling) || spelling.starts_with('%') && text.contains('%');
        let is_like = |spelling: &String| {
            // The spelling may be an incomplete name.
            let has_words = names::parts(spelling).all(|part| text.contains(part));
            let is_described = || [text, description].iter().any(|text| names::is_described(spelling, text));
            has_words || self.may_reach(spelling) || self.is_near(spelling) || is_described()
        };
        if spellings.iter().any(may_have) || called.iter().any(|name| self.may_name(name)) {
            Wanted::Syntax
        } else if spellings.iter().any(is_like) {
            Wanted::Entries
        } else {
            Wanted::Nothing
        }
    }

    /// Whether the sources may name an instruction of the table, or the function for one of its mnemonics.
    pub fn may_be_used(&self, usage: &Usage) -> bool {
        // A mnemonic is one word, with a last `_` only after a keyword. A table with stated names may start anyhow.
        let may_be_mnemonic = |word: &str| !word.trim_end_matches('_').contains('_') && self.may_start(word);
        self.starts.iter().any(|start| {
            let start = names::of_opcode(if self.table.name.is_empty() { start } else { "" }, None);
            usage.starting_with(&start).any(|word| self.may_name(word) || may_be_mnemonic(word))
        })
    }

    /// Whether a name or an opcode of the table may start as `spelling` does.
    pub fn may_start(&self, spelling: &str) -> bool {
        let is_end = |rest: &str| !self.has_whole_mnemonics || rest.is_empty() || rest.starts_with(['.', '_']);
        let is_start = |start: &&str| {
            let split = spelling.split_at_checked(start.len());
            split.is_some_and(|(found, rest)| found.eq_ignore_ascii_case(start) && is_end(rest))
        };
        self.starts.iter().any(is_start)
            || self.table.name.iter().any(|case| match &case.value {
                Or::Plain(name) => spelling.starts_with(name.split(['{', '_']).next().unwrap_or_default()),
                Or::Table(_) => true,
            })
    }

    /// Whether an instruction of the table may have this name.
    fn may_name(&self, name: &str) -> bool {
        let has_words = |segment: &&str| fixed_words(&segment.to_ascii_lowercase()).all(|word| name.contains(word));
        self.may_start(name) && (!self.table.name.is_empty() || self.segments.iter().all(has_words))
    }

    /// Whether `spelling` may start with a slip for the table's mnemonic.
    fn is_near(&self, spelling: &str) -> bool {
        let first = spelling.split(['.', '_']).next().unwrap_or_default();
        !nearest(first, self.starts.iter().copied()).is_empty()
    }

    /// Whether an intrinsic or a builtin of the table may be spelt so, or nearly so.
    fn may_reach(&self, spelling: &str) -> bool {
        let may_call = |form: &Or<Text, FormKeys>| {
            let (Or::Plain(text) | Or::Table(FormKeys { form: Placed { value: text, .. }, .. })) = form;
            may_give(text.split(['(', '[', '>']).next().unwrap_or_default(), spelling)
        };
        self.table.llvm.iter().any(|form| may_call(form))
            || self.table.builtin.iter().any(|builtin| match &builtin.value {
                Or::Plain(name) => may_give(name, spelling),
                Or::Table(keys) => may_be_called(&keys.name, spelling) || keys.llvm.iter().any(|form| may_call(form)),
            })
    }
}

/// Whether a key for a name, or for a call of a function, may give this spelling, or nearly.
pub fn may_be_called(name: &Cases, spelling: &str) -> bool {
    name.iter().any(|case| match &case.value {
        Or::Plain(pattern) => may_give(pattern.split('(').next().unwrap_or_default(), spelling),
        Or::Table(_) => true,
    })
}

/// An enumerator has no `llvm`.
fn may_give(pattern: &str, spelling: &str) -> bool {
    let is_misspelt = |word: &str| word.len() >= SHORTEST_MISSPELT && !nearest(word, names::parts(spelling)).is_empty();
    fixed_words(pattern).all(|word| word == "llvm" || spelling.contains(word) || is_misspelt(word))
}

/// The words that every name from a pattern has. The pattern may have been cut within a hole.
fn fixed_words(pattern: &str) -> impl Iterator<Item = &str> {
    let unclosed = pattern.rfind("{{").filter(|&open| Some(open) > pattern.rfind("}}"));
    outside_holes(&pattern[..unclosed.unwrap_or(pattern.len())]).flat_map(names::parts)
}
