//! Searches for the place where one surface lies farthest from another.
//!
//! A look at every vertex would cost more than the simplifying did. So the search starts where the
//! simplifier had most doubt, adds places spread evenly by area, and climbs from the worst found.

use std::collections::HashSet;

use glam::{Vec3, Vec3A, Vec4};

use super::{
    Index, Spot, Suspect,
    nearest::{nearest_on_triangle, squared_distances},
    spot::in_sweeps,
};
use crate::geometry::lanes::Lanes;

const CORNERS: [Vec3; 3] = Vec3::AXES;
const MIDDLES: [Vec3; 4] = [
    Vec3::new(0.5, 0.5, 0.0),
    Vec3::new(0.0, 0.5, 0.5),
    Vec3::new(0.5, 0.0, 0.5),
    Vec3::splat(1.0 / 3.0),
];
/// How many of the worst places the search climbs from.
const CLIMBS: usize = 6;
/// Places under this share of the worst squared distance cannot climb past it.
const CONTENDER: f32 = 0.4;
/// The most triangles looked at for one suspect.
const PER_SUSPECT: usize = 96;
/// Triangle tests that a probe may take on average. Long, thin triangles defeat the tree, and this
/// keeps the time linear for them.
const TESTS_PER_PROBE: usize = 512;

pub struct Prober<'a> {
    from: &'a Index<'a>,
    to: &'a Index<'a>,
    /// The worst places so far, worst first, with their squared distances.
    worst: [(f32, Spot); CLIMBS],
    /// Distances under this, squared, do not matter.
    floor: f32,
    /// The triangle of `to` that was nearest last time.
    hint: [u32; 3],
    posed: Vec<Lanes>,
    probes: usize,
    tests: usize,
}

impl<'a> Prober<'a> {
    /// Neither surface may be empty.
    pub fn new(from: &'a Index, to: &'a Index, floor: f32) -> Self {
        Self {
            from,
            to,
            worst: Default::default(),
            floor: floor * floor,
            hint: to.surface.triangles().next().unwrap_or_default(),
            posed: Vec::new(),
            probes: 0,
            tests: 0,
        }
    }

    /// The squared distance from a spot to the other surface, in the worst trial pose; or any
    /// value up to `enough`, if it is no more.
    pub fn distance_squared(&mut self, spot: Spot, enough: f32) -> f32 {
        let (from, to) = (self.from.surface, self.to.surface);
        let point = spot.position(from);
        // Trial poses go four at a time.
        let poses = from.posed(0).len();
        let in_poses = |places: &[Vec3A], first: usize| {
            Lanes::of(|lane| places[(first + lane).min(poses - 1)])
        };
        self.posed.clear();
        self.posed.extend((0..poses).step_by(4).map(|first| {
            let [a, b, c] = spot
                .triangle
                .map(|vertex| in_poses(from.posed(vertex), first));
            a + (b - a) * Vec4::splat(spot.weights.y) + (c - a) * Vec4::splat(spot.weights.z)
        }));
        let mut best = f32::INFINITY;
        let hint = self.hint;
        let mut visit = |corners: [u32; 3], mut distance: f32| {
            for (first, &points) in (0..).step_by(4).zip(&self.posed) {
                if distance < best {
                    let corners = corners.map(|vertex| in_poses(to.posed(vertex), first));
                    distance = distance.max(squared_distances(points, corners).max_element());
                }
            }
            if distance < best {
                (best, self.hint) = (distance, corners);
            }
            if best <= enough { 0.0 } else { best }
        };
        let bound = visit(hint, nearest_on_triangle(point, to.corners(hint)).0);
        if bound > 0.0 {
            self.tests += self.to.search(point, bound, usize::MAX, visit);
        }
        self.probes += 1;
        best
    }

    /// The place on the other surface that the last search from `spot` ended at.
    pub fn nearest(&self, spot: Spot) -> Spot {
        let corners = self.to.surface.corners(self.hint);
        Spot {
            triangle: self.hint,
            weights: nearest_on_triangle(spot.position(self.from.surface), corners).1,
        }
    }

    fn probe(&mut self, spot: Spot) {
        let enough = self.worst[CLIMBS - 1]
            .0
            .max(self.worst[0].0 * CONTENDER)
            .max(self.floor);
        let distance = self.distance_squared(spot, enough);
        if distance > enough {
            let same = self
                .worst
                .iter()
                .position(|(_, other)| other.triangle == spot.triangle)
                .unwrap_or(CLIMBS - 1);
            if distance > self.worst[same].0 {
                self.worst[same] = (distance, spot);
                self.worst.sort_by(|a, b| b.0.total_cmp(&a.0));
            }
        }
    }

    /// The triangles tested so far.
    pub fn tests(&self) -> usize {
        self.tests
    }

    /// Whether there is time left of what `budget` probes in all may take.
    fn within(&self, budget: usize) -> bool {
        self.probes < budget && self.tests < budget * TESTS_PER_PROBE
    }

    /// Probes the corners of the triangles round each suspect in turn, and their `middles` too,
    /// for about `count` probes.
    pub fn visit(&mut self, suspects: &[Suspect], middles: bool, count: usize) {
        if suspects.is_empty() {
            return;
        }
        let budget = self.probes + count;
        let surface = self.from.surface;
        let mut seen_vertices = vec![false; surface.vertices.len()];
        let mut seen_triangles = HashSet::new();
        let mut nearby = Vec::new();
        for suspect in suspects {
            let reach = (suspect.radius * 1.001).powi(2) + 1e-12;
            nearby.clear();
            self.tests += self
                .from
                .search(suspect.center, reach, usize::MAX, |triangle, _| {
                    nearby.push(triangle);
                    reach
                });

            let most = if reach.is_finite() {
                PER_SUSPECT
            } else {
                count
            };
            for &triangle in nearby.iter().step_by(nearby.len() / most + 1) {
                let mut touches = false;
                for (vertex, weights) in triangle.into_iter().zip(CORNERS) {
                    if surface.position(vertex).distance_squared(suspect.center) <= reach {
                        touches = true;
                        if !std::mem::replace(&mut seen_vertices[vertex as usize], true) {
                            self.probe(Spot { triangle, weights });
                        }
                    }
                }
                if touches && middles && seen_triangles.insert(triangle) {
                    MIDDLES
                        .into_iter()
                        .for_each(|weights| self.probe(Spot { triangle, weights }));
                }
                if self.tests >= budget * TESTS_PER_PROBE {
                    return;
                }
            }
            if !self.within(budget) {
                return;
            }
        }
    }

    /// Probes places that are spread evenly, and gives the greatest distance so far.
    pub fn scatter(&mut self, spots: &[Spot]) -> f32 {
        let budget = self.probes + spots.len();
        for spot in in_sweeps(spots) {
            if !self.within(budget) {
                break;
            }
            self.probe(spot);
        }
        self.worst[0].0.sqrt()
    }

    /// Spends no more time on places that are far below a distance already found.
    pub fn ignore_below(&mut self, distance: f32) {
        self.floor = self.floor.max(distance * distance * CONTENDER);
    }

    /// Climbs from the worst places found, and gives the greatest distance.
    pub fn climb(mut self) -> f32 {
        let mut greatest = self.floor;
        for (mut height, mut spot) in self.worst {
            if height <= self.floor.max(self.worst[0].0 * CONTENDER) {
                break;
            }
            for step in [0.3, 0.15, 0.08] {
                for (corner, step) in CORNERS
                    .into_iter()
                    .flat_map(|corner| [(corner, step), (corner, -step)])
                {
                    let weights = spot.weights.lerp(corner, step).max(Vec3::ZERO);
                    let trial = Spot {
                        weights: weights / weights.element_sum(),
                        ..spot
                    };
                    if trial.weights.distance_squared(spot.weights) > 1e-4 {
                        let distance = self.distance_squared(trial, height);
                        (height, spot) = if distance > height {
                            (distance, trial)
                        } else {
                            (height, spot)
                        };
                    }
                }
            }
            greatest = greatest.max(height);
        }
        greatest.sqrt()
    }
}
