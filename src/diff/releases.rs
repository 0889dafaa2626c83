//! What changes for a compiler between two releases of LLVM.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::change::{Aspect, Change, Kind};
use super::compare::{self, of_one_kind};
use super::expand::both;
use super::shared::of_shared_tables;
use crate::Generator;
use crate::error::{Diagnostic, Result};
use crate::model::{Database, Intrinsic};

/// A side that starts so is a release.
const PREFIX: &str = "llvm:";

/// The releases that two sides name, unless they are definitions. Without a name, the new one is the selected one.
pub fn named(generator: &Generator, old: &str, new: Option<&str>) -> Result<Option<[Generator; 2]>> {
    let release = |side: &str| side.strip_prefix(PREFIX)?.parse().ok().map(|number| generator.clone().llvm(number));
    match (release(old), new.map(release)) {
        (Some(old), None) => Ok(Some([old, generator.clone()])),
        (Some(old), Some(Some(new))) => Ok(Some([old, new])),
        (None, None | Some(None)) => Ok(None),
        _ => Err(Diagnostic::new("a release can be compared only with a release")
            .help(format!("write both sides like {PREFIX}19, or select one release for both with --llvm"))
            .into()),
    }
}

/// Every change between two releases, and the new one.
pub fn changes(sides: &[Generator; 2]) -> Result<(Vec<Change>, Database)> {
    let pair = both(sides, Generator::load)?;
    let sides = pair.each_ref();
    let mut changes = of_shared_tables(&pair);
    changes.extend(of_one_kind(sides.map(Database::instructions)));
    changes.extend(of_one_kind(sides.map(Database::builtins)));

    // A retired name counts only where it says what replaces one of the old release.
    let is_declared = |intrinsic: &&Arc<Intrinsic>| compare::is_declared(&intrinsic.status);
    let old: Vec<_> = pair[0].intrinsics().filter(is_declared).collect();
    let old_names: BTreeSet<_> = old.iter().map(|intrinsic| &intrinsic.name).collect();
    let new = pair[1].intrinsics().filter(|intrinsic| is_declared(intrinsic) || old_names.contains(&intrinsic.name));
    let new: Vec<_> = new.collect();
    changes.extend(of_one_kind([old.into_iter(), new.into_iter()]));

    changes.retain(|change| change.difference.aspect != Aspect::Documentation);
    for Change { entry, difference } in &mut changes {
        // A front end has to pass its values in the new IR type. An instruction can still be emitted, in another way.
        difference.breaking = match entry.kind {
            Kind::Type | Kind::Space => true,
            Kind::Instruction => false,
            _ => difference.breaking,
        };
    }
    let [_, new] = pair;
    Ok((changes, new))
}
