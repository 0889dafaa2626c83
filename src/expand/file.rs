//! One definition file, as its tables see it.

use std::sync::Arc;

use minijinja::{Environment, Value};

use crate::model::{Layout, Text};
use crate::read::format::FamilyFile;
use crate::read::{self, Shared, Vocabulary};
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
    /// Whether an axis of this name has, anywhere in the file, a value or an `attribute` of one that is `wanted`.
    pub fn mentions(&self, axis: &str, attribute: Option<&str>, wanted: impl Fn(&Value) -> bool) -> bool {
        let mut values = self.all_axes.iter().filter(|known| *known.name.text == *axis).flat_map(|known| &known.values);
        values.any(|value| {
            attribute.map_or(Some(&value.value), |attribute| value.attribute(attribute)).is_some_and(&wanted)
        })
    }
}
