//! Deserialises a TOML file. serde stops at the first error, so the key at fault is dropped and the table tried again.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde::de::{DeserializeOwned, IntoDeserializer as _};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::format::shared::SharedFile;
use super::format::{self, FamilyFile};
use super::shapes::{Many, Placed};
use crate::error::{Diagnostic, Error, nearest};
use crate::limits;
use crate::source::SourceFile;

/// The most errors that are reported for one table.
const ERRORS_PER_TABLE: usize = 32;

type Node<'a> = Spanned<DeValue<'a>>;

/// Reads what is valid in a file, and reports the rest in `errors`.
pub struct Reader<'a> {
    pub file: &'a Arc<SourceFile>,
    pub errors: &'a mut Error,
}

impl<'a> Reader<'a> {
    pub fn family_file(&mut self) -> Option<FamilyFile> {
        let mut root = self.document()?;
        let instruction = self.tables(root.remove("instruction"));
        let intrinsic = self.tables(root.remove("intrinsic"));
        let builtin = self.tables(root.remove("builtin"));
        let descriptor = self.tables(root.remove("descriptor"));
        let head: FamilyFile = self.table(Spanned::new(0..0, DeValue::Table(root)))?;
        self.check_version(head.format.as_ref());
        Some(FamilyFile { instruction, intrinsic, builtin, descriptor, ..head })
    }

    pub(super) fn shared_file(&mut self) -> Option<SharedFile> {
        let root = Spanned::new(0..0, DeValue::Table(self.document()?));
        self.table(root).inspect(|shared: &SharedFile| self.check_version(shared.format.as_ref()))
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic, span: &Range<usize>) {
        self.errors.push(diagnostic.at(&self.file.locate(span.clone())));
    }

    fn document(&mut self) -> Option<DeTable<'a>> {
        let (root, syntax_errors) = DeTable::parse_recoverable(&self.file.text);
        let mut lines = BTreeSet::new();
        for error in syntax_errors {
            let location = self.file.locate(error.span().unwrap_or(0..0));
            // The parser often reports one mistake several times.
            if lines.insert(location.line()) {
                self.errors.push(Diagnostic::syntax(error.message(), &location));
            }
        }
        let root = root.into_inner();
        (lines.is_empty() && root.values().all(|node| self.is_within_limits(node))).then_some(root)
    }

    fn is_within_limits(&mut self, node: &Node) -> bool {
        let (count, limit, unit) = match node.get_ref() {
            DeValue::String(text) => (text.len(), limits::STRING_BYTES, "bytes"),
            DeValue::Array(items) => (items.len(), limits::LIST_ITEMS, "items"),
            DeValue::Table(entries) => (entries.len(), limits::LIST_ITEMS, "keys"),
            DeValue::Datetime(_) => {
                self.report(Diagnostic::new("this is a date").help("put it in quotes"), &node.span());
                return false;
            }
            _ => return true,
        };
        if count > limit {
            self.report(Diagnostic::new(format!("this has more than {limit} {unit}")), &node.span());
        }
        let items = node.get_ref().as_array().into_iter().flatten();
        let values = node.get_ref().as_table().into_iter().flat_map(DeTable::values);
        count <= limit && items.chain(values).all(|inner| self.is_within_limits(inner))
    }

    fn check_version(&mut self, stated: Option<&Placed<u32>>) {
        if let Some(stated) = stated.filter(|stated| !(1..=format::VERSION).contains(stated)) {
            let message = format!("this nvgen reads formats 1 to {}", format::VERSION);
            self.report(Diagnostic::new(message).help("upgrade nvgen"), &stated.span);
        }
    }

    fn tables<T: DeserializeOwned>(&mut self, node: Option<Node>) -> Many<T> {
        let nodes = node.into_iter().flat_map(|node| match (node.span(), node.into_inner()) {
            (_, DeValue::Array(items)) => Vec::from_iter(items),
            (span, single) => vec![Spanned::new(span, single)],
        });
        Many(nodes.filter_map(|node| Some(Placed { span: node.span(), value: self.table(node)? })).collect())
    }

    fn table<T: DeserializeOwned>(&mut self, mut node: Node) -> Option<T> {
        let mut dropped = Vec::new();
        for _ in 0..ERRORS_PER_TABLE {
            let error = match T::deserialize(node.clone().into_deserializer()) {
                Ok(table) => return Some(table),
                Err(error) => error,
            };
            let span = error.span().unwrap_or(node.span());
            // serde quotes the key in question, and then the keys that it knows.
            let quoted: Vec<_> = error.message().split('`').skip(1).step_by(2).collect();
            let problem = match (error.message().split(" `").next(), &quoted[..]) {
                (Some("unknown field"), [key, known @ ..]) => Some(Diagnostic::unknown("key", key, known)),
                (Some("unknown variant"), [word, known @ ..]) => Some(Diagnostic::unknown("value", word, known)),
                // A key that is only misspelt, or has a bad value, has its error already.
                (Some("missing field"), [key]) if !nearest(key, dropped.iter().map(String::as_str)).is_empty() => None,
                (Some("missing field"), [key]) => Some(Diagnostic::new(format!("the key `{key}` is missing"))),
                _ => Some(Diagnostic::new(error.message())),
            };
            problem.into_iter().for_each(|problem| self.report(problem, &span));
            dropped.push(drop_key(node.get_mut(), &span)?);
        }
        None
    }
}

/// Removes the innermost key that lies at `span` or whose value does, and returns it.
fn drop_key(value: &mut DeValue, span: &Range<usize>) -> Option<String> {
    if let DeValue::Array(items) = value {
        return items.iter_mut().find_map(|item| drop_key(item.get_mut(), span));
    }
    let DeValue::Table(entries) = value else { return None };
    if let Some(inner) = entries.iter_mut().find_map(|(_, node)| drop_key(node.get_mut(), span)) {
        return Some(inner);
    }
    let is_there = |node: &Node| {
        node.span() == *span
            || node.get_ref().as_array().is_some_and(|items| items.iter().any(|item| item.span() == *span))
    };
    let key = entries.iter().find(|(key, node)| key.span() == *span || is_there(node))?.0.clone();
    entries.remove(&key);
    Some(key.get_ref().to_string())
}
