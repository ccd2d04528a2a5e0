//! The tower with its lantern, and the keeper's cottage.

use image::ImageFormat::Png;
use serde_json::json;
use wsg_runtime::{
    formats::Geometry,
    glam::{Vec2, Vec3, vec2, vec3},
};

use crate::{Model, island::PLATEAU, modelling::*, painted, plain};

/// The height of the gallery above the grass.
const GALLERY: f32 = 5.6;
/// Bricks round the tower, and courses up it.
const BRICKS: Vec2 = vec2(16.0, 32.0);

pub fn add_to(model: &mut Model) {
    add_tower(model);
    add_lantern(model);
    add_cottage(model);
}

fn raised(shape: Geometry, height: f32) -> Geometry {
    placed(shape, Vec3::ONE, 0.0, Vec3::Y * (PLATEAU + height))
}

/// The brick at a UV, and how far its face stands out from the mortar, from 0 to 1.
fn brick(uv: Vec2) -> (Vec2, f32) {
    let course = (uv.y * BRICKS.y).floor();
    let place = uv * BRICKS + Vec2::X * (course % 2.0 * 0.5);
    let from_joint = (0.5 - (place.fract_gl() - 0.5).abs()) * vec2(2.0, 1.0);
    (
        place.floor() % BRICKS,
        ramp(0.0, 0.16, from_joint.min_element()),
    )
}

fn paint_tower(uv: Vec2) -> Vec3 {
    let (cell, face) = brick(uv);
    let is_red = (cell.y + 2.0) % 14.0 < 7.0;
    let paint = if is_red {
        vec3(0.78, 0.15, 0.12)
    } else {
        vec3(0.95, 0.93, 0.88)
    };
    let openings = [
        (vec2(0.06, 0.9), 0.09),
        (vec2(0.06, 0.53), 0.04),
        (vec2(0.06, 0.27), 0.04),
    ];
    let outside =
        openings.map(|(middle, half)| ((uv - middle).abs() - vec2(0.028, half)).max_element());
    match outside.into_iter().fold(1.0, f32::min) {
        ..0.0 => vec3(0.1, 0.16, 0.24),
        ..0.008 => vec3(0.55, 0.52, 0.48),
        _ => paint * (0.8 + 0.12 * face + 0.08 * hash(cell.as_ivec2().extend(0))),
    }
}

fn add_tower(model: &mut Model) {
    let wall = surface(32, 12, |uv| {
        around(
            uv.x,
            0.68 + 0.3 * uv.y + 0.25 * uv.y * uv.y,
            GALLERY * (1.0 - uv.y),
        )
    });
    let colors = model.map(&picture([256, 256], Png, |uv| (paint_tower(uv), 1.0)));
    let mut bricks = painted("bricks", colors, 0.6);
    bricks["normalTexture"] = model.map(&picture([256, 256], Png, |uv| {
        let rise = |step: Vec2| brick(uv + step / 512.0).1 - brick(uv - step / 512.0).1;
        let normal = vec3(-rise(Vec2::X), rise(Vec2::Y), 2.5).normalize();
        (normal * 0.5 + 0.5, 1.0)
    }));
    model.add(raised(wall, 0.0), bricks);

    let plinth = lathe(24, &[[1.1, 0.14], [1.45, 0.14], [1.5, -0.3]]);
    let corbel = lathe(24, &[[0.0, 0.1], [1.15, 0.1], [1.15, -0.04], [0.68, -0.45]]);
    let stonework = join([raised(plinth, 0.0), raised(corbel, GALLERY)]);
    model.add(stonework, plain("stonework", [0.45, 0.42, 0.38], 0.0, 0.8));
}

fn add_lantern(model: &mut Model) {
    let posts = |count: u32, radius: f32, height: f32| {
        join((0..count).map(|post| {
            let foot = around(post as f32 / count as f32, radius, 0.0);
            placed(
                lathe(4, &[[0.028, height], [0.028, 0.1]]),
                Vec3::ONE,
                0.0,
                foot,
            )
        }))
    };
    let rail = lathe(24, &[[1.04, 0.55], [1.08, 0.6], [1.12, 0.55], [1.04, 0.55]]);
    let sill = lathe(16, &[[0.0, 0.4], [0.62, 0.4], [0.62, 0.1]]);
    let ironwork = join([posts(16, 1.08, 0.56), rail, sill, posts(8, 0.58, 1.3)]);
    model.add(
        raised(ironwork, GALLERY),
        plain("iron", [0.03, 0.035, 0.045], 0.5, 0.45),
    );

    let dome = surface(24, 8, |uv| {
        let (out, up) = (uv.y * std::f32::consts::FRAC_PI_2).sin_cos();
        around(uv.x, 0.66 * out, 1.34 + 0.6 * up)
    });
    let eaves = lathe(24, &[[0.64, 1.38], [0.78, 1.28], [0.0, 1.28]]);
    let spire = lathe(8, &[[0.0, 2.5], [0.04, 2.15], [0.11, 2.05], [0.04, 1.9]]);
    let roof = raised(join([dome, eaves, spire]), GALLERY);
    model.add(roof, plain("copper", [0.9, 0.45, 0.22], 1.0, 0.35));

    let bulb = placed(
        boulder(12, 0.0, 0.0),
        Vec3::splat(0.32),
        0.0,
        Vec3::Y * 0.82,
    );
    let mut lamp = plain("lamp", [1.0, 0.8, 0.4], 0.0, 0.5);
    lamp["emissiveFactor"] = json!([1.0, 0.75, 0.3]);
    model.add(raised(bulb, GALLERY), lamp);

    let mut glass = plain("glass", [1.0; 3], 0.0, 0.1);
    glass["pbrMetallicRoughness"]["baseColorFactor"] = json!([1.0, 0.85, 0.5, 0.35]);
    glass["alphaMode"] = "BLEND".into();
    model.add(
        raised(lathe(16, &[[0.56, 1.3], [0.56, 0.4]]), GALLERY),
        glass,
    );
}

fn add_cottage(model: &mut Model) {
    let site = |shape| placed(shape, Vec3::ONE, 0.04, vec3(-2.2, PLATEAU - 0.15, 0.9));
    let both_sides =
        |shape: Geometry| join([placed(shape.clone(), Vec3::ONE, 0.5, Vec3::ZERO), shape]);
    let gable = quad([
        [1.0, 1.85, 0.0],
        [1.0, 1.85, 0.0],
        [1.0, 1.2, 0.7],
        [1.0, 1.2, -0.7],
    ]);
    let chimney = block([-0.55, 1.4, -0.2], [0.28, 0.85, 0.28]);
    let walls = join([block([0.0; 3], [2.0, 1.2, 1.4]), both_sides(gable), chimney]);
    model.add(
        site(walls),
        plain("whitewash", [0.85, 0.82, 0.74], 0.0, 0.9),
    );

    let slope = quad([
        [-1.15, 1.9, 0.0],
        [1.15, 1.9, 0.0],
        [-1.15, 1.08, 0.88],
        [1.15, 1.08, 0.88],
    ]);
    let tiles = model.map(&picture([128, 64], Png, |uv| {
        let (cell, face) = brick(uv * vec2(0.5, 0.25));
        let shade = 0.55 + 0.25 * face + 0.2 * hash(cell.as_ivec2().extend(1));
        (vec3(0.8, 0.33, 0.2) * shade, 1.0)
    }));
    let mut roof = painted("tiles", tiles, 0.7);
    roof["doubleSided"] = true.into();
    model.add(site(both_sides(slope)), roof);

    let window = |x| block([x, 0.55, 0.0], [0.32, 0.36, 1.46]);
    let door = block([0.0, 0.1, 0.7], [0.38, 0.8, 0.06]);
    let joinery = join([window(-0.6), window(0.6), door]);
    model.add(
        site(joinery),
        plain("joinery", [0.03, 0.12, 0.25], 0.0, 0.4),
    );
}
