//! Four vectors side by side, so that a dot product takes no shuffles.

use std::ops::{Add, Mul, Sub};

use glam::{BVec4A, Mat4, Vec3A, Vec3Swizzles, Vec4};

/// One vector, or four.
pub trait Vector:
    Copy + Add<Output = Self> + Mul<Output = Self> + Mul<Self::Scalar, Output = Self>
{
    type Scalar: Copy + Add<Output = Self::Scalar> + Mul<Output = Self::Scalar>;
    fn dot(self, other: Self) -> Self::Scalar;
    /// Its y, z and x.
    fn rolled(self) -> Self;
}

impl Vector for Vec3A {
    type Scalar = f32;

    #[inline(always)]
    fn dot(self, other: Self) -> f32 {
        self.dot(other)
    }

    #[inline(always)]
    fn rolled(self) -> Self {
        self.yzx()
    }
}

/// Four vectors, by axis.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub x: Vec4,
    pub y: Vec4,
    pub z: Vec4,
}

/// An array of an expression's value in each lane. Large closures would not be inlined.
macro_rules! each {
    (|$lane:ident| $value:expr) => {
        [
            {
                let $lane = 0;
                $value
            },
            {
                let $lane = 1;
                $value
            },
            {
                let $lane = 2;
                $value
            },
            {
                let $lane = 3;
                $value
            },
        ]
    };
}
pub(crate) use each;

#[inline(always)]
fn transpose([a, b, c, d]: [Vec4; 4]) -> [Vec4; 4] {
    let columns = Mat4::from_cols(a, b, c, d).transpose();
    each!(|column| columns.col(column))
}

impl Lanes {
    #[inline(always)]
    pub fn splat(vector: Vec3A) -> Self {
        let [x, y, z] = vector.to_array();
        Self {
            x: Vec4::splat(x),
            y: Vec4::splat(y),
            z: Vec4::splat(z),
        }
    }

    #[inline(always)]
    pub fn of(vector: impl Fn(usize) -> Vec3A) -> Self {
        Self::with_w(|lane| vector(lane).extend(0.0)).0
    }

    /// Each lane's `xyz`, and their `w`.
    #[inline(always)]
    pub fn with_w(vector: impl Fn(usize) -> Vec4) -> (Self, Vec4) {
        let [x, y, z, w] = transpose(each!(|lane| vector(lane)));
        (Self { x, y, z }, w)
    }

    /// Undoes [`Self::with_w`].
    #[inline(always)]
    pub fn extend(self, w: Vec4) -> [Vec4; 4] {
        transpose([self.x, self.y, self.z, w])
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3A {
        Vec3A::new(
            self.x.as_ref()[lane],
            self.y.as_ref()[lane],
            self.z.as_ref()[lane],
        )
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        (self * other.rolled() - self.rolled() * other).rolled()
    }

    #[inline(always)]
    pub fn select(mask: BVec4A, yes: Self, no: Self) -> Self {
        yes.zip(no, |yes, no| Vec4::select(mask, yes, no))
    }

    #[inline(always)]
    fn zip(self, other: Self, with: impl Fn(Vec4, Vec4) -> Vec4) -> Self {
        Self {
            x: with(self.x, other.x),
            y: with(self.y, other.y),
            z: with(self.z, other.z),
        }
    }
}

impl Vector for Lanes {
    type Scalar = Vec4;

    #[inline(always)]
    fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    fn rolled(self) -> Self {
        Self {
            x: self.y,
            y: self.z,
            z: self.x,
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, Vec4::$method)
            }
        }

        impl $operator<Vec4> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, scalar: Vec4) -> Self {
                self.zip(self, |axis, _| axis.$method(scalar))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul);
