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

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

use self::{
    cost::{Freedom, Plans},
    fields::Fields,
    quadric::{Quadric, Stored},
    queue::Queue,
    ring::Ring,
};
pub use self::{
    finish::{KEPT, Piece},
    queue::{BUCKETS, bucket_of, earliest_bucket},
};
use super::{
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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Corner {
    /// [`NONE`] once the triangle is gone.
    point: u32,
    /// The same edge in the triangle across it, or [`NONE`] on a border.
    opposite: u32,
    wedges: [u32; 2],
}

/// One cache line, and as large as four corners.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Triangle {
    corners: [Corner; 3],
    /// The unit normal, and the area in `w`.
    face: Vec4,
}

#[derive(Clone, Copy)]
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
    /// By point, and about its position, where single precision is enough however far the mesh spreads.
    quadrics: Vec<Stored>,
    /// By layer: whether any point has several wedges.
    has_seams: [bool; 2],
    /// By wedge.
    normals: Fields<3>,
    paints: Fields,
    /// By point: its place in each trial pose.
    poses: Fields,
    /// By paint wedge and pair of channels: the least values on its triangles, then the greatest,
    /// negated so that `min` widens both.
    paint_ranges: Vec<Vec4>,
    /// Where the fields' functions start from.
    origin: Vec3A,
    queue: Queue,
    /// The triangles of small parts, with the bucket in which each drops out, latest first.
    doomed: Vec<(u16, u32)>,
    ring: Ring,
    removed: usize,
    /// Each bucket that was worked on, with the triangles removed before it.
    history: Vec<(usize, usize)>,
}

/// By a corner's place in its triangle, that of the next and of the one before.
const NEXT: [usize; 4] = [1, 2, 0, 0];
const PREVIOUS: [usize; 4] = [2, 0, 1, 0];

#[inline(always)]
fn next(corner: u32) -> u32 {
    corner & !3 | NEXT[corner as usize % 4] as u32
}

#[inline(always)]
fn previous(corner: u32) -> u32 {
    corner & !3 | PREVIOUS[corner as usize % 4] as u32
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
            quadrics: Vec::new(),
            has_seams: [false; 2],
            normals: Fields::default(),
            paints: Fields::default(),
            poses: Fields::default(),
            paint_ranges: Vec::new(),
            queue: Queue::new(tile.triangles.len() * 4),
            doomed: Vec::new(),
            ring: Ring::default(),
            removed: 0,
            history: Vec::new(),
        };
        let wedges = patch.find_fans(&links.sites);
        patch.ring = Ring::new(patch.points.len());
        let edges = patch.edges();
        patch.weigh(&wedges, &edges);
        for four in edges.chunks(4) {
            let plans = patch.plan(four);
            for ((&edge, freedom), bucket) in four.iter().zip(plans.freedoms).zip(plans.buckets) {
                patch
                    .queue
                    .push_if(freedom != Freedom::Nowhere, edge, bucket);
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

    /// Those of them that were removed in buckets under `end`.
    pub fn removed_under(&self, end: usize) -> usize {
        let at = self.history.partition_point(|&(bucket, _)| bucket < end);
        self.history
            .get(at)
            .map_or(self.removed, |&(_, removed)| removed)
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
        let (mut plans, mut ring) = (Vec::new(), std::mem::take(&mut self.ring));
        loop {
            let doomed = self.doomed.pop_if(|(due, _)| usize::from(*due) < end);
            let until = doomed.map_or(end, |(due, _)| due.into());
            while self.removed < quota
                && let Some(bucket) = self.queue.lowest_under(until)
            {
                if self.history.last().is_none_or(|&(last, _)| bucket > last) {
                    self.history.push((bucket, self.removed));
                }
                self.collapse_batch(bucket, quota, &mut plans, &mut ring);
            }
            let Some((_, triangle)) = doomed else { break };
            if self.corner(triangle * 4).point != NONE {
                self.remove_triangle(triangle);
            }
        }
        self.ring = ring;
    }

    /// Costs only rise as points merge, so an edge is costed afresh only when its turn comes.
    fn collapse_batch(
        &mut self,
        bucket: usize,
        quota: usize,
        plans: &mut Vec<Plans>,
        ring: &mut Ring,
    ) {
        let (mut edges, mut count) = ([0; BATCH], 0);
        while count < BATCH
            && let Some(edge) = self.queue.pop(bucket)
        {
            let Corner {
                point, opposite, ..
            } = *self.corner(edge);
            let is_due = (point != NONE)
                & !self
                    .queue
                    .holds(if opposite == NONE { edge } else { opposite });
            if self
                .queue
                .is_hopeless(edge, || is_due.then(|| self.changed(edge) as u16))
            {
                self.queue.postpone(edge, bucket, self.changed(edge) as u16);
                continue;
            }
            edges[count] = edge;
            count += usize::from(is_due);
        }
        let edges = &edges[..count];
        plans.clear();
        plans.extend(edges.chunks(4).map(|four| self.plan(four)));
        let (mut cheap, mut count) = ([0; BATCH], 0);
        for (index, &edge) in edges.iter().enumerate() {
            let (plans, lane) = (&plans[index / 4], index % 4);
            let (is_allowed, now) = (
                plans.freedoms[lane] != Freedom::Nowhere,
                plans.buckets[lane],
            );
            cheap[count] = index;
            count += usize::from(is_allowed & (now <= bucket));
            self.queue.push_if(is_allowed & (now > bucket), edge, now);
        }
        let planned_at = self.removed as u32;
        for &index in &cheap[..count] {
            let (edge, plans, lane) = (edges[index], &plans[index / 4], index % 4);
            if self.corner(edge).point == NONE || self.queue.holds(edge) {
                continue;
            }
            if self.removed >= quota || self.changed(edge) > planned_at {
                self.queue.push(edge, bucket);
            } else {
                self.collapse(edge, &plans.lane(lane), plans.freedoms[lane], bucket, ring);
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

    /// Each edge once. `listed` over all corners is slower.
    fn edges(&self) -> Vec<u32> {
        let (mut edges, mut count) = (vec![0; self.triangles.len() * 3], 0);
        for (first, triangle) in (0..).step_by(4).zip(&self.triangles) {
            for (edge, corner) in (first..).zip(&triangle.corners) {
                edges[count] = edge;
                count += usize::from(edge < corner.opposite);
            }
        }
        edges.truncate(count);
        edges
    }

    #[inline(always)]
    fn corner(&self, corner: u32) -> &Corner {
        &bytemuck::cast_slice(&self.triangles)[corner as usize]
    }

    #[inline(always)]
    fn corner_mut(&mut self, corner: u32) -> &mut Corner {
        &mut bytemuck::cast_slice_mut(&mut self.triangles)[corner as usize]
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
    #[inline(always)]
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
