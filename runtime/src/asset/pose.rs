//! A pose that a game can sample, edit and blend.

use std::sync::Arc;

use glam::Affine3A;
use wsg_formats::Aabb;

use super::{Asset, Locals};
use crate::{ClipId, NodeId, Result, Transform, error::require};

/// The local transform and morph weights of every node of a prefab. It needs no scene, so it can
/// be worked on in any thread. [`Scene::rest_pose`](crate::Scene::rest_pose) makes one.
#[derive(Clone)]
pub struct Pose {
    pub(crate) asset: Arc<Asset>,
    pub(crate) locals: Locals,
}

impl Pose {
    /// Whether it has the nodes and weights of `asset`, in the same order.
    pub(crate) fn fits(&self, asset: &Asset) -> bool {
        std::ptr::eq(&*self.asset, asset)
            || self.asset.id() == asset.id()
                && self.locals.weights.len() == asset.rig.rest().weights.len()
                && self.asset.nodes().eq(asset.nodes())
    }

    /// Goes back to the rest pose.
    pub fn reset(&mut self) {
        self.locals.reset(self.asset.rig.rest());
    }

    /// Sets what `clip` animates to its value at `time` seconds, and leaves the rest. Before the
    /// first key and after the last, the value holds.
    pub fn sample(&mut self, clip: ClipId, time: f32) -> Result<()> {
        require(time.is_finite(), "a clip's time must be finite")?;
        self.asset
            .rig
            .sample(self.asset.clip_index(clip)?, time, &mut self.locals);
        Ok(())
    }

    /// A node's transform within its parent. For a sheared node it starts as the identity, and
    /// applies before the node's matrix.
    pub fn node_mut(&mut self, node: NodeId) -> Result<&mut Transform> {
        Ok(&mut self.locals.nodes[self.asset.node_index(node)?])
    }

    /// The morph weights of a node's mesh.
    pub fn weights_mut(&mut self, node: NodeId) -> Result<&mut [f32]> {
        let range = self
            .asset
            .rig
            .weights_of(self.asset.node_index(node)? as u32);
        Ok(&mut self.locals.weights[range])
    }

    /// Every node's transform and every morph weight, in the file's order.
    pub fn values(&self) -> (&[Transform], &[f32]) {
        (&self.locals.nodes, &self.locals.weights)
    }

    /// The same, to blend into.
    pub fn values_mut(&mut self) -> (&mut [Transform], &mut [f32]) {
        (&mut self.locals.nodes, &mut self.locals.weights)
    }

    /// A box round the prefab in this pose, unless it has nothing to draw.
    pub fn bounds(&self) -> Option<Aabb> {
        let rig = &self.asset.rig;
        rig.bounds(&rig.block_of(&self.locals))
    }

    /// The transform from a node's space to the prefab's, to attach something by.
    pub fn prefab_from_node(&self, node: NodeId) -> Result<Affine3A> {
        Ok(self
            .asset
            .rig
            .prefab_from_node(&self.locals, self.asset.node_index(node)?))
    }
}
