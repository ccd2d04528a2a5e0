//! Quadric edge collapse within one tile.
//!
//! This is our own, not meshoptimizer's, for what that one does not offer: it can pause and go on,
//! so that tiles share one cost limit; it keeps surfaces manifold and unfolded; and it places
//! vertices so that volume is kept.
//!
//! Terms: a *point* is one fan of triangles round a position. A *wedge* is a run of that fan with
//! one value of a layer (normals, or paint: primitive, UVs and colour); a *seam* lies between two
//! wedges. Corner `4 * triangle + i` also names the edge from it to the triangle's next corner.

mod apply;
mod connect;
mod cost;
mod fans;
mod fields;
mod finish;
mod quadric;
mod queue;
mod ring;
mod weigh;

use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

use self::{cost::Plan, fields::Fields, quadric::Quadric, queue::Queue, ring::Ring};
pub use self::{
    finish::{KEPT, Piece},
    queue::{BUCKETS, bucket_of, earliest_bucket},
};
use super::{
    equal::listed,
    surface::{Frame, Surface, Vertex},
    tiles::Tile,
};

const NORMALS: usize = 0;
const PAINT: usize = 1;
/// A point with more triangles is locked, since every collapse at it would visit them all.
const MOST_TRIANGLES: usize = 96;
/// Edges are costed this many at a time, which lets the processor overlap them.
const BATCH: usize = 16;

/// What the tiles of one round of collapses share.
pub struct Round<'a> {
    pub frame: &'a Frame<'a>,
    pub surface: &'a Surface,
    /// Of its triangles.
    pub mean_area: f32,
    /// By the source's point: whether it is pinned, or several tiles use it.
    pub locked: Vec<bool>,
    /// By primitive and paint channel: the distance that a change of one counts as.
    pub paint_scales: Vec<f32>,
    /// By the source's point: the bucket in which its part drops out. It may be empty.
    pub due: &'a [u16],
}

#[derive(Clone, Copy)]
struct Corner {
    /// [`NONE`] once the triangle is gone.
    point: u32,
    /// The same edge in the triangle across it, or [`NONE`] on a border.
    opposite: u32,
    wedges: [u32; 2],
}

/// One cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Triangle {
    corners: [Corner; 3],
    /// The unit normal, and the area in `w`.
    face: Vec4,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Point {
    position: Vec3A,
    doubt: f32,
    reach: f32,
    /// One of the tile's vertices here, before any collapse.
    vertex: u32,
    /// Its own index or, if locked, that of the first vertex at its position.
    site: u32,
    /// The triangles that have it as a corner.
    valence: u32,
    /// The count of removed triangles when it, or an edge of it, last changed.
    changed: u32,
    /// It may take in other points, but never moves or changes.
    locked: bool,
    on_rim: bool,
    /// About `position`, where single precision is enough however far the mesh spreads.
    quadric: Quadric,
}

/// A tile that is being simplified.
///
/// A vertex with no seam, rim or branching at it is its own point and wedges, with its own index.
/// The others' are numbered after those.
pub struct Patch<'a> {
    round: &'a Round<'a>,
    tile: &'a Tile,
    /// The tile's vertices as they were.
    vertices: Vec<Vertex>,
    triangles: Vec<Triangle>,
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

#[inline(always)]
fn next(corner: u32) -> u32 {
    corner & !3 | 0b00_10_01 >> (corner % 4 * 2) & 3
}

#[inline(always)]
fn previous(corner: u32) -> u32 {
    corner & !3 | 0b01_00_10 >> (corner % 4 * 2) & 3
}

/// One instruction, where `f32::min` spends several on NaN.
#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn widen(range: &mut [f32; 2], [low, high]: [f32; 2]) {
    *range = [least(range[0], low), most(range[1], high)];
}

impl<'a> Patch<'a> {
    pub fn new(round: &'a Round<'a>, tile: &'a Tile) -> Self {
        let vertices: Vec<Vertex> = tile
            .vertices
            .iter()
            .map(|&vertex| round.surface.vertices[vertex as usize])
            .collect();
        let links = connect::link(&vertices, &tile.triangles);
        let mut patch = Self {
            round,
            tile,
            origin: vertices
                .get(vertices.len() / 2)
                .map_or(Vec3A::ZERO, |vertex| vertex.position.into()),
            vertices,
            triangles: links.triangles,
            points: Vec::new(),
            layers: Default::default(),
            poses: Fields::default(),
            paint_ranges: Vec::new(),
            queue: Queue::new(tile.triangles.len() * 4),
            doomed: Vec::new(),
            ring: Ring::default(),
            removed: 0,
        };
        let wedges = patch.find_fans(&links.sites);
        patch.ring = Ring::new(patch.points.len());
        let edges = patch.edges();
        patch.weigh(&wedges, &edges);
        for edge in edges {
            if let Some(plan) = patch.plan(edge) {
                patch.queue.push(edge, plan.bucket);
            }
        }
        if !round.due.is_empty() {
            let due = tile
                .triangles
                .iter()
                .map(|triangle| round.due[patch.vertices[triangle[0] as usize].point as usize]);
            patch.doomed = due.zip(0..).filter(|&(due, _)| due != u16::MAX).collect();
            patch.doomed.sort_unstable_by(|a, b| b.cmp(a));
        }
        patch
    }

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

    /// Collapses edges, cheapest first, while their bucket is under `end` and fewer than `quota`
    /// triangles are removed. Parts due before `end` drop out whatever the count.
    pub fn advance(&mut self, end: usize, quota: usize) {
        let mut plans = Vec::with_capacity(BATCH);
        loop {
            let doomed = self.doomed.pop_if(|(due, _)| usize::from(*due) < end);
            let until = doomed.map_or(end, |(due, _)| due.into());
            while self.removed < quota
                && let Some(bucket) = self.queue.lowest_under(until)
            {
                self.collapse_batch(bucket, quota, &mut plans);
            }
            let Some((_, triangle)) = doomed else { return };
            if self.corner(triangle * 4).point != NONE {
                self.remove_triangle(triangle);
            }
        }
    }

    /// Costs only rise as points merge, so an edge is costed afresh only when its turn comes.
    fn collapse_batch(&mut self, bucket: usize, quota: usize, plans: &mut Vec<Plan>) {
        let (mut edges, mut count) = ([0; BATCH], 0);
        while count < BATCH
            && let Some(edge) = self.queue.pop(bucket)
        {
            let Corner {
                point, opposite, ..
            } = *self.corner(edge);
            edges[count] = edge;
            count += usize::from(
                (point != NONE)
                    & !self
                        .queue
                        .holds(if opposite == NONE { edge } else { opposite }),
            );
        }
        plans.clear();
        for &edge in &edges[..count] {
            if self.queue.is_hopeless(edge, || self.changed(edge) as u16) {
                self.queue.postpone(edge, bucket, self.changed(edge) as u16);
            } else {
                plans.extend(self.plan(edge));
            }
        }
        count = 0;
        for (index, plan) in (0..).zip(&*plans) {
            edges[count] = index;
            count += usize::from(plan.bucket <= bucket);
            self.queue
                .push_if(plan.bucket > bucket, plan.edge, plan.bucket);
        }
        let planned_at = self.removed as u32;
        for plan in edges[..count].iter().map(|&index| &plans[index as usize]) {
            let edge = plan.edge;
            if self.corner(edge).point == NONE || self.queue.holds(edge) {
                continue;
            }
            if self.removed >= quota || self.changed(edge) > planned_at {
                self.queue.push(edge, bucket);
            } else {
                self.collapse(plan, bucket);
            }
        }
    }

    /// When either end of an edge last changed.
    #[inline(always)]
    fn changed(&self, edge: u32) -> u32 {
        self.point_at(edge)
            .changed
            .max(self.point_at(next(edge)).changed)
    }

    /// Each edge once.
    fn edges(&self) -> Vec<u32> {
        let is_first = |edge: u32| edge % 4 < 3 && edge < self.corner(edge).opposite;
        listed((0..self.triangles.len() as u32 * 4).map(is_first))
    }

    #[inline(always)]
    fn corner(&self, corner: u32) -> &Corner {
        &self.triangles[corner as usize / 4].corners[corner as usize % 4]
    }

    #[inline(always)]
    fn corner_mut(&mut self, corner: u32) -> &mut Corner {
        &mut self.triangles[corner as usize / 4].corners[corner as usize % 4]
    }

    #[inline(always)]
    fn face(&self, corner: u32) -> Vec4 {
        self.triangles[corner as usize / 4].face
    }

    #[inline(always)]
    fn point_at(&self, corner: u32) -> &Point {
        &self.points[self.corner(corner).point as usize]
    }

    /// The next corner round the same point, or [`NONE`] at a border.
    #[inline(always)]
    fn around(&self, corner: u32) -> u32 {
        self.corner(previous(corner)).opposite
    }

    /// The tile's vertex at a corner, before any collapse.
    fn vertex_at(&self, corner: u32) -> u32 {
        self.tile.triangles[corner as usize / 4][corner as usize % 4]
    }

    /// The UVs and colour of one of the tile's vertices.
    fn paint(&self, vertex: u32) -> &'a [f32] {
        self.round
            .surface
            .paint(self.tile.vertices[vertex as usize])
    }

    fn paint_scales(&self, vertex: &Vertex) -> &'a [f32] {
        let width = self.round.frame.paint_width();
        &self.round.paint_scales[self.round.frame.source.primitive_of(vertex.source) * width..]
            [..width]
    }

    fn remove_triangle(&mut self, triangle: u32) {
        self.triangles[triangle as usize]
            .corners
            .iter_mut()
            .for_each(|corner| corner.point = NONE);
        self.removed += 1;
    }
}
