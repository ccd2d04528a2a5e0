//! What a bake starts from, whether it came from glTF or from code.

use std::{fmt, path::Path, sync::Arc};

use wsg_formats::{Asset, Geometry, Label, Node};
use xxhash_rust::xxh3::xxh3_128;

use crate::{Error, Options, import, texture::Specular};

/// A mesh before baking.
#[derive(Clone, Debug, Default)]
pub struct SourceMesh {
    /// Its name and extras.
    pub label: Label,
    /// Level 0. Vertices need not be welded, and normals need not be of unit length.
    pub primitives: Vec<Geometry>,
    /// The artist's levels 1 and up. When there are any, none is generated.
    pub authored_levels: Vec<Vec<Geometry>>,
    /// The default weight of each morph target.
    pub weights: Vec<f32>,
}

impl SourceMesh {
    /// The primitives of every level.
    pub(crate) fn geometries(&self) -> impl Iterator<Item = &Geometry> {
        let coarser = self.authored_levels.iter().flatten();
        self.primitives.iter().chain(coarser)
    }

    /// One more than the highest joint that moves a vertex.
    pub(crate) fn joints_needed(&self) -> usize {
        let vertices = self.geometries().flat_map(|geometry| &geometry.influences);
        let pairs = vertices.flat_map(|vertex| vertex.joints.into_iter().zip(vertex.weights));
        let counts = pairs.map(|(joint, weight)| {
            if weight > 0.0 {
                usize::from(joint) + 1
            } else {
                1
            }
        });
        counts.max().unwrap_or(0)
    }
}

/// An image before baking. The materials that use it decide how it is stored.
#[derive(Clone, Debug)]
pub struct SourceImage {
    /// Its name and extras.
    pub label: Label,
    pub(crate) texels: Texels,
}

impl SourceImage {
    /// The bytes of a PNG, JPEG, WebP or KTX2 file.
    pub fn new(label: Label, bytes: Vec<u8>) -> Self {
        let picture = Picture {
            part: format!("image {:?}", label.name),
            blob: Blob::new(bytes),
        };
        Self {
            label,
            texels: Texels::Plain(picture),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Texels {
    Plain(Picture),
    /// A diffuse and a specular-glossiness map with their factors, which together give a base
    /// colour map and a metallic-roughness map.
    Converted([Option<Picture>; 2], Specular),
}

/// An encoded image.
#[derive(Clone, Debug)]
pub(crate) struct Picture {
    /// How a message names it.
    pub part: String,
    pub blob: Arc<Blob>,
}

/// The bytes of a file, with their XXH3-128.
pub(crate) struct Blob {
    pub bytes: Vec<u8>,
    pub hash: u128,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Arc<Self> {
        let hash = xxh3_128(&bytes);
        Arc::new(Self { bytes, hash })
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} bytes", self.bytes.len())
    }
}

/// A scene before baking.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The meshes that the nodes refer to.
    pub meshes: Vec<SourceMesh>,
    /// Nodes, materials, skins, clips and metadata, which pass through. Its meshes and their
    /// labels are empty until the bake fills them.
    pub scene: Asset<'static>,
    /// The images that the materials' maps refer to. When there are none, the maps refer to the
    /// scene's own, which pass through.
    pub images: Vec<SourceImage>,
    /// What the import left out or repaired, for a person.
    pub warnings: Vec<String>,
}

impl Model {
    /// Reads the scene of a `.gltf` or `.glb` file, with the buffers and images that it uses.
    pub fn import(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        let path = path.as_ref();
        import::import(path, options).map_err(|fault| Error::from(fault).in_file(path))
    }
}

impl From<SourceMesh> for Model {
    /// The mesh, placed once at the origin.
    fn from(mesh: SourceMesh) -> Self {
        let scene = Asset {
            nodes: vec![Node {
                mesh: 0,
                ..Node::IDENTITY
            }],
            ..Asset::default()
        };
        Self {
            meshes: vec![mesh],
            scene,
            ..Self::default()
        }
    }
}
