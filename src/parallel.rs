//! Work on all cores.

use std::sync::LazyLock;
use std::thread;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// An unoptimised minijinja needs more than the usual stack to reach its own recursion limit.
const STACK_BYTES: usize = 64 << 20;

static POOL: LazyLock<ThreadPool> = LazyLock::new(pool);

fn pool() -> ThreadPool {
    ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("the system can start threads")
}

/// Applies `work` to each item, and collects the results in the items' order.
pub fn map<'a, T: Sync, R: Send, C: FromParallelIterator<R> + Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Send + Sync,
) -> C {
    POOL.install(|| items.par_iter().with_max_len(1).map(work).collect())
}

/// Like [`map`], for a caller that holds a lock, as one that fills a `OnceLock` does. While a thread waits in `map` it
/// takes on other work, which may need that lock.
pub fn map_under_lock<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    let all = || pool().install(|| items.par_iter().with_max_len(1).map(work).collect());
    thread::scope(|scope| scope.spawn(all).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Frees a large value on another thread, so that the caller can go on.
pub fn drop_later(value: impl Send + 'static) {
    POOL.spawn(|| drop(value));
}
