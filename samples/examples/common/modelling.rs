//! Noise and shapes for the generated models. y is up, and triangles face outward.

use std::f32::consts::TAU;

use wsg_runtime::{
    formats::Geometry,
    glam::{Affine3A, IVec3, Vec2, Vec3},
};

/// A number from 0 to 1 for each cell, with no pattern.
pub fn hash(cell: IVec3) -> f32 {
    let mixed = (cell.to_array().iter()).fold(0x9e37_79b9_u32, |state, &coordinate| {
        let state = (state ^ coordinate as u32).wrapping_mul(0x2c1b_3c6d);
        (state ^ state >> 15).wrapping_mul(0x297a_2d39)
    });
    (mixed >> 8) as f32 / (1 << 24) as f32
}

/// Smooth noise within about ±1. Its largest features are a unit wide, and each octave halves them.
pub fn noise(point: Vec3, octaves: u32) -> f32 {
    let octave = |scale: f32| {
        let point = point * scale + scale * 7.3;
        let within = point - point.floor();
        let eased = within * within * (3.0 - 2.0 * within);
        let corner = |index: i32| {
            let side = IVec3::new(index, index >> 1, index >> 2) & 1;
            let share = Vec3::select(side.cmpeq(IVec3::ONE), eased, 1.0 - eased);
            share.element_product() * (hash(point.floor().as_ivec3() + side) * 2.0 - 1.0)
        };
        (0..8).map(corner).sum::<f32>() / scale
    };
    (0..octaves).map(|index| octave((1 << index) as f32)).sum()
}

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the smaller.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// The point at `radius` and `height`, `turns` of the way round the y axis from +z.
pub fn around(turns: f32, radius: f32, height: f32) -> Vec3 {
    let (sin, cos) = (turns.fract() * TAU).sin_cos();
    Vec3::new(radius * sin, height, radius * cos)
}

/// The normal of the side of a surface from which u runs right and v down. At a pole, it is that of
/// the surface just beside it.
pub fn normal(at: impl Fn(Vec2) -> Vec3, uv: Vec2, step: Vec2) -> Vec3 {
    let uv = uv.with_y(uv.y.clamp(1e-3, 1.0 - 1e-3));
    let along = |axis: Vec2| at(uv + axis * step) - at(uv - axis * step);
    along(Vec2::Y).cross(along(Vec2::X)).normalize_or(Vec3::Y)
}

/// A grid of quads over the UV square.
pub fn surface(columns: u32, rows: u32, at: impl Fn(Vec2) -> Vec3) -> Geometry {
    let cells = Vec2::new(columns as f32, rows as f32);
    let width = columns + 1;
    let uvs = (0..width * (rows + 1)).map(|n| Vec2::new((n % width) as f32, (n / width) as f32));
    let uvs: Vec<_> = uvs.map(|cell| cell / cells).collect();
    let positions: Vec<[f32; 3]> = uvs.iter().map(|&uv| at(uv).into()).collect();
    let has_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| Vec3::from(positions[corner as usize]));
        a.distance(b).min(b.distance(c)).min(c.distance(a)) > 1e-5
    };
    let quad = |n: u32| [[n, n + width, n + 1], [n + 1, n + width, n + width + 1]];
    let corners = (0..width * rows).filter(|n| n % width < columns);
    Geometry {
        indices: corners.flat_map(quad).filter(has_area).flatten().collect(),
        normals: (uvs.iter().map(|&uv| normal(&at, uv, 0.25 / cells).into())).collect(),
        uvs: [uvs.iter().map(|&uv| uv.into()).collect(), Vec::new()],
        positions,
        ..Default::default()
    }
}

/// Turns a profile of radii and heights, from the top down, round the y axis. Its corners stay sharp.
pub fn lathe(sides: u32, profile: &[[f32; 2]]) -> Geometry {
    join(profile.windows(2).map(|ends| {
        surface(sides, 1, |uv| {
            let point = Vec2::from(ends[0]).lerp(ends[1].into(), uv.y);
            around(uv.x, point.x, point.y)
        })
    }))
}

/// A unit ball with lumps of up to `roughness`, different for each `seed`.
pub fn boulder(sides: u32, roughness: f32, seed: f32) -> Geometry {
    surface(sides, sides * 2 / 3, |uv| {
        let (radius, height) = (uv.y * TAU / 2.0).sin_cos();
        let point = around(uv.x, radius, height);
        point * (1.0 + roughness * noise(point * 1.4 + seed, 2))
    })
}

/// A flat face, from its top left, top right, bottom left and bottom right corners.
pub fn quad(corners: [[f32; 3]; 4]) -> Geometry {
    let [a, b, c, d] = corners.map(Vec3::from);
    surface(1, 1, |uv| a.lerp(b, uv.x).lerp(c.lerp(d, uv.x), uv.y))
}

/// A box of the given size, standing on `foot`.
pub fn block(foot: [f32; 3], size: [f32; 3]) -> Geometry {
    let (half, axes) = (Vec3::from(size) / 2.0, Vec3::AXES);
    let middle = Vec3::from(foot) + Vec3::Y * half.y;
    join((0..6).map(|face| {
        let out = axes[face % 3] * if face < 3 { 1.0 } else { -1.0 };
        let down = if out.y == 0.0 { Vec3::NEG_Y } else { Vec3::Z };
        let right = out.cross(down);
        let corners = [-right - down, right - down, down - right, right + down];
        quad(corners.map(|corner| (middle + (out + corner) * half).into()))
    }))
}

/// Scales a shape, turns it round the y axis, and moves it.
pub fn placed(mut shape: Geometry, scale: Vec3, turns: f32, to: Vec3) -> Geometry {
    let turn = Affine3A::from_rotation_y(turns * TAU);
    for (position, normal) in shape.positions.iter_mut().zip(&mut shape.normals) {
        *position = (turn.transform_point3(Vec3::from(*position) * scale) + to).into();
        *normal = (turn
            .transform_vector3(Vec3::from(*normal) / scale)
            .normalize())
        .into();
    }
    shape
}

/// Shapes with the same attributes, as one. It has the material of the first.
pub fn join(shapes: impl IntoIterator<Item = Geometry>) -> Geometry {
    let joined = shapes.into_iter().reduce(|mut whole, shape| {
        whole.append(&shape);
        whole
    });
    joined.unwrap_or_default()
}

/// The bytes of an image file. `paint` gives the sRGB colour and the alpha at each UV.
pub fn picture(
    [width, height]: [u32; 2],
    format: image::ImageFormat,
    paint: impl Fn(Vec2) -> (Vec3, f32),
) -> Vec<u8> {
    let size = Vec2::new(width as f32, height as f32);
    let texels = image::RgbaImage::from_fn(width, height, |x, y| {
        let (color, alpha) = paint((Vec2::new(x as f32, y as f32) + 0.5) / size);
        image::Rgba((color.extend(alpha) * 255.0).round().as_u8vec4().into())
    });
    let mut file = std::io::Cursor::new(Vec::new());
    let written = image::DynamicImage::from(texels).write_to(&mut file, format);
    written.expect("PNG and JPEG take any 8-bit picture");
    file.into_inner()
}
