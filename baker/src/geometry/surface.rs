//! One level of a mesh while it is being worked on.
//!
//! Positions are scaled by a power of two, which is exact, so that every mesh has about the same
//! size and single-precision quadrics stay in range.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3, Vec3A};
use rayon::prelude::*;
use wsg_formats::{Geometry, NONE, TargetDeltas};

use super::{
    equal::GRAIN,
    poses::Poses,
    source::{Source, surface_vertices},
    tangents,
    tiles::{self, Tile, concat_with},
};

/// A mesh's diagonal, in scaled units, is from this to twice this.
const SCALED_SIZE: f64 = 1024.0;
const TILE_TRIANGLES: usize = 5000;
/// The triangles whose area is summed together.
pub const RUN: usize = 32;

#[derive(Clone, Copy, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    /// Zero in a primitive without normals.
    pub normal: Vec3,
    /// The source's point that it stands for, and deforms as.
    pub point: u32,
    /// The source's vertex that gives it its primitive and tangent.
    pub source: u32,
    /// A rough guess at the error round it, which tells the measuring where to look.
    pub doubt: f32,
    /// How far from it the source's points that it replaces may lie.
    pub reach: f32,
}

/// What all levels of a mesh share.
pub struct Frame<'a> {
    pub source: &'a Source,
    pub poses: Poses<'a>,
    /// Scaled units in one of the mesh's.
    pub scale: f32,
    /// The source's lowest and highest corners, and their distance, in scaled units.
    pub bounds: [Vec3A; 2],
    pub size: f32,
    pub has_normals: bool,
    /// Floats that each UV set, then the colour, takes in a vertex's paint.
    pub paint_widths: [usize; 3],
}

impl<'a> Frame<'a> {
    pub fn new(source: &'a Source, poses: Poses<'a>) -> Self {
        let any = |has: &dyn Fn(&Geometry) -> bool| {
            source
                .primitives
                .iter()
                .any(|g| g.triangle_count() > 0 && has(g))
        };
        let uv_width = |set: usize| 2 * usize::from(any(&|geometry| !geometry.uvs[set].is_empty()));
        let exponent = ((SCALED_SIZE / source.size()).to_bits() >> 52) as i32 - 1022;
        let scale = f32::from_bits(((exponent.clamp(-120, 120) + 127) as u32) << 23);
        Self {
            source,
            poses,
            scale,
            bounds: [source.bounds.min, source.bounds.max]
                .map(|corner| Vec3A::from(corner) * scale),
            size: (source.size() * f64::from(scale)) as f32,
            has_normals: any(&|geometry| !geometry.normals.is_empty()),
            paint_widths: [
                uv_width(0),
                uv_width(1),
                4 * usize::from(any(&|geometry| !geometry.colors.is_empty())),
            ],
        }
    }

    /// Floats in a vertex's paint.
    pub fn paint_width(&self) -> usize {
        self.paint_widths.iter().sum()
    }

    /// A vertex's paint as its two UVs and its colour, each empty if the mesh has none.
    pub fn split_paint<'p>(&self, mut paint: &'p [f32]) -> [&'p [f32]; 3] {
        self.paint_widths
            .map(|width| paint.split_off(..width).unwrap_or_default())
    }

    /// The source as a surface, less the triangles that have no extent.
    pub fn surface(&self) -> Surface {
        let source = self.source;
        let vertex = |index: usize| {
            let (geometry, local) = source.locate(index as u32);
            let point = source.points[index];
            Vertex {
                position: Vec3::from(source.position(point)) * self.scale,
                normal: geometry
                    .normals
                    .get(local)
                    .copied()
                    .unwrap_or_default()
                    .into(),
                point,
                source: index as u32,
                ..Vertex::zeroed()
            }
        };
        let vertices = (0..source.points.len())
            .into_par_iter()
            .with_min_len(GRAIN)
            .map(vertex)
            .collect();
        let width = self.paint_width();
        let paint = concat_with(
            &source.primitives,
            |geometry| surface_vertices(geometry) * width,
            |_, geometry, run| {
                let arrays = [
                    geometry.uvs[0].as_flattened(),
                    geometry.uvs[1].as_flattened(),
                    geometry.colors.as_flattened(),
                ];
                let mut at = 0;
                for (array, size) in arrays
                    .into_iter()
                    .zip(self.paint_widths)
                    .filter(|&(_, size)| size > 0)
                {
                    for (paint, values) in run.chunks_exact_mut(width).zip(array.chunks_exact(size))
                    {
                        paint[at..at + size].copy_from_slice(values);
                    }
                    at += size;
                }
            },
        );
        let chunks: Vec<_> = source
            .triangles()
            .flat_map(|(all, start)| all.chunks(GRAIN).map(move |chunk| (chunk, start)))
            .collect();
        let mut triangles = concat_with(
            &chunks,
            |(chunk, _)| chunk.len(),
            |_, &(chunk, start), run: &mut [[u32; 3]]| {
                for (triangle, local) in run.iter_mut().zip(chunk) {
                    *triangle = local.map(|vertex| vertex + start);
                    let [a, b, c] = triangle.map(|vertex| source.points[vertex as usize]);
                    if a == b || b == c || c == a {
                        triangle[0] = NONE;
                    }
                }
            },
        );
        if triangles
            .par_iter()
            .with_min_len(GRAIN)
            .any(|triangle| triangle[0] == NONE)
        {
            triangles.retain(|triangle| triangle[0] != NONE);
        }
        Surface::new(self, vertices, paint, &triangles, 0)
    }

    /// A surface as primitives like the source's. Points and lines are as they were.
    pub fn primitives(&self, surface: &Surface) -> Vec<Geometry> {
        let source = self.source;
        let mut lists = vec![(Vec::new(), Vec::new()); source.primitives.len()];
        let mut places = Vec::with_capacity(surface.vertices.len());
        for (index, vertex) in (0u32..).zip(&surface.vertices) {
            let primitive = source.primitive_of(vertex.source);
            places.push((primitive as u32, lists[primitive].0.len() as u32));
            lists[primitive].0.push(index);
        }
        for tile in &surface.tiles {
            let local: Vec<(u32, u32)> = tile
                .vertices
                .iter()
                .map(|&vertex| places[vertex as usize])
                .collect();
            for triangle in &tile.triangles {
                let [a, b, c] = triangle.map(|vertex| local[vertex as usize]);
                lists[a.0 as usize].1.push([a.1, b.1, c.1]);
            }
        }
        let build =
            |(model, (vertices, triangles)): (&Geometry, (Vec<u32>, Vec<[u32; 3]>))| match model
                .triangle_count()
            {
                0 => model.clone(),
                _ => Geometry {
                    indices: triangles.into_flattened(),
                    ..self.primitive(model, surface, &vertices)
                },
            };
        source.primitives.par_iter().zip(lists).map(build).collect()
    }

    /// The listed vertices, with the attributes that `model` has.
    fn primitive(&self, model: &Geometry, surface: &Surface, listed: &[u32]) -> Geometry {
        fn like<T: Send>(model: &[T], listed: &[u32], value: impl Fn(u32) -> T + Sync) -> Vec<T> {
            let listed = if model.is_empty() { &[] } else { listed };
            listed
                .par_iter()
                .with_min_len(GRAIN)
                .map(|&index| value(index))
                .collect()
        }
        let vertex = |index: u32| &surface.vertices[index as usize];
        let inherited = |index: u32| self.source.locate(vertex(index).source).1;
        let mover = |index: u32| self.source.locate(vertex(index).point);
        let paint = |index: u32| self.split_paint(surface.paint(index));
        let target = |(slot, target): (usize, &TargetDeltas)| TargetDeltas {
            // From the point, so that both sides of a seam move as one.
            positions: like(&model.positions, listed, |index| {
                let (geometry, local) = mover(index);
                geometry
                    .targets
                    .get(slot)
                    .and_then(|target| target.positions.get(local))
                    .copied()
                    .unwrap_or_default()
            }),
            normals: like(&target.normals, listed, |index| {
                target.normals[inherited(index)]
            }),
            tangents: like(&target.tangents, listed, |index| {
                target.tangents[inherited(index)]
            }),
        };
        Geometry {
            topology: model.topology,
            material: model.material,
            positions: like(&model.positions, listed, |index| {
                (vertex(index).position / self.scale).into()
            }),
            normals: like(&model.normals, listed, |index| vertex(index).normal.into()),
            tangents: like(&model.tangents, listed, |index| {
                tangents::square_to(model.tangents[inherited(index)], vertex(index).normal)
            }),
            uvs: [0, 1].map(|set| {
                like(&model.uvs[set], listed, |index| {
                    Vec2::from_slice(paint(index)[set]).into()
                })
            }),
            colors: like(&model.colors, listed, |index| {
                glam::Vec4::from_slice(paint(index)[2]).into()
            }),
            influences: like(&model.influences, listed, |index| {
                let (geometry, local) = mover(index);
                *geometry
                    .influences
                    .get(local)
                    .unwrap_or(&model.influences[inherited(index)])
            }),
            targets: model.targets.iter().enumerate().map(target).collect(),
            indices: Vec::new(),
        }
    }
}

#[inline]
fn area_normal([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a) * 0.5
}

/// A level's triangles, of all primitives together.
#[derive(Clone)]
pub struct Surface {
    pub vertices: Vec<Vertex>,
    pub tiles: Vec<Tile>,
    /// How many rounds of collapses made it. Each round's tiles are cut differently.
    pub rounds: u32,
    pub area: f32,
    /// By tile, the area of each [`RUN`] of triangles.
    pub run_areas: Vec<Vec<f32>>,
    paint: Vec<f32>,
    paint_width: usize,
    posed: Vec<Vec3A>,
    pose_count: usize,
}

impl Surface {
    /// Poses the vertices and cuts the tiles. `paint` has the UVs and colour of each vertex.
    pub fn new(
        frame: &Frame,
        vertices: Vec<Vertex>,
        paint: Vec<f32>,
        triangles: &[[u32; 3]],
        rounds: u32,
    ) -> Self {
        let pose_count = frame.poses.count();
        let mut posed = vec![Vec3A::ZERO; vertices.len() * pose_count];
        posed
            .par_chunks_mut(pose_count.max(1))
            .zip(&vertices)
            .with_min_len(1024)
            .for_each(|(posed, vertex)| {
                let (geometry, local) = frame.source.locate(vertex.point);
                frame.poses.apply(
                    Vec3A::from(vertex.position) / frame.scale,
                    geometry,
                    local,
                    posed,
                );
                posed
                    .iter_mut()
                    .for_each(|position| *position *= frame.scale);
            });
        let count = (triangles.len() + TILE_TRIANGLES / 2) / TILE_TRIANGLES;
        let tiles = tiles::cut(
            vertices.len(),
            |vertex| vertices[vertex].position.into(),
            triangles,
            count,
            rounds,
        );
        let run_areas = |tile: &Tile| {
            let positions = tile
                .vertices
                .iter()
                .map(|&vertex| vertices[vertex as usize].position.into());
            let positions: Vec<Vec3A> = positions.collect();
            let at = |vertex: u32| positions[vertex as usize];
            let area = |&[a, b, c]: &[u32; 3]| area_normal([at(a), at(b), at(c)]).length();
            tile.triangles
                .chunks(RUN)
                .map(|run| run.iter().map(area).sum())
                .collect()
        };
        let run_areas: Vec<Vec<f32>> = tiles.par_iter().map(run_areas).collect();
        Self {
            area: run_areas.iter().map(|runs| runs.iter().sum::<f32>()).sum(),
            run_areas,
            vertices,
            tiles,
            rounds,
            paint,
            paint_width: frame.paint_width(),
            posed,
            pose_count,
        }
    }

    pub fn triangle_count(&self) -> usize {
        self.tiles.iter().map(|tile| tile.triangles.len()).sum()
    }

    pub fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        self.tiles.iter().flat_map(Tile::corners)
    }

    pub fn position(&self, vertex: u32) -> Vec3A {
        self.vertices[vertex as usize].position.into()
    }

    pub fn corners(&self, [a, b, c]: [u32; 3]) -> [Vec3A; 3] {
        [self.position(a), self.position(b), self.position(c)]
    }

    /// A triangle's normal, as long as its area.
    pub fn area_normal(&self, triangle: [u32; 3]) -> Vec3A {
        area_normal(self.corners(triangle))
    }

    /// A vertex's UVs and colour.
    pub fn paint(&self, vertex: u32) -> &[f32] {
        &self.paint[vertex as usize * self.paint_width..][..self.paint_width]
    }

    /// Where a vertex lies in each trial pose.
    pub fn posed(&self, vertex: u32) -> &[Vec3A] {
        &self.posed[vertex as usize * self.pose_count..][..self.pose_count]
    }

    /// The same triangles on other vertices.
    pub fn with_vertices(&self, frame: &Frame, vertices: Vec<Vertex>) -> Self {
        Self::new(
            frame,
            vertices,
            self.paint.clone(),
            &self.triangles().collect::<Vec<_>>(),
            self.rounds,
        )
    }
}
