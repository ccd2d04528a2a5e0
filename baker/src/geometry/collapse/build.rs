//! From a tile to a patch: connectivity, quadrics and the first costs.

use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

use super::{Corner, Fields, NORMALS, PAINT, Patch, Point, Quadric, Queue, Ring, next, previous};
use crate::geometry::{
    equal::{hash_words, position_bits},
    surface::{Frame, Surface, Vertex},
    tiles::Tile,
};

/// A point with more triangles is locked, since every collapse at it would visit them all.
pub(super) const MOST_TRIANGLES: usize = 96;
/// Normals closer than about 1° are one wedge.
const SAME_NORMAL: f32 = 3e-4;

/// A triangle weighs its area plus this much of its squared length.
const SLIVER_WEIGHT: f32 = 0.02;
/// Slopes fade out on triangles whose squared aspect is under this.
const SLIVER_DAMPING: f32 = 1e-4;
/// What a squared change of normal counts as, in triangle areas.
const NORMAL_WEIGHT: f32 = 0.1;
/// What each trial pose counts beside the rest pose.
const POSE_WEIGHT: f32 = 0.25;
// How hard each kind of edge resists moving sideways, for its squared length.
const RIM_STIFFNESS: f32 = 1.0;
const KNIFE_STIFFNESS: f32 = 0.5;
const SEAM_STIFFNESS: f32 = 0.2;
const CREASE_STIFFNESS: f32 = 0.1;

/// What the tiles of one round of collapses share.
pub struct Round<'a> {
    pub frame: &'a Frame<'a>,
    pub surface: &'a Surface,
    /// By the source's point: whether it is pinned, or several tiles use it.
    pub locked: Vec<bool>,
    /// By primitive and paint channel: the distance that a change of one counts as.
    pub paint_scales: Vec<f32>,
    /// By the source's point: the bucket in which its part drops out. It may be empty.
    pub due: &'a [u16],
}

impl<'a> Patch<'a> {
    pub fn new(round: &'a Round<'a>, tile: &'a Tile) -> Self {
        let vertices: Vec<Vertex> = tile
            .vertices
            .iter()
            .map(|&vertex| round.surface.vertices[vertex as usize])
            .collect();
        let sites = sites(&vertices);
        let corners = pair_edges(tile.triangles.as_flattened(), &sites);
        let mut patch = Self {
            round,
            tile,
            faces: Vec::with_capacity(tile.triangles.len()),
            points: Vec::with_capacity(vertices.len()),
            layers: [Fields::new(0, 0), Fields::new(0, 0)],
            poses: Fields::new(0, 0),
            paint_ranges: Vec::new(),
            origin: vertices
                .get(vertices.len() / 2)
                .map_or(Vec3A::ZERO, |vertex| vertex.position.into()),
            queue: Queue::new(corners.len()),
            doomed: Vec::new(),
            ring: Ring::default(),
            removed: 0,
            corners,
        };
        let wedges = patch.find_fans(&vertices, &sites);
        patch.ring = Ring::new(patch.points.len());
        patch.add_triangles(&vertices, &wedges);
        patch.settle_fields(&vertices, &wedges);
        for edge in 0..patch.corners.len() as u32 {
            if edge < patch.corner(edge).opposite {
                patch.add_edge(edge, &vertices);
            }
        }
        for edge in 0..patch.corners.len() as u32 {
            if edge < patch.corner(edge).opposite
                && let Some(plan) = patch.plan(edge)
            {
                patch.queue.push(edge, plan.bucket);
            }
        }
        if !round.due.is_empty() {
            let due = tile
                .triangles
                .iter()
                .map(|triangle| round.due[vertices[triangle[0] as usize].point as usize]);
            patch.doomed = due.zip(0..).filter(|&(due, _)| due != u16::MAX).collect();
            patch.doomed.sort_unstable_by(|a, b| b.cmp(a));
        }
        patch
    }

    /// The tile's vertex at a corner, before any collapse.
    pub(super) fn vertex_at(&self, corner: u32) -> u32 {
        self.tile.triangles.as_flattened()[corner as usize]
    }

    pub(super) fn paint(&self, vertex: u32) -> &'a [f32] {
        self.round
            .surface
            .paint(self.tile.vertices[vertex as usize])
    }

    pub(super) fn paint_scales(&self, vertex: &Vertex) -> &'a [f32] {
        let width = self.round.frame.paint_width();
        &self.round.paint_scales[self.round.frame.source.primitive_of(vertex.source) * width..]
            [..width]
    }

    fn posed(&self, vertex: u32) -> &'a [Vec3A] {
        self.round
            .surface
            .posed(self.tile.vertices[vertex as usize])
    }

    /// For each layer, whether two of the tile's vertices at one position differ.
    fn differ(&self, vertices: &[Vertex], a: u32, b: u32) -> [bool; 2] {
        let source = self.round.frame.source;
        let chart = |vertex: u32| {
            let vertex = vertices[vertex as usize].source;
            let (geometry, local) = source.locate(vertex);
            (
                source.primitive_of(vertex),
                geometry.tangents.get(local).map(|tangent| tangent[3] < 0.0),
            )
        };
        let alike = |(a, b): (&f32, &f32)| (a - b).abs() <= 1.0 / 32768.0;
        [
            vertices[a as usize]
                .normal
                .distance_squared(vertices[b as usize].normal)
                > SAME_NORMAL,
            chart(a) != chart(b) || !self.paint(a).iter().zip(self.paint(b)).all(alike),
        ]
    }

    /// Makes a point of each fan and numbers its wedges. Gives a corner of each wedge, by layer.
    ///
    /// Fans that only touch become separate points, which leaves every closed surface closed.
    fn find_fans(&mut self, vertices: &[Vertex], sites: &[u32]) -> [Vec<u32>; 2] {
        let mut wedges = [0; 2].map(|_| Vec::with_capacity(vertices.len()));
        let mut first_points = vec![NONE; vertices.len()];
        let mut fan = Vec::new();
        for start in 0..self.corners.len() as u32 {
            if self.corner(start).point != NONE {
                continue;
            }
            fan.clear();
            let closed = self.walk_fan(start, &mut fan);
            let (point, local) = (self.points.len() as u32, self.vertex_at(start));
            let vertex = &vertices[local as usize];
            let mut ids = [NONE; 2];
            let mut fresh = |layer: usize, corner: u32| {
                wedges[layer].push(corner);
                wedges[layer].len() as u32 - 1
            };
            if fan.iter().all(|&corner| self.vertex_at(corner) == local) {
                ids = [fresh(NORMALS, start), fresh(PAINT, start)];
                fan.iter()
                    .for_each(|&corner| self.corners[corner as usize].wedges = ids);
            } else {
                let seams = (0..fan.len()).map(|i| {
                    let [a, b] = [fan[(i + fan.len() - 1) % fan.len()], fan[i]]
                        .map(|corner| self.vertex_at(corner));
                    if i == 0 && !closed {
                        [true; 2]
                    } else if a == b {
                        [false; 2]
                    } else {
                        self.differ(vertices, a, b)
                    }
                });
                let seams: Vec<[bool; 2]> = seams.collect();
                for layer in [NORMALS, PAINT] {
                    let first = seams.iter().position(|seam| seam[layer]).unwrap_or(0);
                    for i in (first..fan.len()).chain(0..first) {
                        if i == first || seams[i][layer] {
                            ids[layer] = fresh(layer, fan[i]);
                        }
                        self.corners[fan[i] as usize].wedges[layer] = ids[layer];
                    }
                }
            }
            fan.iter()
                .for_each(|&corner| self.corners[corner as usize].point = point);
            let locked = self.round.locked[vertex.point as usize];
            let first = &mut first_points[sites[local as usize] as usize];
            *first = point.min(*first);
            self.points.push(Point {
                quadric: Quadric::ZERO,
                position: vertex.position.into(),
                doubt: vertex.doubt,
                reach: vertex.reach,
                vertex: local,
                site: if locked { *first } else { point },
                locked: locked || fan.len() > MOST_TRIANGLES,
                on_rim: !closed,
            });
        }
        wedges
    }

    /// Gives each point its triangles' planes, and each field its triangles' slopes.
    fn add_triangles(&mut self, vertices: &[Vertex], wedges: &[Vec<u32>; 2]) {
        let frame = self.round.frame;
        let (paint_width, pose_count) = (frame.paint_width(), frame.poses.count());
        self.layers = [
            Fields::new(3 * usize::from(frame.has_normals), wedges[NORMALS].len()),
            Fields::new(paint_width, wedges[PAINT].len()),
        ];
        self.poses = Fields::new(3 * pose_count, self.points.len());
        self.paint_ranges = vec![[f32::MAX, f32::MIN]; paint_width * wedges[PAINT].len()];
        let mean_area = self.round.surface.area / self.round.surface.triangle_count() as f32;
        let mut slopes = Vec::new();
        for (index, &triangle) in self.tile.triangles.iter().enumerate() {
            let corners = &self.corners[index * 3..][..3];
            let points = [corners[0].point, corners[1].point, corners[2].point];
            let wedges = |layer: usize| {
                [
                    corners[0].wedges[layer],
                    corners[1].wedges[layer],
                    corners[2].wedges[layer],
                ]
            };
            let [a, b, c] = [
                &vertices[triangle[0] as usize],
                &vertices[triangle[1] as usize],
                &vertices[triangle[2] as usize],
            ];
            let (ab, ac) = (
                Vec3A::from(b.position - a.position),
                Vec3A::from(c.position - a.position),
            );
            let cross = ab.cross(ac);
            let twice_area = cross.length();
            let normal = if twice_area > 0.0 {
                cross / twice_area
            } else {
                Vec3A::ZERO
            };
            self.faces.push(Vec4::from((normal, twice_area / 2.0)));

            // A sliver is as visible as it is long, and its slopes are mostly noise.
            let extent = ab.length_squared() + ac.length_squared();
            let weight = twice_area / 2.0 + extent * SLIVER_WEIGHT;
            let per_area = twice_area
                / (twice_area * twice_area + extent * extent * SLIVER_DAMPING + f32::MIN_POSITIVE);
            let (to_b, to_c) = (ac.cross(normal) * per_area, normal.cross(ab) * per_area);
            let slopes_of = |db: Vec3A, dc: Vec3A| {
                [
                    to_b * db.x + to_c * dc.x,
                    to_b * db.y + to_c * dc.y,
                    to_b * db.z + to_c * dc.z,
                ]
            };
            let mut quadric = Quadric::ZERO;
            quadric.add_plane(normal, weight);
            if frame.has_normals {
                let slopes = slopes_of((b.normal - a.normal).into(), (c.normal - a.normal).into());
                let normal_weight =
                    twice_area / 2.0 * (twice_area / 2.0 + mean_area) * NORMAL_WEIGHT;
                self.layers[NORMALS].add_triangle(
                    wedges(NORMALS),
                    &slopes,
                    normal_weight,
                    &mut quadric,
                );
            }
            if paint_width > 0 {
                let [pa, pb, pc] = triangle.map(|vertex| self.paint(vertex));
                slopes.clear();
                for (i, scale) in self.paint_scales(a).iter().enumerate() {
                    slopes.push((to_b * (pb[i] - pa[i]) + to_c * (pc[i] - pa[i])) * *scale);
                    for wedge in wedges(PAINT) {
                        let [low, high] = &mut self.paint_ranges[wedge as usize * paint_width + i];
                        (*low, *high) = (
                            low.min(pa[i].min(pb[i]).min(pc[i])),
                            high.max(pa[i].max(pb[i]).max(pc[i])),
                        );
                    }
                }
                self.layers[PAINT].add_triangle(
                    wedges(PAINT),
                    &slopes,
                    twice_area / 2.0,
                    &mut quadric,
                );
            }
            if pose_count > 0 {
                let [pa, pb, pc] = triangle.map(|vertex| self.posed(vertex));
                slopes.clear();
                slopes
                    .extend((0..pose_count).flat_map(|i| slopes_of(pb[i] - pa[i], pc[i] - pa[i])));
                self.poses.add_triangle(
                    points,
                    &slopes,
                    twice_area / 2.0 * POSE_WEIGHT,
                    &mut quadric,
                );
            }
            points
                .iter()
                .for_each(|&point| self.points[point as usize].quadric.add_centred(&quadric));
        }
    }

    fn settle_fields(&mut self, vertices: &[Vertex], wedges: &[Vec<u32>; 2]) {
        for layer in [NORMALS, PAINT] {
            let count = if self.layers[layer].width == 0 {
                0
            } else {
                wedges[layer].len()
            };
            for (wedge, &corner) in (0..).zip(&wedges[layer][..count]) {
                let local = self.vertex_at(corner);
                let vertex = &vertices[local as usize];
                let offset = Vec3A::from(vertex.position) - self.origin;
                let point = self.corner(corner).point as usize;
                if layer == NORMALS {
                    let values = vertex.normal.to_array().into_iter();
                    self.layers[layer].settle(
                        wedge,
                        offset,
                        values,
                        &mut self.points[point].quadric,
                    );
                } else {
                    let values = self
                        .paint(local)
                        .iter()
                        .zip(self.paint_scales(vertex))
                        .map(|(value, scale)| value * scale);
                    self.layers[layer].settle(
                        wedge,
                        offset,
                        values,
                        &mut self.points[point].quadric,
                    );
                }
            }
        }
        let count = if self.poses.width == 0 {
            0
        } else {
            self.points.len()
        };
        for index in 0..count {
            let origin = self.origin;
            let values = self
                .posed(self.points[index].vertex)
                .iter()
                .flat_map(|&posed| (posed - origin).to_array());
            let point = &mut self.points[index];
            self.poses.settle(
                index as u32,
                point.position - origin,
                values,
                &mut point.quadric,
            );
        }
    }

    /// Holds a rim, seam, crease or knife edge in place with planes that stand on its triangles.
    fn add_edge(&mut self, edge: u32, vertices: &[Vertex]) {
        let opposite = self.corner(edge).opposite;
        let (from, to) = (*self.corner(edge), *self.corner(next(edge)));
        let face = |corner: u32| Vec3A::from_vec4(self.faces[corner as usize / 3]);
        let stiffness = if opposite == NONE {
            // Between locked points this is most likely the tile's border, and no rim.
            if self.point_at(edge).locked && self.point_at(next(edge)).locked {
                0.0
            } else {
                RIM_STIFFNESS
            }
        } else {
            let across = [
                self.corner(next(opposite)).wedges,
                self.corner(opposite).wedges,
            ];
            let knife = (-face(edge).dot(face(opposite)) - 0.5).max(0.0) * KNIFE_STIFFNESS;
            if across == [from.wedges, to.wedges] {
                knife
            } else if across.map(|wedges| wedges[PAINT]) != [from.wedges[PAINT], to.wedges[PAINT]] {
                knife.max(SEAM_STIFFNESS)
            } else {
                let normal = |corner: u32| vertices[self.vertex_at(corner) as usize].normal;
                let jump = normal(edge).distance_squared(normal(next(opposite)))
                    + normal(next(edge)).distance_squared(normal(opposite));
                knife.max(jump.min(1.0) * CREASE_STIFFNESS)
            }
        };
        if stiffness > 0.0 {
            let along = self.point_at(next(edge)).position - self.point_at(edge).position;
            let mut quadric = Quadric::ZERO;
            for side in [edge, opposite].into_iter().filter(|&side| side != NONE) {
                quadric.add_plane(
                    along.cross(face(side)).normalize_or_zero(),
                    along.length_squared() * stiffness,
                );
            }
            self.points[from.point as usize]
                .quadric
                .add_centred(&quadric);
            self.points[to.point as usize].quadric.add_centred(&quadric);
        }
    }

    /// Adds the corners round a point to `fan` in order, and says whether they close.
    pub(super) fn walk_fan(&self, start: u32, fan: &mut Vec<u32>) -> bool {
        let first = fan.len();
        let mut corner = start;
        while corner != NONE {
            fan.push(corner);
            corner = self.corner(previous(corner)).opposite;
            if corner == start {
                return true;
            }
        }
        fan[first..].reverse();
        corner = self.corner(start).opposite;
        while corner != NONE {
            fan.push(next(corner));
            corner = self.corner(next(corner)).opposite;
        }
        false
    }
}

/// For each vertex, the first of the tile's vertices at the same point and position.
fn sites(vertices: &[Vertex]) -> Vec<u32> {
    let mut slots = vec![NONE; (vertices.len() * 3).next_power_of_two()];
    let mask = slots.len() - 1;
    let key = |vertex: &Vertex| (vertex.point, position_bits(vertex.position.into()));
    let site = |(index, vertex): (u32, &Vertex)| {
        let mut slot = hash_words([
            vertex.point,
            (vertex.position.element_sum() + 0.0).to_bits(),
        ]) as usize
            & mask;
        while slots[slot] != NONE && key(&vertices[slots[slot] as usize]) != key(vertex) {
            slot = (slot + 1) & mask;
        }
        slots[slot] = slots[slot].min(index);
        slots[slot]
    };
    (0..).zip(vertices).map(site).collect()
}

/// Corners with each edge paired to one that runs the other way, where there is one.
fn pair_edges(indices: &[u32], sites: &[u32]) -> Vec<Corner> {
    let mut corners = vec![
        Corner {
            point: NONE,
            opposite: NONE,
            wedges: [NONE; 2]
        };
        indices.len()
    ];
    let ends: Vec<u32> = indices
        .iter()
        .map(|&vertex| sites[vertex as usize])
        .collect();
    // Unpaired edges, in a list for each of a few buckets a site: (from, to, apex, edge, link).
    let mut waiting: Vec<[u32; 5]> = Vec::with_capacity(indices.len());
    let mut heads = vec![NONE; indices.len().next_power_of_two()];
    let shift = 64 - heads.len().ilog2().max(1);
    // A triangle pairs with its own back only as a last resort, so that double-sided sheets stay sheets.
    let mut backs = Vec::new();
    let mut pair = |edge: u32,
                    [from, to, apex]: [u32; 3],
                    corners: &mut [Corner],
                    backs: Option<&mut Vec<u32>>| {
        let key = u64::from(from.min(to)) << 32 | u64::from(from.max(to));
        let head = &mut heads[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize];
        let mut link = *head;
        let mut met_back = false;
        for _ in 0..16 {
            let Some(&[other_from, other_to, other_apex, other, later]) =
                waiting.get(link as usize)
            else {
                break;
            };
            if [other_from, other_to] == [to, from] && corners[other as usize].opposite == NONE {
                if other_apex != apex || backs.is_none() {
                    (
                        corners[edge as usize].opposite,
                        corners[other as usize].opposite,
                    ) = (other, edge);
                    if link == *head {
                        *head = later;
                    }
                    return;
                }
                met_back = true;
            }
            link = later;
        }
        if let Some(backs) = backs {
            backs.extend(met_back.then_some(edge));
            waiting.push([from, to, apex, edge, *head]);
            *head = waiting.len() as u32 - 1;
        }
    };
    for (edge, &[a, b, c]) in (0..).step_by(3).zip(ends.as_chunks().0) {
        pair(edge, [a, b, c], &mut corners, Some(&mut backs));
        pair(edge + 1, [b, c, a], &mut corners, Some(&mut backs));
        pair(edge + 2, [c, a, b], &mut corners, Some(&mut backs));
    }
    for edge in backs {
        if corners[edge as usize].opposite == NONE {
            pair(
                edge,
                [edge, next(edge), previous(edge)].map(|corner| ends[corner as usize]),
                &mut corners,
                None,
            );
        }
    }
    corners
}
