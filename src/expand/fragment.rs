//! Reads a file's `layouts`, and expands the `fragments` of a table.

use std::sync::Arc;

use super::grid::{Mask, Memo};
use super::pattern::List;
use super::scope::{Owner, Scope};
use crate::error::{Diagnostic, Error, Result};
use crate::limits;
use crate::model::{Fragment, Layout, Role, Signature, Text, Variant};
use crate::names;
use crate::read::Placed;
use crate::read::format::{Cases, LayoutKeys, Map};
use crate::source::SourceFile;

const WARP_THREADS: u32 = 32;

/// The good ones among a file's layouts. The rest goes to `errors`.
pub fn layouts(
    family: &str,
    file: &Arc<SourceFile>,
    written: &Map<LayoutKeys>,
    errors: &mut Error,
) -> Vec<Arc<Layout>> {
    let formula =
        |text: &Placed<Text>| text.parse().map_err(|fault: Diagnostic| fault.at(&file.locate(text.span.clone())));
    let layout = |name: &Placed<Text>, keys: &LayoutKeys| {
        let threads = keys.threads.unwrap_or(WARP_THREADS);
        if !(1..=limits::LAYOUT_THREADS).contains(&threads) {
            return Err(Diagnostic::new(format!("a layout has 1 to {} threads", limits::LAYOUT_THREADS)));
        }
        Ok(Arc::new(Layout {
            name: names::identifier("layout", name)?,
            family: family.into(),
            doc: names::doc(&keys.doc)?,
            threads,
            matrix: keys.matrix.as_ref().map(formula).transpose()?,
            row: formula(&keys.row)?,
            column: formula(&keys.column)?,
            location: file.locate(name.span.clone()),
        }))
    };
    let placed = |(name, keys)| layout(name, keys).map_err(|fault| fault.at(&file.locate(name.span.clone())));
    written.iter().filter_map(|entry| errors.keep(placed(entry))).collect()
}

pub struct FragmentsPattern<'a> {
    layouts: &'a [Arc<Layout>],
    list: List<'a>,
    memo: Memo<Arc<[Arc<Fragment>]>>,
}

impl<'a> FragmentsPattern<'a> {
    /// `of_signature` has the axes that the operands depend on.
    pub fn new(scope: &Scope<'a>, written: &Cases, of_signature: Mask) -> Self {
        let list = List::new(scope, written, Owner::Table);
        let memo = Memo::new(if written.is_empty() { 0 } else { list.mask() | of_signature });
        Self { layouts: &scope.definitions.layouts, list, memo }
    }

    pub fn get(&self, variant: Variant, signature: &Signature) -> Result<Arc<[Arc<Fragment>]>, Diagnostic> {
        self.memo.get(variant, || self.list.parse(variant, |text| self.parse(text, signature).map(Arc::new)))
    }

    /// `a: mma_a packed 2`.
    fn parse(&self, text: &str, signature: &Signature) -> Result<Fragment, Diagnostic> {
        let Some((name, rest)) = text.split_once(':') else {
            return Err(
                Diagnostic::new(format!("`{text}` is not a fragment")).help("write it like `a: mma_a packed 2`")
            );
        };
        let (layout, packed) = rest.split_once(" packed ").unwrap_or((rest, "1"));
        let (name, layout, packed) = (name.trim(), layout.trim(), packed.trim());
        let registers = || signature.operands().filter(|operand| matches!(operand.role, Role::Value | Role::Updated));
        let unknown = || Diagnostic::unknown("operand in registers", name, registers().map(|operand| &operand.name));
        let operand = registers().find(|operand| *operand.name == *name).ok_or_else(unknown)?;
        let unknown = || Diagnostic::unknown("layout", layout, self.layouts.iter().map(|layout| &layout.name));
        let layout = self.layouts.iter().find(|known| *known.name == *layout).ok_or_else(unknown)?.clone();
        let Some(packed) = packed.parse().ok().filter(|&packed| operand.ty.bits.checked_rem(packed) == Some(0)) else {
            return Err(Diagnostic::new(format!("`{}` cannot hold `{packed}` elements", operand.ty.name)));
        };

        let fragment =
            Fragment { operand: operand.name.clone(), layout, packed, elements: operand.length as u32 * packed };
        let ([matrices, rows, columns], threads) = (fragment.size(), fragment.layout.threads);
        if matrices.saturating_mul(rows).saturating_mul(columns) != threads * fragment.elements {
            let held = format!("{threads} threads with {} elements each", fragment.elements);
            return Err(Diagnostic::new(format!(
                "{held} do not fill the layout's {matrices} × {rows} × {columns} places"
            )));
        }
        Ok(fragment)
    }
}
