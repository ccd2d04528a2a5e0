//! Sums of squared distances to planes.

use glam::{Vec3A, Vec4};

use crate::geometry::lanes::{Lanes, Vector};

/// The function `x·Ax + 2b·x + c` of an offset `x`, and the weight of the planes in it.
#[derive(Clone, Copy)]
pub struct Quadric<V: Vector = Vec3A> {
    /// The `xx`, `yy` and `zz` of `A`, and its `xy`, `yz` and `zx`.
    diagonal: V,
    mixed: V,
    b: V,
    c: V::Scalar,
    pub weight: V::Scalar,
}

/// A quadric in 48 bytes.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Stored([Vec4; 3]);

impl<V: Vector> Quadric<V> {
    /// Adds `weight * (slope·x)²`.
    #[inline(always)]
    pub fn add_slope(&mut self, slope: V, weight: V::Scalar) {
        let scaled = slope * weight;
        self.diagonal = self.diagonal + scaled * slope;
        self.mixed = self.mixed + scaled * slope.rolled();
    }

    /// Adds `weight * (slope·x + value)²`.
    #[inline(always)]
    pub fn add_square(&mut self, slope: V, value: V::Scalar, weight: V::Scalar) {
        self.add_slope(slope, weight);
        self.b = self.b + slope * weight * value;
        self.c = self.c + weight * value * value;
    }

    #[inline(always)]
    pub fn plus(&self, other: &Self) -> Self {
        Self {
            diagonal: self.diagonal + other.diagonal,
            mixed: self.mixed + other.mixed,
            b: self.b + other.b,
            c: self.c + other.c,
            weight: self.weight + other.weight,
        }
    }

    /// The same function about a new origin at `offset`.
    #[inline(always)]
    pub fn about(&self, offset: V) -> Self {
        let b = self.b + product(self.diagonal, self.mixed, offset);
        Self {
            b,
            c: self.c + offset.dot(b + self.b),
            ..*self
        }
    }

    #[inline(always)]
    pub fn at(&self, offset: V) -> V::Scalar {
        self.about(offset).c
    }
}

/// A symmetric matrix times `x`.
#[inline(always)]
fn product<V: Vector>(diagonal: V, mixed: V, x: V) -> V {
    diagonal * x + mixed * x.rolled() + (mixed * x).rolled().rolled()
}

impl Quadric {
    pub const ZERO: Self = Self {
        diagonal: Vec3A::ZERO,
        mixed: Vec3A::ZERO,
        b: Vec3A::ZERO,
        c: 0.0,
        weight: 0.0,
    };

    /// The squared distance to a plane through the origin.
    #[inline(always)]
    pub fn plane(normal: Vec3A, weight: f32) -> Self {
        let mut plane = Self {
            weight,
            ..Self::ZERO
        };
        plane.add_slope(normal, weight);
        plane
    }

    #[inline(always)]
    pub fn store(&self) -> Stored {
        Stored([
            self.diagonal.extend(self.weight),
            self.mixed.extend(0.0),
            self.b.extend(self.c),
        ])
    }
}

impl Stored {
    /// Adds one that is zero, and least, at the origin.
    #[inline(always)]
    pub fn add_centred(&mut self, other: &Self) {
        self.0[0] += other.0[0];
        self.0[1] += other.0[1];
    }
}

impl Quadric<Lanes> {
    #[inline(always)]
    pub fn load(stored: [&Stored; 4]) -> Self {
        let row = |row: usize| Lanes::with_w(|lane| stored[lane].0[row]);
        let ((diagonal, weight), (mixed, _), (b, c)) = (row(0), row(1), row(2));
        Self {
            diagonal,
            mixed,
            b,
            c,
            weight,
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Quadric {
        Quadric {
            diagonal: self.diagonal.lane(lane),
            mixed: self.mixed.lane(lane),
            b: self.b.lane(lane),
            c: self.c.as_ref()[lane],
            weight: self.weight.as_ref()[lane],
        }
    }

    /// The offset of least value, drawn to the origin along directions that are flatter than
    /// `damping` times the weight.
    #[inline(always)]
    pub fn minimum(&self, damping: f32) -> Lanes {
        let (d, m) = (self.diagonal + self.weight * damping, self.mixed);
        let adjugate_diagonal = (d * d.rolled() - m * m).rolled();
        let adjugate_mixed = (m * m.rolled()).rolled() - m * d.rolled().rolled();
        let determinant =
            d.x * adjugate_diagonal.x + m.x * adjugate_mixed.x + m.z * adjugate_mixed.z;
        product(adjugate_diagonal, adjugate_mixed, self.b) * (-1.0 / determinant)
    }

    /// The multiple of `direction` of least value.
    #[inline(always)]
    pub fn minimum_along(&self, direction: Lanes, damping: f32) -> Vec4 {
        let curve = direction.dot(product(
            self.diagonal + self.weight * damping,
            self.mixed,
            direction,
        ));
        Vec4::select(
            curve.cmpgt(Vec4::ZERO),
            -self.b.dot(direction) / curve,
            Vec4::ZERO,
        )
    }
}
