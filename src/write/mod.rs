//! Brings a folder up to date with rendered files, and touches nothing that nvgen did not generate.
//!
//! A [`Plan`] only reads. Applying it writes every new text to a draft, and renames the drafts once all are complete.

mod ownership;
mod plan;

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::Path;

use self::ownership::draft;
#[cfg(feature = "cli")]
pub use self::ownership::read;
pub use self::plan::{Change, Plan, State};
use crate::error::{Diagnostic, Error, Result};
use crate::parallel;
use crate::render::Output;

/// Writes `outputs` below `root`, and removes what is left over from before.
pub fn write<'a>(root: &Path, outputs: &'a [Output]) -> Result<Plan<'a>> {
    fs::create_dir_all(root).map_err(|error| Diagnostic::io("create the folder", root, &error))?;
    // The lock makes two processes take turns. Where a folder cannot be locked, each file is still replaced whole.
    let _turn = File::open(root.join(".")).and_then(|folder| folder.lock().map(|()| folder));
    let plan = Plan::new(root, outputs)?;
    refuse_obstacles(&plan)?;
    replace(&plan)?;
    for Change { path, .. } in plan.changes.iter().filter(|change| change.state == State::LeftOver) {
        let removed = fs::remove_file(path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) });
        removed.map_err(|error| Diagnostic::io("remove", path, &error))?;
        // Only an empty folder can be removed this way.
        path.ancestors().skip(1).take_while(|folder| *folder != root).all(|folder| fs::remove_dir(folder).is_ok());
    }
    Ok(plan)
}

fn refuse_obstacles(plan: &Plan) -> Result<()> {
    let mut errors = Error::default();
    for change in &plan.changes {
        if let State::InTheWay(reason) = &change.state {
            let obstacle = Diagnostic::new(format!("{} is in the way: {reason}", change.path.display()));
            errors.push(obstacle.help("move it away, or write to another place"));
        }
    }
    errors.or(())
}

fn replace(plan: &Plan) -> Result<()> {
    let changes: Vec<_> =
        plan.changes.iter().filter_map(|change| Some((&change.path, change.text.as_ref()?))).collect();
    let drafted: Vec<_> = parallel::map(&changes, |(path, text)| write_draft(path, text));
    let failed = |path: &Path, error| Diagnostic::io("write", path, &error).into();
    let mut paths = changes.iter().map(|(path, _)| path);
    let outcome = paths
        .clone()
        .zip(drafted)
        .try_for_each(|(path, drafted)| drafted.map_err(|error| failed(path, error)))
        .and_then(|()| paths.try_for_each(|path| fs::rename(draft(path), path).map_err(|error| failed(path, error))));
    if outcome.is_err() {
        changes.iter().for_each(|(path, _)| drop(fs::remove_file(draft(path))));
    }
    outcome
}

fn write_draft(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // A process that was killed may have left a draft with the same process ID, which is usual in a container.
    drop(fs::remove_file(draft(path)));
    File::create_new(draft(path))?.write_all(text.as_bytes())
}
