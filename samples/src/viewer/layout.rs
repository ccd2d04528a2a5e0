//! Where the files, and the copies of them, stand.

use std::f32::consts::TAU;

use wsg_runtime::{formats::Aabb, glam::Vec3};

use crate::orbit::Orbit;

/// The gap between files that are set side by side, as a share of the largest.
const GAP: f32 = 0.12;
/// The distance between copies, in widths of the scene.
const SPACING: f32 = 1.6;
/// How many copies from the middle the camera's path reaches, and the seconds that it takes.
const PATH_REACH: f32 = 6.0;
const PATH_SECONDS: f32 = 40.0;
/// What the camera frames when there is nothing to draw.
const UNIT: Aabb = Aabb {
    min: [-1.0; 3],
    max: [1.0; 3],
};

/// Files that are tiles of one world stay where they were authored. Models that were each made at
/// the origin would hide each other, so they are moved by the offsets that this gives.
pub fn spread(boxes: &[Option<Aabb>]) -> Vec<Vec3> {
    let solid: Vec<_> = boxes.iter().flatten().collect();
    let hides_earlier = |(index, a)| solid[..index].iter().any(|b| overlap(a, b));
    if !solid.iter().copied().enumerate().any(hides_earlier) {
        return vec![Vec3::ZERO; boxes.len()];
    }
    let sizes = solid.iter().map(|bounds| bounds.size());
    let largest = sizes.fold(Vec3::ZERO, Vec3::max);
    let (gap, columns) = (GAP * largest.max_element(), (2 * boxes.len()).isqrt() + 1);
    let mut offsets = Vec::with_capacity(boxes.len());
    for (row, boxes) in boxes.chunks(columns).enumerate() {
        let mut left = Vec3::NEG_Z * (row as f32 * (largest.z + gap));
        for bounds in boxes.iter().map(|bounds| bounds.unwrap_or_default()) {
            offsets.push(left - Vec3::from(bounds.min) - Vec3::Z * (bounds.size().z / 2.0));
            left.x += bounds.size().x + gap;
        }
    }
    offsets
}

/// Whether, seen from above, a good part of the smaller lies in the other, at about its height.
fn overlap(a: &Aabb, b: &Aabb) -> bool {
    let shared = Vec3::from(a.max).min(b.max.into()) - Vec3::from(a.min).max(b.min.into());
    let needed = a.size().min(b.size()) * Vec3::new(0.25, 0.0, 0.25);
    shared.cmpge(needed).all()
}

/// The box round all of `boxes` at their `offsets`. It is never a single point.
pub fn whole(boxes: &[Option<Aabb>], offsets: &[Vec3]) -> Aabb {
    let corners = boxes.iter().zip(offsets).flat_map(|(bounds, &offset)| {
        let ends = bounds.iter().flat_map(|bounds| [bounds.min, bounds.max]);
        ends.map(move |end| (Vec3::from(end) + offset).into())
    });
    match Aabb::of(corners) {
        Some(point) if point.size() == Vec3::ZERO => Aabb {
            min: (Vec3::from(point.min) - 1.0).into(),
            max: (Vec3::from(point.max) + 1.0).into(),
        },
        bounds => bounds.unwrap_or(UNIT),
    }
}

/// Copies of a scene, standing on the ground round the origin.
#[derive(Clone, Copy)]
pub struct Grid {
    scene: Aabb,
    count: u32,
    columns: u32,
}

impl Grid {
    pub fn new(scene: Aabb, count: u32) -> Self {
        Self {
            scene,
            count,
            columns: (count - 1).isqrt() + 1,
        }
    }

    /// The distance between neighbours.
    pub fn cell(&self) -> f32 {
        SPACING * (self.scene.size() * Vec3::new(1.0, 0.5, 1.0)).max_element()
    }

    /// How far each copy is moved.
    pub fn offsets(self) -> impl Iterator<Item = Vec3> {
        let foot = Vec3::from(self.scene.min) + self.scene.size() * Vec3::new(0.5, 0.0, 0.5);
        let middle = Vec3::new(self.columns as f32 - 1.0, 0.0, self.rows() - 1.0) / 2.0;
        (0..self.count).map(move |copy| {
            let (column, row) = (copy % self.columns, copy / self.columns);
            (Vec3::new(column as f32, 0.0, row as f32) - middle) * self.cell() - foot
        })
    }

    /// The camera at `time`. It goes up and down the middle lane, never through a copy, and turns
    /// once round on the way.
    pub fn path(&self, time: f32) -> Orbit {
        let (cell, height) = (self.cell(), self.scene.size().y);
        let reach = cell * (self.rows() / 2.0).clamp(1.0, PATH_REACH);
        let lane = cell * (self.columns % 2) as f32 / 2.0;
        let (across, along) = (time * TAU / PATH_SECONDS).sin_cos();
        Orbit::between(
            Vec3::new(lane, (0.75 * height).max(0.2 * cell), reach * along),
            Vec3::new(-reach * across, height, -reach * along) / 2.0,
        )
    }

    fn rows(&self) -> f32 {
        self.count.div_ceil(self.columns) as f32
    }
}
