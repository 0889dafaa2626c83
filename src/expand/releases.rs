//! The key `releases`, and what follows for an intrinsic that only some releases of LLVM have.

use std::sync::Arc;

use super::grid::Memo;
use super::pattern::Pattern;
use super::scope::{Owner, Scope};
use crate::error::Diagnostic;
use crate::model::{Form, Llvm, Releases, Status, Text, Variant};
use crate::read::format::Cases;

/// The `releases` of an entry, with those of its table and its file.
pub struct StatedReleases<'a> {
    llvm: &'a Llvm,
    stated: Vec<Pattern<'a>>,
    memo: Memo<Releases>,
}

impl<'a> StatedReleases<'a> {
    pub fn new(scope: &Scope<'a>, written: &[&Cases]) -> Self {
        let written = written.iter().map(|&cases| (cases, Owner::Table));
        let all =
            written.chain([(&scope.definitions.tables.releases, Owner::File)]).filter(|(cases, _)| !cases.is_empty());
        let stated: Vec<_> = all.map(|(cases, origin)| Pattern::of_cases(scope, cases, origin)).collect();
        let memo = Memo::new(stated.iter().fold(0, |mask, pattern| mask | pattern.mask()));
        Self { llvm: &scope.shared().catalog.llvm, stated, memo }
    }

    /// The releases that are in every stated range.
    pub fn get(&self, variant: Variant) -> Result<Releases, Diagnostic> {
        if self.stated.is_empty() {
            return Ok(self.llvm.all());
        }
        let narrow = |releases: Releases, stated: &Pattern| {
            Ok(stated.optional(variant, |text| self.llvm.range(text))?.map_or(releases, |range| releases & range))
        };
        self.memo.get(variant, || self.stated.iter().try_fold(self.llvm.all(), narrow))
    }
}

/// The first release after `releases`, unless they reach to the newest.
pub fn first_without(releases: Releases, llvm: &Llvm) -> Option<u32> {
    llvm.all().iter().find(|&release| Some(release) > releases.last())
}

/// The replacement for a `form` that some release drops. `forms` are its instruction's forms in all releases.
pub fn replacement(form: &Form, forms: &[Arc<Form>], status: &Status, llvm: &Llvm) -> Option<Text> {
    if form.releases == llvm.all() {
        return None;
    }
    let release = first_without(form.releases, llvm)?.max(llvm.selected);
    let successor = forms.iter().find(|other| other.releases.contains(release));
    Some(match (&form.replacement, successor) {
        (Some(stated), _) => stated.clone(),
        _ if *status != Status::Working => "nothing, since it never worked".into(),
        (None, Some(successor)) => successor.operation.to_string().into(),
        (None, None) => "inline assembly".into(),
    })
}
