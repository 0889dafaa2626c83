//! Checks that span tables and families.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Diagnostic, Error};
use crate::expand::Table;
use crate::model::{Family, Layout, Line, Text};
use crate::source::Location;
use crate::{limits, names, parallel};

const SUFFIX_ADVICE: &str = "tell them apart with `suffix` or `name`";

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
    unique("instruction", SUFFIX_ADVICE, instructions.map(|entry| (&entry.name, &entry.location)), errors);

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

    for family in families {
        // The tests check the built-in layouts, which saves every run the time.
        let own_layouts = family.layouts.iter().filter(|layout| !layout.location.file.is_built_in);
        own_layouts.for_each(|layout| _ = errors.keep(check_layout(layout, family)));
    }
}

/// Refuses two variants of a user's tables with one name, also if they are rare and so were not expanded.
pub fn check_rare_names(tables: &[Table], errors: &mut Error) {
    let own = tables.iter().filter(|table| !table.location.file.is_built_in);
    let lines = own.flat_map(|table| table.loaded_lines().iter().map(|line| (line, &table.location)));
    let by_first_word = lines.into_group_map_by(|(line, _)| names::first_word(&line.mnemonic).to_ascii_lowercase());
    let failures: Vec<_> = parallel::map(&Vec::from_iter(by_first_word.into_values()), |lines| {
        // Beyond this limit, two variants with one name are refused when they are asked for.
        let mut budget = limits::RARE_VARIANTS;
        let within_limit = lines.iter().filter(|(line, _)| {
            let left = budget.checked_sub(line.size());
            budget = left.unwrap_or(budget);
            left.is_some()
        });
        let named = within_limit.map(|(line, location)| (variant_names(line), *location)).collect_vec();
        let entries = named.iter().flat_map(|(names, location)| names.iter().map(|name| (name, *location)));
        let mut errors = Error::default();
        unique("instruction", SUFFIX_ADVICE, entries, &mut errors);
        errors
    });
    failures.into_iter().for_each(|failure| errors.push(failure));
}

fn variant_names(line: &Line) -> Vec<String> {
    let mut all = vec![names::of_opcode(&line.mnemonic, None)];
    for position in &line.positions {
        let parts = position.spellings.iter().map(|spelling| names::of_opcode(&spelling.text, None)).collect_vec();
        match &parts[..] {
            [only] => all.iter_mut().for_each(|name| *name += only),
            _ => all = all.iter().cartesian_product(&parts).map(|(start, part)| [&**start, part].concat()).collect(),
        }
    }
    all
}

/// Refuses a layout that gives two elements of a fragment one place.
fn check_layout(layout: &Arc<Layout>, family: &Family) -> Result<(), Diagnostic> {
    let fragments = family.instructions.iter().flat_map(|instruction| instruction.fragments.iter());
    let uses = fragments.filter(|fragment| Arc::ptr_eq(&fragment.layout, layout));
    // The longest fragment has every collision of the shorter ones.
    let mut longest = BTreeMap::new();
    for fragment in uses {
        let elements = longest.entry(fragment.packed).or_default();
        *elements = fragment.elements.max(*elements);
    }
    let Some([(thread, element), (other_thread, other_element)]) =
        longest.into_iter().find_map(|(packed, elements)| layout.collision(packed, elements))
    else {
        return Ok(());
    };
    let message = format!(
        "the layout `{}` puts element {element} of thread {thread} and element {other_element} of thread {other_thread} \
         in one place",
        layout.name
    );
    Err(Diagnostic::new(message).at(&layout.location))
}

fn unique<'a, N: AsRef<str> + 'a>(
    what: &str,
    advice: &str,
    entries: impl Iterator<Item = (&'a N, &'a Location)>,
    errors: &mut Error,
) {
    let mut seen: FxHashMap<&str, &Location> = FxHashMap::default();
    let mut reported = FxHashSet::default();
    for (name, location) in entries.map(|(name, location)| (name.as_ref(), location)) {
        let is_first_in_table = |_: &_| reported.insert((location.file(), location.span.start));
        let Some(first) = seen.insert(name, location).filter(is_first_in_table) else { continue };
        let other = if first == location { "twice in this table".into() } else { format!("here and at {first}") };
        errors.push(Diagnostic::new(format!("the {what} `{name}` is defined {other}")).help(advice).at(location));
    }
}
