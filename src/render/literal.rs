//! Writes the rows of the lowering tables as literals of C++ or Rust, as `tojson` writes JSON.
//!
//! A template brings the records and the language's punctuation; `docs/templates.md` describes both.

use std::fmt::Write as _;
use std::sync::Arc;

use minijinja::{Error, ErrorKind, Value};
use rustc_hash::FxHashMap;

use super::filters::push_quoted;

/// The function `literals(records, syntax)`, which gives the function `literal(value, type, margin)`.
pub fn literals(records: Value, syntax: Value) -> Result<Value, Error> {
    let mut language =
        Language { step: required(&syntax, "indent")?.to_string(), syntax, records: FxHashMap::default() };
    for record in records.try_iter()? {
        language.declare(&record)?;
    }
    Ok(Value::from_function(move |value: &Value, ty: &str, margin: Option<&str>| {
        language.literal(value, &language.kind(ty)?, margin.unwrap_or_default())
    }))
}

/// The text before and after a value.
struct Around(String, String);

enum Kind {
    Bool,
    Number,
    Text,
    /// An enumerator, by its name or by an object's `enumerator`.
    Name {
        prefix: String,
    },
    /// An enumerator, by its keyword: `cached_load` for `CachedLoad`.
    Keyword {
        prefix: String,
    },
    /// A string in place of the list names a constant that holds it.
    List {
        item: Box<Kind>,
        around: Around,
        around_name: Around,
    },
    Optional {
        item: Box<Kind>,
        around: Around,
        none: String,
    },
    Record(Arc<Record>),
}

struct Record {
    around: Around,
    fields: Vec<Field>,
    /// Whether each of several in a list gets a line.
    takes_line: bool,
    /// The key whose value follows it in a comment.
    label: Option<String>,
}

struct Field {
    name: String,
    kind: Kind,
    /// The literal of its default. The last fields of a record are left out while they have their defaults.
    default: Option<String>,
    starts_line: bool,
}

struct Language {
    syntax: Value,
    /// The indentation of one level.
    step: String,
    records: FxHashMap<String, Arc<Record>>,
}

fn stated(object: &Value, key: &str) -> Option<Value> {
    object.get_attr(key).ok().filter(|value| !value.is_undefined())
}

fn required(object: &Value, key: &str) -> Result<Value, Error> {
    let missing = || Error::new(ErrorKind::InvalidOperation, format!("`{key}` is missing from {object}"));
    stated(object, key).ok_or_else(missing)
}

impl Language {
    fn literal(&self, value: &Value, kind: &Kind, margin: &str) -> Result<String, Error> {
        let mut writer = Writer { text: String::new(), margin: margin.into(), step: &self.step };
        writer.value(value, kind).map(|()| writer.text)
    }

    /// Reads a pattern in which `*` is the value and `@` the name of its type.
    fn around(&self, key: &str, name: &str) -> Result<Around, Error> {
        let pattern = required(&self.syntax, key)?.to_string().replace('@', name);
        let (before, after) = pattern.split_once('*').unwrap_or((&pattern, ""));
        Ok(Around(before.into(), after.into()))
    }

    fn declare(&mut self, record: &Value) -> Result<(), Error> {
        let field = |field: Value| {
            let kind = self.kind(&required(&field, "type")?.to_string())?;
            Ok(Field {
                name: required(&field, "name")?.to_string(),
                default: stated(&field, "default").map(|value| self.literal(&value, &kind, "")).transpose()?,
                starts_line: stated(&field, "line").is_some(),
                kind,
            })
        };
        let fields = required(record, "fields")?.try_iter()?.map(field).collect::<Result<_, Error>>()?;
        let name = required(record, "name")?.to_string();
        let (takes_line, label) = (stated(record, "line").is_some(), stated(record, "label").map(String::from));
        let record = Record { around: self.around("record", &name)?, fields, takes_line, label };
        self.records.insert(name, Arc::new(record));
        Ok(())
    }

    fn kind(&self, ty: &str) -> Result<Kind, Error> {
        Ok(if let Some(name) = ty.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (around, around_name) = (self.around("list", name)?, self.around("named_list", name)?);
            Kind::List { item: self.kind(name)?.into(), around, around_name }
        } else if let Some(name) = ty.strip_suffix('?') {
            let around = self.around(if self.records.contains_key(name) { "some_record" } else { "some" }, name)?;
            Kind::Optional { item: self.kind(name)?.into(), around, none: self.around("none", name)?.0 }
        } else if let Some(record) = self.records.get(ty) {
            Kind::Record(record.clone())
        } else {
            match (ty, stated(&required(&self.syntax, "prefixes")?, ty)) {
                ("bool", _) => Kind::Bool,
                ("count" | "integer", _) => Kind::Number,
                ("text" | "string", _) => Kind::Text,
                (_, Some(prefix)) => Kind::Name { prefix: prefix.to_string() },
                (_, None) => Kind::Keyword { prefix: format!("{ty}::") },
            }
        })
    }
}

struct Writer<'a> {
    text: String,
    margin: String,
    step: &'a str,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, kind: &Kind) -> Result<(), Error> {
        match kind {
            Kind::Bool => write!(self.text, "{}", value.is_true())?,
            Kind::Number => write!(self.text, "{value}")?,
            Kind::Text => push_quoted(&mut self.text, value.as_str().unwrap_or_default()),
            Kind::Name { prefix } => {
                let enumerator = value.as_object().and_then(|_| stated(value, "enumerator"));
                self.text.extend([prefix, enumerator.as_ref().unwrap_or(value).as_str().unwrap_or_default()]);
            }
            Kind::Keyword { prefix } => {
                self.text += prefix;
                for word in value.as_str().unwrap_or_default().split('_') {
                    let mut letters = word.chars();
                    self.text.extend(letters.next().map(|first| first.to_ascii_uppercase()));
                    self.text += letters.as_str();
                }
            }
            Kind::Optional { none, .. } if value.is_none() => self.text += none,
            Kind::Optional { item, around, .. } => self.within(around, |writer| writer.value(value, item))?,
            Kind::List { item, around, around_name } => match value.as_str() {
                Some(name) => self.text.extend([&around_name.0, name, &around_name.1]),
                None => self.within(around, |writer| writer.items(value, item))?,
            },
            Kind::Record(record) => {
                self.within(&record.around, |writer| writer.fields(value, &record.fields))?;
                let label = record.label.as_ref().map(|key| required(value, key)).transpose()?;
                label.iter().filter_map(Value::as_str).for_each(|label| self.text.extend([" /* ", label, " */"]));
            }
        }
        Ok(())
    }

    fn within(&mut self, around: &Around, write: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.text += &around.0;
        write(self)?;
        self.text += &around.1;
        Ok(())
    }

    fn items(&mut self, list: &Value, kind: &Kind) -> Result<(), Error> {
        if !matches!(kind, Kind::Record(record) if record.takes_line && list.len() > Some(1)) {
            return list.try_iter()?.enumerate().try_for_each(|(index, item)| {
                self.text += if index == 0 { "" } else { ", " };
                self.value(&item, kind)
            });
        }
        let outer = self.margin.len();
        self.margin += self.step;
        for item in list.try_iter()? {
            self.text.extend(["\n", &self.margin]);
            self.value(&item, kind)?;
            self.text.push(',');
        }
        self.margin.truncate(outer);
        self.text.extend(["\n", &self.margin]);
        Ok(())
    }

    fn fields(&mut self, record: &Value, fields: &[Field]) -> Result<(), Error> {
        let (outer, mut end) = (self.margin.len(), self.text.len());
        for (index, field) in fields.iter().enumerate() {
            if field.starts_line {
                self.margin.truncate(outer);
                self.margin += self.step;
                self.text.extend([",\n", &self.margin]);
            } else if index > 0 {
                self.text += ", ";
            }
            let start = self.text.len();
            self.value(&required(record, &field.name)?, &field.kind)?;
            if field.default.as_deref() != Some(&self.text[start..]) {
                end = self.text.len();
            }
        }
        self.text.truncate(end);
        self.margin.truncate(outer);
        Ok(())
    }
}
