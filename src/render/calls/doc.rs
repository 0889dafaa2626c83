//! One description for variants whose own differ.

use itertools::Itertools as _;

/// More than this of the words that differ would hide what they share.
const MOST_BYTES: usize = 240;

/// The first sentences, with the part in which they differ as alternatives, then the sentences that all have.
pub fn summary(docs: &[&str]) -> String {
    let sentences = docs.iter().map(|doc| doc.split_inclusive(". ").map(str::trim).collect_vec()).collect_vec();
    let firsts = sentences.iter().map(|sentences| sentences[0]).unique().collect_vec();
    let shared =
        sentences[0][1..].iter().copied().filter(|sentence| sentences.iter().all(|other| other.contains(sentence)));
    [&*alternatives(&firsts)].into_iter().chain(shared).join(" ")
}

fn alternatives(sentences: &[&str]) -> String {
    if let [only] = sentences {
        return (*only).into();
    }
    let words = sentences.iter().map(|sentence| sentence.trim_end_matches('.').split(' ').collect_vec()).collect_vec();
    let shortest = words.iter().map(Vec::len).min().unwrap_or_default();
    let start = (0..shortest).take_while(|&index| words.iter().map(|words| words[index]).all_equal()).count();
    let end = (1..=shortest - start)
        .take_while(|&index| words.iter().map(|words| words[words.len() - index]).all_equal())
        .count();
    let mut middles =
        words.iter().map(|words| words[start..words.len() - end].join(" ")).filter(|middle| !middle.is_empty());
    let mut listed = middles.next().unwrap_or_default();
    for middle in middles {
        listed += " | ";
        if listed.len() + middle.len() > MOST_BYTES {
            listed += "...";
            break;
        }
        listed += &middle;
    }
    let (before, after) = (&words[0][..start], &words[0][words[0].len() - end..]);
    before.iter().copied().chain([&*format!("({listed})")]).chain(after.iter().copied()).join(" ") + "."
}
