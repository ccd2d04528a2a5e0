//! A tree of boxes for finding a surface's triangles near a point.
//!
//! Far fewer points are looked up than there are triangles, so building has to be cheap: each
//! tile's triangles are sorted along a space-filling curve, and split where the curve's cells do.

use std::ops::Range;

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

use super::nearest::squared_distances;
use crate::geometry::{
    lanes::{Lanes, each},
    surface::Surface,
    tiles::Tile,
};

const LEAF: usize = 12;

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
    fn search(
        &self,
        link: Link,
        point: Vec3A,
        mut bound: f32,
        visit: &mut impl FnMut(Range<usize>, f32) -> f32,
    ) -> f32 {
        if link.count > 0 {
            return visit(
                link.first as usize..(link.first + link.count) as usize,
                bound,
            );
        }
        let node = &self.nodes[link.first as usize];
        // The bits of distances sort as they do, and the lowest two can be spared for the lane.
        let distances = node.distances_squared(point);
        let [a, b, c, d] = each!(|lane| distances[lane].to_bits() & !3 | lane as u32);
        let (low, high) = ([a.min(b), c.min(d)], [a.max(b), c.max(d)]);
        let middle = [low[0].max(low[1]), high[0].min(high[1])];
        for key in [
            low[0].min(low[1]),
            middle[0].min(middle[1]),
            middle[0].max(middle[1]),
            high[0].max(high[1]),
        ] {
            if key & !3 >= bound.to_bits() {
                break;
            }
            bound = self.search(node.links[key as usize % 4], point, bound, visit);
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

    /// Shows `visit` the triangles within a squared distance of `point`, and theirs, roughly nearest
    /// first. That distance starts as `bound`, and is then whatever `visit` last returned.
    ///
    /// It gives up after about `patience` triangles, and returns how many it tested.
    #[inline]
    pub fn search(
        &self,
        point: Vec3A,
        bound: f32,
        patience: usize,
        mut visit: impl FnMut([u32; 3], f32) -> f32,
    ) -> usize {
        let (mut tested, points) = (0, Lanes::splat(point));
        let mut in_tile = |tiles: Range<usize>, bound: f32| {
            let (branch, tile) = (
                &self.branches[tiles.start],
                &self.surface.tiles[tiles.start],
            );
            let mut in_leaf = |leaf: Range<usize>, mut bound: f32| {
                tested += leaf.len();
                for four in branch.order[leaf].chunks(4) {
                    let triangles =
                        each!(|lane| tile.triangle(four[lane.min(four.len() - 1)] as usize));
                    let corners = each!(|lane| self.surface.corners(triangles[lane]));
                    let corner = |i: usize| Lanes::of(|lane| corners[lane][i]);
                    let squares = squared_distances(points, [corner(0), corner(1), corner(2)]);
                    let mut near =
                        squares.cmplt(Vec4::splat(bound)).bitmask() & ((1 << four.len()) - 1);
                    while near != 0 {
                        let lane = near.trailing_zeros() as usize % 4;
                        bound = visit(triangles[lane], squares.to_array()[lane]);
                        near &= (near - 1) & squares.cmplt(Vec4::splat(bound)).bitmask();
                    }
                }
                if tested < patience { bound } else { 0.0 }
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
        tested
    }

    /// The distance to the nearest triangle within `radius` whose first vertex is `wanted`, of about
    /// `patience` that are tried.
    pub fn distance_within(
        &self,
        point: Vec3A,
        radius: f32,
        patience: usize,
        wanted: impl Fn(u32) -> bool,
    ) -> Option<f32> {
        let mut best = radius * radius;
        self.search(point, best, patience, |triangle, squared| {
            best = if wanted(triangle[0]) { squared } else { best };
            best
        });
        (best < radius * radius).then(|| best.sqrt())
    }
}
