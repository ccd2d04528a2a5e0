//! The recipe: the usual way to make levels with meshoptimizer, and our baseline for speed and error.

use meshopt::{SimplifyOptions, VertexDataAdapter};
use wsg_formats::Geometry;

/// How much a change of normal counts against a change of position.
const NORMAL_WEIGHT: f32 = 0.5;

/// The triangles of `indices` reduced to at most `triangles`, or as near as meshoptimizer gets.
fn simplify(
    geometry: &Geometry,
    indices: &[u32],
    triangles: usize,
    options: SimplifyOptions,
) -> Vec<u32> {
    let (positions, target) = (positions(geometry), indices.len().min(triangles * 3));
    if geometry.normals.is_empty() {
        return meshopt::simplify(indices, &positions, target, 1.0, options, None);
    }
    let (normals, unlocked) = (
        geometry.normals.as_flattened(),
        vec![false; geometry.positions.len()],
    );
    meshopt::simplify_with_attributes_and_locks(
        indices,
        &positions,
        normals,
        &[NORMAL_WEIGHT; 3],
        12,
        &unlocked,
        target,
        1.0,
        options,
        None,
    )
}

fn positions(geometry: &Geometry) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(&geometry.positions), 12, 0)
        .expect("whole positions")
}

/// The recipe's level with about `triangles`. Where seams stall the recipe, it takes the remedies
/// that meshoptimizer offers: its permissive mode, and then its sloppy one.
pub fn simplify_to_size(geometry: &Geometry, triangles: usize) -> Vec<u32> {
    let fits = |indices: &Vec<u32>| indices.len() / 3 <= triangles + triangles / 10 + 2;
    let modes = [SimplifyOptions::None, SimplifyOptions::Permissive].into_iter();
    let sloppy = || {
        meshopt::simplify_sloppy(
            &geometry.indices,
            &positions(geometry),
            triangles * 3,
            1.0,
            None,
        )
    };
    modes
        .map(|mode| simplify(geometry, &geometry.indices, triangles, mode))
        .find(fits)
        .unwrap_or_else(sloppy)
}

/// The geometry with its equal vertices merged.
pub fn remap(geometry: &Geometry) -> Geometry {
    let floats: [&[f32]; 5] = [
        geometry.positions.as_flattened(),
        geometry.normals.as_flattened(),
        geometry.uvs[0].as_flattened(),
        geometry.tangents.as_flattened(),
        geometry.colors.as_flattened(),
    ];
    let count = geometry.positions.len();
    let stream = |values: &[f32]| {
        let size = size_of_val(values) / count;
        let mut stream = meshopt::VertexStream::new(values.as_ptr());
        (stream.size, stream.stride) = (size, size);
        stream
    };
    let streams: Vec<_> = floats
        .into_iter()
        .filter(|values| !values.is_empty())
        .map(stream)
        .collect();
    let (unique, remap) =
        meshopt::generate_vertex_remap_multi(count, &streams, Some(&geometry.indices));
    let mut kept = vec![0; unique];
    for (old, &new) in (0..).zip(&remap).filter(|(_, new)| **new != u32::MAX) {
        kept[new as usize] = old;
    }
    geometry.select(
        &kept,
        meshopt::remap_index_buffer(Some(&geometry.indices), unique, &remap),
    )
}

/// The indices of level 0 and of three levels, each half of the one before, in vertex cache order.
pub fn levels(geometry: &Geometry) -> Vec<Vec<u32>> {
    let mut levels = vec![geometry.indices.clone()];
    for level in 1..4 {
        levels.push(simplify(
            geometry,
            &levels[level - 1],
            geometry.triangle_count() >> level,
            SimplifyOptions::None,
        ));
    }
    levels.iter_mut().for_each(|indices| {
        meshopt::optimize_vertex_cache_in_place(indices, geometry.positions.len())
    });
    levels
}
