//! A table of instructions as the model holds it. It is compiled anew for each question, which is cheap.

use std::sync::{Arc, OnceLock};

use super::grid::{Axis, Product};
use super::instruction::InstructionPattern;
use super::link::Entries;
use super::pattern::outside_holes;
use super::scope::ReadAttributes;
use super::statement::Statement;
use super::{Definitions, expand_each, lines};
use crate::error::Result;
use crate::model::{Instruction, Line, Table, Text, Variant};
use crate::read::format::{Cases, FormKeys, InstructionTable};
use crate::read::{AxisValue, Or, Placed};
use crate::source::Location;

pub struct Instructions {
    definitions: Arc<Definitions>,
    index: usize,
    location: Location,
    /// The fixed text with which its opcodes start.
    start: String,
    /// Whether that is their whole mnemonic.
    has_fixed_mnemonic: bool,
    lines: OnceLock<Result<Vec<Line>>>,
}

impl std::fmt::Debug for Instructions {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.location.fmt(f)
    }
}

impl Instructions {
    pub fn new(definitions: &Arc<Definitions>, index: usize) -> Self {
        let table = &definitions.tables.instruction[index];
        let first_segment = Statement::split(&table.ptx).segments()[0];
        let start = first_segment.split("{{").next().unwrap_or_default().to_owned();
        let (location, has_fixed_mnemonic) = (definitions.file.locate(table.span.clone()), start == first_segment);
        Self { definitions: definitions.clone(), index, location, start, has_fixed_mnemonic, lines: OnceLock::new() }
    }

    fn written(&self) -> &Placed<InstructionTable> {
        &self.definitions.tables.instruction[self.index]
    }

    /// `more` gives values of an axis that no row has.
    fn compiled<R>(
        &self,
        more: impl Fn(&Axis) -> Vec<AxisValue>,
        work: impl FnOnce(&InstructionPattern, Vec<Product>, ReadAttributes, &std::cell::Cell<usize>) -> Result<R>,
    ) -> Result<R> {
        let table = self.written();
        self.definitions.compile(table.variants(), &table.span, table.guard.is_some(), more, |scope| {
            let pattern = InstructionPattern::new(scope, table);
            let read = scope.finish()?;
            let rows = scope.grid.rows(scope.read_axes());
            pattern.validity.check_exclusions(&rows)?;
            work(&pattern, rows, read, scope.text_bytes)
        })
    }

    /// Adds the common variants to `entries`, and returns the attributes that the table reads.
    pub fn expand_common(&self, entries: &mut Entries) -> Result<ReadAttributes> {
        self.compiled(no_more, |pattern, rows, read, text_bytes| {
            let variants = pattern.validity.common(&rows)?;
            expand_each(pattern.grid, &variants, text_bytes, entries, |variant, entries| {
                pattern.expand(variant, true, entries)
            })?;
            Ok(read)
        })
    }

    /// Adds some variants of the table's lines to `entries`, but not the common ones if it `has_common` already.
    pub fn expand(&self, variants: &[Variant], has_common: bool, entries: &mut Entries) -> Result<()> {
        if variants.is_empty() {
            return Ok(());
        }
        self.compiled(no_more, |pattern, rows, _, _| {
            variants.iter().try_for_each(|&variant| {
                let is_common = pattern.validity.is_common(&rows, variant)?;
                if is_common && has_common {
                    return Ok(());
                }
                pattern.expand(variant, is_common, entries).map_err(|error| pattern.grid.blame(variant, error))
            })
        })
    }

    /// False if no variant can have this name, since it lacks a word that all of the table's opcodes have.
    pub fn may_have_variant(&self, name: &str) -> bool {
        let has_words = |segment: &&str| may_give(&segment.to_ascii_lowercase(), name);
        let table = self.written();
        self.may_have(name)
            && (table.name.iter().next().is_some() || Statement::split(&table.ptx).segments().iter().all(has_words))
    }

    /// False if no intrinsic or builtin of the table can be called `spelling`.
    pub fn may_reach(&self, spelling: &str) -> bool {
        let table = self.written();
        let may_call = |form: &Or<Text, FormKeys>| {
            let (Or::Plain(text) | Or::Table(FormKeys { form: Placed { value: text, .. }, .. })) = form;
            may_give(text.split(['(', '[', '>']).next().unwrap_or_default(), spelling)
        };
        table.llvm.iter().any(|form| may_call(form))
            || table.builtin.iter().any(|builtin| match &builtin.value {
                Or::Plain(name) => may_give(name, spelling),
                Or::Table(keys) => may_name(&keys.name, spelling) || keys.llvm.iter().any(|form| may_call(form)),
            })
    }
}

fn no_more(_: &Axis) -> Vec<AxisValue> {
    Vec::new()
}

/// False if `spelling` lacks a word that a pattern for a name always has. An enumerator has no `llvm`.
fn may_give(pattern: &str, spelling: &str) -> bool {
    let closed =
        &pattern[..pattern.rfind("{{").filter(|&open| Some(open) > pattern.rfind("}}")).unwrap_or(pattern.len())];
    let mut words = outside_holes(closed).flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
    words.all(|word| word == "llvm" || spelling.contains(word))
}

pub fn may_name(name: &Cases, spelling: &str) -> bool {
    name.iter().any(|case| if let Or::Plain(pattern) = &case.value { may_give(pattern, spelling) } else { true })
}

impl Table for Instructions {
    fn location(&self) -> &Location {
        &self.location
    }

    fn may_have(&self, spelling: &str) -> bool {
        let is_end = |rest: &str| !self.has_fixed_mnemonic || rest.is_empty() || rest.starts_with(['.', '_']);
        let rest =
            spelling.split_at_checked(self.start.len()).filter(|(start, _)| start.eq_ignore_ascii_case(&self.start));
        rest.is_some_and(|(_, rest)| is_end(rest))
            || self.written().name.iter().any(|case| match &case.value {
                Or::Plain(name) => spelling.starts_with(name.split(['{', '_']).next().unwrap_or_default()),
                Or::Table(_) => true,
            })
    }

    fn has_extra(&self, name: &str) -> bool {
        self.definitions.tables.extras.keys().any(|extra| *extra.value == *name)
    }

    fn lines(&self) -> Result<&[Line]> {
        let lines = self.lines.get_or_init(|| {
            let lines = self.compiled(no_more, |pattern, rows, _, _| lines::lines(pattern, rows))?;
            Ok(lines.into_iter().map(|(line, _)| line).collect())
        });
        lines.as_deref().map_err(Clone::clone)
    }

    fn instructions(&self, variants: &[Variant]) -> Result<Vec<Arc<Instruction>>> {
        let mut entries = Entries::default();
        self.expand(variants, false, &mut entries).map(|()| entries.instructions)
    }

    #[cfg(feature = "cli")]
    fn neighbours(&self) -> Result<Vec<crate::model::Neighbour>> {
        use super::neighbours::{neighbours, unlisted_values};
        self.compiled(
            |axis| unlisted_values(&self.definitions, axis),
            |pattern, rows, _, _| {
                let products: Vec<_> = lines::lines(pattern, rows)?.into_iter().map(|(_, product)| product).collect();
                Ok(neighbours(pattern, &products))
            },
        )
    }

    #[cfg(feature = "cli")]
    fn digest(&self) -> Result<u64> {
        use std::hash::{DefaultHasher, Hash as _, Hasher as _};
        let (file, mut hasher) = (&self.definitions.tables, DefaultHasher::new());
        (&self.definitions.family, self.written(), &file.requires, &file.shorthands).hash(&mut hasher);
        self.lines()?.iter().for_each(|line| line.signatures.hash(&mut hasher));
        self.compiled(no_more, |pattern, _, _, _| {
            for AxisValue { value, attributes, requires, unsupported } in
                pattern.grid.axes.iter().flat_map(|axis| &axis.values)
            {
                value.hash(&mut hasher);
                attributes.iter().for_each(|(key, value)| (&key.text, value).hash(&mut hasher));
                requires.iter().chain(unsupported).for_each(|field| field.text.hash(&mut hasher));
            }
            Ok(hasher.finish())
        })
    }
}
