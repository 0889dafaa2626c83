//! What templates see of fragments and layouts.

use itertools::iproduct;
use minijinja::{Value, context};

use super::object::{list, object};
use crate::model::{Fragment, Layout};
use crate::names;

object!(Layout, |layout| {
    "name": layout.name,
    "rust": names::of_rust_type(&layout.name),
    "doc": layout.doc,
    "threads": layout.threads,
    "reads_packed": layout.reads_packed(),
    "formulas": list(layout.formulas().map(|(name, formula)| context! { name, text => formula.to_string() })),
});

object!(Fragment, |fragment| {
    "operand": fragment.operand,
    "layout": fragment.layout,
    "packed": fragment.packed,
    "elements": fragment.elements,
    "matrices": fragment.size()[0],
    "rows": fragment.size()[1],
    "columns": fragment.size()[2],
    "key": key(fragment),
    #[derived] "grid": grid(fragment),
});

/// A name that all fragments with the same grid share.
fn key(Fragment { layout, packed, elements, .. }: &Fragment) -> String {
    let packed = if layout.reads_packed() { format!("_{packed}") } else { String::new() };
    format!("{}{packed}_x{elements}", layout.name)
}

/// The matrices in cells. A cell is the elements of one thread that follow one another in a row or a column.
fn grid(fragment: &Fragment) -> Value {
    let in_line = |[down, across]: [u32; 2]| {
        let is_next = |&element: &u32| fragment.place(0, element) == [0, element * down, element * across];
        (0..fragment.elements).take_while(is_next).count().max(1) as u32
    };
    let ([matrices, rows, columns], height, width) = (fragment.size(), in_line([1, 0]), in_line([0, 1]));
    let line = vec![Value::from(()); columns.div_ceil(width) as usize];
    let mut cells = vec![vec![line; rows.div_ceil(height) as usize]; matrices as usize];
    let firsts = (0..fragment.elements).step_by((height * width) as usize);
    for (thread, first) in iproduct!(0..fragment.layout.threads, firsts) {
        let [matrix, row, column] = fragment.place(thread, first);
        cells[matrix as usize][(row / height) as usize][(column / width) as usize] =
            context! { thread, first, last => first + height * width - 1 };
    }
    context! { height, width, cells => list(cells.into_iter().map(list)) }
}
