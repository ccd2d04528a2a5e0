//! Repairs and generates normals.

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use wsg_formats::{Geometry, Topology};

use super::{equal::GRAIN, weld::unweld};

/// Twice the area of a triangle, along its normal. Doubles keep huge and tiny models in range.
fn area_normal(geometry: &Geometry, triangle: &[u32]) -> DVec3 {
    let [a, b, c] =
        [0, 1, 2].map(|i| Vec3::from(geometry.positions[triangle[i] as usize]).as_dvec3());
    (b - a).cross(c - a)
}

/// Scales normals to unit length. One with no length takes the mean of its triangles'.
pub fn repair(geometry: &mut Geometry) {
    let fix = |normal: &mut [f32; 3]| {
        let vector = Vec3::from(*normal);
        if (vector.length_squared() - 1.0).abs() > 1e-4 {
            *normal = vector.as_dvec3().normalize_or_zero().as_vec3().into();
        }
        usize::from(*normal == [0.0; 3])
    };
    if geometry
        .normals
        .par_iter_mut()
        .with_min_len(GRAIN)
        .map(fix)
        .sum::<usize>()
        == 0
    {
        return;
    }
    let mut sums = vec![DVec3::ZERO; geometry.normals.len()];
    for triangle in geometry
        .indices
        .chunks_exact(3)
        .take(geometry.triangle_count())
    {
        let normal = area_normal(geometry, triangle);
        triangle
            .iter()
            .for_each(|&vertex| sums[vertex as usize] += normal);
    }
    for (normal, sum) in geometry
        .normals
        .iter_mut()
        .zip(sums)
        .filter(|(normal, _)| **normal == [0.0; 3])
    {
        *normal = sum.normalize_or(DVec3::Y).as_vec3().into();
    }
}

/// Gives each triangle its own normal.
pub fn flatten(geometry: &mut Geometry) {
    *geometry = unweld(geometry);
    geometry.normals = vec![[0.0; 3]; geometry.positions.len()];
    repair(geometry);
}

/// Gives normals to the triangles that lack them, smooth across edges of up to `degrees`. The
/// primitives are taken together, so that no crease shows between materials.
pub fn smooth(primitives: &mut [Geometry], degrees: f32) {
    let lacks_normals = |geometry: &&mut Geometry| {
        geometry.topology == Topology::Triangles && geometry.normals.is_empty()
    };
    let mut lacking: Vec<&mut Geometry> = primitives.iter_mut().filter(lacks_normals).collect();
    let mut whole = Geometry::default();
    for geometry in &lacking {
        let Geometry {
            positions, indices, ..
        } = &**geometry;
        whole.append(&Geometry {
            positions: positions.clone(),
            indices: indices.clone(),
            ..Geometry::default()
        });
    }
    let Ok(vertices) =
        meshopt::VertexDataAdapter::new(bytemuck::cast_slice(&whole.positions), 12, 0)
    else {
        return;
    };
    if whole.indices.is_empty() {
        return;
    }
    let mut normals =
        meshopt::generate_normals(Some(&whole.indices), &vertices, degrees.to_radians(), 0.0)
            .into_iter();
    for geometry in &mut lacking {
        **geometry = unweld(geometry);
        geometry.normals = normals.by_ref().take(geometry.positions.len()).collect();
        geometry.tangents.clear();
    }
}
