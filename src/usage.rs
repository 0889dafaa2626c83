//! The names that a project's sources use, for `--used-by`.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result};
use crate::source::{Location, SourceFile};
use crate::{names, parallel, user_sources};

const NAMESPACE: &str = "nvptx";
/// The module of the Rust crate that has its generic functions.
const GENERIC_MODULE: &str = "generic";

#[derive(Debug, Default)]
pub struct Usage {
    words: FxHashSet<String>,
    /// Those that may be the names of instructions.
    instructions: FxHashSet<String>,
    /// Those that may be functions of nvgen's C++ namespace, or of its Rust crate.
    functions: FxHashSet<String>,
    /// Where a name is called as a wrapper would be, with the Rust module before it.
    calls: FxHashMap<String, (Location, Option<String>)>,
    defined: FxHashSet<String>,
}

/// An identifier outside comments.
struct Mention<'t> {
    word: &'t str,
    span: Range<usize>,
    before: &'t str,
    after: &'t str,
}

impl<'t> Mention<'t> {
    /// The identifier before it, if only `separator` and spaces lie between.
    fn previous(&self, separator: &str) -> Option<&'t str> {
        let before = self.before.trim_end().strip_suffix(separator)?.trim_end();
        Some(&before[before.trim_end_matches(names::is_word).len()..]).filter(|word| !word.is_empty())
    }
}

impl Usage {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut errors = Error::default();
        let paths: Vec<_> = paths.iter().flat_map(|path| user_sources::find(path, &mut errors)).collect();
        let mut files = Vec::new();
        for path in &paths {
            let name = path.display().to_string();
            files.extend(
                errors.keep(user_sources::read(path)).flatten().map(|text| SourceFile::new(&name, &name, &text)),
            );
        }
        let mentions: Vec<_> = parallel::map(&files, |file| mentions(&file.text));

        let namespaces = || {
            mentions.iter().flatten().filter(|mention| mention.word == NAMESPACE && !mention.after.starts_with("::"))
        };
        let aliases = namespaces().filter_map(|mention| mention.previous("=").or(mention.previous("= ::")));
        let qualifiers: Vec<_> = aliases.chain([NAMESPACE, "has"]).collect();
        let is_open =
            namespaces().any(|mention| mention.previous("") == Some("namespace") && mention.after.starts_with(';'));
        let mut usage = Self::default();
        for (file, mentions) in files.iter().zip(&mentions) {
            let is_rust = file.path.ends_with(".rs");
            for mention in
                mentions.iter().filter(|mention| !mention.before.ends_with('.') || mention.before.ends_with(".."))
            {
                let is_qualified = mention.previous("::").is_some_and(|qualifier| qualifiers.contains(&qualifier));
                usage.add(file, mention, is_rust, is_rust || is_open || is_qualified);
            }
        }
        errors.or(usage)
    }

    fn add(&mut self, file: &Arc<SourceFile>, mention: &Mention, is_rust: bool, may_be_function: bool) {
        let note = |set: &mut FxHashSet<String>, word: &str| _ = set.contains(word) || set.insert(word.into());
        note(&mut self.words, mention.word);
        if may_be_function || mention.word.starts_with("__") || mention.word.starts_with(NAMESPACE) {
            note(&mut self.functions, mention.word);
        }
        // A Rust source may hold a CUDA kernel as a string.
        let c_name = mention.word.strip_prefix(names::C_PREFIX);
        let Some(name) = c_name.or(is_rust.then_some(mention.word)) else { return };
        note(&mut self.instructions, name);

        let module = mention.previous("::").filter(|_| c_name.is_none());
        let follows_type = mention
            .previous("")
            .or(mention.previous("*"))
            .is_some_and(|word| !["return", "else", "do"].contains(&word));
        if follows_type {
            note(&mut self.defined, name);
        } else if (c_name.is_some() || module.is_some())
            && (mention.after.trim_start().starts_with('(') || mention.after.starts_with("::<"))
        {
            self.calls
                .entry(name.into())
                .or_insert_with(|| (file.locate(mention.span.clone()), module.map(String::from)));
        }
    }

    /// Whether the sources have this identifier at all.
    pub fn has(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &str> {
        self.instructions.iter().map(String::as_str)
    }

    pub fn has_instruction(&self, name: &str) -> bool {
        self.instructions.contains(name)
    }

    /// The generic calls and hand-written functions that the sources may name.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(String::as_str)
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    /// The generic Rust functions that the sources may name.
    pub fn generics(&self) -> impl Iterator<Item = &str> {
        self.has(GENERIC_MODULE).then(|| self.instructions()).into_iter().flatten()
    }

    pub fn has_generic(&self, name: &str) -> bool {
        self.has(GENERIC_MODULE) && self.has_instruction(name)
    }

    /// Each name that is called as a wrapper and that the sources do not define, with its place and Rust module.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &Location, Option<&str>)> {
        let foreign = self.calls.iter().filter(|(name, _)| !self.defined.contains(*name));
        foreign.map(|(name, (location, module))| (name.as_str(), location, module.as_deref()))
    }
}

/// The words in strings count, since a kernel for NVRTC is one. A string only hides what looks like a comment in it.
fn mentions(text: &str) -> Vec<Mention<'_>> {
    let (mut mentions, mut at, mut is_in_string) = (Vec::new(), 0, false);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        at += match rest.as_bytes() {
            [b'/', b'/', ..] if !is_in_string => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] if !is_in_string => rest[2..].find("*/").map_or(2, |end| end + 4),
            [b'\\', b'"' | b'\\' | b'n' | b't', ..] => 2,
            [b'\'', b'"', b'\'', ..] => 3,
            _ if names::is_word(first) => {
                let after = rest.trim_start_matches(names::is_word);
                let word = &rest[..rest.len() - after.len()];
                mentions.push(Mention { word, span: at..at + word.len(), before: &text[..at], after });
                word.len()
            }
            _ => {
                is_in_string = first != '\n' && is_in_string != (first == '"');
                first.len_utf8()
            }
        };
    }
    mentions
}
