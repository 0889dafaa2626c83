//! Tells from the text of a table whether it is worth expanding for some name. Every test errs on the side of yes.

use super::pattern::outside_holes;
use super::statement::PtxParts;
use crate::error::nearest;
use crate::model::Text;
use crate::names;
use crate::read::format::{Cases, FormKeys, InstructionTable};
use crate::read::{Or, Placed};

/// A shorter word is like too many others to be taken for a slip.
const SHORTEST_MISSPELT: usize = 4;

/// The fixed text in the names that a table gives.
pub struct Stems<'a> {
    /// The opcode, split before each dot.
    segments: Vec<&'a str>,
    table: &'a InstructionTable,
}

impl<'a> Stems<'a> {
    pub fn new(table: &'a InstructionTable) -> Self {
        Self { segments: PtxParts::split(&table.ptx).segments(), table }
    }

    /// The text that every name of the table starts with. It may be empty.
    pub fn start(&self) -> String {
        let start = self.segments[0].split("{{").next().filter(|_| self.table.name.is_empty());
        names::of_opcode(start.unwrap_or_default(), None)
    }

    /// Whether a name or an opcode of the table may start as `spelling` does.
    pub fn may_start(&self, spelling: &str) -> bool {
        let start = self.segments[0].split("{{").next().unwrap_or_default();
        let is_end = |rest: &str| start != self.segments[0] || rest.is_empty() || rest.starts_with(['.', '_']);
        let rest = spelling.split_at_checked(start.len()).filter(|(found, _)| found.eq_ignore_ascii_case(start));
        rest.is_some_and(|(_, rest)| is_end(rest))
            || self.table.name.iter().any(|case| match &case.value {
                Or::Plain(name) => spelling.starts_with(name.split(['{', '_']).next().unwrap_or_default()),
                Or::Table(_) => true,
            })
    }

    /// Whether an instruction of the table may have this name.
    pub fn may_name(&self, name: &str) -> bool {
        let has_words = |segment: &&str| fixed_words(&segment.to_ascii_lowercase()).all(|word| name.contains(word));
        self.may_start(name) && (!self.table.name.is_empty() || self.segments.iter().all(has_words))
    }

    /// Whether `spelling` may start with a slip for the table's mnemonic.
    pub fn is_near(&self, spelling: &str) -> bool {
        let first = spelling.split(['.', '_']).next().unwrap_or_default();
        !nearest(first, [self.segments[0]]).is_empty()
    }

    /// Whether an intrinsic or a builtin of the table may be spelt so, or nearly so.
    pub fn may_reach(&self, spelling: &str) -> bool {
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
    name.iter().any(|case| {
        if let Or::Plain(pattern) = &case.value {
            may_give(pattern.split('(').next().unwrap_or_default(), spelling)
        } else {
            true
        }
    })
}

/// Whether the text of a table has each word of `spelling`, which may be an incomplete name.
pub fn has_words(text: &str, spelling: &str) -> bool {
    words(spelling).all(|word| text.contains(word))
}

/// An enumerator has no `llvm`.
fn may_give(pattern: &str, spelling: &str) -> bool {
    let is_misspelt = |word: &str| word.len() >= SHORTEST_MISSPELT && !nearest(word, words(spelling)).is_empty();
    fixed_words(pattern).all(|word| word == "llvm" || spelling.contains(word) || is_misspelt(word))
}

/// The words that every name from a pattern has. The pattern may have been cut within a hole.
fn fixed_words(pattern: &str) -> impl Iterator<Item = &str> {
    let unclosed = pattern.rfind("{{").filter(|&open| Some(open) > pattern.rfind("}}"));
    outside_holes(&pattern[..unclosed.unwrap_or(pattern.len())]).flat_map(words)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}
