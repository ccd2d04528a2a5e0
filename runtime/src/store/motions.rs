//! Each instance's transform, and which have changed since the last frame.
//!
//! This is all that moving an instance touches, so it is kept apart from the rest of the
//! instance, in one cache line.

use bytemuck::Zeroable;
use rayon::prelude::*;

use crate::{
    Error, InstanceId, Result, Transform,
    error::require,
    handle::{Pool, Slot},
    memory::Span,
    records::Move,
};

pub(crate) const STALE_INSTANCE: Error = Error::Stale("instance");
/// With fewer instances than this, waking other threads costs more than they save.
const TASK: usize = 4096;

struct Motion {
    record: Move,
    /// The last round in which it was listed as moved.
    round: u32,
}

impl Motion {
    /// Tells whether it has yet to be listed in this round.
    #[inline]
    fn stamp(&mut self, round: u32) -> bool {
        std::mem::replace(&mut self.round, round) != round
    }

    /// Tells whether that changed its handedness.
    #[inline]
    fn set(&mut self, transform: &Transform) -> bool {
        let was_mirrored = self.record.is_mirrored();
        self.record.set_transform(transform);
        self.record.is_mirrored() != was_mirrored
    }
}

#[derive(Default)]
pub(crate) struct Motions {
    pool: Pool<Motion>,
    /// The indices of those that moved. After a removal, one may be there twice.
    moved: Vec<u32>,
    has_repeats: bool,
    round: u32,
}

#[inline]
pub(crate) fn check_finite(transform: &Transform) -> Result<()> {
    require(transform.is_finite(), "a transform must be finite")
}

impl Motions {
    /// A new instance, which has no placements yet.
    pub fn insert(&mut self, transform: &Transform) -> InstanceId {
        let mut motion = Motion {
            record: Move::zeroed(),
            round: self.round.wrapping_sub(1),
        };
        motion.set(transform);
        let handle = self.pool.vacant();
        self.pool.insert(handle, motion);
        InstanceId(handle)
    }

    pub fn remove(&mut self, id: InstanceId) -> Result<Move> {
        let motion = self.pool.remove(id.0).ok_or(STALE_INSTANCE)?;
        self.has_repeats |= motion.round == self.round;
        Ok(motion.record)
    }

    pub fn len(&self) -> usize {
        self.pool.len()
    }

    pub fn get(&self, id: InstanceId) -> Result<&Move> {
        Ok(&self.pool.get(id.0).ok_or(STALE_INSTANCE)?.record)
    }

    pub fn iter(&self) -> impl Iterator<Item = (InstanceId, &Move)> {
        self.pool
            .iter()
            .map(|(handle, motion)| (InstanceId(handle), &motion.record))
    }

    #[inline]
    fn edit(&mut self, id: InstanceId) -> Result<&mut Motion> {
        let Some(motion) = self.pool.get_mut(id.0) else {
            return Err(STALE_INSTANCE);
        };
        if motion.stamp(self.round) {
            self.moved.push(id.0.index);
        }
        Ok(motion)
    }

    /// Has an instance's placements derived again in the next frame.
    pub fn touch(&mut self, id: InstanceId) -> Result<Move> {
        Ok(self.edit(id)?.record)
    }

    /// Gives an instance other placements, and returns those that it had.
    pub fn replace_slots(&mut self, id: InstanceId, slots: Span) -> Result<Span> {
        let record = &mut self.edit(id)?.record;
        let before = record.slots();
        (record.first, record.count) = (slots.start, slots.len() as u32);
        Ok(before)
    }

    /// Tells whether the instance's handedness changed.
    #[inline]
    pub fn set(&mut self, id: InstanceId, transform: &Transform) -> Result<bool> {
        check_finite(transform)?;
        Ok(self.edit(id)?.set(transform))
    }

    /// Sets all or none, and gives the instances whose handedness changed. Each thread takes a
    /// range of the pool, and picks out the changes that fall in it.
    pub fn set_many(&mut self, changes: &[(InstanceId, Transform)]) -> Result<Vec<InstanceId>> {
        let checks = changes.par_iter().with_min_len(TASK);
        let is_valid = |(id, transform): &(InstanceId, Transform)| {
            transform.is_finite() && self.pool.get(id.0).is_some()
        };
        let indices: Vec<u32> = checks
            .map(|change| {
                if is_valid(change) {
                    change.0.0.index
                } else {
                    u32::MAX
                }
            })
            .collect();
        let (first, last) = indices.iter().fold((u32::MAX, 0), |(low, high), &index| {
            (low.min(index), high.max(index))
        });
        if last == u32::MAX {
            changes
                .iter()
                .try_for_each(|(id, transform)| self.get(*id).and(check_finite(transform)))?;
        }
        let (round, tasks) = (
            self.round,
            changes
                .len()
                .div_ceil(TASK)
                .clamp(1, rayon::current_num_threads()),
        );
        let results: Vec<_> = (self.pool.par_ranges_mut(first..last + 1, tasks))
            .map(|(start, slots)| {
                let (mut moved, mut flipped) = (Vec::new(), Vec::new());
                for (change, &index) in changes.iter().zip(&indices) {
                    if let Some(motion) = slots
                        .get_mut(index.wrapping_sub(start) as usize)
                        .and_then(Slot::value_mut)
                    {
                        moved.extend(motion.stamp(round).then_some(index));
                        flipped.extend(motion.set(&change.1).then_some(change.0));
                    }
                }
                (moved, flipped)
            })
            .collect();
        results
            .iter()
            .for_each(|(moved, _)| self.moved.extend(moved));
        Ok(results
            .into_iter()
            .flat_map(|(_, flipped)| flipped)
            .collect())
    }

    /// Lists the moves since the last `settle`.
    pub fn gather(&mut self, moves: &mut Vec<Move>) {
        if std::mem::take(&mut self.has_repeats) {
            self.moved.sort_unstable();
            self.moved.dedup();
        }
        let record = |&index: &u32| {
            self.pool
                .at(index)
                .map_or(Move::zeroed(), |motion| motion.record)
        };
        self.moved
            .par_iter()
            .with_min_len(TASK)
            .map(record)
            .collect_into_vec(moves);
    }

    pub fn settle(&mut self) {
        self.moved.clear();
        self.round = self.round.wrapping_add(1);
    }
}
