//! Bounding boxes and spheres.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3, Vec3A};
use rayon::prelude::*;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Aabb {
    /// The lowest corner.
    pub min: [f32; 3],
    /// The highest corner.
    pub max: [f32; 3],
}

impl Aabb {
    /// The box round `points`, if there are any.
    pub fn of(points: impl IntoIterator<Item = [f32; 3]>) -> Option<Self> {
        let mut points = points.into_iter().map(Vec3A::from);
        let first = points.next()?;
        let (min, max) = points.fold((first, first), |(min, max), p| (min.min(p), max.max(p)));
        Some(Self {
            min: min.into(),
            max: max.into(),
        })
    }

    /// The box round both.
    pub fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::from(self.min).min(other.min.into()).into(),
            max: Vec3::from(self.max).max(other.max.into()).into(),
        }
    }

    /// The eight corners.
    pub fn corners(&self) -> [[f32; 3]; 8] {
        let sides = [self.min, self.max];
        std::array::from_fn(|corner| std::array::from_fn(|axis| sides[corner >> axis & 1][axis]))
    }

    /// The lengths of the sides.
    pub fn size(&self) -> Vec3 {
        Vec3::from(self.max) - Vec3::from(self.min)
    }
}

/// A sphere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sphere {
    /// The centre.
    pub center: [f32; 3],
    /// The radius. It is negative in a sphere that holds nothing.
    pub radius: f32,
}

impl Sphere {
    /// The sphere that holds nothing.
    pub const EMPTY: Self = Self {
        center: [0.0; 3],
        radius: -1.0,
    };

    /// A sphere round all the points, within about 1% of the smallest.
    ///
    /// It grows the exact ball of a few support points by the farthest point, first over a sample
    /// so that a large mesh takes only a few whole passes.
    pub fn of(clouds: &[&[[f32; 3]]]) -> Self {
        let Some(&first) = clouds.iter().find_map(|cloud| cloud.first()) else {
            return Self::EMPTY;
        };
        let total: usize = clouds.iter().map(|cloud| cloud.len()).sum();
        let mut stride = total.div_ceil(SAMPLE_SIZE);
        let mut ball = Ball {
            center: Vec3::from(first).as_dvec3(),
            radius: 0.0,
        };
        let mut support = vec![ball.center];
        let mut rounds = 0..64;
        loop {
            let center = ball.center.as_vec3();
            let (distance, point) = farthest(clouds, center.as_dvec3(), stride);
            if distance > ball.radius * 1.01 && rounds.next().is_some() {
                (ball, support) = smallest_through(point, &support);
            } else if stride > 1 {
                stride = 1;
            } else {
                let radius = (distance as f32 * (1.0 + 4.0 * f32::EPSILON)).min(f32::MAX);
                return Self {
                    center: center.into(),
                    radius,
                };
            }
        }
    }
}

const SAMPLE_SIZE: usize = 4096;

#[derive(Clone, Copy)]
struct Ball {
    center: DVec3,
    radius: f64,
}

/// The distance to the farthest of every `stride`th point, and that point.
fn farthest(clouds: &[&[[f32; 3]]], center: DVec3, stride: usize) -> (f64, DVec3) {
    let farther = |a: (f64, DVec3), b: (f64, DVec3)| if b.0 > a.0 { b } else { a };
    let search = |cloud: &&[[f32; 3]]| {
        let points = cloud
            .iter()
            .step_by(stride)
            .map(|&point| Vec3::from(point).as_dvec3());
        points
            .map(|p| (p.distance_squared(center), p))
            .fold((0.0, center), farther)
    };
    let (squared, point) = if stride == 1 && clouds.iter().any(|cloud| cloud.len() > SAMPLE_SIZE) {
        clouds
            .par_iter()
            .map(search)
            .reduce(|| (0.0, center), farther)
    } else {
        clouds.iter().map(search).fold((0.0, center), farther)
    };
    (squared.sqrt(), point)
}

/// The smallest ball that has `point` on its surface and holds `others` (at most four), and the
/// points that fix it.
fn smallest_through(point: DVec3, others: &[DVec3]) -> (Ball, Vec<DVec3>) {
    let chosen = |subset: u32| (0..others.len()).filter(move |i| subset >> i & 1 == 1);
    let mut best = (
        Ball {
            center: point,
            radius: f64::INFINITY,
        },
        0,
    );
    for subset in (1..1u32 << others.len()).filter(|subset| subset.count_ones() <= 3) {
        let mut spokes = [DVec3::ZERO; 3];
        spokes
            .iter_mut()
            .zip(chosen(subset))
            .for_each(|(spoke, i)| *spoke = others[i] - point);
        let [a, b, c] = spokes;
        let c = if subset.count_ones() == 3 {
            c
        } else {
            a.cross(b)
        };
        let c_weight = if subset.count_ones() == 3 {
            c.length_squared()
        } else {
            0.0
        };
        let center = point
            + if subset.count_ones() == 1 {
                a / 2.0
            } else {
                let sum = b.cross(c) * a.length_squared() + c.cross(a) * b.length_squared();
                (sum + a.cross(b) * c_weight) / (2.0 * a.dot(b.cross(c)))
            };
        let radius = others
            .iter()
            .map(|p| p.distance(center))
            .fold(point.distance(center), f64::max);
        if center.is_finite() && radius < best.0.radius {
            best = (Ball { center, radius }, subset);
        }
    }
    (
        best.0,
        chosen(best.1).map(|i| others[i]).chain([point]).collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spheres_hold_every_point_and_are_nearly_smallest() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 1, 5, 300, 20_000] {
            let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5;
            let (center, axis) = (random() * 100.0, random().normalize());
            let mut points: Vec<[f32; 3]> = (0..count)
                .map(|_| (center + random().abs() * 1.1).into())
                .collect();
            points.extend([center + axis, center - axis].map(<[f32; 3]>::from));
            let sphere = Sphere::of(&[&points]);
            assert!(sphere.radius < 1.015, "{count} points: {sphere:?}");
            let inside =
                |&p: &[f32; 3]| Vec3::from(p).distance(sphere.center.into()) <= sphere.radius;
            assert!(points.iter().all(inside));
        }
    }
}
