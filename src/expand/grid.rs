//! The axes of one table, and its rows as products of their values.

use std::cell::RefCell;
use std::hash::Hash;

use itertools::Itertools as _;
use rustc_hash::FxHashMap;

use super::file::DefinitionFile;
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::{Text, Variant};
use crate::names::GUARD_SUFFIX;
use crate::read::format::Variants;
use crate::read::{self, AxisValue, Field, Reader, Row};

/// A set of axes: the bits of a [`Variant`] that something depends on.
pub type Mask = u128;

/// For each axis the indices of some of its values. It stands for every combination of them.
pub type Product = Vec<Vec<usize>>;

/// The axis that the key `guard` adds. Where there is a guard, its value is the name's suffix.
pub const GUARDED: &str = "guarded";

pub struct Axis {
    pub name: Text,
    /// The first is what the axis holds in a row that does not have it.
    pub values: Vec<AxisValue>,
    pub mask: Mask,
    shift: u32,
}

impl Axis {
    pub fn index(&self, variant: Variant) -> usize {
        ((variant.0 & self.mask) >> self.shift) as usize
    }

    pub fn value(&self, variant: Variant) -> &AxisValue {
        &self.values[self.index(variant)]
    }

    pub fn bits(&self, index: usize) -> u128 {
        (index as u128) << self.shift
    }

    /// `variant` with another value of this axis.
    pub fn with(&self, variant: Variant, index: usize) -> Variant {
        Variant(variant.0 & !self.mask | self.bits(index))
    }
}

#[derive(Default)]
pub struct Grid {
    /// The first has no name and stands for the rows, which can have conditions of their own.
    pub axes: Vec<Axis>,
    /// The keys with which the table itself names axes. The other axes are the file's.
    pub keys: Vec<Field>,
    rows: Vec<Product>,
}

impl Grid {
    /// `more` gives values of an axis that no row has.
    pub fn new(
        definitions: &DefinitionFile,
        table: Variants,
        has_guard: bool,
        more: impl Fn(&Axis) -> Vec<AxisValue>,
    ) -> Result<Self> {
        let DefinitionFile { file, vocabulary, .. } = definitions;
        let mut errors = Error::default();
        let mut reader = Reader { file, errors: &mut errors };
        let own = reader.axes(table.axes, vocabulary);
        let mut rows = table.rows.iter().map(|row| reader.row(row, vocabulary)).collect_vec();
        rows.extend(rows.is_empty().then(Row::default));
        let keys = rows.iter().flat_map(|row| &row.axes).chain(&own).map(|axis| axis.name.clone()).collect_vec();
        if keys.iter().map(|key| &key.text).unique().count() > limits::TABLE_AXES {
            errors.push(Diagnostic::new(format!("this table has more than {} axes", limits::TABLE_AXES)));
        }

        let mut grid = errors.or(Self { keys, ..Self::default() })?;
        let guard_values = ["", GUARD_SUFFIX].map(AxisValue::plain);
        for row in &rows {
            let axes = row.axes.iter().chain(&own).chain(&definitions.axes).unique_by(|axis| &axis.name.text);
            let named = axes.map(|read::Axis { name, values }| (&*name.text, &values[..]));
            let axes = [("", std::slice::from_ref(&row.conditions))].into_iter().chain(named);
            let mut product = Product::new();
            for (name, values) in axes.chain(has_guard.then_some((GUARDED, &guard_values[..]))) {
                let (position, indices) = grid.intern(name, values);
                product.resize(product.len().max(position + 1), vec![0]);
                product[position] = indices;
            }
            grid.rows.push(product);
        }
        grid.rows.iter_mut().for_each(|row| row.resize(grid.axes.len(), vec![0]));
        grid.axes.iter_mut().for_each(|axis| axis.values.extend(more(axis)));
        grid.assign_bits()?;
        Ok(grid)
    }

    /// The position of the axis, and the indices of the values.
    fn intern(&mut self, name: &str, values: &[AxisValue]) -> (usize, Vec<usize>) {
        let position = self.axes.iter().position(|axis| *axis.name == *name).unwrap_or_else(|| {
            self.axes.push(Axis { name: name.into(), values: vec![AxisValue::plain("")], mask: 0, shift: 0 });
            self.axes.len() - 1
        });
        let known = &mut self.axes[position].values;
        let earlier = known.len();
        let index = |value: &AxisValue| {
            known[..earlier].iter().position(|known| known == value).unwrap_or_else(|| {
                known.push(value.clone());
                known.len() - 1
            })
        };
        (position, values.iter().map(index).collect())
    }

    fn assign_bits(&mut self) -> Result<(), Diagnostic> {
        let mut shift = 0;
        for axis in &mut self.axes {
            let width = axis.values.len().next_power_of_two().ilog2();
            if shift + width >= Mask::BITS {
                return Err(Diagnostic::new("the axes of this table have too many values between them"));
            }
            (axis.shift, axis.mask) = (shift, ((1 << width) - 1) << shift);
            shift += width;
        }
        Ok(())
    }

    pub fn axis(&self, name: &str) -> Option<&Axis> {
        self.axes[1..].iter().find(|axis| *axis.name == *name)
    }

    /// The axes with a value that passes `test`.
    pub fn axes_with(&self, test: impl Fn(&AxisValue) -> bool) -> Mask {
        self.axes.iter().filter(|axis| axis.values.iter().any(&test)).map(|axis| axis.mask).sum()
    }

    /// The rows, without those axes of the file that are not among the ones that the table `reads`.
    pub fn rows(&self, reads: Mask) -> Vec<Product> {
        let mut rows = self.rows.clone();
        for (position, axis) in self.axes.iter().enumerate().skip(1).filter(|(_, axis)| axis.mask & reads == 0) {
            if self.keys.iter().all(|key| key.text != axis.name) {
                rows.iter_mut().for_each(|row| row[position] = vec![0]);
            }
        }
        rows
    }

    /// The combinations of the axes in `mask`, the last axis varying fastest. The others have their first values.
    pub fn variants(&self, product: &Product, mask: Mask) -> Vec<Variant> {
        let mut variants = vec![self.first(product)];
        for (axis, indices) in self.axes.iter().zip(product).rev().filter(|(axis, _)| axis.mask & mask != 0) {
            let so_far = variants.len();
            variants.reserve(so_far * (indices.len() - 1));
            for &index in &indices[1..] {
                (0..so_far).for_each(|at| variants.push(axis.with(variants[at], index)));
            }
        }
        variants
    }

    pub fn first(&self, product: &Product) -> Variant {
        Variant(self.axes.iter().zip(product).map(|(axis, indices)| axis.bits(indices[0])).sum())
    }

    /// How many [`variants`](Self::variants) there are.
    pub fn count(&self, product: &Product, mask: Mask) -> usize {
        let varying = self.axes.iter().zip(product).filter(|(axis, _)| axis.mask & mask != 0);
        varying.map(|(_, indices)| indices.len()).fold(1, usize::saturating_mul)
    }

    pub fn contains(&self, product: &Product, variant: Variant) -> bool {
        self.axes.iter().zip(product).all(|(axis, indices)| indices.contains(&axis.index(variant)))
    }

    /// Says in which variant something went wrong, if the table has several.
    pub fn blame(&self, variant: Variant, error: impl Into<Error>) -> Error {
        let given = self.axes[1..].iter().filter(|axis| axis.index(variant) != 0);
        let values = given.map(|axis| format!("{} = {:?}", axis.name, axis.value(variant).value)).join(", ");
        let variant = Some(values).filter(|values| !values.is_empty());
        let blame = |found: &Diagnostic| Diagnostic { variant: variant.clone(), ..found.clone() };
        error.into().diagnostics().iter().map(blame).collect()
    }
}

/// Computes something once for each key.
pub struct Cache<K, T>(RefCell<FxHashMap<K, T>>);

impl<K: Eq + Hash, T: Clone> Cache<K, T> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn get<E>(&self, key: K, compute: impl FnOnce(&K) -> Result<T, E>) -> Result<T, E> {
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        compute(&key).inspect(|value| _ = self.0.borrow_mut().insert(key, value.clone()))
    }
}

/// Computes something once for each combination of the axes that it depends on.
pub struct Memo<T> {
    pub mask: Mask,
    cache: Cache<u128, T>,
}

impl<T: Clone> Memo<T> {
    pub fn new(mask: Mask) -> Self {
        Self { mask, cache: Cache::new() }
    }

    pub fn get<E>(&self, variant: Variant, compute: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.cache.get(variant.0 & self.mask, |_| compute())
    }
}
