//! Compares descriptors and layouts.

use itertools::Itertools as _;

use super::change::{Aspect, Entry, Kind};
use super::compare::{Comparable, Differences};
use crate::model::{Descriptor, Field, Layout};

impl Comparable for Descriptor {
    fn entry(&self) -> Entry {
        Entry::of_table(Kind::Descriptor, &self.name, &self.family, &self.location)
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let both = [self, new];
        let word = |side: &Self| format!("{} bits, with {:#x} set", side.bits, side.fixed);
        differences.fact(Aspect::Signature, both.map(word), || true);
        differences.family(both.map(|side| &side.family));
        for name in both.iter().flat_map(|side| &side.fields).map(|field| &field.name).unique() {
            let fields = both.map(|side| side.fields.iter().find(|field| field.name == *name));
            let texts = fields.map(|field| field.map(ToString::to_string).unwrap_or_default());
            // A field that only gains named values breaks nothing.
            let loses = texts[0].split(", ").any(|old| texts[1].split(", ").all(|new| new != old));
            differences
                .fact(Aspect::Signature, texts, || fields[0].is_some_and(|old| loses || old.as_enum().is_none()));
            let [Some(old), Some(new)] = fields else { continue };
            let high_bits = |side: &Field| {
                format!("{name} {} a value's high bits", if side.truncates { "drops" } else { "refuses" })
            };
            differences.fact(Aspect::Signature, [old, new].map(|side| high_bits(side)), || old.truncates);
            differences.harmless(Aspect::Documentation, [&old.doc, &new.doc]);
            if let Some((old, new)) = old.as_enum().zip(new.as_enum()) {
                differences.fact(Aspect::Signature, [old, new].map(|side| format!("the enum {}", side.name)), || true);
                differences.harmless(Aspect::Documentation, [&old.doc, &new.doc]);
            }
        }
        differences.harmless(Aspect::Documentation, both.map(|side| &side.doc));
    }
}

impl Comparable for Layout {
    fn entry(&self) -> Entry {
        Entry::of_table(Kind::Layout, &self.name, &self.family, &self.location)
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let places = |side: &Self| {
            let formulas = side.formulas().map(|(name, formula)| format!("{name} = {formula}")).join(", ");
            format!("{} threads, {formulas}", side.threads)
        };
        differences.fact(Aspect::Signature, [self, new].map(places), || true);
        differences.family([&self.family, &new.family]);
        differences.harmless(Aspect::Documentation, [&self.doc, &new.doc]);
    }
}
