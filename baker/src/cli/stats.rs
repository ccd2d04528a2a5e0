//! The figures of a baked file that `inspect`, `check` and `report` all give.

use serde::Serialize;
use wsg_formats::{BakedFile, Label, Metadata, SectionKind};

use crate::batch::describe::part_bytes;

#[derive(Serialize)]
pub(super) struct Stats<'a> {
    pub bytes: u64,
    /// At level 0 of every placement.
    pub triangles: u64,
    /// Likewise.
    pub vertices: u64,
    pub placements: u64,
    pub meshes: Vec<MeshStats<'a>>,
    pub images: Vec<ImageStats<'a>>,
    pub sections: Vec<SectionStats>,
}

#[derive(Serialize)]
pub(super) struct MeshStats<'a> {
    pub name: &'a str,
    pub placements: u64,
    pub joints: u32,
    pub morph_targets: u32,
    pub levels: Vec<LevelStats>,
}

#[derive(Serialize)]
pub(super) struct LevelStats {
    pub triangles: u64,
    pub vertices: u64,
    pub error: f32,
    /// Before compression.
    pub bytes: u64,
}

#[derive(Serialize)]
pub(super) struct ImageStats<'a> {
    pub name: &'a str,
    pub format: String,
    pub width: u32,
    pub height: u32,
    pub mips: u32,
    pub bytes: u64,
}

#[derive(Serialize)]
pub(super) struct SectionStats {
    pub name: String,
    pub bytes: u64,
}

impl<'a> Stats<'a> {
    pub fn of(file: &BakedFile, metadata: &'a Metadata) -> Self {
        let meshes = file.meshes().iter().enumerate().map(|(index, mesh)| {
            let levels = mesh.levels().iter().map(|level| LevelStats {
                triangles: file.triangle_count(level),
                vertices: file.vertex_count(level),
                error: level.error,
                bytes: file.parts()[level.parts()].iter().map(part_bytes).sum(),
            });
            MeshStats {
                name: Label::name_in(&metadata.meshes, index),
                placements: 0,
                joints: mesh.joint_count,
                morph_targets: mesh.target_count,
                levels: levels.collect(),
            }
        });
        let mut meshes: Vec<_> = meshes.collect();
        for node in file.nodes() {
            if let Some(mesh) = meshes.get_mut(node.mesh as usize) {
                mesh.placements += 1;
            }
        }
        let images = file
            .images()
            .iter()
            .enumerate()
            .map(|(index, image)| ImageStats {
                name: Label::name_in(&metadata.images, index),
                format: format!("{:?}", image.format())
                    .to_lowercase()
                    .replace("srgb", "-srgb"),
                width: image.width,
                height: image.height,
                mips: image.mip_count,
                bytes: image.byte_size() as u64,
            });
        let sections = file.sections().iter().map(|section| SectionStats {
            name: SectionKind::name_of(section.kind),
            bytes: section.size,
        });
        let placed = |each: fn(&LevelStats) -> u64| {
            meshes
                .iter()
                .map(|mesh| mesh.placements * each(&mesh.levels[0]))
                .sum()
        };
        Self {
            bytes: file.bytes().len() as u64,
            triangles: placed(|level| level.triangles),
            vertices: placed(|level| level.vertices),
            placements: placed(|_| 1),
            images: images.collect(),
            sections: sections.collect(),
            meshes,
        }
    }
}
