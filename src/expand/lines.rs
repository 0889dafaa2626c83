//! Writes the whole syntax of a table as [`Line`]s, without visiting each variant.
//!
//! Each row of the table is a product of axes. A product is split along one axis until it fits one line: while only some
//! of its variants exist, their statements differ, or something depends on two of its axes.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashMap;

use super::grid::{Grid, Mask, Product};
use super::instruction::InstructionPattern;
use super::variants::Test;
use crate::error::{Diagnostic, Error, Result};
use crate::model::{Fact, FactKind, Line, Operand, OperandFacts, Position, Role, Spelling, Status, Text, Variant};
use crate::names::GUARD_SUFFIX;
use crate::{limits, names};

/// An axis, with its values in groups that behave alike.
struct Split {
    axis: usize,
    groups: Vec<Vec<usize>>,
}

/// Why these variants cannot share one syntax line.
enum Obstacle {
    Split(Split),
    Error(Error),
}

impl<E: Into<Error>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// Each line with the product that it stands for.
pub fn lines(pattern: &InstructionPattern, rows: Vec<Product>) -> Result<Vec<(Line, Product)>> {
    let grid = pattern.grid;
    let mut existence = pattern.validity.tests();
    let of_status = pattern.unsupported.mask() | grid.axes_with(|value| value.unsupported.is_some());
    existence.push((of_status, Box::new(|variant| Ok(pattern.status(variant)? == Status::Working))));
    let mut constants = pattern.signature.frame();
    for text in [&pattern.segments[0], &pattern.name, &pattern.suffix, &pattern.no_wrapper] {
        constants.push((text.mask(), Box::new(|variant| text.text(variant))));
    }

    let mut lines = Vec::new();
    // Each product comes with the number of tests that are known to be constant in it.
    let mut products = rows.into_iter().rev().map(|row| (row, 0)).collect_vec();
    while let Some((product, mut settled)) = products.pop() {
        let part = Part::new(grid, &product);
        let mut attempt = || {
            for test in existence.iter().skip(settled) {
                if !part.constant(test)? {
                    return Ok(None);
                }
                settled += 1;
            }
            for test @ (mask, _) in &constants[settled - existence.len()..] {
                if mask & part.varying != 0 {
                    part.constant(test)?;
                }
                settled += 1;
            }
            part.line(pattern).map(Some)
        };
        match attempt() {
            Ok(line) => lines.extend(line.map(|line| (line, product))),
            Err(Obstacle::Error(error)) => return Err(error),
            Err(Obstacle::Split(Split { axis, groups })) => products.extend(groups.into_iter().rev().map(|group| {
                let mut narrower = product.clone();
                narrower[axis] = group;
                (narrower, settled)
            })),
        }
        if lines.len() > limits::TABLE_VARIANTS {
            return Err(too_irregular().into());
        }
    }
    Ok(lines)
}

fn too_irregular() -> Diagnostic {
    Diagnostic::new(format!("the conditions of this table tell more than {} cases apart", limits::TABLE_VARIANTS))
}

fn fewest_groups(splits: impl IntoIterator<Item = Split>) -> Result<(), Obstacle> {
    splits.into_iter().min_by_key(|split| split.groups.len()).map_or(Ok(()), |split| Err(Obstacle::Split(split)))
}

/// A product that may become a line.
#[derive(Clone, Copy)]
struct Part<'p> {
    grid: &'p Grid,
    product: &'p Product,
    first: Variant,
    /// The axes that have several values.
    varying: Mask,
}

/// The result of a test for each combination of the axes that it reads.
struct Outcomes<'p, T> {
    part: Part<'p>,
    mask: Mask,
    values: Vec<T>,
}

impl<T> Outcomes<'_, T> {
    /// The axes on which `key` of the outcome really depends.
    fn splits<'o, K: Eq>(&'o self, key: impl Fn(&'o T) -> K) -> Vec<Split> {
        if self.values.len() == 1 || self.values.iter().map(&key).all_equal() {
            return Vec::new();
        }
        let keys = self.values.iter().map(key).collect_vec();
        let (mut splits, mut stride) = (Vec::new(), keys.len());
        for axis in self.part.varying(self.mask) {
            let indices = &self.part.product[axis];
            stride /= indices.len();
            let behaviour = |offset: usize| keys.chunks(stride).skip(offset).step_by(indices.len());
            let mut groups: Vec<(usize, Vec<usize>)> = Vec::new();
            for (offset, &index) in indices.iter().enumerate() {
                match groups.iter_mut().find(|(first, _)| behaviour(*first).eq(behaviour(offset))) {
                    Some((_, group)) => group.push(index),
                    None => groups.push((offset, vec![index])),
                }
            }
            let groups = groups.into_iter().map(|(_, group)| group).collect_vec();
            splits.extend((groups.len() > 1).then_some(Split { axis, groups }));
        }
        splits
    }

    /// The one axis on which `key` depends, if any.
    fn only_axis<'o, K: Eq>(&'o self, key: impl Fn(&'o T) -> K) -> Result<Option<usize>, Obstacle> {
        match self.splits(key) {
            splits if splits.len() > 1 => fewest_groups(splits).map(|()| None),
            splits => Ok(splits.first().map(|split| split.axis)),
        }
    }
}

impl<'p> Part<'p> {
    fn new(grid: &'p Grid, product: &'p Product) -> Self {
        let varying = grid.axes.iter().zip(product).filter(|(_, indices)| indices.len() > 1);
        Self { grid, product, first: grid.first(product), varying: varying.fold(0, |mask, (axis, _)| mask | axis.mask) }
    }

    /// The axes in `mask` that have several values.
    fn varying(self, mask: Mask) -> impl Iterator<Item = usize> {
        self.grid.axes.iter().positions(move |axis| axis.mask & mask & self.varying != 0)
    }

    fn variants(self, mask: Mask) -> Vec<Variant> {
        if mask & self.varying == 0 { vec![self.first] } else { self.grid.variants(self.product, mask & self.varying) }
    }

    fn outcomes<T>(self, mask: Mask, get: impl Fn(Variant) -> Result<T, Diagnostic>) -> Result<Outcomes<'p, T>> {
        if mask & self.varying != 0 && self.grid.count(self.product, mask) > limits::TABLE_VARIANTS {
            return Err(too_irregular().into());
        }
        let outcome = |variant| get(variant).map_err(|fault| self.grid.blame(variant, fault));
        Ok(Outcomes { part: self, mask, values: self.variants(mask).into_iter().map(outcome).try_collect()? })
    }

    /// The one axis on which the result of `get` depends, if any.
    fn only_axis<T: Eq>(
        self,
        mask: Mask,
        get: impl Fn(Variant) -> Result<T, Diagnostic>,
    ) -> Result<Option<usize>, Obstacle> {
        if mask & self.varying == 0 { Ok(None) } else { self.outcomes(mask, get)?.only_axis(|outcome| outcome) }
    }

    fn constant<T: Eq>(self, (mask, test): &Test<T>) -> Result<T, Obstacle> {
        let mut outcomes = self.outcomes(*mask, test)?;
        fewest_groups(outcomes.splits(|outcome| outcome))?;
        Ok(outcomes.values.swap_remove(0))
    }

    fn one_by_one(self, axis: usize) -> Obstacle {
        Obstacle::Split(Split { axis, groups: self.product[axis].iter().map(|&index| vec![index]).collect() })
    }

    /// The first variant with each value of an axis, or alone.
    fn along(self, axis: Option<usize>) -> Vec<Variant> {
        self.variants(axis.map_or(0, |axis| self.grid.axes[axis].mask))
    }

    fn line(self, pattern: &InstructionPattern) -> Result<Line, Obstacle> {
        let first = self.first;
        let blame = |error: Error| self.grid.blame(first, error);
        let mut axes = Vec::new();
        for segment in &pattern.segments {
            let axis = self.only_axis(segment.mask(), |variant| segment.text(variant))?;
            if let Some(axis) = axis.filter(|_| axes.contains(&axis)) {
                return Err(self.one_by_one(axis));
            }
            axes.push(axis);
        }
        let stated_name = pattern.name.optional(first, |name| Ok(Text::from(name)))?;
        if let Some(axis) = self.varying(Mask::MAX).find(|&axis| stated_name.is_some() || !axes.contains(&Some(axis))) {
            return Err(self.one_by_one(axis));
        }
        let requirement_axes: Vec<_> = (pattern.requirement.stated.0.iter())
            .map(|case| self.only_axis(case.mask(), |variant| case.applied(variant)))
            .try_collect()?;
        let requirement = |variant, axis: Option<usize>| {
            let has_value = |other: usize| axis.map_or(self.product[other].len() == 1, |axis| axis == other);
            pattern.requirement.partial(variant, |case| requirement_axes[case] == axis, has_value)
        };

        let (opcode, name) = pattern.spelling(first).map_err(|fault| blame(fault.into()))?;
        let mnemonic =
            if stated_name.is_some() { name.split('_').next().unwrap_or_default() } else { names::mnemonic(&opcode) };
        let mut positions = Vec::new();
        for (segment, &axis) in pattern.segments.iter().zip(&axes).filter(|_| stated_name.is_none()) {
            let mask = axis.map_or(0, |axis| self.grid.axes[axis].mask);
            let spelling = |variant: Variant| {
                let text = segment.text(variant)?;
                let text =
                    if positions.is_empty() { text.strip_prefix(mnemonic).unwrap_or_default().into() } else { text };
                let demands = (mask & pattern.requirement.mask() != 0).then(|| requirement(variant, axis));
                let targets = demands.transpose()?.filter(|targets| !targets.is_everywhere());
                Ok::<_, Diagnostic>(Spelling { text, value: None, targets, bits: variant.0 & mask })
            };
            let spellings = self.along(axis).into_iter().map(spelling).try_collect()?;
            positions.push(Position { is_suffix: false, mask, spellings });
        }
        let suffix = match &stated_name {
            Some(stated) => stated[mnemonic.len()..].replacen('_', ".", 1),
            None => names::parts(&pattern.suffix.text(first)?).flat_map(|word| [".", word]).collect(),
        };
        let text = if pattern.signature.has_guard(first) { format!("{suffix}.{GUARD_SUFFIX}") } else { suffix }.into();
        let spellings = vec![Spelling { text, value: None, targets: None, bits: 0 }];
        positions.push(Position { is_suffix: true, mask: 0, spellings });

        let signature_of = |variant| match pattern.signature.get(variant) {
            Ok(operands) => Ok(operands.signature),
            Err(error) => Err(self.grid.blame(variant, error)),
        };
        let (signature, carriers, uses) = (signature_of(first)?, Default::default(), Default::default());
        let mut operands = Operands { part: self, pattern, axes: &axes, positions: &mut positions, carriers, uses };
        let facts = signature.operands().map(|operand| operands.facts(operand, signature.outputs.contains(operand)));
        let facts = facts.try_collect()?;
        let signatures = operands.one_of_each_carrier().into_iter().map(signature_of);
        let described =
            [None].into_iter().chain(self.varying(pattern.docs.mask).map(Some)).flat_map(|axis| self.along(axis));
        Ok(Line {
            family: pattern.family.clone(),
            table: 0,
            shapes: pattern.signature.shapes(first).map_err(blame)?,
            signatures: signatures.try_collect()?,
            mnemonic: mnemonic.into(),
            head: if stated_name.is_some() { opcode.clone() } else { mnemonic.into() },
            positions,
            first,
            docs: described.map(|variant| pattern.doc(variant)).process_results(|docs| docs.unique().collect())?,
            operands: facts,
            targets: requirement(first, None)?,
            has_wrappers: pattern.no_wrapper.prose(first)?.is_none(),
        })
    }
}

/// Says how each operand of a line follows from its spellings.
struct Operands<'p, 'a> {
    part: Part<'p>,
    pattern: &'p InstructionPattern<'a>,
    /// The axis that varies at each position.
    axes: &'p [Option<usize>],
    positions: &'p mut [Position],
    /// For each axis that an operand depends on, how the operands lie in registers with each of its values.
    carriers: FxHashMap<usize, Vec<String>>,
    /// The kinds of fact that each position gives so far.
    uses: FxHashMap<usize, Vec<FactKind>>,
}

fn fact(kind: FactKind, operand: &Operand) -> Cow<'_, str> {
    match kind {
        FactKind::Type => Cow::from(&*operand.ty.name),
        FactKind::Length => operand.length.to_string().into(),
        FactKind::Window => operand.pointer().map_or("", |pointer| &pointer.space.window).into(),
    }
}

impl Operands<'_, '_> {
    fn facts(&mut self, operand: &Operand, is_output: bool) -> Result<OperandFacts, Obstacle> {
        let first = self.part.first;
        let mut present =
            self.pattern.signature.operands.iter().filter(|written| written.case.clause.holds(first) == Ok(true));
        let Some(written) = present.find(|written| written.get(first).is_ok_and(|found| found.name == operand.name))
        else {
            return Ok(FactKind::ALL.map(|kind| Fact::Fixed(fact(kind, operand).into())));
        };
        let mask = written.case.text_mask();
        let outcomes = self.part.outcomes(mask, |variant| written.get(variant))?;
        fewest_groups(outcomes.splits(|operand| {
            let role = (std::mem::discriminant(&operand.role), operand.pointer().map(|pointer| pointer.mutable));
            let immediate_type = (operand.role == Role::Immediate).then_some(&operand.ty.name);
            let is_braced_scalar = operand.braced && operand.length == 1 && role.1.is_none();
            (&operand.name, role, immediate_type, &operand.allowed, is_braced_scalar)
        }))?;

        let mut facts = Vec::new();
        for kind in FactKind::ALL {
            let Some(axis) = outcomes.only_axis(|operand| fact(kind, operand))? else {
                facts.push(self.fixed(kind, operand, mask, is_output));
                continue;
            };
            let along: Vec<Arc<Operand>> =
                self.part.along(Some(axis)).into_iter().map(|variant| written.get(variant)).try_collect()?;
            let carriers = self.carriers.entry(axis).or_insert_with(|| vec![String::new(); along.len()]);
            carriers.iter_mut().zip(&along).for_each(|(carriers, operand)| *carriers += &operand.carrier());
            let position =
                self.axes.iter().position(|&other| other == Some(axis)).expect("each axis that varies has a position");
            self.choose(position, axis, kind, along.iter().map(|operand| fact(kind, operand)))?;
            facts.push(Fact::Chosen(position));
        }
        Ok(facts.try_into().expect("there is one for each kind"))
    }

    /// A position whose only spelling says the value is named all the same, so that lines which differ there can merge.
    fn fixed(&self, kind: FactKind, operand: &Operand, mask: Mask, is_output: bool) -> Fact {
        let value = fact(kind, operand);
        let mut saying = self.positions.iter().zip(&self.pattern.segments).positions(|(position, segment)| {
            let is_related = segment.mask() & mask != 0
                || (segment.mask() == 0 && kind == FactKind::Type && operand.pointer().is_none());
            let says_it = |only: &Spelling| {
                only.text.contains(|c: char| kind != FactKind::Length || c.is_ascii_digit())
                    && kind.implied_by(&only.text) == &*value
            };
            is_related && !position.is_suffix && matches!(&position.spellings[..], [only] if says_it(only))
        });
        // An opcode has the type of its result before those of its sources.
        let position = if is_output { saying.next() } else { saying.next_back() };
        position.map_or_else(|| Fact::Fixed(value.into()), Fact::Chosen)
    }

    /// Makes each spelling of a position give its value. One spelling can only give one value beyond what it implies.
    fn choose<'v>(
        &mut self,
        position: usize,
        axis: usize,
        kind: FactKind,
        values: impl Iterator<Item = Cow<'v, str>>,
    ) -> Result<(), Obstacle> {
        let earlier = self.uses.entry(position).or_default();
        for (spelling, value) in self.positions[position].spellings.iter_mut().zip(values) {
            let says = |kind: FactKind| spelling.value.as_deref().unwrap_or_else(|| kind.implied_by(&spelling.text));
            if says(kind) != &*value {
                if earlier.iter().any(|&kind| says(kind) != &*value) {
                    return Err(self.part.one_by_one(axis));
                }
                spelling.value = Some(value.into());
            }
        }
        earlier.push(kind);
        Ok(())
    }

    /// The first variant, and one for each other way in which the operands lie in registers.
    fn one_of_each_carrier(&self) -> Vec<Variant> {
        let mut product = self.part.product.clone();
        for (axis, indices) in product.iter_mut().enumerate() {
            match self.carriers.get(&axis) {
                Some(carriers) => {
                    let distinct = indices.iter().zip(carriers).unique_by(|(_, carrier)| *carrier);
                    *indices = distinct.map(|(&index, _)| index).collect();
                }
                None => indices.truncate(1),
            }
        }
        self.part.grid.variants(&product, Mask::MAX)
    }
}
