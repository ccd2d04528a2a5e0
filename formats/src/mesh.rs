//! Meshes and their levels of detail.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use rayon::prelude::*;

use crate::{Aabb, Geometry, GeometryError, PartData, Sphere, span};

/// The most levels in a mesh, level 0 included.
pub const MAX_LEVELS: usize = 4;

/// One level of detail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    /// How far the level strays from level 0, in the mesh's units.
    pub error: f32,
    /// The first of its parts.
    pub first_part: u32,
    /// The number of parts.
    pub part_count: u32,
}

impl Level {
    /// Its range in the part table.
    pub fn parts(&self) -> Range<usize> {
        span(self.first_part, self.part_count)
    }
}

/// A mesh, stored once however often it is placed.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Mesh {
    /// Holds every level, unposed.
    pub aabb: Aabb,
    /// Holds every level, unposed.
    pub sphere: Sphere,
    /// From 1 to [`MAX_LEVELS`].
    pub level_count: u32,
    /// The levels, finest first; zero past the count.
    pub level_table: [Level; MAX_LEVELS],
    /// The first of its joint bounds.
    pub first_joint_bound: u32,
    /// One more than the highest joint that a vertex names; zero without skinning.
    pub joint_count: u32,
    /// The first of its morph targets.
    pub first_target: u32,
    /// The number of morph targets.
    pub target_count: u32,
}

impl Mesh {
    /// The levels, finest first.
    pub fn levels(&self) -> &[Level] {
        &self.level_table[..self.level_count as usize]
    }

    /// Level `level`, or the coarsest if there are fewer.
    pub fn level_or_coarsest(&self, level: usize) -> &Level {
        &self.level_table[level.min(self.level_count as usize - 1)]
    }

    /// Its range in the joint bounds table.
    pub fn joint_bounds(&self) -> Range<usize> {
        span(self.first_joint_bound, self.joint_count)
    }

    /// Its range in the morph target table.
    pub fn targets(&self) -> Range<usize> {
        span(self.first_target, self.target_count)
    }
}

/// A morph target of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MorphTarget {
    /// The weight when nothing else sets one.
    pub weight: f32,
    /// The farthest that it moves a vertex at weight one.
    pub reach: f32,
}

/// A level with its contents.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelData<'a> {
    /// How far the level strays from level 0, in the mesh's units.
    pub error: f32,
    /// The parts, in order of primitive.
    pub parts: Vec<PartData<'a>>,
}

impl LevelData<'_> {
    /// Checks and packs `primitives` as they are.
    pub fn pack(primitives: &[Geometry], error: f32) -> Result<LevelData<'static>, GeometryError> {
        primitives.iter().try_for_each(Geometry::validate)?;
        let parts = (0..)
            .zip(primitives)
            .flat_map(|(i, geometry)| PartData::split(geometry, i));
        Ok(LevelData {
            error,
            parts: parts.collect(),
        })
    }

    /// The parts of each primitive.
    pub fn primitives(&self) -> impl Iterator<Item = &[PartData<'_>]> {
        let kind = |data: &PartData| {
            (
                data.part.primitive,
                data.part.material,
                data.part.topology,
                data.part.layout.attributes,
            )
        };
        self.parts.chunk_by(move |a, b| kind(a) == kind(b))
    }

    /// The primitives as floats, each joined from its parts, for a mesh with `target_count` morph
    /// targets.
    pub fn unpack(&self, target_count: usize) -> Vec<Geometry> {
        let join = |parts: &[PartData]| {
            let mut pieces: Vec<Geometry> = parts
                .par_iter()
                .map(|part| part.unpack(target_count))
                .collect();
            let mut whole = pieces.remove(0);
            pieces.into_iter().for_each(|piece| whole.append(&piece));
            whole
        };
        self.primitives().map(join).collect()
    }

    /// The number of triangles.
    pub fn triangle_count(&self) -> u64 {
        self.parts
            .iter()
            .map(|data| u64::from(data.part.triangle_count()))
            .sum()
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> u64 {
        self.parts
            .iter()
            .map(|data| u64::from(data.part.vertex_count))
            .sum()
    }
}

/// A mesh with its contents.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshData<'a> {
    /// Holds every level, unposed.
    pub aabb: Aabb,
    /// Holds every level, unposed.
    pub sphere: Sphere,
    /// From 1 to [`MAX_LEVELS`] levels, finest first.
    pub levels: Vec<LevelData<'a>>,
    /// For each joint, a sphere in the mesh's space round the vertices that it moves.
    pub joint_bounds: Vec<Sphere>,
    /// The morph targets.
    pub targets: Vec<MorphTarget>,
}

impl<'a> MeshData<'a> {
    /// Measures the bounds of `levels`. `weights` are the morph targets' default weights; targets
    /// past its end get zero.
    pub fn new(levels: Vec<LevelData<'a>>, weights: &[f32]) -> Self {
        let parts = || levels.iter().flat_map(|level| &level.parts);
        let clouds: Vec<&[[f32; 3]]> = parts().map(|part| &part.positions[..]).collect();
        let boxes = clouds
            .par_iter()
            .with_min_len(8)
            .filter_map(|cloud| Aabb::of(cloud.iter().copied()));
        let aabb = boxes.reduce_with(Aabb::union).unwrap_or_default();
        let sphere = Sphere::of(&clouds);

        let mut moved: Vec<Vec<[f32; 3]>> = Vec::new();
        for (vertex, &position) in parts().flat_map(|part| part.influences().zip(&*part.positions))
        {
            for (joint, weight) in vertex
                .joints
                .map(usize::from)
                .into_iter()
                .zip(vertex.weights)
            {
                moved.resize_with(moved.len().max(joint + 1), Vec::new);
                moved[joint].extend((weight > 0.0).then_some(position));
            }
        }

        let mut targets: Vec<_> = weights
            .iter()
            .map(|&weight| MorphTarget { weight, reach: 0.0 })
            .collect();
        for delta in parts().flat_map(|part| &*part.morphs) {
            let index = delta.target as usize;
            targets.resize(targets.len().max(index + 1), MorphTarget::zeroed());
            let reach = (Vec3::from(delta.position).as_dvec3().length() as f32).min(f32::MAX);
            targets[index].reach = targets[index].reach.max(reach);
        }
        Self {
            aabb,
            sphere: Sphere {
                radius: sphere.radius.max(0.0),
                ..sphere
            },
            joint_bounds: moved.iter().map(|points| Sphere::of(&[points])).collect(),
            targets,
            levels,
        }
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> MeshData<'static> {
        let own = |level: LevelData| LevelData {
            error: level.error,
            parts: level.parts.into_iter().map(PartData::into_owned).collect(),
        };
        MeshData {
            aabb: self.aabb,
            sphere: self.sphere,
            levels: self.levels.into_iter().map(own).collect(),
            joint_bounds: self.joint_bounds,
            targets: self.targets,
        }
    }
}
