//! What the CPU keeps of a loaded file.

mod pose;
mod rig;
mod roster;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::Affine3A;
pub use pose::Pose;
pub(crate) use rig::{Layout, Locals, Rig, posed_bounds};
use roster::Roster;
use wsg_formats::{Aabb, Label, Mesh, Metadata};

use crate::{AssetFile, AssetId, ClipId, Error, MaterialId, MeshId, NodeId, Result};

/// The names, bounds and metadata of something loaded. [`Scene::asset`](crate::Scene::asset)
/// gives it.
pub struct Asset {
    id: AssetId,
    path: Option<PathBuf>,
    metadata: Arc<Metadata>,
    bounds: Option<Aabb>,
    #[cfg(feature = "watch")]
    pub(crate) fingerprint: crate::file::Fingerprint,
    pub(crate) rig: Rig,
    mesh_keys: Roster,
    material_keys: Roster,
    node_keys: Roster,
    clip_keys: Roster,
}

macro_rules! items {
    ($($noun:literal: $id:ident, $roster:ident, $list:ident, $find:ident, $label:ident, $index:ident;)*) => {
        impl Asset {$(
            #[doc = concat!("Every ", $noun, ", in the file's order.")]
            pub fn $list(&self) -> impl ExactSizeIterator<Item = $id> {
                self.$roster.keys().map(|key| $id { asset: self.id, key })
            }

            #[doc = concat!("The first ", $noun, " with this name.")]
            pub fn $find(&self, name: &str) -> Option<$id> {
                let key = self.$roster.find(&self.metadata.$list, name)?;
                Some($id { asset: self.id, key })
            }

            #[doc = concat!("A ", $noun, "'s name and extras.")]
            pub fn $label(&self, id: $id) -> Result<&Label> {
                Ok(self.metadata.$list.get(self.$index(id)?).unwrap_or(&UNNAMED))
            }

            pub(crate) fn $index(&self, id: $id) -> Result<usize> {
                self.$roster.index(id.key).filter(|_| id.asset == self.id).ok_or(Error::Stale($noun))
            }
        )*}
    };
}

items! {
    "mesh": MeshId, mesh_keys, meshes, find_mesh, mesh_label, mesh_index;
    "material": MaterialId, material_keys, materials, find_material, material_label, material_index;
    "node": NodeId, node_keys, nodes, find_node, node_label, node_index;
    "clip": ClipId, clip_keys, clips, find_clip, clip_label, clip_index;
}

static UNNAMED: Label = Label {
    name: String::new(),
    extras: String::new(),
    extensions: String::new(),
};

impl Asset {
    /// Also gives the prefab's block of poses at rest.
    pub(crate) fn new(
        id: AssetId,
        file: &AssetFile,
        before: Option<&Self>,
        most_rows: u64,
    ) -> Result<(Self, Vec<crate::records::Row>)> {
        let (contents, metadata) = (file.contents(), &file.metadata);
        macro_rules! roster {
            ($table:ident, $roster:ident) => {{
                let before = before.map(|old| (&old.$roster, &old.metadata.$table[..]));
                Roster::new(contents.$table().len(), &metadata.$table, before)
            }};
        }
        let rig = Rig::new(contents, most_rows)?;
        let rest = rig.block_of(rig.rest());
        let asset = Self {
            id,
            path: file.path.clone().or_else(|| before?.path.clone()),
            metadata: Arc::clone(metadata),
            bounds: rig.bounds(&rest),
            #[cfg(feature = "watch")]
            fingerprint: *contents
                .bytes()
                .first_chunk()
                .expect("a checked file has a header"),
            rig,
            mesh_keys: roster!(meshes, mesh_keys),
            material_keys: roster!(materials, material_keys),
            node_keys: roster!(nodes, node_keys),
            clip_keys: roster!(clips, clip_keys),
        };
        Ok((asset, rest))
    }

    /// Its handle.
    pub fn id(&self) -> AssetId {
        self.id
    }

    /// The absolute path that it was loaded from, if any.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Names, extras, cameras and lights. Its indices count in the file's order.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// A box round the prefab at rest, unless it has nothing to draw.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// How many meshes the prefab places.
    pub fn placement_count(&self) -> usize {
        self.rig.prefab().members.len()
    }

    /// A mesh's bounds and levels.
    pub fn mesh(&self, mesh: MeshId) -> Result<&Mesh> {
        Ok(&self.rig.meshes[self.mesh_index(mesh)?])
    }

    /// The time of a clip's last key, in seconds.
    pub fn clip_duration(&self, clip: ClipId) -> Result<f32> {
        Ok(self.rig.clips[self.clip_index(clip)?].duration)
    }

    /// The transform from a node's space to the prefab's, at rest.
    pub fn prefab_from_node(&self, node: NodeId) -> Result<Affine3A> {
        Ok(self
            .rig
            .prefab_from_node(self.rig.rest(), self.node_index(node)?))
    }

    /// For each joint of each skin in turn: its node, and its inverse bind matrix.
    pub fn joints(&self) -> impl ExactSizeIterator<Item = (NodeId, Affine3A)> {
        self.rig
            .joints
            .iter()
            .map(|&(node, joint_from_mesh)| (self.node_at(node), joint_from_mesh))
    }

    pub(crate) fn node_at(&self, index: u32) -> NodeId {
        NodeId {
            asset: self.id,
            key: self.node_keys.key(index),
        }
    }
}
