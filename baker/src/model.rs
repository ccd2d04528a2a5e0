//! What a bake starts from, whether it came from glTF or from code.

use wsg_formats::{Asset, Geometry, Label, Node};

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

/// A scene before baking.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The meshes that the nodes refer to.
    pub meshes: Vec<SourceMesh>,
    /// Nodes, materials, skins, clips and metadata, which pass through. Its meshes and their
    /// labels are empty until the bake fills them.
    pub scene: Asset<'static>,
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
        }
    }
}
