//! Quadric edge collapse within one tile.
//!
//! This is our own, not meshoptimizer's, for what that one does not offer: it can pause and go on,
//! so that tiles share one cost limit; it keeps surfaces manifold and unfolded; and it places
//! vertices so that volume is kept, which is most of why its error is lower.
//!
//! Terms: a *point* is one fan of triangles round a position. A *wedge* is a run of that fan with
//! one value of a layer (normals, or paint: primitive, UVs and colour); a *seam* lies between two
//! wedges. Corner `3 * triangle + i` also names the edge from it to the triangle's next corner.

mod apply;
mod build;
mod cost;
mod fields;
mod finish;
mod quadric;
mod queue;
mod ring;

use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

pub use self::{
    build::Round,
    finish::{KEPT, Piece},
    queue::{BUCKETS, bucket_of},
};
use self::{fields::Fields, quadric::Quadric, queue::Queue, ring::Ring};
use super::tiles::Tile;

const NORMALS: usize = 0;
const PAINT: usize = 1;

#[derive(Clone, Copy)]
struct Corner {
    /// [`NONE`] once the triangle is gone.
    point: u32,
    /// The same edge in the triangle across it, or [`NONE`] on a border.
    opposite: u32,
    wedges: [u32; 2],
}

#[derive(Clone, Copy)]
struct Point {
    /// About `position`, where single precision is enough however far the mesh spreads.
    quadric: Quadric,
    position: Vec3A,
    doubt: f32,
    reach: f32,
    /// One of the tile's vertices here, before any collapse.
    vertex: u32,
    /// Its own index or, if locked, that of the first point at its position.
    site: u32,
    /// It may take in other points, but never moves or changes.
    locked: bool,
    on_rim: bool,
}

/// A tile that is being simplified.
pub struct Patch<'a> {
    round: &'a Round<'a>,
    tile: &'a Tile,
    corners: Vec<Corner>,
    /// By triangle: the unit normal, and the area in `w`.
    faces: Vec<Vec4>,
    points: Vec<Point>,
    /// By wedge.
    layers: [Fields; 2],
    /// By point: its place in each trial pose.
    poses: Fields,
    /// By paint wedge and channel: the range of the values on its triangles.
    paint_ranges: Vec<[f32; 2]>,
    /// Where the fields' functions start from.
    origin: Vec3A,
    queue: Queue,
    /// The triangles of small parts, with the bucket in which each drops out, latest first.
    doomed: Vec<(u16, u32)>,
    ring: Ring,
    removed: usize,
}

fn next(corner: u32) -> u32 {
    if corner % 3 == 2 {
        corner - 2
    } else {
        corner + 1
    }
}

fn previous(corner: u32) -> u32 {
    if corner.is_multiple_of(3) {
        corner + 2
    } else {
        corner - 1
    }
}

impl Patch<'_> {
    /// The triangles removed so far.
    pub fn removed(&self) -> usize {
        self.removed
    }

    /// A rough count of the collapses and drops that wait in `bucket`.
    pub fn waiting(&self, bucket: usize) -> usize {
        let from = |bucket: usize| {
            self.doomed
                .partition_point(|&(due, _)| usize::from(due) >= bucket)
        };
        self.queue.len(bucket) + 2 * (from(bucket) - from(bucket + 1))
    }

    /// Collapses edges, cheapest first, while their bucket is under `end` and fewer than `most`
    /// triangles are removed. Parts due before `end` drop out whatever the count.
    pub fn advance(&mut self, end: usize, most: usize) {
        while let Some(&(due, triangle)) = self
            .doomed
            .last()
            .filter(|(due, _)| usize::from(*due) < end)
        {
            self.collapse_until(due.into(), most);
            self.doomed.pop();
            if self.corner(triangle * 3).point != NONE {
                self.remove_triangle(triangle);
            }
        }
        self.collapse_until(end, most);
    }

    fn collapse_until(&mut self, end: usize, most: usize) {
        while self.removed < most {
            let Some((edge, bucket)) = self.queue.pop(end) else {
                return;
            };
            let Corner {
                point, opposite, ..
            } = *self.corner(edge);
            if point == NONE || (opposite != NONE && self.queue.holds(opposite)) {
                continue;
            }
            // Costs only rise as points merge, so an edge is costed afresh only when its turn comes.
            let Some(plan) = self.plan(edge) else {
                continue;
            };
            if plan.bucket > bucket {
                self.queue.push(edge, plan.bucket);
            } else if !self.collapse(edge, &plan, bucket) {
                self.queue.postpone(edge, bucket);
            }
        }
    }

    fn corner(&self, corner: u32) -> &Corner {
        &self.corners[corner as usize]
    }

    fn point_at(&self, corner: u32) -> &Point {
        &self.points[self.corner(corner).point as usize]
    }

    fn remove_triangle(&mut self, triangle: u32) {
        self.corners[triangle as usize * 3..][..3]
            .iter_mut()
            .for_each(|corner| corner.point = NONE);
        self.removed += 1;
    }
}
