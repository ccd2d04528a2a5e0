//! From source meshes to packed levels.

use wsg_formats::{Asset, BakedFile, LevelData, MeshData, Shortfall};

use crate::{Error, Options, Progress, SourceMesh};

/// The baked meshes, in the order of their sources.
#[derive(Default)]
pub(crate) struct BakedMeshes {
    pub meshes: Vec<MeshData<'static>>,
    pub keys: Vec<u128>,
    pub shortfalls: Vec<Shortfall>,
    pub reused: usize,
}

/// Bakes the meshes that `scene` places. Its materials say which of them need tangents.
pub(crate) fn bake(
    meshes: Vec<SourceMesh>,
    _scene: &Asset,
    _options: &Options,
    _previous: Option<BakedFile>,
    progress: &Progress,
) -> Result<BakedMeshes, Error> {
    progress.expect(meshes.len() as u64);
    let mut baked = BakedMeshes::default();
    for mesh in meshes {
        let name = || mesh.label.name.clone();
        let level = LevelData::pack(&mesh.primitives, 0.0).map_err(|source| Error::Geometry {
            mesh: name(),
            primitive: 0,
            source,
        })?;
        baked.meshes.push(MeshData::new(vec![level], &mesh.weights));
        progress.advance(1);
    }
    Ok(baked)
}
