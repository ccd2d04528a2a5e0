//! Turns changes of colour, normal and UV into a distance.
//!
//! A place on the level is off by `d` if level 0 looks the same within `d` of it. Where nothing
//! near looks the same, the change is about as wide as the level's triangle, and counts by its
//! contrast.

use glam::{Vec3, Vec3A, Vec4};

use super::{Index, Spot, nearest::nearest_on_triangle};
use crate::geometry::surface::{Frame, Surface};

/// A normal may change by this much, about 3°, unseen.
const UNSEEN_NORMAL: f32 = 0.05;
// The share of a triangle's width that a change of one counts as.
const NORMAL_CONTRAST: f32 = 0.5;
const UV_CONTRAST: f32 = 64.0;
const COLOR_CONTRAST: f32 = 8.0;

/// A vertex's normal, first UV, second UV and colour.
type Look = [Vec4; 4];

/// By attribute: the change that no one sees, and what a change of one counts as.
fn thresholds() -> [(f32, f32); 4] {
    let uv = (1.0 / 8192.0, UV_CONTRAST);
    [
        (UNSEEN_NORMAL, NORMAL_CONTRAST),
        uv,
        uv,
        (1.0 / 255.0, COLOR_CONTRAST),
    ]
}

fn looks(frame: &Frame, surface: &Surface, triangle: [u32; 3]) -> [Look; 3] {
    let padded = |values: &[f32]| {
        Vec4::from_array(std::array::from_fn(|i| {
            values.get(i).copied().unwrap_or_default()
        }))
    };
    triangle.map(|vertex| {
        let [uv0, uv1, color] = frame.split_paint(surface.paint(vertex));
        [
            surface.vertices[vertex as usize].normal.extend(0.0),
            padded(uv0),
            padded(uv1),
            padded(color),
        ]
    })
}

fn mix(looks: &[Look; 3], weights: Vec3) -> Look {
    let mut look: Look = std::array::from_fn(|i| {
        looks[0][i] * weights.x + looks[1][i] * weights.y + looks[2][i] * weights.z
    });
    look[0] = look[0].normalize_or_zero();
    look
}

/// The distance within which all but 1% of `spots` on `coarse` look like `fine`, or `floor` if that
/// is more.
pub fn error(frame: &Frame, fine: &Index, coarse: &Surface, spots: &[Spot], floor: f32) -> f32 {
    if !frame.has_normals && frame.paint_width() == 0 {
        return floor;
    }
    let mut worst = vec![floor; spots.len() / 100 + 1];
    let last = worst.len() - 1;
    for spot in spots {
        let width = coarse.area_normal(spot.triangle).length().sqrt() / 2.0;
        if width > worst[last] {
            let place = Place {
                point: spot.position(coarse),
                look: mix(&looks(frame, coarse, spot.triangle), spot.weights),
                width,
            };
            // Most places match close by, where the search is short.
            let near = place.search(frame, fine, floor, width, worst[last]);
            let off = if near > worst[last] {
                place.search(frame, fine, near, near, worst[last])
            } else {
                near
            };
            if off > worst[last] {
                worst[last] = off;
                worst.sort_by(|a, b| b.total_cmp(a));
            }
        }
    }
    worst[last]
}

/// A place on the level.
struct Place {
    point: Vec3A,
    look: Look,
    /// About half its triangle's.
    width: f32,
}

impl Place {
    /// How far off it is from the best match within `radius`, if that is under `best`, which is no
    /// less than `radius`. Any match within `enough` ends the search.
    fn search(&self, frame: &Frame, fine: &Index, radius: f32, mut best: f32, enough: f32) -> f32 {
        fine.search(self.point, radius * radius, 512, |triangle, squared| {
            let corners = fine.surface.corners(triangle);
            let (_, weights) = nearest_on_triangle(self.point, corners);
            let looks = looks(frame, fine.surface, triangle);
            best = best.min(self.mismatch(corners, &looks, weights).max(squared.sqrt()));
            if best <= enough {
                0.0
            } else {
                best.min(radius).powi(2)
            }
        });
        best
    }

    /// How far the attributes would have to slide across a triangle to match at `weights`.
    fn mismatch(&self, corners: [Vec3A; 3], looks: &[Look; 3], weights: Vec3) -> f32 {
        let found = mix(looks, weights);
        let of_attribute = |(i, (unseen, contrast)): (usize, (f32, f32))| {
            let change = found[i].distance(self.look[i]) - unseen;
            let rate = |a: usize, b: usize| {
                looks[a][i].distance(looks[b][i]) / corners[a].distance(corners[b])
            };
            let slide = || change / rate(0, 1).max(rate(1, 2)).max(rate(2, 0));
            if change > 0.0 {
                slide().min(self.width * change * contrast)
            } else {
                0.0
            }
        };
        thresholds()
            .into_iter()
            .enumerate()
            .map(of_attribute)
            .fold(0.0, f32::max)
    }
}
