//! The words in a project's sources, for `--used-by`.
//!
//! Every word of every text file counts, also in a comment or a string. A word too many costs a little compile time,
//! while a missed one would change what a source means.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use crate::error::{Diagnostic, Error, Result};
use crate::{names, parallel, user_sources};

#[derive(Debug, Default)]
pub struct Usage {
    /// The name of a C wrapper is also here without its prefix.
    words: BTreeSet<Box<str>>,
    /// For each name that follows the prefix of C wrappers, the first `file:line` that has it.
    wrapper_places: BTreeMap<Box<str>, String>,
}

impl Usage {
    pub fn read(roots: &[PathBuf]) -> Result<Self> {
        let (mut usage, mut errors) = (Self::default(), Error::default());
        for root in roots {
            let files: Vec<_> = parallel::map(&user_sources::find(root, &mut errors), |path| {
                user_sources::read(path).map(|text| text.map(|text| Self::of_text(path, &text)))
            });
            // An empty cut would replace the one that the project builds with.
            if files.iter().all(|file| matches!(file, Ok(None))) {
                let help = "binary, hidden and generated files do not count, nor those that a .gitignore names";
                errors.push(Diagnostic::new(format!("found no source text in {}", root.display())).help(help));
            }
            files.into_iter().filter_map(|file| errors.keep(file)?).for_each(|file| usage.add(file));
        }
        errors.or(usage)
    }

    #[cfg(feature = "cli")]
    pub fn of_words(words: &BTreeSet<Box<str>>) -> Self {
        Self { words: words.clone(), ..Self::default() }
    }

    fn of_text(path: &Path, text: &str) -> Self {
        let mut usage = Self::default();
        let lines = text.lines().zip(1..);
        let words = lines.flat_map(|(line, number)| identifiers(line).map(move |word| (word, number)));
        for (word, line) in words.unique_by(|(word, _)| *word) {
            usage.words.insert(word.into());
            if let Some(name) = word.strip_prefix(names::C_PREFIX) {
                usage.words.insert(name.into());
                usage.wrapper_places.insert(name.into(), format!("{}:{line}", path.display()));
            }
        }
        usage
    }

    fn add(&mut self, file: Self) {
        self.words.extend(file.words);
        file.wrapper_places.into_iter().for_each(|(name, place)| _ = self.wrapper_places.entry(name).or_insert(place));
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn starting_with<'a>(&'a self, start: &'a str) -> impl Iterator<Item = &'a str> {
        let later = self.words.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        later.map(|word| &**word).take_while(move |word| word.starts_with(start))
    }

    /// Each word that looks like a C wrapper, without its prefix, and the first `file:line` that has it.
    pub fn wrapper_names(&self) -> impl Iterator<Item = (&str, &str)> {
        self.wrapper_places.iter().map(|(name, place)| (&**name, &**place))
    }
}

/// A kernel for NVRTC may be a string, so a word after a backslash also counts without the escape's letter.
fn identifiers(line: &str) -> impl Iterator<Item = &str> {
    let after_escapes = line.split('\\').skip(1).filter_map(|rest| names::words(rest.get(1..)?).next());
    names::words(line).chain(after_escapes).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
}
