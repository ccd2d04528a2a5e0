//! From nodes to the block of poses that the GPU reads for an instance.
//!
//! A block is rows of 16 bytes. It starts with the joint matrices. Then each placement has its
//! matrix and, if it deforms, the rows that `WSG_DEFORMED` describes.

use glam::{Affine3A, Quat, Vec3A, Vec4};
use wsg_formats::{Aabb, Attributes, BakedFile, Channel, Clip, Mesh, MorphTarget, NONE, Sphere};

use crate::{
    Result, Transform,
    error::within_limit,
    records::{Row, from_rows, to_rows},
    transform::largest_stretch,
};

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

pub(crate) struct Rig {
    pub meshes: Vec<Mesh>,
    pub clips: Vec<Clip>,
    pub channels: Vec<Channel>,
    pub floats: Vec<f32>,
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

    /// Spheres that between them hold a deformed member, each with its stretch. A skinned vertex
    /// is a weighted mean of points within them, so whatever is convex and holds them holds it.
    fn posed_spheres(
        &self,
        member: &Member,
        block: &[Row],
    ) -> impl Iterator<Item = (Vec3A, f32, f32)> + Clone {
        let mesh = self.mesh_of(member);
        let weights = block[member.row as usize + WEIGHTS_ROW..].as_flattened();
        let targets = self.targets[mesh.targets()].iter().zip(weights);
        let morphed: f32 = targets
            .map(|(target, &weight)| (target.reach * f32::from_bits(weight)).abs())
            .sum();
        let is_skinned = member.first_joint != NONE;
        let bounds = if is_skinned {
            &self.joint_bounds[mesh.joint_bounds()]
        } else {
            &[]
        };
        let joints = (member.first_joint as usize..)
            .zip(bounds)
            .filter(|(_, sphere)| sphere.radius >= 0.0);
        let moved = joints.map(move |(joint, sphere)| {
            let matrix = from_rows(&block[joint * MATRIX_ROWS..]);
            let stretch = largest_stretch(matrix.matrix3);
            (
                matrix.transform_point3a(sphere.center.into()),
                (sphere.radius + morphed) * stretch,
                stretch,
            )
        });
        let is_still = !is_skinned || self.is_part_rigid[member.mesh as usize];
        moved.chain(is_still.then_some((
            mesh.sphere.center.into(),
            mesh.sphere.radius + morphed,
            1.0,
        )))
    }

    /// Sets a deformed member's bounds from the joints and weights in its block.
    fn measure(&self, member: &Member, block: &mut [Row]) {
        let (sphere, stretch) = {
            let spheres = self.posed_spheres(member, block);
            let (low, high) = corners(spheres.clone());
            let center = (low + high) / 2.0;
            let (radius, stretch) =
                spheres.fold((0f32, 0f32), |(radius, most), (at, own, stretch)| {
                    (radius.max(at.distance(center) + own), most.max(stretch))
                });
            (center.extend(radius), stretch)
        };
        let rows_back = match member.first_joint {
            NONE => 0,
            first => member.row - first * MATRIX_ROWS as u32,
        };
        block[member.row as usize + SPHERE_ROW] = bytemuck::cast(sphere);
        block[member.row as usize + SKIN_ROW] = [stretch.to_bits(), rows_back, 0, 0];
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

    /// A box round the prefab in the pose of `block`.
    pub fn bounds(&self, block: &[Row]) -> Option<Aabb> {
        let of_member = |member: &Member| {
            let mut aabb = self.mesh_of(member).aabb;
            if member.is_deformed {
                let (low, high) = corners(self.posed_spheres(member, block));
                aabb = Aabb {
                    min: low.into(),
                    max: high.into(),
                };
            }
            let matrix = from_rows(&block[member.row as usize..]);
            Aabb::of(
                aabb.corners()
                    .map(|corner| matrix.transform_point3a(corner.into()).into()),
            )
        };
        self.members
            .iter()
            .filter_map(of_member)
            .reduce(Aabb::union)
    }
}

fn set_joints(block: &mut [Row], joints: impl Iterator<Item = Affine3A>) {
    let matrices = block.as_chunks_mut::<MATRIX_ROWS>().0;
    matrices
        .iter_mut()
        .zip(joints)
        .for_each(|(rows, joint)| *rows = to_rows(joint));
}

/// The lowest and highest corner of the box round some spheres.
fn corners(spheres: impl Iterator<Item = (Vec3A, f32, f32)>) -> (Vec3A, Vec3A) {
    spheres.fold((Vec3A::MAX, Vec3A::MIN), |(low, high), (at, radius, _)| {
        (low.min(at - radius), high.max(at + radius))
    })
}

/// The sphere and the stretch in a deformed placement's rows.
pub(crate) fn posed_bounds(rows: &[Row]) -> (Vec4, f32) {
    (
        bytemuck::cast(rows[SPHERE_ROW]),
        f32::from_bits(rows[SKIN_ROW][0]),
    )
}
