//! Work on all cores.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// An unoptimised minijinja needs more than the usual stack to reach its own recursion limit.
const STACK_BYTES: usize = 64 << 20;

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("the system can start threads"));

/// Applies `work` to each item, and collects the results in the items' order.
pub fn map<'a, T: Sync, R: Send, C: FromParallelIterator<R> + Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Send + Sync,
) -> C {
    POOL.install(|| items.par_iter().with_max_len(1).map(work).collect())
}
