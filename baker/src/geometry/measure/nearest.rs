//! The nearest point of a triangle, found for four triangles at once and with no branch.

use glam::{Vec3, Vec3A, Vec4};

use crate::geometry::lanes::{Lanes, Vector};

/// The squared distance from a point to a triangle, and the weights of the triangle's second and
/// third corners at the nearest place.
#[inline(always)]
fn nearest(point: Lanes, [a, b, c]: [Lanes; 3]) -> [Vec4; 3] {
    let (ab, ac, ap) = (b - a, c - a, point - a);
    let on_edge = |edge: Lanes, to_point: Lanes| {
        let share = to_point.dot(edge) / (edge.dot(edge) + f32::MIN_POSITIVE);
        let share = share.clamp(Vec4::ZERO, Vec4::ONE);
        let gap = to_point - edge * share;
        (gap.dot(gap), share)
    };
    let ((to_ab, s), (to_ac, t), (to_bc, u)) =
        (on_edge(ab, ap), on_edge(ac, ap), on_edge(c - b, point - b));

    let normal = ab.cross(ac);
    let (share, turned) = (1.0 / normal.dot(normal), ap.cross(normal));
    let (v, w) = (-turned.dot(ac) * share, turned.dot(ab) * share);
    let gap = ap - ab * v - ac * w;
    let is_inside = v.cmpge(Vec4::ZERO) & w.cmpge(Vec4::ZERO) & (v + w).cmplt(Vec4::ONE);
    let to_face = Vec4::select(is_inside, gap.dot(gap), Vec4::INFINITY);

    let nearer = |a: [Vec4; 3], b: [Vec4; 3]| {
        let pick = |i: usize| Vec4::select(b[0].cmplt(a[0]), b[i], a[i]);
        [a[0].min(b[0]), pick(1), pick(2)]
    };
    nearer(
        nearer([to_ab, s, Vec4::ZERO], [to_ac, Vec4::ZERO, t]),
        nearer([to_bc, 1.0 - u, u], [to_face, v, w]),
    )
}

/// The squared distance from each point to its triangle.
#[inline]
pub fn squared_distances(points: Lanes, corners: [Lanes; 3]) -> Vec4 {
    nearest(points, corners)[0]
}

/// The squared distance from `point` to a triangle, and the corners' weights at the nearest place.
#[inline]
pub fn nearest_on_triangle(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> (f32, Vec3) {
    let splat = Lanes::splat;
    let [squared, v, w] = nearest(splat(point), [splat(a), splat(b), splat(c)]);
    (squared.x, Vec3::new(1.0 - v.x - w.x, v.x, w.x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_place_on_the_triangle_is_nearer() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || Vec3A::new(rng.f32(), rng.f32(), rng.f32());
        for case in 0..500 {
            let (point, a, b) = (random(), random(), random());
            let c = if case % 10 == 0 { a } else { random() };
            let at = |weights: Vec3| a * weights.x + b * weights.y + c * weights.z;
            let (squared, weights) = nearest_on_triangle(point, [a, b, c]);
            assert!((at(weights).distance_squared(point) - squared).abs() < 1e-5);
            for _ in 0..50 {
                let other = Vec3::from(random());
                assert!(at(other / other.element_sum()).distance_squared(point) >= squared - 1e-5);
            }
        }
    }
}
