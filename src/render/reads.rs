//! Counts how often a template reads the data. minijinja takes a filter's look at an entry, or the comparison of two,
//! for half a step, though it costs as much as ten.
//!
//! An object neither sees the state of a run nor can fail a comparison. So the thread keeps the count, and the read that
//! is one too many unwinds.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static LEFT: Cell<u64> = const { Cell::new(u64::MAX) });

struct Spent;

/// The result of `work`, unless it needs more than `allowance` reads.
pub fn within<R>(allowance: u64, work: impl FnOnce() -> R) -> Option<R> {
    let outer = LEFT.replace(allowance);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    LEFT.set(outer);
    match result {
        Err(payload) if !payload.is::<Spent>() => panic::resume_unwind(payload),
        result => result.ok(),
    }
}

pub fn count(reads: u64) {
    LEFT.set(LEFT.get().checked_sub(reads).unwrap_or_else(|| panic::resume_unwind(Box::new(Spent))));
}

/// For a value that takes about as long to compute as a dozen others.
pub fn costly<T>(value: T) -> T {
    count(12);
    value
}
