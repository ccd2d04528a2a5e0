//! From a patch back to vertices and triangles.

use glam::{Vec3, Vec3A};
use wsg_formats::NONE;

use super::{Corner, NORMALS, PAINT, Patch};
use crate::geometry::surface::Vertex;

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
        let mut heads = vec![NONE; self.layers[NORMALS].len()];
        let mut groups: Vec<Group> = Vec::with_capacity(self.points.len());
        let mut indices = Vec::with_capacity(self.corners.len() - 3 * self.removed);
        let mut old_positions = Vec::with_capacity(self.tile.vertices.len());
        old_positions.extend(
            self.tile
                .vertices
                .iter()
                .map(|&vertex| self.round.surface.position(vertex)),
        );
        for (triangle, corners) in (0..).step_by(3).zip(self.corners.as_chunks::<3>().0) {
            if corners[0].point == NONE {
                continue;
            }
            for (corner, Corner { point, wedges, .. }) in (triangle..).zip(corners) {
                let distance = old_positions[self.vertex_at(corner) as usize]
                    .distance_squared(self.points[*point as usize].position);
                let head = &mut heads[wedges[NORMALS] as usize];
                let mut index = *head;
                while index != NONE
                    && self.corner(groups[index as usize].corner).wedges[PAINT] != wedges[PAINT]
                {
                    index = groups[index as usize].link;
                }
                if index == NONE {
                    index = groups.len() as u32;
                    groups.push(Group {
                        corner,
                        distance,
                        link: std::mem::replace(head, index),
                    });
                }
                let group = &mut groups[index as usize];
                group.corner = if distance < group.distance {
                    corner
                } else {
                    group.corner
                };
                group.distance = group.distance.min(distance);
                indices.push(index);
            }
        }
        let mut piece = Piece {
            vertices: Vec::with_capacity(groups.len()),
            ..Piece::default()
        };
        let placed: Vec<u32> = groups
            .iter()
            .map(|group| self.emit(group.corner, &mut piece))
            .collect();
        let place = |index: u32| placed[index as usize];
        piece.triangles = indices
            .as_chunks()
            .0
            .iter()
            .map(|&[a, b, c]| [place(a), place(b), place(c)])
            .collect();
        piece
    }

    /// Adds the vertex for a corner, and gives its index.
    fn emit(&self, corner: u32, piece: &mut Piece) -> u32 {
        let surface = self.round.surface;
        let (point, wedges, local) = (
            self.point_at(corner),
            self.corner(corner).wedges,
            self.vertex_at(corner),
        );
        let old_index = self.tile.vertices[local as usize];
        let old = surface.vertices[old_index as usize];
        let name = surface.vertices[self.tile.vertices[point.vertex as usize] as usize].point;
        let stayed = old.point == name && Vec3A::from(old.position) == point.position;
        if stayed && point.locked {
            piece.kept.push((old_index, point.doubt, point.reach));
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
                .zip(self.layers[NORMALS].values(wedges[NORMALS], offset))
                .for_each(|(slot, value)| *slot = value);
            // A fit that has run wild is worse than none.
            let fitted = Vec3::from(normal)
                .try_normalize()
                .filter(|_| (0.5..1.5).contains(&Vec3::from(normal).length()));
            vertex.normal = fitted
                .filter(|_| old.normal != Vec3::ZERO)
                .unwrap_or(old.normal);
            // The clamp keeps UVs out of the neighbouring islands, and constant values exact.
            let ranges = &self.paint_ranges[wedges[PAINT] as usize * self.layers[PAINT].width..];
            let values = self.layers[PAINT]
                .values(wedges[PAINT], offset)
                .zip(self.paint_scales(&old))
                .zip(ranges);
            piece.paint.extend(
                values.map(|((value, scale), &[low, high])| (value / scale).max(low).min(high)),
            );
        }
        piece.vertices.push(vertex);
        piece.vertices.len() as u32 - 1
    }
}
