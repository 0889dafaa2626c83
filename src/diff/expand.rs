//! Expands as much of two sides as can differ.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Result};
use crate::files::{DEFINITIONS, Files};
use crate::load::{self, Request, family_of};
use crate::model::{Instruction, Line, Variant};
use crate::read::Shared;
use crate::source::SourceFile;
use crate::usage::Usage;
use crate::{Database, Generator, parallel};

/// Which families to expand.
#[derive(Clone, Copy, PartialEq)]
pub enum Families {
    Changed,
    All,
}

/// The definitions of the two sides, and what they lie on.
pub struct Sources {
    request: Request,
    own: [Files; 2],
    /// Each side's shared files, over the built-in ones unless they are whole.
    shared: [Files; 2],
    /// The built-in families, if both sides only add to them.
    built_in: Files,
}

impl Sources {
    pub fn new(generator: &Generator, own: [Files; 2]) -> Result<Self> {
        let (built_in_shared, mut built_in): (Files, Files) =
            DEFINITIONS.built_in().into_iter().partition(|file| family_of(file).is_none());
        let [(old, is_old_whole), (new, is_new_whole)] = both(&own, |files| {
            let shared = files.iter().filter(|file| family_of(file).is_none()).cloned().collect_vec();
            let is_whole = Shared::read(&shared, None).is_ok_and(|shared| shared.is_whole());
            Ok((if is_whole { shared } else { [&built_in_shared[..], &shared].concat() }, is_whole))
        })?;
        if generator.no_default_defs || is_old_whole || is_new_whole {
            built_in.clear();
        }
        let known = own.iter().flatten().chain(&built_in).filter_map(|file| family_of(file)).sorted().dedup();
        load::check_families(&generator.request.families, &known.collect_vec())?;
        Ok(Self { request: generator.request()?, own, shared: [old, new], built_in })
    }

    /// The families that may differ in another way in another release of LLVM: those that tell releases apart, or all if
    /// a changed shared file does. `None` if there are none, or if the user selected a release.
    pub fn for_release(&self, release: u32) -> Option<Self> {
        let has_releases = |file: &&Arc<SourceFile>| file.text.contains("releases");
        let [old_shared, new_shared] =
            self.shared.each_ref().map(|files| files.iter().filter(has_releases).map(|file| &file.text).collect_vec());
        let files = self.own.iter().flatten().chain(&self.built_in);
        let families =
            files.filter(|file| old_shared != new_shared || has_releases(file)).filter_map(|file| family_of(file));
        let families = families.filter(|name| self.is_selected(name)).map(String::from).collect_vec();
        if families.is_empty() || self.request.llvm.is_some() {
            return None;
        }
        // The files have been checked already, and loading spares built-in ones the checks of their rare variants.
        let as_built_in = |file: &Arc<SourceFile>| SourceFile::built_in(&file.name, &file.path, file.text.clone());
        let [own, shared] = [&self.own, &self.shared]
            .map(|sides| sides.each_ref().map(|files| files.iter().map(as_built_in).collect()));
        let request = Request { llvm: Some(release), families, ..self.request.clone() };
        Some(Self { request, own, shared, built_in: self.built_in.clone() })
    }

    fn is_selected(&self, family: &str) -> bool {
        self.request.families.is_empty() || self.request.families.iter().any(|selected| selected == family)
    }

    /// The sides' own families that differ. If only shared files of theirs lie over the built-in ones, and those
    /// differ, then also the built-in families under each.
    pub fn databases(&self, families: Families) -> Result<Vec<[Database; 2]>> {
        let [old_texts, new_texts] = self.own.each_ref().map(texts_by_family);
        let differs = |family| families == Families::All || old_texts.get(&family) != new_texts.get(&family);
        let request = Request { families: Vec::new(), ..self.request.clone() };
        let beneath = (!self.built_in.is_empty() && differs(None)).then_some([&self.built_in; 2]);
        let mut pairs = Vec::new();
        for files in [self.own.each_ref()].into_iter().chain(beneath) {
            pairs.push(both(&[0, 1], |&side| {
                let needed = files[side].iter().filter(|file| {
                    family_of(file).is_some_and(|name| self.is_selected(name) && (differs(None) || differs(Some(name))))
                });
                load::load(self.shared[side].iter().chain(needed).cloned().collect(), &request)
            })?);
        }
        Ok(pairs)
    }

    /// Each side's built-in instructions that the other side replaces with its own.
    pub fn replaced_instructions(&self, pair: &[Database; 2]) -> Result<[Vec<Arc<Instruction>>; 2]> {
        if self.built_in.is_empty() {
            return Ok(Default::default());
        }
        // An instruction replaces the built-in one even on a target that lacks it.
        let own = pair.each_ref().map(|side| {
            let instructions = side.loaded.families.iter().flat_map(|family| &family.instructions);
            BTreeSet::from_iter(instructions.map(|instruction| Box::from(&*instruction.name)))
        });
        both(&[0, 1], |&side| {
            let names = &own[1 - side] - &own[side];
            if names.is_empty() {
                return Ok(Vec::new());
            }
            // A cut to these names has the rare variants among them too.
            let usage = Some(Arc::new(Usage::of_words(&names)));
            let request = Request { families: Vec::new(), usage, ..self.request.clone() };
            let database = load::load([&self.shared[side][..], &self.built_in].concat(), &request)?;
            Ok(database.instructions().filter(|instruction| names.contains(&*instruction.name)).cloned().collect())
        })
    }
}

/// Each side's rare instructions that the other does not have just so.
pub fn rare_instructions(pair: &[Database; 2]) -> Result<[Vec<Arc<Instruction>>; 2]> {
    if pair[0].selection.rare || pair[0].selection.usage.is_some() {
        return Ok(Default::default());
    }
    let tables = pair.each_ref().map(|side| side.tables().collect_vec());
    let digests: [Vec<_>; 2] = both(&tables, |tables| parallel::map(tables, |(table, lines)| table.digest(lines)))?;
    let sides = [0, 1].map(|side| tables[side].iter().zip(digests[side].iter().copied()).collect_vec());
    both(&[0, 1], |&side| {
        let other_side: FxHashMap<_, _> = sides[1 - side].iter().map(|((_, lines), digest)| (digest, *lines)).collect();
        let all: Result<Vec<_>> = parallel::map(&sides[side], |((table, lines), digest)| {
            table.rare_instructions(&changed_variants(lines, other_side.get(digest).copied().unwrap_or_default()))
        });
        let selection = &pair[side].selection;
        // Without a target every variant is selected, and asking is slow.
        let is_selected = |rare: &Arc<Instruction>| selection.has_whole_families() || selection.admits(&rare.targets);
        Ok(all?.into_iter().flatten().filter(is_selected).collect())
    })
}

/// The variants of `lines` that are not in `others` with the same targets. An edit to a set of targets reaches many
/// tables, but few of their variants.
fn changed_variants<'a>(lines: &'a [Line], others: &'a [Line]) -> Vec<Variant> {
    let differs = |line: &Line, other: &Line| {
        (line.first, &line.targets, &line.positions) != (other.first, &other.targets, &other.positions)
    };
    let in_changed_lines = |own: &'a [Line], opposite: &[Line]| {
        let is_changed = |(at, line): &(usize, &Line)| opposite.get(*at).is_none_or(|other| differs(line, other));
        own.iter().enumerate().filter(is_changed).flat_map(|(_, line)| variants_with_targets(line)).collect_vec()
    };
    let known = FxHashSet::from_iter(in_changed_lines(others, lines));
    in_changed_lines(lines, others)
        .into_iter()
        .filter(|variant| !known.contains(variant))
        .map(|(variant, _)| variant)
        .collect()
}

/// Each variant of a line, with the keys of the sets of targets that it requires.
fn variants_with_targets(line: &Line) -> impl Iterator<Item = (Variant, Vec<&str>)> {
    line.positions.iter().map(|position| &position.spellings).multi_cartesian_product().map(|spellings| {
        let needs = spellings.iter().flat_map(|spelling| &spelling.targets).chain([&line.targets]);
        (line.variant(spellings.iter().copied()), needs.map(|targets| &*targets.key).collect())
    })
}

/// Works on both sides at once, and reports the errors of both.
pub fn both<T: Sync, R: Send>(sides: &[T; 2], work: impl Fn(&T) -> Result<R> + Send + Sync) -> Result<[R; 2]> {
    let mut errors = Error::default();
    let results = parallel::map::<_, _, Vec<_>>(sides, work).into_iter().filter_map(|result| errors.keep(result));
    results.collect_vec().try_into().map_err(|_| errors)
}

/// The shared tables are under `None`.
fn texts_by_family(files: &Files) -> BTreeMap<Option<&str>, Vec<&str>> {
    let mut texts: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    files.iter().for_each(|file| texts.entry(family_of(file)).or_default().push(&file.text));
    texts
}
