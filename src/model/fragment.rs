//! Fragments: operands that hold a thread's part of a matrix, and the layouts that say which part.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools as _;
use rustc_hash::FxHashMap;
use strum::EnumString;

use super::Text;
use crate::Location;
use crate::error::Diagnostic;

/// Where in a matrix each element of each thread lies.
#[derive(Debug, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Layout {
    /// `mma_a`.
    pub name: Text,
    /// The name of its family.
    pub family: Text,
    /// Which operands it is for.
    pub doc: Text,
    /// How many threads hold the matrix together.
    pub threads: u32,
    /// Which matrix an element belongs to, if the threads hold several.
    pub matrix: Option<Formula>,
    /// An element's row.
    pub row: Formula,
    /// An element's column.
    pub column: Formula,
    /// Where it is defined.
    #[serde(skip)]
    pub location: Location,
}

impl Layout {
    /// Each formula with the name of the coordinate that it gives.
    pub fn formulas(&self) -> impl Iterator<Item = (&'static str, &Formula)> {
        self.matrix.iter().map(|matrix| ("matrix", matrix)).chain([("row", &self.row), ("column", &self.column)])
    }

    /// Whether it depends on how many elements a register holds.
    pub fn reads_packed(&self) -> bool {
        let mut steps = self.formulas().flat_map(|(_, formula)| &formula.terms).flat_map(|(_, steps)| steps);
        steps.any(|(_, number)| number.is_none())
    }

    /// Two pairs of a thread and an element that have the same place, if there are any.
    pub(crate) fn collision(&self, packed: u32, elements: u32) -> Option<[(u32, u32); 2]> {
        let mut holders = FxHashMap::default();
        (0..self.threads).cartesian_product(0..elements).find_map(|holder @ (thread, element)| {
            Some([holders.insert(self.place(thread, element, packed), holder)?, holder])
        })
    }

    fn place(&self, thread: u32, element: u32, packed: u32) -> [u32; 3] {
        self.coordinates(|formula| formula.fold([thread, element], packed, |value, by| value % by))
    }

    fn coordinates(&self, value: impl Fn(&Formula) -> u32) -> [u32; 3] {
        [self.matrix.as_ref().map_or(0, &value), value(&self.row), value(&self.column)]
    }
}

/// An operand that holds a thread's part of a matrix.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fragment {
    /// The operand's name.
    pub operand: Text,
    /// Where its elements lie.
    pub layout: Arc<Layout>,
    /// The elements in one register. The first has the lowest bits.
    pub packed: u32,
    /// The elements in one thread.
    pub elements: u32,
}

impl Fragment {
    /// The matrix, row and column of a thread's element.
    pub fn place(&self, thread: u32, element: u32) -> [u32; 3] {
        self.layout.place(thread, element, self.packed)
    }

    /// The number of matrices, and of the rows and columns of each.
    pub fn size(&self) -> [u32; 3] {
        let last = [self.layout.threads - 1, self.elements - 1];
        let greatest =
            self.layout.coordinates(|formula| formula.fold(last, self.packed, |value, by| value.min(by - 1)));
        greatest.map(|index| index.saturating_add(1))
    }
}

impl fmt::Display for Fragment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} packed {}", self.operand, self.layout.name, self.packed)
    }
}

/// A sum like `thread / 4 + element / packed % 2 * 8`, which C and Rust read alike. Its variables are unsigned.
#[derive(Debug, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Formula {
    text: Text,
    #[serde(skip)]
    terms: Vec<(Variable, Vec<Step>)>,
}

/// An operator with its right side, which is `None` for `packed`.
type Step = (Operator, Option<u16>);

#[derive(Clone, Copy, Debug, EnumString)]
#[strum(serialize_all = "snake_case")]
enum Variable {
    Thread,
    Element,
}

#[derive(Clone, Copy, Debug, EnumString)]
enum Operator {
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
}

impl Formula {
    /// Its value. With the greatest variables and the greatest `remainder`, that is its greatest value.
    fn fold(&self, variables: [u32; 2], packed: u32, remainder: fn(u32, u32) -> u32) -> u32 {
        let step = |value: u32, &(operator, number): &Step| {
            let number = number.map_or(packed, u32::from);
            match operator {
                Operator::Multiply => value.saturating_mul(number),
                Operator::Divide => value / number,
                Operator::Remainder => remainder(value, number),
            }
        };
        let terms = self.terms.iter().map(|(variable, steps)| steps.iter().fold(variables[*variable as usize], step));
        terms.fold(0, u32::saturating_add)
    }
}

impl FromStr for Formula {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let step = |pair: &[&str]| match *pair {
            [operator, "packed"] => Some((operator.parse().ok()?, None)),
            [operator, number] if !number.starts_with('0') => {
                Some((operator.parse().ok()?, Some(number.parse().ok()?)))
            }
            _ => None,
        };
        let parse = |term: &str| {
            let words = term.split_whitespace().collect_vec();
            let (variable, rest) = words.split_first()?;
            Some((variable.parse().ok()?, rest.chunks(2).map(step).collect::<Option<_>>()?))
        };
        let bad = |term: &str| {
            Diagnostic::new(format!("`{}` is no term of a layout", term.trim())).help(
                "start with `thread` or `element`; then `/`, `%` or `*` take `packed` or a positive number, with spaces between",
            )
        };
        let terms = text.split('+').map(|term| parse(term).ok_or_else(|| bad(term))).try_collect()?;
        Ok(Self { text: text.split('+').map(|term| term.split_whitespace().join(" ")).join(" + ").into(), terms })
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
