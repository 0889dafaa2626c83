//! `nvgen show`. `templates/_cli/show.j2` lays it out.

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::context;

use super::until_exit;
use crate::load::Request;
use crate::model::Instruction;
use crate::render::object::{ToValue as _, list};
use crate::{Database, Generator, Result, lookup};

pub fn show(generator: &Generator, spelling: &str) -> Result<String> {
    let ((database, lacking), templates) =
        &*until_exit((load_for(generator, spelling)?, generator.read_templates(None)?));
    let found = database.find(spelling)?;
    let with_builtins = |instruction: &Arc<Instruction>| {
        let family = database.family(&instruction.family).into_iter().flat_map(|family| &family.builtins);
        let builtins =
            family.filter(|builtin| builtin.choices.iter().any(|choice| choice.instruction.name == instruction.name));
        context! { instruction => instruction.to_value(), builtins => list(builtins) }
    };
    let variables = context! {
        lacking,
        builtin => found.builtin.to_value(),
        intrinsic => found.intrinsic.to_value(),
        instructions => list(found.instructions.iter().map(with_builtins)),
    };
    Ok(templates.render_one(database, "_cli/show.j2", variables)?.trim_end().to_owned() + "\n")
}

/// Expands only the tables that may have the spelling. If only other releases of LLVM have it, this gives the nearest
/// such release, and the number of the selected one.
fn load_for(generator: &Generator, spelling: &str) -> Result<(Database, Option<u32>)> {
    let request = Request { only: Some(lookup::keys(spelling)), ..generator.request.clone() };
    let database = generator.load_for(&request)?;
    let (selected, name) = (database.catalog.llvm.selected, lookup::bare(spelling));
    // An intrinsic may be followed by its overloads.
    let is_named = |other: &str| name.strip_prefix(other).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let others =
        database.families.iter().flat_map(|family| &family.of_other_releases).filter(|(other, _)| is_named(other));
    let releases =
        others.max_set_by_key(|(other, _)| other.len()).into_iter().flat_map(|(_, releases)| releases.iter());
    match releases.min_by_key(|release| release.abs_diff(selected)).filter(|_| database.find(spelling).is_err()) {
        Some(release) => Ok((generator.load_for(&Request { llvm: Some(release), ..request })?, Some(selected))),
        None => Ok((database, None)),
    }
}
