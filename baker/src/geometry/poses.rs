//! Trial poses in which a deforming mesh's levels are built and measured.
//!
//! A game may set any pose, so these do not come from the clips: every joint is bent a right
//! angle each way about each axis, and every morph target is applied in full.

use std::collections::HashMap;

use glam::{Affine3A, Mat3A, Vec3A};
use wsg_formats::{Asset, Geometry, Skin};

/// More morph targets than this share poses, which keeps the cost of a collapse bounded.
const MOST_MORPH_POSES: usize = 24;
const BEND_AXES: [Vec3A; 6] = [
    Vec3A::X,
    Vec3A::Y,
    Vec3A::Z,
    Vec3A::NEG_X,
    Vec3A::NEG_Y,
    Vec3A::NEG_Z,
];

/// For each joint of a skin, its transform in each bent pose.
pub type Bends = Vec<[Affine3A; BEND_AXES.len()]>;

/// The bent poses of each skin.
pub fn bends(scene: &Asset) -> Vec<Bends> {
    scene.skins.iter().map(|skin| bend(scene, skin)).collect()
}

fn bend(scene: &Asset, skin: &Skin) -> Bends {
    let joints = scene.joints.get(skin.joints()).unwrap_or_default();
    let by_node: HashMap<u32, usize> = joints
        .iter()
        .enumerate()
        .map(|(index, joint)| (joint.node, index))
        .collect();
    let parent = |node: &u32| scene.nodes.get(*node as usize).map(|node| node.parent);
    let mut order: Vec<usize> = (0..joints.len()).collect();
    order.sort_by_key(|&index| joints[index].node);
    let mut bends = vec![[Affine3A::IDENTITY; BEND_AXES.len()]; joints.len()];
    for index in order {
        let mut ancestors = std::iter::successors(parent(&joints[index].node), parent).take(16);
        let above = ancestors
            .find_map(|node| by_node.get(&node))
            .map(|&above| bends[above]);
        let pivot = Affine3A::from_cols_array(&joints[index].joint_from_mesh)
            .inverse()
            .translation;
        // Joints with no parent bend in turn, so that neighbours among them still differ.
        if !pivot.is_finite() || (above.is_none() && index % 2 == 0) {
            continue;
        }
        bends[index] = std::array::from_fn(|pose| {
            let axis = BEND_AXES[pose];
            let [x, y, z] = Vec3A::AXES.map(|v| axis.cross(v) + axis * axis.dot(v));
            let matrix3 = Mat3A::from_cols(x, y, z);
            let turn = Affine3A {
                matrix3,
                translation: pivot - matrix3 * pivot,
            };
            above.map_or(turn, |above| above[pose] * turn)
        });
    }
    bends
}

/// The trial poses of one mesh.
#[derive(Clone, Copy, Default)]
pub struct Poses<'a> {
    bends: &'a [[Affine3A; BEND_AXES.len()]],
    morphs: usize,
}

impl<'a> Poses<'a> {
    /// The poses of `primitives` under a skin's `bends`.
    pub fn new(primitives: &[Geometry], bends: &'a [[Affine3A; BEND_AXES.len()]]) -> Self {
        let mut influences = primitives.iter().flat_map(|geometry| &geometry.influences);
        let first = influences.next();
        let rigid = influences.all(|vertex| Some(vertex) == first);
        let targets = primitives
            .iter()
            .map(|geometry| geometry.targets.len())
            .max()
            .unwrap_or_default();
        Self {
            bends: if rigid { &[] } else { bends },
            morphs: targets.min(MOST_MORPH_POSES),
        }
    }

    pub fn count(&self) -> usize {
        self.morphs
            + if self.bends.is_empty() {
                0
            } else {
                BEND_AXES.len()
            }
    }

    /// Every number that the poses depend on, beside the geometry.
    pub fn key(&self) -> Vec<f32> {
        self.bends
            .as_flattened()
            .iter()
            .flat_map(Affine3A::to_cols_array)
            .collect()
    }

    /// Fills `posed` with where `position` goes in each pose if it deforms as `vertex` does.
    pub fn apply(&self, position: Vec3A, geometry: &Geometry, vertex: usize, posed: &mut [Vec3A]) {
        posed.fill(position);
        let (morphed, bent) = posed.split_at_mut(self.morphs);
        for (index, target) in geometry
            .targets
            .iter()
            .enumerate()
            .take_while(|_| self.morphs > 0)
        {
            morphed[index % self.morphs] +=
                Vec3A::from(target.positions.get(vertex).copied().unwrap_or_default());
        }
        let Some(influences) = geometry.influences.get(vertex) else {
            return;
        };
        for (joint, weight) in influences.joints.into_iter().zip(influences.weights) {
            for (posed, bend) in bent
                .iter_mut()
                .zip(self.bends.get(usize::from(joint)).into_iter().flatten())
            {
                *posed += (bend.transform_point3a(position) - position) * weight;
            }
        }
    }
}
