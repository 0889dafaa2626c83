//! `nvgen show`. `templates/_cli/show.j2` lays it out.

use std::process::ExitCode;
use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::context;

use super::json;
use super::process::{note, print, until_exit};
use crate::load::Request;
use crate::model::Instruction;
use crate::render::object::{ToValue as _, list};
use crate::{Database, Generator, Result, lookup};

pub fn show(generator: &Generator, spelling: &str, as_json: bool) -> Result<ExitCode> {
    let (database, lacking) = &*until_exit(load_for(generator, spelling)?);
    let found = database.find(spelling)?;
    if as_json {
        lacking.inspect(|release| note(&format!("note: LLVM {release} does not have this name")));
        return json::print(database, &json::Entries::of(&found));
    }
    let templates = until_exit(generator.read_templates(None)?);
    let generics = database.generic_paths(&found.instructions.iter().collect_vec())?;
    let with_builtins = |instruction: &Arc<Instruction>| {
        let family = database.family(&instruction.family).into_iter().flat_map(|family| &family.builtins);
        let builtins =
            family.filter(|builtin| builtin.choices.iter().any(|choice| choice.instruction.name == instruction.name));
        let cuda = database.cuda_calls().filter(|call| call.instruction == instruction.name).map(|call| &call.text);
        context! {
            instruction => instruction.to_value(),
            generic => generics.get(&instruction.name).to_value(),
            builtins => list(builtins),
            cuda => list(cuda),
        }
    };
    let variables = context! {
        lacking,
        builtin => found.builtin.to_value(),
        intrinsic => found.intrinsic.to_value(),
        descriptor => found.descriptor.to_value(),
        instructions => list(found.instructions.iter().map(with_builtins)),
    };
    print(templates.render_one(database, "_cli/show.j2", variables)?.trim_end().to_owned() + "\n")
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
