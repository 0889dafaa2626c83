//! Which generic Rust function can become which instruction.

use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashMap;

use crate::database::Database;
use crate::error::Result;
use crate::model::{GenericFunction, Instruction, Lexicon, Text};
use crate::names;

impl Database {
    /// By an instruction's name, the path of its generic function within the crate, like `generic::ld::ld_global`.
    pub(crate) fn generic_paths(&self, instructions: &[&Arc<Instruction>]) -> Result<FxHashMap<Text, Text>> {
        let mut paths = FxHashMap::default();
        let common = instructions.iter().filter(|instruction| instruction.is_common);
        for (family, mnemonic) in common.map(|entry| (&entry.family, names::mnemonic(&entry.opcode))).dedup().unique() {
            let lexicon = Lexicon { words: &self.words, types: &self.types };
            for function in GenericFunction::all(&self.common_instructions(family, mnemonic)?, lexicon) {
                let path = Text::from(format!("generic::{family}::{}", function.name));
                paths.extend(function.callable().map(|instance| (instance.instruction.name.clone(), path.clone())));
            }
        }
        Ok(paths)
    }

    /// The selected instructions that the generic function with this name or path can become.
    pub(super) fn instances(&self, spelling: &str) -> Result<Vec<Arc<Instruction>>> {
        let name = spelling.rsplit("::").next().unwrap_or_default();
        let may_be_instance = |instruction: &&Arc<Instruction>| {
            let rest = name.strip_prefix(names::mnemonic(&instruction.opcode));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
        };
        let candidates = self.instructions().filter(may_be_instance).collect_vec();
        let (paths, ending) = (self.generic_paths(&candidates)?, format!("::{spelling}"));
        let is_instance = |instruction: &&Arc<Instruction>| {
            paths.get(&instruction.name).is_some_and(|path| **path == *spelling || path.ends_with(&ending))
        };
        Ok(candidates.into_iter().filter(is_instance).cloned().collect())
    }

    /// All of a mnemonic's common instructions in a family, since each can affect the name of a generic function.
    /// This expands the tables that were left out while loading.
    fn common_instructions(&self, family: &str, mnemonic: &str) -> Result<Vec<Arc<Instruction>>> {
        let families = self.loaded.families.iter().filter(|loaded| *loaded.name == *family);
        let mut all = families.flat_map(|family| &family.instructions).cloned().collect_vec();
        for table in &self.loaded.tables {
            all.extend(table.left_out(family, mnemonic)?);
        }
        all.retain(|instruction| names::mnemonic(&instruction.opcode) == mnemonic);
        // The sort is stable, so a user's instruction stays in place of a built-in one.
        all.sort_by(|a, b| names::natural_order(&a.name, &b.name));
        all.dedup_by(|a, b| a.name == b.name);
        Ok(all)
    }
}
