//! From a patch back to vertices and triangles.

use glam::{Vec3, Vec3A};
use wsg_formats::NONE;

use super::{Corner, MOST_TRIANGLES, NORMALS, PAINT, Patch, least, most};
use crate::geometry::{equal::listed, surface::Vertex};

/// In a [`Piece`]'s triangle, marks an index into [`Piece::kept`].
pub const KEPT: u32 = 1 << 31;

/// What is left of a tile.
#[derive(Default)]
pub struct Piece {
    pub vertices: Vec<Vertex>,
    pub paint: Vec<f32>,
    /// The old surface's locked vertices, which other tiles may use too, with their new doubt and reach.
    pub kept: Vec<(u32, f32, f32)>,
    pub triangles: Vec<[u32; 3]>,
}

/// The corners that share a point and all their wedges.
struct Group {
    /// The one whose old vertex lies nearest.
    corner: u32,
    distance: f32,
    /// Another group with the same normal wedge.
    link: u32,
}

impl Patch<'_> {
    pub fn finish(self) -> Piece {
        let plain_count = self.vertices.len() as u32;
        // Groups after the plain vertices, in a list for each normal wedge.
        let mut groups: Vec<Group> = Vec::new();
        let mut heads = Vec::new();
        let mut group_of = |corner: u32| {
            let Corner { wedges, .. } = *self.corner(corner);
            heads.resize(heads.len().max(wedges[NORMALS] as usize + 1), NONE);
            let head = &mut heads[wedges[NORMALS] as usize];
            let linked = |index: u32| (index != NONE).then_some(index);
            // Only a locked point has more groups, and a repeated one of those emits the same vertex.
            let found =
                std::iter::successors(linked(*head), |&index| linked(groups[index as usize].link))
                    .take(MOST_TRIANGLES)
                    .find(|&index| {
                        self.corner(groups[index as usize].corner).wedges[PAINT] == wedges[PAINT]
                    });
            let mut index = found.unwrap_or(NONE);
            let distance = self.point_at(corner).position.distance_squared(
                self.vertices[self.vertex_at(corner) as usize]
                    .position
                    .into(),
            );
            if index == NONE {
                index = groups.len() as u32;
                groups.push(Group {
                    corner,
                    distance,
                    link: std::mem::replace(head, index),
                });
            } else if distance < groups[index as usize].distance {
                (
                    groups[index as usize].corner,
                    groups[index as usize].distance,
                ) = (corner, distance);
            }
            plain_count + index
        };

        let mut places = vec![NONE; self.vertices.len()];
        let mut triangles = Vec::with_capacity(self.triangles.len() - self.removed);
        for first in listed(
            self.triangles
                .iter()
                .map(|triangle| triangle.corners[0].point != NONE),
        )
        .into_iter()
        .map(|index| index * 4)
        {
            let mut index = |corner: u32| match self.corner(corner).wedges {
                [normal, paint] if (normal == paint) & (normal < plain_count) => {
                    places[normal as usize] = corner;
                    normal
                }
                _ => group_of(corner),
            };
            triangles.push([index(first), index(first + 1), index(first + 2)]);
        }
        let used = listed(places.iter().map(|&corner| corner != NONE));
        let mut piece = Piece {
            vertices: Vec::with_capacity(used.len() + groups.len()),
            ..Piece::default()
        };
        for vertex in used {
            places[vertex as usize] = self.emit(places[vertex as usize], vertex, &mut piece);
        }
        places.extend(
            groups
                .iter()
                .map(|group| self.emit(group.corner, self.vertex_at(group.corner), &mut piece)),
        );
        triangles
            .as_flattened_mut()
            .iter_mut()
            .for_each(|index| *index = places[*index as usize]);
        Piece { triangles, ..piece }
    }

    /// Adds the vertex for a corner, with the primitive and tangent of the tile's vertex `local`,
    /// and gives its index.
    #[inline(always)]
    fn emit(&self, corner: u32, local: u32, piece: &mut Piece) -> u32 {
        let (point, wedges) = (self.point_at(corner), self.corner(corner).wedges);
        let old = self.vertices[local as usize];
        let name = self.vertices[point.vertex as usize].point;
        let stayed = old.point == name && Vec3A::from(old.position) == point.position;
        if stayed && point.locked {
            piece
                .kept
                .push((self.tile.vertices[local as usize], point.doubt, point.reach));
            return KEPT | (piece.kept.len() as u32 - 1);
        }
        let mut vertex = Vertex {
            position: point.position.into(),
            point: name,
            doubt: point.doubt,
            reach: point.reach,
            ..old
        };
        if stayed && point.reach == old.reach {
            piece.paint.extend(self.paint(local));
        } else {
            let offset = point.position - self.origin;
            let mut normal = [0.0; 3];
            normal
                .iter_mut()
                .zip(self.normals.values(wedges[NORMALS], offset))
                .for_each(|(slot, value)| *slot = value);
            // A fit that has run wild is worse than none.
            let length = Vec3::from(normal).length();
            if (0.5..1.5).contains(&length) && old.normal != Vec3::ZERO {
                vertex.normal = Vec3::from(normal) / length;
            }
            // The clamp keeps UVs out of the neighbouring islands, and constant values exact.
            if self.paints.width() > 0 {
                let ranges = &self.paint_ranges[wedges[PAINT] as usize * self.paints.width() / 2..];
                let values = self
                    .paints
                    .values(wedges[PAINT], offset)
                    .zip(self.paint_scales(&old));
                piece
                    .paint
                    .extend(values.enumerate().map(|(channel, (value, scale))| {
                        let range = ranges[channel / 2].to_array();
                        least(
                            most(value / scale, range[channel % 2]),
                            -range[2 + channel % 2],
                        )
                    }));
            }
        }
        piece.vertices.push(vertex);
        piece.vertices.len() as u32 - 1
    }
}
