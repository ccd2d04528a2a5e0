//! Edges in buckets of nearly equal cost, which is as good as a heap here and has constant time.

const PER_DOUBLING: usize = 8;
/// Buckets span costs from 2^-48 to 2^40.
pub const BUCKETS: usize = 88 * PER_DOUBLING;
/// A refused edge is tried again this many times, each at twice the last wait.
const RETRIES: u8 = 6;

/// The bucket for a cost. The bits of a float are its logarithm, near enough.
pub fn bucket_of(cost: f32) -> usize {
    let step = (cost.max(0.0).to_bits() >> (23 - PER_DOUBLING.ilog2())) as usize;
    step.saturating_sub((127 - 48) * PER_DOUBLING)
        .min(BUCKETS - 1)
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// One more than the next edge in the bucket; zero at its end.
    link: u32,
    queued: bool,
    refusals: u8,
}

pub struct Queue {
    entries: Vec<Entry>,
    /// By bucket: a link to its first edge, and its length.
    buckets: Vec<(u32, u32)>,
    lowest: usize,
}

impl Queue {
    pub fn new(edges: usize) -> Self {
        Self {
            entries: vec![Entry::default(); edges],
            buckets: vec![(0, 0); BUCKETS],
            lowest: BUCKETS,
        }
    }

    pub fn len(&self, bucket: usize) -> usize {
        self.buckets[bucket].1 as usize
    }

    pub fn holds(&self, edge: u32) -> bool {
        self.entries[edge as usize].queued
    }

    #[inline]
    pub fn push(&mut self, edge: u32, bucket: usize) {
        let (first, len) = &mut self.buckets[bucket];
        let entry = &mut self.entries[edge as usize];
        (entry.link, entry.queued) = (*first, true);
        (*first, *len) = (edge + 1, *len + 1);
        self.lowest = self.lowest.min(bucket);
    }

    /// Puts off an edge that cannot collapse now, in the hope that its surroundings change.
    pub fn postpone(&mut self, edge: u32, bucket: usize) {
        let refusals = &mut self.entries[edge as usize].refusals;
        if *refusals < RETRIES {
            let wait = PER_DOUBLING / 2 << *refusals;
            *refusals += 1;
            self.push(edge, (bucket + wait).min(BUCKETS - 1));
        }
    }

    /// An edge from the lowest bucket, if that is under `end`.
    #[inline]
    pub fn pop(&mut self, end: usize) -> Option<(u32, usize)> {
        while self.lowest < end {
            let (first, len) = &mut self.buckets[self.lowest];
            if let Some(edge) = first.checked_sub(1) {
                let entry = &mut self.entries[edge as usize];
                (*first, *len, entry.queued) = (entry.link, *len - 1, false);
                return Some((edge, self.lowest));
            }
            self.lowest += 1;
        }
        None
    }
}
