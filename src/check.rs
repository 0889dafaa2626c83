//! Checks that span tables and families.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Diagnostic, Error};
use crate::model::{Family, Text};
use crate::source::Location;

/// A user's instruction takes the place of a built-in one of its name, so that a new built-in table breaks no user's.
pub fn let_users_replace(families: &mut [Family]) {
    let instructions = families.iter().flat_map(|family| &family.instructions);
    let own: FxHashSet<Text> =
        instructions.filter(|instruction| !instruction.location.file.is_built_in).map(|own| own.name.clone()).collect();
    for family in families.iter_mut().filter(|_| !own.is_empty()) {
        family
            .instructions
            .retain(|instruction| !(instruction.location.file.is_built_in && own.contains(&instruction.name)));
    }
}

pub fn check(families: &[Family], errors: &mut Error) {
    let instructions = families.iter().flat_map(|family| &family.instructions);
    let advice = "tell them apart with `suffix` or `name`";
    unique("instruction", advice, instructions.map(|entry| (&entry.name, &entry.location)), errors);

    let intrinsics = families.iter().flat_map(|family| &family.intrinsics);
    let advice = "the instructions of one intrinsic must be in one family, and all work or all be unsupported";
    unique("intrinsic", advice, intrinsics.map(|entry| (&entry.name, &entry.location)), errors);

    let builtins = families.iter().flat_map(|family| &family.builtins);
    let advice = "the choices of one builtin need one prototype, one rule, and each its own `key`";
    unique("builtin", advice, builtins.map(|entry| (&entry.name, &entry.location)), errors);

    let descriptors =
        families.iter().flat_map(|family| &family.descriptors).map(|entry| (&entry.name, &entry.location));
    let enums = families.iter().flat_map(Family::enums).map(|entry| (&entry.name, &entry.location));
    let advice = "all families share one namespace in C++";
    unique("descriptor or enum", advice, descriptors.chain(enums), errors);
    let layouts = families.iter().flat_map(|family| &family.layouts);
    unique("layout", advice, layouts.map(|entry| (&entry.name, &entry.location)), errors);
}

fn unique<'a>(what: &str, advice: &str, entries: impl Iterator<Item = (&'a Text, &'a Location)>, errors: &mut Error) {
    let mut seen: FxHashMap<&str, &Location> = FxHashMap::default();
    let mut reported = FxHashSet::default();
    for (name, location) in entries {
        let is_first_in_table = |_: &_| reported.insert((location.file(), location.span.start));
        let Some(first) = seen.insert(name, location).filter(is_first_in_table) else { continue };
        let other = if first == location { "twice in this table".into() } else { format!("here and at {first}") };
        errors.push(Diagnostic::new(format!("the {what} `{name}` is defined {other}")).help(advice).at(location));
    }
}
