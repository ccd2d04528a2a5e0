//! Slow, plain measurements that share no code with the baker.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use wsg_formats::Geometry;

pub type Triangle = [DVec3; 3];
pub type Point = [u64; 3];

pub fn triangles(primitives: &[Geometry]) -> Vec<Triangle> {
    let mut triangles = Vec::new();
    for geometry in primitives {
        let position = |vertex: u32| Vec3::from(geometry.positions[vertex as usize]).as_dvec3();
        triangles.extend((geometry.indices.as_chunks::<3>().0.iter()).map(|t| t.map(position)));
    }
    triangles
}

pub fn point(position: DVec3) -> Point {
    (position + 0.0).to_array().map(f64::to_bits)
}

/// Along the normal, and as long as the area.
pub fn area_normal([a, b, c]: &Triangle) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

pub fn area(triangles: &[Triangle]) -> f64 {
    triangles.iter().map(|t| area_normal(t).length()).sum()
}

/// How often each edge is used in each direction.
pub fn edge_uses(triangles: &[Triangle]) -> BTreeMap<[Point; 2], [u32; 2]> {
    let mut uses = BTreeMap::<_, [u32; 2]>::new();
    for [a, b, c] in triangles.iter().map(|triangle| triangle.map(point)) {
        for (from, to) in [(a, b), (b, c), (c, a)] {
            if from != to {
                uses.entry([from.min(to), from.max(to)]).or_default()[usize::from(from < to)] += 1;
            }
        }
    }
    uses
}

pub fn open_edges(triangles: &[Triangle]) -> Vec<[Point; 2]> {
    let uses = edge_uses(triangles).into_iter();
    uses.filter_map(|(edge, [there, back])| (there != back).then_some(edge))
        .collect()
}

fn distance(point: DVec3, triangle: &Triangle) -> f64 {
    let [a, b, c] = *triangle;
    let (edges, normal) = ([(a, b), (b, c), (c, a)], area_normal(triangle));
    if (edges.iter()).all(|(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return (point - a).dot(normal.normalize()).abs();
    }
    let to_edge = |(from, to): (DVec3, DVec3)| {
        let share = (point - from).dot(to - from) / from.distance_squared(to).max(1e-300);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    };
    edges.map(to_edge).into_iter().fold(f64::MAX, f64::min)
}

/// The distances to the other surface from 500 places on each, spread by area, in rising order.
pub fn distances(a: &[Triangle], b: &[Triangle]) -> Vec<f64> {
    let (mut rng, mut distances) = (fastrand::Rng::with_seed(1), Vec::new());
    for (from, to) in [(a, b), (b, a)] {
        let boxed = |t @ [a, b, c]: &Triangle| (*t, a.min(*b).min(*c), a.max(*b).max(*c));
        let to: Vec<_> = to.iter().map(boxed).collect();
        let (step, mut due) = (area(from) / 500.0, 0.5);
        for triangle @ [a, b, c] in from {
            due += area_normal(triangle).length() / step;
            while due >= 1.0 {
                let place = a.lerp(b.lerp(*c, rng.f64()), rng.f64().sqrt());
                distances.push(to.iter().fold(f64::MAX, |best: f64, (other, min, max)| {
                    match place.distance_squared(place.clamp(*min, *max)) < best * best {
                        true => best.min(distance(place, other)),
                        false => best,
                    }
                }));
                due -= 1.0;
            }
        }
    }
    distances.sort_by(f64::total_cmp);
    distances
}

/// Checks that `error` covers all but the worst sample, and twice it that one, which is returned.
#[track_caller]
pub fn assert_covers(error: f32, fine: &[Triangle], coarse: &[Triangle]) -> f64 {
    let reach = fine.iter().flatten().map(|p| p.abs().max_element());
    let stored = f64::from(error) + reach.fold(0.0, f64::max) * 1e-6;
    let [.., next, worst] = distances(fine, coarse)[..] else {
        return 0.0;
    };
    assert!(
        next <= stored && worst <= stored * 2.0,
        "stored {stored}, measured {next} and {worst}"
    );
    worst
}
