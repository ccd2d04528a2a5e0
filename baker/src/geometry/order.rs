//! Orders a primitive for the GPU's vertex cache and fetch, and packs it into 16-bit parts.

use rayon::prelude::*;
use wsg_formats::{Geometry, MAX_PART_VERTICES, NONE, PartData, Topology, VertexLayout};

use super::{
    cache,
    tiles::{self, Tile},
};

/// The vertices that a part aims at when there are several; the cut is only roughly even.
const PART_VERTICES: usize = 48_000;

/// The parts of a level.
pub fn pack(primitives: &[Geometry]) -> Vec<PartData<'static>> {
    let parts = primitives
        .par_iter()
        .enumerate()
        .map(|(index, geometry)| pack_primitive(geometry, index as u32));
    parts.collect::<Vec<_>>().into_iter().flatten().collect()
}

fn pack_primitive(geometry: &Geometry, primitive: u32) -> Vec<PartData<'static>> {
    if geometry.topology != Topology::Triangles {
        return PartData::split(geometry, primitive);
    }
    let layout = VertexLayout::of(geometry);
    let vertex_count = geometry.positions.len();
    let count = if vertex_count <= MAX_PART_VERTICES {
        1
    } else {
        vertex_count.div_ceil(PART_VERTICES)
    };
    let position = |vertex: usize| geometry.positions[vertex].into();
    let pack_tile = |tile: Tile| {
        let ordered = cache::order(&tile.triangles, tile.vertices.len());
        let mut slots = vec![NONE; tile.vertices.len()];
        let mut rest = ordered.as_flattened();
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let (local, indices) = PartData::take_part(&mut rest, 3, &mut slots);
            let vertices: Vec<u32> = local
                .iter()
                .map(|&vertex| tile.vertices[vertex as usize])
                .collect();
            parts.push(PartData::pack(
                geometry, layout, primitive, &vertices, indices,
            ));
        }
        parts
    };
    let tiles = tiles::cut(
        vertex_count,
        position,
        geometry.indices.as_chunks().0,
        count,
        0,
    );
    tiles.into_par_iter().flat_map_iter(pack_tile).collect()
}
