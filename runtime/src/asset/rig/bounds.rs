//! Bounds that follow a pose.

use glam::{Vec3A, Vec4};
use wsg_formats::{Aabb, NONE};

use super::{MATRIX_ROWS, Member, Rig, SKIN_ROW, SPHERE_ROW, WEIGHTS_ROW};
use crate::{
    records::{Row, from_rows},
    transform::largest_stretch,
};

impl Rig {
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
    pub(super) fn measure(&self, member: &Member, block: &mut [Row]) {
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
