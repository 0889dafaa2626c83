//! `nvgen diff`. `templates/_cli/` lays out its text and Markdown.

use std::process::ExitCode;

use minijinja::context;
use serde_json::{Value, json};
use strum::VariantArray as _;

use super::arguments::{Comparison, Deny, Format};
use super::{DIFFERENCE, print, until_exit};
use crate::diff::{self, Change, Kind, Line};
use crate::render::object::list;
use crate::{Generator, Result};

/// The version of the JSON's layout.
const FORMAT: u32 = 1;

pub fn diff(generator: &Generator, Comparison { old, new, format, deny }: &Comparison) -> Result<ExitCode> {
    let [old, new] = &*until_exit(diff::load(generator, old, new.as_deref())?);
    let changes = diff::changes(old, new);
    let lines = diff::summarise(&changes);
    let breaking = lines.iter().any(|line| line.breaking);
    let prose = |template| -> Result<String> {
        let variables = context! { lines => list(lines.iter().map(for_template)) };
        generator.read_templates(None)?.render_one(new, template, variables)
    };
    print(match format {
        Format::Text => prose("_cli/diff.txt.j2")?,
        Format::Markdown => prose("_cli/diff.md.j2")?,
        Format::Json => {
            let groups = Value::from_iter(lines.iter().map(for_json));
            format!("{:#}\n", json!({ "format": FORMAT, "breaking": breaking, "changes": groups }))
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
    let count = |&kind: &Kind| {
        let number = entries.iter().filter(|entry| entry.0 == kind).count();
        (number > 0).then(|| context! { kind => kind.to_string(), number })
    };
    context! {
        aspect => line.aspect.to_string(),
        breaking => line.breaking,
        families => list(line.families()),
        counts => list(Kind::VARIANTS.iter().filter_map(count)),
        names => list(entries.iter().map(|(_, name)| name)),
        edits => list(line.excerpts().into_iter().map(|[old, new]| context! { old, new })),
        location => line.location().map(ToString::to_string),
    }
}

fn for_json(line: &Line) -> Value {
    let entry = |Change { entry, difference }: &&Change| {
        let [old, new] = [&difference.old, &difference.new].map(|text| Some(text).filter(|text| !text.is_empty()));
        let location = entry.location.as_ref().map(ToString::to_string);
        json!({ "kind": entry.kind.to_string(), "name": *entry.name, "family": *entry.family, "location": location, "old": old, "new": new })
    };
    let entries = Value::from_iter(line.changes.iter().map(entry));
    json!({ "aspect": line.aspect.to_string(), "breaking": line.breaking, "entries": entries })
}
