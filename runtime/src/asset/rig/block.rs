//! Fills a block of poses from nodes, or from the game's own matrices and weights.

use glam::Affine3A;
use wsg_formats::NONE;

use super::{Layout, Locals, MATRIX_ROWS, Member, Rig, WEIGHTS_ROW};
use crate::records::{Row, from_rows, to_rows};

impl Rig {
    /// Fills a prefab's block. `worlds` is scratch space.
    pub fn evaluate(&self, locals: &Locals, worlds: &mut Vec<Affine3A>, block: &mut [Row]) {
        worlds.clear();
        for (node, &(parent, _)) in self.links.iter().enumerate() {
            let local = self.parent_from_node(locals, node);
            worlds.push(
                worlds
                    .get(parent as usize)
                    .map_or(local, |&parent| parent * local),
            );
        }
        let joints = self
            .joints
            .iter()
            .map(|&(node, joint_from_mesh)| worlds[node as usize] * joint_from_mesh);
        set_joints(block, joints);
        for member in &self.members {
            // As in glTF, the joints alone place a skinned mesh.
            let matrix = if member.first_joint == NONE {
                worlds[member.node as usize]
            } else {
                Affine3A::IDENTITY
            };
            block[member.row as usize..][..MATRIX_ROWS].copy_from_slice(&to_rows(matrix));
            if member.is_deformed {
                self.set_weights(
                    member,
                    &locals.weights[member.first_weight as usize..],
                    block,
                );
                self.measure(member, block);
            }
        }
    }

    /// Fills the block of a mesh on its own with its bind pose and default weights.
    pub fn evaluate_alone(&self, layout: Layout, block: &mut [Row]) {
        // The member's own matrix follows the joints'.
        set_joints(block, (0..=layout.joints).map(|_| Affine3A::IDENTITY));
        let targets = &self.targets[self.mesh_of(&layout.members[0]).targets()];
        let weights: Vec<f32> = targets.iter().map(|target| target.weight).collect();
        self.override_weights(layout, &weights, block);
    }

    /// Gives every member the first of `weights`, and zero for its further targets.
    pub fn override_weights(&self, layout: Layout, weights: &[f32], block: &mut [Row]) {
        for member in layout.members.iter().filter(|member| member.is_deformed) {
            self.set_weights(member, weights, block);
            self.measure(member, block);
        }
    }

    pub fn override_joints(&self, layout: Layout, joints: &[Affine3A], block: &mut [Row]) {
        set_joints(block, joints.iter().copied());
        layout
            .members
            .iter()
            .filter(|member| member.is_deformed)
            .for_each(|member| self.measure(member, block));
    }

    fn set_weights(&self, member: &Member, weights: &[f32], block: &mut [Row]) {
        let count = self.mesh_of(member).target_count as usize;
        let stored = &mut block[member.row as usize + WEIGHTS_ROW..].as_flattened_mut()[..count];
        let padded = weights.iter().chain(std::iter::repeat(&0.0));
        stored
            .iter_mut()
            .zip(padded)
            .for_each(|(stored, weight)| *stored = weight.to_bits());
    }

    /// Whether the block turns a member inside out.
    pub fn is_mirrored(&self, member: &Member, block: &[Row]) -> bool {
        let row = match (member.first_joint, member.row) {
            (_, NONE) => return false,
            (NONE, row) => row as usize,
            (first, _) => {
                let bounds = &self.joint_bounds[self.mesh_of(member).joint_bounds()];
                (first as usize
                    + bounds
                        .iter()
                        .position(|sphere| sphere.radius >= 0.0)
                        .unwrap_or(0))
                    * MATRIX_ROWS
            }
        };
        from_rows(&block[row..])
            .matrix3
            .determinant()
            .is_sign_negative()
    }

    /// The prefab's block in a pose.
    pub fn block_of(&self, locals: &Locals) -> Vec<Row> {
        let mut block = vec![[0; 4]; self.prefab().rows as usize];
        self.evaluate(locals, &mut Vec::new(), &mut block);
        block
    }
}

fn set_joints(block: &mut [Row], joints: impl Iterator<Item = Affine3A>) {
    let matrices = block.as_chunks_mut::<MATRIX_ROWS>().0;
    matrices
        .iter_mut()
        .zip(joints)
        .for_each(|(rows, joint)| *rows = to_rows(joint));
}
