//! Finds variants that a table lacks, so that `verify` can ask ptxas whether they really do not exist.
//!
//! There is one for each pair of values that no variant has, with as few other such pairs in it as can be.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use rustc_hash::FxHashSet;

use super::file::DefinitionFile;
use super::grid::{Axis, Product};
use super::instruction::InstructionPattern;
use crate::model::{Instruction, Variant};
use crate::read::AxisValue;
use crate::source::Location;

/// In how many lines a value is tried that no variant has.
const UNLISTED_TRIES: usize = 8;

/// A variant that its table lacks.
pub struct Neighbour {
    /// The instruction that it would be, with the targets of the variant beside it.
    pub instruction: Instruction,
    /// The entry of `exclude` that leaves it out, if one does.
    pub exclusion: Option<Location>,
    /// Whether that entry says why, although ptxas may accept the variant.
    pub is_explained: bool,
}

/// An axis and one of its values, by their indices.
type Value = (usize, usize);

/// The values that an axis of this name could also have: those that are described for it, and for types all types.
pub fn unlisted_values(definitions: &DefinitionFile, axis: &Axis) -> Vec<AxisValue> {
    let DefinitionFile { vocabulary, shared, .. } = definitions;
    let is_listed = |text: &str| axis.values.iter().any(|value| value.value.as_str() == Some(text));
    let types = shared.words.types.iter().filter(|ty| shared.types.contains_key(*ty));
    let is_of_types = types.clone().any(|ty| is_listed(ty));
    let types = types.filter(|_| is_of_types).map(|ty| vocabulary.describe(&axis.name, ty.clone().into()));
    let known = vocabulary.values(&axis.name).iter().cloned().chain(types).unique_by(|value| value.value.clone());
    known.filter(|value| !value.value.as_str().is_some_and(is_listed)).collect()
}

/// `lines` are the products of all variants that exist.
pub fn neighbours(pattern: &InstructionPattern, lines: &[Product]) -> Vec<Neighbour> {
    let grid = pattern.grid;
    let in_opcode = pattern.segments.iter().fold(0, |mask, segment| mask | segment.mask());
    let axes = grid.axes.iter().positions(|axis| axis.mask & in_opcode != 0).collect_vec();
    // Rows may describe one value in different ways.
    let first_alike = |axis: &Axis, value: &AxisValue| axis.values.iter().position(|other| other.value == value.value);
    let alike = grid
        .axes
        .iter()
        .map(|axis| axis.values.iter().filter_map(|value| first_alike(axis, value)).collect_vec())
        .collect_vec();
    let values = |line: &Product, axis: usize| line[axis].iter().map(|&index| (axis, alike[axis][index])).collect_vec();
    let mut pairs: FxHashSet<(Value, Value)> = FxHashSet::default();
    for (line, (&a, &b)) in lines.iter().cartesian_product(axes.iter().cartesian_product(&axes)) {
        pairs.extend(values(line, a).into_iter().cartesian_product(values(line, b)));
    }

    // By what is new in it: how many pairs it has that no variant has, the variant, and the one beside it.
    let mut best: BTreeMap<(Value, Value), (usize, Variant, Variant)> = BTreeMap::new();
    for ((number, line), &axis) in lines.iter().enumerate().cartesian_product(&axes) {
        for index in alike[axis].iter().copied().unique().filter(|&index| !values(line, axis).contains(&(axis, index)))
        {
            let new = (axis, index);
            let is_unlisted = !pairs.contains(&(new, new));
            let fits = |other: usize, index: usize| is_unlisted || pairs.contains(&(new, (other, alike[other][index])));
            let others = || axes.iter().copied().filter(|&other| other != axis);
            let beside = others().fold(grid.first(line), |variant, other| {
                grid.axes[other].with(
                    variant,
                    line[other].iter().copied().find(|&index| fits(other, index)).unwrap_or(line[other][0]),
                )
            });
            let mut offer = |key: Value, beside: Variant| {
                let misfits = others().filter(|&other| !fits(other, grid.axes[other].index(beside))).count();
                let offered = (misfits, grid.axes[axis].with(beside, index), beside);
                best.entry((new, key)).and_modify(|known| *known = offered.min(*known)).or_insert(offered);
            };
            // No pair shows three values that do not go together, so each line is also tried as it is.
            if is_unlisted || others().all(|other| fits(other, grid.axes[other].index(beside))) {
                offer((usize::MAX, if is_unlisted { number % UNLISTED_TRIES } else { number }), beside);
            }
            for (other, &index) in others().flat_map(|other| line[other].iter().map(move |index| (other, index))) {
                if !fits(other, index) {
                    offer((other, alike[other][index]), grid.axes[other].with(beside, index));
                }
            }
        }
    }

    let offered = best.into_values().map(|(_, variant, beside)| (variant, beside));
    let neighbour = |(variant, beside)| {
        // The neighbour's operands may make no sense, as with a type that only an opcode can have.
        let (instruction, _) = pattern.instruction(variant, beside).ok()?;
        let excluding = pattern.validity.exclusions.iter().filter(|(clause, _)| clause.holds(variant) == Ok(true));
        let exclusion = excluding.max_by_key(|(_, says_why)| *says_why);
        let is_explained = exclusion.is_some_and(|(_, says_why)| *says_why);
        Some(Neighbour { instruction, exclusion: exclusion.map(|(clause, _)| clause.location.clone()), is_explained })
    };
    offered.filter_map(neighbour).unique_by(|neighbour| neighbour.instruction.name.clone()).collect()
}
