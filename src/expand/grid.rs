//! The variants of one table: the product of its axes, row by row, less its exclusions.

use std::cell::RefCell;

use minijinja::Value;
use rustc_hash::FxHashMap;

use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::Text;
use crate::read::{Axes, AxisValue, Exclusion};
use crate::source::Location;

/// One value for each axis, each in a bit field of its own. Masking a variant gives the key of a cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant(u128);

/// A set of axes: the bits of a [`Variant`] that something depends on.
pub type Mask = u128;

pub struct Axis {
    pub name: Text,
    pub values: Vec<AxisValue>,
    /// Every attribute that some value has. For the other values it is empty.
    pub attributes: Vec<Text>,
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
}

pub struct Grid {
    /// The first has no name and stands for the rows, which can have conditions of their own.
    pub axes: Vec<Axis>,
    pub variants: Vec<Variant>,
    pub shorthands: Vec<(Text, Text)>,
}

impl Grid {
    /// The number of variants before exclusions, if the table is within the limits.
    pub fn size(table: &Axes, location: &Location) -> Result<usize, Diagnostic> {
        let too_many = |limit, what| Diagnostic::new(format!("this table has more than {limit} {what}")).at(location);
        if table.count() > limits::TABLE_AXES {
            return Err(too_many(limits::TABLE_AXES, "axes"));
        }
        let size = Some(table.size()).filter(|&size| size <= limits::TABLE_VARIANTS);
        size.ok_or_else(|| too_many(limits::TABLE_VARIANTS, "variants").help("split it, or narrow its axes"))
    }

    /// A bad exclusion goes to `errors`, and leaves the variants to be checked.
    pub fn new(table: &Axes, location: &Location, errors: &mut Error) -> Result<Self> {
        let mut grid = Self { axes: Vec::new(), variants: Vec::new(), shorthands: table.shorthands.clone() };
        let rows: Vec<_> = table.rows.iter().map(|row| grid.intern_row(table, row)).collect();
        grid.assign_bits().map_err(|diagnostic| diagnostic.at(location))?;
        for row in rows {
            let mut variants = vec![Variant::default()];
            for (axis, indices) in row {
                let shift = grid.axes[axis].shift;
                let with_each =
                    |variant: Variant| indices.iter().map(move |&it| Variant(variant.0 | (it as u128) << shift));
                variants = variants.into_iter().flat_map(with_each).collect();
            }
            grid.variants.extend(variants);
        }
        errors.keep(grid.exclude(&table.exclusions));
        Ok(grid)
    }

    /// Notes the row's values, and returns for each of its axes their indices.
    fn intern_row(&mut self, table: &Axes, row: &crate::read::Row) -> Vec<(usize, Vec<usize>)> {
        let own = self.intern("", std::slice::from_ref(&row.conditions), &[]);
        let axes = table.of(row).map(|axis| self.intern(&axis.name.text, &axis.values, &axis.attributes));
        std::iter::once(own).chain(axes).collect()
    }

    fn intern(&mut self, name: &str, values: &[AxisValue], described: &[Text]) -> (usize, Vec<usize>) {
        let position = self.axes.iter().position(|axis| *axis.name == *name).unwrap_or_else(|| {
            // Index 0 is what the axis holds in a row that does not have it.
            let values = vec![AxisValue::plain("".into())];
            self.axes.push(Axis { name: name.into(), values, attributes: Vec::new(), mask: 0, shift: 0 });
            self.axes.len() - 1
        });
        let axis = &mut self.axes[position];
        axis.attributes
            .extend(described.iter().chain(values.iter().flat_map(|it| &it.attributes).map(|it| &it.0)).cloned());
        axis.attributes.sort();
        axis.attributes.dedup();
        let earlier = axis.values.len();
        let index = |value: &AxisValue| {
            axis.values[..earlier].iter().position(|known| known == value).unwrap_or_else(|| {
                axis.values.push(value.clone());
                axis.values.len() - 1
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

    fn exclude(&mut self, exclusions: &[Exclusion]) -> Result<()> {
        let mut errors = Error::default();
        let mut excluded = vec![false; self.variants.len()];
        for exclusion in exclusions {
            let wanted = exclusion.values.iter().map(|(axis, values)| self.wanted(&axis.text, &axis.location, values));
            let wanted: Vec<_> = wanted.filter_map(|result| errors.keep(result)).collect();
            if wanted.len() < exclusion.values.len() {
                continue;
            }
            let mut matched = false;
            for (variant, excluded) in self.variants.iter().zip(&mut excluded) {
                if wanted.iter().all(|(axis, wanted)| wanted[axis.index(*variant)]) {
                    (*excluded, matched) = (true, true);
                }
            }
            if !matched {
                errors.push(Diagnostic::new("this exclusion matches no variant").at(&exclusion.location));
            }
        }
        let mut excluded = excluded.into_iter();
        self.variants.retain(|_| excluded.next() == Some(false));
        errors.or(())
    }

    /// The axis that an exclusion names, and for each of its values whether the exclusion lists it.
    fn wanted(
        &self,
        name: &str,
        at: &Location,
        listed: &[(Value, Location)],
    ) -> Result<(&Axis, Vec<bool>), Diagnostic> {
        let axis = self.axis(name).map_err(|diagnostic| diagnostic.at(at))?;
        let names: Vec<String> = axis.values.iter().map(|it| it.value.to_string()).collect();
        let mut wanted = vec![false; names.len()];
        for (value, location) in listed {
            let value = value.to_string();
            if !names.contains(&value) {
                let unknown = Diagnostic::unknown("value", &value, &names[1..]).at(location);
                let message = format!("this exclusion matches no variant: `{name}` has no value `{value}`");
                return Err(Diagnostic { message, ..unknown });
            }
            names.iter().zip(&mut wanted).for_each(|(name, wanted)| *wanted |= *name == value);
        }
        Ok((axis, wanted))
    }

    pub fn axis(&self, name: &str) -> Result<&Axis, Diagnostic> {
        let named = &self.axes[1..];
        let known = named.iter().map(|axis| &axis.name).chain(self.shorthands.iter().map(|(name, _)| name));
        let unknown = || Diagnostic::unknown("axis", name, known);
        named.iter().find(|axis| *axis.name == *name).ok_or_else(unknown)
    }

    /// Says in which variant something went wrong, if the table has several.
    pub fn blame(&self, variant: Variant, diagnostic: Diagnostic) -> Diagnostic {
        let values = self.axes[1..].iter().map(|axis| format!("{} = {:?}", axis.name, axis.value(variant).value));
        let values = values.collect::<Vec<_>>().join(", ");
        Diagnostic { variant: Some(values).filter(|values| !values.is_empty()), ..diagnostic }
    }
}

/// Computes something once for each combination of the axes that it depends on.
pub struct Memo<T> {
    pub mask: Mask,
    cache: RefCell<FxHashMap<u128, T>>,
}

impl<T: Clone> Memo<T> {
    pub fn new(mask: Mask) -> Self {
        Self { mask, cache: RefCell::default() }
    }

    pub fn get<E>(&self, variant: Variant, compute: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let key = variant.0 & self.mask;
        if let Some(known) = self.cache.borrow().get(&key) {
            return Ok(known.clone());
        }
        let value = compute()?;
        self.cache.borrow_mut().insert(key, value.clone());
        Ok(value)
    }
}
