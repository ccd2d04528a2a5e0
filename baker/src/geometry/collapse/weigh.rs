//! Gives a tile's points their quadrics, and its wedges their fields.

use glam::{Vec3A, Vec4};
use wsg_formats::NONE;

use super::{Fields, NORMALS, PAINT, Patch, Quadric, fans::Wedge, next};

/// A triangle weighs its area plus this much of its squared length.
const SLIVER_WEIGHT: f32 = 0.02;
/// Slopes fade out on triangles whose squared aspect is under this.
const SLIVER_DAMPING: f32 = 1e-4;
/// What a squared change of normal counts as, in triangle areas.
const NORMAL_WEIGHT: f32 = 0.22;
/// What each trial pose counts beside the rest pose.
const POSE_WEIGHT: f32 = 0.1;
// How hard each kind of edge resists moving sideways, for its squared length.
const RIM_STIFFNESS: f32 = 1.0;
const KNIFE_STIFFNESS: f32 = 0.5;
const SEAM_STIFFNESS: f32 = 0.2;
const CREASE_STIFFNESS: f32 = 0.1;

impl<'a> Patch<'a> {
    pub(super) fn weigh(&mut self, wedges: &[Vec<Wedge>; 2], edges: &[u32]) {
        let frame = self.round.frame;
        self.normals = Fields::new(3 * usize::from(frame.has_normals), wedges[NORMALS].len());
        self.paints = Fields::new(frame.paint_width(), wedges[PAINT].len());
        self.poses = Fields::new(3 * frame.poses.count(), self.points.len());
        self.paint_ranges = vec![Vec4::MAX; frame.paint_width() / 2 * wedges[PAINT].len()];
        self.quadrics = bytemuck::zeroed_vec(self.points.len());
        self.add_triangles();
        self.settle_fields(wedges);
        let has_seams = self.has_seams != [false; 2];
        for &edge in edges {
            let opposite = self.corner(edge).opposite;
            if opposite == NONE
                || self.knife(edge, opposite) > 0.0
                || (has_seams && self.across(opposite) != self.wedges(edge))
            {
                self.add_edge(edge);
            }
        }
    }

    /// How stiff an edge is for being sharp; negative if it is not.
    #[inline(always)]
    fn knife(&self, edge: u32, opposite: u32) -> f32 {
        let face = |corner: u32| Vec3A::from_vec4(self.face(corner));
        (-face(edge).dot(face(opposite)) - 0.5) * KNIFE_STIFFNESS
    }

    /// The wedges at each end of an edge.
    #[inline(always)]
    fn wedges(&self, edge: u32) -> [[u32; 2]; 2] {
        [self.corner(edge).wedges, self.corner(next(edge)).wedges]
    }

    /// The same, from its second end.
    #[inline(always)]
    fn across(&self, edge: u32) -> [[u32; 2]; 2] {
        let [from, to] = self.wedges(edge);
        [to, from]
    }

    fn posed(&self, vertex: u32) -> &'a [Vec3A] {
        self.round
            .surface
            .posed(self.tile.vertices[vertex as usize])
    }

    /// Gives each point its triangles' planes, and each field its triangles' slopes.
    fn add_triangles(&mut self) {
        let mean_area = self.round.mean_area;
        let paint_width = self.paints.width();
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
            if !self.normals.is_empty() {
                let normal = |i: usize| Vec3A::from(self.vertices[triangle[i] as usize].normal);
                let slopes = slopes_of(normal(1) - normal(0), normal(2) - normal(0));
                let weight = area * (area + mean_area) * NORMAL_WEIGHT;
                self.normals
                    .add_slopes(wedges(NORMALS), 0, slopes, weight, &mut quadric);
                self.normals.add_weight(wedges(NORMALS), weight);
            }
            if paint_width > 0 {
                let pairs = |corner: usize| self.paint(triangle[corner]).as_chunks::<2>().0;
                let scales = self
                    .paint_scales(&self.vertices[triangle[0] as usize])
                    .as_chunks::<2>()
                    .0;
                let corners = pairs(0).iter().zip(pairs(1)).zip(pairs(2));
                for (pair, (((a, b), c), scales)) in corners.zip(scales).enumerate() {
                    let slope =
                        |i: usize| (to_b * (b[i] - a[i]) + to_c * (c[i] - a[i])) * scales[i];
                    self.paints.add_slopes(
                        wedges(PAINT),
                        pair * 2,
                        [slope(0), slope(1)],
                        area,
                        &mut quadric,
                    );
                    let both_ways = |&[u, v]: &[f32; 2]| Vec4::new(u, v, -u, -v);
                    let spanned = both_ways(a).min(both_ways(b)).min(both_ways(c));
                    for wedge in wedges(PAINT) {
                        let range =
                            &mut self.paint_ranges[wedge as usize * (paint_width / 2) + pair];
                        *range = range.min(spanned);
                    }
                }
                self.paints.add_weight(wedges(PAINT), area);
            }
            if self.poses.width() > 0 {
                let [a, b, c] = triangle.map(|vertex| self.posed(vertex));
                for (pose, ((&a, &b), &c)) in a.iter().zip(b).zip(c).enumerate() {
                    self.poses.add_slopes(
                        points,
                        pose * 3,
                        slopes_of(b - a, c - a),
                        area * POSE_WEIGHT,
                        &mut quadric,
                    );
                }
                self.poses.add_weight(points, area * POSE_WEIGHT);
            }
            let quadric = quadric.store();
            for point in points {
                self.quadrics[point as usize].add_centred(&quadric);
            }
        }
    }

    fn settle_fields(&mut self, wedges: &[Vec<Wedge>; 2]) {
        let origin = self.origin;
        let offset = |point: u32| self.points[point as usize].position - origin;
        let is_used = |(_, wedge): &(u32, &Wedge)| wedge.point != NONE;
        for (index, wedge) in (0..self.normals.len())
            .zip(&wedges[NORMALS])
            .filter(is_used)
        {
            let values = self.vertices[wedge.vertex as usize].normal.to_array();
            let quadric = &mut self.quadrics[wedge.point as usize];
            self.normals
                .settle(index, offset(wedge.point), values.into_iter(), quadric);
        }
        for (index, wedge) in (0..self.paints.len()).zip(&wedges[PAINT]).filter(is_used) {
            let scales = self.paint_scales(&self.vertices[wedge.vertex as usize]);
            let values = self
                .paint(wedge.vertex)
                .iter()
                .zip(scales)
                .map(|(value, scale)| value * scale);
            let quadric = &mut self.quadrics[wedge.point as usize];
            self.paints
                .settle(index, offset(wedge.point), values, quadric);
        }
        for index in 0..self.poses.len() {
            let values = self
                .posed(self.points[index as usize].vertex)
                .iter()
                .flat_map(|&posed| (posed - origin).to_array());
            self.poses.settle(
                index,
                offset(index),
                values,
                &mut self.quadrics[index as usize],
            );
        }
    }

    /// Holds a rim, seam, crease or knife edge in place with planes that stand on its triangles.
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
            let (across, knife) = (self.across(opposite), self.knife(edge, opposite));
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
            for point in [from.point, to.point] {
                self.quadrics[point as usize].add_centred(&quadric.store());
            }
        }
    }
}
