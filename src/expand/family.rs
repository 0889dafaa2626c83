//! Reads and expands the files of one family.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools as _;
use minijinja::Environment;

use super::file::DefinitionFile;
use super::link::Entries;
use super::scope::{ReadAttributes, Scope};
use super::search::{self, Stems};
use super::table::Table;
use super::upstream::{self, Expander};
use super::variants::{Validity, expand_each};
use super::{cuda, descriptor, expression, fragment};
use crate::error::{Diagnostic, Error, Result};
use crate::model::{CudaCall, Family, Line, Text, Variant};
use crate::read::format::{Cases, CudaTable, Variants};
use crate::read::{self, AxisReader, Shared};
use crate::source::SourceFile;
use crate::usage::Usage;
use crate::{limits, names};

/// How much of the tables is expanded. A user's file is checked whole, however little of it is needed.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    /// The common variants.
    Entries,
    /// The common variants and the syntax lines.
    Syntax,
    /// The rare variants too.
    All,
    /// The common variants, the rare ones that the sources name, and the syntax lines if `has_syntax`.
    Used { usage: &'a Usage, has_syntax: bool },
    /// The tables that may have one of these names or opcodes, or something like it.
    Spellings(&'a [String]),
}

impl<'a> Extent<'a> {
    /// Whether a spelling may be one of the table's functions or instructions.
    fn wants(self, table: &CudaTable) -> bool {
        let may_have = |spelling: &String| {
            search::may_be_called(&table.call, spelling) || search::may_be_called(&table.instruction, spelling)
        };
        matches!(self, Self::Spellings(spellings) if spellings.iter().any(may_have))
    }

    /// If only some tables are needed for their intrinsics and builtins, the names that are looked for.
    fn upstream_names(self) -> Option<Vec<&'a str>> {
        match self {
            Self::Entries | Self::Syntax | Self::All | Self::Used { .. } => None,
            Self::Spellings(spellings) => Some(spellings.iter().map(String::as_str).collect()),
        }
    }
}

/// The entries of a family, and its tables with the syntax lines that were asked for.
pub type Expanded = (Family, Vec<(Table, Vec<Line>)>);

pub struct Expansion {
    shared: Arc<Shared>,
    environment: Arc<Environment<'static>>,
}

impl Expansion {
    pub fn new(shared: &Arc<Shared>) -> Self {
        Self { shared: shared.clone(), environment: Arc::new(expression::environment(shared)) }
    }

    /// Expands what it can of a family's files, and adds the rest to `errors`.
    pub fn family(&self, name: &str, files: &[&Arc<SourceFile>], extent: Extent, errors: &mut Error) -> Expanded {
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
        let tables = read::family_file(file, errors)?;
        let mut vocabulary = self.shared.vocabulary.clone();
        let mut reader = AxisReader { file, errors };
        reader.extend(&mut vocabulary, &tables.values);
        let axes = reader.axes(&tables.axes, &vocabulary);

        // Each table reports the errors of its own axes.
        let mut reader = AxisReader { file, errors: &mut Error::default() };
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
) -> Vec<(Table, Vec<Line>)> {
    let upstream_names = extent.upstream_names().filter(|_| definitions.file.is_built_in);
    let upstream_names = upstream_names.as_deref();
    let (mut read, mut tables) = (ReadAttributes::default(), Vec::new());
    let earlier_calls = entries.cuda_calls.len();
    for table in definitions.tables.cuda.iter().filter(|table| extent.wants(table) || upstream_names.is_none()) {
        let expanded =
            expand_whole(definitions, table.variants(), &table.span, entries, |scope| cuda::calls(scope, table));
        read.extend(errors.keep(expanded).into_iter().flatten());
    }
    let calls = entries.cuda_calls[earlier_calls..].to_vec();
    let is_called = |call: &&Arc<CudaCall>| upstream_names.is_some_and(|names| names.contains(&&*call.function));
    let called = calls.iter().filter(is_called).map(|call| &*call.instruction).collect_vec();
    for mut table in (0..definitions.tables.instruction.len()).map(|index| Table::new(definitions, index)) {
        let mut work = Work::new(definitions, &table, extent, upstream_names.unwrap_or_default());
        if !definitions.file.is_built_in || called.iter().any(|name| Stems::new(table.written()).may_name(name)) {
            (work.common, work.lines) = (true, true);
        }
        if let Some((attributes, lines)) = errors.keep(work.run(&table, extent, entries)) {
            read.extend(attributes);
            table.is_expanded = work.common;
            tables.push((table, lines));
        }
    }

    let is_wanted = |name: &Cases| {
        upstream_names.is_none_or(|names| names.iter().any(|wanted| search::may_be_called(name, wanted)))
    };
    for table in definitions.tables.intrinsic.iter().filter(|table| is_wanted(&table.name)) {
        let expanded = expand_whole(definitions, table.variants(), &table.span, entries, |scope| {
            upstream::intrinsic(scope, table)
        });
        read.extend(errors.keep(expanded).into_iter().flatten());
    }
    for table in definitions.tables.builtin.iter().filter(|table| is_wanted(&table.name)) {
        let expanded =
            expand_whole(definitions, table.variants(), &table.span, entries, |scope| upstream::builtin(scope, table));
        read.extend(errors.keep(expanded).into_iter().flatten());
    }
    // The calls of a user's file can be checked, since all of its lines are there.
    if !definitions.file.is_built_in && errors.is_empty() {
        errors.push(cuda::unknown_instructions(&calls, tables.iter().flat_map(|(_, lines)| lines)));
    }
    for table in definitions.tables.descriptor.iter() {
        let expanded = expand_whole(definitions, table.variants(), &table.span, entries, |scope| {
            descriptor::descriptor(scope, table)
        });
        read.extend(errors.keep(expanded).into_iter().flatten());
    }
    entries.layouts.extend(definitions.layouts.iter().cloned());
    // A table that failed may have been the one to read an attribute.
    if errors.is_empty() && upstream_names.is_none() {
        errors.push(unread_attributes(definitions, &read));
    }
    tables
}

/// How much of one table of instructions is expanded.
struct Work {
    common: bool,
    lines: bool,
}

impl Work {
    fn new(definitions: &DefinitionFile, table: &Table, extent: Extent, upstream_names: &[&str]) -> Self {
        let stems = LazyCell::new(|| Stems::new(table.written()));
        let is_reached = || upstream_names.iter().any(|name| stems.may_reach(name));
        match extent {
            Extent::Entries => Self { common: true, lines: false },
            Extent::Syntax | Extent::All => Self { common: true, lines: true },
            Extent::Used { usage, has_syntax } => {
                let is_named = || usage.starting_with(&stems.start()).any(|word| stems.may_name(word));
                Self { common: true, lines: has_syntax || is_named() }
            }
            Extent::Spellings(spellings) => {
                // A table's location is only its header.
                let text = definitions.file.text[table.location.span.end..].split("\n[[").next().unwrap_or_default();
                let is_register = |spelling: &str| spelling.starts_with('%') && text.contains('%');
                let lines = spellings.iter().any(|spelling| stems.may_start(spelling) || is_register(spelling));
                let description = definitions.tables.doc.as_deref().unwrap_or_default();
                let is_like = |spelling: &String| {
                    let is_described = [text, description].iter().any(|text| names::is_described(spelling, text));
                    stems.is_near(spelling) || search::has_words(text, spelling) || is_described
                };
                Self { common: lines || is_reached() || spellings.iter().any(is_like), lines }
            }
        }
    }

    /// Adds the table's entries, and returns the attributes that it reads and its lines.
    fn run(&self, table: &Table, extent: Extent, entries: &mut Entries) -> Result<(ReadAttributes, Vec<Line>)> {
        let read = if self.common { table.expand_common(entries)? } else { ReadAttributes::default() };
        let lines = if self.lines { table.lines()? } else { Vec::new() };
        let more: Vec<Variant> = if let Extent::All = extent {
            entries.rare_variants = lines.iter().map(Line::size).fold(entries.rare_variants, usize::saturating_add);
            if entries.rare_variants > limits::RARE_VARIANTS {
                let message = format!("with this table the family has more than {} variants", limits::RARE_VARIANTS);
                return Err(Diagnostic::new(message).at(&table.location).into());
            }
            lines.iter().flat_map(Line::variants).collect()
        } else if let Extent::Used { usage, .. } = extent {
            let named = |line: &Line| {
                let start = names::of_opcode(&line.mnemonic, None);
                usage
                    .starting_with(&start)
                    .filter_map(|word| Some(line.variant(line.spellings_of(word)?)))
                    .collect_vec()
            };
            lines.iter().flat_map(named).collect()
        } else {
            Vec::new()
        };
        table.expand(&more, self.common, entries).map(|()| (read, lines))
    }
}

/// Expands a table that has no rare variants.
fn expand_whole(
    definitions: &DefinitionFile,
    table: Variants,
    span: &Range<usize>,
    entries: &mut Entries,
    compile: impl for<'a> FnOnce(&Scope<'a>) -> Expander<'a>,
) -> Result<ReadAttributes> {
    Scope::enter(
        definitions,
        (table, span),
        false,
        |_| Vec::new(),
        |scope| {
            let (validity, expand) = (Validity::new(scope, table, None, None), compile(scope));
            let read = scope.finish()?;
            let rows = scope.grid.rows(scope.read_axes());
            validity.check_exclusions(&rows)?;
            expand_each(scope.grid, &validity.common(&rows)?, scope.text_bytes, entries, expand).map(|()| read)
        },
    )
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
