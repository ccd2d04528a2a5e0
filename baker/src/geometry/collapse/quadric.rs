//! Sums of squared distances to planes.

use glam::{Mat3A, Vec3A};

/// The function `x·Ax + 2b·x + c` of an offset `x`, and the weight of the planes in it.
#[derive(Clone, Copy)]
pub struct Quadric {
    a: Mat3A,
    b: Vec3A,
    c: f32,
    pub weight: f32,
}

impl Quadric {
    pub const ZERO: Self = Self {
        a: Mat3A::ZERO,
        b: Vec3A::ZERO,
        c: 0.0,
        weight: 0.0,
    };

    /// Adds `weight * (slope·x)²`.
    #[inline(always)]
    pub fn add_slope(&mut self, slope: Vec3A, weight: f32) {
        let scaled = slope * weight;
        self.a += Mat3A::from_cols(scaled * slope.x, scaled * slope.y, scaled * slope.z);
    }

    /// Adds `weight * (slope·x + value)²`.
    #[inline(always)]
    pub fn add_square(&mut self, slope: Vec3A, value: f32, weight: f32) {
        self.add_slope(slope, weight);
        self.b += slope * (weight * value);
        self.c += weight * value * value;
    }

    /// The squared distance to a plane through the origin.
    #[inline(always)]
    pub fn plane(normal: Vec3A, weight: f32) -> Self {
        let scaled = normal * weight;
        Self {
            a: Mat3A::from_cols(scaled * normal.x, scaled * normal.y, scaled * normal.z),
            weight,
            ..Self::ZERO
        }
    }

    /// Adds one that is zero, and least, at the origin.
    #[inline(always)]
    pub fn add_centred(&mut self, other: &Self) {
        self.a += other.a;
        self.weight += other.weight;
    }

    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            a: self.a + other.a,
            b: self.b + other.b,
            c: self.c + other.c,
            weight: self.weight + other.weight,
        }
    }

    /// The same function about a new origin at `offset`.
    #[inline(always)]
    pub fn about(&self, offset: Vec3A) -> Self {
        let b = self.b + self.a * offset;
        Self {
            b,
            c: self.c + offset.dot(b + self.b),
            ..*self
        }
    }

    #[inline(always)]
    pub fn at(&self, offset: Vec3A) -> f32 {
        self.about(offset).c
    }

    /// The offset of least value, drawn to the origin along directions that are flatter than
    /// `damping` times the weight.
    #[inline(always)]
    pub fn minimum(&self, damping: f32) -> Vec3A {
        let pull = self.weight * damping;
        let (x, y, z) = (
            self.a.x_axis + Vec3A::X * pull,
            self.a.y_axis + Vec3A::Y * pull,
            self.a.z_axis + Vec3A::Z * pull,
        );
        let adjugate = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
        adjugate * self.b * (-1.0 / x.dot(adjugate.x_axis))
    }

    /// The multiple of `direction`, from -1 to 1, of least value.
    pub fn minimum_along(&self, direction: Vec3A, damping: f32) -> f32 {
        let curve =
            direction.dot(self.a * direction) + self.weight * damping * direction.length_squared();
        if curve > 0.0 {
            (-self.b.dot(direction) / curve).clamp(-1.0, 1.0)
        } else {
            0.0
        }
    }
}
