//! Finds a tile's points and their wedges.

use wsg_formats::NONE;

use super::{Corner, MOST_TRIANGLES, NORMALS, PAINT, Patch, Point, Triangle, connect::Site, next};
use crate::geometry::equal::listed;

/// Normals whose squared distance is under this, about 1°, are one wedge.
const SAME_NORMAL: f32 = 3e-4;
const SAME_PAINT: f32 = 1.0 / 32768.0;

/// Where a wedge is.
#[derive(Clone, Copy)]
pub struct Wedge {
    /// [`NONE`] if nothing uses it.
    pub point: u32,
    /// One of the tile's vertices that has its values.
    pub vertex: u32,
}

impl Patch<'_> {
    /// Makes the points, and gives the wedges by layer.
    ///
    /// Fans that meet at a rim or a branching edge become separate points, which leaves every
    /// closed surface closed.
    pub(super) fn find_fans(&mut self, sites: &[Site]) -> [Vec<Wedge>; 2] {
        let count = sites.len() as u32;
        let mut points = Vec::with_capacity(sites.len() + sites.len() / 8);
        points.extend(
            (0..)
                .zip(sites)
                .map(|(vertex, site)| self.new_point(vertex, vertex, site.first, site.valence)),
        );
        let plain_wedge = |(vertex, site): (u32, &Site)| Wedge {
            point: if site.plain { vertex } else { NONE },
            vertex,
        };
        let mut wedges = [0; 2].map(|_| Vec::from_iter((0..).zip(sites).map(plain_wedge)));
        let mut claimed = vec![false; sites.len()];
        let (mut fan, mut seams) = (Vec::new(), Vec::new());
        let is_plain = |corner: &Corner| sites[corner.point as usize].plain;
        let has_work = |triangle: &Triangle| {
            !triangle
                .corners
                .iter()
                .fold(true, |all, corner| all & is_plain(corner))
        };
        for start in listed(self.triangles.iter().map(has_work))
            .into_iter()
            .flat_map(|triangle| triangle * 4..triangle * 4 + 3)
        {
            let site = self.corner(start).wedges[NORMALS];
            if site >= count || sites[site as usize].plain {
                continue;
            }
            fan.clear();
            fan.extend(self.fan(start));
            let closed = self.around(fan[fan.len() - 1]) != NONE;
            let is_first = !std::mem::replace(&mut claimed[site as usize], true);
            let index = if is_first { site } else { points.len() as u32 };
            let point = Point {
                on_rim: !closed,
                ..self.new_point(index, self.vertex_at(start), site, fan.len() as u32)
            };
            if is_first {
                points[site as usize] = point
            } else {
                points.push(point)
            }

            seams.clear();
            let before = fan[fan.len() - 1..].iter().chain(&fan);
            seams.extend(
                before
                    .zip(&fan)
                    .map(|(&a, &b)| self.differ(self.vertex_at(a), self.vertex_at(b))),
            );
            seams[0] = seams[0].map(|seam| seam || !closed);
            for layer in [NORMALS, PAINT] {
                let first = seams.iter().position(|seam| seam[layer]).unwrap_or(0);
                for i in (first..fan.len()).chain(0..first) {
                    if i == first || seams[i][layer] {
                        self.has_seams[layer] |= i != first;
                        wedges[layer].push(Wedge {
                            point: index,
                            vertex: self.vertex_at(fan[i]),
                        });
                    }
                    let corner = self.corner_mut(fan[i]);
                    (corner.point, corner.wedges[layer]) = (index, wedges[layer].len() as u32 - 1);
                }
            }
        }
        self.points = points;
        wedges
    }

    #[inline(always)]
    fn new_point(&self, index: u32, vertex: u32, site: u32, valence: u32) -> Point {
        let old = &self.vertices[vertex as usize];
        let shared = self.round.locked[old.point as usize];
        Point {
            position: old.position.into(),
            doubt: old.doubt,
            reach: old.reach,
            vertex,
            site: if shared { site } else { index },
            valence,
            changed: 0,
            locked: shared || valence as usize > MOST_TRIANGLES,
            on_rim: false,
        }
    }

    /// For each layer, whether two of the tile's vertices at one position differ.
    fn differ(&self, a: u32, b: u32) -> [bool; 2] {
        if a == b {
            return [false; 2];
        }
        let source = self.round.frame.source;
        let [of_a, of_b] = [a, b].map(|vertex| &self.vertices[vertex as usize]);
        let chart = |vertex: u32| {
            let (geometry, local) = source.locate(vertex);
            (
                std::ptr::from_ref(geometry),
                geometry.tangents.get(local).map(|tangent| tangent[3] < 0.0),
            )
        };
        let apart = |(a, b): (&f32, &f32)| (a - b).abs() > SAME_PAINT;
        [
            of_a.normal.distance_squared(of_b.normal) > SAME_NORMAL,
            self.paint(a).iter().zip(self.paint(b)).any(apart)
                || chart(of_a.source) != chart(of_b.source),
        ]
    }

    /// The corners round a point, in order: from `start` if they close, else from the border.
    pub(super) fn fan(&self, start: u32) -> impl Iterator<Item = u32> {
        let first = self.rewind(start);
        std::iter::successors(Some(first), move |&corner| {
            Some(self.around(corner)).filter(|&after| after != NONE && after != first)
        })
    }

    /// The first corner round a point that is on a border, or `start` if it is not.
    pub(super) fn rewind(&self, start: u32) -> u32 {
        let mut corner = start;
        while self.corner(corner).opposite != NONE {
            corner = next(self.corner(corner).opposite);
            if corner == start {
                break;
            }
        }
        corner
    }
}
