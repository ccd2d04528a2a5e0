//! Turns changes of colour, normal and UV into a distance.
//!
//! A place on the level is off by `d` if level 0 looks the same within `d` of it. Where nothing
//! near looks the same, the change is about as wide as the level's triangle, and counts by its
//! contrast.

use glam::{Vec3A, Vec4};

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

fn mix(looks: &[Look; 3], weights: glam::Vec3) -> Look {
    let mut look: Look = std::array::from_fn(|i| {
        looks[0][i] * weights.x + looks[1][i] * weights.y + looks[2][i] * weights.z
    });
    look[0] = look[0].normalize_or_zero();
    look
}

/// The distance within which all but 1% of `coarse` looks like `fine`, or `floor` if that is more.
pub fn error(frame: &Frame, fine: &Index, coarse: &Surface, spots: &[Spot], floor: f32) -> f32 {
    if !frame.has_normals && frame.paint_width() == 0 {
        return floor;
    }
    // By attribute: the change that no one sees, and the share of a triangle's width for a change of one.
    let thresholds = [
        (UNSEEN_NORMAL, NORMAL_CONTRAST),
        (1.0 / 8192.0, UV_CONTRAST),
        (1.0 / 8192.0, UV_CONTRAST),
        (1.0 / 255.0, COLOR_CONTRAST),
    ];
    let mut worst = vec![floor; spots.len() / 100 + 1];
    for spot in spots {
        let point = spot.position(coarse);
        let width = coarse.area_normal(spot.triangle).length().sqrt() / 2.0;
        let enough = worst[worst.len() - 1];
        if width <= enough {
            continue;
        }
        let wanted = mix(&looks(frame, coarse, spot.triangle), spot.weights);
        let mut best = width;
        let mut patience = 0..256;
        fine.search(point, best * best, |other| {
            let corners = fine.surface.corners(other);
            let (squared, weights) = nearest_on_triangle(point, corners);
            if squared < best * best {
                let looks = looks(frame, fine.surface, other);
                let found = mix(&looks, weights);
                let offness = |(i, (unseen, contrast)): (usize, (f32, f32))| {
                    let change = (found[i].distance(wanted[i]) - unseen).max(0.0);
                    // How far the attribute would have to slide across this triangle to change so much.
                    let rate = |a: usize, b: usize| {
                        looks[a][i].distance(looks[b][i]) / Vec3A::distance(corners[a], corners[b])
                    };
                    if change == 0.0 {
                        0.0
                    } else {
                        (change / rate(0, 1).max(rate(1, 2)).max(rate(2, 0)))
                            .min(width * change * contrast)
                    }
                };
                best = best.min(
                    thresholds
                        .into_iter()
                        .enumerate()
                        .map(offness)
                        .fold(squared.sqrt(), f32::max),
                );
            }
            if best <= enough || patience.next().is_none() {
                0.0
            } else {
                best * best
            }
        });
        if best > enough {
            let last = worst.len() - 1;
            worst[last] = best;
            worst.sort_by(|a, b| b.total_cmp(a));
        }
    }
    worst[worst.len() - 1]
}
