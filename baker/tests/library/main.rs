//! The library's import, textures and export, on generated models.

mod accessors;
mod animation;
mod authored_levels;
mod compression;
mod files;
mod materials;
mod refusals;
mod scene;
mod textures;

use std::path::Path;

use wsg_bake::{Baked, Baker, Error, Model, Options, export_glb};
use wsg_formats::{BakedFile, Geometry};
use wsg_tests::Gltf;

/// Gives `run` the path of `gltf` as a GLB.
fn with_file<T>(gltf: &Gltf, run: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.glb");
    gltf.write(&path);
    run(&path)
}

fn try_import(gltf: &Gltf) -> Result<Model, Error> {
    with_file(gltf, |path| Model::import(path, &Options::default()))
}

fn import(gltf: &Gltf) -> Model {
    try_import(gltf).unwrap()
}

/// The first primitive of the first mesh, as imported.
fn first_primitive(gltf: &Gltf) -> Geometry {
    import(gltf).meshes.remove(0).primitives.remove(0)
}

fn bake_with(gltf: &Gltf, options: &Options) -> Baked {
    with_file(gltf, |path| Baker::new(options).bake_file(path).unwrap())
}

fn bake(gltf: &Gltf) -> Baked {
    bake_with(gltf, &Options::default())
}

fn export(baked: &Baked, level: usize) -> Gltf {
    let bytes = baked.encode().to_bytes();
    Gltf::from_glb(&export_glb(&BakedFile::parse(&bytes).unwrap(), level).unwrap())
}

#[track_caller]
fn assert_says(message: impl ToString, phrases: &[&str]) {
    let message = message.to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
    }
}
