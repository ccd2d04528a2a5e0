//! The order of the bake.

use std::path::Path;

use wsg_formats::{Asset, BakedFile, Encoded};

use crate::{Error, Model, Options, Progress, geometry, references, texture};

/// A bake's settings. It runs on rayon's current pool.
#[derive(Clone, Copy)]
pub struct Baker<'a> {
    options: &'a Options,
    previous: Option<BakedFile<'a>>,
    progress: Option<&'a Progress>,
}

/// The result of a bake.
#[derive(Clone, Debug)]
pub struct Baked {
    /// What the file holds.
    pub asset: Asset<'static>,
    /// What was left out or repaired, for a person.
    pub warnings: Vec<String>,
    /// How many meshes were kept from the previous output.
    pub reused_meshes: usize,
    /// How many images were kept from the previous output.
    pub reused_images: usize,
    compress: bool,
}

impl Baked {
    /// Lays out the file.
    pub fn encode(&self) -> Encoded<'_> {
        if self.compress {
            self.asset.encode_compressed()
        } else {
            self.asset.encode()
        }
    }
}

impl<'a> Baker<'a> {
    /// A baker with these options.
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            previous: None,
            progress: None,
        }
    }

    /// Keeps from an earlier output whatever would come out the same.
    pub fn reusing(self, previous: BakedFile<'a>) -> Self {
        Self {
            previous: Some(previous),
            ..self
        }
    }

    /// Counts the work in `progress`.
    pub fn reporting_to(self, progress: &'a Progress) -> Self {
        Self {
            progress: Some(progress),
            ..self
        }
    }

    /// Imports and bakes a `.gltf` or `.glb` file.
    pub fn bake_file(&self, path: impl AsRef<Path>) -> Result<Baked, Error> {
        let path = path.as_ref();
        self.options.validate()?;
        let model = Model::import(path, self.options)?;
        self.run(model).map_err(|error| error.in_file(path))
    }

    /// Bakes a model in memory. An index in it that refers to nothing is an error.
    pub fn bake(&self, model: Model) -> Result<Baked, Error> {
        self.options.validate()?;
        references::check(&model)?;
        self.run(model)
    }

    fn run(&self, model: Model) -> Result<Baked, Error> {
        let unwatched = Progress::default();
        let progress = self.progress.unwrap_or(&unwatched);
        let Model {
            meshes,
            scene: mut asset,
            images,
            warnings,
        } = model;
        asset.metadata.meshes = meshes.iter().map(|mesh| mesh.label.clone()).collect();

        let (options, previous) = (self.options, self.previous);
        let has_images = !images.is_empty();
        let bake_images = || texture::bake(images, &asset.materials, options, previous, progress);
        let (baked, images) = rayon::join(
            || geometry::bake(meshes, &asset, options, previous, progress),
            || has_images.then(bake_images).transpose(),
        );
        let (baked, images) = (baked?, images?);

        let reused_images = images.as_ref().map_or(0, |images| images.reused);
        if let Some(images) = images {
            images.install(&mut asset);
        }
        asset.provenance.baker = env!("CARGO_PKG_VERSION").into();
        asset.provenance.options =
            serde_json::to_string(self.options).expect("options have only strings as keys");
        asset.meshes = baked.meshes;
        asset.provenance.mesh_keys = baked.keys;
        asset.provenance.shortfalls = baked.shortfalls;
        Ok(Baked {
            asset,
            warnings,
            reused_images,
            reused_meshes: baked.reused,
            compress: self.options.compress,
        })
    }
}
