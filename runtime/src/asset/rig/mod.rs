//! A file's nodes, joints and clips, and the layout of the block of poses that the GPU reads for
//! an instance.
//!
//! A block is rows of 16 bytes. It starts with the joint matrices. Then each placement has its
//! matrix and, if it deforms, the rows that `WSG_DEFORMED` describes.

mod block;
mod bounds;
mod clips;

pub(crate) use bounds::posed_bounds;
use glam::{Affine3A, Quat};
use wsg_formats::{Attributes, BakedFile, Channel, Clip, Mesh, MorphTarget, NONE, Sphere};

use crate::{Result, Transform, error::within_limit};

const MATRIX_ROWS: usize = 3;
const SPHERE_ROW: usize = 3;
const SKIN_ROW: usize = 4;
const WEIGHTS_ROW: usize = 5;
/// Posing a prefab takes a step for each joint of each placement. This keeps it to about a second.
const MOST_JOINT_STEPS: u64 = 1 << 26;

/// A placement within an instance.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub mesh: u32,
    /// [`NONE`] for a mesh on its own.
    pub node: u32,
    /// Its first row in the block, or [`NONE`] if it needs none.
    pub row: u32,
    /// Its skin's first joint, or [`NONE`].
    first_joint: u32,
    /// Where its weights start in [`Locals::weights`].
    first_weight: u32,
    pub is_deformed: bool,
}

/// What an instance of a prefab, or of one mesh, is made of.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout<'a> {
    pub members: &'a [Member],
    pub joints: u32,
    pub rows: u32,
}

/// What animation changes.
#[derive(Clone, Default)]
pub(crate) struct Locals {
    /// By node. It applies before the node's matrix, if there is one.
    pub nodes: Vec<Transform>,
    pub weights: Vec<f32>,
}

impl Locals {
    pub fn reset(&mut self, rest: &Self) {
        self.nodes.clone_from(&rest.nodes);
        self.weights.clone_from(&rest.weights);
    }
}

pub(crate) struct Rig {
    pub meshes: Vec<Mesh>,
    pub clips: Vec<Clip>,
    channels: Vec<Channel>,
    floats: Vec<f32>,
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<(u32, Affine3A)>,
    /// Each node's parent, and where its matrix is in the floats.
    links: Vec<(u32, u32)>,
    rest: Locals,
    joint_bounds: Vec<Sphere>,
    targets: Vec<MorphTarget>,
    /// By mesh: whether some of its vertices have no joints.
    is_part_rigid: Vec<bool>,
    members: Vec<Member>,
    rows: u32,
    /// By mesh: its member when it is spawned on its own.
    alone: Vec<Member>,
}

fn member_rows(mesh: &Mesh, is_deformed: bool) -> u64 {
    match is_deformed {
        true => WEIGHTS_ROW as u64 + u64::from(mesh.target_count.div_ceil(4)),
        false => MATRIX_ROWS as u64,
    }
}

impl Rig {
    pub fn new(file: &BakedFile, most_rows: u64) -> Result<Self> {
        let fits = |rows: u64| within_limit("rows of poses in one instance", rows, most_rows);
        let (mut members, mut weights) = (Vec::new(), Vec::new());
        let (mut rows, mut joint_steps) = ((file.joints().len() * MATRIX_ROWS) as u64, 0);
        fits(rows)?;
        for (index, node) in (0..).zip(file.nodes()) {
            let Some(mesh) = file.meshes().get(node.mesh as usize) else {
                continue;
            };
            let skin = file
                .skins()
                .get(node.skin as usize)
                .filter(|_| mesh.joint_count > 0);
            let is_deformed = skin.is_some() || mesh.target_count > 0;
            members.push(Member {
                mesh: node.mesh,
                node: index,
                row: rows as u32,
                first_joint: skin.map_or(NONE, |skin| skin.first_joint),
                first_weight: weights.len() as u32,
                is_deformed,
            });
            rows += member_rows(mesh, is_deformed);
            fits(rows)?;
            joint_steps += skin.map_or(0, |_| u64::from(mesh.joint_count));
            match node.weights {
                NONE => weights.extend(
                    file.morph_targets()[mesh.targets()]
                        .iter()
                        .map(|target| target.weight),
                ),
                first => {
                    weights.extend(&file.floats()[first as usize..][..mesh.target_count as usize])
                }
            }
        }
        within_limit(
            "joints over all of a prefab's placements",
            joint_steps,
            MOST_JOINT_STEPS,
        )?;

        let alone = |(index, mesh): (u32, &Mesh)| {
            let is_deformed = mesh.joint_count > 0 || mesh.target_count > 0;
            fits(
                u64::from(mesh.joint_count) * MATRIX_ROWS as u64 + member_rows(mesh, is_deformed),
            )?;
            Ok(Member {
                mesh: index,
                node: NONE,
                row: if is_deformed {
                    mesh.joint_count * MATRIX_ROWS as u32
                } else {
                    NONE
                },
                first_joint: if mesh.joint_count > 0 { 0 } else { NONE },
                first_weight: 0,
                is_deformed,
            })
        };
        let is_part_rigid = |mesh: &Mesh| {
            let mut parts = mesh
                .levels()
                .iter()
                .flat_map(|level| &file.parts()[level.parts()]);
            parts.any(|part| !part.layout.attributes.contains(Attributes::SKIN))
        };
        let local = |node: &wsg_formats::Node| match node.matrix {
            NONE => Transform {
                translation: node.translation.into(),
                rotation: Quat::from_array(node.rotation),
                scale: node.scale.into(),
            },
            _ => Transform::IDENTITY,
        };
        Ok(Self {
            meshes: file.meshes().to_vec(),
            clips: file.clips().to_vec(),
            channels: file.channels().to_vec(),
            floats: file.floats().to_vec(),
            joints: file
                .joints()
                .iter()
                .map(|joint| {
                    (
                        joint.node,
                        Affine3A::from_cols_array(&joint.joint_from_mesh),
                    )
                })
                .collect(),
            links: file
                .nodes()
                .iter()
                .map(|node| (node.parent, node.matrix))
                .collect(),
            rest: Locals {
                nodes: file.nodes().iter().map(local).collect(),
                weights,
            },
            joint_bounds: file.joint_bounds().to_vec(),
            targets: file.morph_targets().to_vec(),
            is_part_rigid: file.meshes().iter().map(is_part_rigid).collect(),
            alone: (0..).zip(file.meshes()).map(alone).collect::<Result<_>>()?,
            members,
            rows: rows as u32,
        })
    }

    pub fn rest(&self) -> &Locals {
        &self.rest
    }

    pub fn prefab(&self) -> Layout<'_> {
        Layout {
            members: &self.members,
            joints: self.joints.len() as u32,
            rows: self.rows,
        }
    }

    pub fn mesh_alone(&self, index: usize) -> Layout<'_> {
        let (mesh, member) = (&self.meshes[index], &self.alone[index]);
        let rows = if member.is_deformed {
            member.row + member_rows(mesh, true) as u32
        } else {
            0
        };
        Layout {
            members: std::slice::from_ref(member),
            joints: mesh.joint_count,
            rows,
        }
    }

    /// A node's range in [`Locals::weights`].
    pub fn weights_of(&self, node: u32) -> std::ops::Range<usize> {
        let Ok(found) = self
            .members
            .binary_search_by_key(&node, |member| member.node)
        else {
            return 0..0;
        };
        let member = &self.members[found];
        let first = member.first_weight as usize;
        first..first + self.mesh_of(member).target_count as usize
    }

    fn mesh_of(&self, member: &Member) -> &Mesh {
        &self.meshes[member.mesh as usize]
    }

    fn parent_from_node(&self, locals: &Locals, node: usize) -> Affine3A {
        match self.links[node].1 {
            NONE => locals.nodes[node].to_affine(),
            first => {
                Affine3A::from_cols_slice(&self.floats[first as usize..])
                    * locals.nodes[node].to_affine()
            }
        }
    }

    pub fn prefab_from_node(&self, locals: &Locals, node: usize) -> Affine3A {
        let parent = |&node: &usize| {
            Some(self.links[node].0)
                .filter(|&parent| parent != NONE)
                .map(|parent| parent as usize)
        };
        std::iter::successors(Some(node), parent).fold(Affine3A::IDENTITY, |below, node| {
            self.parent_from_node(locals, node) * below
        })
    }

    /// By node: whether it is one of `roots` or under one. It is empty without roots.
    pub fn under(&self, roots: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut marked = Vec::new();
        for root in roots {
            marked.resize(self.links.len(), false);
            marked[root] = true;
        }
        for node in 0..marked.len() {
            marked[node] |= marked.get(self.links[node].0 as usize) == Some(&true);
        }
        marked
    }
}
