//! Splits the many lines of a mnemonic like `cp` into blocks like `cp.async.bulk.tensor`. A compiler builds a block's
//! tables only for a call that has the block's modifiers, and a cut leaves out a block unless they are named.

use itertools::Itertools as _;

use super::row::is_size;
use super::statement::Frame;
use crate::model::{Line, Words};

/// A block with fewer signatures costs less than its parts would.
const MOST_SIGNATURES: usize = 64;
/// How many of the modifiers that all its lines need are a part of a block's name.
const NAME_LENGTH: usize = 3;

/// Lines of one mnemonic. No call can match the lines of two blocks.
pub struct Block<'a> {
    /// Modifiers that each of its calls has.
    pub modifiers: Vec<&'a str>,
    pub lines: Vec<&'a Line>,
}

/// The modifiers that a line leaves no choice about. A call need not write a type or a size, and a library may take
/// a space, a layout, an ordering or a scope from its caller, so those do not count.
fn required<'a>(line: &'a Line, words: &Words) -> Vec<&'a str> {
    let fixed = line.positions.iter().filter(|position| !position.is_suffix && position.spellings.len() == 1);
    let counts = |word: &&str| {
        !is_size(word) && words.ordered_kind(word).is_none() && !words.consistency.iter().any(|known| **known == **word)
    };
    fixed.flat_map(|position| position.spellings[0].modifiers()).filter(counts).collect()
}

fn mentions(line: &Line, word: &str) -> bool {
    let mut spellings = line.positions.iter().flat_map(|position| &position.spellings);
    spellings.any(|spelling| spelling.modifiers().contains(&word))
}

fn size<'a>(lines: impl IntoIterator<Item = &'a &'a Line>) -> usize {
    lines.into_iter().map(|line| line.signatures.len()).sum()
}

impl<'a> Block<'a> {
    /// The blocks for the `lines` of one mnemonic.
    pub fn all(lines: Vec<&'a Line>, words: &Words) -> Vec<Self> {
        let mut blocks = Self { modifiers: Vec::new(), lines }.split(words);
        for Self { modifiers, lines } in &mut blocks {
            let each = lines.iter().map(|line| required(line, words)).sorted().dedup().collect_vec();
            let common = each[0].iter().copied().filter(|word| each.iter().all(|other| other.contains(word)));
            *modifiers = common.take(NAME_LENGTH).chain(modifiers.iter().copied()).unique().collect();
        }
        blocks
    }

    /// Sets apart the lines that need the earliest modifier which [divides](Self::is_divided_by) a large block.
    fn split(self, words: &Words) -> Vec<Self> {
        let candidates = self.lines.iter().flat_map(|line| required(line, words).into_iter().enumerate());
        let mut candidates = candidates.sorted().map(|(_, word)| word).unique();
        let is_large = size(&self.lines) > MOST_SIGNATURES;
        let Some(word) = candidates.find(|word| is_large && self.is_divided_by(word, words)) else { return vec![self] };
        let (with, without) = self.lines.into_iter().partition(|line| mentions(line, word));
        let with = Self { modifiers: [&self.modifiers[..], &[word]].concat(), lines: with };
        [Self { modifiers: self.modifiers, lines: without }, with]
            .into_iter()
            .flat_map(|part| part.split(words))
            .collect()
    }

    /// Whether a tenth of the block or more needs the `word`, the rest does not allow it, and less than a quarter has
    /// operands that both parts have.
    fn is_divided_by(&self, word: &str, words: &Words) -> bool {
        let (with, without): (Vec<&Line>, Vec<&Line>) = self.lines.iter().partition(|line| mentions(line, word));
        if without.is_empty()
            || size(&with) * 10 < size(&self.lines)
            || !with.iter().all(|line| required(line, words).contains(&word))
        {
            return false;
        }
        let by_frame = self.lines.iter().into_group_map_by(|line| Frame::new(line));
        let shared = by_frame.into_values().filter(|lines| !lines.iter().map(|line| mentions(line, word)).all_equal());
        size(shared.flatten()) * 4 < size(&self.lines)
    }
}
