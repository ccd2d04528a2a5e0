//! Carries out a collapse.

use glam::Vec3A;
use wsg_formats::NONE;

use super::{
    Corner, NORMALS, PAINT, Patch, Ring,
    cost::{Freedom, Plan},
    earliest_bucket, most, next, previous,
};

/// How many buckets dearer than its turn a collapse's second-best placement may be.
const SECOND_BEST_BUCKETS: usize = 8;
/// Round a ring less flat than this, no direction is outward enough to keep the volume by.
const LEAST_FLATNESS: f32 = 0.3;
/// A ring less flat than this is sharp.
const SHARP: f32 = 0.8;
/// No collapse moves the surface by more than this share of the mesh's size.
const LARGEST_STEP: f32 = 0.06;

/// Where a collapse puts its point.
struct Placement {
    position: Vec3A,
    /// The end whose point lives on.
    kept: usize,
    /// A rough distance between the old surface and the new.
    doubt: f32,
    /// The lowest bucket in which it may be used.
    earliest: usize,
}

impl Patch<'_> {
    /// Collapses an edge whose turn came in `bucket`, unless that would harm the surface.
    pub(super) fn collapse(
        &mut self,
        edge: u32,
        plan: &Plan,
        freedom: Freedom,
        bucket: usize,
        ring: &mut Ring,
    ) {
        let placement = self
            .gather(edge, plan.middle, ring)
            .and_then(|()| self.place(edge, plan, freedom, bucket, ring));
        match placement {
            None => self.queue.postpone(edge, bucket, self.changed(edge) as u16),
            Some(placement) if placement.earliest > bucket => {
                self.queue.push(edge, placement.earliest)
            }
            Some(placement) => {
                self.merge(edge, plan, &placement, ring);
                self.close_gap(edge, placement.kept, bucket);
            }
        }
    }

    /// The best place, moved so that volume is kept, if that is sound; else an end or the middle.
    #[inline(always)]
    fn place(
        &self,
        edge: u32,
        plan: &Plan,
        freedom: Freedom,
        bucket: usize,
        ring: &mut Ring,
    ) -> Option<Placement> {
        let ends = [self.point_at(edge), self.point_at(next(edge))];
        let along_rim = self.corner(edge).opposite == NONE;
        let frame = self.round.frame;
        // A point may have been locked since the plan was made.
        if (0..2).any(|end| ends[end].locked && freedom != Freedom::FIXED[end]) {
            return None;
        }
        let flatness = ring.flatness();
        let attempt = |offset: Vec3A, keep_volume: bool, ring: &mut Ring| {
            let kept = usize::from(
                freedom != Freedom::First
                    && (freedom == Freedom::Second || offset.dot(plan.half) > 0.0),
            );
            // From the nearer end, so that an offset to that end gives its exact position.
            let mut position = ends[kept].position + (offset - [-plan.half, plan.half][kept]);
            if keep_volume && flatness > LEAST_FLATNESS {
                let excess = ring.volume + ring.area_normal.dot(offset);
                position -= ring.area_normal * (excess / ring.area_normal.length_squared());
                position = position.clamp(frame.bounds[0], frame.bounds[1]);
            }
            let distance = ring.try_offset(position - plan.middle, along_rim)?;
            // At a rim, a tip or a knife edge, the planes say nothing of how far it has drawn back.
            let retreat = match along_rim || flatness < SHARP {
                true => ring.retreat(position - plan.middle, plan.half, along_rim, distance),
                false => distance,
            };
            let typical =
                (most(plan.quadric.at(offset), 0.0) / most(plan.quadric.weight, 1e-18)).sqrt();
            let doubt = most(typical, retreat);
            (retreat <= frame.size * LARGEST_STEP).then(|| Placement {
                position,
                kept,
                doubt,
                earliest: earliest_bucket(doubt, self.round.mean_area),
            })
        };
        let is_free = matches!(freedom, Freedom::Anywhere | Freedom::Ends) && !along_rim;
        if let Some(placement) = attempt(plan.offset, is_free, ring) {
            return Some(placement);
        }
        let others = [-plan.half, plan.half, Vec3A::ZERO];
        let others = match freedom {
            Freedom::First | Freedom::Second | Freedom::Nowhere => &[],
            Freedom::Ends => &others[..2],
            Freedom::Edge | Freedom::Anywhere => &others[..],
        };
        let mut cheapest: Option<Placement> = None;
        for &offset in others
            .iter()
            .filter(|&&offset| is_free || offset != plan.offset)
        {
            let due = plan.bucket_at(offset).saturating_sub(SECOND_BEST_BUCKETS);
            if cheapest.as_ref().is_none_or(|best| best.earliest > due)
                && let Some(placement) = attempt(offset, false, ring)
            {
                let earliest = placement.earliest.max(due);
                if earliest <= bucket {
                    return Some(placement);
                }
                cheapest = cheapest
                    .filter(|best| best.earliest <= earliest)
                    .or(Some(Placement {
                        earliest,
                        ..placement
                    }));
            }
        }
        cheapest
    }

    /// Merges the edge's ends, their wedges and their errors. A wedge that touches neither of the
    /// edge's triangles only moves, so no triangle ever mixes values from two sides of a seam.
    fn merge(&mut self, edge: u32, plan: &Plan, placement: &Placement, ring: &Ring) {
        let (kept, gone) = (placement.kept, 1 - placement.kept);
        let ends = [self.corner(edge).point, self.corner(next(edge)).point];
        let pairs = [
            self.wedge_pairs(edge, NORMALS),
            self.wedge_pairs(edge, PAINT),
        ];
        for (layer, [near, far]) in pairs.into_iter().enumerate() {
            self.merge_wedges(layer, near[gone], near[kept]);
            if far[gone] != near[gone] {
                self.merge_wedges(layer, far[gone], far[kept]);
            }
        }
        self.poses.merge(ends[gone], ends[kept]);

        let (first, second) = ring.survivors.split_at(ring.first_count);
        for survivor in [first, second][gone] {
            let corner = self.corner_mut(survivor.corner);
            corner.point = ends[kept];
            for (wedge, [near, far]) in corner.wedges.iter_mut().zip(pairs) {
                *wedge = if *wedge == near[gone] {
                    near[kept]
                } else if *wedge == far[gone] {
                    far[kept]
                } else {
                    *wedge
                };
            }
        }
        ring.survivors
            .iter()
            .for_each(|survivor| self.triangles[survivor.corner as usize / 4].face = survivor.new);

        let lost = self.points[ends[gone] as usize];
        let point = &mut self.points[ends[kept] as usize];
        let position = placement.position;
        self.quadrics[ends[kept] as usize] = plan.quadric.about(position - plan.middle).store();
        point.doubt = most(point.doubt, lost.doubt) + placement.doubt;
        point.reach = (point.reach + point.position.distance(position))
            .max(lost.reach + lost.position.distance(position));
        point.valence += lost.valence;
        point.on_rim |= lost.on_rim;
        point.position = position;
    }

    #[inline(always)]
    fn merge_wedges(&mut self, layer: usize, gone: u32, kept: u32) {
        if layer == NORMALS {
            return self.normals.merge(gone, kept);
        }
        self.paints.merge(gone, kept);
        let pairs = self.paints.width() / 2;
        for pair in 0..pairs {
            let other = self.paint_ranges[gone as usize * pairs + pair];
            let range = &mut self.paint_ranges[kept as usize * pairs + pair];
            *range = range.min(other);
        }
    }

    /// Removes the edge's triangles, and joins the two edges that each leaves.
    fn close_gap(&mut self, edge: u32, kept: usize, bucket: usize) {
        let kept = self.corner([edge, next(edge)][kept]).point;
        let Corner { opposite, .. } = *self.corner(edge);
        for side in [edge, opposite].into_iter().filter(|&side| side != NONE) {
            let outer = [
                self.corner(next(side)).opposite,
                self.corner(previous(side)).opposite,
            ];
            for (corner, across) in [(outer[0], outer[1]), (outer[1], outer[0])] {
                if corner != NONE {
                    self.corner_mut(corner).opposite = across;
                }
            }
            let tip = self.corner(previous(side)).point;
            self.remove_triangle(side / 4);
            for (point, corners) in [(kept, 2), (tip, 1)] {
                let point = &mut self.points[point as usize];
                (point.valence, point.changed) = (point.valence - corners, self.removed as u32);
            }
            let joined = outer[0].min(outer[1]);
            if joined != NONE
                && outer
                    .iter()
                    .all(|&corner| corner == NONE || !self.queue.holds(corner))
            {
                self.queue.push(joined, bucket);
            }
        }
    }
}
