//! Reads the files under `shared/`, on which every family draws.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::axes::{Field, Vocabulary};
use super::document::Reader;
use super::format::shared::{ArchitectureKeys, ByRelease, ReleaseKeys, SharedFile, SpaceKeys, TemporaryKeys, TypeKeys};
use super::shapes::{Many, Or, Placed, Scalar};
use crate::error::{Diagnostic, Error, Result, nearest};
use crate::model::{Architecture, Catalog, Llvm, Releases, Space, Temporary, Text, Type, Version, Words};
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
    pub words: Words,
    /// The headings of the PTX manual that have no table, each with the reason.
    pub omitted: BTreeMap<Text, Text>,
    /// Whether none of the files is a user's.
    pub is_built_in: bool,
}

impl Shared {
    /// An entry of a later file replaces one of the same name. `release` selects another than the default LLVM.
    pub fn read(files: &[Arc<SourceFile>], release: Option<u32>) -> Result<Self> {
        let (mut shared, mut catalog, mut errors) = (Self::default(), Catalog::default(), Error::default());
        let files: Vec<_> =
            files.iter().filter_map(|file| Some((file, Reader { file, errors: &mut errors }.shared_file()?))).collect();
        let mut llvm = Llvm::default();
        for (file, keys) in &files {
            let mut reader = Reader { file, errors: &mut errors };
            let releases = keys.releases.iter().filter_map(|(number, keys)| reader.release(number, keys));
            releases.for_each(|(release, clang_ptx)| llvm.add(release, clang_ptx));
        }
        if let Some(release) = release {
            llvm.selected = errors.keep(llvm.release(&release.to_string())).unwrap_or(llvm.selected);
        }
        catalog.llvm = llvm;
        for (file, keys) in &files {
            shared.add(&mut catalog, keys, Reader { file, errors: &mut errors });
        }
        catalog.architectures.sort_by_key(|architecture| (architecture.number, architecture.reach));
        catalog.versions.sort_unstable();
        catalog.versions.dedup();
        let is_built_in = files.iter().all(|(file, _)| file.is_built_in);
        errors.or(Self { catalog: Arc::new(catalog), is_built_in, ..shared })
    }

    /// Whether tables can be read with these files alone.
    #[cfg(feature = "cli")]
    pub fn is_whole(&self) -> bool {
        let Catalog { architectures, versions, .. } = &*self.catalog;
        !(architectures.is_empty()
            || versions.is_empty()
            || self.types.is_empty()
            || self.spaces.is_empty()
            || self.sets.is_empty())
    }

    fn add(&mut self, catalog: &mut Catalog, keys: &SharedFile, mut reader: Reader) {
        catalog.versions.extend(keys.ptx.iter().filter_map(|text| reader.parse(text, str::parse::<Version>)));
        let llvm = &catalog.llvm;
        for architecture in keys.architectures.iter().filter_map(|(name, keys)| reader.architecture(name, keys, llvm)) {
            catalog.architectures.retain(|known| known.name != architecture.name);
            catalog.architectures.push(Arc::new(architecture));
        }
        let types = keys.types.iter().filter_map(|(name, keys)| reader.value_type(name, keys, llvm));
        self.types.extend(types.map(|ty| (ty.name.clone(), Arc::new(ty))));
        let spaces = keys.spaces.iter().filter_map(|(name, keys)| reader.space(name, keys, llvm));
        self.spaces.extend(spaces.map(|space| (space.name.clone(), Arc::new(space))));
        self.sets.extend(keys.sets.iter().map(|(name, text)| (name.value.clone(), Field::new(reader.file, text))));
        self.omitted.extend(keys.omitted.iter().map(|(heading, why)| (names::prose(heading), names::prose(why))));

        let add_words =
            |known: &mut Vec<Text>, words: &Many<Text>| known.extend(words.iter().map(|word| word.value.clone()));
        add_words(&mut self.words.types, &keys.words.types);
        add_words(&mut self.words.spaces, &keys.words.spaces);
        add_words(&mut self.words.layouts, &keys.words.layouts);
        add_words(&mut self.words.consistency, &keys.words.consistency);
        add_words(&mut self.words.collective, &keys.words.collective);
        add_words(&mut self.words.changing, &keys.words.changing);
        add_words(&mut self.words.widening, &keys.words.widening);
        add_words(&mut self.words.optional_braces, &keys.words.optional_braces);
        add_words(&mut self.words.registers_only, &keys.words.registers_only);
        add_words(&mut self.words.compounds, &keys.words.compounds);
        add_words(&mut self.words.sets_carry, &keys.words.sets_carry);
        add_words(&mut self.words.reads_carry, &keys.words.reads_carry);

        reader.extend(&mut self.vocabulary, &keys.values);
        // Any family may read a shared attribute, so only one that looks like a fixed key is known to be a misspelling.
        for key in keys.values.values().flat_map(BTreeMap::values).flat_map(BTreeMap::keys) {
            if nearest(key, ["requires", "unsupported"]).first().is_some_and(|fixed| **fixed != *key.value) {
                reader.errors.push(Field::new(reader.file, key).unread("attribute", std::iter::empty()));
            }
        }
    }
}

impl Reader<'_> {
    fn parse<T>(&mut self, text: &Placed<Text>, parse: impl FnOnce(&str) -> Result<T, Diagnostic>) -> Option<T> {
        self.errors.keep(parse(text).map_err(|diagnostic| diagnostic.at(&self.file.locate(text.span.clone()))))
    }

    /// A string that generated code holds as it is, and so may have no other `punctuation`.
    fn word(&mut self, text: &Placed<Text>, what: &str, punctuation: &[u8]) -> Option<Text> {
        self.parse(text, |text| names::word(what, text, punctuation))
    }

    fn release(&mut self, number: &Placed<Text>, keys: &ReleaseKeys) -> Option<(u32, Version)> {
        let number = self.parse(number, |text| {
            let bad = || Diagnostic::new(format!("`{text}` is not the major number of an LLVM release"));
            text.parse().ok().filter(|&number| number <= Releases::LIMIT).ok_or_else(bad)
        });
        number.zip(self.parse(&keys.clang_ptx, str::parse))
    }

    /// Whether a boolean, or a range of releases, holds for the selected one. A missing key holds for all.
    fn holds(&mut self, stated: &Option<Placed<Scalar>>, llvm: &Llvm) -> bool {
        stated.as_ref().is_none_or(|Placed { value, span }| match value {
            Scalar::Boolean(holds) => *holds,
            range => {
                let range = Placed { value: range.to_value().to_string().into(), span: span.clone() };
                self.parse(&range, |range| llvm.is_in(range)) == Some(true)
            }
        })
    }

    /// The value that the entry `name` has in the selected release.
    fn selected<T: Clone>(&mut self, name: &Placed<Text>, cases: &ByRelease<T>, llvm: &Llvm) -> Option<Placed<T>> {
        let found = cases.iter().find_map(|Placed { value, span }| {
            let value = match value {
                Or::Plain(value) => value,
                Or::Table(case) => self.parse(&case.releases, |range| llvm.is_in(range))?.then_some(&case.then)?,
            };
            Some(Placed { value: value.clone(), span: span.clone() })
        });
        self.parse(name, |name| {
            found.ok_or_else(|| Diagnostic::new(format!("`{name}` has no `llvm` for this release")))
        })
    }

    fn architecture(&mut self, name: &Placed<Text>, keys: &ArchitectureKeys, llvm: &Llvm) -> Option<Architecture> {
        let ptx = self.parse(&keys.ptx, str::parse);
        let (number, reach) = self.parse(name, |name| {
            let digits = name.trim_end_matches(char::is_alphabetic);
            let number = digits.strip_prefix("sm_").and_then(|digits| digits.parse::<u16>().ok());
            let parts = number.zip(name[digits.len()..].parse().ok());
            parts.ok_or_else(|| Diagnostic::new(format!("`{name}` is not named like sm_90a")))
        })?;
        Some(Architecture {
            name: name.value.clone(),
            number,
            reach,
            family: keys.family.unwrap_or(number / 10 * 10),
            ptx: ptx?,
            llvm: self.holds(&keys.llvm, llvm),
            clang: self.holds(&keys.clang, llvm),
        })
    }

    fn value_type(&mut self, name: &Placed<Text>, keys: &TypeKeys, llvm: &Llvm) -> Option<Type> {
        let in_ir = self.selected(name, &keys.llvm, llvm)?;
        let [name, c, rust, llvm, clang] =
            [(name, &b""[..]), (&keys.c, b" "), (&keys.rust, b":"), (&in_ir, b" <>()"), (&keys.clang, b"*")]
                .map(|(text, punctuation)| self.word(text, "type", punctuation));
        let fields =
            keys.fields.iter().filter_map(|field| self.parse(field, |field| names::identifier("field", field)));
        Some(Type {
            fields: fields.collect(),
            temporary: self.temporary(&keys.temporary),
            bits: keys.bits.into(),
            signed: keys.signed,
            register: keys.register,
            name: name?,
            c: c?,
            rust: rust?,
            llvm: llvm?,
            clang: clang?,
        })
    }

    fn space(&mut self, name: &Placed<Text>, keys: &SpaceKeys, llvm: &Llvm) -> Option<Space> {
        let number = self.selected(name, &keys.llvm, llvm)?.value;
        let name = self.word(name, "space", b":")?;
        let window = keys.window.as_ref().and_then(|window| self.word(window, "window", b"")).unwrap_or(name.clone());
        Some(Space { name, window, temporary: self.temporary(&keys.temporary), number, register: keys.register })
    }

    fn temporary(&mut self, keys: &Option<TemporaryKeys>) -> Option<Temporary> {
        let TemporaryKeys { declare, load, store } = keys.as_ref()?;
        let [declare, load, store] = [Some(declare), load.as_ref(), store.as_ref()]
            .map(|statement| statement.and_then(|text| self.parse(text, names::ptx)).unwrap_or_default());
        Some(Temporary { declare, load, store })
    }
}
