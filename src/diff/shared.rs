//! Compares what belongs to no family: architectures, PTX versions, types, spaces and templates.

use std::sync::Arc;

use super::change::{Aspect, Change, Entry, Kind};
use super::compare::{Comparable, Differences, of_one_kind};
use crate::model::{Architecture, Database, Space, Temporary, Text, Type, Version};
use crate::source::SourceFile;

pub fn of_shared_tables(pair: &[Database; 2]) -> Vec<Change> {
    let pair = pair.each_ref();
    let versions = pair.map(|side| Vec::from_iter(side.catalog.versions.iter().copied().map(Arc::new)));
    let mut changes = of_one_kind(pair.map(|side| side.catalog.architectures.iter()));
    changes.extend(of_one_kind(versions.each_ref().map(|versions| versions.iter())));
    changes.extend(of_one_kind(pair.map(|side| side.types.iter())));
    changes.extend(of_one_kind(pair.map(|side| side.spaces.iter())));
    changes
}

fn entry(kind: Kind, name: impl Into<Text>) -> Entry {
    Entry { kind, name: name.into(), family: "shared".into(), location: None }
}

impl Comparable for Architecture {
    fn entry(&self) -> Entry {
        entry(Kind::Architecture, self.name.clone())
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let both = [self, new];
        differences.fact(Aspect::Targets, both.map(|side| format!("from PTX {}", side.ptx)), || new.ptx > self.ptx);
        differences.fact(Aspect::Targets, both.map(|side| format!("in the family of sm_{}", side.family)), || true);
        differences
            .harmless(Aspect::Lowering, both.map(|side| format!("llvm = {}, clang = {}", side.llvm, side.clang)));
    }
}

impl Comparable for Version {
    fn entry(&self) -> Entry {
        entry(Kind::Version, format!("PTX {self}"))
    }

    fn compare(&self, _: &Self, _: &mut Differences) {}
}

impl Comparable for Type {
    fn entry(&self) -> Entry {
        entry(Kind::Type, self.name.clone())
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let both = [self, new];
        let spelt =
            |ty: &Self| format!("{} in C, {} in Rust, {} in Clang {}", ty.c, ty.rust, ty.clang, ty.fields.join(" "));
        differences.fact(Aspect::Signature, both.map(spelt), || true);
        let lowered = |ty: &Self| {
            format!(
                "{}, {} bits, signed = {}, in {}{}",
                ty.llvm,
                ty.bits,
                ty.signed,
                ty.register,
                through(&ty.temporary)
            )
        };
        differences.harmless(Aspect::Lowering, both.map(lowered));
    }
}

impl Comparable for Space {
    fn entry(&self) -> Entry {
        entry(Kind::Space, self.name.clone())
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let lowered = |space: &Self| {
            format!("{}, as {} in {}{}", space.llvm(), space.window, space.register, through(&space.temporary))
        };
        differences.harmless(Aspect::Lowering, [self, new].map(lowered));
    }
}

fn through(temporary: &Option<Temporary>) -> String {
    temporary.iter().map(|Temporary { declare, load, store }| format!(" through {declare} {load} {store}")).collect()
}

impl Comparable for SourceFile {
    fn entry(&self) -> Entry {
        Entry { family: "templates".into(), ..entry(Kind::Template, self.name.clone()) }
    }

    fn is_named_in_code(&self) -> bool {
        false
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        if self.text != new.text {
            differences.whole(Aspect::Templates, false);
        }
    }
}
