//! One definition file, as its tables see it.

use std::sync::Arc;

use minijinja::Environment;

use crate::model::{Layout, Text};
use crate::read::format::FamilyFile;
use crate::read::{self, AxisValue, Shared, Vocabulary};
use crate::source::SourceFile;

/// One file of a family, with all that its tables draw on.
pub struct DefinitionFile {
    pub family: Text,
    pub file: Arc<SourceFile>,
    pub tables: FamilyFile,
    pub vocabulary: Vocabulary,
    /// The axes at the top of the file.
    pub axes: Vec<read::Axis>,
    /// The axes of the file, of its tables and of their rows.
    pub all_axes: Vec<read::Axis>,
    pub layouts: Vec<Arc<Layout>>,
    pub shared: Arc<Shared>,
    pub environment: Arc<Environment<'static>>,
}

impl DefinitionFile {
    /// The values that any axis of this name has in the file.
    pub fn values<'a>(&'a self, axis: &'a str) -> impl Iterator<Item = &'a AxisValue> {
        self.all_axes.iter().filter(move |known| *known.name.text == *axis).flat_map(|known| &known.values)
    }
}
