//! Brings a primitive into another space.

use glam::{Affine3A, Vec3A};
use wsg_formats::{Geometry, Topology};

/// Moves positions, directions and morph deltas. Mirrored triangles keep their front.
pub(super) fn transform(geometry: &mut Geometry, affine: Affine3A) {
    if affine == Affine3A::IDENTITY {
        return;
    }
    let linear = affine.matrix3;
    let for_normals = Some(linear.inverse().transpose()).filter(|matrix| matrix.is_finite());
    let apply = |values: &mut [[f32; 3]], map: &dyn Fn(Vec3A) -> Vec3A| {
        values
            .iter_mut()
            .for_each(|value| *value = map((*value).into()).into());
    };
    // Dividing by the mean scale keeps directions near unit length, and their deltas in proportion.
    let scale = linear.determinant().abs().cbrt().max(f32::MIN_POSITIVE);
    let normal = |normal| for_normals.map_or(normal, |matrix| matrix * normal * scale);
    let tangent = |tangent| for_normals.map_or(tangent, |_| linear * tangent / scale);
    let sign = linear.determinant().signum();
    apply(&mut geometry.positions, &|point| {
        affine.transform_point3a(point)
    });
    apply(&mut geometry.normals, &normal);
    for value in &mut geometry.tangents {
        *value = tangent(Vec3A::from_slice(value))
            .extend(value[3] * sign)
            .into();
    }
    for target in &mut geometry.targets {
        apply(&mut target.positions, &|delta| linear * delta);
        apply(&mut target.normals, &normal);
        apply(&mut target.tangents, &tangent);
    }
    if sign < 0.0 && geometry.topology == Topology::Triangles {
        geometry
            .indices
            .as_chunks_mut::<3>()
            .0
            .iter_mut()
            .for_each(|triangle| triangle.swap(1, 2));
    }
}
