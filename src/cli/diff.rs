//! `nvgen diff`. `templates/_cli/` lays out its text and Markdown.

use std::process::ExitCode;

use itertools::Itertools as _;
use minijinja::context;
use serde::Serialize;

use super::arguments::{Comparison, Deny, Format};
use super::process::{DIFFERENCE, print, until_exit};
use crate::diff::{self, Line};
use crate::render::object::list;
use crate::{Generator, Result};

/// The version of the JSON's layout.
const FORMAT: u32 = 1;

pub fn diff(generator: &Generator, Comparison { old, new, format, deny }: &Comparison) -> Result<ExitCode> {
    let (changes, new) = &*until_exit(diff::changes(generator, old, new.as_deref())?);
    let lines = diff::summarise(changes);
    let breaking = lines.iter().any(|line| line.breaking);
    let prose = |template| -> Result<String> {
        let variables = context! { lines => list(lines.iter().map(for_template)) };
        generator.read_templates(None)?.render_one(new, template, variables)
    };
    print(match format {
        Format::Text => prose("_cli/diff.txt.j2")?,
        Format::Markdown => prose("_cli/diff.md.j2")?,
        Format::Json => {
            let report = Report { format: FORMAT, breaking, changes: &lines };
            serde_json::to_string_pretty(&report).expect("it has only strings as keys") + "\n"
        }
    })?;
    let is_denied = match deny {
        Some(Deny::Breaking) => breaking,
        Some(Deny::Any) => !lines.is_empty(),
        None => false,
    };
    Ok(if is_denied { DIFFERENCE.into() } else { ExitCode::SUCCESS })
}

fn for_template(line: &Line) -> minijinja::Value {
    let entries = line.entries();
    let counts = entries.iter().map(|(kind, _)| kind).dedup_with_count();
    context! {
        aspect => line.aspect.to_string(),
        breaking => line.breaking,
        families => list(line.families()),
        counts => list(counts.map(|(number, kind)| context! { kind => kind.to_string(), number })),
        names => list(entries.iter().map(|(_, name)| name)),
        edits => list(line.excerpts().into_iter().map(|[old, new]| context! { old, new })),
        location => line.location().map(ToString::to_string),
    }
}

#[derive(Serialize)]
struct Report<'a> {
    format: u32,
    breaking: bool,
    changes: &'a [Line<'a>],
}
