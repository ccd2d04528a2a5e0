//! A tree of boxes for finding a surface's triangles near a point.
//!
//! Far fewer points are looked up than there are triangles, so building has to be cheap: each
//! tile's triangles are sorted along a space-filling curve, and split where the curve's cells do.

use std::ops::Range;

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use super::nearest::nearest_on_triangle;
use crate::geometry::{surface::Surface, tiles::Tile};

const LEAF: usize = 8;

type Bounds = (Vec3A, Vec3A);
const NOWHERE: Bounds = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);

/// What a box holds: `count` triangles from `first` or, if the count is zero, the node `first`.
#[derive(Clone, Copy, Default)]
struct Link {
    first: u32,
    count: u32,
}

/// Four boxes, by axis.
#[derive(Clone, Copy)]
struct Node {
    min: [Vec4; 3],
    max: [Vec4; 3],
    links: [Link; 4],
}

impl Node {
    fn distances_squared(&self, point: Vec3A) -> Vec4 {
        let gap = |axis: usize, at: f32| {
            (self.min[axis] - at)
                .max(at - self.max[axis])
                .max(Vec4::ZERO)
        };
        let (x, y, z) = (gap(0, point.x), gap(1, point.y), gap(2, point.z));
        x * x + y * y + z * z
    }
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    root: Link,
}

impl Tree {
    /// Builds the subtree over `items`. `split` says where a range divides, if it does.
    fn grow(
        &mut self,
        items: Range<usize>,
        split: &impl Fn(&Range<usize>) -> Option<usize>,
        bounds: &impl Fn(Range<usize>) -> Bounds,
    ) -> (Link, Bounds) {
        let Some(middle) = split(&items) else {
            return (
                Link {
                    first: items.start as u32,
                    count: items.len() as u32,
                },
                bounds(items),
            );
        };
        let cuts = [
            items.start,
            split(&(items.start..middle)).unwrap_or(middle),
            middle,
            split(&(middle..items.end)).unwrap_or(middle),
            items.end,
        ];
        let mut children = [(Link::default(), NOWHERE); 4];
        for (child, cut) in children
            .iter_mut()
            .zip(cuts.windows(2))
            .filter(|(_, cut)| cut[0] < cut[1])
        {
            *child = self.grow(cut[0]..cut[1], split, bounds);
        }
        let [a, b, c, d] = children.map(|(_, bounds)| bounds);
        let by_axis = |a: Vec3A, b: Vec3A, c: Vec3A, d: Vec3A| {
            [0, 1, 2].map(|axis| Vec4::new(a[axis], b[axis], c[axis], d[axis]))
        };
        self.nodes.push(Node {
            min: by_axis(a.0, b.0, c.0, d.0),
            max: by_axis(a.1, b.1, c.1, d.1),
            links: children.map(|(link, _)| link),
        });
        (
            Link {
                first: self.nodes.len() as u32 - 1,
                count: 0,
            },
            (
                a.0.min(b.0).min(c.0.min(d.0)),
                a.1.max(b.1).max(c.1.max(d.1)),
            ),
        )
    }

    /// Shows `visit` the leaves within a squared distance of `point`, nearest first. That distance
    /// starts as `bound`, and is then whatever `visit` last returned.
    #[inline(always)]
    fn search(
        &self,
        link: Link,
        point: Vec3A,
        mut bound: f32,
        visit: &mut impl FnMut(Range<usize>, f32) -> f32,
    ) -> f32 {
        let mut stack = [(0.0, link); 96];
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (distance, Link { first, count }) = stack[depth];
            if distance >= bound {
                continue;
            }
            if count > 0 {
                bound = visit(first as usize..(first + count) as usize, bound);
                continue;
            }
            let node = &self.nodes[first as usize];
            let distances = node.distances_squared(point);
            let base = depth;
            let mut near = distances.cmplt(Vec4::splat(bound)).bitmask();
            while near != 0 {
                let lane = near.trailing_zeros() as usize % 4;
                near &= near - 1;
                let mut slot = depth;
                while slot > base && stack[slot - 1].0 < distances[lane] {
                    stack[slot] = stack[slot - 1];
                    slot -= 1;
                }
                (stack[slot], depth) = ((distances[lane], node.links[lane]), depth + 1);
            }
        }
        bound
    }
}

/// The place on a curve that fills the unit cube, in 30 bits.
#[inline]
pub fn morton_code(point: Vec3A) -> u32 {
    const SPREAD: [u32; 1024] = {
        let mut table = [0; 1024];
        let mut value = 1;
        while value < 1024 {
            table[value] = table[value >> 1] << 3 | value as u32 & 1;
            value += 1;
        }
        table
    };
    // Adding 2^23 leaves the whole part in the low bits.
    let cells =
        ((point * 1023.0).clamp(Vec3A::ZERO, Vec3A::splat(1023.0)) + 8_388_608.0).to_array();
    let [x, y, z] = cells.map(|cell| SPREAD[cell.to_bits() as usize % 1024]);
    x | y << 1 | z << 2
}

/// One tile's share of the index.
struct Branch {
    tree: Tree,
    bounds: Bounds,
    /// The tile's triangles, in the tree's order.
    order: Vec<u32>,
}

impl Branch {
    fn new(surface: &Surface, tile: &Tile) -> Self {
        let positions: Vec<Vec3A> = tile
            .vertices
            .iter()
            .map(|&vertex| surface.position(vertex))
            .collect();
        let (min, max) = positions
            .iter()
            .fold(NOWHERE, |(min, max), &p| (min.min(p), max.max(p)));
        let per_unit = 1.0 / (3.0 * (max - min).max_element());
        let corners = |&[a, b, c]: &[u32; 3]| {
            (
                positions[a as usize],
                positions[b as usize],
                positions[c as usize],
            )
        };
        let key = |((a, b, c), index): ((Vec3A, Vec3A, Vec3A), u32)| {
            [morton_code((a + b + c - min * 3.0) * per_unit) >> 10, index]
        };
        let keys = sorted(
            tile.triangles
                .iter()
                .map(corners)
                .zip(0..)
                .map(key)
                .collect(),
        );
        let split = |items: &Range<usize>| {
            let keys = Some(&keys[items.clone()]).filter(|keys| keys.len() > LEAF)?;
            let highest_change = (keys[0][0] ^ keys[keys.len() - 1][0]).checked_ilog2();
            Some(
                items.start
                    + highest_change.map_or(keys.len() / 2, |bit| {
                        keys.partition_point(|key| key[0] >> bit & 1 == 0)
                    }),
            )
        };
        let bounds = |items: Range<usize>| {
            let triangles = keys[items]
                .iter()
                .map(|key| corners(&tile.triangles[key[1] as usize]));
            triangles.fold(NOWHERE, |(min, max), (a, b, c)| {
                (min.min(a.min(b).min(c)), max.max(a.max(b).max(c)))
            })
        };
        let mut tree = Tree {
            nodes: Vec::with_capacity(keys.len() / 12),
            ..Tree::default()
        };
        let bounds = {
            let (root, bounds) = tree.grow(0..keys.len(), &split, &bounds);
            tree.root = root;
            bounds
        };
        Self {
            tree,
            bounds,
            order: keys.iter().map(|key| key[1]).collect(),
        }
    }
}

/// Pairs sorted by their first number, which has 20 bits.
fn sorted(mut keys: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
    if keys.len() < 256 {
        keys.sort_unstable();
        return keys;
    }
    let mut spare = keys.clone();
    for shift in [0, 10] {
        let digit = |key: &[u32; 2]| (key[0] >> shift) as usize % 1024;
        let mut starts = [0u32; 1024];
        keys.iter().for_each(|key| starts[digit(key)] += 1);
        starts
            .iter_mut()
            .fold(0, |end, start| end + std::mem::replace(start, end));
        for key in &keys {
            spare[starts[digit(key)] as usize] = *key;
            starts[digit(key)] += 1;
        }
        std::mem::swap(&mut keys, &mut spare);
    }
    keys
}

/// A surface that can be searched.
pub struct Index<'a> {
    pub surface: &'a Surface,
    /// By tile.
    branches: Vec<Branch>,
    trunk: Tree,
}

impl<'a> Index<'a> {
    pub fn new(surface: &'a Surface) -> Self {
        let branches: Vec<Branch> = surface
            .tiles
            .par_iter()
            .map(|tile| Branch::new(surface, tile))
            .collect();
        let mut trunk = Tree::default();
        if !branches.is_empty() {
            // Halving follows the cuts that made the tiles.
            let halve =
                |tiles: &Range<usize>| (tiles.len() > 1).then(|| tiles.start + tiles.len() / 2);
            trunk.root = trunk
                .grow(0..branches.len(), &halve, &|tiles| {
                    branches[tiles.start].bounds
                })
                .0;
        }
        Self {
            surface,
            branches,
            trunk,
        }
    }

    /// Shows `visit` the triangles that may come within a squared distance of `point`, roughly
    /// nearest first. That distance starts as `bound`, and is then whatever `visit` last returned.
    #[inline]
    pub fn search(&self, point: Vec3A, bound: f32, mut visit: impl FnMut([u32; 3]) -> f32) {
        let mut in_tile = |tiles: Range<usize>, bound: f32| {
            let (branch, tile) = (
                &self.branches[tiles.start],
                &self.surface.tiles[tiles.start],
            );
            let mut in_leaf = |leaf: Range<usize>, mut bound: f32| {
                for &triangle in &branch.order[leaf] {
                    let triangle = tile.triangle(triangle as usize);
                    let [a, b, c] = self.surface.corners(triangle);
                    if point
                        .clamp(a.min(b).min(c), a.max(b).max(c))
                        .distance_squared(point)
                        < bound
                    {
                        bound = visit(triangle);
                        if bound <= 0.0 {
                            break;
                        }
                    }
                }
                bound
            };
            if branch.order.is_empty() {
                bound
            } else {
                branch
                    .tree
                    .search(branch.tree.root, point, bound, &mut in_leaf)
            }
        };
        if !self.branches.is_empty() {
            self.trunk
                .search(self.trunk.root, point, bound, &mut in_tile);
        }
    }

    /// The distance to the nearest triangle within `radius` whose first vertex is `wanted`.
    pub fn distance_within(
        &self,
        point: Vec3A,
        radius: f32,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<f32> {
        let mut best = radius * radius;
        let mut patience = 0..4096;
        self.search(point, best, |triangle| {
            if wanted(triangle[0]) {
                best = best.min(nearest_on_triangle(point, self.surface.corners(triangle)).0);
            }
            patience.next().map_or(0.0, |_| best)
        });
        (best < radius * radius).then(|| best.sqrt())
    }
}
