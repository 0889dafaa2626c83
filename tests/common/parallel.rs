//! Work on all cores.

use rayon::prelude::*;

/// Applies `work` to each item, and returns the results in the items' order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    items.par_iter().with_max_len(1).map(work).collect()
}
