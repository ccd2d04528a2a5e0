//! What a collapse costs, and where its point goes. Edges are costed four at a time.

use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

use super::{NORMALS, PAINT, Patch, Point, Quadric, bucket_of, most, next};
use crate::geometry::lanes::{Lanes, Vector, each};

/// What an edge's squared length adds to its mean squared error.
const TIE_BREAK: f32 = 1e-7;
/// Along directions flatter than this, the merged point stays near the edge's middle.
const DAMPING: f32 = 1e-4;
/// How far from the middle the merged point may go, in half edges.
const FARTHEST: f32 = 2.0;
/// A point on the edge goes to an end from this share of the way, so corners of an outline stay.
const SNAP: f32 = 0.8;

/// Where the merged point may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    Anywhere,
    /// To the edge's first end.
    First,
    Second,
    /// The edge must stay.
    Nowhere,
    /// Anywhere on the edge.
    Edge,
    /// To either end.
    Ends,
}

impl Freedom {
    /// By end: the freedom when that end may not move.
    pub const FIXED: [Self; 2] = [Self::First, Self::Second];

    #[inline(always)]
    fn of(ends: [&Point; 2], along_rim: bool) -> Self {
        use Freedom::*;
        let is_held = |end: &Point| usize::from(end.locked | (end.on_rim & !along_rim));
        let by_ends = [
            [Anywhere, Edge][usize::from(along_rim)],
            First,
            Second,
            Nowhere,
        ];
        by_ends[is_held(ends[0]) + 2 * is_held(ends[1])]
    }

    /// In half edges from the middle: the least and greatest share along the edge; the share from
    /// which it snaps to an end; and the squared distance within which it may leave the edge.
    #[inline(always)]
    fn limits(self) -> Vec4 {
        const LIMITS: [Vec4; 6] = [
            Vec4::new(-1.0, 1.0, SNAP, FARTHEST * FARTHEST),
            Vec4::new(-1.0, -1.0, 0.0, -1.0),
            Vec4::new(1.0, 1.0, 0.0, -1.0),
            Vec4::ZERO,
            Vec4::new(-1.0, 1.0, SNAP, -1.0),
            Vec4::new(-1.0, 1.0, 0.0, -1.0),
        ];
        LIMITS[self as usize]
    }
}

/// Collapses as they would be now: one, or four side by side.
pub struct Plan<V: Vector = Vec3A> {
    /// About the edge's middle.
    pub quadric: Quadric<V>,
    pub middle: V,
    /// From the middle to the second end.
    pub half: V,
    /// From the middle to the merged point.
    pub offset: V,
    tie_break: V::Scalar,
}

impl Plan {
    /// The bucket for putting the merged point at `offset`.
    pub fn bucket_at(&self, offset: Vec3A) -> usize {
        bucket(self.quadric.at(offset), self.tie_break, self.quadric.weight)
    }
}

#[inline(always)]
fn bucket(error: f32, tie_break: f32, weight: f32) -> usize {
    bucket_of(most(error, 0.0) + tie_break, weight)
}

/// The best collapses of four edges.
pub struct Plans {
    lanes: Plan<Lanes>,
    pub freedoms: [Freedom; 4],
    pub buckets: [usize; 4],
}

impl Plans {
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Plan {
        let all = &self.lanes;
        Plan {
            quadric: all.quadric.lane(lane),
            middle: all.middle.lane(lane),
            half: all.half.lane(lane),
            offset: all.offset.lane(lane),
            tie_break: all.tie_break.as_ref()[lane],
        }
    }
}

impl Patch<'_> {
    /// For a layer, the wedges that the edge's triangle merges, and those of the triangle across.
    #[inline(always)]
    pub(super) fn wedge_pairs(&self, edge: u32, layer: usize) -> [[u32; 2]; 2] {
        let wedge = |corner: u32| self.corner(corner).wedges[layer];
        let (near, opposite) = ([wedge(edge), wedge(next(edge))], self.corner(edge).opposite);
        [
            near,
            if !self.has_seams[layer] || opposite == NONE {
                near
            } else {
                [wedge(next(opposite)), wedge(opposite)]
            },
        ]
    }

    #[inline(always)]
    fn add_cost(
        &self,
        layer: usize,
        pairs: [[u32; 2]; 4],
        at: Lanes,
        quadric: &mut Quadric<Lanes>,
    ) {
        match layer {
            NORMALS => self.normals.add_cost(pairs, at, quadric),
            _ => self.paints.add_cost(pairs, at, quadric),
        }
    }

    /// Plans up to four edges. Spare lanes repeat the last.
    #[inline(never)]
    pub(super) fn plan(&self, edges: &[u32]) -> Plans {
        let edges: [u32; 4] = edges
            .try_into()
            .unwrap_or_else(|_| each!(|lane| edges[lane.min(edges.len() - 1)]));
        let corners = each!(|lane| [self.corner(edges[lane]), self.corner(next(edges[lane]))]);
        let ends = each!(|lane| [corners[lane][0].point, corners[lane][1].point]);
        let points = each!(|lane| [
            &self.points[ends[lane][0] as usize],
            &self.points[ends[lane][1] as usize]
        ]);
        let point = |lane: usize, end: usize| points[lane][end];
        let mut freedoms = [Freedom::Anywhere; 4];
        let is_bound = |any: bool, point: &&Point| any | point.locked | point.on_rim;
        if points.as_flattened().iter().fold(false, is_bound) {
            freedoms = each!(|lane| Freedom::of(points[lane], corners[lane][0].opposite == NONE));
        }
        let first = Lanes::of(|lane| point(lane, 0).position);
        let half = (Lanes::of(|lane| point(lane, 1).position) - first) * Vec4::splat(0.5);
        let middle = first + half;
        let [of_first, of_second] = [
            Quadric::load(each!(|lane| &self.quadrics[ends[lane][0] as usize])),
            Quadric::load(each!(|lane| &self.quadrics[ends[lane][1] as usize])),
        ];
        let mut quadric = of_first
            .about(half)
            .plus(&of_second.about(half * Vec4::NEG_ONE));

        let at = middle - Lanes::splat(self.origin);
        for layer in [NORMALS, PAINT] {
            let near = each!(|lane| [
                corners[lane][0].wedges[layer],
                corners[lane][1].wedges[layer]
            ]);
            self.add_cost(layer, near, at, &mut quadric);
            if !self.has_seams[layer] {
                continue;
            }
            let pairs = each!(|lane| self.wedge_pairs(edges[lane], layer));
            if pairs.iter().any(|[near, far]| near != far) {
                let across = each!(|lane| {
                    let [near, far] = pairs[lane];
                    // Where a paint seam ends, one wedge would have to take two values.
                    if layer == PAINT && (near[0] == far[0]) != (near[1] == far[1]) {
                        freedoms[lane] = Freedom::Nowhere;
                    }
                    // A wedge merges with itself at no cost.
                    if near == far { [far[0]; 2] } else { far }
                });
                self.add_cost(layer, across, at, &mut quadric);
            }
        }
        let source = self.round.frame.source;
        if !source.motions.is_empty() {
            self.poses.add_cost(ends, at, &mut quadric);
            // Weights and morph deltas are inherited whole, so the point stays where they belong.
            for (lane, freedom) in freedoms.iter_mut().enumerate() {
                let motion =
                    |end| source.motion(self.vertices[point(lane, end).vertex as usize].point);
                if matches!(freedom, Freedom::Anywhere | Freedom::Edge) && motion(0) != motion(1) {
                    *freedom = Freedom::Ends;
                }
            }
        }

        let (shares, farthest) = Lanes::with_w(|lane| freedoms[lane].limits());
        let (mut offset, length_squared) = (quadric.minimum(DAMPING), half.dot(half));
        let is_free = offset.dot(offset).cmplt(farthest * length_squared);
        if !is_free.all() {
            let share = quadric
                .minimum_along(half, DAMPING)
                .clamp(shares.x, shares.y);
            let share = Vec4::select(
                share.abs().cmpge(shares.z),
                Vec4::ONE.copysign(share),
                share,
            );
            offset = Lanes::select(is_free, offset, half * share);
        }
        // On flat ground short edges go first, in no regular order, so triangles grow evenly.
        let shuffle = each!(|lane| f32::from_bits(
            edges[lane].wrapping_mul(0x9e37_79b9) >> 9 | 1f32.to_bits()
        ));
        let tie_break = length_squared * quadric.weight * Vec4::from(shuffle) * TIE_BREAK;
        let error = quadric.at(offset);
        Plans {
            buckets: each!(|lane| bucket(error[lane], tie_break[lane], quadric.weight[lane])),
            freedoms,
            lanes: Plan {
                quadric,
                middle,
                half,
                offset,
                tie_break,
            },
        }
    }
}
