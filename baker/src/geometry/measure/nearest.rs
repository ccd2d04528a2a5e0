//! The nearest point of a triangle.

use glam::{Vec3, Vec3A};

/// The squared distance from `point` to a triangle, and the corners' weights at the nearest place.
#[inline]
pub fn nearest_on_triangle(point: Vec3A, [a, b, c]: [Vec3A; 3]) -> (f32, Vec3) {
    let (ab, ac, ap) = (b - a, c - a, point - a);
    let normal = ab.cross(ac);
    let (scale, turned) = (normal.length_squared(), ap.cross(normal));
    let (v, w) = (-turned.dot(ac), turned.dot(ab));
    if v >= 0.0 && w >= 0.0 && v + w < scale {
        let (v, w) = (v / scale, w / scale);
        return (
            (ap - ab * v - ac * w).length_squared(),
            Vec3::new(1.0 - v - w, v, w),
        );
    }
    let on_edge = |edge: Vec3A, to_point: Vec3A| {
        let share =
            (to_point.dot(edge) / edge.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        ((to_point - edge * share).length_squared(), share)
    };
    let ((to_ab, s), (to_ac, t), (to_bc, u)) =
        (on_edge(ab, ap), on_edge(ac, ap), on_edge(c - b, point - b));
    if to_ab <= to_ac.min(to_bc) {
        (to_ab, Vec3::new(1.0 - s, s, 0.0))
    } else if to_ac <= to_bc {
        (to_ac, Vec3::new(1.0 - t, 0.0, t))
    } else {
        (to_bc, Vec3::new(0.0, 1.0 - u, u))
    }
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
