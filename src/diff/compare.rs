//! Compares two versions of one entry.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use super::breaking::{effects_break, narrows, takes_old_calls};
use super::{Aspect, Comparable, Difference, Entry, Kind};
use crate::model::{Builtin, Call, Family, Form, Instruction, Intrinsic, Operand, Signature, Status, Targets, Text};
use crate::names;

#[derive(Default)]
pub struct Differences(pub Vec<Difference>);

impl Differences {
    pub fn whole(&mut self, aspect: Aspect, breaking: bool) {
        self.0.push(Difference { aspect, breaking, old: String::new(), new: String::new() });
    }

    /// Notes a fact if it reads differently now.
    fn fact(&mut self, aspect: Aspect, [old, new]: [impl Display + PartialEq; 2], breaks: impl FnOnce() -> bool) {
        if old == new {
            return;
        }
        let [old, new] =
            [old, new].map(|fact| Some(fact.to_string()).filter(|it| !it.is_empty()).unwrap_or("none".into()));
        if old != new {
            self.0.push(Difference { aspect, breaking: breaks(), old, new });
        }
    }

    fn harmless(&mut self, aspect: Aspect, facts: [impl Display + PartialEq; 2]) {
        self.fact(aspect, facts, || false);
    }

    fn targets(&mut self, [old, new]: [&Targets; 2], is_callable: bool) {
        self.fact(Aspect::Targets, [old, new], || is_callable && narrows(old, new));
    }

    fn status(&mut self, [old, new]: [&Status; 2]) {
        let aspect = if old.as_str() == new.as_str() { Aspect::Documentation } else { Aspect::Status };
        self.fact(aspect, [old, new], || *old == Status::Working);
    }
}

impl Comparable for Family {
    fn entry(&self) -> Entry {
        Entry { kind: Kind::Family, name: self.name.clone(), family: self.name.clone(), location: None }
    }

    fn is_callable(&self) -> bool {
        false
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        differences.harmless(Aspect::Documentation, [&self.doc, &new.doc]);
    }
}

impl Comparable for Instruction {
    fn entry(&self) -> Entry {
        let location = Some(self.location.clone());
        Entry { kind: Kind::Instruction, name: self.name.clone(), family: self.family.clone(), location }
    }

    fn is_callable(&self) -> bool {
        self.no_wrapper.is_none()
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let both = [self, new];
        let wrapper =
            |it: &Self| if it.is_callable() { format!("a wrapper in {}", it.family) } else { "no wrapper".into() };
        differences.fact(Aspect::Signature, both.map(wrapper), || self.is_callable());
        if self.signature != new.signature {
            compare_signatures([&self.signature, &new.signature], self.is_callable(), differences);
        }
        differences.targets(both.map(|it| &*it.targets), self.is_callable());
        let mut lowering = |texts: [String; 2]| {
            // A renamed operand is a change of the signature alone.
            if texts[0] != texts[1] && unnamed(&texts[0], &self.signature) != unnamed(&texts[1], &new.signature) {
                differences.harmless(Aspect::Lowering, texts);
            }
        };
        lowering(both.map(Self::statement));
        if (&self.forms, &self.targets) != (&new.forms, &new.targets) {
            lowering(both.map(|it| joined(it.forms.iter().map(|form| describe(form, it)))));
        }
        differences.harmless(Aspect::Lowering, both.map(|it| optional(&it.directives)));
        differences.harmless(Aspect::Documentation, both.map(|it| &it.doc));
        differences.harmless(
            Aspect::Documentation,
            both.map(|it| joined(it.forms.iter().flat_map(|it| it.deviation.iter().chain(&it.memory)))),
        );
        if !self.is_callable() && !new.is_callable() {
            differences.harmless(Aspect::Documentation, both.map(|it| optional(&it.no_wrapper)));
        }
    }
}

fn compare_signatures(both @ [old, new]: [&Signature; 2], is_callable: bool, differences: &mut Differences) {
    let operands = |it: &Signature| format!("({}) -> ({})", joined(&it.inputs), joined(&it.outputs));
    differences.fact(Aspect::Signature, both.map(operands), || is_callable && !takes_old_calls(old, new));
    for (old, new) in old.operands().zip(new.operands()).filter(|(old, new)| old.to_string() == new.to_string()) {
        let spelt = |it: &Arc<Operand>| format!("{} in C, {} in Rust {}", it.ty.c, it.ty.rust, it.ty.fields.join(" "));
        differences.fact(Aspect::Signature, [old, new].map(spelt), || is_callable);
        let carried = |it: &Arc<Operand>| {
            let temporary = [false, true].into_iter().find_map(|is_output| it.temporary(is_output));
            let statements = temporary.map(|it| format!(" through {} {} {}", it.declare, it.load, it.store));
            let register = it.pointer().map_or(it.ty.register, |pointer| pointer.space.register);
            format!("{}{register}{}", if it.braced { "vector of " } else { "" }, statements.unwrap_or_default())
        };
        differences.harmless(Aspect::Lowering, [old, new].map(carried));
    }

    let turns_unsafe = old.is_safe() && !new.is_safe();
    differences.fact(Aspect::Effects, both.map(|it| it.effects), || {
        is_callable && (turns_unsafe || effects_break(old.effects, new.effects))
    });
    let aspect = if old.is_safe() == new.is_safe() { Aspect::Documentation } else { Aspect::Signature };
    differences.fact(aspect, both.map(|it| optional(&it.safety)), || is_callable && turns_unsafe);
}

impl Comparable for Builtin {
    fn entry(&self) -> Entry {
        let location = Some(self.location.clone());
        Entry { kind: Kind::Builtin, name: self.name.clone(), family: self.family.clone(), location }
    }

    fn is_callable(&self) -> bool {
        self.status == Status::Working
    }

    fn compare(&self, new: &Self, differences: &mut Differences) {
        let both = [self, new];
        differences.status(both.map(|it| &it.status));
        differences.fact(Aspect::Signature, both.map(|it| &it.prototype), || self.is_callable());
        differences.harmless(Aspect::Effects, both.map(|it| &it.attributes));
        differences.targets(both.map(|it| &*it.targets), self.is_callable());
        if both.iter().any(|it| it.declared != it.targets) {
            differences.targets(both.map(|it| &*it.declared), self.is_callable());
        }
        let lowering = |it: &Self| {
            let choices = it.choices.iter().map(|choice| {
                let form = choice.form.as_ref().map(|form| format!(" by {}{}", form.operation, shape(&form.call)));
                let key = if choice.key.is_empty() { String::new() } else { format!("{:?} ", choice.key) };
                format!("{key}{}{}", choice.instruction.opcode, form.unwrap_or_default())
            });
            format!("{}: {}{}", it.rule, joined(choices), optional(&it.intrinsic))
        };
        let loses_a_choice = || self.choices.iter().any(|old| new.choices.iter().all(|it| it.key != old.key));
        differences.fact(Aspect::Lowering, both.map(lowering), || self.is_callable() && loses_a_choice());
        if self.choices.len() > 1 {
            let pairs = self.choices.iter().zip(&new.choices).filter(|(old, new)| old.key == new.key);
            pairs.for_each(|(old, new)| differences.targets([&old.targets, &new.targets], self.is_callable()));
        }
        differences.harmless(Aspect::Documentation, both.map(|it| &it.doc));
        differences.harmless(Aspect::Documentation, both.map(|it| optional(&it.deviation)));
    }
}

impl Comparable for Intrinsic {
    fn entry(&self) -> Entry {
        let location = Some(self.location.clone());
        Entry { kind: Kind::Intrinsic, name: self.name.clone(), family: self.family.clone(), location }
    }

    fn is_callable(&self) -> bool {
        self.status == Status::Working
    }

    /// Its targets and prose are its instructions', and are reported with them.
    fn compare(&self, new: &Self, differences: &mut Differences) {
        let both = [self, new];
        differences.status(both.map(|it| &it.status));
        let [old_shapes, new_shapes] = both.map(|it| {
            let calls = it.uses.iter().map(|it| &it.form.call).chain([&it.call]);
            calls.map(|call| shape(call)).collect::<BTreeSet<_>>()
        });
        let loses_a_shape = || self.is_callable() && !old_shapes.is_subset(&new_shapes);
        differences.fact(Aspect::Signature, [&old_shapes, &new_shapes].map(joined), loses_a_shape);
        differences.fact(Aspect::Signature, both.map(Self::enumerator), || self.is_callable());
        if self.uses.is_empty() || !self.is_callable() {
            differences.harmless(Aspect::Documentation, both.map(|it| &it.doc));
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
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn optional(text: &Option<Text>) -> &str {
    text.as_deref().unwrap_or_default()
}
