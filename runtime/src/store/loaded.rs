//! An asset with the space that it holds in the scene's tables.

use std::{collections::HashMap, sync::Arc};

use wsg_formats::{LevelData, Sampler};

use super::{geometry::Resident, variants::VariantKey};
use crate::{Asset, InstanceId, MaterialId, MeshId, asset::Layout, memory::Span};

/// What an instance places.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Prefab,
    Mesh(MeshId),
}

impl Source {
    /// It is empty for a mesh that a reload dropped.
    pub fn layout(self, asset: &Asset) -> Layout<'_> {
        match self {
            Self::Prefab => asset.rig.prefab(),
            Self::Mesh(mesh) => asset
                .mesh_index(mesh)
                .map_or(Layout::default(), |index| asset.rig.mesh_alone(index)),
        }
    }
}

/// A material to show in place of `original`, or of all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Override {
    pub original: Option<MaterialId>,
    pub replacement: MaterialId,
}

pub(crate) struct Loaded {
    pub asset: Arc<Asset>,
    pub geometry: Resident,
    pub materials: Span,
    pub images: Vec<wgpu::TextureView>,
    pub samplers: Vec<Sampler>,
    /// The block of poses that its prefabs share until they are posed.
    pub rest: Span,
    pub instances: Vec<InstanceId>,
    pub variants: HashMap<VariantKey, u32>,
    /// Of a mesh from code: its material, and its levels, so that more can be added.
    pub material: Option<MaterialId>,
    pub levels: Vec<LevelData<'static>>,
}

impl Loaded {
    pub fn new(asset: Asset) -> Self {
        Self {
            asset: Arc::new(asset),
            geometry: Resident::default(),
            materials: 0..0,
            images: Vec::new(),
            samplers: Vec::new(),
            rest: 0..0,
            instances: Vec::new(),
            variants: HashMap::new(),
            material: None,
            levels: Vec::new(),
        }
    }

    /// A material's place in the scene's table.
    pub fn material_slot(&self, material: MaterialId) -> crate::Result<u32> {
        Ok(self.materials.start + self.asset.material_index(material)? as u32)
    }
}
