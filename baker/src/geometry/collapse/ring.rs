//! The triangles round an edge, and whether a collapse would leave them sound.

use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

use super::{Patch, build::MOST_TRIANGLES, next, previous};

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
    /// Its other two corners, from the edge's middle.
    far: [Vec3A; 2],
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
    fan: Vec<u32>,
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
    pub(super) fn gather(&self, edge: u32, middle: Vec3A, ring: &mut Ring) -> Option<()> {
        let opposite = self.corner(edge).opposite;
        let other = if opposite == NONE { edge } else { opposite };
        let ends = [self.corner(edge).point, self.corner(next(edge)).point];
        let tips = [
            self.corner(previous(edge)).point,
            self.corner(previous(other)).point,
        ];
        let site = |point: u32| self.points[point as usize].site;
        if opposite != NONE && site(tips[0]) == site(tips[1]) {
            return None;
        }
        let locked = ends.map(|end| self.points[end as usize].locked);
        ring.survivors.clear();
        ring.stamp += 2;
        let (mut area_normal, mut volume) = (Vec4::ZERO, 0.0);
        let mut add_face = |corner: u32, end_to_middle: Vec3A| {
            let face = self.faces[corner as usize / 3];
            let weighted = Vec3A::from_vec4(face) * face.w;
            area_normal += Vec4::from((weighted, face.w));
            volume += weighted.dot(end_to_middle);
            face
        };
        add_face(edge, Vec3A::ZERO);
        if opposite != NONE {
            add_face(opposite, Vec3A::ZERO);
        }
        // Marking these for both ends refuses any second way to them.
        let mut clash = false;
        for (side, start) in [edge, next(edge)].into_iter().enumerate() {
            ring.first_count = ring.survivors.len();
            if locked[side] {
                continue;
            }
            let end_to_middle = middle - self.points[ends[side] as usize].position;
            let far_end = site(ends[1 - side]);
            ring.fan.clear();
            let closed = self.walk_fan(start, &mut ring.fan);
            let mut tip_uses = 0;
            for &corner in &ring.fan {
                if corner / 3 == edge / 3 || corner / 3 == other / 3 {
                    continue;
                }
                let neighbours = [
                    self.corner(next(corner)).point,
                    self.corner(previous(corner)).point,
                ];
                let [p, q] = [
                    &self.points[neighbours[0] as usize],
                    &self.points[neighbours[1] as usize],
                ];
                for (neighbour, point) in [(neighbours[0], p), (neighbours[1], q)] {
                    let is_tip = (neighbour == tips[0]) | (neighbour == tips[1]);
                    let mark = &mut ring.marks[point.site as usize];
                    clash |= (point.site == far_end)
                        | (!is_tip & (*mark == ring.stamp + 1 - side as u32));
                    *mark = ring.stamp + side as u32;
                    tip_uses += usize::from(is_tip);
                }
                let far = [p.position - middle, q.position - middle];
                let old = add_face(corner, end_to_middle);
                ring.survivors.push(Survivor {
                    corner,
                    far,
                    old,
                    new: old,
                });
            }
            clash |= tip_uses > 2 || (closed && ring.fan.len() < 3);
        }
        (ring.area_normal, ring.area, ring.volume) =
            (Vec3A::from_vec4(area_normal), area_normal.w, volume);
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

    /// A locked point's triangles may lie in other tiles, so its would-be neighbours are asked
    /// instead whether they know it already. Those that are locked cannot tell.
    fn check_locked_end(&self, end: u32, tips: [u32; 2], ring: &mut Ring) -> Option<()> {
        let site = self.points[end as usize].site;
        for survivor in &ring.survivors {
            for corner in [next(survivor.corner), previous(survivor.corner)] {
                if tips.contains(&self.corner(corner).point) {
                    continue;
                }
                if self.point_at(corner).locked {
                    return None;
                }
                ring.fan.clear();
                self.walk_fan(corner, &mut ring.fan);
                if ring.fan.iter().any(|&at| {
                    self.point_at(next(at)).site == site || self.point_at(previous(at)).site == site
                }) {
                    return None;
                }
            }
        }
        Some(())
    }

    /// Works out the faces for a merged point at `offset` from the middle. If none flips, folds or
    /// vanishes, gives how far the point lies from the old faces' planes.
    pub(super) fn try_offset(&self, offset: Vec3A, on_rim: bool, ring: &mut Ring) -> Option<f32> {
        let mean = ring.area_normal.normalize_or_zero();
        // Lanes: the worst of y, z, and agreement with the mean; and of agreement with the neighbour across.
        let (mut old_worst, mut new_worst) = (Vec4::ONE, Vec4::ONE);
        let (mut distance, mut area, mut sound) = (0.0f32, 0.0, true);
        for survivor in &mut ring.survivors {
            let (p, q) = (survivor.far[0] - offset, survivor.far[1] - offset);
            let cross = p.cross(q);
            let twice_area = cross.length();
            let (old, new) = (
                Vec3A::from_vec4(survivor.old),
                cross / twice_area.max(f32::MIN_POSITIVE),
            );
            survivor.new = Vec4::from((new, twice_area / 2.0));
            area += twice_area / 2.0;
            let thinnest = (p.length_squared() + q.length_squared()) * THINNEST;
            // The normal of a triangle with almost no area means nothing.
            if survivor.old.w * 2.0 > thinnest * 0.01 {
                sound &= (old.dot(new) > MOST_TURN) & (twice_area > thinnest.min(survivor.old.w));
                let across = self.corner(next(survivor.corner)).opposite as usize / 3;
                let across = Vec3A::from_vec4(*self.faces.get(across).unwrap_or(&survivor.old));
                old_worst = old_worst.min(Vec4::new(old.y, old.z, old.dot(mean), old.dot(across)));
                new_worst = new_worst.min(Vec4::new(new.y, new.z, new.dot(mean), new.dot(across)));
                distance = distance.max(old.dot(p).abs());
            } else {
                sound &= new.dot(mean) >= 0.0;
            }
        }
        // Where all faces point up, as on a height field with y or z up, they keep doing so.
        let upward = Vec4::select(
            old_worst.cmpgt(Vec4::ZERO),
            (old_worst * 0.5).min(Vec4::splat(0.02)),
            Vec4::NEG_INFINITY,
        );
        let folded = (old_worst - 0.1).min(Vec4::new(0.0, 0.0, MOST_TILT, MOST_FOLD));
        sound &= new_worst
            .cmpge(Vec4::new(upward.x, upward.y, folded.z, folded.w))
            .all();
        // A rim does not eat into its surface, which is what keeps cards and ribbons whole.
        sound &= !on_rim || area >= ring.area * RIM_AREA;
        (sound && !ring.survivors.is_empty()).then_some(distance)
    }
}
