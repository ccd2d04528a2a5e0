//! A mesh's welded primitives, seen as one surface with one numbering of vertices.
//!
//! Vertices that lie together and move together form a *point*, named by the first of them.

use glam::{DVec3, Vec3, Vec3A};
use rayon::prelude::*;
use wsg_formats::{Aabb, Geometry};

use super::equal::{GRAIN, first_equal, first_near, hash_words, position_bits};
use super::tiles::concat_with;

/// Positions within this share of the mesh's size count as one.
pub const NEARNESS: f64 = 1e-6;

/// The primitives of one level as the artist made it.
pub struct Source {
    pub primitives: Vec<Geometry>,
    /// Each primitive's first vertex. Only those with triangles have any.
    pub starts: Vec<u32>,
    /// Holds the triangles.
    pub bounds: Aabb,
    /// By vertex.
    pub points: Vec<u32>,
    /// By vertex, a hash of how it deforms; empty in a static mesh.
    pub motions: Vec<u64>,
    /// The points on open borders.
    pub rim: Vec<u32>,
    /// By point, whether it must stay as it is in every level.
    pub pinned: Vec<bool>,
}

impl Source {
    pub fn new(primitives: Vec<Geometry>) -> Self {
        let counts = primitives.iter().map(surface_vertices);
        let starts = counts
            .scan(0, |end, count| {
                Some(std::mem::replace(end, *end + count as u32))
            })
            .collect();
        let positions: Vec<[f32; 3]> =
            concat_with(&primitives, surface_vertices, |_, geometry, run| {
                run.copy_from_slice(&geometry.positions[..run.len()]);
            });
        let boxes = positions
            .par_chunks(GRAIN)
            .filter_map(|chunk| Aabb::of(chunk.iter().copied()));
        let mut source = Self {
            bounds: boxes.reduce_with(Aabb::union).unwrap_or_default(),
            motions: motions(&primitives),
            pinned: vec![false; positions.len()],
            points: Vec::new(),
            rim: Vec::new(),
            primitives,
            starts,
        };
        let key = |vertex: usize| {
            (
                position_bits(positions[vertex]),
                source.motion(vertex as u32),
            )
        };
        let hash = |vertex| hash_words(key(vertex).0) ^ key(vertex).1;
        source.points = first_equal(positions.len(), hash, |a, b| key(a) == key(b));
        source.rim = source.find_rim();
        source.close_hairline_gaps();
        source
    }

    /// The length of the bounds' diagonal.
    pub fn size(&self) -> f64 {
        Vec3::from(self.bounds.max)
            .as_dvec3()
            .distance(Vec3::from(self.bounds.min).as_dvec3())
    }

    pub fn triangle_count(&self) -> usize {
        self.primitives.iter().map(Geometry::triangle_count).sum()
    }

    pub fn primitive_of(&self, vertex: u32) -> usize {
        self.starts.partition_point(|&start| start <= vertex) - 1
    }

    /// A vertex's primitive, and its index there.
    pub fn locate(&self, vertex: u32) -> (&Geometry, usize) {
        let primitive = self.primitive_of(vertex);
        (
            &self.primitives[primitive],
            (vertex - self.starts[primitive]) as usize,
        )
    }

    pub fn position(&self, vertex: u32) -> Vec3A {
        let (geometry, index) = self.locate(vertex);
        geometry.positions[index].into()
    }

    pub fn motion(&self, vertex: u32) -> u64 {
        self.motions
            .get(vertex as usize)
            .copied()
            .unwrap_or_default()
    }

    /// Each primitive's triangles, with the number to add to their indices.
    pub fn triangles(&self) -> impl Iterator<Item = (&[[u32; 3]], u32)> {
        let of = |geometry| {
            let Geometry { indices, .. }: &Geometry = geometry;
            &indices.as_chunks().0[..geometry.triangle_count()]
        };
        self.primitives
            .iter()
            .map(of)
            .zip(self.starts.iter().copied())
    }

    /// Round a closed point, each neighbour comes next once for each time that it comes before, so
    /// a sum over them cancels. That needs no table of edges.
    fn find_rim(&self) -> Vec<u32> {
        let mut sums = vec![0u32; self.points.len()];
        for (triangles, start) in self.triangles() {
            let points = &self.points[start as usize..];
            for triangle in triangles {
                let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
                let [ha, hb, hc] = [a, b, c].map(|point| hash_words([point]) as u32);
                for (point, next, before) in [(a, hb, hc), (b, hc, ha), (c, ha, hb)] {
                    sums[point as usize] =
                        sums[point as usize].wrapping_add(next.wrapping_sub(before));
                }
            }
        }
        (0..)
            .zip(sums)
            .filter(|&(_, sum)| sum != 0)
            .map(|(point, _)| point)
            .collect()
    }

    /// Joins rim points that only rounding keeps apart. Those that meet at rest but deform
    /// differently cannot be joined, so they are pinned.
    fn close_hairline_gaps(&mut self) {
        if self.rim.is_empty() {
            return;
        }
        let origin = Vec3::from(self.bounds.min).as_dvec3();
        let positions: Vec<DVec3> = self
            .rim
            .iter()
            .map(|&point| self.position(point).as_dvec3() - origin)
            .collect();
        let tolerance = self.size() * NEARNESS;
        if !self.motions.is_empty() {
            for (&point, first) in self
                .rim
                .iter()
                .zip(first_near(&positions, tolerance, |_| 0))
            {
                let other = self.rim[first as usize];
                if self.motion(point) != self.motion(other) {
                    self.pinned[point as usize] = true;
                    self.pinned[other as usize] = true;
                }
            }
        }
        let near = first_near(&positions, tolerance, |item| self.motion(self.rim[item]));
        if (0..).zip(&near).all(|(item, &first)| item == first) {
            return;
        }
        for (&point, first) in self.rim.iter().zip(near) {
            self.points[point as usize] = self.rim[first as usize];
        }
        for vertex in 0..self.points.len() {
            self.points[vertex] = self.points[self.points[vertex] as usize];
        }
        self.rim = self.find_rim();
    }
}

/// The vertices that a primitive adds to the surface: none, unless it has triangles.
pub fn surface_vertices(geometry: &Geometry) -> usize {
    if geometry.triangle_count() == 0 {
        0
    } else {
        geometry.positions.len()
    }
}

fn motions(primitives: &[Geometry]) -> Vec<u64> {
    if primitives
        .iter()
        .all(|geometry| geometry.influences.is_empty() && geometry.targets.is_empty())
    {
        return Vec::new();
    }
    concat_with(
        primitives,
        surface_vertices,
        |_, geometry, run: &mut [u64]| {
            for (vertex, motion) in run.iter_mut().enumerate() {
                let joints = geometry
                    .influences
                    .get(vertex)
                    .into_iter()
                    .flat_map(|of| of.joints.into_iter().zip(of.weights));
                let joints = joints
                    .map(|(joint, weight)| [u32::from(joint), (weight * 65535.0 + 0.5) as u32]);
                let morphs = wsg_formats::MorphDelta::of_vertex(&geometry.targets, vertex);
                let morphs = morphs.filter(|delta| delta.position != [0.0; 3]);
                // A sum, since the order of the joints does not matter.
                *motion = (joints.filter(|&[_, weight]| weight > 0).map(hash_words))
                    .chain(morphs.map(|delta| {
                        hash_words(
                            position_bits(delta.position)
                                .into_iter()
                                .chain([delta.target]),
                        )
                    }))
                    .fold(0, u64::wrapping_add);
            }
        },
    )
}
