//! Carries out a collapse.

use glam::Vec3A;
use wsg_formats::NONE;

use super::{
    Corner, NORMALS, PAINT, Patch, Ring,
    cost::{Freedom, Plan},
    earliest_bucket, next, previous, widen,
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
}

impl Patch<'_> {
    /// Collapses an edge whose turn came in `bucket`, unless that would harm the surface.
    pub(super) fn collapse(&mut self, plan: &Plan, bucket: usize) {
        let edge = plan.edge;
        let mut ring = std::mem::take(&mut self.ring);
        match self
            .gather(edge, plan.middle, &mut ring)
            .and_then(|()| self.place(edge, plan, bucket, &mut ring))
        {
            None => self.queue.postpone(edge, bucket, self.changed(edge) as u16),
            Some(placement) => {
                let earliest = earliest_bucket(placement.doubt, self.round.mean_area);
                if earliest > bucket {
                    self.queue.push(edge, earliest);
                } else {
                    self.merge(edge, plan, &placement, &ring);
                    self.close_gap(edge, placement.kept, bucket);
                }
            }
        }
        self.ring = ring;
    }

    /// The first sound one of: the best place, moved so that volume is kept; each end; the middle.
    fn place(&self, edge: u32, plan: &Plan, bucket: usize, ring: &mut Ring) -> Option<Placement> {
        let ends = [self.point_at(edge), self.point_at(next(edge))];
        let along_rim = self.corner(edge).opposite == NONE;
        let frame = self.round.frame;
        // A point may have been locked since the plan was made.
        if (0..2).any(|end| ends[end].locked && plan.freedom != Freedom::Fixed(end)) {
            return None;
        }
        let flatness = ring.flatness();
        let attempt = |offset: Vec3A, keep_volume: bool, ring: &mut Ring| {
            let kept = match plan.freedom {
                Freedom::Fixed(end) => end,
                _ => usize::from(offset.dot(plan.half) > 0.0),
            };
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
                true => ring.retreat(position - plan.middle, plan.half, along_rim),
                false => 0.0,
            };
            let typical =
                (plan.quadric.at(offset).max(0.0) / plan.quadric.weight.max(1e-18)).sqrt();
            let doubt = distance.max(typical).max(retreat);
            (distance.max(retreat) <= frame.size * LARGEST_STEP).then_some(Placement {
                position,
                kept,
                doubt,
            })
        };
        let is_free = matches!(plan.freedom, Freedom::Anywhere | Freedom::Ends) && !along_rim;
        if let Some(placement) = attempt(plan.offset, is_free, ring) {
            return Some(placement);
        }
        let others = [-plan.half, plan.half, Vec3A::ZERO];
        let others = match plan.freedom {
            Freedom::Fixed(_) => &[],
            Freedom::Ends => &others[..2],
            Freedom::Edge | Freedom::Anywhere => &others[..],
        };
        let affordable = |offset: &&Vec3A| plan.bucket_at(**offset) <= bucket + SECOND_BEST_BUCKETS;
        others
            .iter()
            .filter(affordable)
            .find_map(|&offset| attempt(offset, false, ring))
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
        point.quadric = plan.quadric.about(position - plan.middle);
        point.doubt = point.doubt.max(lost.doubt) + placement.doubt;
        point.reach = (point.reach + point.position.distance(position))
            .max(lost.reach + lost.position.distance(position));
        point.valence += lost.valence;
        point.on_rim |= lost.on_rim;
        point.position = position;
    }

    fn merge_wedges(&mut self, layer: usize, gone: u32, kept: u32) {
        self.layers[layer].merge(gone, kept);
        let width = if layer == PAINT {
            self.layers[PAINT].width
        } else {
            0
        };
        for channel in 0..width {
            let range = self.paint_ranges[gone as usize * width + channel];
            widen(
                &mut self.paint_ranges[kept as usize * width + channel],
                range,
            );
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
