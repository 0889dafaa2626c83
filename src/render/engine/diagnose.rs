//! Finds every mistake of a template, where minijinja stops at the first. After each, the template runs again: with
//! the suggestion in place of a misspelt name, or else without the statement.

use std::collections::BTreeSet;
use std::sync::Arc;

use minijinja::Error;

use super::explain::{Mistake, explain, is_final};
use super::suggest::Keys;
use super::{Engine, Run, tags};
use crate::error::Location;
use crate::limits;

/// The mistakes of the template whose run `failed` with `error`, over all its `runs`.
pub fn mistakes(engine: &Engine, runs: &[Run], failed: &Run, error: &Error) -> Vec<Mistake> {
    if is_final(error) {
        return vec![explain(error, engine, failed, &Keys::of(failed))];
    }
    let mut runs: Vec<_> = runs.iter().filter(|run| run.template == failed.template).collect();
    runs.sort_by_key(|run| run.family);
    let mut search = Search { engine: engine.clone(), found: Vec::new(), unset: BTreeSet::new() };
    let mut repairs = 1..limits::TEMPLATE_ERRORS;
    for run in runs {
        let keys = Keys::of(run);
        while let Err(error) = search.engine.attempt(run, true) {
            let is_repaired = search.note(explain(&error, &search.engine, run, &keys));
            if !is_repaired || is_final(&error) || repairs.next().is_none() {
                return search.found;
            }
        }
    }
    search.found
}

struct Search {
    /// The templates with the repairs so far.
    engine: Engine,
    found: Vec<Mistake>,
    /// The variables that lack their value, because a statement is left out.
    unset: BTreeSet<String>,
}

impl Search {
    /// Records `mistake`, unless it comes of a repair, and tells whether there is a way past it.
    fn note(&mut self, mistake: Mistake) -> bool {
        let Location { file, span } = mistake.place.clone();
        let tags = tags::find(&file.text);
        let Some(index) = tags::index_at(&tags, span.start) else {
            self.found.push(mistake);
            return false;
        };
        let guessed = self.found.iter_mut().find(|it| it.guess.is_some() && it.place.overlaps(&mistake.place));
        let is_echo = guessed.is_some() || tags[index].names().any(|name| self.unset.contains(name));
        if let Some(wrong) = guessed.filter(|earlier| earlier.guess == mistake.unknown) {
            wrong.retract_guess();
        }

        let mut drafts = Arc::unwrap_or_clone(self.engine.drafts.clone());
        let draft = drafts.get_mut(&file.name).expect("a mistake is in one of the templates");
        if let Some(guess) = mistake.guess.clone().filter(|_| !is_echo && mistake.is_correctable()) {
            draft.replace(span, guess);
        } else {
            let statement = tags::statement(&tags, index);
            let outlasting = statement.iter().filter(|tag| !matches!(tag.keyword, "for" | "with" | "call"));
            self.unset.extend(outlasting.flat_map(tags::Tag::bound_names).map(String::from));
            let span = statement[0].span.start..statement[statement.len() - 1].span.end;
            draft.replace(span.clone(), file.text[span].matches('\n').chain([" "]).collect());
        }
        self.engine = Engine::of(drafts, self.engine.is_metered);
        self.found.extend((!is_echo).then_some(mistake));
        true
    }
}
