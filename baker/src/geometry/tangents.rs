//! Generates MikkTSpace-compatible tangents, and keeps tangents valid.

use glam::{Vec3, Vec4};
use wsg_formats::{Geometry, Material, NONE, Slot, Topology};

use super::normals;

/// Gives tangents to triangles whose material has a normal map, unless they have them already.
pub fn generate(geometry: &mut Geometry, materials: &[Material]) {
    let map = materials
        .get(geometry.material as usize)
        .and_then(|material| material.texture(Slot::Normal));
    let Some(set) = map.map(|map| map.uv_set.min(1) as usize) else {
        return;
    };
    if geometry.topology != Topology::Triangles
        || geometry.uvs[set].is_empty()
        || !geometry.tangents.is_empty()
    {
        return;
    }
    if geometry.normals.is_empty() {
        normals::flatten(geometry);
    }
    // glTF's v runs down the image, and MikkTSpace's up.
    let uvs: Vec<[f32; 2]> = geometry.uvs[set].iter().map(|&[u, v]| [u, -v]).collect();
    let by_corner = meshopt::generate_tangents(
        Some(&geometry.indices),
        &geometry.positions,
        &geometry.normals,
        &uvs,
        meshopt::TangentOptions::Compatible,
    );

    // A vertex is copied only where its corners disagree; the weld merges equal copies.
    let mut vertices: Vec<u32> = (0..geometry.positions.len() as u32).collect();
    let mut tangents = vec![[0.0; 4]; vertices.len()];
    let mut latest = vec![NONE; vertices.len()];
    let mut indices = std::mem::take(&mut geometry.indices);
    for (index, tangent) in indices.iter_mut().zip(by_corner) {
        let copy = &mut latest[*index as usize];
        if *copy == NONE {
            (*copy, tangents[*index as usize]) = (*index, tangent);
        } else if tangents[*copy as usize] != tangent {
            *copy = vertices.len() as u32;
            vertices.push(*index);
            tangents.push(tangent);
        }
        *index = *copy;
    }
    *geometry = Geometry {
        tangents,
        ..geometry.select(&vertices, indices)
    };
}

/// Scales tangents to unit length, and replaces those that have no direction.
pub fn repair(geometry: &mut Geometry) {
    for (tangent, &normal) in geometry.tangents.iter_mut().zip(&geometry.normals) {
        let direction = Vec3::from_slice(tangent).try_normalize();
        let direction = direction.unwrap_or_else(|| Vec3::from(normal).any_orthonormal_vector());
        *tangent = direction
            .extend(if tangent[3] < 0.0 { -1.0 } else { 1.0 })
            .into();
    }
}

/// `tangent`, turned as little as will put it at right angles to the unit vector `normal`.
pub fn square_to(tangent: [f32; 4], normal: Vec3) -> [f32; 4] {
    let tangent = Vec4::from(tangent);
    let across = tangent.truncate().reject_from_normalized(normal);
    let direction = if across.length_squared() > 1e-6 {
        across.normalize()
    } else {
        normal.any_orthonormal_vector()
    };
    direction.extend(tangent.w).into()
}
