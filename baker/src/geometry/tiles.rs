//! Cuts a mesh into compact tiles that fit the cache and can be worked on side by side.
//!
//! A k-d tree over a sample of the vertices gives each vertex a tile, and a triangle goes to the
//! lowest tile of its corners. The cut follows from the mesh alone, never from the thread count.

use std::collections::HashMap;

use glam::{Mat3A, Vec3A};
use rayon::prelude::*;

use super::equal::{GRAIN, noise};
use crate::zeros::zeros;

const SAMPLES_PER_TILE: usize = 96;

/// Some of a mesh's triangles.
#[derive(Clone)]
pub struct Tile {
    /// The mesh's vertices: first those that lie in the tile, then those borrowed from others.
    pub vertices: Vec<u32>,
    /// How many vertices lie in the tile.
    pub own: usize,
    /// Indices into `vertices`.
    pub triangles: Vec<[u32; 3]>,
}

impl Tile {
    /// The triangles, as indices into the mesh's vertices.
    pub fn corners(&self) -> impl Iterator<Item = [u32; 3]> {
        (0..self.triangles.len()).map(|index| self.triangle(index))
    }

    /// One of the triangles, as indices into the mesh's vertices.
    #[inline]
    pub fn triangle(&self, index: usize) -> [u32; 3] {
        let [a, b, c] = self.triangles[index];
        [
            self.vertices[a as usize],
            self.vertices[b as usize],
            self.vertices[c as usize],
        ]
    }
}

/// Cuts a mesh into `count` tiles of about equal size, neighbours near each other in the list.
/// Each `turn` cuts along other planes.
pub fn cut(
    vertex_count: usize,
    position: impl Fn(usize) -> Vec3A + Sync,
    triangles: &[[u32; 3]],
    count: usize,
    turn: u32,
) -> Vec<Tile> {
    if count <= 1 || vertex_count == 0 {
        let vertices = (0..vertex_count as u32).collect();
        return vec![Tile {
            vertices,
            own: vertex_count,
            triangles: triangles.to_vec(),
        }];
    }
    let angle = turn as f32;
    let axes =
        Mat3A::from_quat(glam::quat(0.31 * angle, 0.23 * angle, -0.17 * angle, 1.0).normalize());
    let origin = position(0);
    let turned = |vertex: usize| (axes * (position(vertex) - origin)).to_array();
    let sample_count = count * SAMPLES_PER_TILE;
    let pick = |i: usize| {
        (i * vertex_count + (noise(i as u32) * vertex_count as f32) as usize) / sample_count
    };
    let mut samples: Vec<[f32; 3]> = (0..sample_count)
        .map(|i| turned(pick(i).min(vertex_count - 1)))
        .collect();
    let mut tree = vec![Split::default(); 1 << count.next_power_of_two().ilog2()];
    let mut leaves = vec![0; tree.len()];
    grow(&mut tree, &mut leaves, 1, &mut samples, 0..count as u32);

    let mut places = zeros::<Place>(vertex_count);
    places
        .par_chunks_mut(GRAIN)
        .enumerate()
        .for_each(|(chunk, places)| {
            // Several descents at once hide each other's latency.
            for (start, places) in (chunk * GRAIN..).step_by(8).zip(places.chunks_mut(8)) {
                let points: [_; 8] =
                    std::array::from_fn(|i| turned((start + i).min(vertex_count - 1)));
                let mut nodes = [1; 8];
                for _ in 0..tree.len().ilog2() {
                    for (node, point) in nodes.iter_mut().zip(&points) {
                        let split = tree[*node];
                        *node = *node * 2 + usize::from(point[split.axis as usize % 3] >= split.at);
                    }
                }
                places
                    .iter_mut()
                    .zip(nodes)
                    .for_each(|(place, node)| place.tile = leaves[node - tree.len()]);
            }
        });
    let mut own: Vec<Vec<u32>> = (0..count)
        .map(|_| Vec::with_capacity(vertex_count / count * 5 / 4))
        .collect();
    for (vertex, place) in (0..).zip(&mut places) {
        place.slot = own[place.tile as usize].len() as u32;
        own[place.tile as usize].push(vertex);
    }
    distribute(triangles, &places, own)
}

/// A vertex's tile, and its index there.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Place {
    tile: u32,
    slot: u32,
}

#[derive(Clone, Copy, Default)]
struct Split {
    axis: u32,
    at: f32,
}

/// Fills `node` of a complete binary tree, and all below it, to share `samples` among `tiles`.
fn grow(
    tree: &mut [Split],
    leaves: &mut [u32],
    node: usize,
    samples: &mut [[f32; 3]],
    tiles: std::ops::Range<u32>,
) {
    if node >= tree.len() {
        leaves[node - tree.len()] = tiles.start;
    } else if tiles.len() == 1 {
        grow(tree, leaves, node * 2, samples, tiles.clone());
        grow(tree, leaves, node * 2 + 1, samples, tiles);
    } else {
        let bounds = wsg_formats::Aabb::of(samples.iter().copied()).unwrap_or_default();
        let axis = bounds.size().max_position();
        let middle = tiles.start + tiles.len() as u32 / 2;
        let low = tiles.len() / 2 * SAMPLES_PER_TILE;
        let at = samples
            .select_nth_unstable_by(low, |a, b| a[axis].total_cmp(&b[axis]))
            .1[axis];
        tree[node] = Split {
            axis: axis as u32,
            at,
        };
        let (below, above) = samples.split_at_mut(low);
        grow(tree, leaves, node * 2, below, tiles.start..middle);
        grow(tree, leaves, node * 2 + 1, above, middle..tiles.end);
    }
}

fn distribute(triangles: &[[u32; 3]], places: &[Place], own: Vec<Vec<u32>>) -> Vec<Tile> {
    let sort = |chunk: &[[u32; 3]]| {
        let mut lists = vec![Vec::new(); own.len()];
        for (offset, triangle) in (0u32..).zip(chunk) {
            let tile = |corner: usize| places[triangle[corner] as usize].tile;
            lists[tile(0).min(tile(1)).min(tile(2)) as usize].push(offset);
        }
        lists
    };
    let chunk_size = triangles.len().div_ceil(32).max(4 * GRAIN);
    let sorted: Vec<Vec<Vec<u32>>> = triangles.par_chunks(chunk_size).map(sort).collect();
    let gather = |(index, mut vertices): (usize, Vec<u32>)| {
        let own = vertices.len();
        let mut borrowed: HashMap<u32, u32> = HashMap::new();
        let mut borrow = |vertex: u32| {
            *borrowed.entry(vertex).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let mut tile = Vec::with_capacity(sorted.iter().map(|lists| lists[index].len()).sum());
        let mut strays = Vec::new();
        for (chunk, lists) in triangles.chunks(chunk_size).zip(&sorted) {
            tile.extend(lists[index].iter().zip(tile.len()..).map(|(&offset, at)| {
                let triangle = &chunk[offset as usize];
                let place = |corner: usize| places[triangle[corner] as usize];
                let [a, b, c] = [place(0), place(1), place(2)];
                if (a.tile | b.tile | c.tile) != (a.tile & b.tile & c.tile) {
                    strays.push((at, triangle));
                }
                [a.slot, b.slot, c.slot]
            }));
        }
        for (at, triangle) in strays {
            for (slot, &vertex) in tile[at].iter_mut().zip(triangle) {
                if places[vertex as usize].tile as usize != index {
                    *slot = borrow(vertex);
                }
            }
        }
        Tile {
            vertices,
            own,
            triangles: tile,
        }
    };
    own.into_par_iter().enumerate().map(gather).collect()
}

/// The concatenation of one run for each item, filled in parallel.
pub fn concat_with<I: Sync, T: bytemuck::Zeroable + Copy + Send>(
    items: &[I],
    len: impl Fn(&I) -> usize,
    fill: impl Fn(usize, &I, &mut [T]) + Sync,
) -> Vec<T> {
    let mut whole = zeros(items.iter().map(&len).sum());
    let mut rest = &mut whole[..];
    let runs: Vec<&mut [T]> = items
        .iter()
        .filter_map(|item| rest.split_off_mut(..len(item)))
        .collect();
    runs.into_par_iter()
        .zip(items)
        .enumerate()
        .for_each(|(index, (run, item))| fill(index, item, run));
    whole
}
