//! Merges vertices that would pack to the same bytes, and drops those that nothing uses.

use rayon::prelude::*;
use wsg_formats::{Geometry, MorphDelta, NONE, VertexLayout};

use super::equal::{GRAIN, first_equal, hash_words, position_bits};
use crate::zeros::zeros;

/// The welded geometry. Its vertices keep their order.
pub fn weld(geometry: Geometry) -> Geometry {
    let geometry = without_unused(geometry);
    let layout = VertexLayout::of(&geometry);
    let (count, stride) = (geometry.positions.len(), layout.attributes.stride());
    let mut words = zeros(count * stride);
    words
        .par_chunks_mut(GRAIN * stride.max(1))
        .enumerate()
        .for_each(|(chunk, words)| {
            layout.pack(&geometry, chunk * GRAIN..count, words);
        });
    let packed = |vertex: usize| &words[vertex * stride..][..stride];
    let position = |vertex: usize| position_bits(geometry.positions[vertex]);
    let morphs = |vertex: usize| MorphDelta::of_vertex(&geometry.targets, vertex);
    let hash = |vertex: usize| {
        let moves = morphs(vertex).flat_map(|delta| position_bits(delta.position));
        hash_words(position(vertex)) ^ hash_words(packed(vertex).iter().copied().chain(moves))
    };
    let first = first_equal(count, hash, |a, b| {
        position(a) == position(b) && packed(a).iter().eq(packed(b)) && morphs(a).eq(morphs(b))
    });
    renumber(geometry, first)
}

fn without_unused(geometry: Geometry) -> Geometry {
    let mut first = vec![NONE; geometry.positions.len()];
    geometry
        .indices
        .iter()
        .for_each(|&vertex| first[vertex as usize] = vertex);
    renumber(geometry, first)
}

/// Keeps the vertices that are their own `first`, and points the indices at them.
fn renumber(mut geometry: Geometry, mut first: Vec<u32>) -> Geometry {
    if (0..).zip(&first).all(|(vertex, &first)| vertex == first) {
        return geometry;
    }
    let mut kept = Vec::new();
    for vertex in 0..first.len() {
        if first[vertex] as usize == vertex {
            first[vertex] = kept.len() as u32;
            kept.push(vertex as u32);
        } else if first[vertex] != NONE {
            first[vertex] = first[first[vertex] as usize];
        }
    }
    let mut indices = std::mem::take(&mut geometry.indices);
    indices
        .par_iter_mut()
        .with_min_len(GRAIN)
        .for_each(|index| *index = first[*index as usize]);
    geometry.select(&kept, indices)
}

/// The geometry with a vertex of its own for each corner.
pub fn unweld(geometry: &Geometry) -> Geometry {
    geometry.select(
        &geometry.indices,
        (0..geometry.indices.len() as u32).collect(),
    )
}
