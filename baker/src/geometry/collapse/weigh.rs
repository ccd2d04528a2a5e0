//! Gives a tile's points their quadrics, and its wedges their fields.

use glam::Vec3A;
use wsg_formats::NONE;

use super::{Fields, NORMALS, PAINT, Patch, Quadric, fans::Wedge, least, most, next, widen};

/// A triangle weighs its area plus this much of its squared length.
const SLIVER_WEIGHT: f32 = 0.02;
/// Slopes fade out on triangles whose squared aspect is under this.
const SLIVER_DAMPING: f32 = 1e-4;
/// What a squared change of normal counts as, in triangle areas.
const NORMAL_WEIGHT: f32 = 0.22;
/// What each trial pose counts beside the rest pose.
const POSE_WEIGHT: f32 = 0.25;
// How hard each kind of edge resists moving sideways, for its squared length.
const RIM_STIFFNESS: f32 = 1.0;
const KNIFE_STIFFNESS: f32 = 0.5;
const SEAM_STIFFNESS: f32 = 0.2;
const CREASE_STIFFNESS: f32 = 0.1;

impl<'a> Patch<'a> {
    pub(super) fn weigh(&mut self, wedges: &[Vec<Wedge>; 2], edges: &[u32]) {
        let frame = self.round.frame;
        self.layers = [
            Fields::new(3 * usize::from(frame.has_normals), wedges[NORMALS].len()),
            Fields::new(frame.paint_width(), wedges[PAINT].len()),
        ];
        self.poses = Fields::new(3 * frame.poses.count(), self.points.len());
        self.paint_ranges = vec![[f32::MAX, f32::MIN]; frame.paint_width() * wedges[PAINT].len()];
        self.add_triangles();
        self.settle_fields(wedges);
        edges.iter().for_each(|&edge| self.add_edge(edge));
    }

    fn posed(&self, vertex: u32) -> &'a [Vec3A] {
        self.round
            .surface
            .posed(self.tile.vertices[vertex as usize])
    }

    /// Gives each point its triangles' planes, and each field its triangles' slopes.
    fn add_triangles(&mut self) {
        let mean_area = self.round.mean_area;
        let paint_width = self.layers[PAINT].width;
        let mut slopes = Vec::new();
        for (index, &triangle) in self.tile.triangles.iter().enumerate() {
            let corners = self.triangles[index].corners;
            let points = [corners[0].point, corners[1].point, corners[2].point];
            let wedges = |layer: usize| {
                [
                    corners[0].wedges[layer],
                    corners[1].wedges[layer],
                    corners[2].wedges[layer],
                ]
            };
            let position = |i: usize| self.points[points[i] as usize].position;
            let (ab, ac) = (position(1) - position(0), position(2) - position(0));
            let cross = ab.cross(ac);
            let area = cross.length() / 2.0;
            let normal = cross / (area * 2.0 + f32::MIN_POSITIVE);
            self.triangles[index].face = normal.extend(area);

            // A sliver is as visible as it is long, and its slopes are mostly noise.
            let extent = (ab * ab + ac * ac).element_sum();
            let per_area =
                1.0 / (4.0 * area * area + extent * extent * SLIVER_DAMPING + f32::MIN_POSITIVE);
            let (to_b, to_c) = (ac.cross(cross) * per_area, cross.cross(ab) * per_area);
            let slopes_of = |db: Vec3A, dc: Vec3A| {
                [
                    to_b * db.x + to_c * dc.x,
                    to_b * db.y + to_c * dc.y,
                    to_b * db.z + to_c * dc.z,
                ]
            };
            let mut quadric = Quadric::plane(normal, area + extent * SLIVER_WEIGHT);
            if self.layers[NORMALS].width > 0 {
                let normal = |i: usize| Vec3A::from(self.vertices[triangle[i] as usize].normal);
                let slopes = slopes_of(normal(1) - normal(0), normal(2) - normal(0));
                let weight = area * (area + mean_area) * NORMAL_WEIGHT;
                self.layers[NORMALS].add_triangle(wedges(NORMALS), &slopes, weight, &mut quadric);
            }
            if paint_width > 0 {
                let [a, b, c] = [
                    self.paint(triangle[0]),
                    self.paint(triangle[1]),
                    self.paint(triangle[2]),
                ];
                slopes.clear();
                for (i, scale) in self
                    .paint_scales(&self.vertices[triangle[0] as usize])
                    .iter()
                    .enumerate()
                {
                    slopes.push((to_b * (b[i] - a[i]) + to_c * (c[i] - a[i])) * *scale);
                    let range = [least(least(a[i], b[i]), c[i]), most(most(a[i], b[i]), c[i])];
                    for wedge in wedges(PAINT) {
                        widen(
                            &mut self.paint_ranges[wedge as usize * paint_width + i],
                            range,
                        );
                    }
                }
                self.layers[PAINT].add_triangle(wedges(PAINT), &slopes, area, &mut quadric);
            }
            if self.poses.width > 0 {
                let [a, b, c] = triangle.map(|vertex| self.posed(vertex));
                slopes.clear();
                slopes.extend((0..a.len()).flat_map(|i| slopes_of(b[i] - a[i], c[i] - a[i])));
                self.poses
                    .add_triangle(points, &slopes, area * POSE_WEIGHT, &mut quadric);
            }
            for point in points {
                self.points[point as usize].quadric.add_centred(&quadric);
            }
        }
    }

    fn settle_fields(&mut self, wedges: &[Vec<Wedge>; 2]) {
        let origin = self.origin;
        for (index, wedge) in (0..self.layers[NORMALS].len()).zip(&wedges[NORMALS]) {
            let (values, point) = (
                self.vertices[wedge.vertex as usize].normal.to_array(),
                &mut self.points[wedge.point as usize],
            );
            self.layers[NORMALS].settle(
                index,
                point.position - origin,
                values.into_iter(),
                &mut point.quadric,
            );
        }
        for (index, wedge) in (0..self.layers[PAINT].len()).zip(&wedges[PAINT]) {
            let scales = self.paint_scales(&self.vertices[wedge.vertex as usize]);
            let values = self
                .paint(wedge.vertex)
                .iter()
                .zip(scales)
                .map(|(value, scale)| value * scale);
            let point = &mut self.points[wedge.point as usize];
            self.layers[PAINT].settle(index, point.position - origin, values, &mut point.quadric);
        }
        for index in 0..self.poses.len() {
            let values = self
                .posed(self.points[index as usize].vertex)
                .iter()
                .flat_map(|&posed| (posed - origin).to_array());
            let point = &mut self.points[index as usize];
            self.poses
                .settle(index, point.position - origin, values, &mut point.quadric);
        }
    }

    /// Holds a rim, seam, crease or knife edge in place with planes that stand on its triangles.
    #[inline(always)]
    fn add_edge(&mut self, edge: u32) {
        let (from, to) = (*self.corner(edge), *self.corner(next(edge)));
        let opposite = from.opposite;
        let face = |corner: u32| Vec3A::from_vec4(self.face(corner));
        let stiffness = if opposite == NONE {
            // Between locked points this is most likely the tile's border, and no rim.
            if self.point_at(edge).locked && self.point_at(next(edge)).locked {
                0.0
            } else {
                RIM_STIFFNESS
            }
        } else {
            let across = [
                self.corner(next(opposite)).wedges,
                self.corner(opposite).wedges,
            ];
            let knife = (-face(edge).dot(face(opposite)) - 0.5) * KNIFE_STIFFNESS;
            if across == [from.wedges, to.wedges] {
                knife
            } else if [across[0][PAINT], across[1][PAINT]] != [from.wedges[PAINT], to.wedges[PAINT]]
            {
                knife.max(SEAM_STIFFNESS)
            } else {
                let normal = |corner: u32| self.vertices[self.vertex_at(corner) as usize].normal;
                let jump = normal(edge).distance_squared(normal(next(opposite)))
                    + normal(next(edge)).distance_squared(normal(opposite));
                knife.max(jump.min(1.0) * CREASE_STIFFNESS)
            }
        };
        if stiffness > 0.0 {
            let along = self.point_at(next(edge)).position - self.point_at(edge).position;
            let fence = |side: u32| {
                Quadric::plane(
                    along.cross(face(side)).normalize_or_zero(),
                    along.length_squared() * stiffness,
                )
            };
            let quadric = if opposite == NONE {
                fence(edge)
            } else {
                fence(edge).plus(&fence(opposite))
            };
            self.points[from.point as usize]
                .quadric
                .add_centred(&quadric);
            self.points[to.point as usize].quadric.add_centred(&quadric);
        }
    }
}
