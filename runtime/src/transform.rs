//! Translation, rotation and scale.

use glam::{Affine3A, Mat3A, Quat, Vec3};

/// A scale, then a rotation, then a translation. A negative scale mirrors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// Applied last.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Applied first.
    pub scale: Vec3,
}

impl Transform {
    /// Moves nothing.
    pub const IDENTITY: Self = Self::from_translation(Vec3::ZERO);

    /// A translation alone.
    pub const fn from_translation(translation: Vec3) -> Self {
        Self {
            translation,
            rotation: Quat::IDENTITY,
            scale: Vec3::ONE,
        }
    }

    /// This, with another rotation.
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// This, with another scale.
    pub const fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    /// The same transform as a matrix.
    #[inline]
    pub fn to_affine(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    #[inline]
    pub(crate) fn is_finite(&self) -> bool {
        self.translation.is_finite() & self.rotation.is_finite() & self.scale.is_finite()
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// At least the most that `m` lengthens any vector: Gershgorin's bound on the eigenvalues of its
/// Gram matrix. It is exact without shear, where the longest axis alone would be too little with it.
#[inline]
pub(crate) fn largest_stretch(m: Mat3A) -> f32 {
    let gram = m.transpose() * m;
    (gram.x_axis.abs() + gram.y_axis.abs() + gram.z_axis.abs())
        .max_element()
        .sqrt()
}
