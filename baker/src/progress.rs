//! How far a bake has come.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Counters that a bake raises and any thread may read. A unit of work is about one triangle's.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    /// The work done, and the work known so far.
    pub fn get(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }

    pub(crate) fn expect(&self, work: u64) {
        self.total.fetch_add(work, Relaxed);
    }

    pub(crate) fn advance(&self, work: u64) {
        self.done.fetch_add(work, Relaxed);
    }
}
