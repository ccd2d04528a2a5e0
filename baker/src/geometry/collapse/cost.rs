//! What a collapse costs, and where its point goes.

use glam::Vec3A;
use wsg_formats::NONE;

use super::{NORMALS, PAINT, Patch, Quadric, bucket_of, most, next};

/// What an edge's squared length adds to its mean squared error.
const TIE_BREAK: f32 = 1e-7;
/// Along directions flatter than this, the merged point stays near the edge's middle.
const DAMPING: f32 = 1e-4;
/// How far from the middle the merged point may go, in half edges.
const FARTHEST: f32 = 2.0;

/// Where the merged point may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    /// To the end with this index.
    Fixed(usize),
    /// To either end.
    Ends,
    /// Anywhere on the edge.
    Edge,
    Anywhere,
}

/// A collapse as it would be now.
pub struct Plan {
    pub edge: u32,
    /// About the edge's middle.
    pub quadric: Quadric,
    pub middle: Vec3A,
    /// From the middle to the second end.
    pub half: Vec3A,
    /// From the middle to the merged point.
    pub offset: Vec3A,
    pub freedom: Freedom,
    pub bucket: usize,
}

impl Plan {
    /// The bucket for putting the merged point at `offset`.
    #[inline(always)]
    pub fn bucket_at(&self, offset: Vec3A) -> usize {
        // On flat ground short edges go first, in no regular order, so triangles grow evenly.
        let shuffle = f32::from_bits(self.edge.wrapping_mul(0x9e37_79b9) >> 9 | 1f32.to_bits());
        let tie_break = self.half.length_squared() * self.quadric.weight * shuffle * TIE_BREAK;
        bucket_of(
            most(self.quadric.at(offset), 0.0) + tie_break,
            self.quadric.weight,
        )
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
            if opposite == NONE {
                near
            } else {
                [wedge(next(opposite)), wedge(opposite)]
            },
        ]
    }

    /// The best collapse of an edge, unless it must stay.
    #[inline(always)]
    pub(super) fn plan(&self, edge: u32) -> Option<Plan> {
        let ends = [self.corner(edge).point, self.corner(next(edge)).point];
        let (a, b) = (
            &self.points[ends[0] as usize],
            &self.points[ends[1] as usize],
        );
        let mut freedom = Freedom::Anywhere;
        if a.locked | b.locked | a.on_rim | b.on_rim {
            let along_rim = self.corner(edge).opposite == NONE;
            freedom = match [a, b].map(|point| point.locked || (point.on_rim && !along_rim)) {
                [true, true] => return None,
                [true, false] => Freedom::Fixed(0),
                [false, true] => Freedom::Fixed(1),
                [false, false] => Freedom::Edge,
            };
        }
        let half = (b.position - a.position) * 0.5;
        let middle = a.position + half;
        let mut quadric = a.quadric.about(half).plus(&b.quadric.about(-half));
        let at = middle - self.origin;
        let (normals, paints) = (
            self.wedge_pairs(edge, NORMALS),
            self.wedge_pairs(edge, PAINT),
        );
        self.layers[NORMALS].add_cost(normals[0], at, &mut quadric);
        self.layers[PAINT].add_cost(paints[0], at, &mut quadric);
        if normals[0] != normals[1] {
            self.layers[NORMALS].add_cost(normals[1], at, &mut quadric);
        }
        if paints[0] != paints[1] {
            // Where a paint seam ends, one wedge would have to take two values.
            if paints[0][0] == paints[1][0] || paints[0][1] == paints[1][1] {
                return None;
            }
            self.layers[PAINT].add_cost(paints[1], at, &mut quadric);
        }
        if !self.round.frame.source.motions.is_empty() {
            self.poses.add_cost(ends, at, &mut quadric);
            // Weights and morph deltas are inherited whole, so the point stays where they belong.
            let motion = |vertex: u32| {
                self.round
                    .frame
                    .source
                    .motion(self.vertices[vertex as usize].point)
            };
            if !matches!(freedom, Freedom::Fixed(_)) && motion(a.vertex) != motion(b.vertex) {
                freedom = Freedom::Ends;
            }
        }

        let on_edge = || match quadric.minimum_along(half, DAMPING) {
            // Corners of an outline stay exactly where they are.
            share if share.abs() > 0.8 => half * share.signum(),
            share => half * share,
        };
        let offset = match freedom {
            Freedom::Anywhere => {
                let best = quadric.minimum(DAMPING);
                if best.length_squared() <= FARTHEST * FARTHEST * half.length_squared() {
                    best
                } else {
                    on_edge()
                }
            }
            Freedom::Edge => on_edge(),
            Freedom::Fixed(end) => [-half, half][end],
            Freedom::Ends => [-half, half][usize::from(quadric.at(half) < quadric.at(-half))],
        };
        let mut plan = Plan {
            edge,
            quadric,
            middle,
            half,
            offset,
            freedom,
            bucket: 0,
        };
        plan.bucket = plan.bucket_at(offset);
        Some(plan)
    }
}
