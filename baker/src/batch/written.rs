//! What a finished bake has to tell.

use std::time::Duration;

use serde::Serialize;
use wsg_formats::{Asset, MeshData};

use super::{
    Reason,
    describe::{describe_shortfalls, part_bytes},
};
use crate::Baked;

/// A finished bake.
#[derive(Debug)]
pub(crate) struct Written {
    pub reason: Reason,
    pub time: Duration,
    pub bytes: u64,
    pub levels: Vec<LevelTotal>,
    pub meshes: usize,
    pub reused_meshes: usize,
    pub images: usize,
    pub reused_images: usize,
    pub image_bytes: u64,
    pub warnings: Vec<String>,
    /// The targets that were missed, for a person.
    pub shortfalls: Vec<String>,
}

/// One level of all meshes together. A mesh with fewer levels counts with its coarsest.
#[derive(Debug, Default, Serialize)]
pub(crate) struct LevelTotal {
    pub triangles: u64,
    pub vertices: u64,
    /// The largest of any mesh.
    pub error: f32,
    /// Of the meshes that have this level, before compression.
    pub bytes: u64,
}

impl Written {
    pub(super) fn new(baked: &Baked, reason: Reason, bytes: u64, time: Duration) -> Self {
        let Asset {
            meshes,
            images,
            metadata,
            provenance,
            ..
        } = &baked.asset;
        let level_count = meshes
            .iter()
            .map(|mesh| mesh.levels.len())
            .max()
            .unwrap_or(0);
        Self {
            reason,
            time,
            bytes,
            levels: (0..level_count)
                .map(|level| LevelTotal::of(meshes, level))
                .collect(),
            meshes: meshes.len(),
            reused_meshes: baked.reused_meshes,
            images: images.len(),
            reused_images: baked.reused_images,
            image_bytes: images.iter().map(|image| image.texels.len() as u64).sum(),
            warnings: baked.warnings.clone(),
            shortfalls: describe_shortfalls(&provenance.shortfalls, &metadata.meshes),
        }
    }
}

impl LevelTotal {
    fn of(meshes: &[MeshData], level: usize) -> Self {
        let mut total = Self::default();
        for mesh in meshes {
            let drawn = &mesh.levels[level.min(mesh.levels.len() - 1)];
            total.triangles += drawn.triangle_count();
            total.vertices += drawn.vertex_count();
            total.error = total.error.max(drawn.error);
            if level < mesh.levels.len() {
                total.bytes += drawn
                    .parts
                    .iter()
                    .map(|data| part_bytes(&data.part))
                    .sum::<u64>();
            }
        }
        total
    }
}
