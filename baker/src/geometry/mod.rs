//! From source meshes to packed levels.

mod cache;
mod collapse;
mod contacts;
mod equal;
mod lanes;
mod lod;
pub mod measure;
mod normals;
mod order;
mod poses;
mod reuse;
mod source;
mod surface;
mod tangents;
mod tiles;
mod weld;

use rayon::prelude::*;
use wsg_formats::{Asset, BakedFile, Geometry, Material, MeshData, NONE, Shortfall};

use self::{poses::Poses, reuse::Earlier, source::Source};
use crate::{Error, MeshOptions, Options, Progress, SourceMesh};

/// No level's area differs from level 0's by more than this share.
pub(crate) const AREA_TOLERANCE: f32 = 0.3;

/// The baked meshes, in the order of their sources.
#[derive(Default)]
pub(crate) struct BakedMeshes {
    pub meshes: Vec<MeshData<'static>>,
    pub keys: Vec<u128>,
    pub shortfalls: Vec<Shortfall>,
    pub reused: usize,
}

/// A mesh that is ready to have its levels built.
struct Prepared<'a> {
    /// Level 0, then the artist's levels.
    sources: Vec<Source>,
    weights: Vec<f32>,
    options: &'a MeshOptions,
}

/// Bakes the meshes that `scene` places. Its materials say which of them need tangents.
pub(crate) fn bake(
    meshes: Vec<SourceMesh>,
    scene: &Asset,
    options: &Options,
    previous: Option<BakedFile>,
    progress: &Progress,
) -> Result<BakedMeshes, Error> {
    let prepared: Vec<_> = meshes
        .into_par_iter()
        .map(|mesh| prepare(mesh, &scene.materials, options))
        .collect();
    let mut prepared: Vec<Prepared> = prepared.into_iter().collect::<Result<_, _>>()?;
    contacts::pin(
        &mut prepared
            .iter_mut()
            .map(|mesh| &mut mesh.sources[0])
            .collect::<Vec<_>>(),
        scene,
    );

    let bends = poses::bends(scene);
    let mut skins = vec![NONE; prepared.len()];
    for node in scene.nodes.iter().filter(|node| node.skin != NONE) {
        skins
            .get_mut(node.mesh as usize)
            .into_iter()
            .for_each(|skin| *skin = node.skin);
    }
    let earlier = Earlier::new(previous);
    progress.expect(
        prepared
            .iter()
            .map(|mesh| mesh.sources[0].triangle_count() as u64)
            .sum(),
    );

    let build = |(mesh, skin): (Prepared, u32)| {
        let (source, authored) = (&mesh.sources[0], &mesh.sources[1..]);
        let poses = Poses::new(
            &source.primitives,
            bends.get(skin as usize).map_or(&[], Vec::as_slice),
        );
        let key = reuse::key(&mesh.sources, &mesh.weights, poses, mesh.options);
        if let Some((data, shortfalls)) = earlier.find(key) {
            progress.advance(source.triangle_count() as u64);
            return (data, shortfalls, key, true);
        }
        let built = lod::build(source, authored, poses, mesh.options, progress);
        progress.advance(
            built
                .levels
                .last()
                .map_or(0, |level| level.triangle_count()),
        );
        (
            MeshData::new(built.levels, &mesh.weights),
            built.shortfalls,
            key,
            false,
        )
    };
    let results: Vec<_> = prepared
        .into_par_iter()
        .zip(skins)
        .with_max_len(1)
        .map(build)
        .collect();

    let mut baked = BakedMeshes::default();
    for (mesh, (data, shortfalls, key, reused)) in (0..).zip(results) {
        baked.meshes.push(data);
        baked.keys.push(key);
        baked.shortfalls.extend(
            shortfalls
                .into_iter()
                .map(|shortfall| Shortfall { mesh, ..shortfall }),
        );
        baked.reused += usize::from(reused);
    }
    Ok(baked)
}

/// Checks a mesh, completes its attributes and welds it.
fn prepare<'a>(
    mesh: SourceMesh,
    materials: &[Material],
    options: &'a Options,
) -> Result<Prepared<'a>, Error> {
    let SourceMesh {
        label,
        primitives,
        authored_levels,
        mut weights,
    } = mesh;
    let options = options.for_mesh(&label.name);
    let mut sources = Vec::new();
    for mut primitives in [primitives].into_iter().chain(authored_levels) {
        for (primitive, geometry) in primitives.iter().enumerate() {
            geometry.validate().map_err(|source| Error::Geometry {
                mesh: label.name.clone(),
                primitive,
                source,
            })?;
            weights.resize(weights.len().max(geometry.targets.len()), 0.0);
        }
        if let Some(degrees) = options.smooth_normals {
            normals::smooth(&mut primitives, degrees);
        }
        let complete = |mut geometry: Geometry| {
            if geometry.normals.is_empty() {
                // glTF says to ignore tangents that come without normals.
                geometry.tangents.clear();
            }
            normals::repair(&mut geometry);
            tangents::generate(&mut geometry, materials);
            tangents::repair(&mut geometry);
            weld::weld(geometry)
        };
        sources.push(Source::new(
            primitives.into_par_iter().map(complete).collect(),
        ));
    }
    if options.lock_border {
        contacts::pin_rim(&mut sources[0]);
    }
    Ok(Prepared {
        sources,
        weights,
        options,
    })
}
