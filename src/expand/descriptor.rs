//! Expands `[[descriptor]]` tables.

use std::sync::Arc;

use itertools::Itertools as _;

use super::condition::Condition;
use super::file::DefinitionFile;
use super::pattern::Pattern;
use super::scope::Scope;
use super::upstream::Expander;
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Descriptor, Enum, Field, FieldKind, Text};
use crate::names;
use crate::read::format::{DescriptorTable, EnumKeys, FieldKeys};
use crate::read::{Placed, Scalar};
use crate::source::Location;

/// The methods that a builder has beside those of its fields.
const BUILDERS_OWN: [&str; 5] = ["address_of", "advance", "bits", "bits_", "with"];

/// A field as its table has it.
struct Written {
    field: Arc<Field>,
    fixed: Option<u32>,
    location: Location,
}

pub fn descriptor<'a>(scope: &Scope<'a>, table: &Placed<DescriptorTable>) -> Expander<'a> {
    let [name, doc] = [&table.name, &table.doc].map(|cases| Pattern::new(scope, cases));
    let (definitions, location, bits) = (scope.definitions, scope.locate(&table.span), table.bits.value);
    if ![32, 64].contains(&bits) {
        scope.report(Diagnostic::new("a descriptor has 32 or 64 bits").at(&scope.locate(&table.bits.span)));
    }
    let read = |keys: &Placed<FieldKeys>| {
        let (condition, location) = (Condition::new(scope, keys.when.as_ref()), scope.locate(&keys.span));
        let field = field(definitions, keys, bits.min(64)).map_err(|fault| scope.report(fault.at(&location))).ok()?;
        Some((condition, Written { field: Arc::new(field), fixed: keys.fixed, location }))
    };
    let all = table.fields.iter().filter_map(read).sorted_by_key(|(_, written)| written.field.shift).collect_vec();
    Box::new(move |variant, entries| {
        let mut present = Vec::new();
        for (condition, written) in &all {
            present.extend(condition.holds(variant)?.then_some(written));
        }
        check_apart(&present)?;
        let settable = present.iter().filter(|written| written.fixed.is_none());
        entries.descriptors.push(Arc::new(Descriptor {
            name: name.parse(variant, |name| names::identifier("descriptor", name))?,
            family: definitions.family.clone(),
            doc: doc.parse(variant, names::doc)?,
            bits,
            fixed: present.iter().map(|written| u64::from(written.fixed.unwrap_or(0)) << written.field.shift).sum(),
            fields: settable.map(|written| written.field.clone()).collect(),
            location: location.clone(),
        }));
        Ok(())
    })
}

fn field(definitions: &DefinitionFile, keys: &FieldKeys, descriptor_bits: u32) -> Result<Field, Diagnostic> {
    let (shift, width) = bits(&keys.bits, descriptor_bits)?;
    let unit = keys.unit.unwrap_or(1);
    let kind = match &keys.r#enum {
        Some(name) => FieldKind::Enum(Arc::new(named_values(definitions, name)?)),
        None if keys.name.as_ref() == "address" => FieldKind::Address,
        None if width == 1 && unit == 1 => FieldKind::Flag,
        None => FieldKind::Number,
    };
    let name = names::identifier("field", &keys.name)?;
    let truncates = keys.truncates.unwrap_or(matches!(kind, FieldKind::Address));
    let field = Field { name, doc: names::doc(&keys.doc)?, shift, width, unit, truncates, kind };
    let named = field.as_enum().into_iter().flat_map(|named| &named.values).map(|(_, number)| *number);
    if let Some(number) = named.chain(keys.fixed).find(|&number| u64::from(number) >> width != 0) {
        Err(Diagnostic::new(format!("{number} does not fit the bits of `{}`", field.name)))
    } else if !unit.is_power_of_two() || unit > 1 && (keys.r#enum.is_some() || keys.fixed.is_some()) {
        Err(Diagnostic::new("a unit is a power of two, and only for a number or an address"))
    } else if truncates && !matches!(field.kind, FieldKind::Number | FieldKind::Address) {
        Err(Diagnostic::new("only a number or an address can have `truncates`"))
    } else if BUILDERS_OWN.contains(&&*field.name) {
        Err(Diagnostic::new(format!("`{}` cannot be the name of this field", field.name)).help("the builders use it"))
    } else {
        Ok(field)
    }
}

/// The lowest bit and the width of `7` or `7..=9`.
fn bits(written: &Scalar, descriptor_bits: u32) -> Result<(u32, u32), Diagnostic> {
    let text = written.to_value().to_string();
    let (low, high) = text.split_once("..=").unwrap_or((&text, &text));
    match (low.trim().parse::<u32>(), high.trim().parse::<u32>()) {
        (Ok(low), Ok(high)) if low <= high && high < descriptor_bits && high - low < 32 => Ok((low, high - low + 1)),
        _ => Err(Diagnostic::new(format!("`{text}` is not 1 to 32 of the descriptor's {descriptor_bits} bits"))
            .help("write them like `7` or `\"7..=9\"`")),
    }
}

fn named_values(definitions: &DefinitionFile, wanted: &Text) -> Result<Enum, Diagnostic> {
    let enums = &definitions.tables.enums;
    let unknown = || Diagnostic::unknown("enum", wanted, enums.keys().map(|name| &name.value));
    let (name, EnumKeys { doc, values }) = enums.iter().find(|(name, _)| name.value == *wanted).ok_or_else(unknown)?;
    let identifier = |what, name: &Placed<Text>| {
        names::identifier(what, name).map_err(|fault| fault.at(&definitions.file.locate(name.span.clone())))
    };
    names::check_rust_types(values.keys().map(|value| (&value.value, definitions.file.locate(value.span.clone()))))?;
    let location = definitions.file.locate(name.span.clone());
    Ok(Enum {
        name: identifier("enum", name)?,
        doc: names::doc(doc).map_err(|fault| fault.at(&location))?,
        values: values
            .iter()
            .map(|(name, number)| identifier("value", name).map(|name| (name, *number)))
            .try_collect()?,
        location,
    })
}

/// Refuses two fields that share a bit or a name. They come with the lowest first.
fn check_apart(fields: &[&Written]) -> Result<()> {
    let mut errors = Error::default();
    for (index, Written { field, location, .. }) in fields.iter().enumerate() {
        let mut lower = fields[..index].iter().map(|lower| &lower.field);
        if let Some(other) = lower.find(|lower| lower.name == field.name || lower.shift + lower.width > field.shift) {
            errors.push(
                Diagnostic::new(format!("this field shares a bit or its name with `{}`", other.name)).at(location),
            );
        }
    }
    errors.or(())
}
