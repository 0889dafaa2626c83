//! The commands that write files, or check that they are fresh.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use minijinja::context;
use similar::TextDiff;

use super::arguments::Destination;
use super::process::{DIFFERENCE, explain_selection, note, print, until_exit};
use crate::render::{Output, RENDER};
use crate::write::{self, Change, Plan, State};
use crate::{Diagnostic, File, Generator, Result};

/// How many lines `--check` shows of each side of a file's difference.
const DIFF_LINES: usize = 8;

/// Writes one output into the destination, or each output into a folder of its name there.
pub fn outputs(generator: &Generator, only: Option<&str>, to: &Destination) -> Result<ExitCode> {
    super::checkout::check_built_in_files(generator, &to.out)?;
    let (database, templates) = &*until_exit(generator.read(None)?);
    explain_selection(database);
    if only.is_none() {
        database.checked_isa()?;
    }
    let mut outputs = templates.render(database, &only.map_or_else(|| templates.outputs(), |name| vec![name]))?;
    if only.is_some() {
        outputs[0].folder.clear();
    }
    deliver(&to.out, &outputs, to.check)
}

/// Renders the template at `path` to a file, or to standard output.
pub fn template(generator: &Generator, path: &Path, out: Option<&Path>, check: bool) -> Result<ExitCode> {
    let name = path.display().to_string();
    let (database, templates) = &*until_exit(generator.read(Some(path))?);
    let text = templates.render_one(database, &name, context! {})?;
    let Some(out) = out.filter(|out| *out != "-") else {
        return if check { Err(Diagnostic::new("standard output cannot be checked").into()) } else { print(text) };
    };
    let Some((folder, name)) = out.parent().zip(out.file_name().and_then(|name| name.to_str())) else {
        return Err(Diagnostic::new(format!("{} does not name a file", out.display())).into());
    };
    let files = vec![File { path: name.into(), text }];
    deliver(folder, &[Output { folder: String::new(), command: RENDER.into(), templates: Vec::new(), files }], check)
}

fn deliver(root: &Path, outputs: &[Output], check: bool) -> Result<ExitCode> {
    if check {
        let Plan { changes } = Plan::new(root, outputs)?;
        print(changes.iter().map(describe).collect::<String>())?;
        return Ok(if changes.is_empty() { ExitCode::SUCCESS } else { DIFFERENCE.into() });
    }
    // A narrower selection removes files, which should not come as a surprise.
    for change in write::write(root, outputs)?.changes.iter().filter(|change| change.state == State::LeftOver) {
        note(&format!("removed {}", change.path.display()));
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(Change { path, state, text }: &Change) -> String {
    let heading = match state {
        State::Missing => format!("missing: {}", path.display()),
        State::Stale => format!("stale: {}", path.display()),
        State::LeftOver => format!("left over: {}", path.display()),
        State::InTheWay(reason) => format!("in the way: {} ({reason})", path.display()),
    };
    let is_file = fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
    let found = is_file.then(|| write::read(path).ok()).flatten();
    let diff = found.zip(text.as_ref()).map(|(found, wanted)| short_diff(&found, wanted));
    format!("{heading}\n{}", diff.unwrap_or_default())
}

/// The first lines that differ. Only a window from there is compared, so that a rewritten file costs little.
fn short_diff(found: &str, wanted: &str) -> String {
    const WINDOW: usize = 200;
    let [found, wanted] = [found, wanted].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let start = found.iter().zip(&wanted).take_while(|(found, wanted)| found == wanted).count();
    let [old, new] = [&found, &wanted].map(|lines| &lines[start..lines.len().min(start + WINDOW)]);
    let diff = TextDiff::from_slices(old, new);
    let Some((_, removed, added)) = diff.ops().first().map(|first| first.as_tag_tuple()) else { return String::new() };
    let mut text = format!("  @@ line {}\n", start + 1);
    for (sign, lines) in [('-', &old[removed.clone()]), ('+', &new[added.clone()])] {
        for line in lines.iter().take(DIFF_LINES) {
            text += &format!("  {sign}{}\n", line.trim_end_matches('\n').replace('\r', "\\r"));
        }
    }
    let is_all =
        removed.len().max(added.len()) <= DIFF_LINES && found[start + removed.end..] == wanted[start + added.end..];
    if is_all { text } else { text + "  ... and more\n" }
}
