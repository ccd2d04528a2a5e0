//! Edges in buckets of nearly equal cost, which is as good as a heap here and has constant time.

const PER_DOUBLING: usize = 8;
/// Buckets span costs from 2^-48 to 2^40.
pub const BUCKETS: usize = 88 * PER_DOUBLING;
/// What the worst distance counts beside the mean.
const WORST_WEIGHT: f32 = 0.4;
/// A refused edge is tried again this many times, each at twice the last wait.
const RETRIES: u8 = 6;

/// The bucket for a summed squared error over `weight`.
///
/// The cost is the sum over the root of the weight: between the sum, which starves small features,
/// and the mean, which starves large ones. The bits of a float are its logarithm, near enough.
#[inline(always)]
pub fn bucket_of(error: f32, weight: f32) -> usize {
    let logarithm = i64::from(error.to_bits() as i32) - i64::from(weight.to_bits() / 2)
        + (127 << 22)
        - ((127 - 48) << 23);
    (logarithm >> (23 - PER_DOUBLING.ilog2())).clamp(0, BUCKETS as i64 - 1) as usize
}

/// The lowest bucket in which the surface may move by `distance` anywhere, among triangles of
/// `mean_area`. A small feature has little area to speak for it, yet the worst place sets the
/// level's error.
pub fn earliest_bucket(distance: f32, mean_area: f32) -> usize {
    bucket_of(distance * distance * mean_area * WORST_WEIGHT, mean_area)
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// One more than the next edge in the bucket; zero at its end.
    link: u32,
    queued: bool,
    refusals: u8,
    /// The state of its ends when it was last refused.
    refused_at: u16,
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
            buckets: vec![(0, 0); BUCKETS + 1],
            lowest: BUCKETS,
        }
    }

    pub fn len(&self, bucket: usize) -> usize {
        self.buckets[bucket].1 as usize
    }

    pub fn holds(&self, edge: u32) -> bool {
        self.entries[edge as usize].queued
    }

    #[inline(always)]
    pub fn push(&mut self, edge: u32, bucket: usize) {
        self.push_if(true, edge, bucket);
    }

    /// Has no branch: an unwanted edge goes to a spare bucket that is never read.
    #[inline(always)]
    pub fn push_if(&mut self, wanted: bool, edge: u32, bucket: usize) {
        let bucket = std::hint::select_unpredictable(wanted, bucket, BUCKETS);
        let (first, len) = &mut self.buckets[bucket];
        let entry = &mut self.entries[edge as usize];
        (entry.link, entry.queued) = (*first, wanted);
        (*first, *len) = (edge + 1, len.wrapping_add(1));
        self.lowest = self.lowest.min(bucket);
    }

    /// Whether an edge has been refused, and its ends are still in `state`.
    #[inline(always)]
    pub fn is_hopeless(&self, edge: u32, state: impl FnOnce() -> Option<u16>) -> bool {
        let entry = &self.entries[edge as usize];
        entry.refusals > 0 && Some(entry.refused_at) == state()
    }

    /// Puts off an edge that cannot collapse now, in the hope that the `state` of its ends changes.
    pub fn postpone(&mut self, edge: u32, bucket: usize, state: u16) {
        let Entry {
            refusals,
            refused_at,
            ..
        } = &mut self.entries[edge as usize];
        *refused_at = state;
        if *refusals < RETRIES {
            let wait = (PER_DOUBLING / 2) << *refusals;
            *refusals += 1;
            self.push(edge, (bucket + wait).min(BUCKETS - 1));
        }
    }

    /// The lowest bucket that holds an edge, if that is under `end`.
    pub fn lowest_under(&mut self, end: usize) -> Option<usize> {
        while self.lowest < end && self.len(self.lowest) == 0 {
            self.lowest += 1;
        }
        (self.lowest < end).then_some(self.lowest)
    }

    #[inline(always)]
    pub fn pop(&mut self, bucket: usize) -> Option<u32> {
        let (first, len) = &mut self.buckets[bucket];
        let edge = first.checked_sub(1)?;
        let entry = &mut self.entries[edge as usize];
        (*first, *len, entry.queued) = (entry.link, *len - 1, false);
        Some(edge)
    }
}
