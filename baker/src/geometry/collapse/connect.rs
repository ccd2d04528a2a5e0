//! Pairs each edge of a tile with one that runs the other way.

use glam::Vec4;
use wsg_formats::NONE;

use super::{Corner, Triangle, next};
use crate::geometry::{
    equal::{hash_words, position_bits},
    surface::Vertex,
};

/// What is known of the position at which a vertex lies.
#[derive(Clone, Copy)]
pub struct Site {
    /// The first of the tile's vertices there.
    pub first: u32,
    /// The triangles there; zero for all but the first vertex.
    pub valence: u32,
    /// It has one vertex, and each of its edges has exactly one opposite.
    pub plain: bool,
}

pub struct Links {
    /// Each corner's point and wedges are its site's first vertex.
    pub triangles: Vec<Triangle>,
    /// By vertex.
    pub sites: Vec<Site>,
}

/// The latest few edges that leave a site: their other ends, inverted so that zero is none, and
/// one more than their corners.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(align(32))]
struct Spokes {
    ends: [u16; 8],
    edges: [u16; 8],
}

impl Spokes {
    /// The edge that ends at `site`, if there is just one; otherwise any number.
    #[inline(always)]
    fn to(&self, site: u32) -> u32 {
        let edge =
            |i: usize| self.edges[i] & u16::from(self.ends[i] == !site as u16).wrapping_neg();
        u32::from((0..8).map(edge).fold(0, u16::wrapping_add)).wrapping_sub(1)
    }
}

pub fn link(vertices: &[Vertex], indices: &[[u32; 3]]) -> Links {
    let mut sites = sites(vertices);
    let mut spokes = bytemuck::zeroed_vec::<Spokes>(vertices.len());
    let triangle = |(&[a, b, c], first): (&[u32; 3], u32)| {
        let [a, b, c] = [
            sites[a as usize].first,
            sites[b as usize].first,
            sites[c as usize].first,
        ];
        let mut corner = |from: u32, to: u32, edge: u32| {
            let (valence, spokes) = (
                &mut sites[from as usize].valence,
                &mut spokes[from as usize],
            );
            (
                spokes.ends[*valence as usize % 8],
                spokes.edges[*valence as usize % 8],
            ) = (!to as u16, (edge + 1) as u16);
            *valence += 1;
            Corner {
                point: from,
                opposite: NONE,
                wedges: [from; 2],
            }
        };
        Triangle {
            corners: [
                corner(a, b, first),
                corner(b, c, first + 1),
                corner(c, a, first + 2),
            ],
            face: Vec4::ZERO,
        }
    };
    let mut triangles: Vec<Triangle> = indices.iter().zip((0..).step_by(4)).map(triangle).collect();

    // Nearly all edges pair this way, with no branch to mispredict. Wrong guesses are caught below.
    for Triangle {
        corners: [a, b, c], ..
    } in &mut triangles
    {
        a.opposite = spokes[b.point as usize].to(a.point);
        b.opposite = spokes[c.point as usize].to(b.point);
        c.opposite = spokes[a.point as usize].to(c.point);
    }
    let mut unpaired = Vec::new();
    let corners: &[Corner] = bytemuck::cast_slice(&triangles);
    for (first, triangle) in (0..).step_by(4).zip(&triangles) {
        for (i, corner) in triangle.corners.iter().enumerate() {
            let [from, to, apex] = [0, 1, 2].map(|step| triangle.corners[(i + step) % 3].point);
            let runs_back = |across: &Corner| {
                (across.opposite, across.point) == (first + i as u32, to)
                    && corner.opposite % 4 < 3
                    && corners[next(corner.opposite) as usize].point == from
            };
            if !corners.get(corner.opposite as usize).is_some_and(runs_back) {
                unpaired.push(Loose {
                    ends: [from.min(to), from.max(to)],
                    rising: from < to,
                    apex,
                    edge: first + i as u32,
                });
            }
        }
    }
    unpaired.sort_unstable();
    for edges in unpaired.chunk_by(|a, b| a.ends == b.ends) {
        let (falling, rising) = edges.split_at(edges.partition_point(|edge| !edge.rising));
        let mut set = |edge: u32, opposite: u32| {
            triangles[edge as usize / 4].corners[edge as usize % 4].opposite = opposite
        };
        edges.iter().for_each(|loose| set(loose.edge, NONE));
        // Both lists are in order of apex, so reversing one keeps a triangle from its own back
        // where there is a choice, and double-sided sheets stay sheets.
        for (a, b) in falling.iter().zip(rising.iter().rev()) {
            set(a.edge, b.edge);
            set(b.edge, a.edge);
        }
        if (falling.len(), rising.len()) != (1, 1) {
            edges[0]
                .ends
                .iter()
                .for_each(|&end| sites[end as usize].plain = false);
        }
    }
    Links { triangles, sites }
}

/// An edge that the quick way did not pair.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Loose {
    ends: [u32; 2],
    rising: bool,
    apex: u32,
    edge: u32,
}

/// Groups the vertices that have the same point of the source and the same position.
fn sites(vertices: &[Vertex]) -> Vec<Site> {
    let mut slots = vec![NONE; (vertices.len() * 4).next_power_of_two()];
    let mask = slots.len() - 1;
    let key = |vertex: &Vertex| (vertex.point, position_bits(vertex.position.into()));
    let mut sites: Vec<Site> = Vec::with_capacity(vertices.len());
    for (index, vertex) in (0..).zip(vertices) {
        let mut slot = hash_words([vertex.point ^ (vertex.position.element_sum() + 0.0).to_bits()])
            as usize
            & mask;
        while slots[slot] != NONE && key(&vertices[slots[slot] as usize]) != key(vertex) {
            slot = (slot + 1) & mask;
        }
        let first = slots[slot].min(index);
        slots[slot] = first;
        sites.push(Site {
            first,
            valence: 0,
            plain: false,
        });
        sites[first as usize].plain = first == index;
    }
    sites
}
