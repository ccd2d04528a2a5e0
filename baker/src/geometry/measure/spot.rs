//! Places on a surface.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use crate::geometry::{
    equal::noise,
    surface::{RUN, Surface},
    tiles::Tile,
};

/// A place in a triangle.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub triangle: [u32; 3],
    pub weights: Vec3,
}

impl Spot {
    /// The value here, given those at the corners.
    pub fn mix(&self, [a, b, c]: [Vec3A; 3]) -> Vec3A {
        a + (b - a) * self.weights.y + (c - a) * self.weights.z
    }

    pub fn position(&self, surface: &Surface) -> Vec3A {
        self.mix(surface.corners(self.triangle))
    }

    pub fn normal(&self, surface: &Surface) -> Vec3A {
        self.mix(
            self.triangle
                .map(|vertex| surface.vertices[vertex as usize].normal.into()),
        )
    }

    /// About `count` spots, one in each equal share of the surface's area.
    pub fn spread(surface: &Surface, count: usize) -> Vec<Self> {
        let step = f64::from(surface.area) / count as f64;
        let in_tile = |(index, tile): (usize, &Tile)| {
            let mut seed = (index as u32) << 18;
            let mut random = || {
                seed = seed.wrapping_add(1);
                noise(seed)
            };
            let mut spots = Vec::new();
            let (mut area, mut next) = (0.0, step * f64::from(random()));
            for (first, &run) in (0..)
                .step_by(RUN)
                .zip(&surface.run_areas[index])
                .take_while(|_| step > 0.0)
            {
                let mut reached = area;
                area += f64::from(run);
                for triangle in (first..tile.triangles.len())
                    .take(RUN)
                    .map(|index| tile.triangle(index))
                {
                    if next >= area {
                        break;
                    }
                    reached += f64::from(surface.area_normal(triangle).length());
                    while next < reached {
                        let (u, v) = (random().sqrt(), random());
                        spots.push(Self {
                            triangle,
                            weights: Vec3::new(1.0 - u, u * v, u * (1.0 - v)),
                        });
                        next = step * (spots.len() as f64 + f64::from(random()));
                    }
                }
            }
            spots
        };
        surface
            .tiles
            .par_iter()
            .enumerate()
            .flat_map_iter(in_tile)
            .collect()
    }
}

/// The spots in several sweeps, so that a search which is cut short is even too.
pub fn in_sweeps(spots: &[Spot]) -> impl Iterator<Item = Spot> {
    [0, 2, 1, 3]
        .into_iter()
        .flat_map(|first| spots.iter().copied().skip(first).step_by(4))
}
