//! Reads and expands the files of one family.

use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::Environment;

use super::file::DefinitionFile;
use super::link::Entries;
use super::scope::{ReadAttributes, Scope};
use super::search::{self, Wanted};
use super::table::{Table, no_more_values};
use super::upstream::{self, Expander};
use super::variants::{Validity, expand_each};
use super::{cuda, descriptor, expression, fragment};
use crate::error::{Diagnostic, Error, Result};
use crate::model::{CudaCall, Family, Line, Text, Variant};
use crate::read::format::{Cases, Variants};
use crate::read::{Reader, Shared};
use crate::source::SourceFile;
use crate::usage::Usage;
use crate::{limits, names};

/// How much of the tables is expanded. A user's file is checked whole, however little of it is needed.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    /// The common variants.
    Common,
    /// The rare variants too.
    All,
    /// The common variants, and the rare ones that the sources name.
    Used(&'a Usage),
    /// The tables that may have one of these names or opcodes, or something like it.
    Spellings(&'a [String]),
}

pub struct Expansion {
    shared: Arc<Shared>,
    environment: Arc<Environment<'static>>,
}

impl Expansion {
    pub fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), environment: Arc::new(expression::environment(shared)) }
    }

    /// Expands what it can of a family's files, and adds the rest to `errors`.
    pub fn family(
        &self,
        name: &str,
        files: &[&Arc<SourceFile>],
        extent: Extent,
        errors: &mut Error,
    ) -> (Family, Vec<Table>) {
        let (mut entries, mut docs, mut tables, mut extras) = (Entries::default(), Vec::new(), Vec::new(), Vec::new());
        for file in files {
            let mut found = Error::default();
            if let Some(definitions) = self.read(name, file, &mut found) {
                extras.extend(definitions.tables.extras.iter().map(|(name, calls)| {
                    (name.value.clone(), calls.iter().map(|called| called.value.clone()).collect())
                }));
                tables.extend(expand_file(&definitions, extent, &mut entries, &mut found));
                docs.extend(definitions.tables.doc.as_deref().map(names::prose));
            }
            errors.push(found);
        }
        let doc = docs.into_iter().next().unwrap_or_else(|| format!("The `{name}` family.").into());
        (Family { extras, ..entries.into_family(name.into(), doc, &self.shared.catalog.llvm) }, tables)
    }

    fn read(&self, family: &str, file: &Arc<SourceFile>, errors: &mut Error) -> Option<Arc<DefinitionFile>> {
        let mut reader = Reader { file, errors };
        let tables = reader.family_file()?;
        let mut vocabulary = self.shared.vocabulary.clone();
        reader.extend(&mut vocabulary, &tables.values);
        let axes = reader.axes(&tables.axes, &vocabulary);

        // Each table reports the errors of its own axes.
        let mut reader = Reader { file, errors: &mut Error::default() };
        let mut all_axes = reader.axes(&tables.axes, &vocabulary);
        let all = (tables.instruction.iter().map(|table| table.variants()))
            .chain(tables.intrinsic.iter().map(|table| table.variants()))
            .chain(tables.builtin.iter().map(|table| table.variants()))
            .chain(tables.descriptor.iter().map(|table| table.variants()));
        for Variants { axes, rows, .. } in all {
            all_axes.extend(reader.axes(axes, &vocabulary));
            all_axes.extend(rows.iter().flat_map(|row| reader.row(row, &vocabulary).axes));
        }
        let (shared, environment) = (self.shared.clone(), self.environment.clone());
        Some(Arc::new(DefinitionFile {
            family: family.into(),
            file: file.clone(),
            layouts: fragment::layouts(family, file, &tables.layouts, errors),
            tables,
            vocabulary,
            axes,
            all_axes,
            shared,
            environment,
        }))
    }
}

fn expand_file(
    definitions: &Arc<DefinitionFile>,
    extent: Extent,
    entries: &mut Entries,
    errors: &mut Error,
) -> Vec<Table> {
    let spellings = match extent {
        Extent::Spellings(spellings) if definitions.file.is_built_in => Some(spellings),
        _ => None,
    };
    let is_wanted = |name: &Cases| spellings.is_none_or(|all| all.iter().any(|one| search::may_be_called(name, one)));
    let (mut tables, earlier_calls) = (Vec::new(), entries.cuda_calls.len());
    for table in definitions.tables.cuda.iter().filter(|table| is_wanted(&table.call) || is_wanted(&table.instruction))
    {
        errors.keep(expand_whole(definitions, table.variants(), entries, |scope| cuda::calls(scope, table)));
    }
    let calls = entries.cuda_calls[earlier_calls..].to_vec();
    let is_called = |call: &&Arc<CudaCall>| spellings.is_some_and(|all| all.iter().any(|one| *one == *call.function));
    let called = calls.iter().filter(is_called).map(|call| &*call.instruction).collect_vec();
    for mut table in (0..definitions.tables.instruction.len()).map(|index| Table::new(definitions, index)) {
        table.wanted = spellings.map_or(Wanted::Syntax, |spellings| table.stems().wanted(spellings, &called));
        tables.extend(errors.keep(expand_table(definitions, &mut table, extent, entries)).map(|()| table));
    }
    for table in definitions.tables.intrinsic.iter().filter(|table| is_wanted(&table.name)) {
        errors.keep(expand_whole(definitions, table.variants(), entries, |scope| upstream::intrinsic(scope, table)));
    }
    for table in definitions.tables.builtin.iter().filter(|table| is_wanted(&table.name)) {
        errors.keep(expand_whole(definitions, table.variants(), entries, |scope| upstream::builtin(scope, table)));
    }
    // The calls of a user's file can be checked, since all of its lines are there.
    if !definitions.file.is_built_in && errors.is_empty() {
        errors.push(cuda::unknown_instructions(&calls, tables.iter().flat_map(Table::loaded_lines)));
    }
    for table in definitions.tables.descriptor.iter() {
        errors.keep(expand_whole(definitions, table.variants(), entries, |scope| descriptor::descriptor(scope, table)));
    }
    entries.layouts.extend(definitions.layouts.iter().cloned());
    let read = std::mem::take(&mut entries.read_attributes);
    // A table that failed may have been the one to read an attribute.
    if errors.is_empty() && spellings.is_none() {
        errors.push(unread_attributes(definitions, &read));
    }
    tables
}

/// Adds the entries of a table of instructions.
fn expand_table(definitions: &DefinitionFile, table: &mut Table, extent: Extent, entries: &mut Entries) -> Result<()> {
    if table.wanted != Wanted::Nothing {
        table.expand_common(entries)?;
    }
    let needs_lines = match extent {
        // Only the built-in tables over the built-in shared ones are known to have no errors in their rare variants.
        _ if !(definitions.file.is_built_in && definitions.shared.is_built_in) => true,
        Extent::All => true,
        Extent::Used(usage) => table.stems().may_be_used(usage),
        Extent::Common | Extent::Spellings(_) => false,
    };
    if needs_lines {
        table.lines = Some(table.work_out_lines()?);
    }

    let lines = table.loaded_lines();
    let rare: Vec<Variant> = match extent {
        Extent::All => {
            entries.rare_variants = lines.iter().map(Line::size).fold(entries.rare_variants, usize::saturating_add);
            if entries.rare_variants > limits::RARE_VARIANTS {
                let message = format!("with this table the family has more than {} variants", limits::RARE_VARIANTS);
                return Err(Diagnostic::new(message).at(&table.location).into());
            }
            lines.iter().flat_map(Line::variants).collect()
        }
        Extent::Used(usage) => {
            let named = |line: &Line| {
                let start = names::of_opcode(&line.mnemonic, None);
                usage
                    .starting_with(&start)
                    .filter_map(|word| Some(line.variant(line.spellings_of(word)?)))
                    .collect_vec()
            };
            lines.iter().flat_map(named).collect()
        }
        _ => Vec::new(),
    };
    entries.instructions.extend(table.rare_instructions(&rare)?);
    Ok(())
}

/// Expands a table that has no rare variants.
fn expand_whole(
    definitions: &DefinitionFile,
    table: Variants,
    entries: &mut Entries,
    compile: impl for<'a> FnOnce(&Scope<'a>) -> Expander<'a>,
) -> Result<()> {
    Scope::enter(definitions, table, false, no_more_values, |scope| {
        let (validity, expand) = (Validity::new(scope, table, None, None), compile(scope));
        expand_each(scope, &validity.common(&validity.rows(scope)?)?, entries, expand)
    })
}

/// An attribute that nothing reads is a slip, such as `requries`, which would lose a requirement.
fn unread_attributes(definitions: &DefinitionFile, read: &ReadAttributes) -> Error {
    let listed = definitions.all_axes.iter().map(|axis| (&*axis.name.text, &axis.values[..]));
    let described = definitions.tables.values.keys().flat_map(|axes| axes.split_whitespace());
    let all = listed.chain(described.map(|axis| (axis, definitions.vocabulary.values(axis))));
    let attributes = all
        .flat_map(|(axis, values)| values.iter().flat_map(|value| &value.attributes).map(move |(key, _)| (axis, key)));
    let own = attributes.filter(|(_, key)| Arc::ptr_eq(&key.location.file, &definitions.file));
    // One key of `values` may describe several axes, of which one has to read it.
    let by_place = own.into_group_map_by(|(_, key)| key.location.span.clone()).into_values();
    let unread =
        by_place.filter(|uses| !uses.iter().any(|(axis, key)| read.contains(&(Text::from(*axis), key.text.clone()))));
    unread.map(|uses| uses[0].1.unread("attribute", read.iter().map(|(_, attribute)| &**attribute))).collect()
}
