//! A small scanline rasteriser, so that a report needs no GPU.

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec3Swizzles, Vec4};
use image::{Rgb, RgbImage};
use wsg_formats::{Geometry, LevelData, MeshData, Topology};

use super::paint::{Paint, Palette};

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
const BACKGROUND: Vec3 = Vec3::new(0.80, 0.82, 0.85);
const WIRE: Vec3 = Vec3::new(0.01, 0.03, 0.09);
/// Half a wire's width, in samples.
const WIRE_REACH: f32 = 0.6;
const TO_LIGHT: Vec3 = Vec3::new(-0.41, 0.61, 0.68);

/// An orthographic view that all the levels of a mesh share.
#[derive(Clone, Copy)]
pub(super) struct View {
    /// Samples along each side of the picture.
    side: usize,
    view_from_mesh: Mat3,
    center: Vec3,
    canvas_from_centered: Affine3A,
}

impl View {
    /// Looks at the mesh's broadest side, a little from above and from the right, as it is placed.
    pub fn of(mesh: &MeshData, world_from_mesh: Mat3, pixels: u32) -> Self {
        let side = pixels as usize * SAMPLES;
        let size = mesh.aabb.size();
        let placed = world_from_mesh.abs() * size;
        let (yaw, pitch) = match placed {
            Vec3 { x, y, z } if y < 0.3 * x.min(z) => (-0.5, 0.9),
            Vec3 { x, z, .. } if x < 0.5 * z => (-1.1, 0.35),
            _ => (-0.5, 0.35),
        };
        let view_from_mesh =
            Mat3::from_rotation_x(pitch) * Mat3::from_rotation_y(yaw) * world_from_mesh;
        // Far from the origin, turning a position before centring it would lose its digits.
        let center = Vec3::from(mesh.sphere.center);
        let points = mesh
            .levels
            .iter()
            .flat_map(|level| &level.parts)
            .flat_map(|part| &*part.positions);
        let seen = points.map(|&point| view_from_mesh * (Vec3::from(point) - center));
        let (min, max) = seen.fold((Vec3::MAX, Vec3::MIN), |(min, max), p| {
            (min.min(p), max.max(p))
        });
        let zoom = 0.94 * side as f32 / (max - min).xy().max_element().max(1e-30);
        let canvas_from_centered = Affine3A::from_translation(Vec3::splat(side as f32 / 2.0))
            * Affine3A::from_scale(Vec3::new(zoom, -zoom, zoom))
            * Affine3A::from_translation(-min.midpoint(max))
            * Affine3A::from_mat3(view_from_mesh);
        Self {
            side,
            view_from_mesh,
            center,
            canvas_from_centered,
        }
    }

    /// The level shaded, and as a wireframe with hidden lines removed.
    pub fn draw(&self, level: &LevelData, target_count: usize, palette: &Palette) -> [RgbImage; 2] {
        let mut canvas = Canvas::new(self.side);
        for part in &level.parts {
            let geometry = part.unpack(target_count);
            let place = |&point: &[f32; 3]| {
                self.canvas_from_centered
                    .transform_point3(Vec3::from(point) - self.center)
            };
            let points: Vec<Vec3> = geometry.positions.iter().map(place).collect();
            let surface = Surface {
                geometry: &geometry,
                paint: palette.paint(geometry.material),
                view_from_normal: self.view_from_mesh.inverse().transpose(),
            };
            for element in geometry.indices.chunks_exact(geometry.topology.corners()) {
                let corners =
                    [0, 1, 2].map(|corner| element[corner.min(element.len() - 1)] as usize);
                let places = corners.map(|corner| points[corner]);
                match geometry.topology {
                    Topology::Triangles => canvas.triangle(places, corners, &surface),
                    _ => canvas.line(places[0], places[1]),
                }
            }
        }
        [0, 1].map(|layer| canvas.resolve(layer))
    }
}

struct Surface<'a> {
    geometry: &'a Geometry,
    paint: Paint<'a>,
    view_from_normal: Mat3,
}

impl Surface<'_> {
    /// The colour and the light at a point of a triangle, unless it is cut away.
    fn shade(&self, corners: [usize; 3], weights: Vec3, facet: Vec3) -> Option<(Vec3, f32)> {
        fn mix<const N: usize>(
            values: &[[f32; N]],
            corners: [usize; 3],
            weights: Vec3,
        ) -> Option<[f32; N]> {
            let [a, b, c] = [
                values.get(corners[0])?,
                &values[corners[1]],
                &values[corners[2]],
            ];
            Some(std::array::from_fn(|i| {
                weights.dot(Vec3::new(a[i], b[i], c[i]))
            }))
        }
        let Geometry {
            normals,
            colors,
            uvs,
            ..
        } = self.geometry;
        let tint = mix(colors, corners, weights).map_or(Vec4::ONE, Vec4::from);
        let uv = mix(&uvs[self.paint.uv_set()], corners, weights).map_or(Vec2::ZERO, Vec2::from);
        let color = self.paint.color_at(uv, tint)?;
        let smooth =
            mix(normals, corners, weights).map(|normal| self.view_from_normal * Vec3::from(normal));
        let normal = smooth.unwrap_or(facet).normalize_or(Vec3::Z);
        let facing = if normal.z < 0.0 { -normal } else { normal };
        Some((
            color,
            0.12 + 0.2 * facing.z + 0.8 * facing.dot(TO_LIGHT).max(0.0),
        ))
    }
}

#[derive(Clone, Copy)]
struct Sample {
    /// Larger is nearer.
    depth: f32,
    /// Linear RGB: shaded, then wireframe.
    layers: [Vec3; 2],
}

struct Canvas {
    side: usize,
    samples: Vec<Sample>,
}

impl Canvas {
    fn new(side: usize) -> Self {
        let empty = Sample {
            depth: f32::MIN,
            layers: [BACKGROUND; 2],
        };
        Self {
            side,
            samples: vec![empty; side * side],
        }
    }

    /// The samples whose centres lie from `low` to `high`.
    fn span(&self, low: f32, high: f32) -> std::ops::Range<usize> {
        (low + 0.5) as usize..((high + 0.5) as usize).min(self.side)
    }

    /// Each row visits only its covered samples, so a long sliver costs its length, not its box.
    fn triangle(&mut self, [a, b, c]: [Vec3; 3], corners: [usize; 3], surface: &Surface) {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        let rows = self.span(low.y, high.y);
        let normal = (b - a).cross(c - a);
        if rows.is_empty() || self.span(low.x, high.x).is_empty() || !normal.z.is_normal() {
            return;
        }
        // How the corners' weights change from sample to sample.
        let by_x = Vec3::new(b.y - c.y, c.y - a.y, a.y - b.y) / normal.z;
        let by_y = Vec3::new(c.x - b.x, a.x - c.x, b.x - a.x) / normal.z;
        let heights = (by_x * by_x + by_y * by_y).map(f32::sqrt).recip();
        let facet = normal * Vec3::new(1.0, -1.0, 1.0);
        for row in rows {
            let at_a = Vec3::X + by_y * (row as f32 + 0.5 - a.y);
            let zeros = a.x - at_a / by_x;
            let left =
                Vec3::select(by_x.cmpgt(Vec3::ZERO), zeros, Vec3::splat(low.x)).max_element();
            let right =
                Vec3::select(by_x.cmplt(Vec3::ZERO), zeros, Vec3::splat(high.x)).min_element();
            for column in self.span(left - 1e-3, right + 1e-3) {
                let weights = at_a + by_x * (column as f32 + 0.5 - a.x);
                let depth = weights.dot(Vec3::new(a.z, b.z, c.z)).min(high.z);
                let sample = &mut self.samples[row * self.side + column];
                if depth > sample.depth
                    && let Some((color, light)) = surface.shade(corners, weights, facet)
                {
                    let wire =
                        (WIRE_REACH + 0.5 - (weights * heights).min_element()).clamp(0.0, 1.0);
                    let plain = Vec3::splat(0.55 + 0.4 * light);
                    *sample = Sample {
                        depth,
                        layers: [color * light, plain.lerp(WIRE, wire * 0.9)],
                    };
                }
            }
        }
    }

    /// A line, or with both ends alike a point, one pixel wide.
    fn line(&mut self, from: Vec3, to: Vec3) {
        let steps = ((to - from).abs().xy().max_element() as usize).clamp(1, self.side);
        for step in 0..=steps {
            let point = from.lerp(to, step as f32 / steps as f32);
            for row in self.span(point.y - 1.0, point.y + 1.0) {
                for column in self.span(point.x - 1.0, point.x + 1.0) {
                    let sample = &mut self.samples[row * self.side + column];
                    if point.z >= sample.depth {
                        *sample = Sample {
                            depth: point.z,
                            layers: [WIRE; 2],
                        };
                    }
                }
            }
        }
    }

    fn resolve(&self, layer: usize) -> RgbImage {
        let pixels = (self.side / SAMPLES) as u32;
        RgbImage::from_fn(pixels, pixels, |x, y| {
            let first = (y as usize * self.side + x as usize) * SAMPLES;
            let places =
                (0..SAMPLES * SAMPLES).map(|i| first + i / SAMPLES * self.side + i % SAMPLES);
            let sum: Vec3 = places.map(|place| self.samples[place].layers[layer]).sum();
            // A gamma of two, as in the palette, is close enough for a preview.
            Rgb((sum / (SAMPLES * SAMPLES) as f32)
                .to_array()
                .map(|value| (value.sqrt() * 255.0) as u8))
        })
    }
}
