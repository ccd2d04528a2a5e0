//! The lie of the land: a lake with an islet, a road round it, woods, and a ring of mountains.

use wsg_runtime::{
    formats::Geometry,
    glam::{Vec2, Vec3, vec3},
};

use crate::modelling::{noise, ramp, surface};

/// Metres from the middle of the world to its edge, and to the middle of the road.
pub const EXTENT: f32 = 128.0;
pub const ROAD: f32 = 38.0;
/// Tiles along the world's side, and quads along a tile's.
const TILES: u32 = 8;
const QUADS: u32 = 16;
const METRES_PER_TEXTURE: f32 = 4.0;

/// The ground under `point`. The water is at a height of 0.
pub fn ground(point: Vec3) -> Vec3 {
    let point = point.with_y(0.0);
    let radius = point.length();
    let shore = radius + 5.0 * noise(point / 16.0, 2);
    let basin = -2.5 + 3.9 * ramp(21.0, 33.0, shore) + 5.0 * ramp(14.0, 5.0, radius);
    let hills = (5.0 + 6.0 * noise(point / 24.0, 3)) * ramp(42.0, 70.0, radius);
    let peaks = (44.0 - 34.0 * noise(point / 38.0, 4).abs()) * ramp(72.0, 124.0, radius);
    let wild = basin + hills + peaks;
    point.with_y(wild + (1.5 - wild) * ramp(7.0, 3.0, (radius - ROAD).abs()))
}

/// How thickly trees stand at a point of the ground, from 0 to 1.
pub fn woods(point: Vec3) -> f32 {
    let patches = ramp(-0.35, 0.35, noise(point.with_y(9.0) / 20.0, 2));
    (0.08 + 0.92 * patches * ramp(41.0, 48.0, point.length())) * meadow(point)
}

/// 1 where things grow, and 0 in the water, on the road and high up.
pub fn meadow(point: Vec3) -> f32 {
    let from_road = (point.with_y(0.0).length() - ROAD).abs();
    ramp(0.4, 0.9, point.y) * ramp(24.0, 14.0, point.y) * ramp(2.2, 3.2, from_road)
}

fn color(point: Vec3, normal: Vec3) -> Vec3 {
    let patches = noise(point / 7.0, 2);
    let grass = vec3(0.13, 0.33, 0.05).lerp(vec3(0.36, 0.48, 0.08), ramp(-0.7, 0.7, patches));
    let grass = grass.lerp(vec3(0.04, 0.14, 0.05), 0.8 * woods(point));
    let bare = vec3(0.6, 0.42, 0.22).lerp(vec3(0.25, 0.22, 0.27), ramp(3.0, 10.0, point.y));
    let land = bare.lerp(grass, meadow(point) * ramp(0.6, 0.8, normal.y));
    let land = land.lerp(vec3(0.03, 0.12, 0.2), ramp(0.0, -2.0, point.y));
    land.lerp(Vec3::ONE, ramp(28.0, 33.0, point.y + 5.0 * patches))
}

/// The tiles, each in the world's space.
pub fn tiles() -> impl Iterator<Item = Geometry> {
    (0..TILES * TILES).map(|index| {
        let first = Vec2::new((index % TILES) as f32, (index / TILES) as f32);
        let side = 2.0 * EXTENT / TILES as f32;
        let mut tile = surface(QUADS, QUADS, |uv| {
            let place = (first + uv) * side - EXTENT;
            ground(vec3(place.x, 0.0, place.y))
        });
        let vertices = tile.positions.iter().zip(&tile.normals);
        let paint = |(&point, &normal)| color(Vec3::from(point), Vec3::from(normal)).extend(1.0);
        tile.colors = vertices.map(|vertex| paint(vertex).into()).collect();
        for uv in tile.uvs[0].as_flattened_mut() {
            *uv *= side / METRES_PER_TEXTURE;
        }
        tile
    })
}
