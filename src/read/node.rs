//! Walks a TOML document. Unlike a derived `Deserialize`, it goes on after an error, so that one run finds them all.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use minijinja::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::Text;
use crate::source::Location;
use crate::source::SourceFile;

/// The version of the definition format that this nvgen reads.
const FORMAT: i64 = 1;

/// A string from a definition file.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub text: Text,
    pub location: Location,
}

struct Document<'a> {
    file: &'a Arc<SourceFile>,
    errors: RefCell<Error>,
}

/// Parses `file` and hands its top level to `read`. What `read` could make sense of comes back beside the errors.
pub fn document<T>(file: &Arc<SourceFile>, errors: &mut Error, read: impl FnOnce(&mut Keys) -> T) -> Option<T> {
    let (root, syntax_errors) = DeTable::parse_recoverable(&file.text);
    if !syntax_errors.is_empty() {
        let mut lines = BTreeSet::new();
        for error in syntax_errors {
            let location = file.locate(error.span().unwrap_or(0..0));
            // The parser often stumbles several times over one slip.
            if lines.insert(location.line()) {
                errors.push(Diagnostic::syntax(error.message(), &location));
            }
        }
        return None;
    }
    let document = Document { file, errors: RefCell::default() };
    let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
    let result = Node { document: &document, value: &root }.table(|keys| {
        if let Some(node) = keys.get("format").filter(|node| node.integer().is_some_and(|it: i64| it != FORMAT)) {
            node.report(Diagnostic::new(format!("this nvgen reads format {FORMAT}")).help("upgrade nvgen"));
        }
        read(keys)
    });
    errors.push(document.errors.into_inner());
    result
}

/// A TOML value. Asking it for the wrong kind reports an error and gives `None`.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub fn location(self) -> Location {
        self.document.file.locate(self.value.span())
    }

    pub fn report(self, diagnostic: Diagnostic) {
        self.document.errors.borrow_mut().push(diagnostic.at(&self.location()));
    }

    /// Reports a failure at this value.
    pub fn check<T>(self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.report(diagnostic)).ok()
    }

    fn expect<T>(self, wanted: &str, found: Option<T>) -> Option<T> {
        let wrong = || Diagnostic::new(format!("expected {wanted}, found {}", self.value.get_ref().type_str()));
        self.check(found.ok_or_else(wrong))
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_empty_list(self) -> bool {
        self.value.get_ref().as_array().is_some_and(|items| items.is_empty())
    }

    pub fn is(self, text: &str) -> bool {
        self.value.get_ref().as_str() == Some(text)
    }

    pub fn text(self) -> Option<Text> {
        let text = self.expect("a string", self.value.get_ref().as_str())?;
        self.is_within(text.len(), limits::STRING_BYTES, "bytes").then(|| text.into())
    }

    /// Reports it if this value has more than `limit` of something.
    fn is_within(self, count: usize, limit: usize, unit: &str) -> bool {
        if count > limit {
            self.report(Diagnostic::new(format!("this has more than {limit} {unit}")));
        }
        count <= limit
    }

    pub fn field(self) -> Option<Field> {
        Some(Field { text: self.text()?, location: self.location() })
    }

    pub fn boolean(self) -> Option<bool> {
        self.expect("true or false", self.value.get_ref().as_bool())
    }

    pub fn integer<T: TryFrom<i64>>(self) -> Option<T> {
        let integer = self.expect("an integer", self.value.get_ref().as_integer())?;
        let fitting = i64::from_str_radix(integer.as_str(), integer.radix()).ok().and_then(|it| it.try_into().ok());
        self.check(fitting.ok_or_else(|| Diagnostic::new("this number is out of range")))
    }

    /// A string, an integer or a boolean, as expressions see it.
    pub fn scalar(self) -> Option<Value> {
        match self.value.get_ref() {
            DeValue::String(_) => self.text().map(Value::from),
            DeValue::Integer(_) => self.integer::<i64>().map(Value::from),
            DeValue::Boolean(value) => Some(Value::from(*value)),
            _ => self.expect("a string, an integer or a boolean", None),
        }
    }

    /// The items of a list. Any other value stands for a list of itself.
    pub fn items(self) -> Vec<Self> {
        match self.value.get_ref() {
            DeValue::Array(items) if !self.is_within(items.len(), limits::LIST_ITEMS, "items") => Vec::new(),
            DeValue::Array(items) => items.iter().map(|value| Self { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    /// Reads a table, and reports each key that `read` did not ask for.
    pub fn table<T>(self, read: impl FnOnce(&mut Keys<'a>) -> T) -> Option<T> {
        let table = self.expect("a table", self.value.get_ref().as_table());
        let table = table.filter(|table| self.is_within(table.len(), limits::LIST_ITEMS, "keys"))?;
        let mut keys = Keys { node: self, table, asked: Vec::new(), missing: Vec::new(), open: false };
        let result = read(&mut keys);
        keys.report_slips();
        Some(result)
    }

    /// Reads a table that has the string `main`, or that string alone as short for the table.
    pub fn table_or_its<T>(self, main: &'static str, read: impl FnOnce(&mut Keys, Option<Field>) -> T) -> Option<T> {
        if self.is_table() {
            return self.table(|keys| {
                let field = keys.require(main).and_then(Node::field);
                read(keys, field)
            });
        }
        let empty = Spanned::new(self.value.span(), DeValue::Table(DeTable::new()));
        Node { document: self.document, value: &empty }.table(|keys| read(keys, self.field()))
    }

    /// The entries of a table whose keys are the user's own names.
    pub fn entries(self) -> Vec<(Field, Self)> {
        self.table(Keys::rest).unwrap_or_default()
    }
}

/// The keys of a table that is being read.
pub struct Keys<'a> {
    node: Node<'a>,
    table: &'a DeTable<'a>,
    asked: Vec<&'static str>,
    missing: Vec<&'static str>,
    open: bool,
}

impl<'a> Keys<'a> {
    /// The table's header, or the whole of an inline table.
    pub fn location(&self) -> Location {
        self.node.location()
    }

    pub fn get(&mut self, key: &'static str) -> Option<Node<'a>> {
        self.asked.push(key);
        self.table.get(key).map(|value| Node { value, ..self.node })
    }

    pub fn require(&mut self, key: &'static str) -> Option<Node<'a>> {
        let node = self.get(key);
        if node.is_none() {
            self.missing.push(key);
        }
        node
    }

    pub fn field(&mut self, key: &'static str) -> Option<Field> {
        self.get(key)?.field()
    }

    pub fn items(&mut self, key: &'static str) -> Vec<Node<'a>> {
        self.get(key).map(Node::items).unwrap_or_default()
    }

    pub fn fields(&mut self, key: &'static str) -> Vec<Field> {
        self.items(key).into_iter().filter_map(Node::field).collect()
    }

    pub fn entries(&mut self, key: &'static str) -> Vec<(Field, Node<'a>)> {
        self.get(key).map(Node::entries).unwrap_or_default()
    }

    /// The entries that were not asked for by name.
    pub fn rest(&mut self) -> Vec<(Field, Node<'a>)> {
        self.open = true;
        let others = self.table.iter().filter(|(key, _)| !self.asked.contains(&&**key.get_ref()));
        let name = |text: &str, span: Range<usize>| Field {
            text: text.into(),
            location: self.node.document.file.locate(span),
        };
        others.map(|(key, value)| (name(key.get_ref(), key.span()), Node { value, ..self.node })).collect()
    }

    fn report_slips(mut self) {
        let unknown = if self.open { Vec::new() } else { self.rest() };
        for (key, _) in &unknown {
            self.node.report(Diagnostic::unknown("key", &key.text, &self.asked).at(&key.location));
        }
        // A key that is only misspelt has its error already.
        let misspelt = |key: &str| !crate::error::nearest(key, unknown.iter().map(|(it, _)| &*it.text)).is_empty();
        for key in self.missing.iter().filter(|key| !misspelt(key)) {
            self.node.report(Diagnostic::new(format!("the key `{key}` is missing")));
        }
    }
}
