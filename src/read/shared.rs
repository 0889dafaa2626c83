//! Reads the tables under `shared/`, on which every family draws.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::axes::Vocabulary;
use super::node::{self, Field, Keys, Node};
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Architecture, Catalog, Reach, Register, Space, Temporary, Text, Type, Version};
use crate::names;
use crate::source::SourceFile;

#[derive(Debug, Default)]
pub struct Shared {
    pub catalog: Arc<Catalog>,
    /// Names for target requirements that several tables have.
    pub sets: BTreeMap<Text, Field>,
    pub types: BTreeMap<Text, Arc<Type>>,
    pub spaces: BTreeMap<Text, Arc<Space>>,
    pub vocabulary: Vocabulary,
}

impl Shared {
    /// An entry of a later file replaces one of the same name.
    pub fn read(files: &[Arc<SourceFile>]) -> Result<Self> {
        let mut shared = Self::default();
        let mut errors = Error::default();
        let mut architectures = BTreeMap::new();
        let mut versions = Vec::new();
        for file in files {
            node::document(file, &mut errors, |keys| {
                versions.extend(keys.items("ptx").into_iter().filter_map(parsed::<Version>));
                architectures.extend(named(keys, "architectures", architecture));
                shared.types.extend(named(keys, "types", value_type));
                shared.spaces.extend(named(keys, "spaces", space));
                shared
                    .sets
                    .extend(keys.entries("sets").into_iter().filter_map(|(name, it)| Some((name.text, it.field()?))));
                shared.vocabulary.read(keys);
            });
        }
        let mut architectures: Vec<_> = architectures.into_values().collect();
        architectures.sort_by_key(|architecture| (architecture.number, architecture.reach));
        versions.sort_unstable();
        versions.dedup();
        shared.catalog = Arc::new(Catalog { architectures, versions });
        errors.or(shared)
    }
}

fn named<T>(keys: &mut Keys, key: &'static str, read: fn(&Text, &mut Keys) -> Option<T>) -> Vec<(Text, Arc<T>)> {
    let entry = |(name, node): (Field, Node)| {
        // The names of types become parts of identifiers; only spaces have PTX's `::`.
        let punctuation: &[u8] = if key == "spaces" { b":" } else { b"" };
        node.check(names::word("name", &name.text, punctuation).map_err(|it| it.at(&name.location)))?;
        let value = node.table(|keys| read(&name.text, keys))??;
        Some((name.text, Arc::new(value)))
    };
    keys.entries(key).into_iter().filter_map(entry).collect()
}

fn parsed<T: std::str::FromStr<Err = Diagnostic>>(node: Node) -> Option<T> {
    node.check(node.text()?.parse())
}

/// A string that generated code holds as it is, and so may have no other `punctuation`.
fn word(node: Node, what: &str, punctuation: &[u8]) -> Option<Text> {
    node.check(names::word(what, &node.text()?, punctuation))
}

fn architecture(name: &Text, keys: &mut Keys) -> Option<Architecture> {
    let family = keys.get("family").and_then(Node::integer);
    let mut known_to = |tool| keys.get(tool).and_then(Node::boolean).unwrap_or(true);
    let (llvm, clang) = (known_to("llvm"), known_to("clang"));
    let ptx = keys.require("ptx")?;
    let digits = name.trim_end_matches(char::is_alphabetic);
    let number = digits.strip_prefix("sm_").and_then(|digits| digits.parse::<u16>().ok());
    let number = ptx.check(number.ok_or_else(|| Diagnostic::new(format!("`{name}` is not named like sm_90a"))))?;
    let reach: Reach = ptx.check(Diagnostic::keyword("architecture suffix", &name[digits.len()..]))?;
    let family = family.unwrap_or(number / 10 * 10);
    Some(Architecture { name: name.clone(), number, reach, family, ptx: parsed(ptx)?, llvm, clang })
}

fn value_type(name: &Text, keys: &mut Keys) -> Option<Type> {
    let [c, rust, llvm, clang] = [("c", &b" "[..]), ("rust", b":"), ("llvm", b" <>()"), ("clang", b"*")]
        .map(|(key, punctuation)| word(keys.require(key)?, "type", punctuation));
    let bits = keys.require("bits").and_then(Node::integer::<u16>);
    let register = keys
        .require("register")
        .and_then(|node| node.check(Diagnostic::keyword::<Register>("register", &node.text()?)));
    Some(Type {
        name: name.clone(),
        signed: keys.get("signed").and_then(Node::boolean).unwrap_or(false),
        fields: keys
            .items("fields")
            .into_iter()
            .filter_map(|it| it.check(names::identifier("field", &it.text()?)))
            .collect(),
        temporary: temporary(keys),
        bits: bits?.into(),
        c: c?,
        rust: rust?,
        llvm: llvm?,
        clang: clang?,
        register: register?,
    })
}

fn space(name: &Text, keys: &mut Keys) -> Option<Space> {
    let number = keys.require("llvm").and_then(Node::integer);
    let register = keys
        .require("register")
        .and_then(|node| node.check(Diagnostic::keyword::<Register>("register", &node.text()?)));
    let window = keys.get("window").and_then(|it| word(it, "window", b"")).unwrap_or_else(|| name.clone());
    Some(Space { name: name.clone(), window, temporary: temporary(keys), number: number?, register: register? })
}

fn temporary(keys: &mut Keys) -> Option<Temporary> {
    keys.get("temporary")?.table(|keys| {
        let statement = |node: Node| node.check(names::ptx(&node.text()?));
        let declare = keys.require("declare").and_then(statement);
        let [load, store] = ["load", "store"].map(|key| keys.get(key).and_then(statement).unwrap_or_default());
        Some(Temporary { declare: declare?, load, store })
    })?
}
