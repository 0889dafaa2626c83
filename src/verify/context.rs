//! The database and the templates that all checks share.

use minijinja::Value;

use crate::expand::Table;
use crate::load::{self, Request};
use crate::model::Line;
use crate::render::Templates;
use crate::{Database, Generator, Result, select};

pub struct Context {
    /// The selection. Its syntax is that of all families, since another family may have what a table lacks.
    pub database: Database,
    templates: Templates,
}

impl Context {
    pub fn load(generator: &Generator) -> Result<Self> {
        let request = generator.request()?;
        let mut database = generator.load_for(&Request { families: Vec::new(), ..request.clone() })?;
        let known: Vec<_> = database.loaded.families.iter().map(|family| &*family.name).collect();
        load::check_families(&request.families, &known)?;
        database.selection.families = request.families.iter().map(|family| family.as_str().into()).collect();
        database.families = select::families(&database);
        Ok(Self { database, templates: generator.read_templates(None)? })
    }

    /// The tables that are checked whole, with their rare variants. `--used-by` selects single instructions, and no table.
    pub fn tables(&self) -> Vec<(&Table, &[Line])> {
        let selection = &self.database.selection;
        let is_whole = |lines: &[Line]| selection.usage.is_none() && selection.has_family(&lines[0].family);
        self.database.tables().filter(|(_, lines)| is_whole(lines)).collect()
    }

    pub fn render(&self, template: &str, variables: Value) -> Result<String> {
        self.templates.render_one(&self.database, &format!("_verify/{template}.j2"), variables)
    }
}
