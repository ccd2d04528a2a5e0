//! Where a view looks from. Depth is reversed: 1 at the near plane and 0 at the far one.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

/// How a camera maps the world to the screen. The width follows from the target's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Things shrink with distance.
    Perspective {
        /// The vertical field of view in radians.
        y_fov: f32,
        /// The distance to the near plane; above zero.
        near: f32,
        /// The distance to the far plane. It may be infinite.
        far: f32,
    },
    /// They do not.
    Orthographic {
        /// The height of what is seen.
        height: f32,
        /// The distance to the near plane. It may be negative.
        near: f32,
        /// The distance to the far plane.
        far: f32,
    },
}

/// A camera, which looks down its own -z with +y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The eye, in world space.
    pub position: Vec3,
    /// From the camera's axes to the world's.
    pub rotation: Quat,
    /// The lens.
    pub projection: Projection,
    /// Set for one frame when the camera jumps, so that the view forgets its history.
    pub cut: bool,
}

impl Camera {
    /// A camera with a field of view of 60°, a near plane at 0.1 and no far plane.
    pub fn looking_at(position: Vec3, target: Vec3) -> Self {
        let back = (position - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Self {
            position,
            rotation: Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)),
            projection: Projection::Perspective {
                y_fov: 60f32.to_radians(),
                near: 0.1,
                far: f32::INFINITY,
            },
            cut: false,
        }
    }

    /// This, with another lens.
    pub fn with_projection(self, projection: Projection) -> Self {
        Self { projection, ..self }
    }

    /// The direction in which it looks.
    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// From world space to clip space, for a target `aspect` times as wide as it is high.
    pub fn clip_from_world(&self, aspect: f32) -> Mat4 {
        self.clip_from_relative(aspect) * Mat4::from_translation(-self.position)
    }

    /// The same, for positions relative to the eye.
    pub(crate) fn clip_from_relative(&self, aspect: f32) -> Mat4 {
        let (z_axis, w_axis) = match self.projection {
            Projection::Perspective { near, far, .. } => {
                let slope = near / (far - near);
                (
                    Vec4::new(0.0, 0.0, slope, -1.0),
                    Vec4::Z * (near + near * slope),
                )
            }
            Projection::Orthographic { near, far, .. } => (
                Vec4::Z / (far - near),
                Vec4::new(0.0, 0.0, far / (far - near), 1.0),
            ),
        };
        let zoom = 1.0 / self.half_height();
        Mat4::from_cols(Vec4::X * (zoom / aspect), Vec4::Y * zoom, z_axis, w_axis)
            * Mat4::from_quat(self.rotation.inverse())
    }

    /// Half the height of what is seen; with perspective, at a depth of one.
    pub(crate) fn half_height(&self) -> f32 {
        match self.projection {
            Projection::Perspective { y_fov, .. } => (y_fov / 2.0).tan(),
            Projection::Orthographic { height, .. } => height / 2.0,
        }
    }

    pub(crate) fn is_orthographic(&self) -> bool {
        matches!(self.projection, Projection::Orthographic { .. })
    }

    pub(crate) fn depth_range(&self) -> (f32, f32) {
        let (Projection::Perspective { near, far, .. }
        | Projection::Orthographic { near, far, .. }) = self.projection;
        (near, far)
    }

    /// The frustum's planes relative to the eye, with unit normals that point inward.
    pub(crate) fn planes(&self, aspect: f32) -> [Vec4; 6] {
        let side = |axis: Vec3, half: f32| match self.is_orthographic() {
            true => (self.rotation * axis).extend(half),
            false => (self.rotation * (axis - Vec3::Z * half).normalize()).extend(0.0),
        };
        let (half, (near, far)) = (self.half_height(), self.depth_range());
        [
            side(Vec3::X, half * aspect),
            side(-Vec3::X, half * aspect),
            side(Vec3::Y, half),
            side(-Vec3::Y, half),
            self.forward().extend(-near),
            (-self.forward()).extend(far.min(f32::MAX)),
        ]
    }

    pub(crate) fn is_valid(&self) -> bool {
        let (near, far) = self.depth_range();
        self.rotation.is_normalized()
            && self.half_height() > 0.0
            && near < far
            && (near > 0.0 || self.is_orthographic())
            && self.clip_from_world(1.0).is_finite()
    }
}
