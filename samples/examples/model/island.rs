//! The rock, the sea round it, and what grows on it.

use image::ImageFormat::Jpeg;
use wsg_runtime::glam::{Vec2, Vec3, vec3};

use crate::{Model, modelling::*, painted, plain};

/// The height of the grass on top.
pub const PLATEAU: f32 = 2.6;
const SEA_RADIUS: f32 = 8.6;

/// u runs round the island, and v from its middle out to below the water.
fn rock(uv: Vec2) -> Vec3 {
    let (inland, cliff) = (
        ramp(0.0, 0.6, uv.y + 0.3) * 2.0 - 1.0,
        ramp(0.26, 0.9, uv.y),
    );
    let shore = ramp(0.72, 1.2, uv.y);
    let outline = 1.0 + 0.2 * noise(around(uv.x, 1.3, 4.0), 2);
    let radius = (4.3 * inland + 1.2 * cliff + 1.9 * shore) * outline;
    let point = around(uv.x, radius, PLATEAU * (1.0 - cliff) - 0.5 * shore);
    let crags = 0.35 - noise(point * vec3(0.8, 0.45, 0.8), 3).abs();
    let ledges = noise(point * vec3(0.4, 2.6, 0.4), 2);
    let roll = 0.12 * noise(point * 0.6, 2) * ramp(1.5, 3.5, radius);
    point
        + around(
            uv.x,
            (1.0 * crags + 0.25 * ledges) * ramp(0.2, 0.45, uv.y),
            roll,
        )
}

fn paint_rock(uv: Vec2) -> Vec3 {
    let (point, up) = (rock(uv), normal(rock, uv, Vec2::splat(0.004)).y);
    let strata = noise(point * vec3(0.7, 5.0, 0.7), 4);
    let stone = vec3(0.36, 0.33, 0.32).lerp(vec3(0.66, 0.58, 0.49), ramp(-0.9, 0.9, strata));
    let stone = stone * (0.55 + 0.45 * ramp(0.1, 0.55, point.y + 0.1 * strata));
    let patches = noise(point * 1.3, 5);
    let grass = vec3(0.25, 0.43, 0.16).lerp(vec3(0.5, 0.62, 0.24), ramp(-0.8, 0.8, patches));
    let trodden = (point.x - 0.35 * point.z - 0.25 * (point.z * 1.7).sin()).abs();
    let path = ramp(0.4, 0.25, trodden + 0.1 * patches) * ramp(0.0, 0.5, point.z);
    let soil = grass.lerp(vec3(0.72, 0.63, 0.47), path);
    stone.lerp(
        soil,
        ramp(0.68, 0.82, up + 0.12 * patches) * ramp(0.9, 1.5, point.y),
    )
}

/// Where the rock meets the water, `turns` of the way round.
fn waterline(turns: f32) -> f32 {
    let down = (60..100).map(|step| rock(Vec2::new(turns, step as f32 / 100.0)));
    let dry = down.take_while(|point| point.y > 0.0).last();
    dry.unwrap_or_default().with_y(0.0).length()
}

fn sea(uv: Vec2) -> Vec3 {
    let point = around(uv.x, 3.5 + (SEA_RADIUS - 3.5) * uv.y, 0.0);
    point.with_y(0.09 * noise(point * 1.1, 2) * ramp(1.0, 0.85, uv.y))
}

fn paint_sea(uv: Vec2, shores: &[f32]) -> Vec3 {
    let point = sea(uv);
    let out = point.length() - shores[(uv.x * shores.len() as f32) as usize];
    let churn = noise(point * 2.5, 3);
    let water =
        vec3(0.2, 0.66, 0.68).lerp(vec3(0.05, 0.3, 0.52), ramp(0.0, 2.4, out + 0.2 * churn));
    let ripple = ramp(0.12, 0.0, (out + 0.25 * churn - 0.8).abs()) * 0.45;
    water.lerp(
        Vec3::splat(0.95),
        ramp(0.4, 0.15, out + 0.2 * churn).max(ripple),
    )
}

pub fn add_to(model: &mut Model) {
    let map = model.map(&picture([768, 256], Jpeg, |uv| (paint_rock(uv), 1.0)));
    model.add(surface(96, 32, rock), painted("rock", map, 0.9));

    let shores: Vec<_> = (0..512).map(|n| waterline(n as f32 / 512.0)).collect();
    let map = model.map(&picture([512, 128], Jpeg, |uv| {
        (paint_sea(uv, &shores), 1.0)
    }));
    model.add(surface(64, 8, sea), painted("sea", map, 0.25));
    let bowl = lathe(64, &[[SEA_RADIUS, 0.0], [SEA_RADIUS, -0.7], [0.0, -0.7]]);
    model.add(bowl, plain("deep water", [0.01, 0.08, 0.22], 0.0, 0.3));

    let skerries = [
        (0.02, 7.3, 0.55),
        (0.045, 7.6, 0.3),
        (0.27, 7.4, 0.6),
        (0.86, 7.5, 0.45),
    ];
    let skerries = skerries.map(|(turns, radius, size)| {
        let shape = boulder(12, 0.35, turns * 40.0);
        placed(shape, Vec3::splat(size), turns, around(turns, radius, 0.05))
    });
    model.add(join(skerries), plain("skerry", [0.13, 0.11, 0.1], 0.0, 0.7));

    let pines = [
        (0.3, 2.9, 1.0),
        (0.38, 2.6, 1.3),
        (0.23, 3.0, 0.7),
        (0.62, 3.0, 1.1),
    ];
    let plant = |sides, profile: &[[f32; 2]]| {
        join(pines.map(|(turns, radius, size)| {
            let foot = around(turns, radius, PLATEAU - 0.1);
            placed(lathe(sides, profile), Vec3::splat(size), turns, foot)
        }))
    };
    let boughs = [
        [0.0, 2.3],
        [0.4, 1.5],
        [0.2, 1.5],
        [0.55, 0.95],
        [0.3, 0.95],
        [0.7, 0.4],
        [0.0, 0.45],
    ];
    model.add(
        plant(10, &boughs),
        plain("needles", [0.025, 0.13, 0.045], 0.0, 0.9),
    );
    let trunk = [[0.09, 0.5], [0.12, -0.2]];
    model.add(
        plant(6, &trunk),
        plain("bark", [0.12, 0.06, 0.03], 0.0, 0.9),
    );
}
