//! Checks a model that was built in code, as the importer checks one from a file.
//!
//! The reader knows every rule, so it is given the scene with an outline of each mesh and image.

use wsg_formats::{
    Aabb, Asset, BakedFile, FormatError, Image, ImageData, ImageFormat, LevelData, MeshData,
    MorphTarget, NONE, Sphere,
};

use crate::{
    Model, SourceMesh,
    error::{Fault, ensure, fault},
};

pub(crate) fn check(model: &Model) -> Result<(), Fault> {
    let material_count = model.scene.materials.len();
    for mesh in &model.meshes {
        for material in mesh.geometries().map(|geometry| geometry.material) {
            ensure!(
                material == NONE || (material as usize) < material_count,
                "mesh {:?}: there is no material {material}, as the scene has {material_count}",
                mesh.label.name
            );
        }
    }
    let mut scene = Asset {
        meshes: model.meshes.iter().map(outline).collect(),
        ..model.scene.clone()
    };
    if !model.images.is_empty() {
        let texel = ImageData {
            image: Image::new(ImageFormat::Rgba8, 1, 1),
            texels: vec![0; 4].into(),
        };
        scene.images = vec![texel; model.images.len()];
    }
    let bytes = scene.encode().to_bytes();
    match BakedFile::parse(&bytes).and_then(|file| file.metadata()) {
        Ok(_) => Ok(()),
        Err(FormatError::Invalid {
            record,
            index,
            rule,
        }) => Err(fault!("{record} {index}: {rule}")),
        Err(FormatError::Metadata(rule)) => Err(fault!("the metadata: {rule}")),
        Err(other) => Err(fault!("{other}")),
    }
}

fn outline(mesh: &SourceMesh) -> MeshData<'static> {
    let morphed = mesh.geometries().map(|geometry| geometry.targets.len());
    let target = |index: usize| MorphTarget {
        weight: mesh.weights.get(index).copied().unwrap_or(0.0),
        reach: 0.0,
    };
    MeshData {
        aabb: Aabb::default(),
        sphere: Sphere::default(),
        levels: vec![LevelData::default()],
        joint_bounds: vec![Sphere::EMPTY; mesh.joints_needed()],
        targets: (0..morphed.fold(mesh.weights.len(), usize::max))
            .map(target)
            .collect(),
    }
}
