//! Finds meshes in an earlier output that would come out the same again.

use std::collections::HashMap;

use bytemuck::Pod;
use wsg_formats::{BakedFile, Geometry, MeshData, Shortfall};
use xxhash_rust::xxh3::Xxh3Default;

use super::{poses::Poses, source::Source};
use crate::MeshOptions;

/// A hash of all that a mesh's baked form depends on.
pub fn key(sources: &[Source], weights: &[f32], poses: Poses, options: &MeshOptions) -> u128 {
    fn add<T: Pod>(hasher: &mut Xxh3Default, values: &[T]) {
        hasher.update(&(values.len() as u64).to_le_bytes());
        hasher.update(bytemuck::cast_slice(values));
    }
    let hasher = &mut Xxh3Default::new();
    add(
        hasher,
        format!("{} {options:?}", env!("CARGO_PKG_VERSION")).as_bytes(),
    );
    add(hasher, weights);
    add(hasher, &poses.key());
    for source in sources {
        add(hasher, &[source.primitives.len() as u32]);
        add(
            hasher,
            &source
                .rim
                .iter()
                .copied()
                .filter(|&point| source.pinned[point as usize])
                .collect::<Vec<_>>(),
        );
        for geometry in &source.primitives {
            let Geometry {
                topology,
                material,
                positions,
                normals,
                tangents,
                uvs,
                colors,
                influences,
                targets,
                indices,
            } = geometry;
            add(hasher, &[*topology as u32, *material, targets.len() as u32]);
            add(hasher, indices);
            add(hasher, influences);
            uvs.iter().for_each(|uvs| add(hasher, uvs));
            [tangents, colors]
                .into_iter()
                .for_each(|values| add(hasher, values));
            let deltas = targets
                .iter()
                .flat_map(|target| [&target.positions, &target.normals, &target.tangents]);
            deltas
                .chain([positions, normals])
                .for_each(|values| add(hasher, values));
        }
    }
    hasher.digest128()
}

/// The meshes of an earlier output, by key.
#[derive(Default)]
pub struct Earlier<'a> {
    file: Option<BakedFile<'a>>,
    meshes: HashMap<u128, usize>,
    shortfalls: Vec<Shortfall>,
}

impl<'a> Earlier<'a> {
    pub fn new(file: Option<BakedFile<'a>>) -> Self {
        let Some((file, provenance)) = file.and_then(|file| Some((file, file.provenance().ok()?)))
        else {
            return Self::default();
        };
        let meshes = provenance
            .mesh_keys
            .into_iter()
            .zip(0..file.meshes().len())
            .collect();
        Self {
            file: Some(file),
            meshes,
            shortfalls: provenance.shortfalls,
        }
    }

    pub fn find(&self, key: u128) -> Option<(MeshData<'static>, Vec<Shortfall>)> {
        let mesh = *self.meshes.get(&key)?;
        let from = |mesh: usize| {
            self.shortfalls
                .partition_point(|shortfall| (shortfall.mesh as usize) < mesh)
        };
        let shortfalls = self.shortfalls.get(from(mesh)..from(mesh + 1))?.to_vec();
        Some((self.file?.mesh_data(mesh).ok()?.into_owned(), shortfalls))
    }
}
