//! The triangles round an edge, and whether a collapse would leave them sound.

use glam::{BVec4A, Vec3A, Vec4};
use wsg_formats::NONE;

use super::{MOST_TRIANGLES, NEXT, PREVIOUS, Patch, Triangle, least, most, next, previous};
use crate::geometry::{
    lanes::{Lanes, Vector, each},
    measure::squared_distances,
};

/// The least height of a new triangle for its length.
const THINNEST: f32 = 1e-3;
// The least cosines between a face's new normal and: its old one; the ring's mean; its neighbour's.
const MOST_TURN: f32 = 0.25;
const MOST_TILT: f32 = 0.1;
const MOST_FOLD: f32 = -0.3;
/// The share of the ring's area that a collapse along a rim must keep.
const RIM_AREA: f32 = 0.7;

/// A triangle that outlives the collapse.
#[derive(Clone, Copy)]
pub struct Survivor {
    /// Its corner at an end of the edge.
    pub corner: u32,
    /// Its neighbour's face across the far edge.
    across: Vec4,
    /// Its other two corners, from the edge's middle.
    far: [Vec3A; 2],
    /// Their sites.
    sites: [u32; 2],
    /// Its face as it is, and as it would be.
    old: Vec4,
    pub new: Vec4,
}

/// Scratch space for the collapse in hand.
#[derive(Default)]
pub struct Ring {
    pub survivors: Vec<Survivor>,
    /// How many of them belong to the edge's first end.
    pub first_count: usize,
    /// The sum of all old faces' normals times their areas, and of their areas.
    pub area_normal: Vec3A,
    pub area: f32,
    /// The volume that moving both ends to the middle would add, times three.
    pub volume: f32,
    /// By site, the last stamp that it was marked with.
    marks: Vec<u32>,
    stamp: u32,
}

impl Ring {
    pub fn new(points: usize) -> Self {
        Self {
            marks: vec![0; points],
            ..Self::default()
        }
    }

    /// 1 if the old faces all point one way, down to 0 if they cancel.
    pub fn flatness(&self) -> f32 {
        self.area_normal.length() / self.area.max(f32::MIN_POSITIVE)
    }
}

impl Patch<'_> {
    /// Gathers the triangles round the ends that are not locked, unless the collapse would change
    /// the topology: the ends may share no neighbour but the tips of the edge's own triangles.
    #[inline(always)]
    pub(super) fn gather(&mut self, edge: u32, middle: Vec3A, ring: &mut Ring) -> Option<()> {
        let opposite = self.corner(edge).opposite;
        let other = if opposite == NONE { edge } else { opposite };
        let ends = [self.corner(edge).point, self.corner(next(edge)).point];
        let tips = [
            self.corner(previous(edge)).point,
            self.corner(previous(other)).point,
        ];
        ring.survivors.clear();
        let site = |point: u32| self.points[point as usize].site;
        let (end_sites, tip_sites) = (
            [site(ends[0]), site(ends[1])],
            [site(tips[0]), site(tips[1])],
        );
        let mut clash = opposite != NONE && tip_sites[0] == tip_sites[1];
        ring.stamp += 2;

        let weighted = |face: Vec4| Vec3A::from_vec4(face) * face.w;
        let across = if opposite == NONE {
            Vec4::ZERO
        } else {
            self.face(opposite)
        };
        let (mut area_normal, mut area) = (
            weighted(self.face(edge)) + weighted(across),
            self.face(edge).w + across.w,
        );
        ring.volume = 0.0;
        // Round a closed end, the survivors lie after one of the edge's triangles and before the other.
        for (side, (after, before)) in [(edge, next(other)), (other, next(edge))]
            .into_iter()
            .enumerate()
        {
            ring.first_count = ring.survivors.len();
            let end = &self.points[ends[side] as usize];
            if end.locked {
                continue;
            }
            let (start, stop) = if end.on_rim {
                (self.rewind([edge, next(edge)][side]), NONE)
            } else {
                (self.around(after), before)
            };
            match end.on_rim {
                true => self.walk::<true>(start, stop, [edge / 4, other / 4], middle, ring),
                false => self.walk::<false>(start, stop, [NONE; 2], middle, ring),
            }
            let (own_mark, other_mark) = (ring.stamp + side as u32, ring.stamp + 1 - side as u32);
            let mut is_taken = |site: u32| {
                let is_shared =
                    std::mem::replace(&mut ring.marks[site as usize], own_mark) == other_mark;
                (site == end_sites[1 - side])
                    | (is_shared & (site != tip_sites[0]) & (site != tip_sites[1]))
            };
            let mut sum = Vec3A::ZERO;
            for survivor in &ring.survivors[ring.first_count..] {
                clash |= is_taken(survivor.sites[0]) | (end.on_rim && is_taken(survivor.sites[1]));
                (sum, area) = (sum + weighted(survivor.old), area + survivor.old.w);
            }
            area_normal += sum;
            ring.volume += sum.dot(middle - end.position);
            // Closed fans that touch at one vertex show only now, by their count.
            if ring.survivors.len() - ring.first_count + 1 + usize::from(opposite != NONE)
                != end.valence as usize
            {
                self.points[ends[side] as usize].locked = true;
                return None;
            }
        }
        (ring.area_normal, ring.area) = (area_normal, area);
        let site = |point: u32| self.points[point as usize].site;
        let locked = [
            self.points[ends[0] as usize].locked,
            self.points[ends[1] as usize].locked,
        ];
        let count = ring.survivors.len();
        if clash || count > MOST_TRIANGLES {
            return None;
        }
        if let Some(side) = locked.iter().position(|&locked| locked) {
            self.check_locked_end(ends[side], tips, ring)?;
        }
        // What is left of a tetrahedron is two triangles back to back.
        let flattens = |survivor: &Survivor| {
            let across = self.corner(next(survivor.corner)).opposite;
            let fixed = || {
                (locked[0] || locked[1]) && tips.iter().all(|&tip| self.points[tip as usize].locked)
            };
            if across == NONE {
                fixed()
            } else {
                ends.map(site)
                    .contains(&self.point_at(previous(across)).site)
            }
        };
        (count > 2 || opposite == NONE || !ring.survivors.iter().any(flattens)).then_some(())
    }

    /// Adds the triangles round a point from `corner` until `stop`, but for those in `skipped`.
    #[inline(never)]
    fn walk<const ON_RIM: bool>(
        &self,
        mut corner: u32,
        stop: u32,
        skipped: [u32; 2],
        middle: Vec3A,
        ring: &mut Ring,
    ) {
        while corner != stop {
            let Triangle { corners, face } = &self.triangles[corner as usize / 4];
            let (near, far) = (
                &corners[NEXT[corner as usize % 4]],
                &corners[PREVIOUS[corner as usize % 4]],
            );
            if !(ON_RIM && skipped.contains(&(corner / 4))) {
                let (p, q) = (
                    &self.points[near.point as usize],
                    &self.points[far.point as usize],
                );
                let across = self.triangles.get(near.opposite as usize / 4);
                ring.survivors.push(Survivor {
                    corner,
                    sites: [p.site, q.site],
                    across: *across.map_or(face, |across| &across.face),
                    far: [p.position - middle, q.position - middle],
                    old: *face,
                    new: *face,
                });
            }
            corner = far.opposite;
        }
    }

    /// A locked point's triangles may lie in other tiles, so its would-be neighbours are asked
    /// instead whether they know it already. Those that are locked cannot tell.
    fn check_locked_end(&self, end: u32, tips: [u32; 2], ring: &Ring) -> Option<()> {
        let site = self.points[end as usize].site;
        for survivor in &ring.survivors {
            for corner in [next(survivor.corner), previous(survivor.corner)] {
                if tips.contains(&self.corner(corner).point) {
                    continue;
                }
                let point = self.point_at(corner);
                let is_stranger = |at: u32| {
                    self.point_at(next(at)).site != site && self.point_at(previous(at)).site != site
                };
                if point.locked
                    || self.fan(corner).take_while(|&at| is_stranger(at)).count()
                        != point.valence as usize
                {
                    return None;
                }
            }
        }
        Some(())
    }
}

impl Ring {
    /// After [`Self::try_offset`]: how far the edge's ends, at plus and minus `half`, lie from the
    /// new faces, or a rim has moved outward; at least `floor`.
    pub fn retreat(&self, offset: Vec3A, half: Vec3A, on_rim: bool, floor: f32) -> f32 {
        let gap = |end: Vec3A| {
            let mut nearest = end.distance_squared(offset);
            for four in self.survivors.chunks(4) {
                if nearest <= floor * floor {
                    break;
                }
                let far =
                    |corner: usize| Lanes::of(|lane| four[lane.min(four.len() - 1)].far[corner]);
                let squares =
                    squared_distances(Lanes::splat(end), [Lanes::splat(offset), far(0), far(1)]);
                nearest = least(nearest, squares.min_element());
            }
            nearest
        };
        let gained = self.new_area() - self.area;
        let advance = if on_rim {
            least(gained / half.length(), half.length())
        } else {
            0.0
        };
        most(most(advance, floor), most(gap(-half), gap(half)).sqrt())
    }

    /// Works out the faces for a merged point at `offset` from the middle. If none flips, folds or
    /// vanishes, gives how far the point lies from the old faces' planes.
    pub fn try_offset(&mut self, offset: Vec3A, on_rim: bool) -> Option<f32> {
        let (mean, offset) = (
            Lanes::splat(self.area_normal.normalize_or_zero()),
            Lanes::splat(offset),
        );
        // The least of: y, z, agreement with the mean, and agreement with the neighbour across.
        let (mut old_worst, mut new_worst) = ([Vec4::ONE; 4], [Vec4::ONE; 4]);
        let (mut distances, mut sound) = (Vec4::ZERO, BVec4A::TRUE);
        for four in self.survivors.chunks_mut(4) {
            let survivor = |lane: usize| &four[lane.min(four.len() - 1)];
            let far = |corner: usize| Lanes::of(|lane| survivor(lane).far[corner]) - offset;
            let (p, q) = (far(0), far(1));
            let (old, old_area) = Lanes::with_w(|lane| survivor(lane).old);
            let (across, _) = Lanes::with_w(|lane| survivor(lane).across);
            let cross = p.cross(q);
            let twice_area = cross.dot(cross).sqrt();
            let new = cross * (1.0 / (twice_area + f32::MIN_POSITIVE));
            for (survivor, face) in four.iter_mut().zip(new.extend(twice_area * 0.5)) {
                survivor.new = face;
            }
            let thinnest = (p.dot(p) + q.dot(q)) * THINNEST;
            // The normal of a triangle with almost no area means nothing.
            let counts = (old_area * 2.0).cmpgt(thinnest * 0.01);
            let is_whole = old.dot(new).cmpgt(Vec4::splat(MOST_TURN))
                & twice_area.cmpgt(thinnest.min(old_area));
            sound &= (counts & is_whole) | (!counts & new.dot(mean).cmpge(Vec4::ZERO));
            for (worst, normal) in [(&mut old_worst, old), (&mut new_worst, new)] {
                let values = [normal.y, normal.z, normal.dot(mean), normal.dot(across)];
                *worst = each!(|i| worst[i].min(Vec4::select(counts, values[i], Vec4::ONE)));
            }
            distances = distances.max(Vec4::select(counts, old.dot(p).abs(), Vec4::ZERO));
        }
        let least_of_each = |worst: [Vec4; 4]| {
            let (Lanes { x, y, z }, w) = Lanes::with_w(|i| worst[i]);
            x.min(y).min(z.min(w))
        };
        let (old_worst, new_worst) = (least_of_each(old_worst), least_of_each(new_worst));
        // Where all faces point up, as on a height field with y or z up, they keep doing so.
        let upward = Vec4::select(
            old_worst.cmpgt(Vec4::ZERO),
            (old_worst * 0.5).min(Vec4::splat(0.02)),
            Vec4::NEG_INFINITY,
        );
        let folded = (old_worst - 0.1).min(Vec4::new(0.0, 0.0, MOST_TILT, MOST_FOLD));
        sound &= new_worst.cmpge(Vec4::new(upward.x, upward.y, folded.z, folded.w));
        // A rim does not eat into its surface, which is what keeps cards and ribbons whole.
        let keeps_area = !on_rim || self.new_area() >= self.area * RIM_AREA;
        (sound.all() && keeps_area && !self.survivors.is_empty()).then(|| distances.max_element())
    }

    fn new_area(&self) -> f32 {
        self.survivors.iter().map(|survivor| survivor.new.w).sum()
    }
}
