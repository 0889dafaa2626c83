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

/// Expands only the tables that may have the spelling. A suggestion takes all of them.
/// If only another release has it, this gives the nearest such release, and the number of the selected one.
fn load_for(generator: &Generator, spelling: &str) -> Result<(Database, Option<u32>)> {
    let only = Request { only: Some(lookup::bare(spelling).into()), ..generator.request.clone() };
    let few = generator.load_for(&only)?;
    let Some(found) = few.try_find(spelling)? else {
        let selected = few.catalog.llvm.selected;
        let others = few.catalog.llvm.all().iter().filter(|&other| other != selected);
        for other in others.sorted_by_key(|other| other.abs_diff(selected)) {
            let database = generator.load_for(&Request { llvm: Some(other), ..only.clone() })?;
            if database.try_find(spelling)?.is_some() {
                return Ok((database, Some(selected)));
            }
        }
        return Ok((generator.load()?, None));
    };
    // What was found by its opcode is not in the database yet, and neither are its builtins.
    let absent = found.instructions.iter().filter(|found| found.is_common && few.instruction(&found.name).is_none());
    let families: Vec<_> = absent.map(|instruction| instruction.family.to_string()).collect();
    if families.is_empty() {
        return Ok((few, None));
    }
    Ok((generator.load_for(&Request { families, ..generator.request.clone() })?, None))
}
