//! A best-fit allocator of index ranges.

use std::collections::{BTreeMap, BTreeSet};

use super::Span;

#[derive(Default)]
pub(crate) struct Ranges {
    /// Nothing from here on is in use.
    end: u32,
    used: u32,
    /// The holes below `end`: their ends by start, and as (length, start).
    holes: BTreeMap<u32, u32>,
    by_length: BTreeSet<(u32, u32)>,
}

impl Ranges {
    pub fn end(&self) -> u32 {
        self.end
    }

    pub fn used(&self) -> u32 {
        self.used
    }

    /// What `end` would be after allocating `count`.
    pub fn end_after(&self, count: u64) -> u64 {
        let fits = self
            .by_length
            .last()
            .is_some_and(|&(length, _)| u64::from(length) >= count);
        u64::from(self.end) + if fits { 0 } else { count }
    }

    pub fn allocate(&mut self, count: u32) -> Span {
        if count == 0 {
            return 0..0;
        }
        self.used += count;
        let Some(&(length, start)) = self.by_length.range((count, 0)..).next() else {
            self.end += count;
            return self.end - count..self.end;
        };
        self.remove_hole(start..start + length);
        self.add_hole(start + count..start + length);
        start..start + count
    }

    pub fn free(&mut self, mut span: Span) {
        if span.is_empty() {
            return;
        }
        self.used -= span.end - span.start;
        if let Some((&start, &end)) = self.holes.range(..span.start).next_back()
            && end == span.start
        {
            self.remove_hole(start..end);
            span.start = start;
        }
        if let Some(&end) = self.holes.get(&span.end) {
            self.remove_hole(span.end..end);
            span.end = end;
        }
        if span.end == self.end {
            self.end = span.start;
        } else {
            self.add_hole(span);
        }
    }

    fn add_hole(&mut self, hole: Span) {
        if !hole.is_empty() {
            self.holes.insert(hole.start, hole.end);
            self.by_length.insert((hole.end - hole.start, hole.start));
        }
    }

    fn remove_hole(&mut self, hole: Span) {
        self.holes.remove(&hole.start);
        self.by_length.remove(&(hole.end - hole.start, hole.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_all_space_comes_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut ranges, mut live) = (Ranges::default(), Vec::<Span>::new());
        for _ in 0..5000 {
            if live.is_empty() || rng.u8(..100) < 52 {
                let count = rng.u32(1..40);
                let predicted = ranges.end_after(count.into());
                let span = ranges.allocate(count);
                assert_eq!(predicted, u64::from(ranges.end()));
                assert!(
                    live.iter()
                        .all(|other| other.end <= span.start || span.end <= other.start)
                );
                live.push(span);
            } else {
                ranges.free(live.swap_remove(rng.usize(..live.len())));
            }
        }
        live.into_iter().for_each(|span| ranges.free(span));
        assert_eq!((ranges.end(), ranges.used(), ranges.holes.len()), (0, 0, 0));
    }
}
