//! Generated primitives, about a unit in size, with y up and triangles that face outward.

use std::{collections::HashMap, f32::consts::TAU};

use glam::{IVec3, Quat, Vec2, Vec3};
use wsg_formats::{Geometry, Influences, TargetDeltas};

/// A grid of `columns` by `rows` quads, with UVs from 0 to 1. `surface` gives each UV's position and
/// normal; the front is the side from which u runs right and v runs down.
pub fn patch(columns: u32, rows: u32, surface: impl Fn(Vec2) -> (Vec3, Vec3)) -> Geometry {
    let mut geometry = Geometry::default();
    for row in 0..=rows {
        for column in 0..=columns {
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = surface(uv);
            geometry.positions.push(position.into());
            geometry.normals.push(normal.normalize().into());
            geometry.uvs[0].push(uv.into());
            if row < rows && column < columns {
                let (top, bottom) = (
                    row * (columns + 1) + column,
                    (row + 1) * (columns + 1) + column,
                );
                geometry
                    .indices
                    .extend([top, bottom, top + 1, top + 1, bottom, bottom + 1]);
            }
        }
    }
    geometry
}

/// The square from -1 to 1 in x and y, facing +z, as `2 side²` triangles.
pub fn square(side: u32) -> Geometry {
    patch(side, side, |uv| {
        (Vec3::new(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0), Vec3::Z)
    })
}

/// Hills over the square from -1 to 1 in x and z, as `2 side²` triangles.
pub fn terrain(side: u32) -> Geometry {
    let height = |p: Vec2| 0.1 * ripple(Vec3::new(p.x, 0.0, p.y));
    patch(side, side, |uv| {
        let p = uv * 2.0 - 1.0;
        let slope = |step: Vec2| (height(p + step) - height(p - step)) / 2e-3;
        let normal = Vec3::new(-slope(Vec2::X * 1e-3), 1.0, -slope(Vec2::Y * 1e-3));
        (Vec3::new(p.x, height(p), p.y), normal)
    })
}

/// The cube from -1 to 1, with hard edges and the whole UV square on each face: 12 triangles.
pub fn cube() -> Geometry {
    let mut cube = Geometry::default();
    for [normal, right, down] in cube_faces().map(|axes| axes.map(|axis| axis.as_vec3())) {
        cube.append(&patch(1, 1, |uv| {
            (
                normal + right * (uv.x * 2.0 - 1.0) + down * (uv.y * 2.0 - 1.0),
                normal,
            )
        }));
    }
    cube
}

/// The closed unit sphere with shared vertices and no UVs, as `12 side²` triangles.
pub fn sphere(side: u32) -> Geometry {
    let (mut sphere, mut rims) = (Geometry::default(), HashMap::new());
    let (face, half) = (square(side), side as i32);
    for [normal, right, down] in cube_faces() {
        let vertex = |index: i32| {
            let (x, y) = (index % (half + 1) * 2 - half, index / (half + 1) * 2 - half);
            let point = normal * half + right * x + down * y;
            let mut add = || {
                sphere.positions.push(point.as_vec3().normalize().into());
                sphere.positions.len() as u32 - 1
            };
            if x.abs().max(y.abs()) == half {
                *rims.entry(point).or_insert_with(add)
            } else {
                add()
            }
        };
        let vertices: Vec<u32> = (0..face.positions.len() as i32).map(vertex).collect();
        sphere
            .indices
            .extend(face.indices.iter().map(|&index| vertices[index as usize]));
    }
    sphere.normals = sphere.positions.clone();
    sphere
}

/// A closed, lumpy stand-in for a scan, as `12 side²` triangles.
pub fn rock(side: u32) -> Geometry {
    let mut rock = sphere(side);
    let surface =
        |direction: Vec3| direction.normalize() * (1.0 + 0.12 * ripple(direction.normalize()));
    for (position, normal) in rock.positions.iter_mut().zip(&mut rock.normals) {
        let direction = Vec3::from(*position);
        let (u, v) = direction.any_orthonormal_pair();
        let slope =
            |along: Vec3| surface(direction + along * 1e-3) - surface(direction - along * 1e-3);
        (*position, *normal) = (
            surface(direction).into(),
            slope(u).cross(slope(v)).normalize().into(),
        );
    }
    rock
}

/// Every corner as a vertex of its own.
pub fn soup(geometry: &Geometry) -> Geometry {
    geometry.select(
        &geometry.indices,
        (0..geometry.indices.len() as u32).collect(),
    )
}

/// `count` separate quads, scattered and turned at random within the cube from -1 to 1.
pub fn leaf_cards(count: u32) -> Geometry {
    let (mut rng, mut cards) = (fastrand::Rng::with_seed(7), Geometry::default());
    let size = 2.0 / (count as f32).sqrt();
    for _ in 0..count {
        let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
        let (center, turn) = (random(), Quat::from_scaled_axis(random() * 3.0));
        cards.append(&patch(1, 1, |uv| {
            (
                center + turn * Vec3::new(uv.x - 0.5, 0.5 - uv.y, 0.0) * size,
                turn * Vec3::Z,
            )
        }));
    }
    cards
}

/// A low cone of `count` triangles round one vertex, without normals.
pub fn fan(count: u32) -> Geometry {
    let rim = (0..count).map(|step| Vec2::from_angle(TAU * step as f32 / count as f32));
    Geometry {
        positions: rim
            .map(|point| [point.y, 0.0, point.x])
            .chain([[0.0, 0.3, 0.0]])
            .collect(),
        indices: (0..count)
            .flat_map(|step| [count, step, (step + 1) % count])
            .collect(),
        ..Geometry::default()
    }
}

/// `count` triangles that each have a vertex of their own at the origin, with a UV of its own.
pub fn pile(count: u32) -> Geometry {
    let mut pile = soup(&fan(count));
    pile.positions
        .iter_mut()
        .step_by(3)
        .for_each(|apex| *apex = [0.0; 3]);
    pile.uvs[0] = (0..count * 3)
        .map(|i| [(i % 2048) as f32 / 2048.0, (i / 2048) as f32 / 2048.0])
        .collect();
    pile
}

/// An open tube of radius 0.25 from y = 0 to 3, with `rings` rings of 16 quads. Joints 0 to 2 start
/// at y = 0, 1 and 2, and blend where they meet.
pub fn skinned_cylinder(rings: u32) -> Geometry {
    let mut tube = patch(16, rings, |uv| {
        let (sin, cos) = (uv.x.fract() * TAU).sin_cos();
        (
            Vec3::new(sin * 0.25, 3.0 - uv.y * 3.0, cos * 0.25),
            Vec3::new(sin, 0.0, cos),
        )
    });
    let influences = |position: &[f32; 3]| {
        let along = (position[1] - 0.5).clamp(0.0, 2.0);
        let lower = along.floor().min(1.0);
        Influences {
            joints: [lower as u16, lower as u16 + 1, 0, 0],
            weights: [1.0 - (along - lower), along - lower, 0.0, 0.0],
        }
    };
    tube.influences = tube.positions.iter().map(influences).collect();
    tube
}

/// A [`square`] with one morph target, which raises a bump of height 0.5 in its middle.
pub fn morphing_square(side: u32) -> Geometry {
    let mut square = square(side);
    let bump = |&[x, y, _]: &[f32; 3]| {
        [
            0.0,
            0.0,
            0.5 * (1.0 - 4.0 * (x * x + y * y)).max(0.0).powi(2),
        ]
    };
    square.targets = vec![TargetDeltas {
        positions: square.positions.iter().map(bump).collect(),
        ..TargetDeltas::default()
    }];
    square
}

/// Each face's normal, and the directions of its u and v.
fn cube_faces() -> [[IVec3; 3]; 6] {
    [
        IVec3::X,
        IVec3::NEG_X,
        IVec3::Y,
        IVec3::NEG_Y,
        IVec3::Z,
        IVec3::NEG_Z,
    ]
    .map(|normal| {
        let down = if normal.y == 0 {
            IVec3::NEG_Y
        } else {
            IVec3::Z
        };
        [normal, normal.cross(down), down]
    })
}

/// Smooth waves at several scales, within about -1 to 1.
fn ripple(p: Vec3) -> f32 {
    let wave = |scale: f32| {
        (p.x * scale + 1.0).sin()
            * (p.y * scale * 0.9 + 2.0).sin()
            * (p.z * scale * 1.1 + 0.5).cos()
    };
    wave(3.0) + 0.35 * wave(8.0) + 0.1 * wave(23.0) + 0.02 * wave(71.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triangles_face_the_way_of_their_normals() {
        for shape in [
            square(2),
            terrain(40),
            cube(),
            sphere(3),
            rock(20),
            leaf_cards(9),
            skinned_cylinder(4),
        ] {
            shape.validate().unwrap();
            for corners in shape.indices.as_chunks::<3>().0 {
                let [a, b, c] = corners.map(|index| Vec3::from(shape.positions[index as usize]));
                assert!(
                    (b - a)
                        .cross(c - a)
                        .dot(shape.normals[corners[0] as usize].into())
                        > 0.0
                );
            }
        }
    }
}
