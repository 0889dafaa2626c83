//! `nvgen show`. `templates/_cli/show.j2` lays it out.

use std::sync::Arc;

use minijinja::context;

use super::until_exit;
use crate::model::Instruction;
use crate::render::object::{ToValue as _, list};
use crate::{Generator, Result};

pub fn show(generator: &Generator, spelling: &str) -> Result<String> {
    let (database, templates) = &*until_exit(generator.read(None)?);
    let found = database.find(spelling)?;
    let with_builtins = |instruction: &&Arc<Instruction>| {
        let family = database.family(&instruction.family).into_iter().flat_map(|family| &family.builtins);
        let builtins = family.filter(|it| it.choices.iter().any(|choice| choice.instruction.name == instruction.name));
        context! { instruction => instruction.to_value(), builtins => list(builtins) }
    };
    let variables = context! {
        builtin => found.builtin.to_value(),
        intrinsic => found.intrinsic.to_value(),
        instructions => list(found.instructions.iter().map(with_builtins)),
    };
    Ok(templates.render_one(database, "_cli/show.j2", variables)?.trim_end().to_owned() + "\n")
}
