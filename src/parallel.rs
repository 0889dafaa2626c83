//! A parallel `map`. A thread-pool crate would cost every build script more to compile than all of nvgen's own work.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

/// minijinja recurses along expressions and values. This is enough for the deepest that the limits allow, without
/// optimisation. Only the part that is used takes memory.
const STACK_BYTES: usize = 64 << 20;

thread_local!(static IS_WORKER: Cell<bool> = const { Cell::new(false) });

/// Applies `work` to each item on all cores, and returns the results in the items' order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        IS_WORKER.set(true);
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            done.push((index, work(item)));
        }
    };
    let threads = if items.len() > 1 { thread::available_parallelism().map_or(1, NonZero::get) } else { 1 };
    // Any other thread may have a small stack, so it only waits.
    let joins_in = IS_WORKER.get();
    let mut done = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, drain);
        let helpers: Result<Vec<_>, _> = (joins_in.into()..threads.min(items.len())).map(spawn).collect();
        let helpers = helpers.expect("the system can start a thread");
        let mut done = if joins_in { drain() } else { Vec::new() };
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        done
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
