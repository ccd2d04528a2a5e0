//! The scene's hierarchy.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Quat};

use crate::NONE;

/// A node of the scene. Parents come before their children.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// An earlier node, or [`NONE`].
    pub parent: u32,
    /// The mesh placed here, or [`NONE`].
    pub mesh: u32,
    /// The skin that poses the mesh, or [`NONE`].
    pub skin: u32,
    /// Where the node's own morph weights start in the floats, or [`NONE`] for the mesh's.
    pub weights: u32,
    /// Where a matrix (four columns of three) starts in the floats, or [`NONE`]. It replaces the
    /// three fields below, which cannot express shear.
    pub matrix: u32,
    /// Applied last.
    pub translation: [f32; 3],
    /// A unit quaternion, `xyzw`.
    pub rotation: [f32; 4],
    /// Applied first.
    pub scale: [f32; 3],
}

impl Node {
    /// An empty root that moves nothing.
    pub const IDENTITY: Self = Self {
        parent: NONE,
        mesh: NONE,
        skin: NONE,
        weights: NONE,
        matrix: NONE,
        translation: [0.0; 3],
        rotation: [0.0, 0.0, 0.0, 1.0],
        scale: [1.0; 3],
    };

    /// The transform from the node's space to its parent's, given the file's floats.
    pub fn parent_from_local(&self, floats: &[f32]) -> Affine3A {
        if self.matrix == NONE {
            let rotation = Quat::from_array(self.rotation);
            Affine3A::from_scale_rotation_translation(
                self.scale.into(),
                rotation,
                self.translation.into(),
            )
        } else {
            Affine3A::from_cols_slice(&floats[self.matrix as usize..])
        }
    }
}

/// The transform from each node's space to the scene's, unposed.
pub fn world_transforms(nodes: &[Node], floats: &[f32]) -> Vec<Affine3A> {
    let mut worlds: Vec<Affine3A> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let local = node.parent_from_local(floats);
        worlds.push(
            worlds
                .get(node.parent as usize)
                .map_or(local, |&parent| parent * local),
        );
    }
    worlds
}
