//! Compares two versions of one entry.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashMap;

use super::breaking::{effects_break, exchanges_operands, moves_a_fragment, narrows, takes_old_calls};
use super::change::{Aspect, Change, Difference, Entry, Kind};
use crate::model::{
    Builtin, Call, Family, Form, Instruction, Intrinsic, Operand, Releases, Signature, Status, Targets, Text,
};
use crate::{names, parallel};

/// How many pairs of entries one task compares. Most are alike, and take less time than starting a task does.
const PAIRS_PER_TASK: usize = 256;

/// Something that can be compared with its other version.
pub trait Comparable {
    fn entry(&self) -> Entry;
    /// Whether generated code has a name for it, so that its removal breaks users of that name.
    fn is_named_in_code(&self) -> bool {
        true
    }
    fn compare(&self, new: &Self, differences: &mut Differences);
}

/// Pairs the entries of two sides by name, and compares each pair.
pub fn of_one_kind<'a, T: Comparable + Sync + 'a>(sides: [impl Iterator<Item = &'a Arc<T>>; 2]) -> Vec<Change> {
    let mut pairs: FxHashMap<Text, [Option<&'a T>; 2]> = FxHashMap::default();
    for (side, entries) in sides.into_iter().enumerate() {
        entries.for_each(|entry| pairs.entry(entry.entry().name).or_default()[side] = Some(entry));
    }
    let compare = |&[old, new]: &[Option<&'a T>; 2]| {
        let mut differences = Differences::default();
        match (old, new) {
            (Some(old), Some(new)) => old.compare(new, &mut differences),
            (Some(old), None) => differences.whole(Aspect::Removed, old.is_named_in_code()),
            (None, _) => differences.whole(Aspect::Added, false),
        }
        let entry = move || new.or(old).expect("one side has it").entry();
        differences.0.into_iter().map(move |difference| Change { entry: entry(), difference })
    };
    let pairs = Vec::from_iter(pairs.into_values());
    let tasks = Vec::from_iter(pairs.chunks(PAIRS_PER_TASK));
    let changes: Vec<_> = parallel::map(&tasks, |pairs| Vec::from_iter(pairs.iter().flat_map(compare)));
    let mut changes = Vec::from_iter(changes.into_iter().flatten());
    changes.sort_by(|a, b| a.entry.name.cmp(&b.entry.name));
    changes
}

#[derive(Default)]
pub struct Differences(pub Vec<Difference>);

impl Differences {
    pub fn whole(&mut self, aspect: Aspect, breaking: bool) {
        self.0.push(Difference { aspect, breaking, old: String::new(), new: String::new() });
    }

    /// Notes a fact if it reads differently now.
    pub fn fact(&mut self, aspect: Aspect, [old, new]: [impl Display + PartialEq; 2], breaks: impl FnOnce() -> bool) {
        if old == new {
            return;
        }
        let [old, new] =
            [old, new].map(|fact| Some(fact.to_string()).filter(|text| !text.is_empty()).unwrap_or("none".into()));
        if old != new {
            self.0.push(Difference { aspect, breaking: breaks(), old, new });
        }
    }

    pub fn harmless(&mut self, aspect: Aspect, facts: [impl Display + PartialEq; 2]) {
        self.fact(aspect, facts, || false);
    }

    fn targets(&mut self, [old, new]: [&Targets; 2], is_callable: bool) {
        self.fact(Aspect::Targets, [old, new], || is_callable && narrows(old, new));
    }

    /// A move to another family changes the header and the Rust module.
    pub fn family(&mut self, families: [&Text; 2]) {
        self.fact(Aspect::Signature, families.map(|family| format!("in {family}")), || true);
    }

    fn releases(&mut self, [old, new]: [Releases; 2]) {
        self.fact(Aspect::Targets, [old, new].map(|releases| format!("LLVM {releases}")), || old & new != old);
    }

    fn status(&mut self, [old, new]: [&Status; 2]) {
        let aspect = if old.as_str() == new.as_str() { Aspect::Documentation } else { Aspect::Status };
        self.fact(aspect, [old, new], || *old == Status::Working || is_declared(old) && !is_declared(new));
    }
}

/// Whether the lowering tables have an enumerator for it.
pub fn is_declared(status: &Status) -> bool {
    !matches!(status, Status::Retired(_))
}

impl Comparable for Family {
    fn entry(&self) -> Entry {
        Entry { kind: Kind::Family, name: self.name.clone(), family: self.name.clone(), location: None }
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let [old_extras, new_extras] =
            [self, new].map(|side| BTreeSet::from_iter(side.extras.iter().map(|(function, _)| function)));
        differences
            .fact(Aspect::Signature, [&old_extras, &new_extras].map(joined), || !old_extras.is_subset(&new_extras));
        differences.harmless(Aspect::Documentation, [&self.doc, &new.doc]);
    }
}

impl Comparable for Instruction {
    fn entry(&self) -> Entry {
        Entry::of_table(Kind::Instruction, &self.name, &self.family, &self.location)
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let (both, is_callable) = ([self, new], self.no_wrapper.is_none());
        let wrapper = |side: &Self| match (&side.no_wrapper, side.is_common) {
            (Some(_), true) => "no wrapper".into(),
            (Some(_), false) => "rare, with no wrapper".into(),
            (None, true) => format!("a wrapper in {}", side.family),
            (None, false) => format!("a rare wrapper in {}", side.family),
        };
        let loses_wrapper = is_callable && (new.no_wrapper.is_some() || self.family != new.family);
        differences.fact(Aspect::Signature, both.map(wrapper), || loses_wrapper || self.is_common && !new.is_common);
        if self.signature != new.signature {
            compare_signatures([&self.signature, &new.signature], is_callable, differences);
        }
        // One name can stand for two spellings of an opcode, and a generic C++ call tells those apart.
        if self.opcode != new.opcode {
            differences.fact(Aspect::Signature, both.map(|side| side.call_words().join(", ")), || is_callable);
        }
        if !self.fragments.is_empty() || !new.fragments.is_empty() {
            let moves = moves_a_fragment(self, new);
            let aspect = if moves { Aspect::Signature } else { Aspect::Documentation };
            differences.fact(aspect, both.map(|side| joined(side.fragments.iter())), || moves);
        }
        differences.targets(both.map(|side| &*side.targets), is_callable);
        let mut lowering = |texts: [String; 2]| {
            if texts[0] == texts[1] {
                return;
            }
            // A renamed operand is a change of the signature alone.
            let unnamed = [0, 1].map(|side| unnamed(&texts[side], &both[side].signature));
            if unnamed[0] != unnamed[1] {
                differences.fact(Aspect::Lowering, texts, || exchanges_operands(&unnamed));
            }
        };
        lowering(both.map(Self::statement));
        if (&self.forms, &self.targets) != (&new.forms, &new.targets) {
            lowering(both.map(|side| joined(side.forms.iter().map(|form| describe(form, side)))));
        }
        differences.harmless(Aspect::Lowering, both.map(|side| optional(&side.directives)));
        differences.harmless(Aspect::Documentation, both.map(|side| &side.doc));
        differences.harmless(
            Aspect::Documentation,
            both.map(|side| joined(side.forms.iter().flat_map(|form| form.deviation.iter().chain(&form.memory)))),
        );
        if !is_callable && new.no_wrapper.is_some() {
            differences.harmless(Aspect::Documentation, both.map(|side| optional(&side.no_wrapper)));
        }
    }
}

fn compare_signatures(both @ [old, new]: [&Signature; 2], is_callable: bool, differences: &mut Differences) {
    let operands = |side: &Signature| format!("({}) -> ({})", joined(&side.inputs), joined(&side.outputs));
    differences.fact(Aspect::Signature, both.map(operands), || is_callable && !takes_old_calls(old, new));
    for (old, new) in old.operands().zip(new.operands()).filter(|(old, new)| old.to_string() == new.to_string()) {
        let spelt = |operand: &Arc<Operand>| if operand.braced { "in braces" } else { "without braces" };
        differences.harmless(Aspect::Lowering, [old, new].map(spelt));
    }

    let turns_unsafe = old.is_safe() && !new.is_safe();
    differences.fact(Aspect::Effects, both.map(|side| side.effects), || {
        is_callable && (turns_unsafe || effects_break(old.effects, new.effects))
    });
    let aspect = if old.is_safe() == new.is_safe() { Aspect::Documentation } else { Aspect::Signature };
    differences.fact(aspect, both.map(|side| optional(&side.safety)), || is_callable && turns_unsafe);
}

impl Comparable for Builtin {
    fn entry(&self) -> Entry {
        Entry::of_table(Kind::Builtin, &self.name, &self.family, &self.location)
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let (both, is_callable) = ([self, new], self.status == Status::Working);
        differences.status(both.map(|side| &side.status));
        differences.fact(Aspect::Signature, both.map(|side| &side.prototype), || is_callable);
        differences.harmless(Aspect::Effects, both.map(|side| &side.attributes));
        differences.releases(both.map(|side| side.releases));
        differences.targets(both.map(|side| &*side.targets), is_callable);
        if both.iter().any(|side| side.declared != side.targets) {
            differences.targets(both.map(|side| &*side.declared), is_callable);
        }
        let lowering = |side: &Self| {
            let choices = side.choices.iter().map(|choice| {
                let form = choice.form.as_ref().map(|form| format!(" by {}{}", form.operation, shape(&form.call)));
                let key = if choice.key.is_empty() { String::new() } else { format!("{:?} ", choice.key) };
                format!("{key}{}{}", choice.instruction.opcode, form.unwrap_or_default())
            });
            format!("{}: {}{}", side.rule, joined(choices), optional(&side.intrinsic))
        };
        let loses_a_choice = || self.choices.iter().any(|old| new.choices.iter().all(|new| new.key != old.key));
        differences.fact(Aspect::Lowering, both.map(lowering), || is_callable && loses_a_choice());
        if self.choices.len() > 1 {
            let pairs = self.choices.iter().zip(&new.choices).filter(|(old, new)| old.key == new.key);
            pairs.for_each(|(old, new)| differences.targets([&old.targets, &new.targets], is_callable));
        }
        differences.harmless(Aspect::Documentation, both.map(|side| &side.doc));
        differences.harmless(Aspect::Documentation, both.map(|side| optional(&side.deviation)));
    }
}

impl Comparable for Intrinsic {
    fn entry(&self) -> Entry {
        Entry::of_table(Kind::Intrinsic, &self.name, &self.family, &self.location)
    }

    fn is_named_in_code(&self) -> bool {
        is_declared(&self.status)
    }

    /// Its targets and prose are its instructions', and are reported with them.
    fn compare(&self, new: &Self, differences: &mut Differences) {
        let (both, is_callable) = ([self, new], self.status == Status::Working);
        differences.status(both.map(|side| &side.status));
        differences.releases(both.map(|side| side.releases));
        if !is_declared(&new.status) && self.status != new.status {
            return;
        }
        let [old_shapes, new_shapes] = both.map(|side| {
            let calls = side.uses.iter().map(|usage| &usage.form.call).chain([&side.call]);
            calls.unique_by(|call| Arc::as_ptr(call)).map(|call| shape(call)).collect::<BTreeSet<_>>()
        });
        let loses_a_shape = || is_callable && !old_shapes.is_subset(&new_shapes);
        differences.fact(Aspect::Signature, [&old_shapes, &new_shapes].map(joined), loses_a_shape);
        differences.fact(Aspect::Signature, both.map(Self::enumerator), || self.is_named_in_code());
        if self.uses.is_empty() || !is_callable {
            differences.harmless(Aspect::Documentation, both.map(|side| &side.doc));
        }
    }
}

/// The types of a call.
fn shape(call: &Call) -> String {
    format!("({}) -> {}", joined(call.arguments.iter().map(|argument| &argument.ty)), call.result())
}

fn describe(form: &Form, instruction: &Instruction) -> String {
    let prints = form.prints.iter().map(|prints| format!(" printed as {prints}"));
    let needs = (form.targets != instruction.targets).then(|| format!(" with {}", form.targets));
    prints.chain(needs).fold(form.to_string(), |text, part| text + &part)
}

/// `text` with each operand's name replaced by its position.
fn unnamed(text: &str, signature: &Signature) -> String {
    let is_separator = |c| !names::is_word(c);
    let word = |part: &str| {
        let name = part.trim_end_matches(is_separator);
        let position = signature.operands().position(|operand| *operand.name == *name);
        position.map_or_else(|| part.to_owned(), |position| format!("#{position}{}", &part[name.len()..]))
    };
    text.split_inclusive(is_separator).map(word).collect()
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().join(", ")
}

fn optional(text: &Option<Text>) -> &str {
    text.as_deref().unwrap_or_default()
}
